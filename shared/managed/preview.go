package managed

import (
	"context"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
)

// PreviewRequest asks what a table made from a file would be.
type PreviewRequest struct {
	Reference string           `json:"reference"`
	Columns   []ColumnChoice   `json:"columns,omitempty" doc:"Corrections to try"`
	Options   report.Overrides `json:"options,omitzero"`
	// Accepted is the file's version when the work was accepted, or files.Current for whichever it is on now.
	Accepted int `json:"-"`
}

// Preview is what was inferred from every row of a file.
type Preview struct {
	Format   report.Format   `json:"format" enum:"csv,jsonl,parquet"`
	RowCount int64           `json:"row_count"`
	Columns  []PreviewColumn `json:"columns"`
	Notes    []string        `json:"notes"`
}

// PreviewColumn is one inferred column.
type PreviewColumn struct {
	Column
	Samples []string `json:"samples" doc:"Empty for a masked column, and for Parquet, of which only the footer is read"`
}

// Preview infers a file's columns and changes nothing. A column is nullable when some row leaves it empty.
func (t *Tables) Preview(ctx context.Context, caller auth.Caller, req PreviewRequest) (Preview, error) {
	if err := t.RequireMember(caller); err != nil {
		return Preview{}, err
	}
	l := &load{from: t.resolve(ctx, caller, req.Reference, req.Accepted), reading: record.Reading{Options: req.Options}, choices: req.Columns}
	if l.from.err != nil {
		return Preview{}, l.from.err
	}
	candidate, err := t.pipeline().Examine(ctx, l.submission(nil, record.File{}))
	if err != nil {
		return Preview{}, l.missing(err)
	}
	rep := candidate.Report
	preview := Preview{Format: rep.Format, RowCount: rep.RowCount, Notes: rep.Notes}
	for i, described := range t.describe(caller, record.ManagedTable{Columns: l.evolution.columns}).Columns {
		column := PreviewColumn{Column: described, Samples: []string{}}
		column.Nullable = column.Nullable && hasGaps(rep.Columns[i], rep.RowCount)
		if !column.Masked {
			column.Samples = candidate.Samples(i)
		}
		preview.Columns = append(preview.Columns, column)
	}
	return preview, nil
}

// hasGaps reports whether some row may leave a column empty. Parquet's values are not read, so its columns always may.
func hasGaps(c report.Column, rows int64) bool {
	switch {
	case rows == 0:
		return true
	case c.Evidence == nil:
		return c.Values < rows
	}
	return c.Evidence.Gaps || (!c.Evidence.IsText() && c.Evidence.Count < rows)
}
