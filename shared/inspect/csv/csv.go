// Package csv inspects, types and repairs delimited text, for an engine that reads it line by line.
//
// A pass decodes the text (encoding.go), detects its layout from the first records
// (detect.go), and scans every record (scan.go). Records that follow RFC 4180 on one
// line, which the engine reads exactly, are checked 64 bytes at a time (regular.go).
// Any other is parsed (parser.go) and compared with a model of the engine (engine.go).
// A workbook's sheet comes in as records (sheet.go), and a second pass writes a copy (copy.go).
// The last lines are held back (tail.go), until it is known which of them close the table (closing.go).
package csv

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/tablemount/tablemount/shared/inspect/internal/blocks"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	// headBytes is how much text detection sees. Every record is checked against what it decides.
	headBytes = 1 << 20
	// blockBytes is how much text is read and scanned at a time.
	blockBytes = 256 << 10
)

// Inspect reads the whole file and reports the table that it would make, with every
// column VARCHAR. What is wrong with the file is in the report's Problems. An error
// is a refusal of opts.Overrides, or else the source's or the context's.
func Inspect(ctx context.Context, src report.Source, opts report.Options) (report.Report, error) {
	p, err := newPass(src, opts)
	if err != nil {
		return report.Report{}, err
	}
	return p.inspect(ctx)
}

// pass is one reading of a file, from its first byte, in one encoding.
type pass struct {
	src     report.Source
	given   overrides
	limits  report.Limits
	profile bool
	tidy    bool
	copying bool
	// keptLF and keptCR are as in the parser.
	keptLF, keptCR string
	// sheet is read in place of src, and sink takes the rows of a second pass.
	sheet *sheet
	sink  *caster

	// No result but the samples depends on these two, and the fuzz test varies them.
	block      int
	parsedRows int64
	// keptRows is how many first rows the report has.
	keptRows int64

	charset      charset
	compression  report.Compression
	scanner      *scanner
	window       window
	firstNotUTF8 int64 // the line that ended a first pass
}

func newPass(src report.Source, opts report.Options) (*pass, error) {
	given, err := parseOverrides(opts.Overrides, src.Name())
	if err != nil {
		return nil, err
	}
	if opts.Limits == (report.Limits{}) {
		opts.Limits = report.DefaultLimits()
	}
	given.before = opts.Header
	p := &pass{
		src: src, given: given, limits: opts.Limits, profile: opts.Profile || opts.Tidy || given.nulls != nil, tidy: opts.Tidy,
		copying: opts.Copying != report.NeverCopy, block: blockBytes, parsedRows: sampledRows, keptRows: firstRowsCount,
	}
	if mark := opts.BreakMark; p.copying { //nolint:staticcheck // it was released
		p.keptLF, p.keptCR = "\n", "\r"
	} else if mark != "" {
		p.keptLF, p.keptCR = mark+"n", mark+"r"
	}
	return p, nil
}

// inspect tries UTF-8 first, even when another encoding is named, so that a
// repaired file is never converted twice. It starts over at a byte that is not UTF-8.
func (p *pass) inspect(ctx context.Context) (report.Report, error) {
	p.charset = firstCharset(p.given.charset)
	preview := &prefix{}
	err := p.run(ctx, newRewriter(preview))
	if bad, ok := errors.AsType[*badText](err); ok && bad.flaw == undecodable && p.charset.origin == assumed {
		p.charset, p.firstNotUTF8, preview = secondCharset(p.given.charset), bad.line, &prefix{}
		err = p.run(ctx, newRewriter(preview))
	}
	if bad, ok := errors.AsType[*badText](err); ok {
		return p.refused(bad.refusal(p.charset)), nil
	}
	if refused := refusal.In(err); refused != nil {
		return p.refused(refused), nil
	}
	if err != nil {
		return report.Report{}, err
	}
	return p.report(preview.text), nil
}

// run scans the file, and sends what a repair would make of it to out.
func (p *pass) run(ctx context.Context, out *rewriter) error {
	if p.sheet != nil {
		return p.runSheet(ctx, out)
	}
	stream, err := text.OpenFor(ctx, p.src, p.limits, p.copying)
	if err != nil {
		return err
	}
	defer stream.Close()
	p.compression = stream.Compression

	decoded, err := p.charset.open(stream)
	if err != nil {
		return err
	}
	head, err := io.ReadAll(io.LimitReader(decoded, headBytes))
	if err != nil {
		return placed(err, 1, head)
	}
	var all io.Reader = bytes.NewReader(head)
	if len(head) == headBytes {
		ahead := blocks.ReadAhead(ctx, decoded, 4, p.block)
		defer ahead.Stop()
		all = io.MultiReader(all, ahead)
	}
	p.scanner = p.newScanner(detect(head, p.given), out)
	addsUp := p.sink == nil && (len(head) < headBytes || p.scanner.layout.hasLabels)
	if !addsUp && p.sink == nil {
		if addsUp, err = p.mayEndInTotal(ctx); err != nil {
			return err
		}
	}
	if addsUp {
		p.scanner.ledger = newLedger(&p.scanner.layout.pattern)
	}
	p.window.start(all, min(p.block, len(head)+1), p.limits.RecordBytes)
	return p.scanner.scan(&p.window)
}

// prefix keeps as much of what is written to it as detection would see.
type prefix struct{ text []byte }

func (p *prefix) Write(b []byte) (int, error) {
	p.text = append(p.text, b[:min(len(b), headBytes-len(p.text))]...)
	return len(b), nil
}
