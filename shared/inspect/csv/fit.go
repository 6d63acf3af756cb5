package csv

import (
	"fmt"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/inspect/report"
)

// strictness says whether a cast may respell a value, as 007 to 7. Only a declared type may.
type strictness bool

const (
	strict  strictness = true
	lenient strictness = false
)

// fit checks every value against a type.
func (t *typer) fit(typ report.Type, s strictness) choice {
	c := choice{typ: typ, spelling: report.Spelling{Padded: t.Padded.Found(), Values: t.Count}}
	switch typ {
	case report.Boolean:
		t.fitBoolean(&c, s)
	case report.Date, report.Timestamp:
		t.fitTime(&c)
	default:
		t.fitNumber(&c, s)
	}
	if t.tidied != nil {
		t.fitTidied(&c)
	}
	if t.Padded.Found() {
		c.remarks = append(c.remarks, "spaces around the values are left out")
	}
	return c
}

func (t *typer) fitBoolean(c *choice, s strictness) {
	c.ruleOut(t.Booleans.Misfit, "is not true or false")
	switch {
	case s == lenient || !t.Booleans.Loose.Found():
	case t.tidied != nil && (t.Booleans.Answers() || t.previous == report.Boolean):
		c.ruleOut(t.Booleans.Coded, "is not true or false")
		c.remarks = append(c.remarks, "yes and no are read as true and false")
	default:
		c.ruleOut(t.Booleans.Loose, "is not true or false")
	}
	c.spelling.Loose = t.Booleans.Loose.Found()
}

func integerBits(typ report.Type) int {
	return map[report.Type]int{"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32, report.Bigint: 64}[typ]
}

func (t *typer) fitNumber(c *choice, s strictness) {
	n := t.chooseMark(s)
	if s == lenient {
		n = t.declaredMark(c.typ, n)
	}
	if n.doubt.Found() && (s == lenient || !n.Odd.Found()) { // no option makes a number of 007
		c.misfit = n.doubt
		return
	}
	c.ruleOut(n.Misfit, "is not a number")
	precision, scale, isDecimal := c.typ.Decimal()
	switch bits := integerBits(c.typ); {
	case bits > 0:
		if n.remark == mayBeThousands {
			c.ruleOut(n.Fraction, "is not a whole number unless `decimal_mark` is \",\"")
		}
		c.ruleOut(values.Earliest(n.Fraction, n.Exponent), "is not written as a whole number")
		c.ruleOut(n.BeyondBits(bits), fmt.Sprintf("is too large for %s", c.typ))
	case isDecimal:
		c.ruleOut(n.Exponent, "has an exponent")
		c.ruleOut(n.BeyondDigits(precision-scale, scale), fmt.Sprintf("has more digits than %s holds", c.typ))
	default:
		c.ruleOut(n.Inexact, "has digits that a DOUBLE would lose")
	}
	if s == strict {
		c.ruleOut(n.Odd, "would lose its leading zero or sign as a number")
	} else if n.Odd.Found() {
		c.remarks = append(c.remarks, "leading zeros and plus signs are left out, as the declared type requires")
	}

	c.notation, c.spelling.Grouped = n.notation, n.Grouped.Found()
	if n.remark != "" {
		c.remarks = append(c.remarks, n.remark)
	} else if n.notation == report.DecimalComma && n.Fraction.Found() {
		c.remarks = append(c.remarks, "the comma is read as the decimal mark")
	}
	if c.spelling.Grouped {
		c.remarks = append(c.remarks, "thousands separators are left out")
	}
}

func (t *typer) fitTime(c *choice) {
	order := t.chooseOrder()
	times := t.timesIn(order)
	if c.typ == report.Date {
		c.ruleOut(times.Misfit, "is not a date, or is not written like the dates before it")
		c.ruleOut(times.Clock, "has a time of day")
	}
	c.ruleOut(times.Misfit, "is not a date or a time without a zone, written like those before it")
	if doubt := t.doubtOrder(order); doubt.Found() && (!c.misfit.Found() || c.misfit.Example == doubt.Example) {
		c.misfit = doubt
	}

	c.notation, c.spelling.Dates, c.spelling.Meridiem = order, times.Layout, times.Meridiem.Found()
	switch given := t.file.dateOrder != ""; {
	case times.Layout.YearFirst && given && order != "":
		c.remarks = append(c.remarks, "the dates start with their year, so `date_order` does not apply")
	case times.Layout.IsOrdered() || t.Count == 0 || order == "":
	case !given && t.settled == rivalOf(order):
		c.remarks = append(c.remarks, departure(order))
	default:
		c.remarks = append(c.remarks, "dates are read with "+notations[order].name)
	}
}
