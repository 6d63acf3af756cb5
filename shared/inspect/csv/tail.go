package csv

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/phrase"
)

// The file's last lines are held back from the scan until it is known which of them are rows.
const (
	tailLines = 100
	tailBytes = 1 << 20
	peekBytes = 64 << 10
)

// tailStart returns where the last lines of text start, blank ones not counted. It never moves back as more text is read.
func (s *scanner) tailStart(lines []byte, unfinished int) int {
	left := s.tailLength()
	shows := func(b byte) bool { return b > ' ' && b != s.parser.delimiter && b != s.parser.quote }
	start, floor := len(lines), max(len(lines)+unfinished-tailBytes, 0)
	for left > 0 && start > floor {
		end := start - 1
		if end > 0 && lines[end] == '\n' && lines[end-1] == '\r' {
			end--
		}
		previous := len(wholeLines(lines[:end]))
		if previous < floor {
			break
		}
		if start = previous; slices.ContainsFunc(lines[start:end], shows) {
			left--
		}
	}
	return start
}

// scanTail takes in the rest of the file, which starts at a record after the header.
func (s *scanner) scanTail(text []byte) error {
	sampler := s.sampler()
	sampler.limit, sampler.keepsUnclosed, sampler.joinWidth = math.MaxInt, true, s.parser.joinWidth
	s.tail = slices.DeleteFunc(sampler.take(text, s.line).rows, func(r row) bool {
		return s.given.marker != "" && r.startsWith(s.given.marker) && s.isComment(&r, true, isSpaced([]byte(r.cells[0].text), s.given.marker))
	})
	if err := s.findFooter(); err != nil {
		return err
	}
	end := len(text)
	if len(s.footer) > 0 {
		end = s.footer[0].gapStart
	}
	if _, err := s.scanLines(text[:end], end, true); err != nil {
		return err
	}
	s.footerLines = countLineEnds(text[end:])
	for _, r := range s.footer {
		s.out.copyLines(text[end:r.start])
		s.out.replaceBareCRs(text[r.start:r.end], space) // an LF would make two rows of it
		end = r.end
	}
	s.out.copyLines(text[end:])
	return nil
}

// findFooter decides which rows of the tail are left out.
func (s *scanner) findFooter() error {
	c := closer{pattern: &s.layout.pattern, rows: s.rows}
	if s.ledger != nil {
		c.ledger = s.ledger.clone()
	}
	s.closing = c.find(s.tail)
	switch told := s.given.footerRows; {
	case told != nil && *told > len(s.tail) && s.rows > 0:
		return atLine(codeRecordLimit, s.line, "The rows that `footer_rows` names are longer together than the 1 MiB that closing rows may have.", "Remove them from the file.")
	case told != nil:
		s.footer = s.tail[max(len(s.tail)-*told, 0):]
	case !s.given.basic:
		s.footer = s.closing.rows
	}
	return nil
}

// tailLength is how many rows are held back.
func (s *scanner) tailLength() int {
	if told := s.given.footerRows; told != nil {
		return tailLines + 2**told
	}
	return tailLines
}

// mayEndInTotal looks at the end of a long file, to spare one without a total the adding up of its columns.
func (p *pass) mayEndInTotal(ctx context.Context) (bool, error) {
	if p.compression != report.Uncompressed || p.charset.converted() {
		return true, nil
	}
	length := min(p.src.Size(), peekBytes)
	body, err := p.src.Open(ctx, p.src.Size()-length, length)
	if err != nil {
		return false, fmt.Errorf("open the end of the file: %w", err)
	}
	defer body.Close()
	end, err := io.ReadAll(io.LimitReader(body, length))
	if err != nil {
		return false, fmt.Errorf("read the end of the file: %w", err)
	}
	return mentionsTotal(end) || !bytes.ContainsFunc(end, isSignificant), nil
}

// closingNotes says what was left out under the table, and what was kept that may not belong to it.
func (s *scanner) closingNotes() []string {
	var notes []string
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	found, n := s.closing.rows, int64(len(s.footer))
	switch {
	case n > 0 && s.given.footerRows != nil:
		note("%s at the end, from line %d, %s left out, as `footer_rows` says.", phrase.Counted(n, "row", "rows"), s.footer[0].line, phrase.Plural(n, "is", "are"))
	case n > 0:
		what := phrase.Plural(n, "is no row of the table, and is", "are no rows of the table, and are")
		if s.closing.total {
			what = phrase.Plural(n, "totals the rows above it, and is", "hold the total of the rows above them, and are")
		}
		note("%s %s left out. Set `footer_rows` to 0 to keep %s.", describe(s.footer), what, phrase.Plural(n, "it", "them"))
	}
	switch doubt := s.closing.doubt; {
	case len(found) > len(s.footer) && s.given.footerRows != nil:
		note("%s %s to close the table, and `footer_rows` would have to be %d to leave that out.",
			describe(found), phrase.Plural(int64(len(found)), "seems", "seem"), len(found))
	case len(found) > len(s.footer):
		note("%s %s to close the table, and would be counted with its rows. "+toFullDetection, describe(found), phrase.Plural(int64(len(found)), "seems", "seem"))
	case doubt != nil && s.given.footerRows == nil:
		note("The last row, %q on line %d, is kept. If it is a total or a remark, set `footer_rows` to %d.", doubt.summary(), doubt.line, len(found)+1)
	}
	if s.ledger == nil {
		return notes
	}
	if t := s.ledger.innerTotals(); t.count > 0 && (len(found) == 0 || t.lines[0] < found[0].line) {
		note("%s to be %s of other rows, and %s kept (%s). Leave %s out of any sum.", phrase.Counted(t.count, "row seems", "rows seem"),
			phrase.Plural(t.count, "a subtotal", "subtotals"), phrase.Plural(t.count, "is", "are"), t.where(), phrase.Plural(t.count, "it", "them"))
	}
	return notes
}

// describe starts a sentence about some rows.
func describe(rows []row) string {
	if len(rows) == 1 {
		return fmt.Sprintf("Line %d, %q,", rows[0].line, rows[0].summary())
	}
	return fmt.Sprintf("Lines %d to %d, starting with %q,", rows[0].line, rows[len(rows)-1].line, rows[0].summary())
}
