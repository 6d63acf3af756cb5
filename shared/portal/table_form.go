package portal

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

// typeField starts the name of the field that holds a column's type.
const typeField = "type."

// keepsHeader marks the form of a stored reading, whose first row is never left to detection again.
const keepsHeader = "keeps_header"

// tableForm is the "Query as a table" form as it was filled in, so that a page can show it again.
type tableForm struct{ url.Values }

// filledIn keeps the fields that have a value, and none that must stay out of an address.
func filledIn(posted url.Values) tableForm {
	form := tableForm{url.Values{}}
	for name := range posted {
		if value := posted.Get(name); value != "" && name != csrfField && name != "do" {
			form.Set(name, value)
		}
	}
	return form
}

func (f tableForm) columnTypes() map[string]string {
	types := map[string]string{}
	for name := range f.Values {
		if column, ok := strings.CutPrefix(name, typeField); ok && strings.TrimSpace(f.Get(name)) != "" {
			types[column] = f.Get(name)
		}
	}
	return types
}

// typeFields returns the columns, and any other that was given a type, so that it can be cleared.
func (f tableForm) typeFields(columns []report.Column) []report.Column {
	given, fields := f.columnTypes(), slices.Clone(columns)
	for _, column := range columns {
		delete(given, column.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		fields = append(fields, report.Column{Name: name})
	}
	return fields
}

// HasTypes reports whether any column was given a type.
func (f tableForm) HasTypes() bool { return len(f.columnTypes()) > 0 }

// HasDialect reports whether anything was taken away from detection.
func (f tableForm) HasDialect() bool {
	return f.Get("delimiter")+f.Get("quote")+f.Get("encoding")+f.Get("header_row")+f.Get("no_header")+f.Get("decimal_mark")+f.Get("date_order") != ""
}

func (f tableForm) request() (req registry.Request, err error) {
	req = registry.Request{Connection: f.Get("connection"), Choices: registry.Choices{
		TableName: strings.TrimSpace(f.Get("table_name")), Follow: new(f.Get("follow") != "false"),
		Repair: f.Get("repair") == "true", Typed: f.Get("typed") == "true", ColumnTypes: f.columnTypes(),
		OnSchemaChange: record.SchemaRule(f.Get("on_schema_change")),
	}}
	if req.Options, err = f.options(); err != nil {
		return req, err
	}
	if given := f.Get("replace"); given != "" {
		req.Replace = new(given == "true")
	}
	if !*req.Follow { // the form names the version that it would pin
		req.Target, err = f.target()
	}
	return req, err
}

func (f tableForm) target() (target registry.Target, err error) {
	for field, number := range map[string]*int{"version": &target.Version, "if_version": &target.IfVersion} {
		if *number, err = strconv.Atoi(cmp.Or(f.Get(field), "0")); err != nil {
			return target, refusal.Invalid("A version is a number, and %.20q is not.", f.Get(field))
		}
	}
	return target, nil
}

// edit returns the request that gives a table the form's choices.
func (f tableForm) edit(table registry.Table) (registry.EditRequest, error) {
	req, err := f.request()
	edit := registry.EditRequest{Follow: req.Follow, Repair: &req.Repair, OnSchemaChange: req.OnSchemaChange}
	if table.Format != report.CSV {
		return edit, err
	}
	edit.Typed, edit.ColumnTypes, edit.Options = &req.Typed, req.ColumnTypes, changingTo(req.Options)
	for column := range table.ColumnTypes {
		edit.ColumnTypes[column] = req.ColumnTypes[column] // empty for one that was cleared
	}
	return edit, err
}

// changingTo returns the changes after which the options are those of a form that showed them all.
func changingTo(o report.Overrides) registry.OptionChanges {
	return registry.OptionChanges{
		Delimiter: &o.Delimiter, Quote: &o.Quote, Encoding: &o.Encoding, HeaderRow: &o.HeaderRow, NoHeader: o.NoHeader,
		DecimalMark: &o.DecimalMark, DateOrder: &o.DateOrder,
	}
}

// options returns what the form says about how a CSV is read.
func (f tableForm) options() (o report.Overrides, err error) {
	o = report.Overrides{
		Delimiter: strings.ReplaceAll(f.Get("delimiter"), "tab", "\t"), Quote: f.Get("quote"), Encoding: strings.TrimSpace(f.Get("encoding")),
		DecimalMark: f.Get("decimal_mark"), DateOrder: f.Get("date_order"),
	}
	if given := f.Get("no_header"); given != "" {
		o.NoHeader = new(given == "true")
	}
	if given := f.Get("header_row"); given != "" {
		if o.HeaderRow, err = strconv.Atoi(given); err != nil {
			return o, refusal.Invalid("The header row is the number of a line, and %.20q is not.", given)
		}
	}
	return o, nil
}

// formOf fills the form in as a table was registered.
func formOf(t registry.Table) tableForm {
	form := url.Values{
		"connection": {t.Connection}, "table_name": {tableName(t.QueryTable)}, "on_schema_change": {string(t.OnSchemaChange)},
		"follow": {strconv.FormatBool(t.Follow)}, "repair": {strconv.FormatBool(t.Repair)}, "typed": {strconv.FormatBool(t.Typed)},
	}
	maps.Copy(form, optionFields(t.Options))
	for column, declared := range t.ColumnTypes {
		form.Set(typeField+column, string(declared))
	}
	return filledIn(form)
}

func optionFields(o report.Overrides) url.Values {
	form := url.Values{
		"delimiter": {strings.ReplaceAll(o.Delimiter, "\t", "tab")}, "quote": {o.Quote}, "encoding": {o.Encoding},
		"decimal_mark": {o.DecimalMark}, "date_order": {o.DateOrder},
	}
	if o.HeaderRow > 0 {
		form.Set("header_row", strconv.Itoa(o.HeaderRow))
	}
	if o.NoHeader != nil {
		form.Set("no_header", strconv.FormatBool(*o.NoHeader))
	}
	return form
}
