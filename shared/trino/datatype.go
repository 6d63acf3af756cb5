package trino

import "github.com/tablemount/tablemount/shared/internal/sqltype"

// DataType is the type of a result's column, taken apart.
type DataType struct {
	// Base is the type without its parameters, such as DECIMAL, ROW or TIMESTAMP WITH TIME ZONE.
	Base string
	// Precision is a DECIMAL's digits, or the digits of a second in a time or a timestamp.
	Precision int
	Scale     int
	// Fields are an ARRAY's element, a MAP's key and value, or a ROW's fields.
	Fields []Field
}

// Field is a column, or a part of a nested type. Only columns and the named fields of a ROW have a name.
type Field struct {
	Name string
	Type DataType
}

// Nested reports whether the type's values are made of other values.
func (t DataType) Nested() bool { return len(t.Fields) > 0 }

// parseDataType reads a type as the driver spells it. DataType was released, so it is no alias of sqltype's.
func parseDataType(text string) DataType { return dataTypeOf(sqltype.Parse(text)) }

func dataTypeOf(parsed sqltype.DataType) DataType {
	t := DataType{Base: parsed.Base, Precision: parsed.Precision, Scale: parsed.Scale}
	for _, field := range parsed.Fields {
		t.Fields = append(t.Fields, Field{Name: field.Name, Type: dataTypeOf(field.Type)})
	}
	return t
}
