package values

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"unicode/utf8"
)

// MaxDigits is the precision of the engine's widest DECIMAL.
const MaxDigits = 38

// Numbers is the evidence for reading a column as numbers with one decimal mark.
// Each Example is the first value of its kind.
type Numbers struct {
	Misfit   Example // not a number
	Odd      Example // a number that the cast would respell: 007, +1, -0
	Fraction Example // has the decimal mark
	Settling Example // has it where no thousands separator could be
	Exponent Example
	Grouped  Example // has thousands separators
	Amount   Example // has them, and is no IP address
	Proof    Example // has both thousands separators and the decimal mark
	Inexact  Example // has digits that a DOUBLE would lose

	// Whole and Scale are the most digits written before and after the mark.
	Whole, Scale int

	beyondBits  [4]Example // does not fit in 8, 16, 32 and 64 bits
	beyondWhole []step
	beyondScale []step // trailing zeros aside
}

// step is a value with more digits than any before it.
type step struct {
	digits int
	Example
}

// BeyondBits returns the first value outside a signed integer of 8, 16, 32 or 64 bits.
func (n *Numbers) BeyondBits(size int) Example {
	i := 0
	for 8<<i < size {
		i++
	}
	return n.beyondBits[i]
}

// BeyondDigits returns the first value that needs more digits before or after the mark.
func (n *Numbers) BeyondDigits(whole, scale int) Example {
	return Earliest(firstBeyond(n.beyondWhole, whole), firstBeyond(n.beyondScale, scale))
}

func firstBeyond(steps []step, digits int) Example {
	for _, s := range steps {
		if s.digits > digits {
			return s.Example
		}
	}
	return Example{}
}

func highest(steps []step) int {
	if len(steps) == 0 {
		return 0
	}
	return steps[len(steps)-1].digits
}

func climb(steps []step, digits int, value []byte, line int64) []step {
	if digits = min(digits, MaxDigits+1); digits <= highest(steps) {
		return steps
	}
	next := step{digits: digits}
	next.keep(value, line)
	return append(steps, next)
}

// exactDigits is how many significant digits always survive a DOUBLE.
const exactDigits = 15

// safeDigits is how many digits always fit each size of integer.
var safeDigits = [4]int{2, 4, 9, 18}

// covers reports whether cell is a plain number that would add nothing to the evidence.
func (n *Numbers) covers(cell []byte, mark byte) bool {
	negative := cell[0] == '-'
	if negative {
		cell = cell[1:]
	}
	whole := digits(cell)
	if whole == 0 || (len(cell) > exactDigits && !n.Inexact.Found()) {
		return false
	}
	if zero := cell[0] == '0'; (zero && whole > 1) || (!zero && whole > n.Whole) {
		return false
	}
	if whole == len(cell) {
		return (!negative || cell[0] != '0') && n.rangeIsKnown(whole)
	}
	fraction := cell[whole+1:]
	return cell[whole] == mark && n.Settling.Found() &&
		len(fraction) > 0 && len(fraction) <= highest(n.beyondScale) && digits(fraction) == len(fraction)
}

// rangeIsKnown reports whether an integer of so many digits cannot overflow a size that still holds.
func (n *Numbers) rangeIsKnown(whole int) bool {
	for i, safe := range safeDigits {
		if !n.beyondBits[i].Found() {
			return whole <= safe || n.Fraction.Found()
		}
	}
	return true
}

func (n *Numbers) add(value []byte, line int64, mark byte) {
	if n.Misfit.Found() {
		return
	}
	var buffer [64]byte
	x, ok := parseNumber(value, mark, buffer[:0])
	if !ok {
		n.Misfit.keep(value, line)
		return
	}
	when := func(applies bool, first *Example) {
		if applies {
			first.keep(value, line)
		}
	}
	marked := len(x.fraction) > 0
	when(x.isOdd(), &n.Odd)
	when(marked, &n.Fraction)
	when(marked && !x.couldBeThousands(), &n.Settling)
	when(x.exponent != nil, &n.Exponent)
	when(x.grouped, &n.Grouped)
	when(x.grouped && !n.Amount.Found() && !ipAddress.Match(value), &n.Amount)
	when(x.grouped && marked, &n.Proof)
	when(!n.Inexact.Found() && !x.fitsDouble(), &n.Inexact)

	whole := withoutLeadingZeros(x.whole)
	n.Whole, n.Scale = max(n.Whole, len(whole)), max(n.Scale, len(x.fraction))
	n.beyondWhole = climb(n.beyondWhole, len(whole), value, line)
	n.beyondScale = climb(n.beyondScale, len(withoutTrailingZeros(x.fraction)), value, line)
	if !n.Fraction.Found() {
		magnitude := magnitudeOf(whole)
		for i := range n.beyondBits {
			limit := uint64(1) << (8<<i - 1)
			when(magnitude > limit || (magnitude == limit && x.sign != '-'), &n.beyondBits[i])
		}
	}
}

// ipAddress matches the IPv4 addresses that are also numbers with points between their thousands.
var ipAddress = regexp.MustCompile(`^(1?\d?\d|2[0-4]\d|25[0-5])(\.(1\d\d|2[0-4]\d|25[0-5])){3}$`)

// magnitudeOf saturates rather than overflows.
func magnitudeOf(whole []byte) uint64 {
	if len(whole) > 19 {
		return math.MaxUint64
	}
	var magnitude uint64
	for _, digit := range whole {
		magnitude = magnitude*10 + uint64(digit-'0')
	}
	return magnitude
}

// number is a value taken apart.
type number struct {
	sign                      byte
	whole, fraction, exponent []byte // whole is without its thousands separators
	grouped                   bool
}

// longestNumber bounds the work for one value. No type holds more digits exactly.
const longestNumber = 400

func parseNumber(value []byte, mark byte, buffer []byte) (x number, ok bool) {
	if len(value) > longestNumber {
		return x, false
	}
	if value[0] == '-' || value[0] == '+' {
		x.sign, value = value[0], value[1:]
	}
	n := digits(value)
	x.whole, value = value[:n], value[n:]
	if size := separatorSize(value, mark); size > 0 && 1 <= n && n <= 3 && x.whole[0] != '0' {
		for separator := value[:size]; bytes.HasPrefix(value, separator) && digits(value[size:]) == 3; value = value[size+3:] {
			if !x.grouped {
				x.whole, x.grouped = append(buffer, x.whole...), true
			}
			x.whole = append(x.whole, value[size:size+3]...)
		}
	}
	if len(value) > 1 && value[0] == mark && isDigit(value[1]) && (n > 0 || mark == '.') {
		n = 1 + digits(value[1:])
		x.fraction, value = value[1:n], value[n:]
	}
	if len(value) > 1 && value[0]|0x20 == 'e' && !x.grouped {
		x.exponent, value = value[1:], value[1:]
		if len(value) > 1 && (value[0] == '-' || value[0] == '+') {
			value = value[1:]
		}
		value = value[digits(value):]
	}
	return x, len(value) == 0 && len(x.whole)+len(x.fraction) > 0
}

// separatorSize returns the length of the thousands separator that text starts with, or 0.
func separatorSize(text []byte, mark byte) int {
	switch r, size := utf8.DecodeRune(text); r {
	case '.', ',', ' ', '\'', '\u00a0', '\u202f':
		if r != rune(mark) {
			return size
		}
	}
	return 0
}

func (x *number) isOdd() bool {
	zeroFirst := len(x.whole) > 0 && x.whole[0] == '0'
	return x.sign == '+' || (zeroFirst && (len(x.whole) > 1 || (x.sign == '-' && len(x.fraction) == 0)))
}

// couldBeThousands reports whether the mark might equally separate thousands, as in 1,234.
func (x *number) couldBeThousands() bool {
	return len(x.fraction) == 3 && 1 <= len(x.whole) && len(x.whole) <= 3 && x.whole[0] != '0' && x.exponent == nil
}

// fitsDouble reports whether the nearest DOUBLE prints back as the same digits.
func (x *number) fitsDouble() bool {
	if len(x.whole)+len(x.fraction) <= exactDigits && len(bytes.TrimLeft(x.exponent, "+-0")) <= 2 {
		return true
	}
	var textBuffer, digitBuffer, printBuffer [64]byte
	text := append(append(append(textBuffer[:0], x.whole...), '.'), x.fraction...)
	if x.exponent != nil {
		text = append(append(text, 'e'), x.exponent...)
	}
	parsed, err := strconv.ParseFloat(string(text), 64)
	written := withoutTrailingZeros(withoutLeadingZeros(append(append(digitBuffer[:0], x.whole...), x.fraction...)))
	if err != nil || len(written) == 0 {
		return err == nil
	}
	for _, precision := range [...]int{-1, len(written) - 1} {
		printed := strconv.AppendFloat(printBuffer[:0], parsed, 'e', precision, 64)
		printed = printed[:bytes.IndexByte(printed, 'e')]
		if printed[0] == written[0] && bytes.Equal(printed[min(2, len(printed)):], written[1:]) {
			return true
		}
	}
	return false
}

func withoutLeadingZeros(text []byte) []byte  { return bytes.TrimLeft(text, "0") }
func withoutTrailingZeros(text []byte) []byte { return bytes.TrimRight(text, "0") }
