package trino

import (
	"fmt"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

// Mapping is a column as a source of rows has it, on its way to a column of a managed table.
type Mapping struct {
	// From is the column's name in the source, or "" when the source lacks it.
	From     string
	FromType report.Type
	Name     string
	Type     report.Type
}

// Convertible reports whether values of one type can mean the same in another. Single ones may still not fit.
func Convertible(from, to report.Type) bool {
	_, related := report.Wider(from, to)
	scalar := func(t report.Type) bool { return !t.IsNested() && t != "VARBINARY" }
	return related || (from.IsNested() && to.IsNested()) || (scalar(from) && to == report.Varchar) || (from == report.Varchar && scalar(to))
}

// convert spells the conversion with cast, which is CAST or TRY_CAST.
func convert(cast, value string, from, to report.Type) string {
	switch {
	case from == to:
		return value
	case from.IsNested() && from.ForIceberg() != to:
		value = "CAST(" + value + " AS JSON)" // which matches fields by name, where a plain cast goes by position
	case to == report.Varchar && (from == report.Double || from == report.Real):
		return "json_format(CAST(" + value + " AS JSON))" // 1.5, where a plain cast writes 1.5E0
	case from == report.Varchar && to == report.Timestamp:
		value = "replace(" + value + ", 'T', ' ')"
	}
	return fmt.Sprintf("%s(%s AS %s)", cast, value, to)
}

func (v Mapping) expression() string {
	if v.From == "" {
		return fmt.Sprintf("CAST(NULL AS %s)", v.Type)
	}
	if v.FromType == v.Type { // an old snapshot may have the column narrower than was recorded
		return fmt.Sprintf("CAST(%s AS %s)", Identifier(v.From), v.Type)
	}
	return convert("CAST", Identifier(v.From), v.FromType, v.Type)
}

// changes is true for a row whose value would not survive the conversion.
func (v Mapping) changes() string {
	value := Identifier(v.From)
	there := convert("TRY_CAST", value, v.FromType, v.Type)
	switch {
	case v.FromType == report.Varchar && v.Type == report.Timestamp:
		return fmt.Sprintf(`%s IS NOT NULL AND (%s IS NULL OR NOT regexp_like(%[1]s, '^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$'))`, value, there)
	case v.Type == report.Varchar:
		return "false"
	case v.FromType.IsNested() && v.FromType.ForIceberg() != v.Type:
		// As JSON text, since a row with a NULL field is never known to equal another.
		return fmt.Sprintf("json_format(CAST(%s AS JSON)) IS DISTINCT FROM json_format(CAST(%s AS JSON))", convert("TRY_CAST", there, v.Type, v.FromType), value)
	}
	return fmt.Sprintf("%s IS DISTINCT FROM %s", convert("TRY_CAST", there, v.Type, v.FromType), value)
}

// Rows is a query, as the source of a load.
type Rows string

// RowsOf returns all of a table's rows.
func RowsOf(table Name) Rows { return Rows("SELECT * FROM " + table.SQL()) }

// RowsAt returns a table's rows as they were at a snapshot.
func RowsAt(table Name, snapshot int64) Rows {
	return Rows(fmt.Sprintf("SELECT * FROM %s FOR VERSION AS OF %d", table.SQL(), snapshot))
}

// NoRows is the source of an empty table.
const NoRows Rows = "SELECT 1 WHERE false"

// As returns the rows with a table's columns.
func (r Rows) As(values []Mapping) Rows {
	items := make([]string, len(values))
	for i, v := range values {
		items[i] = v.expression() + " AS " + Identifier(v.Name)
	}
	return Rows(fmt.Sprintf("SELECT %s FROM (%s)", list(items), r))
}

// WithLineBreaks returns the rows with the line breaks that mark stood in for. See report.Options.
//
// Deprecated: a copy keeps them as they are.
func (r Rows) WithLineBreaks(columns []report.Column, mark string) Rows {
	items := make([]string, len(columns))
	for i, c := range columns {
		if items[i] = Identifier(c.Name); c.Type == report.Varchar {
			items[i] = fmt.Sprintf("replace(replace(%s, %s, chr(10)), %s, chr(13)) AS %[1]s", items[i], Literal(mark+"n"), Literal(mark+"r"))
		}
	}
	return Rows(fmt.Sprintf("SELECT %s FROM (%s)", list(items), r))
}

// FailingWithout returns the rows, in a query that fails if source has none. A table
// whose file has just been deleted reads as empty, and a load must not take that for the file.
func (r Rows) FailingWithout(source Rows, columns []Mapping) Rows {
	nulls := make([]Mapping, len(columns))
	for i, c := range columns {
		nulls[i] = Mapping{Name: c.Name, Type: c.Type}
	}
	guard := Rows(fmt.Sprintf("SELECT 1 FROM (SELECT 1 FROM (%s) LIMIT 1) HAVING IF(count(*) = 0, fail('The file has gone'), false)", source))
	return r.And(guard.As(nulls))
}

// And returns both sets of rows.
func (r Rows) And(more Rows) Rows { return Rows(fmt.Sprintf("(%s) UNION ALL (%s)", r, more)) }

// Without returns the rows whose key is not among the others'.
func (r Rows) Without(others Rows, key []string) Rows {
	return Rows(fmt.Sprintf("SELECT * FROM (%s) t WHERE NOT EXISTS (SELECT 1 FROM (%s) s WHERE %s)", r, others, sameKey(key)))
}

func sameKey(key []string) string {
	return joinEach(key, " AND ", func(name string) string { return "t." + name + " = s." + name })
}

// joinEach joins a term for each of the names, which it quotes first.
func joinEach(names []string, separator string, term func(quoted string) string) (joined string) {
	for i, name := range names {
		if i > 0 {
			joined += separator
		}
		joined += term(Identifier(name))
	}
	return joined
}
