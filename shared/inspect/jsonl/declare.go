package jsonl

import (
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/sqltype"
)

// Declare returns rep with the types that a following table keeps. It does not change rep.
func Declare(rep report.Report, typing report.Typing) report.Report {
	if kept, ok := rep.KeepingColumns(typing.Previous); ok {
		return kept
	}
	previous := make(map[string]report.Column, len(typing.Previous))
	if typing.Follows() {
		for _, old := range typing.Previous {
			previous[old.Name] = old
		}
	}
	rep.Columns = slices.Clone(rep.Columns)
	var notes notebook
	for i := range rep.Columns {
		column := &rep.Columns[i]
		was := previous[column.Name]
		if column.Shape != nil {
			column.Type = column.Shape.Fit(was.Type)
		}
		if rep.Storage != report.Copy {
			continue
		}
		if slices.Contains(was.JSONText, column.Name) {
			column.Type = report.Varchar
		}
		seen, _ := column.Shape.(*shape)
		column.JSONText = jsonPlaces(column.Name, sqltype.Parse(string(column.Type)), seen, was.JSONText)
		for _, path := range column.JSONText {
			notes.add("%q is JSON text, strings with their quotes, because it has held kinds that no type reads together; json_parse takes it apart.", path)
		}
	}
	rep.Notes = append(slices.Clip(rep.Notes), notes.sentences()...)
	return rep
}

// jsonPlaces returns the paths under a type that have mixed kinds, or had them before. The shape is nil where the file has no values.
func jsonPlaces(path string, t sqltype.DataType, s *shape, before []string) (places []string) {
	if s == nil {
		s = &shape{}
	}
	if t.Base == "VARCHAR" && (s.seen&mixed != 0 || slices.Contains(before, path)) {
		return []string{path}
	}
	for i, field := range t.Fields {
		inner := s.element
		switch f := s.byName[field.Name]; {
		case t.Base == "ROW" && f != nil:
			inner = &f.shape
		case t.Base == "MAP" && i == 0:
			continue
		case t.Base == "MAP":
			inner = s.pooled()
		}
		places = append(places, jsonPlaces(pathInto(path, t, field), field.Type, inner, before)...)
	}
	return places
}

func pathInto(path string, t sqltype.DataType, field sqltype.Field) string {
	switch t.Base {
	case "ARRAY":
		return path + "[]"
	case "MAP":
		return path + ".*"
	}
	return path + "." + field.Name
}

// declared is the structure of a type that this package once gave a column.
// The zero value stands for any other type, and for none.
type declared struct {
	text report.Type
	// container is list for an ARRAY and object for a MAP, and element is what either holds.
	container kinds
	element   *declared
	fields    []declaredField
}

type declaredField struct {
	declared
	name string
}

// inside returns what d holds, if it is that kind of container.
func (d declared) inside(container kinds) declared {
	if d.container != container {
		return declared{}
	}
	return *d.element
}

func parseType(text report.Type) declared {
	p := typeParser{rest: string(text)}
	if d := p.parse(); !p.failed && p.rest == "" {
		return d
	}
	return declared{}
}

// typeParser reads the spelling of report.RowOf, ArrayOf and MapOf.
type typeParser struct {
	rest   string
	failed bool
}

func (p *typeParser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *typeParser) expect(prefix string) { p.failed = p.failed || !p.take(prefix) }

func (p *typeParser) parse() (d declared) {
	start := p.rest
	switch {
	case p.take("ARRAY("):
		d.container, d.element = list, new(p.parse())
		p.expect(")")
	case p.take("MAP(VARCHAR, "):
		d.container, d.element = object, new(p.parse())
		p.expect(")")
	case p.take("ROW("):
		for more := true; more && !p.failed; more = p.take(", ") {
			d.fields = append(d.fields, p.field())
		}
		p.expect(")")
	case p.take("VARCHAR"), p.take("BIGINT"), p.take("DOUBLE"), p.take("BOOLEAN"):
	default:
		p.failed = true
	}
	d.text = report.Type(start[:len(start)-len(p.rest)])
	return d
}

func (p *typeParser) field() (f declaredField) {
	p.expect(`"`)
	f.name, p.rest, _ = strings.Cut(p.rest, `" `)
	p.failed = p.failed || !report.StorableField(f.name)
	f.declared = p.parse()
	return f
}
