package parts

import (
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/sqltype"
)

// widen returns the narrowest fit that holds the values of two, none of them changed. Scalars that have nothing else in common are text.
func widen(a, b report.Fit) (_ report.Fit, possible bool) {
	joined := report.Fit{Digits: max(digitsOf(a), digitsOf(b)), Inexact: a.Inexact || b.Inexact}
	if a.Type == b.Type {
		joined.Type = a.Type
		return joined, true
	}
	t, possible := widenParts(sqltype.Parse(string(a.Type)), sqltype.Parse(string(b.Type)), joined)
	joined.Type = typeOf(t)
	return joined, possible
}

func typeOf(t sqltype.DataType) report.Type { return report.Type(t.String()) }

func digitsOf(fit report.Fit) int {
	if whole, _, _ := fit.Type.Digits(); fit.Digits == 0 {
		return whole
	}
	return fit.Digits
}

func isEmptyObject(t sqltype.DataType) bool { return t.Base == "ROW" && len(t.Fields) == 0 }

func isNested(t sqltype.DataType) bool { return t.Base == "ROW" || len(t.Fields) > 0 }

// widenParts takes what is known of the values, which for a nested column is nothing about their digits.
func widenParts(a, b sqltype.DataType, known report.Fit) (_ sqltype.DataType, possible bool) {
	switch {
	case a.Base == string(report.Void), isEmptyObject(a) && b.Base == "MAP":
		return b, true
	case b.Base == string(report.Void), isEmptyObject(b) && a.Base == "MAP":
		return a, true
	case !isNested(a) && !isNested(b):
		t, possible := widenScalars(typeOf(a), typeOf(b), known)
		return sqltype.Parse(string(t)), possible
	case a.Base != b.Base:
		return a, false
	}
	a.Fields = slices.Clone(a.Fields)
	for i, field := range b.Fields {
		if a.Base == "ROW" {
			i = a.Field(field.Name)
		}
		if i < 0 {
			a.Fields = append(a.Fields, field)
		} else if a.Fields[i].Type, possible = widenParts(a.Fields[i].Type, field.Type, known); !possible {
			return a, false
		}
	}
	return a, true
}

func widenScalars(a, b report.Type, known report.Fit) (_ report.Type, possible bool) {
	const binary = "VARBINARY"
	wholeA, scaleA, exactA := a.Digits()
	wholeB, scaleB, exactB := b.Digits()
	scale, whole := max(scaleA, scaleB), known.Digits
	if whole == 0 {
		whole = max(wholeA, wholeB)
	}
	wider, related := report.Wider(a, b)
	switch {
	case a == b:
		return a, true
	case a == binary || b == binary:
		return "", false
	case !related, wider == report.Double && known.Inexact && (exactA || exactB):
		return report.Varchar, true
	case !exactA || !exactB, a.IsInteger() && b.IsInteger():
		return wider, true
	case !a.IsInteger() && scaleA == scale && wholeA >= whole:
		return a, true
	case !b.IsInteger() && scaleB == scale && wholeB >= whole:
		return b, true
	case whole+scale <= sqltype.ShortDecimal:
		return report.DecimalType(sqltype.ShortDecimal, scale), true
	case whole+scale <= values.MaxDigits:
		return report.DecimalType(values.MaxDigits, scale), true
	}
	return report.Varchar, true
}

// closed returns a type in which whatever has had no values is text.
func closed(t report.Type) report.Type {
	if t != report.Void && !t.IsNested() {
		return t.ForIceberg()
	}
	return typeOf(closedParts(sqltype.Parse(string(t))))
}

func closedParts(t sqltype.DataType) sqltype.DataType {
	switch {
	case t.Base == string(report.Void):
		return sqltype.Parse(string(report.Varchar))
	case isEmptyObject(t):
		return sqltype.Parse(string(report.MapOf(report.Varchar, report.Varchar)))
	}
	for i := range t.Fields {
		t.Fields[i].Type = closedParts(t.Fields[i].Type)
	}
	return t
}

// readsAs reports whether the engine reads a file's column of one type rightly as another.
func readsAs(stored, declared report.Type) bool {
	return stored == declared || partsReadAs(sqltype.Parse(string(stored)), sqltype.Parse(string(declared)))
}

func partsReadAs(stored, declared sqltype.DataType) bool {
	if !isNested(stored) || stored.Base != declared.Base {
		return typeOf(stored) == typeOf(declared) || typeOf(stored).AltersTo(typeOf(declared))
	}
	for i, field := range stored.Fields {
		if stored.Base == "ROW" {
			i = declared.Field(field.Name)
		}
		if i < 0 || !partsReadAs(field.Type, declared.Fields[i].Type) {
			return false
		}
	}
	return true
}

// converts reports whether values that were stored as one type give what their source would under another that holds them.
func converts(stored, declared report.Type) bool {
	_, _, exactBefore := stored.Digits()
	_, _, exactNow := declared.Digits()
	return (exactBefore && exactNow) || (stored.IsTemporal() && declared.IsTemporal()) || readsAs(stored, declared)
}
