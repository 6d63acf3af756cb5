package csv

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
)

const (
	sampleRecords = 200
	sampleCells   = 128
)

// sampler turns text into rows to be judged.
type sampler struct {
	delimiter, quote byte
	marker           string
	kindOf           func([]byte) values.Kind
	limit            int
	joinWidth        int
	// keepsUnclosed makes a row of a line whose quote is never closed.
	keepsUnclosed bool
}

func newSampler(delimiter, quote byte, given overrides) sampler {
	s := sampler{delimiter: delimiter, quote: quote, marker: given.marker, kindOf: values.TidiedKindOf, limit: maxPreambleRows + sampleRecords}
	if given.basic {
		s.kindOf, s.limit = values.KindOf, sampleRecords
	}
	return s
}

func (s *scanner) sampler() sampler {
	return newSampler(s.layout.delimiter, s.layout.quote, overrides{marker: s.given.marker})
}

// sample is the file's first records under one separator and one quote.
type sample struct {
	delimiter, quote byte
	rows             []row // without the blank ones

	quotedCells int // on one line, and closed where the cell ends
	oddRecords  int // with a misplaced quote
	lineFeeds   bool
	whole       bool // no record follows it
}

// row is a sampled record.
type row struct {
	line     int64
	afterGap bool // a blank line is above it
	gapStart int  // the offset of the first such line, or else its own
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

// take reads text, which starts on line and ends with a line break.
func (sm sampler) take(text []byte, line int64) *sample {
	s := &sample{delimiter: sm.delimiter, quote: sm.quote}
	p := parser{delimiter: sm.delimiter, quote: sm.quote, maxCells: sampleCells, joinWidth: sm.joinWidth}
	var at, gapStart, feedsAhead, opening int
	for at < len(text) && len(s.rows)-opening < sm.limit && s.oddRecords < sm.limit {
		rest := text[at:]
		isComment := sm.marker != "" && bytes.HasPrefix(rest, []byte(sm.marker))
		var r row
		switch size := afterBreak(rest, lineEnd(rest, 0)); {
		case (isComment && isSpaced(rest, sm.marker)) || p.parse(rest, true) != parsed:
			if r, _ = sm.takeLine(rest[:size]); !isComment {
				s.oddRecords++ // the scan will say what is wrong; the lines after it still count
			}
			if p.next, p.lines = size, 1; !isComment && !sm.keepsUnclosed {
				r, gapStart = row{}, gapStart+size
			}
		case !p.isSpacer():
			r = sm.rowOf(&p.record)
			s.count(&p.record)
		}
		if r.cells != nil {
			r.line, r.afterGap, r.gapStart = line, gapStart < at, gapStart
			if isComment && opening == len(s.rows) && opening < maxCommentRows {
				opening++
			}
			s.rows, gapStart = append(s.rows, r), at+p.next
			if rest[p.next-1] == '\n' {
				feedsAhead++
				s.lineFeeds = s.lineFeeds || len(s.rows) == 1
			} else {
				feedsAhead--
			}
		}
		at, line = at+p.next, line+p.lines
	}
	s.lineFeeds, s.whole = s.lineFeeds || feedsAhead > 0, at == len(text)
	return s
}

// takeLine reads one line. If that leaves a quote open, all of it is one cell.
func (sm sampler) takeLine(line []byte) (r row, closed bool) {
	p := parser{delimiter: sm.delimiter, quote: sm.quote, maxCells: sampleCells}
	if closed = p.parse(line, true) == parsed; !closed {
		text, quoted := bytes.CutPrefix(line[:lineEnd(line, 0)], []byte{sm.quote})
		p.record = record{cells: []cell{{value: text, quoted: quoted}}, fields: 1, filled: 1}
	}
	return sm.rowOf(&p.record), closed
}

func (sm sampler) rowOf(r *record) row {
	made := row{fields: r.fields, filled: r.filled, count: max(r.filled-len(r.cells), 0), odd: r.odd}
	made.indented = len(bytes.TrimLeftFunc(r.cells[0].value, unicode.IsSpace)) < len(r.cells[0].value)
	for i, c := range r.cells {
		made.cells = append(made.cells, sampled{
			text: clip(bytes.TrimSpace(c.value), sampleLength), kind: sm.kindOf(c.value), quoted: c.quoted, padded: c.padded,
			spaced: i > 0 && !c.quoted && bytes.HasPrefix(c.value, []byte(" ")),
		})
		if len(bytes.Trim(c.value, " ")) > 0 {
			made.count++
		}
	}
	return made
}

func (s *sample) count(r *record) {
	odd := false
	for _, c := range r.cells {
		if c.quoted && !c.stray && !c.broken {
			s.quotedCells++
		}
		odd = odd || c.stray
	}
	if odd {
		s.oddRecords++
	}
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
	prose := 0
	for i := range rows {
		if r := &rows[i]; r.count > 1 && !slices.ContainsFunc(r.cells[1:], func(c sampled) bool { return c.text != "" && !c.spaced && !c.padded }) {
			prose++
		}
	}
	for i := range rows {
		rows[i].amongSpaced = prose > 1 && prose*2 > len(rows)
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
