package csv

import (
	"errors"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/inspect/report"
)

const (
	sampledRows      = 20
	samplesPerColumn = 3
	sampleLength     = 80
)

// scanner checks every record against a layout, and tallies what it finds.
type scanner struct {
	layout  layout
	limits  report.Limits
	profile bool
	parser  parser
	out     *rewriter

	line        int64 // the line being read
	width       int   // 0 until the first record
	firstLine   int64 // where the header starts, or the first row of a file without one
	skip        int64 // lines above the first row
	skippedText bool  // and whether any of them is not empty
	headings    []string
	samples     [][]string
	evidence    []values.Evidence
	cuts        []int  // where the cells of a regular record end
	witnesses   []bool // kept only for a table too wide to test every column for a blank row

	rows, cellBytes int64
	findings
	// parsedRows is how many rows go through the parser before scanRegular takes any.
	parsedRows int64
}

// findings are the records that are refused, repaired or remarked on.
type findings struct {
	tooLong, broken, misread tally
	blank, filler, padded    tally
	mostValues               int
	endsInCtrlZ              bool
	total                    string // the label of a last row that may sum the others
}

func (p *pass) newScanner(l layout, out *rewriter) *scanner {
	s := &scanner{layout: l, limits: p.limits, profile: p.profile, out: out, line: 1, parsedRows: p.parsedRows}
	s.parser = parser{delimiter: l.delimiter, quote: l.quote, maxCells: p.limits.Columns, breakMark: p.breakMark}
	if p.scanner != nil {
		s.parser.scratch = p.scanner.parser.scratch
	}
	if l.lineFeeds {
		s.parser.joinWidth = l.width
	}
	return s
}

func (s *scanner) scan(w *window) error {
	for !w.ended {
		readErr := w.advance()
		if errors.Is(readErr, errWindowFull) {
			return s.recordTooLarge(w.pending)
		}
		n, err := s.scanLines(w.lines(), w.ended)
		s.watchLastRow(w.pending[:n])
		w.pending = w.pending[n:]
		if err == nil {
			err = s.out.err
		}
		if err != nil {
			return err
		}
		if readErr != nil {
			return placed(readErr, s.line, w.pending)
		}
	}
	s.endsInCtrlZ = w.cutCtrlZ
	return nil
}

func (s *scanner) records() int64 { return s.rows + s.blank.count + s.filler.count }

// scanLines returns how much of text it took in: all but a record that goes on beyond it.
func (s *scanner) scanLines(text []byte, final bool) (at int, err error) {
	for at < len(text) {
		n := 0
		if s.width == 0 {
			n, err = s.skipAbove(text[at:])
		} else if s.records() >= s.parsedRows && !s.out.dropBlankRows {
			n = s.scanRegular(text[at:])
		}
		s.out.copyLines(text[at : at+n])
		if at += n; at == len(text) || err != nil {
			return at, err
		}
		switch s.parser.parse(text[at:], final) {
		case needsMore:
			return at, nil
		case unclosed:
			return at, s.unclosedQuote(text[at:])
		}
		if err := s.takeParsed(text[at : at+s.parser.next]); err != nil {
			return at, err
		}
		at += s.parser.next
		s.line += s.parser.lines
	}
	return at, nil
}

// skipAbove passes over title rows and empty lines, unparsed, as the engine does.
func (s *scanner) skipAbove(text []byte) (at int, err error) {
	for at < len(text) && (s.line <= s.layout.skip || isBreak(text[at])) {
		end := lineEnd(text, at)
		if end-at > s.limits.RecordBytes {
			return at, s.recordTooLarge(nil)
		}
		s.skippedText = s.skippedText || end > at
		at, s.skip, s.line = afterBreak(text, end), s.line, s.line+1
	}
	return at, nil
}
