package trino

import (
	"fmt"
	"slices"
)

// Upsert is how incoming rows replace those with the same key. The others are added whole.
type Upsert struct {
	Columns, Key []string
	// Kept are the columns in which a matched row keeps its own value. None is in the key.
	Kept []string
}

// Merge returns the statement that upserts rows into a table in place.
func (u Upsert) Merge(table Name, rows Rows) string {
	assigned := slices.DeleteFunc(slices.Clone(u.Columns), func(name string) bool { return slices.Contains(u.Kept, name) })
	return fmt.Sprintf("MERGE INTO %s t USING (%s) s ON %s WHEN MATCHED THEN UPDATE SET %s WHEN NOT MATCHED THEN INSERT VALUES (%s)",
		table.SQL(), rows, sameKey(u.Key),
		joinEach(assigned, ", ", func(name string) string { return name + " = s." + name }),
		joinEach(u.Columns, ", ", func(name string) string { return "s." + name }))
}

// Over returns the rows that Merge would leave in a table that held old.
func (u Upsert) Over(old, rows Rows) Rows {
	const present = `"is present"` // no column of a managed table has a space in its name
	items := make([]string, len(u.Columns))
	for i, name := range u.Columns {
		first, otherwise := "s", "t"
		if slices.Contains(u.Kept, name) {
			first, otherwise = otherwise, first
		}
		items[i] = fmt.Sprintf("IF(%[1]s.%[3]s, %[1]s.%[4]s, %[2]s.%[4]s) AS %[4]s", first, otherwise, present, Identifier(name))
	}
	return Rows(fmt.Sprintf("SELECT %s FROM (SELECT *, true AS %s FROM (%s)) t FULL JOIN (SELECT *, true AS %[2]s FROM (%[4]s)) s ON %[5]s",
		list(items), present, old, rows, sameKey(u.Key)))
}

// Merge returns the statement that replaces the rows with the same key and adds the rest.
//
// Deprecated: use Upsert.Merge.
func Merge(table Name, rows Rows, columns, key []string) string {
	return Upsert{Columns: columns, Key: key}.Merge(table, rows)
}
