package trino

import (
	"fmt"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

// Failing returns a view's body that has the columns of body, reads none of its rows, and fails every query
// with the message. Even the number of rows depends on the failure, so the optimizer cannot leave it out.
func Failing(body string, columns []report.Column, message string) string {
	fields := make([]string, len(columns))
	for i, column := range columns {
		fields[i] = fmt.Sprintf("f%d %s", i, column.Type)
	}
	return fmt.Sprintf("SELECT * FROM (%s) WHERE false UNION ALL SELECT * FROM UNNEST(CAST(fail(%s) AS ARRAY(ROW(%s))))",
		body, Literal(message), list(fields))
}
