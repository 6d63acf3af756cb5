package values

import (
	"bytes"
	"math"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// Percent is the unit of 12%.
const Percent = "%"

// amount is a number as a report writes it: $5, 5 EUR, (5), 5- or 5%.
type amount struct {
	figure   []byte // its digits and separators
	unit     []byte
	negative bool
	// negated is set when only a report would write its sign so.
	negated bool
}

// parseAmount reports false for a value that has no figure, or anything else around it.
func parseAmount(value []byte) (a amount, ok bool) {
	start, end := 0, len(value)
	for start < end && !isDigit(value[start]) {
		start++
	}
	for end > start && !isDigit(value[end-1]) {
		end--
	}
	if start > 0 && start < end && value[start-1] == '.' && (start == 1 || !isLetter(value[start-2])) {
		start--
	}
	const longestDecoration = 16
	if len(value)-(end-start) > longestDecoration {
		return a, false
	}
	if start == end {
		return parseAccountingZero(value)
	}
	a.figure = value[start:end]
	var before, after signs
	ok = before.read(value[:start], &a) && after.read(value[end:], &a)
	a.negated = before.brackets > 0 || after.minus > 0 || before.typeset
	minus := before.minus + after.minus + before.brackets
	a.negative = minus > 0
	if before.hasUnit && isCode(a.unit) && !bytes.Contains(value[:start], []byte(" ")) && !bytes.ContainsAny(a.figure, ".,") {
		return a, false // CAD-101 and COP26 are names
	}
	return a, ok && minus+before.plus <= 1 && after.plus == 0 && before.brackets == after.closes && before.closes+after.brackets == 0 &&
		(before.plus == 0 || a.unit != nil) && (!before.hasUnit || string(a.unit) != Percent)
}

var zero = []byte("0")

// parseAccountingZero reads "$ -".
func parseAccountingZero(value []byte) (a amount, ok bool) {
	var s signs
	ok = s.read(value, &a) && s == signs{minus: 1, hasUnit: true} && string(a.unit) != Percent && !isCode(a.unit)
	a.figure = zero
	return a, ok
}

func isCode(unit []byte) bool { return 'A' <= unit[len(unit)-1] && unit[len(unit)-1] <= 'Z' }

// isDecorated reports whether a cast would not read the amount as it is.
func (a *amount) isDecorated() bool { return a.unit != nil || a.negated }

// signs counts what stands on one side of a figure.
type signs struct {
	minus, plus, brackets, closes int
	typeset, hasUnit              bool
}

func (s *signs) read(text []byte, a *amount) bool {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch r {
		case '−':
			s.minus, s.typeset = s.minus+1, true
		case '-':
			s.minus++
		case '+':
			s.plus++
		case '(':
			s.brackets++
		case ')':
			s.closes++
		case ' ', '\u00a0', '\u202f':
		default:
			if size = unitSize(text); size == 0 || a.unit != nil {
				return false
			}
			a.unit, s.hasUnit = text[:size], true
		}
		text = text[size:]
	}
	return true
}

// currencies are those without a symbol of their own. ISO 4217 as a whole would take TOP 10 and PEN 5 for money.
var currencies = bytes.Fields([]byte(`USD EUR GBP JPY CHF CAD AUD NZD CNY RMB HKD SGD INR KRW SEK NOK DKK ISK PLN CZK HUF RON BGN TRY RUB UAH
	ILS AED SAR QAR EGP ZAR NGN KES BRL MXN ARS CLP COP THB IDR MYR VND TWD PKR kr. kr Fr. zł Kč lei руб. руб грн Rs. Rp 円 元 원`))

// unitSize returns the length of the unit that text starts with, or 0. A symbol may follow its country, as in US$.
func unitSize(text []byte) int {
	if text[0] == '$' || text[0] == '%' {
		return 1
	}
	country := 0
	for country < min(len(text), 3) && 'A' <= text[country] && text[country] <= 'Z' {
		country++
	}
	if r, size := utf8.DecodeRune(text[country:]); r == '€' || unicode.Is(unicode.Sc, r) {
		return country + size
	}
	for _, currency := range currencies {
		if bytes.HasPrefix(text, currency) {
			return len(currency)
		}
	}
	return 0
}

func isLetter(b byte) bool { return b|0x20-'a' < 26 || b >= utf8.RuneSelf }

// Figure is a value as something to add up.
type Figure struct {
	// Read is its size with a decimal point, and with a decimal comma. It is NaN for a mark that does not read it.
	Read [2]float64
	// Scale is the number of its decimals in each reading.
	Scale   [2]int
	Percent bool
}

// Parse reads a number or an amount, and reports whether the cell is one.
func (f *Figure) Parse(cell []byte) (ok bool) {
	if f.Percent = false; f.parsePlain(cell, false) || (len(cell) > 1 && (cell[0] == '-' || cell[0] == '$') && f.parsePlain(cell[1:], cell[0] == '-')) {
		return true
	}
	value, _ := Unwrap(trimSpaces(cell))
	a, isAmount := parseAmount(value)
	if f.Percent = string(a.unit) == Percent; !isAmount || f.parsePlain(a.figure, a.negative) {
		return isAmount
	}
	for i, mark := range [...]byte{'.', ','} {
		f.Read[i], f.Scale[i] = math.NaN(), 0
		if x, reads := parseNumber(a.figure, mark, nil); reads {
			f.Read[i], f.Scale[i], ok = x.size(a.negative), len(x.fraction), true
		}
	}
	return ok
}

// parsePlain is the short way for 12 and 12.5.
func (f *Figure) parsePlain(value []byte, negative bool) bool {
	if len(value) == 0 || len(value) > exactDigits {
		return false
	}
	var number int64
	scale := 0
	for i, b := range value {
		switch {
		case isDigit(b):
			number = number*10 + int64(b-'0')
		case b == '.' && scale == 0 && i+1 < len(value):
			scale = len(value) - i - 1
		default:
			return false
		}
	}
	if negative {
		number = -number
	}
	if f.Read, f.Scale = [2]float64{float64(number), float64(number)}, [2]int{scale, 0}; scale > 0 {
		f.Read = [2]float64{float64(number) / math.Pow10(scale), math.NaN()}
	}
	return scale != 3 // which may be a thousand
}

func (x *number) size(negative bool) float64 {
	size := 0.0
	for _, part := range [...][]byte{x.whole, x.fraction} {
		for _, digit := range part {
			size = size*10 + float64(digit-'0')
		}
	}
	exponent := 0
	if x.exponent != nil {
		exponent, _ = strconv.Atoi(string(x.exponent)) // one out of range makes no sum
	}
	if size *= math.Pow10(exponent - len(x.fraction)); negative {
		return -size
	}
	return size
}
