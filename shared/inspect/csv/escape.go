package csv

// escapedCell reads a cell, quoted or not, of a file that has an escape. Before any other character,
// as in C:\tmp and \N, the escape is part of the value. So is a quote that does not end the cell.
func (p *parser) escapedCell(text []byte, start, open int, final bool) (c cell, end int, result outcome) {
	if end, c.quoted = start, text[open] == p.quote; c.quoted {
		p.openQuote, end, c.padded = open, open+1, open > start
	}
	first := len(p.scratch)
	for ; end < len(text); end++ {
		b, last := text[end], end+1 == len(text)
		switch {
		case b == p.escape && isBreak(text[end+1]) && final && afterBreak(text, end+1) == len(text): // that break was added to the last line
		case b == p.escape && text[end+1] == '\r' && afterBreak(text, end+1) == end+3:
			p.scratch, end, b = append(p.scratch, '\r'), end+2, '\n'
		case b == p.escape && (text[end+1] == p.escape || text[end+1] == p.quote || p.endsCell(text[end+1])), c.quoted && b == p.quote && !last && text[end+1] == p.quote:
			end++
			b = text[end]
		case c.quoted && b == p.quote && p.endsCell(text[p.skipPadding(text, end+1)]):
			c.padded, end = c.padded || !p.endsCell(text[end+1]), p.skipPadding(text, end+1)
			fallthrough
		case !c.quoted && p.endsCell(b):
			if c.value = p.scratch[first:len(p.scratch):len(p.scratch)]; c.value == nil {
				c.value = text[:0]
			}
			p.lines += countLineEnds(text[start:end])
			return c, end, parsed
		case c.quoted && c.broken && b == p.quote: // it opens a cell of a later line
			return c, 0, unclosed
		}
		p.scratch, c.broken = append(p.scratch, b), c.broken || isBreak(b)
	}
	if final {
		return c, 0, unclosed
	}
	return c, 0, needsMore
}
