package managed

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// Condition is one test of a row. Its value is data, and never becomes SQL text.
type Condition struct {
	Column string          `json:"column"`
	Op     string          `json:"op" doc:"eq, ne, lt, le, gt, ge, in, not_in, is_null or not_null" example:"eq"`
	Value  json.RawMessage `json:"value,omitempty" doc:"A string, a number or a boolean; a list of them for in and not_in"`
}

// values returns the condition's values as text, so that a number keeps every digit.
func (c Condition) values() ([]string, error) {
	var raw []json.RawMessage
	if json.Unmarshal(c.Value, &raw) != nil && len(c.Value) > 0 {
		raw = []json.RawMessage{c.Value}
	}
	values := make([]string, len(raw))
	for i, value := range raw {
		value = bytes.TrimSpace(value)
		if bytes.ContainsAny(value[:1], "{[n") {
			return nil, fmt.Errorf("%.80s is not a string, a number or a boolean", value)
		}
		if json.Unmarshal(value, &values[i]) != nil {
			values[i] = string(value)
		}
	}
	return values, nil
}

func (s *session) requireColumns() error {
	if len(s.table.Columns) > 0 {
		return nil
	}
	return refusal.New(refusal.Conflict, "table_pending", fmt.Sprintf("%s has no columns yet.", s.table.Name), "Write a file to it first.")
}

func (s *session) prepareDelete(ctx context.Context, change *record.Change, conditions []Condition) (c commit, err error) {
	if err := s.requireColumns(); err != nil {
		return c, err
	}
	where := trino.Always
	for _, condition := range conditions {
		i := indexOf(s.table.Columns, condition.Column)
		if i < 0 {
			return c, unknownColumn(condition.Column, s.table.Columns)
		}
		if err := s.requireSees(s.writer, "A condition would reveal which rows meet it", "Choose the rows by other columns, or have an administrator who is cleared delete them.",
			s.table.Columns[i]); err != nil {
			return c, err
		}
		values, err := condition.values()
		var test trino.Predicate
		if err == nil {
			test, err = trino.Compare(s.table.Columns[i].Name, s.table.Columns[i].Type, condition.Op, values)
		}
		if err != nil {
			return c, refusal.Invalid("In the condition on %s, %v.", s.table.Columns[i].Name, err)
		}
		where = where.And(test)
	}
	// Counted first, so that the history is right even if the statement's own answer is lost.
	change.Entry.Rows, err = s.engine.Count(ctx, trino.RowsOf(s.data()), where)
	return commit{columns: s.table.Columns, statement: trino.DeleteWhere(s.data(), where)}, refusal.At(refusal.StageVerify, err)
}
