package trino

import (
	"fmt"
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

// CreateSchema returns the statement that makes sure the schema of name exists.
func CreateSchema(name Name) string {
	return "CREATE SCHEMA IF NOT EXISTS " + Identifier(name.Catalog) + "." + Identifier(name.Schema)
}

// InSchema runs a CREATE statement for name with exec, and makes its schema if that turns out to be missing.
func InSchema(name Name, statement string, exec func(string) error) error {
	if err := exec(statement); !IsSchemaMissing(err) {
		return err
	}
	if err := exec(CreateSchema(name)); err != nil && !IsNameTaken(err) {
		return err
	}
	return exec(statement)
}

// CreateView returns the statement that publishes body. Without replace it fails on a taken name.
func CreateView(view Name, body string, replace bool) string {
	verb := "CREATE VIEW "
	if replace {
		verb = "CREATE OR REPLACE VIEW "
	}
	return verb + view.SQL() + " SECURITY DEFINER AS " + body
}

// DropView returns the statement that removes a view, if it is there.
func DropView(view Name) string { return "DROP VIEW IF EXISTS " + view.SQL() }

// DropTable returns the statement that removes a table, if it is there. An external table's files stay, and an Iceberg table's do not.
func DropTable(table Name) string { return "DROP TABLE IF EXISTS " + table.SQL() }

// SampleSQL returns a statement that runs as it is, and shows in comments how to join the table.
func SampleSQL(view Name, columns []report.Column, allText bool) string {
	key := report.Column{Name: "key_column"}
	if at := slices.IndexFunc(columns, servesAsKey); at >= 0 {
		key = columns[at]
	}
	advice, joined := "The columns carry their types, so a join needs no cast", "u."+readable(key.Name)
	switch cast := "CAST(" + joined + " AS integer)"; {
	case allText:
		advice, joined = "Every column is VARCHAR, so cast one to join it to a typed column", cast
	case key.Type == report.Varchar:
		advice, joined = "This key is VARCHAR, so cast it to join it to a typed column", cast
	case key.Type == "":
		advice = "Join on a column, or on a field of one, and cast it if the types differ"
	}
	return fmt.Sprintf("-- %s:\n--   JOIN other_table o ON o.id = %s\nSELECT *\nFROM %s u\nLIMIT 100", advice, joined, view)
}

// servesAsKey leaves out a name that would end the comment that shows it.
func servesAsKey(c report.Column) bool { return !c.Type.IsNested() && !lineBreak.MatchString(c.Name) }
