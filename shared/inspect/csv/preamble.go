package csv

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
)

const (
	maxPreambleRows = 300
	// nearRows is how much of what lies below a possible header it is compared with.
	nearRows = 50
)

func near(rows []row) []row { return rows[:min(len(rows), nearRows)] }

// countPreamble returns how many rows of keys and values, or titles with several cells, are above the header, or 0.
func countPreamble(rows []row) int {
	for i := 1; i < min(len(rows)-1, maxPreambleRows); i++ {
		header := &rows[i]
		if header.count < 2 || (header.holdsData() && !header.afterGap) {
			continue
		}
		above, body := rows[:i], near(rows[i+1+countLowerHeaders(rows[i:]):])
		if len(body) == 0 || !fits(body, header.fields) || header.filled*2 <= usualWidth(body) || (header.isLabelled() && body[0].isLabelled()) {
			continue
		}
		// Where every line is followed by a blank one, a gap sets nothing apart.
		gap := header.afterGap && slices.ContainsFunc(rows[i+1:min(len(rows), i+3)], func(r row) bool { return !r.afterGap })
		if (headsValues(header, body) && isPreamble(above, header, body, gap)) || isPreambleOverText(above, header, body, gap) {
			return i
		}
	}
	return 0
}

// headsValues reports whether header is words over numbers and dates, which start right below it.
func headsValues(header *row, body []row) bool {
	if !body[0].holdsData() {
		return false
	}
	p := patternOf(body, header.fields, "")
	markers := 0 // NA may head a column, but a row that has mostly such words has only gaps
	for i, c := range header.cells {
		switch {
		case !isTyped(p.kindOf(i)) || len(c.text) < 2: // x heads many a column
		case c.isPlaceholder():
			return false
		case c.kind == values.Empty:
			markers++
		}
	}
	c := contrastOf(*header, body)
	return c.headings >= max(markers, 1) && c.data == 0 && !p.contradicts(&body[0]) && !repeatsBelow(*header, body)
}

// isPreamble reports whether the rows above a header that stands out are neither rows of its table nor a table of their own.
func isPreamble(above []row, header *row, body []row, gap bool) bool {
	if (header.isSentence() && !body[0].isProse()) || (!gap && hasMixedKeys(above, header)) {
		return false
	}
	p := patternOf(body, header.fields, "")
	pairs := !slices.ContainsFunc(above, func(r row) bool { return r.count > 2 || r.cells[0].kind != values.Text })
	summary := pairs && len(body) > 1 && (header.count > 2 || isTyped(p.kinds[0]))
	if countAlike(above) >= 2 && len(body) <= len(above) && !summary {
		return false
	}
	dataRows, wordRows, allowed := 0, 0, 0
	if gap && (len(body) > 1 || above[0].count < header.count) && !header.holdsYears() {
		allowed = 2
	}
	// A single word among numbers may be a row's, under a header that is one of the rows of words above.
	standsOut := contrastOf(*header, body).headings > 1
	for _, r := range slices.Backward(above) {
		switch {
		case r.isLabelled() || (r.isSentence() && !header.isProse()) || r.filled > header.fields || (p.contradicts(&r) && r.holdsData()):
			return dataRows <= allowed && (wordRows == 0 || allowed > 0 || (r.count > 1 && (standsOut || r.holdsData())))
		case r.count >= header.count && !r.holdsData() && dataRows > 0: // it could head those
			return dataRows < allowed
		case r.count >= header.count && !r.holdsData():
			wordRows++
		case r.fields >= header.fields && r.holdsData():
			dataRows++
		}
	}
	if wordRows > 0 && allowed == 0 {
		return standsOut && dataRows == 0 && ((pairs && wordRows > 1) || above[0].isNumberedOnce())
	}
	return dataRows <= allowed && (len(body) > 1 || above[0].count < header.count)
}

// hasMixedKeys reports whether the rows are a header and its rows, since some start with a number or a date, as no key does.
func hasMixedKeys(rows []row, header *row) bool {
	return rows[0].count == header.fields && !rows[0].holdsData() && !slices.ContainsFunc(rows, func(r row) bool { return r.filled != header.fields || r.isLabelled() }) &&
		slices.ContainsFunc(rows, func(r row) bool { return isTyped(r.cells[0].kind) })
}

var wholeWordNumber = regexp.MustCompile(`\b\d+\b`)

// isNumberedOnce reports whether the row is like "Scan 22,morning" or "Health,May,2026". Numbered headings come several at a time.
func (r *row) isNumberedOnce() bool {
	return r.count <= 3 && len(wholeWordNumber.FindAllString(r.words(), 2)) == 1
}

// isTableOver reports whether what would be left out is the file's main table, and what stands below it only a summary.
func isTableOver(above, below []row) bool {
	const longestSummary = 7
	first := slices.IndexFunc(above, func(r row) bool { return r.holdsData() })
	if alike := countAlike(above); alike <= longestSummary || alike <= len(below) {
		return false
	}
	return above[first].cells[0].kind != values.Text || (first > 0 && above[first-1].count >= above[first].count && !above[first-1].isLabelled())
}

// countAlike counts the rows of data that have the kinds of the row before them.
func countAlike(rows []row) (alike int) {
	for i := 1; i < len(rows); i++ {
		if rows[i].holdsData() && slices.EqualFunc(rows[i].cells, rows[i-1].cells, func(a, b sampled) bool { return a.kind == b.kind }) {
			alike++
		}
	}
	return alike
}

// isLabelled reports whether the row starts as "Account:" and "Account: 7" do.
func (r *row) isLabelled() bool {
	first := r.cells[0]
	if first.kind != values.Text || slices.ContainsFunc(r.cells[1:], func(c sampled) bool { return strings.HasSuffix(c.text, ":") }) {
		return false // the headings of a form may all end so
	}
	return (strings.HasSuffix(first.text, ":") && r.count <= 2) || (strings.Contains(first.text, ": ") && r.phrases() == 1)
}

// isPreambleOverText goes by the look of the rows above, for a header that does not stand out from its table.
func isPreambleOverText(above []row, header *row, body []row, gap bool) bool {
	dated := above[0].holdsData() && above[0].cells[0].kind == values.Text
	for _, r := range above {
		isKey := r.isLabelled() && (r.count < header.count || gap || len(above) > 1)
		if !isKey && (r.phrases() > 2 || r.phrases() >= header.count || (!gap && !dated)) {
			return false
		}
	}
	return !header.holdsData() && !header.isLabelled() && body[0].fields >= header.count && !body[0].isLabelled() &&
		!repeats(textsOf(header.cells)) && !repeatsBelow(*header, body)
}

// countPreambleOverData is countPreamble for a file without a header, whose preamble must be plainly set apart.
func countPreambleOverData(rows []row) int {
	for i := 1; i < min(len(rows)-1, maxPreambleRows); i++ {
		first, last := &rows[i], &rows[i-1]
		if last.cells[0].kind != values.Text {
			break
		}
		if endsSettings(rows[:i], near(rows[i:])) {
			return i
		}
		if !first.afterGap || first.count < 2 || rows[i+1].afterGap || !isData(near(rows[i:])) {
			continue
		}
		p := patternOf(near(rows[i:]), first.fields, "")
		mayBelong := func(r row) bool {
			mayHead := !r.holdsData() && (r.phrases() >= first.count || (i == 1 && r.phrases() > 1))
			return !r.isLabelled() && (mayHead || !p.isApart(&r))
		}
		if !slices.ContainsFunc(rows[:i], mayBelong) && (i > 1 || strings.ContainsAny(last.summary(), " :")) {
			return i
		}
	}
	return 0
}

// endsSettings reports whether several keys and values stand right over rows that start with a number or a date, and the last cannot head them.
func endsSettings(above, body []row) bool {
	pairs := 0
	for _, r := range above {
		if r.count > 2 {
			return false
		}
		pairs += r.count / 2
	}
	last := &above[len(above)-1]
	return pairs >= 3 && (last.count == 1 || last.holdsData()) && body[0].count > 1 && isTyped(body[0].cells[0].kind) &&
		isTyped(usualKind(column(body, 0))) && isData(body)
}
