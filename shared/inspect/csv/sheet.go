package csv

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/internal/xlsx"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// SheetReport is a sheet's table, and the numbers of its first and last rows there.
type SheetReport struct {
	report.Report
	First, Last int64
}

// InspectSheet finds the table in a workbook's rows as Inspect does in a CSV's records. A row's number is its line.
func InspectSheet(ctx context.Context, src report.Source, rows xlsx.Rows, opts report.Options) (SheetReport, error) {
	o := &opts.Overrides
	o.Delimiter, o.Quote, o.Encoding, o.Escape, o.Detection, o.Comment, o.ExtraColumns = "", "", "", "", "", report.NoComments, new(true)
	opts.Profile, opts.Copying = true, report.AlwaysCopy
	p, err := newPass(src, opts)
	if err != nil {
		return SheetReport{}, err
	}
	p.charset, p.sheet = charset{name: utf8Name}, &sheet{rows: rows, margin: -1}
	for err = errNarrowerMargin; errors.Is(err, errNarrowerMargin); {
		err = p.run(ctx, newRewriter(&prefix{}))
	}
	var found SheetReport
	switch refused := refusal.In(err); {
	case refused != nil:
		found.Report = p.refused(refused)
	case err != nil:
		return found, err
	default:
		found = SheetReport{Report: p.report(nil), First: p.scanner.firstLine + int64(len(p.scanner.header)), Last: p.scanner.line}
		found.Dialect.Delimiter, found.Dialect.Quote, found.Dialect.Encoding = "", "", ""
	}
	found.Format = report.XLSX
	return found, nil
}

// sheet is the rows of a workbook, as a pass reads them.
type sheet struct {
	rows xlsx.Rows
	// margin is how many empty columns stand left of the table, or -1 until the first rows have shown that.
	margin int
}

// errNarrowerMargin starts a pass over, because a later row of the table begins further left.
var errNarrowerMargin = errors.New("a row starts in the margin")

func indentOf(r xlsx.Row) int {
	return slices.IndexFunc(r.Cells, func(c xlsx.Cell) bool { return len(c.Text) > 0 })
}

// marginOf goes by the rows of several values, since a title may start further left.
func marginOf(rows []xlsx.Row) int {
	several := slices.DeleteFunc(slices.Clone(rows), func(r xlsx.Row) bool { return indentOf(r) == len(r.Cells)-1 })
	if len(several) > 0 {
		rows = several
	}
	if len(rows) == 0 {
		return 0
	}
	return indentOf(slices.MinFunc(rows, func(a, b xlsx.Row) int { return indentOf(a) - indentOf(b) }))
}

// sheetScan holds rows back: the first ones for detection, and then the last ones for the tail.
type sheetScan struct {
	*pass
	out       *rewriter
	held      []xlsx.Row
	heldBytes int
	started   bool
	// before is the number of the row above the held ones.
	before int64
}

func (p *pass) runSheet(ctx context.Context, out *rewriter) error {
	s := &sheetScan{pass: p, out: out}
	if err := p.sheet.rows(ctx, s.add); err != nil {
		return err
	}
	if !s.started {
		s.start(true)
	}
	return s.finish()
}

func sizeOf(r xlsx.Row) int {
	size := len(r.Cells)
	for _, c := range r.Cells {
		size += len(c.Text)
	}
	return size
}

func (s *sheetScan) add(r xlsx.Row) error {
	if r.Number < s.given.headerRow {
		return nil
	}
	s.held, s.heldBytes = append(s.held, r), s.heldBytes+sizeOf(r)
	if !s.started && (len(s.held) > maxPreambleRows+sampleRecords || s.heldBytes > headBytes) {
		s.start(false)
	}
	for s.started && len(s.held) > 0 && (len(s.held) > s.scanner.tailLength() || s.heldBytes > tailBytes) {
		if err := s.takeFirst(); err != nil {
			return err
		}
	}
	return nil
}

// start detects the layout from the held rows, which may be the whole sheet.
func (s *sheetScan) start(whole bool) {
	if s.started = true; s.sheet.margin < 0 {
		s.sheet.margin = marginOf(s.held)
		titles := s.detect(whole).skip
		s.sheet.margin = marginOf(slices.DeleteFunc(slices.Clone(s.held), func(r xlsx.Row) bool { return r.Number <= titles }))
	}
	if s.scanner = s.newScanner(s.detect(whole), s.out); s.sink == nil {
		s.scanner.ledger = newLedger(&s.scanner.layout.pattern)
	}
	s.scanner.skippedText, s.scanner.margin = s.given.headerRow > 0, s.sheet.margin
}

func (s *sheetScan) detect(whole bool) layout {
	width := 0
	for _, r := range s.held {
		width = max(width, len(r.Cells)-s.sheet.margin)
	}
	found := read(&sample{delimiter: ',', quote: '"', rows: s.sampled(width), whole: whole}, s.given)
	l := found.layout(max(s.given.headerRow, 1), s.given)
	l.notes = detectionNotes(found, nil, nil, s.given, 0)
	return l
}

// sampled returns the held rows to be judged, padded to one width as a spreadsheet saves a CSV.
func (s *sheetScan) sampled(width int) (rows []row) {
	sampler, above := newSampler(',', '"', s.given), s.before
	for _, r := range s.held {
		rec := s.recordOf(r, nil)
		if rec.isSpacer() {
			continue
		}
		rec.fields = max(rec.fields, width)
		rec.cells = append(rec.cells, make([]cell, rec.fields-len(rec.cells))...)[:min(rec.fields, sampleCells)]
		judged := sampler.rowOf(&rec)
		judged.line, judged.afterGap = r.Number, r.Number > max(above+1, s.given.headerRow)
		rows, above = append(rows, judged), r.Number
	}
	return rows
}

func (s *sheetScan) recordOf(r xlsx.Row, cells []cell) record {
	for _, c := range r.Cells[min(s.sheet.margin, indentOf(r)):] {
		if c.Kind == xlsx.Number && s.given.decimalMark == "," {
			c.Text = bytes.Replace(c.Text, []byte("."), []byte(","), 1)
		}
		if c.Kind == xlsx.Text && c.Text == nil {
			c.Text = []byte{}
		}
		cells = append(cells, cell{value: c.Text, quoted: c.Kind == xlsx.Text, failed: c.Kind == xlsx.Error})
	}
	return record{cells: cells, fields: len(cells), filled: len(cells), lines: 1}
}

// takeFirst hands the first held row to the scanner, unless it is a title.
func (s *sheetScan) takeFirst() error {
	r, scanner := s.held[0], s.scanner
	s.held, s.heldBytes, s.before = s.held[1:], s.heldBytes-sizeOf(r), r.Number
	if r.Number <= scanner.layout.skip {
		return nil
	}
	scanner.line, scanner.parser.record = r.Number, s.recordOf(r, scanner.parser.cells[:0])
	if indent := indentOf(r); indent < s.sheet.margin && s.sink == nil {
		s.sheet.margin = indent
		return errNarrowerMargin
	}
	return cmp.Or(scanner.takeParsed(nil), s.out.err)
}

// finish takes the held rows that are not the footer.
func (s *sheetScan) finish() (err error) {
	scanner := s.scanner
	for err == nil && len(s.held) > 0 && (scanner.inHeader() || len(s.held) > scanner.tailLength()) {
		err = s.takeFirst()
	}
	if scanner.tail = s.sampled(scanner.width); err == nil {
		err = scanner.findFooter()
	}
	for err == nil && len(s.held) > 0 && (len(scanner.footer) == 0 || s.held[0].Number < scanner.footer[0].line) {
		err = s.takeFirst()
	}
	return err
}
