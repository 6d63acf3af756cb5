package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

const (
	firstRowsCount = 8
	firstRowsBytes = 256 << 10
	castPatience   = 10 * time.Second
)

// Shown is a dry run with the first rows that the table would have. A Parquet file has none, since only its footer is ever read.
type Shown struct {
	Preview
	Rows [][]json.RawMessage `json:"rows"`
	// AsWritten is set when the engine could not be asked, so that typed cells are still the file's text.
	AsWritten bool `json:"as_written"`
}

// Show is Inspect for a person to look at. It is of use without the rows, so it does not fail for their sake.
func (p Previews) Show(ctx context.Context, caller auth.Caller, ref files.Ref, req PreviewRequest) (shown Shown, err error) {
	if shown.Preview, err = p.Inspect(ctx, caller, ref, req); err != nil {
		return shown, err
	}
	shown.Rows, err = p.firstRows(ctx, caller, ref, shown.Preview, req.Options.Encoding)
	if err == nil && shown.Format == report.CSV {
		err = p.cast(ctx, caller, req.Connection, &shown)
	}
	if err != nil && refusal.In(err) == nil {
		p.tables.Log.WarnContext(ctx, "left out of a page", "what", "first rows", "error", err)
	}
	return shown, ctx.Err()
}

// cast has the engine give the cells their types, by the expressions that the view would have.
func (p Previews) cast(ctx context.Context, caller auth.Caller, connection string, shown *Shown) error {
	shown.AsWritten = len(shown.Rows) > 0 && slices.ContainsFunc(shown.Columns, trino.IsConverted)
	if !shown.AsWritten {
		return nil
	}
	reader, err := p.tables.Grants().Reader(caller, p.connection(caller, connection))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, castPatience)
	defer cancel()
	err = reader.CastCells(ctx, shown.Columns, shown.Rows)
	shown.AsWritten = err != nil
	return err
}

// firstRows returns a cell for each of the preview's columns. Of JSON lines it reads the start again.
func (p Previews) firstRows(ctx context.Context, caller auth.Caller, ref files.Ref, preview Preview, encoding string) (rows [][]json.RawMessage, err error) {
	for _, texts := range preview.FirstRows {
		row := slices.Repeat([]json.RawMessage{json.RawMessage(`""`)}, len(preview.Columns))
		for i, text := range texts[:min(len(texts), len(row))] {
			row[i], _ = json.Marshal(text) // text always encodes
		}
		rows = append(rows, row)
	}
	if len(preview.Columns) == 0 || preview.Format != report.JSONLines {
		return rows, nil
	}
	err = p.contents.readText(ctx, caller, ref, preview.Version, encoding, func(decoded io.Reader) error {
		start, err := io.ReadAll(io.LimitReader(decoded, firstRowsBytes))
		rows = firstRecords(start, preview.Columns)
		return err
	})
	return rows, err
}

// firstRecords reads JSON objects, on their own or in an array, up to the first that is not whole.
func firstRecords(start []byte, columns []report.Column) (rows [][]json.RawMessage) {
	decoder := json.NewDecoder(bytes.NewReader(start))
	if bytes.HasPrefix(bytes.TrimSpace(start), []byte("[")) {
		_, _ = decoder.Token() // the bracket that was just seen
	}
	for len(rows) < firstRowsCount {
		var object map[string]json.RawMessage
		if decoder.Decode(&object) != nil {
			break
		}
		row := slices.Repeat([]json.RawMessage{json.RawMessage("null")}, len(columns))
		for key, value := range object {
			name := report.FoldName(key)
			if i := slices.IndexFunc(columns, func(c report.Column) bool { return c.Name == name }); i >= 0 {
				row[i] = value
			}
		}
		rows = append(rows, row)
	}
	return rows
}
