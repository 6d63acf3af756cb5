package trino

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	driver "github.com/trinodb/trino-go-client/trino"

	"github.com/tablemount/tablemount/shared/refusal"
)

// Value is one value of a result, with nothing rounded.
type Value struct {
	Null bool
	// Text is a scalar as the engine writes it, with bytes in base64.
	Text string
	// Items are an ARRAY's elements, a ROW's fields, or a MAP's keys and values in turn.
	Items []Value
}

// Sink takes a whole result. An error from it ends the query.
type Sink interface {
	Start(columns []Field) error
	// Row must not keep the slice.
	Row(values []Value) error
}

// Drain runs a caller's statement into a sink. It returns nil only when the sink has had every row.
func (c *Client) Drain(ctx context.Context, statement string, sink Sink) error {
	return c.read(ctx, statement, func(columns []engineColumn) error {
		fields := make([]Field, len(columns))
		for i, column := range columns {
			fields[i] = Field{Name: column.Name, Type: column.TypeSignature.inLowerCase()}
			if fields[i].Type.holds(hasNestedKeys) {
				return refusal.New(refusal.BadRequest, CodeUnexportable,
					fmt.Sprintf("The column %q holds a MAP with nested keys, which cannot be fetched exactly.", column.Name), "In the query, pass it to map_entries.")
			}
		}
		return sink.Start(fields)
	}, sink.Row)
}

// CodeUnexportable refuses a result with a value that its file could not hold exactly.
const CodeUnexportable refusal.Code = "unexportable_value"

// hasNestedKeys knows the one type that the protocol changes: it sends every key as text.
func hasNestedKeys(t DataType) bool { return t.Base == "MAP" && t.Fields[0].Type.Nested() }

// read decodes the result of a caller's statement. What the engine finds wrong with the statement comes back as a refusal.
func (c *Client) read(ctx context.Context, statement string, start func([]engineColumn) error, each func([]Value) error) error {
	ctx, description := describing(ctx)
	rows, err := c.db.QueryContext(ctx, withoutSemicolon(statement))
	if err != nil {
		return callersError(err)
	}
	defer rows.Close()
	if _, err := rows.Columns(); err != nil {
		return callersError(err)
	}
	columns := description.found()
	raw, targets, row := make([]any, len(columns)), make([]any, len(columns)), make([]Value, len(columns))
	for i := range raw {
		targets[i] = &raw[i]
	}
	for err = start(columns); err == nil && rows.Next(); {
		if err = rows.Scan(targets...); err != nil {
			break
		}
		for i := range raw {
			row[i] = exactValue(raw[i], columns[i].TypeSignature.DataType)
		}
		err = each(row)
	}
	return callersError(cmp.Or(err, rows.Err(), ctx.Err())) // to the driver, a cancelled query can look like one that ended
}

// withoutSemicolon drops the one with which people end a statement, and which the engine rejects.
func withoutSemicolon(statement string) string { return strings.TrimRight(statement, "; \t\r\n") }

// exactValue takes both the driver's Go types and the raw JSON values that it leaves inside a list or a map.
func exactValue(value any, t DataType) (exact Value) {
	switch v := value.(type) {
	case nil:
		exact.Null = true
	case driver.Row:
		for i, f := range t.Fields {
			exact.Items = append(exact.Items, exactValue(v.Value(i), f.Type))
		}
	case []any:
		for _, element := range v {
			exact.Items = append(exact.Items, exactValue(element, t.Fields[0].Type))
		}
	case map[string]any:
		if !t.Nested() { // a BingTile
			return Value{Text: scalarText(v)}
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			exact.Items = append(exact.Items, Value{Text: key}, exactValue(v[key], t.Fields[1].Type))
		}
	default:
		exact.Text = scalarText(v)
	}
	return exact
}

func scalarText(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return floatText(v)
	case []byte:
		return base64.StdEncoding.EncodeToString(v)
	}
	text, _ := json.Marshal(value) // the rest came from JSON
	return string(text)
}

// floatText always has a fraction or an exponent, so that no reader takes the number for an integer.
func floatText(v float64) string {
	if math.IsInf(v, 0) {
		return strings.TrimPrefix(fmt.Sprint(v), "+") + "inity"
	}
	format := byte('f')
	if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1e15) {
		format = 'e'
	}
	text := strconv.FormatFloat(v, format, -1, 64)
	if !strings.ContainsAny(text, ".eN") {
		text += ".0"
	}
	return text
}
