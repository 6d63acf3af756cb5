// Package sqltype takes the engine's types and values apart.
package sqltype

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ShortDecimal is the most digits of a DECIMAL that is stored as an integer.
const ShortDecimal = 18

// DataType is the type of a column, taken apart.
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

// Value is one value of a type, with nothing rounded.
type Value struct {
	Null bool
	// Text is a scalar as the engine writes it, with bytes in base64.
	Text string
	// Items are an ARRAY's elements, a ROW's fields, or a MAP's keys and values in turn.
	Items []Value
}

// Parse reads a type as the engine or a report spells it, in upper case.
func Parse(text string) DataType {
	base, _, parameterized := strings.Cut(text, "(")
	t := DataType{Base: base}
	if !parameterized {
		return t
	}
	if base != "ARRAY" && base != "MAP" && base != "ROW" {
		t.Base += text[strings.LastIndex(text, ")")+1:]
		t.Precision, _ = strconv.Atoi(nthArgument(text, 0))
		t.Scale, _ = strconv.Atoi(nthArgument(text, 1)) // only a DECIMAL has one
		return t
	}
	for argument := nthArgument(text, 0); argument != ""; argument = nthArgument(text, len(t.Fields)) {
		name := ""
		if base == "ROW" {
			name, argument = cutFieldName(argument)
		}
		t.Fields = append(t.Fields, Field{Name: strings.ToLower(name), Type: Parse(argument)})
	}
	return t
}

// String spells a type of a table's column as a report does.
func (t DataType) String() string {
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		if parts[i] = field.Type.String(); t.Base == "ROW" {
			parts[i] = `"` + field.Name + `" ` + parts[i]
		}
	}
	switch {
	case t.Base == "DECIMAL":
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case t.Precision > 0:
		return fmt.Sprintf("%s(%d)", t.Base, t.Precision)
	case t.Base == "ROW" || len(parts) > 0:
		return t.Base + "(" + strings.Join(parts, ", ") + ")"
	}
	return t.Base
}

// Field returns where a ROW has the field of that name, or -1.
func (t DataType) Field(name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name })
}

// typesOfSeveralWords would otherwise pass for a field's name and its type.
var typesOfSeveralWords = []string{"INTERVAL DAY TO SECOND", "INTERVAL YEAR TO MONTH", "TIME WITH TIME ZONE", "TIMESTAMP WITH TIME ZONE"}

func cutFieldName(field string) (name, sqlType string) {
	if strings.HasPrefix(field, `"`) {
		quoted := false
		for i, c := range field {
			if c == '"' {
				quoted = !quoted
			} else if !quoted {
				return strings.ReplaceAll(field[1:i-1], `""`, `"`), field[i+1:]
			}
		}
	}
	name, sqlType, named := strings.Cut(field, " ")
	if !named || strings.Contains(name, "(") || slices.Contains(typesOfSeveralWords, field) {
		return "", field
	}
	return name, sqlType
}

// nthArgument returns the nth of the arguments in a type such as MAP(VARCHAR, DATE).
func nthArgument(sqlType string, n int) string {
	depth, start, quoted := 0, 0, false
	for i, c := range sqlType {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '(':
			if depth++; depth == 1 {
				start = i + 1
			}
		case depth == 1 && (c == ',' || c == ')'):
			if n--; n < 0 {
				return strings.TrimSpace(sqlType[start:i])
			}
			start = i + 1
		case c == ')':
			depth--
		}
	}
	return ""
}
