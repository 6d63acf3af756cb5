package trino

import (
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // The driver looks up a value's zone by name, and Lambda has no zone files.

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
	rows, err := c.db.QueryContext(ctx, withoutSemicolon(statement))
	if err != nil {
		return callersError(err)
	}
	defer rows.Close()
	columns, err := exactColumns(rows)
	if err == nil {
		err = sink.Start(columns)
	}
	raw, targets, row := make([]any, len(columns)), make([]any, len(columns)), make([]Value, len(columns))
	for i := range raw {
		targets[i] = &raw[i]
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(targets...); err != nil {
			break
		}
		for i := range raw {
			row[i] = exactValue(raw[i], columns[i].Type)
		}
		err = sink.Row(row)
	}
	if err == nil {
		err = rows.Err()
	}
	if isUnparsedTime(err) {
		return inexact("The result has a date or a time outside the years 0 to 9999, or in an unknown zone.")
	}
	if err == nil {
		return ctx.Err() // to the driver, a cancelled query can look like one that ended
	}
	return callersError(err)
}

// isUnparsedTime knows both of the driver's complaints. It takes the sign of a far year for an offset's, and then the clock for a zone.
func isUnparsedTime(err error) bool {
	_, unparsed := errors.AsType[*time.ParseError](err)
	return unparsed || err != nil && strings.HasPrefix(err.Error(), "cannot load timezone")
}

func inexact(cause string) error {
	return refusal.New(refusal.BadRequest, "unexportable_value", cause, "In the query, CAST a date or a time to VARCHAR, and pass such a MAP to map_entries.")
}

func exactColumns(rows *sql.Rows) ([]Field, error) {
	types, err := rows.ColumnTypes()
	columns := make([]Field, len(types))
	for i, t := range types {
		columns[i] = Field{Name: t.Name(), Type: parseDataType(t.DatabaseTypeName())}
		if precision, scale, ok := t.DecimalSize(); ok {
			columns[i].Type.Precision, columns[i].Type.Scale = int(precision), int(scale)
		}
		if fault := columns[i].Type.fault(); fault != "" {
			return nil, inexact(fmt.Sprintf("The column %q holds %s, which cannot be fetched exactly.", t.Name(), fault))
		}
	}
	return columns, err
}

// fault names what the protocol or the driver would change in the type's values, or returns "".
func (t DataType) fault() string {
	switch {
	case strings.HasPrefix(t.Base, "TIME") && t.Precision > 9:
		return "times finer than a nanosecond"
	case t.Base == "MAP" && t.Fields[0].Type.Nested():
		return "a MAP with nested keys"
	}
	for _, f := range t.Fields {
		if fault := f.Type.fault(); fault != "" {
			return fault
		}
	}
	return ""
}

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
			return Value{Text: scalarText(v, t)}
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			exact.Items = append(exact.Items, Value{Text: key}, exactValue(v[key], t.Fields[1].Type))
		}
	default:
		exact.Text = scalarText(v, t)
	}
	return exact
}

func scalarText(value any, t DataType) string {
	switch v := value.(type) {
	case string:
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return floatText(v)
	case []byte:
		return base64.StdEncoding.EncodeToString(v)
	case time.Time:
		return timeText(v, t)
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

func timeText(v time.Time, t DataType) string {
	if t.Base == "DATE" {
		return v.Format(time.DateOnly)
	}
	layout, offset := time.TimeOnly, "-07:00"
	if strings.HasPrefix(t.Base, "TIMESTAMP") {
		layout, offset = time.DateTime, " -07:00"
	}
	if t.Precision > 0 {
		layout += "." + strings.Repeat("0", t.Precision)
	}
	switch zone := v.Location().String(); {
	case !strings.HasSuffix(t.Base, "WITH TIME ZONE"):
		return v.Format(layout)
	case zone == "" || zone == "Local" || !strings.HasPrefix(t.Base, "TIMESTAMP"):
		return v.Format(layout + offset)
	default:
		return v.Format(layout) + " " + zone
	}
}
