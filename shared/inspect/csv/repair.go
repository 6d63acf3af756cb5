package csv

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

// Repair writes the file's corrected text to w, uncompressed and in UTF-8. The summary
// is a clause such as "put 94 rows back onto one line", and is empty for a clean file.
// A file that a repair cannot put right is refused before anything is written.
func Repair(ctx context.Context, w io.Writer, src report.Source, opts report.Options) (summary string, err error) {
	opts.Profile = false
	p, err := newPass(src, opts)
	if err != nil {
		return "", err
	}
	return p.repair(ctx, w)
}

// repair inspects first, because the first byte written can depend on the last byte of the file.
func (p *pass) repair(ctx context.Context, w io.Writer) (string, error) {
	rep, err := p.inspect(ctx)
	if err != nil {
		return "", err
	}
	if refused := rep.Refusal(); refused != nil && !refused.Repairable {
		return "", refused
	}
	summary := p.summary(p.defects(rep.Columns))
	buffered := bufio.NewWriterSize(w, blockBytes)
	out := newRewriter(buffered)
	out.dropBlankRows = p.scanner.unfilterable()
	if err := p.run(ctx, out); err != nil {
		return "", err
	}
	if err := buffered.Flush(); err != nil {
		return "", fmt.Errorf("write the repaired text: %w", err)
	}
	return summary, nil
}

func (p *pass) summary(defects []defect) string {
	if len(defects) == 0 {
		return ""
	}
	var changes []string
	for _, d := range defects {
		changes = append(changes, d.change)
	}
	if p.scanner.brokenHeader {
		changes = append(changes, "put the header onto one line")
	}
	if p.scanner.out.endedLines {
		changes = append(changes, "ended its lines with a newline instead of a carriage return")
	}
	return sentenceList(changes)
}

// rewriter produces the repaired text: sound lines as they are, and the others written anew.
// An inspection runs it too, to know that a repair it offers will succeed.
type rewriter struct {
	w             io.Writer
	dropBlankRows bool

	size       int64
	endedLines bool  // a bare CR became an LF
	overgrown  tally // records that quoting takes past the limit
	pending    []byte
	err        error
}

func newRewriter(w io.Writer) *rewriter { return &rewriter{w: w} }

func (r *rewriter) write(text []byte) {
	if r.size == 0 && bytes.HasPrefix(text, []byte(byteOrderMark)) {
		r.size += int64(len(byteOrderMark))
		r.write([]byte(byteOrderMark)) // or the text's own U+FEFF would be dropped as one
	}
	r.size += int64(len(text))
	if r.err != nil {
		return
	}
	if _, err := r.w.Write(text); err != nil {
		r.err = fmt.Errorf("write the repaired text: %w", err)
	}
}

var lineFeed, space = []byte("\n"), []byte(" ")

// copyLines copies whole lines, with an LF in place of each bare CR.
func (r *rewriter) copyLines(text []byte) {
	if r.replaceBareCRs(text, lineFeed) {
		r.endedLines = true
	}
}

// replaceBareCRs copies text, and reports whether it had any.
func (r *rewriter) replaceBareCRs(text, with []byte) bool {
	start := 0
	for at := 0; ; {
		skipped := bytes.IndexByte(text[at:], '\r')
		if skipped < 0 {
			break
		}
		if at += skipped + 1; at == len(text) || text[at] != '\n' {
			r.write(text[start : at-1])
			r.write(with)
			start = at
		}
	}
	r.write(text[start:])
	return start > 0
}

// writeRecord writes the parser's record as RFC 4180 has it. A cell that was quoted stays so.
func (r *rewriter) writeRecord(p *parser, ending []byte, line int64, limit int) {
	before := r.size
	for i, c := range p.cells {
		if i > 0 {
			r.pending = append(r.pending, p.delimiter)
		}
		quoted := c.quoted || c.stray || bytes.IndexByte(c.value, p.delimiter) >= 0
		if quoted {
			r.pending = append(r.pending, p.quote)
		}
		for _, b := range c.value {
			if r.pending = append(r.pending, b); b == p.quote {
				r.pending = append(r.pending, b)
			}
			if len(r.pending) >= blockBytes {
				r.flush()
			}
		}
		if quoted {
			r.pending = append(r.pending, p.quote)
		}
	}
	if r.flush(); r.size-before > int64(limit) {
		r.overgrown.add(line)
	}
	r.copyLines(ending)
}

func (r *rewriter) flush() {
	r.write(r.pending)
	r.pending = r.pending[:0]
}
