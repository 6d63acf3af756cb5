package csv

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Declare returns rep with its columns typed. It leaves rep as it is, so that one
// inspection, made with Options.Profile, serves tables that are typed differently.
func Declare(rep report.Report, typing report.Typing) report.Report {
	if len(rep.Columns) == 0 {
		return withPreviousColumns(rep, typing.Previous)
	}
	rep.Columns, rep.Notes, rep.Problems = slices.Clone(rep.Columns), slices.Clone(rep.Notes), slices.Clone(rep.Problems)
	declared, unknown := matchDeclared(typing.Declared, rep.Columns)
	if len(unknown) > 0 && !typing.Follows() {
		rep.Problems = append(rep.Problems, unknownColumns(unknown, rep.Columns))
	}
	previous := map[string]report.Column{}
	for _, column := range typing.Previous {
		previous[nameKey(column.Name)] = column
	}

	var remarks remarks
	var mismatches []refusal.Refusal
	file := conventionsOf(rep.Columns)
	for i := range rep.Columns {
		column := &rep.Columns[i]
		wanted, isDeclared := declared[i]
		if (isDeclared && wanted == report.Varchar) || (!isDeclared && !typing.Infer) {
			continue
		}
		if column.Evidence == nil {
			rep.Problems = append(rep.Problems, *refusal.Invalid("The file was inspected without the profile that types need."))
			return rep
		}
		t := typer{Evidence: column.Evidence, previous: previous[nameKey(column.Name)], file: file}
		var c choice
		if isDeclared {
			c = t.fit(wanted, lenient)
		} else {
			c = t.infer()
		}
		if c.misfit.Found() {
			mismatches = append(mismatches, typeMismatch(column.Name, c))
			continue
		}
		c.apply(column)
		remarks.add(column.Name, c.remarks)
	}
	slices.SortStableFunc(mismatches, func(a, b refusal.Refusal) int { return int(a.Line - b.Line) })
	rep.Problems = append(rep.Problems, mismatches...)
	rep.Notes = append(rep.Notes, remarks.notes()...)
	return rep
}

// withPreviousColumns lets a following table read a version with nothing in it as no rows.
func withPreviousColumns(rep report.Report, previous []report.Column) report.Report {
	if len(previous) == 0 || len(rep.Problems) == 0 || rep.Problems[0].Code != codeEmpty {
		return rep
	}
	if rep.Dialect.Encoding != utf8Name {
		rep.CSVRows.Skip = 2*rep.CSVRows.Skip + 1 // to the engine, the NULs of UTF-16 split a CRLF and follow the last one
	}
	rep.Problems, rep.Columns = []refusal.Refusal{}, make([]report.Column, len(previous))
	for i, column := range previous {
		rep.Columns[i] = report.Column{Name: column.Name, Type: column.Type, Notation: column.Notation}
	}
	rep.CSVRows.Witnesses = everyColumn(min(len(previous), report.MaxFilterColumns))
	rep.Notes = append(slices.Clone(rep.Notes), "The file has no header and no records, so the table keeps its columns and has no rows.")
	return rep
}

// matchDeclared finds each declared column by its name or its heading, in any case.
func matchDeclared(declared map[string]report.Type, columns []report.Column) (byIndex map[int]report.Type, unknown []string) {
	indexes := make(map[string]int, len(columns))
	for i, column := range columns {
		indexes[nameKey(column.Name)] = i
	}
	byIndex = map[int]report.Type{}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		if i, ok := indexes[nameKey(shorten(cleanName(name), maxNameLength))]; ok {
			byIndex[i] = declared[name]
		} else {
			unknown = append(unknown, name)
		}
	}
	return byIndex, unknown
}

func unknownColumns(unknown []string, columns []report.Column) refusal.Refusal {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return refusal.Refusal{
		Code: codeUnknownColumn, Columns: unknown,
		Cause:  fmt.Sprintf("column_types names the %s, which the file does not have.", columnList(unknown)),
		WayOut: fmt.Sprintf("The file has the %s.", columnList(names)),
	}
}

func typeMismatch(name string, c choice) refusal.Refusal {
	r := atLine(codeTypeMismatch, c.misfit.Line,
		fmt.Sprintf("Column %q is declared %s, but line %d holds %q, which %s.", name, c.typ, c.misfit.Line, c.misfit.Value, c.why),
		"Correct the value, or declare a type that holds it; VARCHAR holds any.")
	r.Columns, r.Count = []string{name}, 0 // only the first is known
	return *r
}

// choice is a type for a column, or the value that rules it out.
type choice struct {
	typ      report.Type
	notation report.Notation
	spelling report.Spelling
	// remarks each finish a sentence that starts "In column x, ".
	remarks  []string
	textLine int64

	misfit values.Example
	why    string // finishes "…, which "
	// ambiguous is set when the misfit could be read in two ways, rather than in none.
	ambiguous bool
}

func (c *choice) apply(column *report.Column) {
	column.Type, column.Notation, column.Spelling, column.TextLine = c.typ, c.notation, c.spelling, c.textLine
}

// ruleOut makes x the misfit, if it comes before the one that is known.
func (c *choice) ruleOut(x values.Example, why string) {
	if x.Found() && (!c.misfit.Found() || x.Line < c.misfit.Line) {
		c.misfit, c.why = x, why
	}
}

// remarks gathers the columns that each remark is about, so that a wide file gets few notes.
type remarks struct {
	order   []string
	columns map[string][]string
}

func (r *remarks) add(column string, remarks []string) {
	for _, remark := range remarks {
		if r.columns == nil {
			r.columns = map[string][]string{}
		}
		if r.columns[remark] == nil {
			r.order = append(r.order, remark)
		}
		r.columns[remark] = append(r.columns[remark], column)
	}
}

func (r *remarks) notes() []string {
	const most = 20
	var notes []string
	for _, remark := range r.order[:min(len(r.order), most)] {
		notes = append(notes, fmt.Sprintf("In %s, %s.", columnList(r.columns[remark]), remark))
	}
	if more := int64(len(r.order) - most); more > 0 {
		notes = append(notes, counted(more, "more remark on types is", "more remarks on types are")+" not shown.")
	}
	return notes
}
