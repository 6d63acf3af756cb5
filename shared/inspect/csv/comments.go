package csv

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

const (
	usualMarker    = "#"
	maxCommentRows = 5000
)

func (r *row) startsWith(marker string) bool {
	return marker != "" && !r.indented && strings.HasPrefix(r.cells[0].text, marker)
}

// opensComment reports whether the row starts as "# text" does, and #ff0000 does not.
func (r *row) opensComment(marker string) bool {
	return r.startsWith(marker) && (isSpaced([]byte(r.cells[0].text), marker) || r.fields == 1 || r.isTags(marker))
}

// isTags reports whether every value starts with the marker, as in the row of tags that humanitarian data has under its header.
func (r *row) isTags(marker string) bool {
	return r.count > 1 && !slices.ContainsFunc(r.cells, func(c sampled) bool { return c.text != "" && !strings.HasPrefix(c.text, marker) })
}

// isSpaced reports whether nothing but a space or more of the marker follows the marker that text starts with.
func isSpaced(text []byte, marker string) bool {
	rest := text[len(marker):]
	return len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || bytes.HasPrefix(rest, []byte(marker))
}

// withoutComments leaves out of the evidence every row that may be a comment.
func withoutComments(rows []row, given overrides) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
		return r.opensComment(given.marker) || (given.markerGiven && r.startsWith(given.marker))
	})
}

// countComments returns how many rows of comments open the file. A last one that names the columns is not among them.
func countComments(rows []row, given overrides) int {
	n := 0
	for n < len(rows) && rows[n].startsWith(given.marker) {
		n++
	}
	if n == 0 || (rows[0].count > 1 && isNumberOf(rows[0].cells[0].text) && !given.markerGiven) {
		return 0
	}
	last, rest := &rows[n-1], near(withoutComments(rows[n:], given))
	if len(rest) == 0 {
		rest = rows[n-1:]
	}
	widest := slices.MaxFunc(rest, func(a, b row) int { return a.fields - b.fields }).fields
	spans := func(r row) bool {
		return r.filled <= widest && r.fields >= usualWidth(rest) && r.count >= min(2, widest)
	}
	isValue := func(r row) bool {
		return spans(r) && !isFiguresOverText(&r, rest) && (r.cells[0].text == given.marker || !isSpaced([]byte(r.cells[0].text), given.marker))
	}

	switch first := slices.IndexFunc(rows[:n], isValue); {
	case n < len(rows) && spans(*last) && !isLetters(&rest[0]) && countLowerHeaders(append([]row{*last}, rest...)) > 0:
		return n - 1
	case len(rest) > 1 && headsValues(&rest[0], rest[1:]) && (n > 1 || first < 0 || last.holdsData() || contrastOf(rest[0], rest[1:]).headings > 1):
		return n
	case (given.markerGiven || (widest == 1 && last.cells[0].isWords() && !isNumberOf(last.cells[0].text))) && n < len(rows) && !isData(rest):
		return n
	case first >= 0 && !given.markerGiven:
		return first
	case spans(*last) && !given.lacksHeader() && namesColumns(last, rest, n == 1):
		return n - 1
	}
	return n
}

// isFiguresOverText reports whether the row has numbers or dates, and the rows below it have none.
func isFiguresOverText(r *row, below []row) bool {
	return r.holdsData() && !slices.ContainsFunc(below, func(r row) bool { return r.holdsData() })
}

func isNumberOf(heading string) bool {
	return strings.HasPrefix(strings.ToLower(heading), "# of ") && !strings.Contains(heading, ":")
}

// isLetters reports whether the row is like t,v, which may be names as well as units.
func isLetters(r *row) bool {
	return !slices.ContainsFunc(r.cells, func(c sampled) bool { return len(c.text) != 1 })
}

// namesColumns reports whether a comment of the table's width reads as headings, and not as a sentence.
func namesColumns(comment *row, body []row, alone bool) bool {
	overData := isData(body)
	if strings.Contains(comment.summary(), ":") || contrastOf(*comment, body).data > 0 || (comment.isProse() && !overData && !body[0].isProse()) {
		return false
	}
	if isFiguresOverText(comment, body) {
		return false
	}
	mostWords := 2
	if overData {
		mostWords = 4
	}
	return (alone && !comment.isProse()) || !slices.ContainsFunc(comment.cells, func(c sampled) bool {
		return len(strings.Fields(strings.TrimLeft(c.text, "#/%"))) > mostWords
	})
}

// withoutMarker takes the marker off the first heading of a header that is written as a comment. "# of items" and "#id" are names.
func withoutMarker(heading string, given overrides, afterComments bool) string {
	rest, isMarked := strings.CutPrefix(heading, given.marker)
	name := strings.TrimLeft(rest, given.marker+" \t")
	if !isMarked || given.marker == "" || name == "" || isNumberOf(heading) {
		return heading
	}
	if afterComments || given.markerGiven || name != rest {
		return name
	}
	return heading
}

// comments are the lines among the rows that start with the marker.
type comments struct {
	leftOut, kept tally
	// missed are those that only basic detection keeps.
	missed tally
	filter report.Comments
	// Of those that are kept, this has the one with the fewest cells among the spaced, and among the others.
	shortest [2]struct {
		line  int64
		cells int
	}
	unclear bool // the engine may count some comment's cells differently
}

// mayBeComment reports whether a line starts with the marker, inside quotes or not.
func (s *scanner) mayBeComment(line []byte) bool {
	marker := s.layout.marker
	if line[0] == s.parser.quote {
		line = line[1:]
	}
	return marker != "" && len(line) >= len(marker) && line[0] == marker[0] && string(line[:len(marker)]) == marker
}

// skipComment returns the size of the comment that starts text, or 0. A comment is one line, whatever quotes it holds.
func (s *scanner) skipComment(text []byte) int {
	if s.inHeader() || !s.mayBeComment(text) {
		return 0
	}
	line := text[:afterBreak(text, lineEnd(text, 0))]
	if len(line) > s.limits.RecordBytes {
		return 0
	}
	r, closed := s.sampler().takeLine(line)
	marker, c := s.layout.marker, &s.comments
	spaced := r.startsWith(marker) && isSpaced([]byte(r.cells[0].text), marker)
	switch isComment := r.startsWith(marker) && s.isComment(&r, closed, spaced); {
	case isComment && s.given.marker != "":
		c.filter = report.Comments{Marker: marker, Spaced: spaced && (c.filter.Spaced || c.leftOut.count == 0), Cells: max(c.filter.Cells, r.fields)}
		c.unclear = c.unclear || r.odd || !closed
		c.leftOut.add(s.line)
		return len(line)
	case isComment:
		c.missed.add(s.line)
	case (spaced && r.cells[0].text != marker) || (r.fields == 1 && s.width > 1):
		c.kept.add(s.line)
	}
	at := 0
	if spaced {
		at = 1
	}
	if shortest := &c.shortest[at]; shortest.line == 0 || r.fields < shortest.cells {
		shortest.line, shortest.cells = s.line, r.fields
	}
	return 0
}

// isComment judges a line that starts with the marker.
func (s *scanner) isComment(r *row, closed, spaced bool) bool {
	p := &s.layout.pattern
	switch quoted := r.cells[0].quoted; {
	case s.given.markerGiven && !quoted:
		return true
	case !closed:
		return spaced && !quoted
	case r.isTags(s.layout.marker) && p.contradicts(r):
		return true
	case !spaced:
		return !p.marked && ((r.fields == 1 && s.width > 1) || (r.filled > s.width && !s.given.extraColumns) || (r.fields < s.width && p.contradicts(r)))
	}
	return r.fields < s.width || r.filled > s.width || (p.contradicts(r) && (isTyped(p.kindOf(0)) || !r.holdsData())) || (r.count == 1 && s.width > 1 && s.layout.afterComments)
}

// rowsFilter returns how the view tells the comments from the rows, and the line of a row that it would take for one.
func (c *comments) rowsFilter(width int) (filter report.Comments, confused int64) {
	if filter = c.filter; filter.Marker == "" {
		return filter, 0
	}
	if c.unclear || filter.Cells >= width {
		filter.Cells = 0
	}
	for spaced, row := range c.shortest {
		if (spaced == 1 || !filter.Spaced) && (filter.Cells == 0 || row.cells <= filter.Cells) {
			confused = cmp.Or(confused, row.line)
		}
	}
	return filter, confused
}
