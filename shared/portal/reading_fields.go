package portal

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

// typePrefix starts the name of the field that holds a column's type.
const typePrefix = "type."

// dialectFields say how a CSV is read.
var dialectFields = []string{"delimiter", "quote", "encoding", "header_row", "no_header", "decimal_mark", "date_order"}

// NeedsDialect reports whether anything was, or should be, taken away from detection.
func (f form) NeedsDialect() bool { return f.Needs(dialectFields...) }

// NeedsTypes reports whether any column was, or should be, given a type.
func (f form) NeedsTypes() bool {
	return f.Needs("typed", "column_types", "columns") ||
		slices.ContainsFunc(slices.Collect(maps.Keys(f.Values)), func(field string) bool { return strings.HasPrefix(field, typePrefix) && f.Get(field) != "" })
}

// typeField is where a column is given a type. Found is the one that it has without.
type typeField struct {
	Name, Column, Value string
	Found               report.Type
	Blamed              bool
}

// BlamesTypeOf reports whether another type for a column would settle the form's problem.
func (f form) BlamesTypeOf(column string) bool {
	return (f.Blames("column_types") || f.Blames("columns")) && slices.Contains(f.Problem.Columns, column)
}

// typeFields has one for each column, and for any other that was given a type, so that it can be cleared.
func (f form) typeFields(columns []report.Column) (fields []typeField) {
	given := map[string]bool{}
	for field := range f.Values {
		if column, ok := strings.CutPrefix(field, typePrefix); ok && f.Get(field) != "" {
			given[column] = true
		}
	}
	add := func(column string, found report.Type) {
		delete(given, column)
		fields = append(fields, typeField{Name: typePrefix + column, Column: column, Value: f.Get(typePrefix + column), Found: found, Blamed: f.BlamesTypeOf(column)})
	}
	for _, column := range columns {
		add(column.Name, column.Type)
	}
	for _, column := range slices.Sorted(maps.Keys(given)) {
		add(column, "")
	}
	return fields
}

// number reads a field that holds a whole number, or 0 if it is blank.
func (f form) number(field, label string) (int, error) {
	n, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(f.Get(field)), "0"), 10, 32)
	if err != nil || n < 0 {
		return 0, refusal.Invalid("%s is a number, and %.20q is not.", label, f.Get(field))
	}
	return int(n), nil
}

// optionChanges returns the fields about how a CSV is read that are not as they were.
func (f form) optionChanges() (registry.OptionChanges, error) {
	changes := registry.OptionChanges{
		Delimiter: f.changed("delimiter"), Quote: f.changed("quote"), Encoding: f.changed("encoding"),
		DecimalMark: f.changed("decimal_mark"), DateOrder: f.changed("date_order"), NoHeader: f.changedTick("no_header"),
	}
	if changes.Delimiter != nil {
		*changes.Delimiter = strings.ReplaceAll(*changes.Delimiter, "tab", "\t")
	}
	if changes.Encoding != nil {
		*changes.Encoding = strings.TrimSpace(*changes.Encoding)
	}
	line, err := f.number("header_row", "The option `header_row`")
	if f.changed("header_row") != nil {
		changes.HeaderRow = &line
	}
	return changes, err
}

func (f form) changedTick(field string) *bool {
	if f.changed(field) == nil {
		return nil
	}
	return new(f.ticked(field))
}

// options returns how a CSV is read, from a form that shows nothing stored.
func (f form) options() (report.Overrides, error) {
	changes, err := f.optionChanges()
	return changes.ApplyTo(report.Overrides{}), err
}

func optionFields(o report.Overrides) url.Values {
	fields := url.Values{
		"delimiter": {strings.ReplaceAll(o.Delimiter, "\t", "tab")}, "quote": {o.Quote}, "encoding": {o.Encoding},
		"decimal_mark": {o.DecimalMark}, "date_order": {o.DateOrder},
	}
	if o.HeaderRow > 0 {
		fields.Set("header_row", strconv.Itoa(o.HeaderRow))
	}
	if o.NoHeader != nil {
		fields.Set("no_header", strconv.FormatBool(*o.NoHeader))
	}
	return fields
}

// tick returns a box's field, which a browser leaves out unless it is ticked.
func tick(on bool) []string {
	if on {
		return []string{"true"}
	}
	return nil
}
