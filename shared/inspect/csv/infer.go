package csv

import (
	"fmt"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/sqltype"
)

// typer chooses one column's type.
type typer struct {
	*values.Evidence
	previous report.Type     // "" when the table did not have the column
	settled  report.Notation // by earlier versions
	file     *conventions

	tidied       *values.Tidied // nil unless the column is tidied
	previousUnit string
	wrapped      bool // its writer marked the values as text

	inSheet bool
	stored  *values.Evidence // untidied
}

// choose gives the column the type that it is declared, or else infers one.
func (t *typer) choose(declared report.Type, anew bool) choice {
	switch {
	case declared != "":
		return t.fit(declared, lenient)
	case t.stored.StoredText.Found():
		return t.asStored()
	case anew:
		return t.inferAnew()
	}
	return t.infer(t.previous)
}

// asStored leaves a column as text, because its workbook has text there.
func (t *typer) asStored() choice {
	x := t.stored.StoredText
	c := choice{typ: report.Varchar, textLine: x.Line}
	switch {
	case t.stored.StoredOther:
		c.remarks = []string{fmt.Sprintf("the cells are of mixed kinds, and so all are text: line %d holds the text %q", x.Line, x.Value)}
	case t.infer("").typ != report.Varchar:
		c.remarks = []string{"the cells are stored as text, and stay so; `column_types` can convert them"}
	}
	return c
}

// inferAnew keeps the previous type only if the values fit it as it is.
func (t *typer) inferAnew() choice {
	if was := t.previous; was != "" && was != report.Varchar {
		if c := t.fit(was, strict); !c.misfit.Found() {
			return c
		}
	}
	return t.infer("")
}

// infer keeps the type that the column was while the values fit, and otherwise
// takes the narrowest type that holds that one and the values.
func (t *typer) infer(was report.Type) choice {
	if was == report.Varchar || (was == "" && (t.Count == 0 || t.wrapped)) {
		return choice{typ: report.Varchar}
	}
	var nearest objection // to the candidate that held for longest, to say why none does
	for _, candidate := range t.candidates(was) {
		c := t.fit(candidate, strict)
		if !c.misfit.Found() {
			return c
		}
		if c.misfit.wayOut != "" {
			nearest = c.misfit
			break
		}
		if c.misfit.Line > nearest.Line || (c.misfit.Line == nearest.Line && candidate == report.Timestamp && t.Zones.With.Found()) {
			nearest = c.misfit
		}
	}
	text := choice{typ: report.Varchar, textLine: nearest.Line}
	if nearest.wayOut == "" && was == "" && !t.nearlyTyped(nearest.Example) {
		why, firstIsOdd := unlike[t.Opening.Kind()]
		if !firstIsOdd {
			return text
		}
		nearest.why = why
	}
	remark := fmt.Sprintf("the values stay text, because line %d holds %q, which %s", nearest.Line, nearest.Value, nearest.why)
	if nearest.wayOut != "" {
		remark += "; " + nearest.wayOut
	}
	text.remarks = []string{remark}
	return text
}

// unlike says how a column's first value differs from the kind that follows it.
var unlike = map[values.Kind]string{values.Number: "is not a number", values.Boolean: "is not true or false", values.Time: "is not a date"}

// nearlyTyped reports whether a reader would expect a type: values before the misfit had one, or it is a number itself.
func (t *typer) nearlyTyped(misfit values.Example) bool {
	first := values.Earliest(t.Point.Misfit, t.Booleans.Misfit, t.DayFirst.Misfit)
	return misfit.Line > first.Line || !t.Point.Misfit.Found() || !t.Comma.Misfit.Found()
}

func (t *typer) candidates(was report.Type) []report.Type {
	precision, scale, wasDecimal := was.Decimal()
	switch {
	case was == "":
		return append(t.numberTypes(0, 0), report.Boolean, report.Date, report.Timestamp)
	case was == report.Date:
		return []report.Type{was, report.Timestamp}
	case wasDecimal:
		return append([]report.Type{was}, t.numberTypes(precision-scale, scale)...)
	case integerBits(was) > 0:
		return append([]report.Type{was}, t.numberTypes(len("9223372036854775807"), 0)...)
	}
	return []report.Type{was}
}

// numberTypes lists the types that the numbers call for, with at least the given digits.
func (t *typer) numberTypes(whole, scale int) []report.Type {
	n := t.chooseMark(strict)
	const mostTypedDecimals = 9
	switch {
	case n.Exponent.Found(), t.inSheet && (n.Scale > mostTypedDecimals || n.Whole+n.Scale > sqltype.ShortDecimal): // a workbook calculates in DOUBLE
		return []report.Type{report.Double}
	case !n.Fraction.Found() && scale == 0:
		return []report.Type{report.Bigint}
	}
	// Room to spare costs nothing up to 18 digits, and keeps the type from changing with each version.
	scale = min(max(scale, n.Scale), values.MaxDigits)
	if max(whole, n.Whole)+scale <= sqltype.ShortDecimal {
		return []report.Type{report.DecimalType(sqltype.ShortDecimal, scale)}
	}
	return []report.Type{report.DecimalType(values.MaxDigits, scale)}
}
