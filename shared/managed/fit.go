package managed

import (
	"context"
	"fmt"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// fit settles each column's type so that no value changes, new or already in the table.
func (s *session) fit(ctx context.Context, e *evolution, staged trino.Rows) error {
	for i := range e.columns {
		if err := s.fitColumn(ctx, e, i, staged); err != nil {
			return err
		}
		if i >= len(e.existing) || e.existing[i].Type == e.columns[i].Type {
			continue
		}
		v := carried(e.existing, e.columns, i)
		// Whether a masked column's values would fit says something about them, so they are not looked at.
		if isMasked(e.columns[i].Clearance) && v.Type.IsNumeric() && !v.Type.Holds(v.FromType) {
			return changesValues(v, "Correct the file, or declare the column VARCHAR in columns.")
		}
		if v.Type.IsNested() {
			if err := s.requireSees(s.writer, "The file changes a column's fields, which is checked against its values",
				"Leave the column out, or have somebody who is cleared for it write the file.", e.existing[i]); err != nil {
				return err
			}
		}
		if err := s.requireCarried(ctx, trino.RowsOf(s.data()), v, "Correct the file, or declare the column VARCHAR in columns."); err != nil {
			return err
		}
	}
	return nil
}

// requireCarried refuses a conversion that would change any of a table's own values.
func (s *session) requireCarried(ctx context.Context, rows trino.Rows, v trino.Mapping, wayOut string) error {
	if _, fits, err := s.survives(ctx, rows, v); fits || err != nil {
		return err
	}
	return changesValues(v, wayOut)
}

// changesValues shows none of the values, since the writer may not be cleared for them.
func changesValues(v trino.Mapping, wayOut string) error {
	return columnRefusal("widening_changes_values", v.Name, 0,
		fmt.Sprintf("The column %s would go from %s to %s, which cannot be shown to keep every value.", v.Name, v.FromType, v.Type), wayOut)
}

func (s *session) fitColumn(ctx context.Context, e *evolution, i int, staged trino.Rows) error {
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
		if misfits, fits, err = s.survives(ctx, staged, v); fits || err != nil {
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
		return e.mismatch(i, misfits, "Correct the file, or write with widen to make the column VARCHAR.")
	}
	misfits, fits, err := s.survives(ctx, staged, e.incoming(i))
	if err == nil && !fits {
		return e.mismatch(i, misfits, "Correct the file, or declare the column VARCHAR in columns.")
	}
	return err
}

// survives reports whether every value comes through a conversion unchanged.
func (s *session) survives(ctx context.Context, rows trino.Rows, v trino.Mapping) (misfits trino.Offenders, fits bool, err error) {
	switch {
	case v.Type.Holds(v.FromType.ForIceberg()):
		return misfits, true, nil
	case !trino.Convertible(v.FromType, v.Type):
		return misfits, false, nil
	case v.Type == report.Varchar:
		return misfits, true, nil
	}
	misfits, err = s.engine.Misfits(ctx, rows, v)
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
	refused := columnRefusal("type_mismatch", column.Name, misfits.Count, cause+".", wayOut)
	if refused.Line = found.TextLine; refused.Line > 0 {
		refused.Lines = []int64{refused.Line}
	}
	return refused
}
