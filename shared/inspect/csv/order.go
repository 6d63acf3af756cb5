package csv

import (
	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/inspect/report"
)

func (t *typer) timesIn(order report.Notation) *values.Times {
	if order == report.MonthFirst {
		return &t.MonthFirst
	}
	return &t.DayFirst
}

// chooseOrder goes by the option, then the column's values, and then its past. It is "" when none decides.
func (t *typer) chooseOrder() report.Notation {
	switch day, month := t.DayFirst.Misfit, t.MonthFirst.Misfit; {
	case t.file.dateOrder != "":
		return ordersByOption[t.file.dateOrder]
	case day.Found() && (!month.Found() || month.Line > day.Line):
		return report.MonthFirst
	case month.Found():
		return report.DayFirst
	case t.settled != report.DayFirst && t.settled != report.MonthFirst:
		return ""
	case t.file.abandoned(t.settled) && t.DayFirst.Ordered.Found():
		return rivalOf(t.settled)
	}
	return t.settled
}

// doubtOrder returns a date that contradicts date_order, or that nothing but that option would settle.
func (t *typer) doubtOrder(order report.Notation) objection {
	const eitherOrder = "set `date_order` to `dmy` for the day first, or to `mdy` for the month first"
	given, day, month := t.file.dateOrder, &t.DayFirst, &t.MonthFirst
	switch {
	case given == "" && order == "":
		return objection{day.Ordered, "could have its day or its month first, and no other value settles which", eitherOrder}
	case given == "" || day.Layout.IsOrdered():
	case order == "":
		return objection{values.Earliest(day.Ordered, month.Ordered), "does not start with its year, as the `date_order` `ymd` says", eitherOrder}
	default:
		own, other := t.timesIn(order).Misfit, t.timesIn(rivalOf(order)).Misfit
		if !other.Found() || other.Line > own.Line {
			return objection{own, "is not a date in the `date_order` `" + given + "`", "correct the value, or set " + notations[rivalOf(order)].option}
		}
	}
	return objection{}
}
