package managed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// sees reports whether the caller's queries get a column unmasked. Whatever else shows or changes values asks this too.
func (t *Tables) sees(caller auth.Caller, clearance config.Level) bool {
	// A subscription's author may be known by address alone, and is then cleared for nothing.
	known := caller.Persona != "" || caller.Admin
	return !clearance.Masks() ||
		(known && slices.Contains(t.config().ClearedUsers(clearance), t.connection().ReaderFor(caller.Persona).User))
}

// maskedFrom returns the names of the columns that the caller does not see.
func (t *Tables) maskedFrom(caller auth.Caller, columns []record.ManagedColumn) (names []string) {
	for _, c := range columns {
		if !t.sees(caller, c.Clearance) {
			names = append(names, c.Name)
		}
	}
	return names
}

// mayChange refuses a change that would overwrite the values masked from its writer, or tell the writer about them.
// An upsert that it lets through leaves those values alone, and a delete's conditions are checked as they are read.
func mayChange(table record.ManagedTable, mode record.Mode, masked []string) error {
	if len(masked) > 0 && (mode == record.Replace || mode == record.Rollback) {
		return columnsMasked(masked, fmt.Sprintf("A %s changes every column of %s", mode, table.Name),
			"Have an administrator who is cleared for them do it, or lower their clearance first.")
	}
	if key := among(table.PrimaryKey, masked); len(key) > 0 && mode == record.Upsert {
		return columnsMasked(key, fmt.Sprintf("An upsert would reveal which primary keys %s holds", table.Name),
			"Append the rows, or have somebody who is cleared for the key upsert them.")
	}
	return nil
}

// among returns the names that the others have too.
func among(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(others, name) })
}

// requireSees refuses, for the reason given, unless the caller sees every one of the columns.
func (t *Tables) requireSees(caller auth.Caller, reason, wayOut string, columns ...record.ManagedColumn) error {
	if masked := t.maskedFrom(caller, columns); len(masked) > 0 {
		return columnsMasked(masked, reason, wayOut)
	}
	return nil
}

func columnsMasked(names []string, reason, wayOut string) error {
	return &refusal.Refusal{
		Kind: refusal.Forbidden, Code: "column_masked", Columns: names, WayOut: wayOut,
		Cause: fmt.Sprintf("%s, and these columns are masked for you: %s.", reason, strings.Join(names, ", ")),
	}
}

// Viewers returns the personas that would see a column of that clearance.
func (t *Tables) Viewers(clearance config.Level) (personas []string) {
	for _, persona := range t.config().Personas {
		// An administrator of any persona reaches every connection.
		if t.sees(auth.Caller{Persona: persona.Name}, clearance) {
			personas = append(personas, persona.Name)
		}
	}
	return personas
}
