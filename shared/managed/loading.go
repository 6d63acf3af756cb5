package managed

import (
	"context"

	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/trino"
)

// loading checks the staged rows against the table's constraints, and returns the one statement that loads them.
func (s *session) loading(ctx context.Context, _ *record.Change, e *evolution, staged trino.Rows, mode record.Mode) (commit, error) {
	values := allOf(len(e.columns), e.incoming)
	rows := staged.As(values)
	first := len(e.existing) == 0
	if err := s.checkRows(ctx, rows, e.columns, mode != record.Append || first); err != nil {
		return commit{}, err
	}

	c := commit{columns: e.columns}
	if e.typed.RowCount > 0 {
		rows = rows.FailingWithout(staged, values)
	}
	kept := trino.RowsOf(s.data()).As(allOf(len(e.columns), func(i int) trino.Mapping { return carried(e.existing, e.columns, i) }))
	switch rewrite := e.needsRewrite(); {
	case first:
		c.statement = trino.CreateIceberg(s.data(), rows)
	case mode == record.Replace:
		c.replacement = rows
	case rewrite && mode == record.Upsert:
		c.replacement = kept.Without(rows, s.table.PrimaryKey).And(rows)
	case rewrite:
		c.replacement = kept.And(rows)
	case mode == record.Upsert:
		c.inPlace, c.statement = true, trino.Merge(s.data(), rows, namesOf(e.columns), s.table.PrimaryKey)
	default:
		c.inPlace, c.statement = true, trino.Insert(s.data(), rows)
	}
	return c, nil
}
