package csv

import (
	"fmt"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/inspect/report"
)

// marking is how a column's points and commas are read.
type marking struct {
	*values.Numbers
	// notation is empty when nothing decided the mark, which is then a point.
	notation report.Notation
	// doubt is a value that nothing but decimal_mark would settle.
	doubt  objection
	remark string
}

var mayBeThousands = "the point is read as the decimal mark, but may be a thousands mark; if it is, set " + notations[report.DecimalComma].option

func (t *typer) markedBy(mark report.Notation) marking {
	return marking{Numbers: numbersIn(t.Evidence, mark), notation: mark}
}

// chooseMark goes by the option, then the column's values, its past, and the other columns.
// A declared type is no evidence for a point: DECIMAL(18,2) holds 12.500 in either reading.
func (t *typer) chooseMark(s strictness) marking {
	if given := marksByOption[t.file.decimalMark]; given != "" {
		return t.givenMark(given, s)
	}
	switch point, comma := t.Point.Misfit, t.Comma.Misfit; {
	case point.Found() && comma.Found(): // no number either way, so the reading that held for longer says why
		if comma.Line > point.Line && t.Comma.Settling.Found() {
			return t.markedBy(report.DecimalComma)
		}
		return t.markedBy(report.DecimalPoint)
	case point.Found():
		return t.onlyMark(report.DecimalComma)
	case comma.Found():
		return t.onlyMark(report.DecimalPoint)
	}
	return t.eitherMark(s)
}

func (t *typer) givenMark(mark report.Notation, s strictness) marking {
	m, other := t.markedBy(mark), numbersIn(t.Evidence, rivalOf(mark))
	switch {
	case m.Misfit.Found() && (!other.Misfit.Found() || other.Misfit.Line > m.Misfit.Line):
		m.doubt = objection{m.Misfit, fmt.Sprintf("is not a number with the `decimal_mark` %q", t.file.decimalMark),
			"correct the value, or set " + notations[rivalOf(mark)].option}
	case s == strict && !m.Misfit.Found() && m.Grouped.Found() && !m.Amount.Found():
		m.doubt = objection{m.Grouped, "could be an IP address", "declare a type if it is a number"}
	}
	return m
}

// onlyMark reads a column whose values are numbers with one mark only.
func (t *typer) onlyMark(mark report.Notation) marking {
	m := t.markedBy(mark)
	// Without a decimal mark beside them, the groups of 100,200,300 may be a list or a code.
	if m.Grouped.Found() && !m.Proof.Found() && t.settledMark() == "" && !t.othersGroup(mark) && t.currency() == "" {
		m.doubt = doubtedSeparators(m.Grouped, mark)
	}
	m.remark = t.changeTo(mark)
	return m
}

// eitherMark reads a column whose values are numbers with both marks: 12, 1 000, 1.000 or 1,000.
func (t *typer) eitherMark(s strictness) marking {
	hasPoints, hasCommas := t.Point.Fraction.Found(), t.Comma.Fraction.Found()
	if mark := t.settledMark(); mark != "" {
		if (hasPoints || hasCommas) && t.file.abandoned(mark) {
			mark = rivalOf(mark)
		}
		m := t.markedBy(mark)
		m.remark = t.changeTo(mark)
		return m
	}
	unsettled := marking{Numbers: &t.Point}
	if t.settled == report.AssumedPoint {
		unsettled.notation = report.AssumedPoint
	}
	if !hasPoints && !t.Point.Grouped.Found() {
		return unsettled
	}
	if m, ok := t.markOfOthers(); ok {
		return m
	}

	suspect := t.file.continental || t.file.strayCommas || t.othersUse(report.DecimalComma)
	if currency := t.currency(); currency != "" && !hasPoints && (!hasCommas || (goesWithPoint(currency) && !suspect)) {
		return marking{Numbers: &t.Point} // money seldom has three decimals
	} else if currency != "" && !goesWithPoint(currency) {
		suspect = true
	}
	// A point was never assumed beside decimal commas, unless the type was declared.
	switch assumed := t.settled == report.AssumedPoint && (s == lenient || !t.file.proved[report.DecimalComma]); {
	case !hasPoints && !hasCommas && suspect:
		unsettled.doubt = doubtedSeparators(t.Point.Grouped, report.DecimalComma)
	case !hasPoints && !hasCommas:
		unsettled.doubt = doubtedSeparators(t.Point.Grouped, report.DecimalPoint)
	case hasCommas:
		unsettled.doubt = doubtedMark(t.Comma.Fraction, report.DecimalComma)
	case t.Point.Grouped.Found() || (suspect && !assumed):
		unsettled.doubt = doubtedMark(t.Point.Fraction, report.DecimalPoint)
	case suspect || !assumed:
		unsettled.remark = mayBeThousands
	}
	return unsettled
}

// declaredMark reads 1,234 with three decimals when the column is declared with three or more.
// That way of saying so is older than decimal_mark, and keeps working.
func (t *typer) declaredMark(typ report.Type, m marking) marking {
	if _, scale, _ := typ.Decimal(); scale < 3 || t.file.decimalMark != "" || m.doubt != doubtedMark(t.Comma.Fraction, report.DecimalComma) ||
		t.Comma.Grouped.Found() || t.othersUse(report.DecimalPoint) {
		return m
	}
	m = t.markedBy(report.DecimalComma)
	m.remark = "the comma is read as the decimal mark, since the declared type has room for three decimals; if it separates thousands, set " +
		notations[report.DecimalPoint].option
	return m
}

// markOfOthers returns the mark that the other columns agree on, if it reads this one.
func (t *typer) markOfOthers() (marking, bool) {
	for _, mark := range [...]report.Notation{report.DecimalPoint, report.DecimalComma} {
		m := t.markedBy(mark)
		disputed := t.othersUse(rivalOf(mark)) || (mark == report.DecimalPoint && t.file.strayCommas)
		if grouped := m.Grouped.Found(); (grouped && t.othersGroup(mark)) || (!grouped && t.othersUse(mark) && !disputed) {
			m.remark = t.changeTo(mark)
			if mark == report.DecimalPoint && m.Fraction.Found() && t.file.continental {
				m.remark = "the point is read as the decimal mark, as in other columns; if it separates thousands, set " + notations[report.DecimalComma].option
			}
			return m, true
		}
	}
	return marking{}, false
}

// settledMark returns the mark that earlier versions settled for this column, or "".
func (t *typer) settledMark() report.Notation {
	if t.settled == report.DecimalPoint || t.settled == report.DecimalComma {
		return t.settled
	}
	return ""
}

// othersRemember leaves out a column with an assumed point, which only this version's values may change.
func (t *typer) othersRemember(mark report.Notation) bool {
	return t.file.remembers(mark) && t.settled != report.AssumedPoint
}

func (t *typer) othersUse(mark report.Notation) bool {
	return t.file.proved[mark] || t.othersRemember(mark)
}

// othersGroup reports whether the other columns show that this one's separators mark thousands.
// The past does not speak for a column that it left as text, or the same file would type it the second time.
func (t *typer) othersGroup(mark report.Notation) bool {
	const shorterThanAnAddress = 9
	shown := t.file.grouped[mark] || (t.othersRemember(mark) && t.previous != report.Varchar)
	return shown && !t.othersUse(rivalOf(mark)) && numbersIn(t.Evidence, mark).Whole <= shorterThanAnAddress
}

// changeTo returns the remark on reading a column with another mark than before, or "".
func (t *typer) changeTo(mark report.Notation) string {
	switch {
	case t.settled == rivalOf(mark):
		return departure(mark)
	case t.settled == report.AssumedPoint && mark == report.DecimalComma:
		return "this version is read with a decimal comma, which differs from earlier versions; " +
			"to read every version so, set " + notations[mark].option
	}
	return ""
}

func doubtedMark(x values.Example, mark report.Notation) objection {
	return objection{x, "could have three decimals or a thousands separator",
		fmt.Sprintf("set %s for decimals, or %s for thousands", notations[mark].option, notations[rivalOf(mark)].option)}
}

func doubtedSeparators(x values.Example, mark report.Notation) objection {
	return objection{x, "has separators that may or may not mark thousands", "set " + notations[mark].option + " if they do"}
}
