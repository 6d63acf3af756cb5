// Package copies holds what every format's copy has in common.
package copies

import (
	"fmt"
	"io"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/columnar"
	"github.com/tablemount/tablemount/shared/internal/sqltype"
)

// NewWriter starts a copy with these columns.
func NewWriter(out io.Writer, columns []report.Column) *columnar.Writer {
	fields := make([]sqltype.Field, len(columns))
	for i, column := range columns {
		fields[i] = sqltype.Field{Name: report.PositionalName(i), Type: TypeOf(column)}
	}
	return columnar.NewWriter(out, columnar.Zstd, fields)
}

// TypeOf returns the type that a column has in a copy.
func TypeOf(column report.Column) sqltype.DataType {
	if column.Absent {
		return sqltype.Parse(string(report.Varchar))
	}
	return sqltype.Parse(string(column.Type))
}

// Finish ends a copy, which must have the rows that inspection counted.
func Finish(w *columnar.Writer, rows int64) (values []int64, err error) {
	if w.Rows != rows {
		return nil, fmt.Errorf("the copy has %d rows, and inspection found %d", w.Rows, rows)
	}
	return w.Values, w.Close()
}
