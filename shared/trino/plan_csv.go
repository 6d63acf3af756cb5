package trino

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

// csvReading names the backing columns by position, so that no heading reaches the metastore.
func csvReading(rep *report.Report) reading {
	r := reading{properties: csvProperties(rep), filter: strings.Join(slices.Concat(blankFilter(rep), commentFilter(rep.CSVRows.Comments)), " AND ")}
	caster := newCSVCaster(rep.Columns)
	var cells []string
	for i := range csvWidth(rep) {
		cells = append(cells, report.PositionalName(i))
		r.declared = append(r.declared, cells[i]+" VARCHAR")
	}
	for i := range rep.Columns {
		r.selected = append(r.selected, caster.value(cells[i], &rep.Columns[i]))
	}
	r.checks = []check{
		{what: "the row count", aggregate: "count(*)", want: rep.RowCount},
		{what: "the size of all cell values", aggregate: total(cellSizes(cells, rep.CellBytes)), want: rep.CellBytes},
	}
	if counts, want := typedCounts(caster, rep.Columns); len(counts) > 0 {
		r.checks = append(r.checks, check{what: "the number of typed values", aggregate: total(counts), want: want})
	}
	return r
}

const (
	// The engine compiles a query's expressions into one class, which holds only so many
	// calls. Beyond fewColumns, verification makes one call for a whole array of cells.
	fewColumns    = 32
	cellsPerArray = 128
	// Each call also takes some milliseconds to plan. Below manyBytes that costs more than the array does.
	manyBytes = 16 << 20
)

func cellSizes(cells []string, bytes int64) (terms []string) {
	if len(cells) <= fewColumns && bytes >= manyBytes {
		for _, cell := range cells {
			terms = append(terms, "coalesce(length(to_utf8("+cell+")),0)")
		}
		return []string{strings.Join(terms, "+")}
	}
	for chunk := range slices.Chunk(cells, cellsPerArray) {
		terms = append(terms, "length(to_utf8(array_join(ARRAY["+list(chunk)+"],'')))")
	}
	return terms
}

// typedCounts counts the values of the typed columns, which makes the engine cast every one.
func typedCounts(caster csvCaster, columns []report.Column) (terms []string, want int64) {
	cellsByCast := map[string][]string{}
	for i := range columns {
		if column := &columns[i]; column.Type != report.Varchar {
			want += column.Spelling.Values
			cast := caster.value("v", column)
			cellsByCast[cast] = append(cellsByCast[cast], report.PositionalName(i))
			terms = append(terms, "if("+caster.value(report.PositionalName(i), column)+" IS NULL,0,1)")
		}
	}
	if len(terms) <= fewColumns {
		return terms, want
	}
	terms = nil
	for _, cast := range slices.Sorted(maps.Keys(cellsByCast)) {
		for chunk := range slices.Chunk(cellsByCast[cast], cellsPerArray) {
			terms = append(terms, "cardinality(filter(ARRAY["+list(chunk)+"],v->"+cast+" IS NOT NULL))")
		}
	}
	return terms, want
}

func csvWidth(rep *report.Report) int { return len(rep.Columns) + len(rep.CSVRows.Unused) }

func csvProperties(rep *report.Report) []string {
	properties := []string{
		"format = 'CSV'",
		"csv_separator = " + character(rep.Dialect.Delimiter),
		"csv_quote = " + character(rep.Dialect.Quote),
		`csv_escape = U&'\0000'`, // escape nothing: a backslash is an ordinary character
	}
	if rep.CSVRows.Skip > 0 {
		properties = append(properties, fmt.Sprintf("skip_header_line_count = %d", rep.CSVRows.Skip))
	}
	if rep.CSVRows.Footer > 0 {
		properties = append(properties, fmt.Sprintf("skip_footer_line_count = %d", rep.CSVRows.Footer))
	}
	return properties
}

// character spells a control character so that it can be seen in the audit trail.
func character(text string) string {
	if len(text) == 1 && text[0] < ' ' {
		return fmt.Sprintf(`U&'\%04X'`, text[0])
	}
	return Literal(text)
}

// blankFilter leaves out the lines that hold nothing. A missing cell is NULL, and so not filled.
func blankFilter(rep *report.Report) (conditions []string) {
	filled := make([]string, len(rep.CSVRows.Witnesses))
	for i, index := range rep.CSVRows.Witnesses {
		filled[i] = report.PositionalName(index) + " <> ''"
	}
	if len(filled) > 0 {
		conditions = []string{balanced(filled, " OR ")}
	}
	switch {
	case !rep.CSVRows.Filler:
		return conditions
	case csvWidth(rep) == 1:
		return append(conditions, `NOT regexp_like(c1, '\A\x1A*\z')`)
	}
	return append(conditions, `(c2 IS NOT NULL OR NOT regexp_like(c1, '\A[ \t\x1A]*\z'))`)
}

// commentFilter also leaves out a comment whose first cell is NULL, as one with an open quote is.
func commentFilter(comments report.Comments) []string {
	if comments.Marker == "" {
		return nil
	}
	marker := regexp.QuoteMeta(comments.Marker)
	pattern := `\A` + marker
	if comments.Spaced {
		pattern += `(\s|\z|` + marker + ")"
	}
	isComment := "regexp_like(c1, " + Literal(pattern) + ")"
	if comments.Cells > 0 {
		isComment += " AND " + report.PositionalName(comments.Cells) + " IS NULL"
	}
	return []string{"NOT (" + isComment + ")"}
}

// total sums terms, which are never NULL, over every row.
func total(terms []string) string {
	sums := make([]string, len(terms))
	for i, term := range terms {
		sums[i] = "sum(" + term + ")"
	}
	return balanced(sums, " + ")
}

// balanced joins terms as a shallow tree, since the engine recurses on an expression's depth.
func balanced(terms []string, operator string) string {
	if len(terms) <= 8 {
		if len(terms) <= 1 {
			return strings.Join(terms, "")
		}
		return "(" + strings.Join(terms, operator) + ")"
	}
	half := len(terms) / 2
	return "(" + balanced(terms[:half], operator) + operator + balanced(terms[half:], operator) + ")"
}
