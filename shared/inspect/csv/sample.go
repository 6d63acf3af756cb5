package csv

import (
	"bytes"
	"unicode"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
)

const (
	sampleRecords = 200
	sampleCells   = 128
)

// sampler turns text into rows to be judged.
type sampler struct {
	delimiter, quote, escape byte
	marker                   string
	kindOf                   func([]byte) values.Kind
	limit                    int
	// joinWidth is the parser's, from the line joinFrom on.
	joinWidth int
	joinFrom  int64
	// keepsUnclosed makes a row of a line whose quote is never closed.
	keepsUnclosed bool
}

func newSampler(delimiter, quote byte, given overrides) sampler {
	s := sampler{delimiter: delimiter, quote: quote, escape: given.escape, marker: given.marker, kindOf: values.TidiedKindOf, limit: maxPreambleRows + sampleRecords}
	if given.basic {
		s.kindOf, s.limit = values.KindOf, sampleRecords
	}
	return s
}

func (s *scanner) sampler() sampler {
	return newSampler(s.layout.delimiter, s.layout.quote, overrides{marker: s.given.marker, escape: s.given.escape})
}

// sample is the file's first records under one separator and one quote.
type sample struct {
	delimiter, quote byte
	rows             []row // without the blank ones

	quotedCells int // on one line, and closed where the cell ends
	oddRecords  int // with a misplaced quote
	lineFeeds   bool
	bareCRs     bool // some row ends in one
	whole       bool // no record follows it
}

// take reads text, which starts on line and ends with a line break.
func (sm sampler) take(text []byte, line int64) *sample {
	s := &sample{delimiter: sm.delimiter, quote: sm.quote}
	p := parser{delimiter: sm.delimiter, quote: sm.quote, escape: sm.escape, maxCells: sampleCells}
	var at, gapStart, feedsAhead, opening int
	for at < len(text) && len(s.rows)-opening < sm.limit && s.oddRecords < sm.limit {
		rest := text[at:]
		if line >= sm.joinFrom {
			p.joinWidth = sm.joinWidth
		}
		isComment := sm.marker != "" && bytes.HasPrefix(rest, []byte(sm.marker))
		var r row
		switch end := lineEnd(rest, 0); {
		case (isComment && isSpaced(rest, sm.marker)) || p.parse(rest, true) != parsed:
			if !isComment && p.joinWidth > 0 && bytes.IndexByte(rest[:p.openQuote], '\n') < 0 {
				end = lineEnd(rest, p.openQuote) // a bare CR before the open quote is inside a cell
			}
			size := afterBreak(rest, end)
			if r, _ = sm.takeLine(rest[:size]); !isComment {
				s.oddRecords++ // the scan will say what is wrong; the lines after it still count
			}
			if p.size, p.next, p.lines = end, size, countLineEnds(rest[:size]); !isComment && !sm.keepsUnclosed {
				r, gapStart = row{}, gapStart+size
			}
		case !p.isSpacer():
			r = sm.rowOf(&p.record)
			s.count(&p.record)
		}
		if r.cells != nil {
			r.line, r.afterGap, r.gapStart, r.start, r.end = line, gapStart < at, gapStart, at, at+p.size
			if isComment && opening == len(s.rows) && opening < maxCommentRows {
				opening++
			}
			s.rows, gapStart = append(s.rows, r), at+p.next
			if rest[p.next-1] == '\n' {
				feedsAhead++
				s.lineFeeds = s.lineFeeds || len(s.rows) == 1
			} else {
				feedsAhead--
				s.bareCRs = true
			}
		}
		at, line = at+p.next, line+p.lines
	}
	s.lineFeeds, s.whole = s.lineFeeds || feedsAhead > 0, at == len(text)
	return s
}

// takeLine reads one line. If that leaves a quote open, all of it is one cell.
func (sm sampler) takeLine(line []byte) (r row, closed bool) {
	p := parser{delimiter: sm.delimiter, quote: sm.quote, escape: sm.escape, maxCells: sampleCells}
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
