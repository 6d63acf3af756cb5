package csv

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
)

// layout is how the file is read, and what detection has to say about it.
type layout struct {
	delimiter, quote byte
	skip             int64 // lines above the header
	noHeader         bool
	headerRows       int
	rowNames         bool   // the header lacks its first heading
	names            string // as in report.HeaderShape
	width            int    // of the first record
	leastWidth       int    // that the table has, whatever its first record
	lineFeeds        bool   // its lines end in LF or CRLF

	pattern pattern
	// marker starts the lines that may be comments, and afterComments is set when some are above the table.
	marker        string
	afterComments bool
	hasLabels     bool // some row may be a total

	// These say where else the table may start: its first record that can be parsed, and its first long one.
	firstRow    int64
	likelyStart *row

	notes []string
	// firstRowDiffers means that the first row looks like a header and is read as data, or the reverse.
	firstRowDiffers bool
	// rival is a separator that reads the file as well as the chosen one.
	rival byte
}

// sameAs reports whether two layouts make the same table of the same text.
func (l *layout) sameAs(other *layout) bool {
	return l.delimiter == other.delimiter && l.quote == other.quote && l.skip == other.skip && l.rival == other.rival &&
		l.noHeader == other.noHeader && l.leastWidth == other.leastWidth && l.headerRows == other.headerRows && l.rowNames == other.rowNames
}

var separatorLine = regexp.MustCompile(`(?i)^"?sep=([[:punct:]\t ])"?[,;\t ]*[\r\n]`)

// detect decides what the caller left open, from the start of the text.
func detect(head []byte, given overrides) layout {
	l := detectAs(head, given)
	if given.basic {
		full := detectAs(head, given.inFull())
		if note := missedNote(&l, &full); note != "" {
			l.notes = append(l.notes, note)
		} else {
			l.pattern, l.marker, l.afterComments = full.pattern, full.marker, full.afterComments
		}
	}
	return l
}

func detectAs(head []byte, given overrides) layout {
	text, line := sampleText(head), int64(1)
	var declared byte
	if match := separatorLine.FindSubmatch(text); match != nil && given.headerRow != 1 && match[1][0] != cmp.Or(given.quote, '"') {
		declared = match[1][0]
	}
	for len(text) > 0 && (line < given.headerRow || (line == 1 && declared != 0)) {
		text, line = text[afterBreak(text, lineEnd(text, 0)):], line+1
	}

	candidates := []byte{',', ';', '\t', '|'}
	if given.tabsByName {
		candidates = []byte{'\t', ',', ';', '|'}
	}
	if only := cmp.Or(given.delimiter, declared); only != 0 {
		candidates = []byte{only}
	}
	var readings []*reading
	for _, delimiter := range candidates {
		if delimiter != given.quote && delimiter != given.escape && (len(readings) == 0 || bytes.IndexByte(text, delimiter) >= 0) {
			readings = append(readings, bestQuote(text, line, len(head) < headBytes, delimiter, given))
		}
	}
	best, runnerUp := choose(readings)
	l := best.layout(max(line, given.headerRow), given)
	if runnerUp != nil && compare(best, runnerUp) == 0 {
		l.rival = runnerUp.delimiter
	}
	l.notes = detectionNotes(best, runnerUp, readings, given, declared)
	return l
}

// sampleText returns head's whole lines.
func sampleText(head []byte) []byte {
	if lines := wholeLines(head); len(head) == headBytes && len(lines) > 0 {
		return lines
	}
	text, _ := endLastLine(slices.Clone(head))
	return text
}

// bestQuote reads with ' as the quote only when that clearly wraps cells and " does not.
func bestQuote(text []byte, line int64, ends bool, delimiter byte, given overrides) *reading {
	with := func(quote byte) *reading {
		given := given.under(delimiter, quote)
		sm := newSampler(delimiter, quote, given)
		take := func() *reading {
			s := sm.take(text, line)
			s.whole = s.whole && ends
			return read(s, given)
		}
		r := take()
		if given.basic || !r.lineFeeds || !r.bareCRs || len(r.table) == 0 {
			return r
		}
		// Only the table's width tells which of them are inside a cell, and the pieces of a row would pass for short rows.
		sm.joinWidth, sm.joinFrom = r.width, r.table[0].line
		return take()
	}
	double := with(cmp.Or(given.quote, '"'))
	if given.quote != 0 || delimiter == '\'' || bytes.IndexByte(text, '\'') < 0 {
		return double
	}
	single := with('\'')
	if single.quotedCells <= 2*double.quotedCells || single.quotedCells <= single.oddRecords || len(single.table) == 0 {
		return double
	}
	if single.misfit-2*single.oddRecords < double.misfit-2*double.oddRecords || single.quotesByRule() {
		return single
	}
	return double
}

// quotesByRule reports whether all the headings, or all of a column's values, are quoted.
func (r *reading) quotesByRule() bool {
	allQuoted := func(cells []sampled) bool {
		return len(cells) > 1 && !slices.ContainsFunc(cells, func(c sampled) bool { return !c.quoted && c.kind != values.Empty })
	}
	for i := range min(r.width, sampleCells) {
		if allQuoted(column(r.table[1:], i)) {
			return true
		}
	}
	return allQuoted(r.table[0].cells)
}

// choose returns the best reading, and the next best of those that also split the file.
// The first reading is the default, which a file of one column gets.
func choose(readings []*reading) (best, runnerUp *reading) {
	fallback := readings[0]
	var splitting []*reading
	for _, r := range readings {
		if len(r.rows) == 0 && r.oddRecords == 0 {
			return r, nil // the text is nothing but this separator
		}
		if r.splits(r == fallback) {
			splitting = append(splitting, r)
		}
	}
	slices.SortStableFunc(splitting, compare)
	switch {
	case len(splitting) > 1:
		return splitting[0], splitting[1]
	case len(splitting) == 1:
		return splitting[0], nil
	}
	return fallback, nil
}

// splits reports whether the reading makes several columns. Any but the default must split its rows too.
func (r *reading) splits(isDefault bool) bool {
	if r.width < 2 || isDefault {
		return r.width >= 2
	}
	return len(r.table) == 1 || slices.ContainsFunc(r.table[1:], func(row row) bool { return row.fields > 1 })
}

// compare orders readings from the likeliest. It returns 0 for two that are equally good.
func compare(a, b *reading) int {
	return cmp.Or(
		cmp.Compare(a.misfit, b.misfit),
		cmp.Compare(a.liberties, b.liberties),
		falseFirst(a.table[0].isProse(), b.table[0].isProse()),
		falseFirst(a.delimiter != '\t', b.delimiter != '\t'), // values seldom hold a tab
		cmp.Compare(b.typedBytes(), a.typedBytes()),
		cmp.Compare(b.width, a.width),
	)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// typedBytes is how much of a first row of data reads as numbers and dates: more of 1;1,50 does under the semicolon.
func (r *reading) typedBytes() int {
	total := 0
	for _, c := range r.table[0].cells {
		if r.noHeader && c.kind != values.Text {
			total += len(c.text)
		}
	}
	return total
}
