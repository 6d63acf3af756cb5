package csv

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
)

// findRowNames returns the index of a header that lacks its first heading, as R writes one, or -1. Only plain titles may be above it.
func findRowNames(rows []row, given overrides) int {
	at := 0
	for given.headerRow == 0 && at+1 < min(len(rows), maxTitleRows) && rows[at].phrases() == 1 && !rows[at+1].holdsData() {
		at++
	}
	for _, i := range [...]int{0, at} {
		if lacksFirstHeading(&rows[i], rows[i+1:], given.before.RowNames) {
			return i
		}
	}
	return -1
}

// lacksFirstHeading tells row names from a separator that every row has left unquoted.
func lacksFirstHeading(header *row, body []row, didBefore bool) bool {
	if header.filled < header.fields || slices.ContainsFunc(body, func(r row) bool { return r.fields != header.fields+1 }) {
		return false
	}
	if len(body) > 1 && !body[0].holdsData() && headsValues(&body[0], near(body[1:])) {
		return false // it is a title
	}
	if didBefore {
		return header.fields > 1 || header.cells[0].quoted
	}
	names := column(body, 0)
	if len(body) == 0 || header.holdsData() || usualWidth(body) <= header.fields || repeats(textsOf(names)) ||
		slices.ContainsFunc(body, func(r row) bool { return r.cells[0].text == "" }) {
		return false
	}
	if header.cells[0].quoted && body[0].cells[0].quoted {
		return true
	}
	for kind, heading := range keyHeadings {
		if heading.MatchString(header.cells[0].text) && usualKind(names) == kind && usualKind(column(body, 1)) != kind {
			return false
		}
	}
	for i := 1; i < min(header.fields+1, sampleCells); i++ {
		cells := column(body, i)
		inSentence := len(cells) > 0 && !header.isProse() && !slices.ContainsFunc(cells, func(c sampled) bool { return !c.spaced })
		inNumber := usualKind(column(body, i-1)) == values.Number && slices.ContainsFunc(cells, isDecimals)
		if inSentence || inNumber {
			return false
		}
	}
	return header.fields > 1 && len(body) > 1 && !header.isSentence()
}

// keyHeadings say what the column under them holds. If the first column holds that, it has its heading.
var keyHeadings = map[values.Kind]*regexp.Regexp{
	values.Number: regexp.MustCompile(`(?i)(\b|_)(id|no|nr|number|year)\b`),
	values.Time:   regexp.MustCompile(`(?i)date|datum|day|time`),
}

// isDecimals reports whether a cell is like the 05 of 1,05.
func isDecimals(c sampled) bool {
	return !c.quoted && 2 <= len(c.text) && len(c.text) <= 3 && c.text[0] == '0' && strings.Trim(c.text, "0123456789") == ""
}

// withRowNames returns the header with a place for the first column.
func withRowNames(header row) row {
	header.cells = slices.Insert(slices.Clone(header.cells), 0, sampled{})
	header.fields, header.filled = header.fields+1, header.filled+1
	return header
}
