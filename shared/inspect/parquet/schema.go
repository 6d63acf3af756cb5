package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// node is an element with its children.
type node struct {
	*element
	fields []node
}

// tree rebuilds a schema from its depth-first list.
type tree struct {
	rest   []element
	limits report.Limits
	// owners holds, for each leaf in the order of the column chunks, its top-level column.
	owners []*element
	column *element
}

func tooDeep(column string, limit int) *refusal.Refusal {
	r := refuse("nesting_too_deep", "Flatten it.", "The column %q is nested more than %d levels deep, which is the nesting limit.", column, limit)
	r.Columns = []string{column}
	return r
}

func (t *tree) build(depth int) (node, *refusal.Refusal) {
	if len(t.rest) == 0 {
		return node{}, damaged("its schema lists fewer fields than it counts")
	}
	n := node{element: &t.rest[0]}
	t.rest = t.rest[1:]
	if depth == 1 {
		t.column = n.element
	}
	if depth > 2*t.limits.Nesting+1 { // A list or a map takes two elements for each level.
		return node{}, tooDeep(t.column.name, t.limits.Nesting)
	}
	if n.leaf && depth > 0 {
		t.owners = append(t.owners, t.column)
	}
	for range n.children {
		child, refused := t.build(depth + 1)
		if refused != nil {
			return node{}, refused
		}
		n.fields = append(n.fields, child)
	}
	return n, nil
}

// mapper finds the declaration of one column.
type mapper struct {
	nesting int
	name    string
	// nanoseconds and instants say whether it holds timestamps that deserve a note.
	nanoseconds, instants bool
	physical              report.Type
	// mayConvert allows the leaves that only a copy can read, and converts is set by one.
	mayConvert, converts bool
}

func unsupported(path string, n node, why, wayOut string) *refusal.Refusal {
	return refuse("unsupported_type", wayOut, "The column %q has the Parquet type %s, %s.", path, n, why)
}

// field maps a node that stands where no repeated one may.
func (m *mapper) field(n node, path string, depth int) (report.Type, *refusal.Refusal) {
	if n.repeated {
		return "", unsupported(path, n, "which repeats outside a LIST or a MAP", "Write it as a LIST.")
	}
	return m.value(n, path, depth)
}

func (m *mapper) value(n node, path string, depth int) (report.Type, *refusal.Refusal) {
	switch {
	case n.leaf:
		return m.leaf(n, path, depth)
	case depth >= m.nesting:
		return "", tooDeep(m.name, m.nesting)
	case n.logical == "LIST":
		return m.list(n, path, depth+1)
	case n.logical == "MAP", n.logical == "MAP_KEY_VALUE":
		return m.dictionary(n, path, depth+1)
	case n.logical != "":
		return "", unsupported(path, n, "which no declaration reads back exactly", "Write it as a string.")
	case len(n.fields) == 0:
		return "", unsupported(path, n, "with no fields", "Leave it out.")
	}
	return m.row(n, path, depth+1)
}

func (m *mapper) leaf(n node, path string, depth int) (report.Type, *refusal.Refusal) {
	p, known := primitiveOf(n.element)
	wayOut := fmt.Sprintf("Write it as %s.", alternative(n.element))
	c, convertible := conversionOf(n.element, depth > 0)
	if convertible {
		wayOut += " " + report.OfferCopy
	}
	switch {
	case convertible && m.mayConvert:
		p, m.converts = c.primitive, true
	case !known:
		return "", unsupported(path, n, "which no declaration reads back exactly", wayOut)
	case p.physical != "" && depth > 0:
		return "", unsupported(path, n, "which reads back exactly only as a top-level column", wayOut)
	}
	m.physical = p.physical
	m.nanoseconds = m.nanoseconds || n.unit == "NANOS" || n.physical == format.Int96
	m.instants = m.instants || n.utc
	return p.declared, nil
}

func (m *mapper) list(n node, path string, depth int) (report.Type, *refusal.Refusal) {
	if len(n.fields) != 1 || !n.fields[0].repeated {
		return "", unsupported(path, n, "but not one repeated field inside", "Write it as a standard LIST.")
	}
	item, of := n.fields[0], m.value
	if n.wrapsItsElement() {
		item, of = item.fields[0], m.field
	}
	element, refused := of(item, path+"[]", depth)
	return report.ArrayOf(element), refused
}

// wrapsItsElement is false for an older writer's list, which repeats the element itself. These are the format's rules for telling.
func (n node) wrapsItsElement() bool {
	item := n.fields[0]
	return len(item.fields) == 1 && item.logical == "" && item.name != "array" && item.name != n.name+"_tuple"
}

func (m *mapper) dictionary(n node, path string, depth int) (report.Type, *refusal.Refusal) {
	if len(n.fields) != 1 || !n.fields[0].repeated || len(n.fields[0].fields) != 2 {
		return "", unsupported(path, n, "but not a key and a value inside", "Write it as a MAP with values, or as a LIST.")
	}
	entry := n.fields[0].fields
	if !entry[0].leaf {
		return "", unsupported(path, n, "whose keys are not scalars", "Write it as a LIST of groups.")
	}
	key, refused := m.field(entry[0], path+".key", depth)
	if refused != nil {
		return "", refused
	}
	value, refused := m.field(entry[1], path+".value", depth)
	return report.MapOf(key, value), refused
}

func (m *mapper) row(n node, path string, depth int) (report.Type, *refusal.Refusal) {
	fields := make([]report.RowField, len(n.fields))
	taken := names{}
	for i, child := range n.fields {
		inner := path + "." + child.name
		if !report.StorableField(child.name) {
			return "", refuse("invalid_field_name", "Rename it with ASCII letters, digits, _ . $ and spaces.",
				"The field %q, of the Parquet type %s, has a name that the metastore cannot store inside a ROW.", inner, child)
		}
		name, refused := taken.claim(child.name, inner)
		if refused == nil {
			fields[i].Name = name
			fields[i].Type, refused = m.field(child, inner, depth)
		}
		if refused != nil {
			return "", refused
		}
	}
	return report.RowOf(fields), nil
}

// names maps the folded names in one group to their paths.
type names map[string]string

func (taken names) claim(name, path string) (string, *refusal.Refusal) {
	folded := report.FoldName(name)
	if other, clash := taken[folded]; clash {
		return "", refuse("duplicate_column", "Rename one of them.",
			"The columns %q and %q are one to the engine, which matches names without regard to case.", other, path)
	}
	taken[folded] = path
	return folded, nil
}
