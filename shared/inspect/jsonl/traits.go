package jsonl

import (
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

// Traits returns what a file brings to each column of a folder's table, and rep with the notes that no other part can change.
func Traits(rep report.Report, _ report.Typing) ([]report.Trait, report.Report) {
	var traits []report.Trait
	for _, column := range Declare(rep, report.Typing{}).Columns {
		s, _ := column.Shape.(*shape)
		traits = append(traits, report.Trait{Name: column.Name, Fit: report.Fit{Type: s.sketch(), Inexact: s.has(wideInteger)}, JSONText: column.JSONText})
	}
	return traits, rep
}

// sketch is Fit that leaves open what has had no values.
func (s *shape) sketch() report.Type {
	switch {
	case s == nil || s.seen == 0:
		return report.Void
	case s.seen == list:
		return report.ArrayOf(s.element.sketch())
	case s.seen != object:
		return s.fit(declared{})
	case s.whyMap != "":
		return report.MapOf(report.Varchar, s.pooled().sketch())
	}
	fields := make([]report.RowField, len(s.fields))
	for i, f := range s.fields {
		fields[i] = report.RowField{Name: f.name, Type: f.sketch()}
	}
	return report.RowOf(fields)
}

// has reports whether a value of that kind was seen at any depth.
func (s *shape) has(kind kinds) bool {
	return s != nil && (s.seen&kind != 0 || s.element.has(kind) || slices.ContainsFunc(s.fields, func(f *field) bool { return f.has(kind) }))
}
