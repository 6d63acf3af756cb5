package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/csv"
	"github.com/tablemount/tablemount/shared/inspect/report"
)

const (
	firstRowsCount = 8
	firstRowsBytes = 256 << 10
)

// FirstRows returns a few rows of a previewed CSV or JSON-lines file, one cell for each of the preview's
// columns. It reads only the start of the file. A Parquet file has none, since only its footer is ever read.
func (p Previews) FirstRows(ctx context.Context, caller auth.Caller, ref files.Ref, preview Preview, encoding string) (rows [][]string, err error) {
	if len(preview.Columns) == 0 || preview.Format == report.Parquet {
		return nil, nil
	}
	if preview.Dialect != nil {
		encoding = preview.Dialect.Encoding
	}
	err = p.contents.readText(ctx, caller, ref, preview.Version, encoding, func(decoded io.Reader) error {
		start, err := io.ReadAll(io.LimitReader(decoded, firstRowsBytes))
		if err != nil {
			return err
		}
		if len(start) == firstRowsBytes { // a line that was cut would look like a short row
			start = start[:bytes.LastIndexAny(start, "\r\n")+1]
		}
		if preview.Dialect == nil {
			rows = firstRecords(start, preview.Columns)
			return nil
		}
		rows, err = csv.FirstRows(ctx, inspect.Bytes("start.csv", start), *preview.Dialect, len(preview.Columns), firstRowsCount)
		return err
	})
	return rows, err
}

// firstRecords reads JSON objects, on their own or in an array, up to the first that is not whole.
func firstRecords(start []byte, columns []report.Column) (rows [][]string) {
	decoder := json.NewDecoder(bytes.NewReader(start))
	if bytes.HasPrefix(bytes.TrimSpace(start), []byte("[")) {
		_, _ = decoder.Token() // the bracket that was just seen
	}
	for len(rows) < firstRowsCount {
		var object map[string]json.RawMessage
		if decoder.Decode(&object) != nil {
			break
		}
		row := make([]string, len(columns))
		for key, value := range object {
			name := report.FoldName(key)
			i := slices.IndexFunc(columns, func(c report.Column) bool { return c.Name == name })
			if i >= 0 && json.Unmarshal(value, &row[i]) != nil {
				row[i] = string(value)
			}
		}
		rows = append(rows, row)
	}
	return rows
}
