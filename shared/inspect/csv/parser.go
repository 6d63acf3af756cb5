package csv

import (
	"bytes"
	"math/bits"
)

// parser reads one record as an ordinary CSV reader would, and makes sense of misplaced quotes.
type parser struct {
	delimiter, quote byte
	// maxCells bounds how many of a record's cells are kept.
	maxCells int
	// joinWidth is the table's width in a file whose lines end in LF, and otherwise 0.
	// There, a bare CR that would only make short records is a break inside a cell.
	joinWidth int
	// escape, unless it is 0, makes the quote, separator, line break or escape after it part of a value.
	escape byte
	// keptLF and keptCR are what the line breaks in a cell become, if they are to be kept.
	keptLF, keptCR string

	record
	scratch []byte
}

// record is valid until the next is parsed.
type record struct {
	cells  []cell
	fields int   // how many cells it has, kept or not
	filled int   // how many it has without the empty ones at its end
	size   int   // its bytes, without its line ending
	next   int   // and with it
	lines  int64 // how many lines it spans
	// odd is set when a quote is anywhere that RFC 4180 does not put one.
	odd bool
	// openQuote is the offset of the quote that is never closed, for an unclosed record.
	openQuote int
}

// cell is a value as the table will hold it: unquoted, and on one line unless its breaks are kept.
// In a sheet, a text is quoted and the value of an empty cell is nil.
type cell struct {
	value  []byte
	quoted bool
	broken bool // it held a line break
	stray  bool // it holds a quote that is not doubled
	padded bool // there are spaces outside its quotes
	failed bool // it is a workbook's error, which shows in its row and has no value
}

type outcome uint8

const (
	parsed outcome = iota
	needsMore
	unclosed
)

// parse reads the record at the start of text, which ends with a line break.
// When final is set, nothing follows text.
func (p *parser) parse(text []byte, final bool) outcome {
	p.record, p.scratch = record{cells: p.cells[:0], lines: 1}, p.scratch[:0]
	for at := 0; ; at++ {
		var c cell
		var result outcome
		switch open := p.skipPadding(text, at); {
		case p.escape != 0:
			c, at, result = p.escapedCell(text, at, open, final)
		case text[open] == p.quote:
			p.openQuote = open
			c, at, result = p.quotedCell(text, at, open, final)
		default:
			c, at, result = p.bareCell(text, at, final)
		}
		if result != parsed {
			return result
		}
		p.add(c)
		if text[at] != p.delimiter {
			p.size, p.next = at, afterBreak(text, at)
			return parsed
		}
	}
}

func (p *parser) add(c cell) {
	p.fields++
	if len(c.value) > 0 {
		p.filled = p.fields
	}
	p.odd = p.odd || c.stray || c.padded
	if len(p.cells) < p.maxCells {
		p.cells = append(p.cells, c)
	}
}

func (p *parser) skipPadding(text []byte, i int) int {
	for (text[i] == ' ' || text[i] == '\t') && text[i] != p.delimiter {
		i++
	}
	return i
}

func (p *parser) endsCell(b byte) bool { return b == p.delimiter || isBreak(b) }

func (p *parser) bareCell(text []byte, start int, final bool) (c cell, end int, result outcome) {
	for end = start; ; {
		for ; !p.endsCell(text[end]); end++ {
			c.stray = c.stray || text[end] == p.quote
		}
		if text[end] != '\r' || p.joinWidth < 2 || end == 0 {
			break
		}
		next := end
		for next < len(text) && text[next] == '\r' {
			next++
		}
		if next == len(text) && !final {
			return c, 0, needsMore
		}
		if next == len(text) || !p.continuesRecord(text[next:]) {
			break
		}
		c.broken, end = true, next
	}
	c.value = text[start:end]
	if c.broken {
		c.value = p.unescape(c.value, 0, true)
	}
	return c, end, parsed
}

// continuesRecord reports whether the line after a bare CR fits into the record that is being read.
func (p *parser) continuesRecord(text []byte) bool {
	if text[0] == '\n' || text[0] == p.quote || text[0] == ctrlZ[0] {
		return false
	}
	fields, inside := p.fields+1, false
	for _, b := range text[:lineEnd(text, 0)] {
		inside = inside != (b == p.quote)
		if b == p.delimiter && !inside {
			fields++
		}
	}
	return fields <= p.joinWidth
}

func (p *parser) quotedCell(text []byte, start, open int, final bool) (c cell, end int, result outcome) {
	shut, doubled := open+1, false
	for ; ; shut, doubled = shut+2, true {
		skipped := bytes.IndexByte(text[shut:], p.quote)
		if skipped < 0 && !final {
			return c, 0, needsMore
		}
		if skipped < 0 {
			return c, 0, unclosed
		}
		if shut += skipped; text[shut+1] != p.quote {
			break
		}
	}
	inner := text[open+1 : shut]
	broken := bytes.IndexByte(inner, '\n') >= 0 || bytes.IndexByte(inner, '\r') >= 0
	if end = p.skipPadding(text, shut+1); !p.endsCell(text[end]) {
		if broken {
			return c, 0, unclosed // that quote opens a cell of a later line
		}
		c, end = p.strayCell(text, start, open, shut)
		return c, end, parsed
	}
	if doubled || broken {
		inner = p.unescape(inner, p.quote, broken)
	}
	return cell{value: inner, quoted: true, broken: broken, padded: open > start || end > shut+1}, end, parsed
}

// unescape drops each escape and keeps the byte after it. In a broken value, each
// run of line breaks becomes one space, and the value is trimmed, unless they are kept.
func (p *parser) unescape(raw []byte, escape byte, broken bool) []byte {
	if cap(p.scratch)-len(p.scratch) < len(raw) {
		// Earlier cells keep the old one. A power of two is not outgrown by each slightly longer record.
		p.scratch = make([]byte, 0, 1<<bits.Len(uint(len(p.scratch)+len(raw))))
	}
	start := len(p.scratch)
	for i := 0; i < len(raw); i++ {
		switch b := raw[i]; {
		case b == escape && i+1 < len(raw) && (raw[i+1] == escape || raw[i+1] == p.quote):
			i++
			p.scratch = append(p.scratch, raw[i])
		case !isBreak(b):
			p.scratch = append(p.scratch, b)
		case p.keptLF != "" && b == '\n':
			p.scratch = append(p.scratch, p.keptLF...)
		case p.keptLF != "":
			p.scratch = append(p.scratch, p.keptCR...)
		case i == 0 || !isBreak(raw[i-1]):
			p.scratch = append(p.scratch, ' ')
		}
	}
	if !broken {
		return p.scratch[start:]
	}
	p.lines += countLineEnds(raw)
	if p.keptLF != "" {
		return p.scratch[start:]
	}
	return bytes.TrimSpace(p.scratch[start:])
}
