package managed

import (
	"context"
	"fmt"
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// fitter decides which types a table's columns take.
type fitter struct {
	// misfits finds the values that a conversion would change, which only the engine can.
	misfits func(context.Context, trino.Rows, trino.Mapping) (trino.Offenders, error)
	// masked names the columns that the writer cannot see.
	masked []string
}

func (s *session) fitter() fitter {
	return fitter{misfits: s.engine.Misfits, masked: s.maskedFrom(s.writer, s.table.Columns)}
}

// fit chooses each column's type so that no value changes, staged or held by the table.
func (f fitter) fit(ctx context.Context, e *evolution, staged, held trino.Rows) error {
	for i := range e.columns {
		if err := f.fitColumn(ctx, e, i, staged); err != nil {
			return err
		}
		if i >= len(e.existing) || e.existing[i].Type == e.columns[i].Type {
			continue
		}
		v := carried(e.existing, e.columns, i)
		// Whether a masked column's values would fit says something about them, so they are not looked at.
		if e.columns[i].Clearance.Masks() && v.Type.IsNumeric() && !v.Type.Holds(v.FromType) {
			return changesValues(v, "Correct the file, or declare the column VARCHAR in `columns`.")
		}
		if v.Type.IsNested() && slices.Contains(f.masked, v.Name) {
			return columnsMasked([]string{v.Name}, "The file changes a column's fields, which is checked against its values",
				"Leave the column out, or have somebody who is cleared for it write the file.")
		}
		if err := f.requireCarried(ctx, held, v, "Correct the file, or declare the column VARCHAR in `columns`."); err != nil {
			return err
		}
	}
	return nil
}

// requireCarried refuses a conversion that would change any of a table's own values.
func (f fitter) requireCarried(ctx context.Context, rows trino.Rows, v trino.Mapping, wayOut string) error {
	if _, fits, err := f.survives(ctx, rows, v); fits || err != nil {
		return err
	}
	return changesValues(v, wayOut)
}

// changesValues shows none of the values, since the writer may not be cleared for them.
func changesValues(v trino.Mapping, wayOut string) error {
	return columnRefusal("widening_changes_values", v.Name, 0,
		fmt.Sprintf("The column %s would go from %s to %s, which cannot be shown to keep every value.", v.Name, v.FromType, v.Type), wayOut)
}

func (f fitter) fitColumn(ctx context.Context, e *evolution, i int, staged trino.Rows) error {
	v, column := e.incoming(i), &e.columns[i]
	found := v.FromType.ForIceberg()
	if v.From == "" || found == column.Type {
		return nil
	}
	wider, related := report.Wider(column.Type, found)
	if e.typed.Format == report.Parquet && related && wider == column.Type && !e.chosen[i] {
		return narrowed(*column, found)
	}
	// A CSV's values were judged against the table's type already, and by the line.
	_, notForCSV := report.ParseType(string(column.Type))
	var misfits trino.Offenders
	if e.typed.Format != report.CSV || notForCSV != nil {
		var fits bool
		var err error
		if misfits, fits, err = f.survives(ctx, staged, v); fits || err != nil {
			return err
		}
	}

	switch {
	case e.chosen[i]:
		return e.mismatch(i, misfits, "Correct the values, or declare a type that holds them.")
	case related:
		column.Type = wider
	case column.Type.IsNested() && found.IsNested() && found.HasFieldsOf(column.Type):
		column.Type = found
	case e.toText && trino.Convertible(column.Type, report.Varchar) && trino.Convertible(found, report.Varchar):
		column.Type = report.Varchar
	default:
		return e.mismatch(i, misfits, "Correct the file, or turn on `widen` to make the column VARCHAR.")
	}
	misfits, fits, err := f.survives(ctx, staged, e.incoming(i))
	if err == nil && !fits {
		return e.mismatch(i, misfits, "Correct the file, or declare the column VARCHAR in `columns`.")
	}
	return err
}

// survives reports whether every value comes through a conversion unchanged.
func (f fitter) survives(ctx context.Context, rows trino.Rows, v trino.Mapping) (misfits trino.Offenders, fits bool, err error) {
	switch {
	case v.Type.Holds(v.FromType.ForIceberg()):
		return misfits, true, nil
	case !trino.Convertible(v.FromType, v.Type):
		return misfits, false, nil
	case v.Type == report.Varchar:
		return misfits, true, nil
	}
	misfits, err = f.misfits(ctx, rows, v)
	return misfits, err == nil && misfits.Count == 0, refusal.At(refusal.StageVerify, err)
}

func (e *evolution) mismatch(i int, misfits trino.Offenders, wayOut string) error {
	column, found := e.columns[i], e.typed.Columns[e.from[i]]
	cause := fmt.Sprintf("The column %s is %s, and the file has %s values that it cannot hold", column.Name, column.Type, found.Type)
	if found.TextLine > 0 {
		cause += fmt.Sprintf(", first on line %d", found.TextLine)
	}
	if misfits.Examples != "" {
		cause += ": " + misfits.Examples
	}
	if found.TidyType != "" {
		wayOut = fmt.Sprintf("Turn on `tidy` to read them as %s. %s", found.TidyType, wayOut)
	}
	refused := columnRefusal("type_mismatch", column.Name, misfits.Count, cause+".", wayOut)
	if refused.Line = found.TextLine; refused.Line > 0 {
		refused.Lines = []int64{refused.Line}
	}
	return refused
}
