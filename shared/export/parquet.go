package export

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/tablemount/tablemount/shared/internal/columnar"
	"github.com/tablemount/tablemount/shared/trino"
)

// parquetEncoder compresses with Snappy, which every engine reads.
type parquetEncoder struct {
	writer  *columnar.Writer
	columns []trino.Field
}

func newParquet(out io.Writer, columns []trino.Field) (encoder, error) {
	return &parquetEncoder{writer: columnar.NewWriter(out, &parquet.Snappy, columns), columns: columns}, nil
}

func (e *parquetEncoder) row(values []trino.Value) error { return e.writer.Row(values) }

func (e *parquetEncoder) finish() ([]string, error) {
	asText := columnsHolding(e.columns, func(t trino.DataType) bool {
		return !columnar.IsTyped(t, true) && !t.Nested() && !isText(t)
	})
	for _, name := range columnsHolding(e.columns, holdsUUID) {
		if !slices.Contains(asText, name) {
			asText = append(asText, name)
		}
	}
	return noteOn(asText, "A table over Parquet has no type for some values in %s, so those are text, as the engine writes them. CAST restores them."),
		e.writer.Close()
}

func holdsUUID(t trino.DataType) bool {
	return slices.ContainsFunc(t.Fields, func(f trino.Field) bool { return f.Type.Base == "UUID" })
}
