package managed

import (
	"context"
	"fmt"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// CountRequest asks how many rows a delete would remove.
type CountRequest struct {
	Where []Condition `json:"where,omitempty" doc:"As in a delete. Without any, every row matches"`
}

// Count is what a delete, a replace or a rollback would do away with.
type Count struct {
	Matching   int64  `json:"matching" doc:"The rows that meet every condition"`
	Rows       int64  `json:"rows" doc:"All the table's rows"`
	LastChange string `json:"last_change" doc:"The table's last change, to give a write or a rollback as if_change"`
}

// Count returns how many of a table's rows meet conditions, and changes nothing.
func (t *Tables) Count(ctx context.Context, caller auth.Caller, id string, req CountRequest) (count Count, err error) {
	table, err := t.find(ctx, caller, id)
	if err != nil {
		return count, err
	}
	// Read first, so that a change during the count is noticed.
	if count.LastChange, err = t.db().LastChangeID(ctx, table.ID); err != nil {
		return count, err
	}
	chosen, err := t.selectRows(ctx, caller, table, req.Where)
	if count.Matching, count.Rows = chosen.rows, chosen.rows; err == nil && len(req.Where) > 0 {
		count.Rows, err = t.count(ctx, table, trino.Always)
	}
	return count, err
}

// requireUnchanged refuses a change that was decided on for another state of the table. An empty id asks for none.
func (s *session) requireUnchanged(ctx context.Context, id string) error {
	if id == "" {
		return nil
	}
	last, err := s.db().LastChangeID(ctx, s.table.ID)
	if err == nil && last != id {
		return refusal.New(refusal.Conflict, "table_changed", fmt.Sprintf("%s has changed since you looked at it, so nothing was done.", s.table.Name),
			"Look at its history, and try again.")
	}
	return err
}
