package registry

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

const castPatience = 10 * time.Second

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
	if shown.Rows = firstRows(shown.Report); shown.Format.HasCells() {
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

// firstRows returns a cell for each of the report's columns.
func firstRows(rep report.Report) (rows [][]json.RawMessage) {
	for _, texts := range rep.FirstRows {
		row := slices.Repeat([]json.RawMessage{json.RawMessage(`""`)}, len(rep.Columns))
		for i, text := range texts[:min(len(texts), len(row))] {
			row[i], _ = json.Marshal(text) // text always encodes
		}
		rows = append(rows, row)
	}
	for _, text := range rep.FirstRecords {
		var object map[string]json.RawMessage
		if len(rep.Columns) == 0 || json.Unmarshal([]byte(text), &object) != nil {
			break
		}
		row := slices.Repeat([]json.RawMessage{json.RawMessage("null")}, len(rep.Columns))
		for key, value := range object {
			name := report.FoldName(key)
			if i := slices.IndexFunc(rep.Columns, func(c report.Column) bool { return c.Name == name }); i >= 0 {
				if row[i] = value; slices.Contains(rep.Columns[i].JSONText, name) && string(value) != "null" {
					compact, _ := json.Marshal(value) // it was just decoded
					row[i], _ = json.Marshal(string(compact))
				}
			}
		}
		rows = append(rows, row)
	}
	return rows
}
