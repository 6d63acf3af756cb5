package managed

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/trino"
)

// loading checks the staged rows against the table's constraints, and returns the one statement that loads them.
func (s *session) loading(ctx context.Context, change *record.Change, e *evolution, staged trino.Rows, mode record.Mode) (commit, error) {
	values := allOf(len(e.columns), e.incoming)
	rows := staged.As(values)
	old := trino.RowsOf(s.data()).As(allOf(len(e.columns), func(i int) trino.Mapping { return carried(e.existing, e.columns, i) }))
	first := len(e.existing) == 0
	upsert := trino.Upsert{Columns: namesOf(e.columns), Key: s.table.PrimaryKey}
	if mode == record.Upsert {
		upsert.Kept = s.maskedFrom(s.writer, e.existing) // a column that this write adds has no values to keep
	}

	kept, written := split(e.columns, upsert.Kept)
	if err := s.checkRows(ctx, rows, written, mode != record.Append || first); err != nil {
		return commit{}, err
	}
	// Only the rows that are added take a kept column from the file.
	if err := s.checkFilled(ctx, rows.Without(old, upsert.Key), kept); err != nil {
		return commit{}, err
	}
	if len(kept) > 0 {
		change.Entry.Notes = append(slices.Clip(change.Entry.Notes), fmt.Sprintf(
			"Rows that matched keep their values in the columns that are masked for %s: %s.", s.writer.Address, strings.Join(upsert.Kept, ", ")))
	}

	c := commit{columns: e.columns}
	if e.typed.RowCount > 0 {
		rows = rows.FailingWithout(staged, values)
	}
	switch rewrite := e.needsRewrite(); {
	case first:
		c.statement = trino.CreateOwnIceberg(s.data(), marker(s.table.ID), rows)
	case mode == record.Replace:
		c.replacement = rows
	case rewrite && mode == record.Upsert:
		c.replacement = upsert.Over(old, rows)
	case rewrite:
		c.replacement = old.And(rows)
	case mode == record.Upsert:
		c.inPlace, c.statement = true, upsert.Merge(s.data(), rows)
	default:
		c.inPlace, c.statement = true, trino.Insert(s.data(), rows)
	}
	return c, nil
}
