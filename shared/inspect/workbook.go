package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/csv"
	"github.com/tablemount/tablemount/shared/inspect/internal/xlsx"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// inspectWorkbook reports the table on one sheet, and lists the others even if that is refused.
func inspectWorkbook(ctx context.Context, src report.Source, opts report.Options) (report.Report, error) {
	book, err := xlsx.Open(ctx, src, opts.Limits)
	if err != nil {
		return report.Report{}, err
	}
	sheets, err := book.Sheets(ctx)
	if err != nil {
		return report.Report{}, err
	}
	area, err := book.Choose(xlsx.Choice{Sheet: opts.Overrides.Sheet, Range: opts.Overrides.Range, Earlier: cmp.Or(opts.Sheet, likelySheet(opts.LikelySheet, sheets))}, sheets)
	if refused := refusal.In(err); refused != nil {
		return report.Report{Format: report.XLSX, Workbook: &report.Workbook{Sheets: sheets}, Problems: []refusal.Refusal{*refused}}, nil //nolint:nilerr // it is in the report
	} else if err != nil {
		return report.Report{}, err
	}
	notes := areaNotes(area, sheets)
	if o := &opts.Overrides; area.Table != nil && o.HeaderRow == 0 && o.HeaderRows == 0 {
		opts.Header, o.NoHeader, o.HeaderRows = report.HeaderShape{}, new(area.Table.HeaderRow == 0), 1
	}
	var remarks xlsx.Remarks
	inspected := false
	found, err := csv.InspectSheet(ctx, src, func(ctx context.Context, each func(xlsx.Row) error) error {
		if inspected { // a copy, which may outlast this context
			return book.ReadAgain(ctx, src, area, each)
		}
		var err error
		remarks, err = book.Read(ctx, area, each)
		return err
	}, opts)
	inspected = true
	rep := found.Report
	rep.Workbook, rep.Notes = &report.Workbook{Sheet: area.Sheet(), Sheets: sheets}, slices.Concat(notes, rep.Notes, remarks.Notes(found.First, found.Last))
	if len(rep.Problems) > 0 && rep.Problems[0].Code == "empty_file" {
		rep.Problems[0].Cause = fmt.Sprintf("The sheet %q has no values in %s.", area.Sheet(), cmp.Or(opts.Overrides.Range, "any cell"))
		rep.Problems[0].WayOut = fmt.Sprintf("Set `sheet` or `range` to cells that have some. The workbook has %s.", xlsx.Names(sheets))
	}
	return rep, err
}

// likelySheet gives the name up where there is no choice, as among files whose one sheet is named after its month.
func likelySheet(name string, sheets []report.Sheet) string {
	if filled := slices.DeleteFunc(slices.Clone(sheets), func(s report.Sheet) bool { return s.Hidden || len(s.FirstRows) == 0 }); len(filled) < 2 &&
		!slices.ContainsFunc(sheets, func(s report.Sheet) bool { return s.Name == name }) {
		return ""
	}
	return name
}

func areaNotes(area xlsx.Area, sheets []report.Sheet) (notes []string) {
	if others := slices.DeleteFunc(slices.Clone(sheets), func(s report.Sheet) bool { return s.Name == area.Sheet() }); len(others) > 0 {
		notes = append(notes, fmt.Sprintf("The table reads the sheet %q. Set `sheet` to read another: %s.", area.Sheet(), xlsx.Names(others)))
	}
	if area.Table != nil && area.Table.HasTotals {
		notes = append(notes, fmt.Sprintf("The total row of the table %q is left out.", area.Table.Name))
	}
	return notes
}
