package managed

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/internal/admission"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

// configuredTables has a configuration and nothing else. Analysts and auditors share a reader.
func configuredTables() *Tables {
	conn := config.Connection{
		Name: "c", Catalog: "hive", BackingSchema: "backing", Reader: config.Identity{User: "shared"},
		PersonaReaders: map[string]config.Identity{"hr": {User: "hr"}, "guest": {User: "guest"}},
	}
	cfg := &config.Config{
		Connections: []config.Connection{conn}, Managed: &config.Managed{Connection: "c", Catalog: "lake", Schema: "m"},
		Personas: []config.Persona{{Name: "analyst", Clearance: "internal"}, {Name: "auditor", Clearance: "restricted"}, {Name: "hr", Clearance: "confidential"}, {Name: "guest"}},
	}
	return New(Parts{Files: &files.Files{Config: cfg}, Connections: registry.Connections{"c": {Connection: conn}}})
}

func refusalCode(err error) refusal.Code {
	if err == nil {
		return ""
	}
	return refusal.In(err).Code
}

func TestWhoSeesWhat(t *testing.T) {
	columns := []record.ManagedColumn{{Name: "plain"}}
	for _, level := range config.Levels {
		columns = append(columns, record.ManagedColumn{Name: string(level), Clearance: level})
	}
	for name, c := range map[string]struct {
		caller auth.Caller
		masked []string
	}{
		"no clearance":                   {auth.Caller{Persona: "guest"}, []string{"internal", "confidential", "restricted"}},
		"a reader of its own":            {auth.Caller{Persona: "hr"}, []string{"restricted"}},
		"the lower of two on one reader": {auth.Caller{Persona: "auditor"}, []string{"confidential", "restricted"}},
		"an administrator":               {auth.Caller{Persona: "analyst", Admin: true}, []string{"confidential", "restricted"}},
		"an address alone":               {auth.Caller{Address: "a@example.com"}, []string{"internal", "confidential", "restricted"}},
	} {
		assert.Equal(t, c.masked, configuredTables().maskedFrom(c.caller, columns), name)
	}
}

func TestWhichChangesAMaskRefuses(t *testing.T) {
	table := record.ManagedTable{Name: "t", PrimaryKey: []string{"shop", "id"}}
	for _, c := range []struct {
		mode           record.Mode
		masked, blamed []string
	}{
		{record.Append, []string{"id", "pay"}, nil},
		{record.Delete, []string{"id", "pay"}, nil},
		{record.Rename, []string{"id", "pay"}, nil},
		{record.Upsert, []string{"pay"}, nil},
		{record.Upsert, []string{"id", "pay"}, []string{"id"}},
		{record.Replace, nil, nil},
		{record.Replace, []string{"pay"}, []string{"pay"}},
		{record.Rollback, nil, nil},
		{record.Rollback, []string{"pay"}, []string{"pay"}},
	} {
		err := mayChange(table, c.mode, c.masked)
		if c.blamed == nil {
			assert.NoError(t, err, c)
			continue
		}
		require.Equal(t, refusal.Code("column_masked"), refusalCode(err), c)
		assert.Equal(t, c.blamed, refusal.In(err).Columns, c)
		assert.False(t, admission.Final(refusal.In(err)), "it is not the file's fault")
	}
}

func TestWhoMayChangeAClearance(t *testing.T) {
	for name, c := range map[string]struct {
		caller auth.Caller
		choice ColumnClearance
		want   refusal.Code
	}{
		"raising it unseen":       {auth.Caller{Persona: "analyst"}, ColumnClearance{"pay", "restricted"}, ""},
		"lowering it unseen":      {auth.Caller{Persona: "analyst"}, ColumnClearance{"pay", "internal"}, "column_masked"},
		"lowering it seen":        {auth.Caller{Persona: "hr"}, ColumnClearance{"pay", "public"}, ""},
		"an administrator lowers": {auth.Caller{Persona: "analyst", Admin: true}, ColumnClearance{"pay", "public"}, ""},
		"no such level":           {auth.Caller{Persona: "hr"}, ColumnClearance{"pay", "secret"}, "invalid_request"},
		"no such column":          {auth.Caller{Persona: "hr"}, ColumnClearance{"wage", "public"}, "unknown_column"},
	} {
		s := &session{Tables: configuredTables(), table: record.ManagedTable{Columns: []record.ManagedColumn{{Name: "pay", Clearance: "confidential"}}}}
		assert.Equal(t, c.want, refusalCode(s.setClearances(c.caller, []ColumnClearance{c.choice})), name)
	}
}

func TestWhenMasksArePending(t *testing.T) {
	tables := configuredTables()
	at := func(level config.Level) record.ManagedTable {
		return record.ManagedTable{Name: "t", Columns: []record.ManagedColumn{{Name: "pay", Type: "BIGINT", Clearance: level}}}
	}
	for name, c := range map[string]struct {
		level config.Level
		view  string
		want  bool
	}{
		"in force":          {"restricted", tables.viewBody(at("restricted")), false},
		"not yet put on":    {"restricted", tables.viewBody(at("")), true},
		"not yet taken off": {"public", tables.viewBody(at("restricted")), true},
		"a view in doubt":   {"restricted", "", true},
		"never masked":      {"", "", false},
	} {
		table := at(c.level)
		table.ViewBody = c.view
		assert.Equal(t, c.want, tables.masksPending(table), name)
	}
}
