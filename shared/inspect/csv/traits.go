package csv

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Traits returns what a file brings to each column of a folder's table, and rep with the notes and problems that no other part can change.
func Traits(rep report.Report, typing report.Typing) ([]report.Trait, report.Report) {
	if len(rep.Columns) == 0 {
		return nil, rep
	}
	own := Declare(rep, typing)
	traits, open := make([]report.Trait, len(own.Columns)), map[string]int{}
	for i, column := range own.Columns {
		traits[i] = report.Trait{Name: column.Name, Fit: fitOf(own, i, typing), Notation: column.Notation}
		if column.Type == report.Boolean && column.Spelling.Loose {
			traits[i].Notation = report.YesAndNo
		}
		if e := column.Evidence; e != nil && traits[i].Notation == "" && mayDependOnNotation(column, rep.Tidy) {
			open[column.Name] = i
		}
	}
	for key := range typing.Declared {
		named, _ := matchDeclared(map[string]report.Type{key: report.Varchar}, own.Columns)
		for i := range named {
			traits[i].Declared = key
		}
	}
	tryNotations(rep, typing, open, traits)

	rep.Problems = slices.DeleteFunc(slices.Clone(own.Problems), func(p refusal.Refusal) bool {
		return p.Code == codeUnknownColumn || (p.Code == codeTypeMismatch && slices.ContainsFunc(traits, func(t report.Trait) bool { return t.Name == p.Columns[0] && t.Under != nil }))
	})
	var said remarks
	for i, column := range own.Columns {
		if column.Type == report.Varchar && traits[i].Under == nil {
			said.add(column.Name, column.Remarks)
		}
	}
	rep.Columns, rep.Notes = slices.Clip(rep.Columns), slices.Clip(rep.Notes)
	rep.Notes = slices.Concat(withWantedColumns(rep, typing).Notes, said.notes())
	return traits, rep
}

func mayDependOnNotation(column report.Column, tidy bool) bool {
	e := column.Evidence
	if tidy {
		e = tidiedEvidence(e)
	}
	return e.Count > 0 && !e.IsText() && (column.Type == report.Varchar || e.Point.Fraction.Found() || e.Point.Grouped.Found())
}

// tryNotations notes how each open column would read if another part settled its notation.
func tryNotations(rep report.Report, typing report.Typing, open map[string]int, traits []report.Trait) {
	if len(open) == 0 {
		return
	}
	for _, n := range []report.Notation{report.DayFirst, report.MonthFirst, report.DecimalPoint, report.DecimalComma, report.YesAndNo} {
		typing.Settled, typing.Previous = map[string]report.Notation{}, nil
		for name := range open {
			if typing.Settled[name] = n; n == report.YesAndNo {
				typing.Previous = append(typing.Previous, report.Column{Name: name, Type: report.Boolean})
			}
		}
		tried := Declare(rep, typing)
		for _, i := range open {
			fit, t := fitOf(tried, i, typing), &traits[i]
			if fit.Type == "" || fit.Type == report.Varchar || reflect.DeepEqual(fit, t.Fit) {
				continue
			}
			if t.Under == nil {
				t.Under = map[report.Notation]report.Fit{}
			}
			t.Under[n] = fit
		}
	}
}

func fitOf(typed report.Report, i int, typing report.Typing) report.Fit {
	column := typed.Columns[i]
	declared, _ := matchDeclared(typing.Declared, typed.Columns[i:i+1])
	e, fit := column.Evidence, report.Fit{Type: column.Type}
	if typed.Tidy && e != nil {
		e = tidiedEvidence(e)
	}
	switch {
	case slices.ContainsFunc(typed.Problems, func(p refusal.Refusal) bool { return p.Code == codeTypeMismatch && p.Columns[0] == column.Name }):
		return report.Fit{}
	case len(declared) == 0 && (typing.Infer || typed.Format == report.XLSX) && e.Count == 0:
		return report.Fit{Type: report.Void}
	case column.Type == report.Varchar:
		return fit
	}
	fit.Unit, fit.Remarks = column.Unit, column.Remarks
	if whole, _, exact := column.Type.Digits(); exact {
		// In steps, so that the parts of a feed seldom differ in it.
		n := numbersIn(e, column.Notation)
		fit.Digits, fit.Inexact = min(max((n.Whole+2)/3*3, 9), whole), n.Inexact.Found()
	}
	return fit
}

// DeclareAs returns a file's columns with the types and notations of a folder's, which its traits have shown to hold it.
func DeclareAs(rep report.Report, columns []report.Column) report.Report {
	typing := report.Typing{Declared: map[string]report.Type{}, Settled: map[string]report.Notation{}}
	for _, column := range columns {
		if typing.Declared[column.Name] = column.Type; !column.Type.CastsFromText() { // so it has no values here
			typing.Declared[column.Name] = report.Bigint
		}
		if column.Type.IsNumeric() {
			column.Notation = cmp.Or(column.Notation, report.DecimalPoint)
		}
		typing.Settled[column.Name] = column.Notation
	}
	return Declare(rep, typing)
}

// Cells returns the report of a file with one row. An empty cell has no value.
func Cells(names, cells []string, opts report.Options) report.Report {
	rep := report.Report{Format: report.CSV, RowCount: 1, Tidy: opts.Tidy, DecimalMark: opts.Overrides.DecimalMark, DateOrder: opts.Overrides.DateOrder}
	for i, name := range names {
		e := &values.Evidence{YearFirst: rep.DateOrder == "ymd"}
		e.Add([]byte(cells[i]), 1)
		rep.Columns = append(rep.Columns, report.Column{Name: name, Type: report.Varchar, Evidence: e})
	}
	return rep
}

// Spell returns a cell's value in a typed column as the engine writes it, or false for NULL.
func Spell(column report.Column, cell string) (string, bool) {
	value := strings.Trim(cell, " ")
	switch spelling := column.Spelling; {
	case column.Type == report.Varchar:
		return cell, true
	case value == "" || slices.Contains(column.Nulls, value):
		return "", false
	case column.Type == report.Boolean:
		return strconv.FormatBool(values.ReadBoolean([]byte(value))), true
	case column.Type.IsTemporal():
		moment, _ := values.ReadTime([]byte(value), spelling.Dates, column.Notation == report.MonthFirst, spelling.Zoned || spelling.ShortYear)
		if column.Type == report.Date {
			return moment.Format(time.DateOnly), true
		}
		return moment.Format(time.DateTime + ".999999"), true
	}
	cast := castOf(column)
	number, _ := values.ReadQuantity([]byte(value), cast.mark, column.Spelling.Amount)
	return strings.TrimSuffix(number.Plain(cast.scale), "."), true
}
