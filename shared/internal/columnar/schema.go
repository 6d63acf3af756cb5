package columnar

import (
	"reflect"

	"github.com/parquet-go/parquet-go"

	"github.com/tablemount/tablemount/shared/internal/sqltype"
)

// shape is a type with its place among the file's leaf columns.
type shape struct {
	sqltype.DataType
	first, last int
	convert     conversion
	narrow      bool // its integers have 32 bits
	children    []shape
}

// describe returns a type's node and its shape, whose leaves start at first.
func describe(t sqltype.DataType, first, depth int) (parquet.Node, shape) {
	s := shape{DataType: t, first: first, last: first}
	var nodes []parquet.Node
	var fields []parquet.Field
	for _, field := range t.Fields {
		child, childShape := describe(field.Type, s.last, depth+1)
		nodes, fields = append(nodes, child), append(fields, Named(field.Name, parquet.Optional(child)))
		s.children, s.last = append(s.children, childShape), childShape.last
	}
	switch t.Base {
	case "ARRAY":
		return parquet.List(parquet.Optional(nodes[0])), s
	case "MAP":
		return parquet.Map(nodes[0], parquet.Optional(nodes[1])), s
	case "ROW":
		return Group(parquet.Group{}.Type(), fields), s
	}
	var leaf parquet.Node
	leaf, s.convert = leafOf(t, depth == 1)
	s.last, s.narrow = first+1, leaf.Type().Kind() == parquet.Int32
	return leaf, s
}

// Named returns a node as a field of a group.
func Named(name string, node parquet.Node) parquet.Field {
	return parquet.Group{name: node}.Fields()[0]
}

// Group returns a group that keeps its fields in order, where parquet.Group sorts them by name.
func Group(annotated parquet.Type, fields []parquet.Field) parquet.Node {
	return orderedGroup{parquet.Group{}, annotated, fields}
}

type orderedGroup struct {
	parquet.Group
	annotated parquet.Type
	fields    []parquet.Field
}

func (g orderedGroup) Type() parquet.Type      { return g.annotated }
func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// GoType is of no use for rows that are written as values, and most column names could not name a Go field.
func (g orderedGroup) GoType() reflect.Type { return reflect.TypeFor[struct{}]() }
