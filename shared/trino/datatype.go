package trino

import (
	"encoding/json"
	"slices"
	"strings"
)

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

func (t DataType) isTime() bool { return strings.HasPrefix(t.Base, "TIME") }

// holds reports whether the type, or a part of it at any depth, passes a test.
func (t DataType) holds(test func(DataType) bool) bool {
	return test(t) || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.holds(test) })
}

// inLowerCase returns the type with its fields named as a table would name them.
func (t DataType) inLowerCase() DataType {
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		t.Fields[i] = Field{Name: strings.ToLower(f.Name), Type: f.Type.inLowerCase()}
	}
	return t
}

// signature reads a type from the protocol, which alone keeps the case of a field's name.
type signature struct{ DataType }

func (s *signature) UnmarshalJSON(text []byte) error {
	var sent struct {
		RawType   string
		Arguments []struct {
			Kind  string
			Value json.RawMessage
		}
	}
	err := json.Unmarshal(text, &sent)
	s.Base = strings.ToUpper(sent.RawType)
	for i := 0; err == nil && i < len(sent.Arguments); i++ {
		var part struct {
			FieldName     struct{ Name string }
			TypeSignature signature
		}
		switch argument := sent.Arguments[i]; {
		case argument.Kind == "TYPE":
			err = json.Unmarshal(argument.Value, &part.TypeSignature)
			s.Fields = append(s.Fields, Field{Type: part.TypeSignature.DataType})
		case argument.Kind == "NAMED_TYPE":
			err = json.Unmarshal(argument.Value, &part)
			s.Fields = append(s.Fields, Field{Name: part.FieldName.Name, Type: part.TypeSignature.DataType})
		case s.Base == "DECIMAL" && i == 1:
			err = json.Unmarshal(argument.Value, &s.Scale)
		case s.Base == "DECIMAL" || s.isTime():
			err = json.Unmarshal(argument.Value, &s.Precision)
		}
	}
	return err
}
