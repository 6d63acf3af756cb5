package jsonl

import "github.com/tablemount/tablemount/shared/inspect/report"

// kinds is a set of the kinds of value seen in one place. Nulls are in none of them.
type kinds uint16

const (
	boolean     kinds = 1 << iota
	integer           // exact as a BIGINT and as a DOUBLE
	wideInteger       // exact only as a BIGINT
	fraction          // exact only as a DOUBLE
	unbounded         // a number that is exact only as text
	str
	object
	list
	mixed // kinds that no type reads, which a copy holds as JSON text

	numbers = integer | wideInteger | fraction | unbounded
	scalars = boolean | numbers | str
)

func (k kinds) within(allowed kinds) bool { return k&^allowed == 0 }

// compatible reports whether one declaration reads values of all these kinds.
func (k kinds) compatible() bool {
	return k.within(scalars) || k == object || k == list || k&mixed != 0
}

func (k kinds) String() string {
	switch {
	case k == object:
		return "an object"
	case k == list:
		return "a list"
	case k == boolean:
		return "a boolean"
	case k == str:
		return "a string"
	case k.within(numbers):
		return "a number"
	}
	return "a scalar"
}

// shape is what the values in one place have been: under one key, or in one list.
type shape struct {
	seen kinds
	// line is where the first value was.
	line int64
	// textLine is where the first string was.
	textLine int64
	// fields are an object's keys in the order first seen, until it becomes a map.
	fields []*field
	byName map[string]*field
	// element is the shape of a list's elements, or of a map's values.
	element *shape
	// whyMap is why objects are a map, as a clause; "" while they can be a ROW.
	whyMap string
}

// field is one key of an object.
type field struct {
	shape
	name string // folded
	// spelled is the key as last written, quotes included, and next the field that followed
	// it. Records mostly repeat their layout, so these spare a decode and a lookup.
	spelled string
	next    *field
	// visit is the last object that held the key, to find a repeat.
	visit uint64

	// Only columns keep these.
	values  int64
	samples []string
}

func (s *shape) addField(name string) *field {
	if s.byName == nil {
		s.byName = map[string]*field{}
	}
	f := &field{name: name}
	s.fields, s.byName[name] = append(s.fields, f), f
	return f
}

func (s *shape) elements() *shape {
	if s.element == nil {
		s.element = &shape{}
	}
	return s.element
}

// note records a value's kind, and reports whether it agrees with those before.
func (s *shape) note(kind kinds, line int64) bool {
	if !(s.seen | kind).compatible() {
		return false
	}
	if s.seen == 0 {
		s.line = line
	}
	if kind == str && s.seen&str == 0 {
		s.textLine = line
	}
	s.seen |= kind
	return true
}

// size counts the fields in s, at every depth.
func (s *shape) size() int {
	if s == nil {
		return 0
	}
	n := len(s.fields) + s.element.size()
	for _, f := range s.fields {
		n += f.size()
	}
	return n
}

// pooled returns one shape for all of an object's values, or nil when no type reads them all.
func (s *shape) pooled() *shape {
	pool := &shape{}
	if s.element != nil && !pool.absorb(s.element) {
		return nil
	}
	for _, f := range s.fields {
		if !pool.absorb(&f.shape) {
			return nil
		}
	}
	return pool
}

// becomeMap gives up an object's fields for one shape of value, if they can share one.
func (s *shape) becomeMap(why string) bool {
	pool := s.pooled()
	if pool != nil {
		s.fields, s.byName, s.element, s.whyMap = nil, nil, pool, why
	}
	return pool != nil
}

// absorb widens s to cover other, which it neither changes nor keeps.
func (s *shape) absorb(other *shape) bool {
	if !s.note(other.seen, other.line) {
		return false
	}
	if other.whyMap != "" && s.whyMap == "" && !s.becomeMap(other.whyMap) {
		return false
	}
	if other.element != nil && !s.elements().absorb(other.element) {
		return false
	}
	for _, f := range other.fields {
		if !s.under(f.name).absorb(&f.shape) {
			return false
		}
	}
	return true
}

// under returns the shape of the values under a key of an object.
func (s *shape) under(name string) *shape {
	if s.whyMap != "" {
		return s.elements()
	}
	if f := s.byName[name]; f != nil {
		return &f.shape
	}
	return &s.addField(name).shape
}

// Fit returns the type that reads every value exactly, keeping as much of previous as it can.
func (s *shape) Fit(previous report.Type) report.Type {
	return s.fit(parseType(previous))
}

func (s *shape) fit(previous declared) report.Type {
	switch {
	case s == nil || s.seen == 0:
		if previous.text != "" {
			return previous.text
		}
		return report.Varchar
	case s.seen&mixed != 0:
		return report.Varchar
	case s.seen == list:
		return report.ArrayOf(s.element.fit(previous.inside(list)))
	case s.seen == object:
		return s.fitObject(previous)
	case previous.text == report.Varchar:
		return report.Varchar
	case s.seen == boolean:
		return report.Boolean
	case s.seen == integer && previous.text == report.Double:
		return report.Double
	case s.seen.within(integer | wideInteger):
		return report.Bigint
	case s.seen.within(integer | fraction):
		return report.Double
	}
	return report.Varchar
}

func (s *shape) fitObject(previous declared) report.Type {
	wasMap := previous.container == object
	// A ROW needs a field, so objects that were always empty are a map too.
	if s.whyMap != "" || wasMap || len(s.fields)+len(previous.fields) == 0 {
		if pool := s.pooled(); pool != nil {
			return report.MapOf(report.Varchar, pool.fit(previous.inside(object)))
		}
	}
	var fields []report.RowField
	kept := map[string]bool{}
	for _, old := range previous.fields {
		var now *shape
		if f := s.byName[old.name]; f != nil {
			now = &f.shape
		}
		fields, kept[old.name] = append(fields, report.RowField{Name: old.name, Type: now.fit(old.declared)}), true
	}
	for _, f := range s.fields {
		if !kept[f.name] {
			fields = append(fields, report.RowField{Name: f.name, Type: f.fit(declared{})})
		}
	}
	return report.RowOf(fields)
}
