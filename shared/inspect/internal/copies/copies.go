// Package copies holds what every format's copy has in common.
package copies

import (
	"context"
	"fmt"
	"io"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/columnar"
	"github.com/tablemount/tablemount/shared/internal/sqltype"
)

// Appender is a report.Copier that can also add a file's rows to those of others.
type Appender interface {
	// Append writes the rows, whose columns the writer has in the same order.
	Append(ctx context.Context, out *columnar.Writer, columns []report.Column) error
}

// Write makes a copy of one file, and returns how many values of each column are not NULL.
func Write(ctx context.Context, w io.Writer, rows Appender, columns []report.Column) ([]int64, error) {
	fields := make([]sqltype.Field, len(columns))
	for i, column := range columns {
		fields[i] = sqltype.Field{Name: report.PositionalName(i), Type: TypeOf(column)}
	}
	out := columnar.NewWriter(w, columnar.Zstd, fields)
	if err := rows.Append(ctx, out, columns); err != nil {
		return nil, err
	}
	return out.Values, out.Close()
}

// TypeOf returns the type that a column has in a copy.
func TypeOf(column report.Column) sqltype.DataType {
	if column.Absent {
		return sqltype.Parse(string(report.Varchar))
	}
	return sqltype.Parse(string(column.Type))
}

// RequireRows fails unless a copy has the rows that inspection counted.
func RequireRows(w *columnar.Writer, rows int64) error {
	if w.Rows != rows {
		return fmt.Errorf("the copy has %d rows, and inspection found %d", w.Rows, rows)
	}
	return nil
}
