package values

import (
	"strings"
	"time"
)

// The functions in this file read a value that the evidence has shown to fit its column, and that has no spaces around it.

// Quantity is a number that was read.
type Quantity struct{ number }

// ReadQuantity reads a number with that decimal mark and, if it may be an amount, without its unit.
func ReadQuantity(value []byte, mark byte, mayBeAmount bool) (Quantity, bool) {
	if mayBeAmount {
		if a, ok := parseAmount(value); ok && a.isDecorated() {
			x, ok := parseNumber(a.figure, mark, nil)
			if a.negative {
				x.sign = '-'
			}
			return Quantity{x}, ok
		}
	}
	x, ok := parseNumber(value, mark, nil)
	return Quantity{x}, ok
}

// Unscaled returns the number times ten to the scale, which must fit.
func (q *Quantity) Unscaled(scale int) int64 {
	n := scaled(scaled(0, q.whole, len(q.whole)), q.fraction, scale)
	if q.sign == '-' {
		return -n
	}
	return n
}

// scaled appends to n the first count digits, with zeros for those that are lacking.
func scaled(n int64, digits []byte, count int) int64 {
	for i := range count {
		if n *= 10; i < len(digits) {
			n += int64(digits[i] - '0')
		}
	}
	return n
}

// Plain spells the number with a decimal point. A scale that is not negative is the number of its decimals.
func (q *Quantity) Plain(scale int) string {
	text := "0" + string(q.whole) + "." + string(q.fraction)
	switch extra := len(q.fraction) - scale; {
	case scale < 0 && q.exponent != nil:
		text += "e" + string(q.exponent)
	case scale < 0:
	case extra > 0:
		text = text[:len(text)-extra]
	default:
		text += strings.Repeat("0", -extra)
	}
	if q.sign == '-' {
		return "-" + text
	}
	return text
}

// ReadTime reads a date or a time in a column's layout. One that has a zone becomes UTC.
func ReadTime(value []byte, layout Layout, monthFirst, loosely bool) (time.Time, bool) {
	var m moment
	var ok bool
	if loosely {
		m, ok = parseLooseMoment(value, layout.YearFirst)
	} else {
		m, ok = parseMoment(value)
	}
	if monthFirst && !m.layout.IsOrdered() {
		m.day, m.month = m.month, m.day
	}
	return time.Date(m.year, time.Month(m.month), m.day, 0, 0, 0, 0, time.UTC).Add(m.timeOfDay), ok
}

// ReadBoolean reads any of the spellings, which all differ in their first letter.
func ReadBoolean(value []byte) bool {
	return value[0] == '1' || value[0]|0x20 == 't' || value[0]|0x20 == 'y'
}
