package parts

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tablemount/tablemount/shared/inspect/csv"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/lake"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// folderCells are the name=value folders of a key, as the cells of one row.
type folderCells struct {
	names, cells []string
	null         []bool
}

func unescaped(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil && utf8.ValidString(decoded) {
		return decoded
	}
	return text
}

func foldersOf(key string, options report.Overrides) (f folderCells, _ *refusal.Refusal) {
	for folder := range strings.SplitSeq(path.Dir(key), "/") {
		name, cell, isPair := strings.Cut(folder, "=")
		if !isPair || name == "" {
			continue
		}
		name, cell = report.FoldName(unescaped(name)), unescaped(cell)
		if why := report.ColumnNameFault(name); why != "" {
			return f, badPart("invalid_column_name", "Rename the folder.", "The folder %q would be a column, whose name %s.", folder, why)
		}
		if slices.Contains(f.names, name) || name == FileColumn {
			return f, badPart("duplicate_column", "Rename the folder.", "The folder %q would be a second column of that name.", folder)
		}
		null := cell == hiveNull || (options.NullValues != nil && slices.Contains(*options.NullValues, cell))
		if null {
			cell = ""
		}
		f.names, f.cells, f.null = append(f.names, name), append(f.cells, cell), append(f.null, null)
	}
	return f, nil
}

func (f folderCells) report(r record.Reading) report.Report {
	return csv.Cells(f.names, f.cells, report.Options{Overrides: r.Options, Tidy: r.Tidy})
}

// constantsOf returns the values of a part that has been studied.
func constantsOf(key string, shape *record.Shape, r record.Reading, constants record.Layout) lake.Constants {
	f, _ := foldersOf(key, r.Options)
	typed := csv.DeclareAs(f.report(r), columnsFor(shape.Folders, record.InFolder, byKey(constants)))
	values := make(lake.Constants, len(constants))
	for i, c := range constants {
		if at := slices.Index(f.names, c.Source); c.Origin == record.InKey {
			values[i] = &key
		} else if at >= 0 && !f.null[at] {
			if text, present := csv.Spell(typed.Columns[at], f.cells[at]); present {
				values[i] = &text
			}
		}
	}
	return values
}

// columnsFor returns a part's columns as its table has them.
func columnsFor(traits []report.Trait, origin record.Origin, table map[columnKey]record.SetColumn) []report.Column {
	columns := make([]report.Column, len(traits))
	for i, t := range traits {
		c := table[columnKey{t.Name, origin}]
		columns[i] = report.Column{Name: t.Name, Type: c.StoredType(), Notation: t.Notation, JSONText: c.JSONText}
		if _, leans := t.Under[c.Notation]; leans {
			columns[i].Notation = c.Notation
		}
	}
	return columns
}
