package csv

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
)

// row is a sampled record.
type row struct {
	line     int64
	afterGap bool // a blank line is above it
	gapStart int  // the offset of the first such line, or else its own
	// start and end are its own offsets, without its line ending.
	start, end int
	// amongSpaced is set in a file that has a space after its separators as a rule.
	amongSpaced bool
	// cutAmount is set for such words as Spend over £25,000.
	cutAmount bool
	indented  bool
	odd       bool // it has a misplaced quote
	cells     []sampled
	fields    int
	filled    int // fields, without the empty ones at its end
	count     int // cells that show something
}

type sampled struct {
	text   string
	kind   values.Kind
	quoted bool
	padded bool // outside its quotes
	spaced bool // a space follows the separator before it
}

func (c sampled) isWords() bool { return c.kind == values.Text && strings.Contains(c.text, " ") }

func (r *row) values() [][]byte {
	cells := make([][]byte, len(r.cells))
	for i, c := range r.cells {
		cells[i] = []byte(c.text)
	}
	return cells
}

func (r *row) hash() string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(strings.Join(textsOf(r.cells[:min(len(r.cells), r.filled)]), "\x00"))))
}

// words is the row's text, as it would read without separators.
func (r *row) words() string {
	return strings.Join(strings.Fields(strings.Join(textsOf(r.cells), " ")), " ")
}

// isProse reports whether every separator in the row is followed by a space, as in a sentence.
func (r *row) isProse() bool {
	return r.count > 1 && !slices.ContainsFunc(r.cells[1:], func(c sampled) bool { return c.text != "" && !c.spaced })
}

// isSentence reports whether the row is words that hold the separator, in a file whose other rows are not.
func (r *row) isSentence() bool { return (r.isProse() && !r.amongSpaced) || r.cutAmount }

var cutAmount = regexp.MustCompile(`^[^,]+ [^ ,\d]{0,3}\d{1,3},000( [^,]*)?,*$`)

// markSentences sets amongSpaced and cutAmount, which basic detection does without.
func markSentences(rows []row) {
	prose, others := 0, 0
	for i := range rows {
		switch r := &rows[i]; {
		case r.isComment() || r.words() == usualMarker: // which says nothing of how the table is written
		case r.count > 1 && !slices.ContainsFunc(r.cells[1:], func(c sampled) bool { return c.text != "" && !c.spaced && !c.padded }):
			prose++
		default:
			others++
		}
	}
	for i := range rows {
		rows[i].amongSpaced = prose > 1 && prose > others
		rows[i].cutAmount = rows[i].count == 2 && cutAmount.MatchString(strings.Join(textsOf(rows[i].cells), ","))
	}
}

// summary is the row's text, for a note.
func (r *row) summary() string {
	var texts []string
	for _, c := range r.cells {
		if c.text != "" {
			texts = append(texts, c.text)
		}
	}
	return clip([]byte(strings.Join(texts, ", ")), sampleLength)
}

// column returns the values of one column that are not empty.
func column(rows []row, index int) []sampled {
	var cells []sampled
	for _, r := range rows {
		if index < len(r.cells) && r.cells[index].kind != values.Empty {
			cells = append(cells, r.cells[index])
		}
	}
	return cells
}

// usualKind returns the kind of at least four cells in five, or Text.
func usualKind(cells []sampled) values.Kind {
	if len(cells) == 0 {
		return values.Empty
	}
	var counts [values.Email + 1]int
	for _, c := range cells {
		if counts[c.kind]++; counts[c.kind]*5 >= len(cells)*4 {
			return c.kind
		}
	}
	return values.Text
}

// usualWidth returns the commonest number of values, and the larger of two as common.
func usualWidth(rows []row) int {
	counts, usual := map[int]int{}, 0
	for _, r := range rows {
		counts[r.filled]++
		if n := counts[r.filled]; n > counts[usual] || (n == counts[usual] && r.filled > usual) {
			usual = r.filled
		}
	}
	return usual
}
