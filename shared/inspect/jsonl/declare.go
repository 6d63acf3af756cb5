package jsonl

import (
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/report"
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
	for i, column := range rep.Columns {
		switch was := previous[column.Name]; {
		case was.JSONText && rep.Storage == report.Copy:
			rep.Columns[i].Type, rep.Columns[i].JSONText = report.Varchar, true
		case column.Shape != nil:
			rep.Columns[i].Type = column.Shape.Fit(was.Type)
		}
	}
	return rep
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
