package trino

import (
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/inspect/report"
)

// csvCaster writes the expressions that give cells their types.
type csvCaster struct {
	// terse leaves empty cells to TRY_CAST, because the engine cannot compile a test for
	// them in thousands of columns. Verification still counts every value that was cast.
	terse bool
}

func newCSVCaster(columns []report.Column) csvCaster {
	const mostTestedColumns = 1000
	typed := 0
	for i := range columns {
		if columns[i].Type != report.Varchar {
			typed++
		}
	}
	return csvCaster{terse: typed > mostTestedColumns}
}

// CastCells replaces the text in the typed columns of a few rows of a CSV with the values that a view would give them.
func (c *Client) CastCells(ctx context.Context, columns []report.Column, rows [][]json.RawMessage) error {
	caster := newCSVCaster(columns)
	var typed []int
	var names, casts, tuples []string
	for i := range columns {
		if columns[i].Type != report.Varchar {
			typed, names, casts = append(typed, i), append(names, csvColumn(i)), append(casts, caster.value(csvColumn(i), &columns[i]))
		}
	}
	for n, row := range rows {
		cells := make([]string, len(typed))
		for k, i := range typed {
			if err := json.Unmarshal(row[i], &cells[k]); err != nil {
				return err
			}
			cells[k] = "VARCHAR " + Literal(cells[k])
		}
		tuples = append(tuples, fmt.Sprintf("(%d, %s)", n, list(cells)))
	}
	result, err := c.Query(ctx, fmt.Sprintf("SELECT %s FROM (VALUES %s) t(n, %s) ORDER BY n", list(casts), list(tuples), list(names)), len(rows), math.MaxInt)
	if err != nil {
		return err
	}
	for n, cast := range result.Rows {
		for k, i := range typed {
			rows[n][i] = cast[k]
		}
	}
	return nil
}

// value turns a cell into its column's type. Empty is NULL in any type but VARCHAR.
func (c csvCaster) value(cell string, column *report.Column) string {
	if column.Type == report.Varchar {
		return cell
	}
	if !column.Type.CastsFromText() { // kept from JSON or Parquet by a version without records
		return "CAST(NULL AS " + string(column.Type) + ")"
	}
	if column.Spelling.Padded {
		cell = "trim(" + cell + ")"
	}
	if !c.terse {
		cell = "nullif(" + cell + ",'')"
	}
	switch column.Type {
	case report.Date, report.Timestamp:
		return c.time(cell, column)
	case report.Boolean:
		if column.Spelling.Loose {
			cell = "translate(lower(substr(" + cell + ",1,1)),'yn','tf')"
		}
	default:
		cell = csvNumber(cell, column)
	}
	return c.cast(cell, column.Type)
}

func (c csvCaster) cast(text string, t report.Type) string {
	if c.terse {
		return "TRY_CAST(" + text + " AS " + string(t) + ")"
	}
	return "CAST(" + text + " AS " + string(t) + ")"
}

func csvNumber(cell string, column *report.Column) string {
	// translate drops the characters that it has no replacement for.
	const spaces = ` \00A0\202F''`
	switch comma := column.Notation == report.DecimalComma; {
	case comma && column.Spelling.Grouped:
		return "translate(" + cell + ",U&',." + spaces + "','.')"
	case comma:
		return "replace(" + cell + ",',','.')"
	case column.Spelling.Grouped:
		return "translate(" + cell + ",U&'," + spaces + "','')"
	}
	return cell
}

func (c csvCaster) time(cell string, column *report.Column) string {
	text := cell
	dates := column.Spelling.Dates
	switch {
	case dates == values.ISO || dates == (values.Layout{}):
	case dates.MonthName:
		text = numberMonth(text)
	case dates.YearFirst:
		text = reorderDate(text, "$1-$2-$3")
	case column.Notation == report.MonthFirst:
		text = reorderDate(text, "$3-$1-$2")
	default:
		text = reorderDate(text, "$3-$2-$1")
	}
	if column.Type == report.Timestamp && dates.YearFirst {
		text = "replace(" + text + ",'T',' ')"
	}
	if !column.Spelling.Meridiem {
		return c.cast(text, column.Type)
	}
	// On the twelve-hour clock, 12 is hour zero of its half of the day.
	morning := c.cast("regexp_replace("+text+`,'(?i) 12(:.*) .m| .m',x->coalesce(' 0'||x[1],''))`, column.Type)
	return "date_add('hour',if(lower(" + cell + ") LIKE '%pm',12,0)," + morning + ")"
}

func reorderDate(cell, order string) string {
	return "regexp_replace(" + cell + `,'^(\d+).(\d+).(\d+)','` + order + "')"
}

// numberMonth rewrites both 31-Jan-2026 and January 31, 2026 as 2026-1-31.
func numberMonth(cell string) string {
	const month = "CAST(strpos('  janfebmaraprmayjunjulaugsepoctnovdec',lower(x[2]))/3 AS varchar)"
	return "regexp_replace(" + cell + `,'^(\d*)\W?([A-Za-z]{3})[A-Za-z]*\W(\d*?)\W*(\d{4})',x->x[4]||'-'||` + month + "||'-'||x[1]||x[3])"
}
