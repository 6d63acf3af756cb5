package parquet

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/columnar"
)

// conversion is how a copy holds a leaf that the engine cannot read as it is. It is not given a NULL.
type conversion struct {
	primitive
	node    parquet.Node
	convert func(parquet.Value) parquet.Value
}

func toText(spell func(parquet.Value) string) conversion {
	return conversion{primitive{declared: report.Varchar}, columnar.Bytes(parquet.String()),
		func(v parquet.Value) parquet.Value { return parquet.ByteArrayValue([]byte(spell(v))) }}
}

var timeUnitLengths = map[string]time.Duration{"MILLIS": time.Millisecond, "MICROS": time.Microsecond, "NANOS": time.Nanosecond}

// conversionOf reports false for a leaf that needs none, and for one that has none.
func conversionOf(e *element, nested bool) (conversion, bool) {
	integer := e.physical == format.Int32 || e.physical == format.Int64
	fixed := e.physical == format.FixedLenByteArray
	switch p, known := primitiveOf(e); {
	case known && (p.physical == "" || !nested):
	case e.logical == "UNKNOWN":
		return toText(parquet.Value.String), true
	case e.logical == "TIME" && integer && e.unit != "":
		c := toText(func(v parquet.Value) string {
			return time.Time{}.Add(time.Duration(v.Int64()) * timeUnitLengths[e.unit]).Format("15:04:05.999999999")
		})
		if !nested {
			c.primitive = primitive{declared: report.Time, physical: report.Varchar}
		}
		return c, true
	case known && e.logical == "UUID":
		return toText(func(v parquet.Value) string { return uuid.UUID(v.ByteArray()).String() }), true
	case known && e.physical == format.Int32:
		return conversion{primitive{declared: p.declared}, parquet.Int(64), func(v parquet.Value) parquet.Value { return parquet.Int64Value(int64(v.Uint32())) }}, true
	case known:
		return conversion{primitive{declared: p.declared}, parquet.Decimal(0, 20, parquet.FixedLenByteArrayType(9)), func(v parquet.Value) parquet.Value {
			return parquet.FixedLenByteArrayValue(binary.BigEndian.AppendUint64([]byte{0}, v.Uint64()))
		}}, true
	case e.logical == "FLOAT16" && fixed && e.length == 2:
		return conversion{primitive{declared: report.Real}, parquet.Leaf(parquet.FloatType), widenHalf}, true
	case (e.logical == "" && fixed) || e.logical == "BSON" || e.logical == "GEOMETRY" || e.logical == "GEOGRAPHY":
		return conversion{primitive{declared: "VARBINARY"}, columnar.Bytes(parquet.Leaf(parquet.ByteArrayType)),
			func(v parquet.Value) parquet.Value { return parquet.ByteArrayValue(v.ByteArray()) }}, !integer
	}
	return conversion{}, false
}

// widenHalf reads IEEE 754's 16 bits: a sign, 5 of exponent and 10 of fraction.
func widenHalf(v parquet.Value) parquet.Value {
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	size := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		size = math.Inf(1)
	case exponent == 0x1f:
		size = math.NaN()
	}
	return parquet.FloatValue(float32(math.Copysign(size, float64(int16(bits)))))
}
