package columnar

import (
	"encoding/base64"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"

	"github.com/tablemount/tablemount/shared/internal/sqltype"
)

// conversion reads a scalar's text as a Parquet value.
type conversion func(text string) (parquet.Value, error)

// leafOf stores a scalar under its own type where a table reads that back exactly, and otherwise as text.
func leafOf(t sqltype.DataType, topLevel bool) (parquet.Node, conversion) {
	if node, convert := typedLeaf(t, topLevel); convert != nil {
		return node, convert
	}
	return Bytes(parquet.String()), func(text string) (parquet.Value, error) { return parquet.ByteArrayValue([]byte(text)), nil }
}

// IsTyped reports whether a column of scalars is stored under its own type, and not as text.
func IsTyped(t sqltype.DataType) bool {
	_, convert := typedLeaf(t, true)
	return convert != nil
}

var integerBits = map[string]int{"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32}

func typedLeaf(t sqltype.DataType, topLevel bool) (parquet.Node, conversion) {
	switch {
	case t.Base == "BOOLEAN":
		return parquet.Leaf(parquet.BooleanType), parsed(strconv.ParseBool, parquet.BooleanValue)
	case integerBits[t.Base] > 0:
		return parquet.Int(integerBits[t.Base]), parsed(parseInteger(0), int32Value)
	case t.Base == "BIGINT":
		return parquet.Int(64), parsed(parseInteger(0), parquet.Int64Value)
	case t.Base == "REAL":
		return parquet.Leaf(parquet.FloatType), parsed(parseFloat(32), func(f float64) parquet.Value { return parquet.FloatValue(float32(f)) })
	case t.Base == "DOUBLE":
		return parquet.Leaf(parquet.DoubleType), parsed(parseFloat(64), parquet.DoubleValue)
	case t.Base == "DECIMAL":
		return decimalLeaf(t)
	case t.Base == "VARBINARY":
		return Bytes(parquet.Leaf(parquet.ByteArrayType)), parsed(base64.StdEncoding.DecodeString, parquet.ByteArrayValue)
	case t.Base == "DATE":
		return parquet.Date(), parsed(parseTime(time.DateOnly), func(day time.Time) parquet.Value { return int32Value(day.Unix() / 86400) })
	case t.Base == "TIMESTAMP" && t.Precision <= 6:
		return parquet.TimestampAdjusted(parquet.Microsecond, false),
			parsed(parseTime(time.DateTime), func(at time.Time) parquet.Value { return parquet.Int64Value(at.UnixMicro()) })
	case t.Base == "UUID" && topLevel:
		return parquet.UUID(), parsed(uuid.Parse, func(id uuid.UUID) parquet.Value { return parquet.FixedLenByteArrayValue(id[:]) })
	}
	return nil, nil
}

func parsed[T any](parse func(string) (T, error), store func(T) parquet.Value) conversion {
	return func(text string) (parquet.Value, error) {
		value, err := parse(text)
		return store(value), err
	}
}

func int32Value(n int64) parquet.Value { return parquet.Int32Value(int32(n)) }

// unscaled returns the digits of a number times ten to the scale. Decimals beyond that stay, so that it does not parse.
func unscaled(text string, scale int) string {
	whole, fraction, _ := strings.Cut(text, ".")
	if fraction = strings.TrimRight(fraction, "0"); len(fraction) > scale {
		return text
	}
	return whole + fraction + strings.Repeat("0", scale-len(fraction))
}

func parseInteger(scale int) func(string) (int64, error) {
	return func(text string) (int64, error) { return strconv.ParseInt(unscaled(text, scale), 10, 64) }
}

func parseFloat(bits int) func(string) (float64, error) {
	return func(text string) (float64, error) { return strconv.ParseFloat(text, bits) }
}

func parseTime(layout string) func(string) (time.Time, error) {
	return func(text string) (time.Time, error) { return time.Parse(layout, text) }
}

const wideDecimalBytes = 16

func decimalLeaf(t sqltype.DataType) (parquet.Node, conversion) {
	switch {
	case t.Precision <= 9:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int32Type), parsed(parseInteger(t.Scale), int32Value)
	case t.Precision <= sqltype.ShortDecimal:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int64Type), parsed(parseInteger(t.Scale), parquet.Int64Value)
	}
	return parquet.Decimal(t.Scale, t.Precision, parquet.FixedLenByteArrayType(wideDecimalBytes)), parsed(parseWideDecimal(t.Scale), parquet.FixedLenByteArrayValue)
}

// parseWideDecimal returns the unscaled value in big-endian two's complement.
func parseWideDecimal(scale int) func(string) ([]byte, error) {
	return func(text string) ([]byte, error) {
		n, ok := new(big.Int).SetString(unscaled(text, scale), 10)
		if !ok {
			return nil, fmt.Errorf("%q is no decimal", text)
		}
		if n.Sign() < 0 {
			n.Add(n, new(big.Int).Lsh(big.NewInt(1), 8*wideDecimalBytes))
		}
		return n.FillBytes(make([]byte, wideDecimalBytes)), nil
	}
}
