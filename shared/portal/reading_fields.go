package portal

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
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
var dialectFields = []string{
	"delimiter", "quote", "encoding", "header_row", "no_header", "header_rows", "footer_rows", "comment", "extra_columns", "detection",
	"decimal_mark", "date_order", "null_values", "escape",
}

// partFields say which part of a file holds the table, whatever its format.
var partFields = []string{"sheet", "range", "member", "records_path", "format"}

// optionNames are the fields of all the options.
var optionNames = slices.Concat(dialectFields, partFields)

func storageField(copied bool) string {
	if copied {
		return string(report.Copy)
	}
	return string(report.InPlace)
}

// storage is left out unless it is a copy, so that the other choice still copies what it must.
func (f form) storage() report.Storage {
	if f.Get("storage") == string(report.Copy) {
		return report.Copy
	}
	return ""
}

// NeedsPart reports whether a part of the file was, or should be, chosen.
func (f form) NeedsPart() bool { return f.Needs(partFields...) }

// NeedsDialect reports whether anything was, or should be, taken away from detection.
func (f form) NeedsDialect() bool { return f.Needs(dialectFields...) }

// NeedsTypes reports whether any column was, or should be, given a type.
func (f form) NeedsTypes() bool {
	return f.Needs("typed", "column_types", "columns") || f.Blames("tidy") ||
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

// optionChanges returns the fields about how a file is read that are not as they were.
func (f form) optionChanges() (registry.OptionChanges, error) {
	changes := registry.OptionChanges{
		Delimiter: f.changed("delimiter"), Quote: f.changed("quote"), Encoding: f.changed("encoding"),
		DecimalMark: f.changed("decimal_mark"), DateOrder: f.changed("date_order"), NoHeader: f.changedTick("no_header"),
		Comment: f.changed("comment"), ExtraColumns: f.changedTick("extra_columns"), Detection: f.changed("detection"),
		Escape: f.changed("escape"), Format: f.changed("format"), Sheet: f.changed("sheet"), Range: f.changed("range"), Member: f.changed("member"),
		RecordsPath: f.changed("records_path"),
	}
	if changes.Delimiter != nil {
		*changes.Delimiter = strings.ReplaceAll(*changes.Delimiter, "tab", "\t")
	}
	for _, text := range []*string{changes.Encoding, changes.Comment, changes.Escape, changes.Range, changes.RecordsPath} {
		if text != nil {
			*text = strings.TrimSpace(*text)
		}
	}
	var faults [4]error
	changes.HeaderRow, faults[0] = f.changedNumber("header_row", 0)
	changes.HeaderRows, faults[1] = f.changedNumber("header_rows", 0)
	changes.FooterRows, faults[2] = f.changedNumber("footer_rows", registry.DetectFooter)
	changes.NullValues, faults[3] = f.changedList("null_values")
	return changes, cmp.Or(faults[:]...)
}

func (f form) changedNumber(option string, blank int) (*int, error) {
	n, err := f.number(option, "The option `"+option+"`")
	switch {
	case f.changed(option) == nil:
		return nil, err
	case strings.TrimSpace(f.Get(option)) == "":
		n = blank
	}
	return &n, err
}

// changedList reads a field as one line of a CSV, so that a value can hold a comma.
func (f form) changedList(option string) (*[]string, error) {
	if f.changed(option) == nil {
		return nil, nil
	}
	reader := csv.NewReader(strings.NewReader(strings.TrimSpace(f.Get(option))))
	reader.TrimLeadingSpace = true
	texts, err := reader.Read()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, refusal.Invalid("The option `%s` is a list with commas, and a value that holds a comma or a quote goes in quotes.", option)
	}
	return new(append([]string{}, texts...)), nil
}

func (f form) changedTick(field string) *bool {
	if f.changed(field) == nil {
		return nil
	}
	return new(f.ticked(field))
}

// options returns how a file is read, from a form that shows nothing stored.
func (f form) options() (report.Overrides, error) {
	changes, err := f.optionChanges()
	return changes.ApplyTo(report.Overrides{}), err
}

func optionFields(o report.Overrides) url.Values {
	fields := url.Values{
		"delimiter": {strings.ReplaceAll(o.Delimiter, "\t", "tab")}, "quote": {o.Quote}, "encoding": {o.Encoding},
		"decimal_mark": {o.DecimalMark}, "date_order": {o.DateOrder}, "comment": {o.Comment}, "escape": {o.Escape},
		"format": {o.Format}, "sheet": {o.Sheet}, "range": {o.Range}, "member": {o.Member}, "records_path": {o.RecordsPath},
	}
	for name, n := range map[string]int{"header_row": o.HeaderRow, "header_rows": o.HeaderRows} {
		if n > 0 {
			fields.Set(name, strconv.Itoa(n))
		}
	}
	for name, on := range map[string]*bool{"no_header": o.NoHeader, "extra_columns": o.ExtraColumns} {
		if on != nil {
			fields.Set(name, strconv.FormatBool(*on))
		}
	}
	if o.FooterRows != nil {
		fields.Set("footer_rows", strconv.Itoa(*o.FooterRows))
	}
	if o.Detection == report.BasicDetection {
		fields.Set("detection", o.Detection)
	}
	if o.NullValues != nil {
		var line strings.Builder
		_ = csv.NewWriter(&line).WriteAll([][]string{*o.NullValues}) // a Builder takes everything
		fields.Set("null_values", cmp.Or(strings.TrimSpace(line.String()), `""`))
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
