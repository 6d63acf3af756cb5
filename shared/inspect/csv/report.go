package csv

import (
	"fmt"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// refused reports a file whose reading stopped at r.
func (p *pass) refused(r *refusal.Refusal) report.Report {
	return report.Report{
		Format: report.CSV, Compression: p.compression,
		Columns: []report.Column{}, Notes: []string{}, Problems: []refusal.Refusal{*r},
	}
}

// report describes a file that was read to its end. The preview is the start of its repaired text.
func (p *pass) report(preview []byte) report.Report {
	s := p.scanner
	rep := report.Report{
		Format: report.CSV, Compression: p.compression,
		Dialect: &report.Dialect{
			Delimiter: string(s.layout.delimiter), Quote: string(s.layout.quote),
			Encoding: p.charset.name, NoHeader: s.layout.noHeader, FooterRows: len(s.footer),
		},
		Columns: make([]report.Column, s.width), RowCount: s.rows, CellBytes: s.cellBytes,
		CSVRows: report.CSVRows{Skip: s.skip, Witnesses: s.filterColumns(), Filler: s.filler.count > 0, Footer: s.footerLines},
		Notes:   append([]string{}, s.layout.notes...),

		DecimalMark: p.given.decimalMark, DateOrder: p.given.dateOrder, FirstRowDiffers: s.layout.firstRowDiffers,
		Tidy: p.tidy, Header: report.HeaderShape{RowNames: s.layout.rowNames, Names: s.layout.names}, FirstRows: s.firstRows,
	}
	comments, confused := s.comments.rowsFilter(s.width)
	rep.CSVRows.Comments = comments
	if last := s.line - 1; p.window.unended && len(s.footer) == 0 && s.short.count == 1 && s.short.lines[0] == last {
		rep.CutAt = last
		rep.Notes = append(rep.Notes, rep.CutShort()+" It may have been cut short.")
	}
	if p.tidy {
		rep.CellBytes -= s.wrapped.lostBytes
	}
	if rows := len(s.header); rows > 1 {
		rep.Dialect.HeaderRows = rows
	}
	if p.given.headerRows == 0 && !p.given.basic && (s.rows > 0 || len(s.header) > 1) {
		rep.Header.Rows = len(s.header)
	}
	names, used := columnNames(s.headings, s.margin), s.usedWidth()
	for i, name := range names {
		rep.Columns[i] = report.Column{Name: name, Type: report.Varchar, Samples: s.samples[i], Heading: s.headings[i]}
		if s.evidence != nil {
			rep.Columns[i].Evidence = &s.evidence[i]
		}
	}
	if s.width > 0 {
		rep.Notes = append(rep.Notes, s.scanNotes()...)
	}
	if !s.layout.noHeader {
		rep.Dialect.HeaderRow = int(s.firstLine)
		rep.Notes = append(rep.Notes, renameNotes(s.headings[:used], names)...)
	}
	if given := p.given.charset; given != nil && given.name != p.charset.name {
		rep.Notes = append(rep.Notes, fmt.Sprintf("The text is %s, so it is not read as %s.", p.charset.name, given.name))
	}
	if gave := s.converted.phrase(); gave != "" {
		rep.Converted = fmt.Sprintf("Read as %s, the text has %s.", p.charset.name, gave)
		rep.Notes = append(rep.Notes, rep.Converted+" If that is garbled, set `encoding`.")
	}
	s.tidyText(&rep)
	rep.Problems = append([]refusal.Refusal{}, p.problems(rep.Columns, preview)...)
	if p.copying {
		rep.Copier, rep.OnlyAsCopy = p.copier(), confused > 0 || len(p.defects(rep.Columns)) > 0
	}
	if used < s.width {
		rep.Columns, rep.CSVRows.Unused = rep.Columns[:used], rep.Columns[used:]
	}
	return rep
}

// filterColumns returns the columns that the view tests for a blank row. A file without one
// needs no test, which would make every query plan for longer and decode every column.
func (s *scanner) filterColumns() []int {
	if s.blank.count+s.filler.count == 0 {
		return nil
	}
	if s.witnesses == nil {
		return everyColumn(s.width)
	}
	var columns []int
	for i, witness := range s.witnesses {
		if witness {
			columns = append(columns, i)
		}
	}
	return columns
}

func everyColumn(width int) []int {
	columns := make([]int, width)
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// unfilterable reports whether the view cannot leave the blank rows out.
func (s *scanner) unfilterable() bool { return len(s.filterColumns()) > report.MaxFilterColumns }
