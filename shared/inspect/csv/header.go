package csv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
)

const maxTitleRows = 50

// contrast compares a row with the columns below it.
type contrast struct {
	headings int // cells that are not of their column's kind, as a word over numbers
	data     int // numbers, dates and the like over more of the same
	typed    int // columns that have a kind other than text
}

func contrastOf(top row, below []row) contrast {
	var c contrast
	years, counting := 0, countsUp(top) && (len(below) == 0 || !countsUp(below[0]))
	for i, cell := range top.cells {
		cells := column(below, i)
		kind := usualKind(cells)
		if kind == values.Empty || kind == values.Text {
			continue
		}
		c.typed++
		switch {
		case cell.kind == values.Empty:
		case cell.kind != kind || (counting && kind == values.Number):
			c.headings++
		case isYear(cell) && slices.ContainsFunc(cells[:min(len(cells), 10)], func(c sampled) bool { return !isYear(c) }):
			years++
		default:
			c.data++
		}
	}
	if c.data == 0 || years > c.data {
		c.headings += years // beside other numbers, a year is as likely to be one of them
	}
	return c
}

func isYear(c sampled) bool {
	year, err := strconv.Atoi(c.text)
	return err == nil && len(c.text) == 4 && 1900 <= year && year <= 2100
}

// countsUp reports whether the row's numbers rise in equal steps, as months and sizes do
// beside a label, and as numbered columns do from 0 or 1.
func countsUp(r row) bool {
	var numbers []int
	for _, c := range r.cells {
		if c.kind != values.Number {
			continue
		}
		n, err := strconv.Atoi(c.text)
		if err != nil || (len(numbers) > 1 && n-numbers[len(numbers)-1] != numbers[1]-numbers[0]) {
			return false
		}
		numbers = append(numbers, n)
	}
	return len(numbers) >= 3 && numbers[1] > numbers[0] && (r.cells[0].kind != values.Number || numbers[1] <= 2)
}

// holdsData reports whether the row has a value that is seldom a heading.
func (r *row) holdsData() bool {
	return slices.ContainsFunc(r.cells, func(c sampled) bool {
		return c.kind != values.Empty && c.kind != values.Text && !isYear(c)
	})
}

// isData reports whether the evidence is clear that rows start without a header.
func isData(rows []row) bool {
	c := contrastOf(rows[0], rows[1:])
	return c.data > 0 && c.headings == 0
}

// isHeader reports whether the evidence is clear that rows start with a header.
func isHeader(rows []row) bool {
	c := contrastOf(rows[0], rows[1:])
	return c.headings > 0 && c.data == 0
}

// countTitles returns how many rows are above the header, or 0 unless that is clear.
func countTitles(rows []row) int {
	widest := 0
	for i := 1; i < min(len(rows), maxTitleRows+1); i++ {
		title := rows[i-1]
		if first := title.cells[0]; first.kind == values.Number && !isYear(first) {
			break
		}
		widest = max(widest, title.phrases())
		if rows[i].count > widest && standsUnder(rows[:i], rows[i], rows[i+1:]) {
			return i
		}
	}
	return 0
}

// phrases counts a title's cells. A sentence with commas, and a comment, are one.
func (r *row) phrases() int {
	if r.isSentence() || r.isComment() {
		return 1
	}
	return r.count
}

func (r *row) isComment() bool {
	first := r.cells[0].text
	return strings.HasPrefix(first, "# ") || strings.HasPrefix(first, "##") || strings.HasPrefix(first, "//")
}

// standsUnder reports whether header heads body, with titles that are clearly no part of the table.
func standsUnder(titles []row, header row, body []row) bool {
	if header.count < 2 || header.isComment() || !fits(body, header.fields) {
		return false
	}
	c := contrastOf(header, body)
	typed := c.headings > 0 && c.data == 0
	if !typed && (header.holdsData() || header.isProse() || repeatsBelow(header, body)) {
		return false
	}
	return !slices.ContainsFunc(titles, func(title row) bool { return !isTitle(title, header, typed, len(body) > 0) })
}

// isTitle reports whether a row above header could hardly be the header itself.
// When typed is set, header stands out from the values below it.
func isTitle(title, header row, typed, hasBody bool) bool {
	sentence := title.isComment() || title.cutAmount || (title.isProse() && !header.isProse())
	switch {
	case title.count > 1 && !sentence:
		return typed && (header.afterGap || title.count*2 <= header.count)
	case title.cells[0].kind == values.Empty && header.count == 2 && !header.afterGap:
		return false // a data frame's index has no heading
	case typed:
		return true
	case title.count == header.count:
		return false
	case header.afterGap || title.isComment():
		return true
	}
	// One word over a table of text could as well head a single column.
	return hasBody && header.count >= 3 && (title.fields == header.fields || strings.ContainsAny(title.summary(), " :#"))
}

// fits reports whether most rows have several values, and few have more than width.
func fits(rows []row, width int) bool {
	split, over := 0, 0
	for _, r := range rows {
		if r.fields > 1 {
			split++
		}
		if r.filled > width {
			over++
		}
	}
	return split*2 >= len(rows) && over*2 <= len(rows)
}

// repeatsBelow reports whether a cell of top is among its column's values, which a heading is not.
func repeatsBelow(top row, below []row) bool {
	for i, cell := range top.cells {
		if slices.ContainsFunc(column(below, i), func(c sampled) bool { return c.text == cell.text }) {
			return true
		}
	}
	return false
}

// countTitlesOverData is countTitles for a file without a header, where a title could be a short first row.
func countTitlesOverData(rows []row) int {
	n := 0
	for n < min(len(rows), maxTitleRows) && rows[n].cells[0].kind == values.Text && (rows[n].count == 1 || rows[n].isComment()) {
		n++
	}
	if n == 0 || n == len(rows) || rows[n].count < 2 {
		return 0
	}
	if kind := usualKind(column(rows[n:], 0)); kind != values.Text && kind != values.Empty {
		return n
	}
	return 0
}
