package csv

import (
	"context"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

// FirstRows returns up to limit rows of width cells from a short start of a file, read in a dialect.
//
// Deprecated: a report has the first rows of its file.
func FirstRows(ctx context.Context, start report.Source, dialect report.Dialect, width, limit int) ([][]string, error) {
	p, err := newPass(start, report.Options{Overrides: report.Overrides{
		Delimiter: dialect.Delimiter, Quote: dialect.Quote, HeaderRow: dialect.HeaderRow, HeaderRows: dialect.HeaderRows, NoHeader: &dialect.NoHeader,
		FooterRows: new(0), // the end of a start is not the file's
	}})
	if err != nil {
		return nil, err
	}
	p.keptRows, p.parsedRows = int64(limit), int64(limit)
	if _, err := p.inspect(ctx); err != nil || p.scanner == nil {
		return nil, err
	}
	rows := p.scanner.firstRows
	for i, cells := range rows {
		rows[i] = make([]string, width)
		copy(rows[i], cells)
	}
	return rows, nil
}
