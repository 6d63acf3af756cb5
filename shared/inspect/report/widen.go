package report

import (
	"regexp"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
)

// Real is the one floating-point type that only Parquet brings.
const Real Type = "REAL"

// Time is a time of day, which only a copy of Parquet brings.
const Time Type = "TIME(6)"

var integerDigits = map[Type]int{"TINYINT": 3, "SMALLINT": 5, "INTEGER": 10, Bigint: 19}

// Digits returns how many digits an exact number has on each side of the point.
func (t Type) Digits() (whole, scale int, exact bool) {
	if precision, scale, ok := t.Decimal(); ok {
		return precision - scale, scale, true
	}
	return integerDigits[t], 0, integerDigits[t] > 0
}

// IsInteger reports whether t is one of the types of whole numbers.
func (t Type) IsInteger() bool { return integerDigits[t] > 0 }

// IsNumeric reports whether t is a number, exact or not.
func (t Type) IsNumeric() bool {
	_, _, exact := t.Digits()
	return exact || t == Double || t == Real
}

// IsTemporal reports whether t is a date or a timestamp.
func (t Type) IsTemporal() bool { return t == Date || t == Timestamp }

// IsNested reports whether t is a ROW, an ARRAY or a MAP.
func (t Type) IsNested() bool {
	kind, _, _ := strings.Cut(string(t), "(")
	return kind == "ROW" || kind == "ARRAY" || kind == "MAP"
}

// Wider returns the narrowest type of the same family that reaches as far as both a and b.
// Where that is DOUBLE or a DECIMAL at its limit, single values may still not fit.
func Wider(a, b Type) (Type, bool) {
	wholeA, scaleA, exactA := a.Digits()
	wholeB, scaleB, exactB := b.Digits()
	switch {
	case a == b:
		return a, true
	case integerDigits[a] > 0 && integerDigits[b] > 0 && wholeA > wholeB:
		return a, true
	case integerDigits[a] > 0 && integerDigits[b] > 0:
		return b, true
	case exactA && exactB:
		scale := max(scaleA, scaleB)
		return DecimalType(min(max(wholeA, wholeB)+scale, values.MaxDigits), scale), true
	case a.IsNumeric() && b.IsNumeric():
		return Double, true
	case a.IsTemporal() && b.IsTemporal():
		return Timestamp, true
	}
	return "", false
}

// Holds reports whether every value of another type is the same value in t.
func (t Type) Holds(other Type) bool {
	whole, scale, exact := t.Digits()
	otherWhole, otherScale, otherExact := other.Digits()
	if integerDigits[t] > 0 && integerDigits[other] == 0 {
		whole-- // an integer type does not reach all numbers of its length
	}
	return t == other || (exact && otherExact && whole >= otherWhole && scale >= otherScale) ||
		(t == Double && other == Real) || (t == Timestamp && other == Date)
}

// HasFieldsOf reports whether t has every field name that another nested type has.
func (t Type) HasFieldsOf(other Type) bool {
	spare := map[string]int{}
	for _, name := range quotedName.FindAllString(string(t), -1) {
		spare[name]++
	}
	for _, name := range quotedName.FindAllString(string(other), -1) {
		if spare[name]--; spare[name] < 0 {
			return false
		}
	}
	return true
}

var quotedName = regexp.MustCompile(`"(?:[^"]|"")*"`)

var smallInteger = regexp.MustCompile(quotedName.String() + `|\b(?:TINYINT|SMALLINT)\b`)

// ForIceberg returns t with the small integers, which Iceberg lacks, as INTEGER.
func (t Type) ForIceberg() Type {
	return Type(smallInteger.ReplaceAllStringFunc(string(t), func(match string) string {
		if match[0] == '"' { // a field's name
			return match
		}
		return "INTEGER"
	}))
}

// AltersTo reports whether Iceberg changes a column from t to wider without rewriting its files.
func (t Type) AltersTo(wider Type) bool {
	precision, scale, isDecimal := t.Decimal()
	widerPrecision, widerScale, _ := wider.Decimal()
	return (t == "INTEGER" && wider == Bigint) || (t == Real && wider == Double) || (isDecimal && scale == widerScale && widerPrecision > precision)
}
