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

// CastCells replaces the text in a few rows of a CSV with the values that a view would give them.
func (c *Client) CastCells(ctx context.Context, columns []report.Column, rows [][]json.RawMessage) error {
	caster := newCSVCaster(columns)
	var typed []int
	var names, casts, tuples []string
	for i := range columns {
		if IsConverted(columns[i]) {
			typed, names, casts = append(typed, i), append(names, report.PositionalName(i)), append(casts, caster.value(report.PositionalName(i), &columns[i]))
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

// IsConverted reports whether a view returns a CSV's column as anything but the file's text.
func IsConverted(column report.Column) bool { return csvCaster{}.value("c", &column) != "c" }

// csvText takes off a cell what is no part of its value, and makes NULL what stands for none.
func csvText(cell string, column *report.Column) string {
	switch column.Spelling.Wrapper {
	case report.QuotedWrapper:
		cell = "regexp_replace(" + cell + `,'\A( ?)="([^"]*)"?\z','$1$2')`
	case report.BareWrapper:
		cell = "regexp_replace(" + cell + `,'\A( ?)="?([^"]*)"?\z','$1$2')`
	}
	if column.Spelling.Spaced && column.Type == report.Varchar {
		cell = "regexp_replace(" + cell + `,'\A ')`
	}
	if len(column.Nulls) == 0 {
		return cell
	}
	nulls := make([]string, len(column.Nulls))
	for i, null := range column.Nulls {
		nulls[i] = Literal(null)
	}
	return "if(trim(" + cell + ",' ') IN (" + list(nulls) + "),NULL," + cell + ")"
}

// value turns a cell into its column's type. Empty is NULL in any type but VARCHAR.
func (c csvCaster) value(cell string, column *report.Column) string {
	if cell = csvText(cell, column); column.Type == report.Varchar {
		return cell
	}
	if !column.Type.CastsFromText() { // kept from JSON or Parquet by a version without records
		return "CAST(NULL AS " + string(column.Type) + ")"
	}
	if column.Spelling.Padded || column.Spelling.Spaced {
		cell = "trim(" + cell + ")"
	}
	if !c.terse {
		cell = "nullif(" + cell + ",'')"
	}
	switch column.Type {
	case report.Date, report.Timestamp:
		return c.instant(cell, column)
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
	if column.Spelling.Amount {
		if column.Unit != "" {
			cell = "replace(" + cell + "," + Literal(column.Unit) + ")"
		}
		// The minus goes first, and alone it is zero.
		cell = "regexp_replace(translate(" + cell + `,U&'(\2212)+ \00A0\202F','--'),'(.*)-\z','-0$1')`
	}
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

// instant reads a time that has a zone as UTC.
func (c csvCaster) instant(cell string, column *report.Column) string {
	if !column.Spelling.Zoned {
		return c.time(cell, column)
	}
	const offset = `[+-]\d\d(:?\d\d)?`
	local := c.time("regexp_replace("+cell+`,' *(Z|UTC|GMT)? *(`+offset+`)?\z')`, column)
	zone := "coalesce(regexp_extract(" + cell + ",'" + offset + `\z'),'UTC')`
	return "CAST(at_timezone(with_timezone(" + local + "," + zone + "),'UTC') AS " + string(column.Type) + ")"
}

func (c csvCaster) time(cell string, column *report.Column) string {
	text := cell
	dates := column.Spelling.Dates
	if column.Spelling.ShortYear {
		text = withCentury(text, dates)
	}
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

func withCentury(cell string, dates values.Layout) string {
	before := `\w+\W+\w+\W+`
	if dates.YearFirst {
		before = ""
	}
	return fmt.Sprintf(`regexp_replace(%s,'\A(%s)(\d\d)(?!\d)',x->x[1]||if(x[2]<'%d','20','19')||x[2])`, cell, before, values.Pivot)
}

func reorderDate(cell, order string) string {
	return "regexp_replace(" + cell + `,'^(\d+).(\d+).(\d+)','` + order + "')"
}

// numberMonth rewrites both 31-Jan-2026 and January 31, 2026 as 2026-1-31.
func numberMonth(cell string) string {
	const month = "CAST(strpos('  janfebmaraprmayjunjulaugsepoctnovdec',lower(x[2]))/3 AS varchar)"
	return "regexp_replace(" + cell + `,'^(\d*)\W?([A-Za-z]{3})[A-Za-z]*\W(\d*?)\W*(\d{4})',x->x[4]||'-'||` + month + "||'-'||x[1]||x[3])"
}
