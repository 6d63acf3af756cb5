package csv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/inspect/report"
)

// takeParsed takes in the parser's record, whose text is raw.
func (s *scanner) takeParsed(raw []byte) error {
	p := &s.parser
	if p.size > s.limits.RecordBytes {
		return s.recordTooLarge(raw)
	}
	if s.inHeader() && p.isSpacer() {
		s.skip += p.lines
		s.out.copyLines(raw)
		return nil
	}
	if s.width == 0 {
		if err := s.begin(); err != nil {
			return err
		}
	}
	if s.inHeader() {
		s.takeHeader(raw)
		return nil
	}
	if s.given.extraColumns && p.filled > s.headed {
		if s.longer.add(s.line); p.filled > s.limits.Columns {
			return s.tooManyColumns(p.filled)
		}
		s.widen(p.filled)
	}
	defective := s.findDefects(raw[:p.size])
	switch isRow := s.takeRow(); {
	case !isRow && s.out.dropBlankRows:
	case defective:
		s.out.writeRecord(p, raw[p.size:], s.line, s.limits.RecordBytes)
	default:
		s.out.copyLines(raw)
	}
	return nil
}

// isSpacer reports whether a record above the header shows nothing.
func (r *record) isSpacer() bool {
	return r.filled <= len(r.cells) && !slices.ContainsFunc(r.cells, func(c cell) bool { return !isFiller(c.value, 2) })
}

// isFiller reports whether a line's only value is left out. In a table of one column, spaces are a value.
func isFiller(value []byte, width int) bool {
	if width == 1 {
		return len(bytes.TrimLeft(value, ctrlZ)) == 0
	}
	return len(bytes.TrimLeft(value, ctrlZ+" \t")) == 0
}

// begin fixes the table's width at its first record.
func (s *scanner) begin() error {
	width := s.parser.fields
	if width > s.limits.Columns {
		width = s.parser.filled // a spreadsheet can pad its rows to its own width
	}
	if s.headed = width; s.layout.noHeader || !s.given.extraColumns {
		s.headed = max(width, s.layout.leastWidth)
	}
	if width = max(width, s.layout.leastWidth); width > s.limits.Columns {
		return s.tooManyColumns(width)
	}
	if s.firstLine = s.line; s.tidy && width > 1 && !s.inSheet {
		s.spacing = maybeSpaced
	}
	s.widen(width)
	return nil
}

// widen gives the table more columns, which the rows so far lack.
func (s *scanner) widen(width int) {
	if width > report.MaxFilterColumns && s.witnesses == nil {
		s.witnesses = slices.Repeat([]bool{true}, max(s.width, 1))
	}
	for ; s.width < width; s.width++ {
		s.headings, s.samples = append(s.headings, ""), append(s.samples, nil)
		if s.profile {
			s.evidence = append(s.evidence, values.Evidence{Gaps: s.rows > 0, YearFirst: s.given.dateOrder == "ymd"})
		}
		if s.witnesses != nil && s.width >= len(s.witnesses) {
			s.witnesses = append(s.witnesses, false)
		}
	}
	if s.layout.lineFeeds {
		s.parser.joinWidth = s.width
	}
	if (s.profile || s.ledger != nil || s.sink != nil) && cap(s.cuts) < s.width {
		s.cuts = make([]int, 0, s.width)
	}
}

// takeHeader finds no defects: the engine skips the header's lines without reading them.
func (s *scanner) takeHeader(raw []byte) {
	p := &s.parser
	var texts []string
	if s.layout.rowNames {
		texts = []string{""}
	}
	for i, c := range p.cells[:min(len(p.cells), s.width-len(texts))] {
		if c.broken && p.keptLF != "" { // a name has no line break
			p.cells[i].value = []byte(strings.NewReplacer(p.keptCR+p.keptLF, " ", p.keptLF, " ", p.keptCR, " ").Replace(string(c.value)))
		}
		texts = append(texts, clip(p.cells[i].value, 4*maxNameLength))
	}
	if name := withoutMarker(texts[0], s.given, s.layout.afterComments); !p.cells[0].quoted && name != texts[0] {
		texts[0], s.markedHeader = name, true
	}
	s.header = append(s.header, texts)
	copy(s.headings, joinHeadings(s.header))
	s.skip += p.lines
	if p.lines > 1 {
		s.brokenHeader = true
		s.out.writeRecord(p, raw[p.size:], s.line, s.limits.RecordBytes)
	} else {
		s.out.copyLines(raw)
	}
}

// findDefects tallies what the engine would get wrong, and reports whether a repair rewrites the record.
func (s *scanner) findDefects(line []byte) bool {
	p := &s.parser
	if p.filled > s.width {
		if marker := markerOf(line); s.tooLong.count == 0 {
			s.longMarker = marker
		} else if marker != s.longMarker {
			s.longMarker = ""
		}
		s.tooLong.add(s.line)
		s.backslashed = s.backslashed || bytes.Contains(line, []byte{'\\', p.delimiter}) || bytes.Contains(line, []byte{'\\', p.quote})
		s.mostValues = max(s.mostValues, p.filled)
		return false
	}
	if p.odd && slices.ContainsFunc(p.cells, func(c cell) bool { return c.padded }) {
		s.padded.add(s.line)
	}
	if p.lines > 1 {
		s.broken.add(s.line)
		for i, c := range p.cells {
			if c.broken {
				s.broken.addColumn(min(i, s.width-1))
			}
		}
		return true
	}
	if !p.odd {
		return false
	}
	column := p.firstMisread(line, s.width)
	if column < 0 {
		return false
	}
	if onlyWrapped := s.wrapped.add(p, line, s.width, s.line); !onlyWrapped || !s.tidy {
		s.misread.add(s.line)
		s.misread.addColumn(column)
	}
	return true
}

// takeRow counts the record, and reports whether it is a row of the table.
func (s *scanner) takeRow() bool {
	p := &s.parser
	cells := p.cells[:min(len(p.cells), s.width)]
	switch {
	case p.filled == 0:
		s.blank.add(s.line)
		return false
	case len(cells) == 1 && isFiller(cells[0].value, s.width):
		s.filler.add(s.line)
		return false
	}
	if s.rows++; p.fields < s.width {
		s.short.add(s.line)
	}
	s.cells, s.spacing = s.cells[:0], s.spacing.after(p.cells)
	for i, c := range cells {
		if c.failed {
			c.value = nil
		}
		s.cellBytes, s.cells = s.cellBytes+int64(len(c.value)), append(s.cells, c.value)
		if s.evidence != nil {
			s.observe(&s.evidence[i], &c)
		}
		if s.records() <= sampledRows {
			s.sample(i, c.value)
		}
	}
	s.noteGaps(len(cells))
	s.keepFirstRow()
	if s.sink != nil {
		for i, value := range s.cells {
			s.sink.put(i, value)
		}
		s.out.err = s.sink.endRow(len(cells))
	}
	if s.ledger != nil {
		s.ledger.add(s.cells, s.line)
	}
	if s.witnesses != nil {
		s.findWitness(cells)
	}
	return true
}

func (s *scanner) observe(e *values.Evidence, c *cell) {
	value := c.value
	if s.given.nulls != nil {
		if trimmed := bytes.Trim(value, " "); slices.ContainsFunc(s.given.nulls, func(null string) bool { return null == string(trimmed) }) {
			e.AddNull(trimmed)
			return
		}
	}
	if e.Add(value, s.line); s.inSheet {
		e.NoteStored(value, s.line, c.quoted)
	}
}

func (s *scanner) keepFirstRow() {
	if s.rows > s.keptRows {
		return
	}
	if s.firstBytes += s.parser.size; s.firstBytes <= firstRowsBytes {
		texts := make([]string, len(s.cells))
		for i, cell := range s.cells {
			texts[i] = string(cell)
		}
		s.firstRows = append(s.firstRows, texts)
	}
}

func (s *scanner) sample(column int, value []byte) {
	if len(value) == 0 || len(s.samples[column]) == samplesPerColumn {
		return
	}
	if sample := clip(value, sampleLength); !slices.Contains(s.samples[column], sample) {
		s.samples[column] = append(s.samples[column], sample)
	}
}

// findWitness makes sure that some witness is filled in this row.
func (s *scanner) findWitness(cells []cell) {
	first := -1
	for i, c := range cells {
		switch {
		case len(c.value) == 0:
		case s.witnesses[i]:
			return
		case first < 0:
			first = i
		}
	}
	if first >= 0 {
		s.witnesses[first] = true
	}
}

// clip copies value, or about limit bytes of it and an ellipsis.
func clip(value []byte, limit int) string {
	if len(value) <= limit {
		return string(value)
	}
	return string(value[:wholeCharacters(value[:limit])]) + "…"
}
