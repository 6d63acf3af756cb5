package columnar

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/tablemount/tablemount/shared/internal/sqltype"
)

const microsPerDay = 24 * 60 * 60 * 1e6

var errInexact = errors.New("a DOUBLE would change the number")

// converter returns what makes a value of one scalar type the same value of a leaf's.
func converter(from sqltype.DataType, to *shape) func(parquet.Value) (parquet.Value, error) {
	decimals := from.Base == "DECIMAL" && to.Base == "DECIMAL"
	switch {
	case from.Base == "DATE" && to.Base == "TIMESTAMP":
		return func(v parquet.Value) (parquet.Value, error) {
			return parquet.Int64Value(int64(v.Int32()) * microsPerDay), nil
		}
	case from.Base == "TIMESTAMP" && to.Base == "DATE":
		return func(v parquet.Value) (parquet.Value, error) { return int32Value(v.Int64() / microsPerDay), nil }
	case from.Base == "REAL" && to.Base == "DOUBLE":
		return func(v parquet.Value) (parquet.Value, error) { return parquet.DoubleValue(float64(v.Float())), nil }
	case from.Base == to.Base && !decimals:
		return func(v parquet.Value) (parquet.Value, error) { return v, nil }
	}
	short := decimals && from.Scale == to.Scale && to.Precision <= sqltype.ShortDecimal && !to.narrow
	return func(v parquet.Value) (parquet.Value, error) {
		if short && v.Kind() == parquet.Int64 {
			return v, nil
		}
		text := spell(from, v)
		converted, err := to.convert(text)
		if err == nil && to.Base == "DOUBLE" && !isNumber(converted.Double(), text) {
			err = errInexact
		}
		return converted, err
	}
}

// isNumber reports whether a DOUBLE is written as the number that a text is.
func isNumber(f float64, text string) bool {
	const alwaysKept = 15
	if len(text) <= alwaysKept {
		return true
	}
	written, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'f', -1, 64))
	exact, _ := new(big.Rat).SetString(text)
	return written.Cmp(exact) == 0
}

// spell returns a scalar as text.
func spell(t sqltype.DataType, v parquet.Value) string {
	switch t.Base {
	case "DECIMAL":
		return spellDecimal(v, t.Scale)
	case "DATE":
		return time.Unix(int64(v.Int32())*microsPerDay/1e6, 0).UTC().Format(time.DateOnly)
	case "TIMESTAMP":
		return time.UnixMicro(v.Int64()).UTC().Format(time.DateTime + ".999999")
	case "REAL":
		return spellFloat(float64(v.Float()), 32)
	case "DOUBLE":
		return spellFloat(v.Double(), 64)
	}
	return v.String()
}

func spellFloat(f float64, bits int) string {
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.FormatFloat(f, 'e', -1, bits)
	}
	return strconv.FormatFloat(f, 'f', -1, bits)
}

func spellDecimal(v parquet.Value, scale int) string {
	text := v.String()
	if v.Kind() != parquet.Int32 && v.Kind() != parquet.Int64 {
		stored := v.ByteArray()
		n := new(big.Int).SetBytes(stored)
		if len(stored) > 0 && stored[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(stored))))
		}
		text = n.String()
	}
	if scale == 0 {
		return text
	}
	digits := strings.TrimPrefix(text, "-")
	sign := text[:len(text)-len(digits)]
	digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
	return sign + digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
}
