package csv

import (
	"bytes"
	"math/bits"
)

// scanRegular takes in records for as long as each follows RFC 4180 on one line and
// needs no remark. It returns the offset of the first record that it leaves to the parser.
func (s *scanner) scanRegular(text []byte) (start int) {
	var (
		delimiterCount, syntaxCount int // of the record so far
		wasInside, wasClose         uint64
		wasBoundary                 uint64 = 1
		tail                        [chunkBytes]byte
	)
	s.cuts = s.cuts[:0]
	for base := 0; base < len(text); base += chunkBytes {
		chunk := &tail
		if len(text)-base >= chunkBytes {
			chunk = (*[chunkBytes]byte)(text[base:])
		} else {
			copy(tail[:], text[base:])
		}
		delimiters, quotes, breaks := classify(chunk, s.parser.delimiter, s.parser.quote)

		inside := runningParity(quotes) ^ wasInside
		opens, closes := quotes&inside, quotes&^inside
		delimiters &^= inside
		boundaries := delimiters | breaks
		afterClose, afterBoundary := closes<<1|wasClose, boundaries<<1|wasBoundary
		irregular := opens&^(afterBoundary|afterClose) | afterClose&^(boundaries|quotes) | breaks&inside
		// The second of two quotes in a row is the only quote that is part of a value.
		syntax := delimiters | quotes&^afterClose
		wasInside, wasClose, wasBoundary = -(inside >> 63), closes>>63, boundaries>>63

		for breaks &= irregular&-irregular - 1; breaks != 0; breaks &= breaks - 1 {
			end := base + bits.TrailingZeros64(breaks)
			if end < start {
				continue // the LF of a CRLF
			}
			before := breaks&-breaks - 1
			if s.cuts != nil {
				s.cut(delimiters&before, base-start)
			}
			fields := delimiterCount + bits.OnesCount64(delimiters&before) + 1
			size := end - start - syntaxCount - bits.OnesCount64(syntax&before)
			next := afterBreak(text, end)
			bareCR := text[next-1] == '\r'
			if (bareCR && s.parser.joinWidth > 0) || !s.takeRegular(text[start:end], fields, size) {
				return start
			}
			delimiters, syntax = delimiters&^before, syntax&^before
			start, delimiterCount, syntaxCount = next, 0, 0
		}
		if irregular != 0 {
			break
		}
		if s.cuts != nil {
			s.cut(delimiters, base-start)
		}
		delimiterCount += bits.OnesCount64(delimiters)
		syntaxCount += bits.OnesCount64(syntax)
	}
	return start
}

// runningParity sets each bit that has an odd number of set bits at or below it.
func runningParity(mask uint64) uint64 {
	mask ^= mask << 1
	mask ^= mask << 2
	mask ^= mask << 4
	mask ^= mask << 8
	mask ^= mask << 16
	return mask ^ mask<<32
}

// cut notes where the record's cells end.
func (s *scanner) cut(delimiters uint64, offset int) {
	cuts := s.cuts
	for ; delimiters != 0 && len(cuts) < cap(cuts); delimiters &= delimiters - 1 {
		cuts = append(cuts, offset+bits.TrailingZeros64(delimiters))
	}
	s.cuts = cuts
}

// takeRegular counts a regular record whose values have size bytes, or reports that the parser must see it.
func (s *scanner) takeRegular(line []byte, fields, size int) bool {
	switch {
	case len(line) > s.limits.RecordBytes:
		return false
	case size == 0:
		s.blank.add(s.line)
		s.line, s.cuts = s.line+1, s.cuts[:0]
		return true
	case (fields != s.width || s.width == 1 || s.witnesses != nil) && !s.isUnremarkable(line, fields):
		return false
	case s.mayBeComment(line) || (fields > s.headed && s.given.extraColumns):
		return false
	}
	if s.cuts != nil {
		s.lookAtCells(line)
	}
	s.rows, s.cellBytes, s.line = s.rows+1, s.cellBytes+int64(size), s.line+1
	return true
}

// isUnremarkable rules out filler, a value too many, a row without its name, the first short rows, and an empty first cell where witnesses are sought.
func (s *scanner) isUnremarkable(line []byte, fields int) bool {
	first := line[0]
	if first == s.parser.quote {
		first = line[1]
	}
	if ((fields == 1 || s.width == 1) && first <= ' ') || (fields < s.width && (s.layout.rowNames || s.short.count < 2)) {
		return false
	}
	if s.witnesses != nil && (first == s.parser.delimiter || first == s.parser.quote) {
		return false
	}
	for _, b := range line[len(line)-max(fields-s.width, 0):] {
		if b != s.parser.delimiter {
			return false
		}
	}
	return true
}

func (s *scanner) lookAtCells(line []byte) {
	cuts := s.cuts
	if len(cuts) < cap(cuts) {
		cuts = append(cuts, len(line))
	}
	if s.evidence != nil {
		s.profileRegular(line, cuts)
	}
	if s.ledger != nil {
		s.addRegular(line, cuts)
	}
	if s.sink != nil {
		s.copyRegular(line, cuts)
	}
	s.cuts = cuts[:0]
}

func (s *scanner) copyRegular(line []byte, cuts []int) {
	start := 0
	for i, end := range cuts {
		value := line[start:end]
		if len(value) > 0 && value[0] == s.parser.quote {
			value = s.unquote(value)
		}
		s.sink.put(i, value)
		start = end + 1
	}
	s.out.err = s.sink.endRow(len(cuts))
}

func (s *scanner) addRegular(line []byte, cuts []int) {
	start := 0
	s.cells = s.cells[:0]
	for _, end := range cuts {
		value := line[start:end]
		if len(value) > 0 && value[0] == s.parser.quote {
			if value = value[1 : len(value)-1]; len(value) > 0 && value[0] == '=' {
				value = bytes.Clone(s.unquote(line[start:end])) // any other value with a quote in it is no figure
			}
		}
		s.cells, start = append(s.cells, value), end+1
	}
	s.ledger.add(s.cells, s.line)
}

func (s *scanner) profileRegular(line []byte, cuts []int) {
	start := 0
	for i, end := range cuts {
		// Even a text column must note an empty cell, which has up to two bytes, and a formula.
		if evidence := &s.evidence[i]; end-start <= 2 || !evidence.IsComplete() || line[start] == '=' || line[start+1] == '=' {
			value := line[start:end]
			if len(value) > 0 && value[0] == s.parser.quote {
				value = s.unquote(value)
			}
			evidence.Add(value, s.line)
		}
		start = end + 1
	}
	s.noteGaps(len(cuts))
}

// noteGaps marks the columns that a record of so many cells ends before.
func (s *scanner) noteGaps(cells int) {
	for i := cells; i < len(s.evidence); i++ {
		s.evidence[i].Gaps = true
	}
}

func (s *scanner) unquote(quoted []byte) []byte {
	value := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(value, s.parser.quote) < 0 {
		return value
	}
	s.parser.scratch = s.parser.scratch[:0]
	return s.parser.unescape(value, s.parser.quote, false)
}
