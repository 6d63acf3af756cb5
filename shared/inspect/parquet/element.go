package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

// element is one node of a schema, which a footer lists depth first.
type element struct {
	name     string
	children int64
	repeated bool
	leaf     bool
	physical format.Type
	length   int64 // of a FIXED_LEN_BYTE_ARRAY
	fieldID  int64
	hasID    bool
	annotation
}

// annotation is a logical type, or the older converted type that means the same.
type annotation struct {
	logical          string
	precision, scale int64
	bits             int64
	unsigned         bool
	unit             string
	utc              bool
}

var logicalNames = map[int64]string{
	1: "STRING", 2: "MAP", 3: "LIST", 4: "ENUM", 5: "DECIMAL", 6: "DATE", 7: "TIME", 8: "TIMESTAMP", 10: "INT",
	11: "UNKNOWN", 12: "JSON", 13: "BSON", 14: "UUID", 15: "FLOAT16", 16: "VARIANT", 17: "GEOMETRY", 18: "GEOGRAPHY",
}

var timeUnits = map[int64]string{1: "MILLIS", 2: "MICROS", 3: "NANOS"}

// convertedTypes is indexed by the ConvertedType enumeration.
var convertedTypes = []annotation{
	{logical: "STRING"}, {logical: "MAP"}, {logical: "MAP_KEY_VALUE"}, {logical: "LIST"}, {logical: "ENUM"},
	{logical: "DECIMAL"}, {logical: "DATE"},
	{logical: "TIME", unit: "MILLIS"}, {logical: "TIME", unit: "MICROS"},
	{logical: "TIMESTAMP", unit: "MILLIS", utc: true}, {logical: "TIMESTAMP", unit: "MICROS", utc: true},
	{logical: "INT", bits: 8, unsigned: true}, {logical: "INT", bits: 16, unsigned: true},
	{logical: "INT", bits: 32, unsigned: true}, {logical: "INT", bits: 64, unsigned: true},
	{logical: "INT", bits: 8}, {logical: "INT", bits: 16}, {logical: "INT", bits: 32}, {logical: "INT", bits: 64},
	{logical: "JSON"}, {logical: "BSON"}, {logical: "INTERVAL"},
}

// readElement reads a SchemaElement. The numbers are the field ids of parquet.thrift.
func readElement(c *cursor, t wireType) (e element) {
	var converted annotation
	var precision, scale int64
	named := false
	c.fields(t, func(id int64, t wireType) {
		switch id {
		case 1:
			e.leaf, e.physical = true, format.Type(c.integer(t))
		case 2:
			e.length = c.integer(t)
		case 3:
			e.repeated = format.FieldRepetitionType(c.integer(t)) == format.Repeated
		case 4:
			// A name cut here is still too long once folded, and so is refused.
			named, e.name = true, c.text(t, 4*report.MaxNameBytes)
		case 5:
			e.children = c.integer(t)
		case 6:
			converted = annotation{logical: "(an annotation of a later format)"}
			if n := c.integer(t); n >= 0 && n < int64(len(convertedTypes)) {
				converted = convertedTypes[n]
			}
		case 7:
			scale = c.integer(t)
		case 8:
			precision = c.integer(t)
		case 9:
			e.fieldID, e.hasID = c.integer(t), true
		case 10:
			c.fields(t, func(id int64, t wireType) { e.annotation = readLogicalType(c, id, t) })
		default:
			c.skip(t)
		}
	})
	c.require(named && e.children >= 0)
	if e.logical == "" {
		e.annotation = converted
		e.precision, e.scale = precision, scale
	}
	e.leaf = e.leaf && e.children == 0
	return e
}

func readLogicalType(c *cursor, member int64, t wireType) annotation {
	a := annotation{logical: logicalNames[member]}
	if a.logical == "" {
		a.logical = "(an annotation of a later format)"
	}
	timed := a.logical == "TIME" || a.logical == "TIMESTAMP"
	c.fields(t, func(id int64, t wireType) {
		switch {
		case a.logical == "DECIMAL" && id == 1:
			a.scale = c.integer(t)
		case a.logical == "DECIMAL" && id == 2:
			a.precision = c.integer(t)
		case a.logical == "INT" && id == 1:
			a.bits = c.integer(t)
		case a.logical == "INT" && id == 2:
			a.unsigned = t == wireFalse
		case timed && id == 1:
			a.utc = t == wireTrue
		case timed && id == 2:
			c.fields(t, func(id int64, t wireType) { a.unit = timeUnits[id]; c.skip(t) })
		default:
			c.skip(t)
		}
	})
	return a
}

// String spells the element's Parquet type, such as INT64 TIME(MICROS).
func (e *element) String() string {
	spelled := "group"
	if e.leaf {
		spelled = e.physical.String()
	}
	if e.leaf && e.physical == format.FixedLenByteArray {
		spelled += fmt.Sprintf("(%d)", e.length)
	}
	if e.repeated {
		spelled = "repeated " + spelled
	}
	switch {
	case e.logical == "":
		return spelled
	case e.logical == "DECIMAL":
		return fmt.Sprintf("%s DECIMAL(%d,%d)", spelled, e.precision, e.scale)
	case e.logical == "INT" && e.unsigned:
		return fmt.Sprintf("%s UINT%d", spelled, e.bits)
	case e.logical == "INT":
		return fmt.Sprintf("%s INT(%d)", spelled, e.bits)
	case e.unit != "":
		return fmt.Sprintf("%s %s(%s)", spelled, e.logical, e.unit)
	}
	return spelled + " " + e.logical
}
