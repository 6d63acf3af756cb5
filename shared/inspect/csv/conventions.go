package csv

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/inspect/report"
)

// Decimal marks and date orders as the options spell them.
var (
	marksByOption  = map[string]report.Notation{".": report.DecimalPoint, ",": report.DecimalComma}
	ordersByOption = map[string]report.Notation{"dmy": report.DayFirst, "mdy": report.MonthFirst, "ymd": ""}
)

// notations holds the words for each notation, and the one that it competes with.
var notations = map[report.Notation]struct {
	rival        report.Notation
	name, option string
}{
	report.DecimalPoint: {report.DecimalComma, "a decimal point", "`decimal_mark` to \".\""},
	report.DecimalComma: {report.DecimalPoint, "a decimal comma", "`decimal_mark` to \",\""},
	report.DayFirst:     {report.MonthFirst, "the day first", "`date_order` to `dmy`"},
	report.MonthFirst:   {report.DayFirst, "the month first", "`date_order` to `mdy`"},
}

func rivalOf(n report.Notation) report.Notation { return notations[n].rival }

// conventions is what the options, the whole file and the table's past say about notation.
type conventions struct {
	decimalMark, dateOrder string

	// A notation is proved when some column can only be read in it, and grouped when that column also
	// has thousands separators. It is remembered when an earlier version settled a column so, and
	// contradicted when such a column now proves its rival.
	proved, grouped, remembered, contradicted map[report.Notation]bool

	// continental is set by semicolons and dotted dates, which go with points between thousands.
	continental bool
	// strayCommas is set by what looks like a decimal comma's notation in a column that proves nothing.
	strayCommas bool
}

// These find, in a column that is text, such values as 31.01.26 and 2,50 €.
var (
	dottedDate  = regexp.MustCompile(`^ *(\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d|\d{4}\.\d\d\.\d\d)( |$)`)
	commaAmount = regexp.MustCompile(`^[^\d,]{0,4}\d[\d.]*,\d\d[^\d,]{0,4}$`)
)

// conventionsOf takes the settled notations by nameKey.
func conventionsOf(rep *report.Report, settled map[string]report.Notation, tidy bool) *conventions {
	c := &conventions{
		decimalMark: rep.DecimalMark, dateOrder: rep.DateOrder, continental: rep.Dialect != nil && rep.Dialect.Delimiter == ";",
		proved: map[report.Notation]bool{}, grouped: map[report.Notation]bool{},
		remembered: map[report.Notation]bool{}, contradicted: map[report.Notation]bool{},
	}
	for _, notation := range settled {
		c.remembered[notation] = true
	}
	for _, column := range rep.Columns {
		if e := column.Evidence; e != nil && !e.StoredOther { // a workbook's numbers have no notation
			if tidy {
				e = tidiedEvidence(e)
			}
			c.add(e, column.Samples, settled[nameKey(column.Name)])
		}
	}
	return c
}

// forStoredNumbers returns the conventions for a workbook's own numbers, which come with a point unless a comma was asked for.
func (c *conventions) forStoredNumbers() *conventions {
	own := *c
	own.decimalMark = cmp.Or(c.decimalMark, ".")
	return &own
}

func (c *conventions) add(e *values.Evidence, samples []string, settled report.Notation) {
	proved := provedBy(e)
	if proved != "" {
		c.proved[proved] = true
		c.grouped[proved] = c.grouped[proved] || numbersIn(e, proved).Proof.Found()
		c.contradicted[settled] = c.contradicted[settled] || settled == rivalOf(proved)
	}
	c.continental = c.continental || e.DayFirst.Layout.Separator == '.' || slices.ContainsFunc(samples, dottedDate.MatchString)
	if proved == "" && e.Point.Misfit.Found() {
		millions := !e.Comma.Misfit.Found() && e.Comma.Amount.Found()
		c.strayCommas = c.strayCommas || millions || e.Comma.Settling.Found() || slices.ContainsFunc(samples, commaAmount.MatchString)
	}
}

// provedBy returns the notation that a column's own values leave no doubt of, or "".
func provedBy(e *values.Evidence) report.Notation {
	switch day, month := !e.DayFirst.Misfit.Found(), !e.MonthFirst.Misfit.Found(); {
	case !e.Point.Misfit.Found() && e.Point.Settling.Found():
		return report.DecimalPoint
	case !e.Comma.Misfit.Found() && e.Comma.Settling.Found():
		return report.DecimalComma
	case day && !month:
		return report.DayFirst
	case month && !day:
		return report.MonthFirst
	}
	return ""
}

func numbersIn(e *values.Evidence, mark report.Notation) *values.Numbers {
	if mark == report.DecimalComma {
		return &e.Comma
	}
	return &e.Point
}

// abandoned reports whether this version has left a settled notation: a column
// that had it proves the rival, and none proves it still.
func (c *conventions) abandoned(n report.Notation) bool { return c.contradicted[n] && !c.proved[n] }

// remembers reports whether the table's past still speaks for a notation.
func (c *conventions) remembers(n report.Notation) bool { return c.remembered[n] && !c.abandoned(n) }

// departure is the remark on a column that this version writes in the rival of its settled notation.
func departure(now report.Notation) string {
	return "this version is read with " + notations[now].name + ", which differs from earlier versions; a later version whose values " +
		"fit both is still read with " + notations[rivalOf(now)].name + ", unless you set " + notations[now].option
}
