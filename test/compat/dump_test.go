//go:build fixture

package compat_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// dump returns every row as SQL. Nothing in it expires, so that it reads the same on any day.
func (db database) dump() string {
	var out strings.Builder
	out.WriteString("-- Recorded from the service by `make fixture`. Each hash is of a random secret that was thrown away.\n")
	out.WriteString("DELETE FROM installation;\n")
	// A table is made after those that it refers to.
	for _, table := range column[string](db, `SELECT relname::text FROM pg_class WHERE relkind = 'r' AND relname IN (`+strings.TrimSuffix(productTables, " ORDER BY 1")+`) ORDER BY oid`) {
		names := column[string](db, `SELECT attname::text FROM pg_attribute
			WHERE attrelid = '`+table+`'::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND attidentity = '' ORDER BY attnum`)
		// Rows are numbered again as they are loaded, so that a later insert finds its sequence in step.
		order := append(column[string](db, `SELECT attname::text FROM pg_attribute WHERE attrelid = '`+table+`'::regclass AND attidentity <> ''`), "1")
		var values []string
		for _, name := range names {
			if name == "expires_at" {
				name = `'2200-01-01 00:00:00+00'::text`
			}
			values = append(values, "quote_nullable("+name+")")
		}
		rows := column[string](db, `SELECT concat_ws(', ', `+strings.Join(values, ", ")+`) FROM `+table+` ORDER BY `+order[0])
		if len(rows) > 0 {
			fmt.Fprintf(&out, "\nINSERT INTO %s (%s) VALUES\n(%s);\n", table, strings.Join(names, ", "), strings.Join(rows, "),\n("))
		}
	}
	return out.String()
}

// writeReading stores what the product reads, a record to a line.
func (db database) writeReading(path string) {
	tables := db.byTable(db.read())
	var parts []string
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		var lines []string
		for _, row := range tables[table] {
			lines = append(lines, string(row))
		}
		parts = append(parts, fmt.Sprintf("%q: [\n%s\n]", table, strings.Join(lines, ",\n")))
	}
	document := []byte("{\n" + strings.Join(parts, ",\n") + "\n}\n")
	require.True(db.t, json.Valid(document))
	require.NoError(db.t, os.WriteFile(path, document, 0o644))
}
