package trino

import "github.com/tablemount/tablemount/shared/inspect/report"

// copyReading counts every column's values, which makes the engine decode all of a copy.
func copyReading(rep *report.Report) reading {
	r := reading{
		properties: []string{"format = 'PARQUET'"},
		checks:     []check{{what: "the row count", aggregate: "count(*)", want: rep.RowCount}},
	}
	for i, column := range rep.Columns {
		r.checks = append(r.checks, check{what: "values in " + Identifier(column.Name), aggregate: "count(" + report.PositionalName(i) + ")", want: column.Values})
		column.Name = report.PositionalName(i)
		r.addTyped(column, column.Type, column.Name)
	}
	return r
}
