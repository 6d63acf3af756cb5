package export

import (
	"errors"
	"io"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/tablemount/tablemount/shared/internal/columnar"
	"github.com/tablemount/tablemount/shared/internal/sqltype"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// parquetEncoder compresses with Snappy, which every engine reads.
type parquetEncoder struct {
	writer  *columnar.Writer
	columns []trino.Field
	values  []sqltype.Value
}

func newParquet(out io.Writer, columns []trino.Field) (encoder, error) {
	return &parquetEncoder{writer: columnar.NewWriter(out, &parquet.Snappy, storedType(trino.DataType{Fields: columns}).Fields), columns: columns}, nil
}

func storedType(t trino.DataType) sqltype.DataType {
	stored := sqltype.DataType{Base: t.Base, Precision: t.Precision, Scale: t.Scale}
	for _, field := range t.Fields {
		stored.Fields = append(stored.Fields, sqltype.Field{Name: field.Name, Type: storedType(field.Type)})
	}
	return stored
}

func appendStored(stored []sqltype.Value, values []trino.Value) []sqltype.Value {
	for _, v := range values {
		stored = append(stored, sqltype.Value{Null: v.Null, Text: v.Text, Items: appendStored(nil, v.Items)})
	}
	return stored
}

func (e *parquetEncoder) row(values []trino.Value) error {
	e.values = appendStored(e.values[:0], values)
	err := e.writer.Row(e.values)
	if _, farYear := errors.AsType[*time.ParseError](err); farYear {
		return refusal.New(refusal.BadRequest, trino.CodeUnexportable, "The result has a date or a timestamp outside the years 0 to 9999.",
			"In the query, CAST it to VARCHAR, or export CSV or JSON lines.")
	}
	return err
}

func (e *parquetEncoder) finish() ([]string, error) {
	asText := columnsHolding(e.columns, func(t trino.DataType) bool {
		return !columnar.IsTyped(storedType(t)) && !t.Nested() && !isText(t)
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
