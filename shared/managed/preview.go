package managed

import (
	"cmp"
	"context"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
)

// PreviewRequest asks what a table made from a file would be.
type PreviewRequest struct {
	Reference string           `json:"reference"`
	Version   int              `json:"version,omitempty" minimum:"0" doc:"The version to read, instead of the current one"`
	Accept    bool             `json:"accept,omitempty" doc:"As in a write"`
	Columns   []ColumnChoice   `json:"columns,omitempty" doc:"Corrections to try"`
	Options   report.Overrides `json:"options,omitzero"`
	Tidy      *bool            `json:"tidy,omitempty" doc:"As in a write"`
	// Accepted is the file's version when the work was accepted, or files.Current for whichever it is on now.
	Accepted int `json:"-"`
}

// Preview is what was inferred from every row of a file.
type Preview struct {
	Version  int             `json:"version,omitempty" doc:"The version that was read. Load that one to get what is shown"`
	Format   report.Format   `json:"format" enum:"csv,jsonl,parquet,xlsx"`
	RowCount int64           `json:"row_count"`
	Columns  []PreviewColumn `json:"columns"`
	Notes    []string        `json:"notes"`
	Sheet    string          `json:"sheet,omitempty" doc:"The sheet of a workbook that was read"`
	Sheets   []string        `json:"sheets,omitempty" doc:"The names of all its sheets that have values"`
	// LastChange is read before the file, so that a change meanwhile is noticed.
	LastChange string `json:"last_change,omitempty" doc:"The table's last change, to give a write as if_change"`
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
	return t.preview(ctx, caller, record.ManagedTable{}, req)
}

// PreviewWrite is Preview for a write to a table: the file is read as that write would read it,
// and its columns have the names that they would have there.
func (t *Tables) PreviewWrite(ctx context.Context, caller auth.Caller, id string, req PreviewRequest) (Preview, error) {
	table, err := t.find(ctx, caller, id)
	if err != nil {
		return Preview{}, err
	}
	last, err := t.db().LastChangeID(ctx, table.ID)
	if err != nil {
		return Preview{}, err
	}
	preview, err := t.preview(ctx, caller, table, req)
	preview.LastChange = last
	return preview, err
}

func (t *Tables) preview(ctx context.Context, caller auth.Caller, table record.ManagedTable, req PreviewRequest) (Preview, error) {
	from := t.resolve(ctx, caller, req.Reference, cmp.Or(req.Version, req.Accepted))
	l, err := t.newLoad(ctx, table, from, WriteRequest{Columns: req.Columns, Options: req.Options, Tidy: req.Tidy, Accept: req.Accept})
	if err != nil {
		return Preview{}, err
	}
	candidate, err := t.pipeline().Examine(ctx, l.submission(""))
	if err != nil {
		return Preview{}, l.missing(err)
	}
	rep := candidate.Report
	preview := Preview{
		Version: from.version.Number, Format: rep.Format, RowCount: rep.RowCount, Columns: []PreviewColumn{},
		Notes: append(append([]string{}, l.notes...), rep.Notes...),
	}
	if book := rep.Workbook; book != nil {
		preview.Sheet, preview.Sheets = book.Sheet, book.Filled()
	}
	table.Columns = l.evolution.columns
	for i, described := range t.describe(caller, table).Columns {
		at := l.evolution.from[i]
		if at < 0 {
			continue
		}
		column := PreviewColumn{Column: described, Samples: []string{}}
		column.Nullable = column.Nullable && hasGaps(rep.Columns[at], rep.RowCount)
		if i < len(l.evolution.existing) && !l.evolution.chosen[i] { // whether the table's type can hold it is for the write to prove
			column.Type = rep.Columns[at].Type.ForIceberg()
		}
		if !column.Masked {
			column.Samples = append(column.Samples, rep.Columns[at].Samples...)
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
