package managed

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/lake"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/trino"
)

func TestTheOrderOfUpkeep(t *testing.T) {
	tables := configuredTables()
	tables.Lake = &lake.Catalog{}
	var all []record.ManagedTable
	views := map[string]trino.Occupant{}
	add := func(name string, change func(*record.ManagedTable)) {
		table := record.ManagedTable{ID: name, Name: name, TidiedAt: time.Now(), Columns: []record.ManagedColumn{{Name: "pay", Type: "BIGINT"}}}
		table.ViewBody, views[name] = tables.viewBody(table), trino.Occupant{Exists: true}
		change(&table)
		all = append(all, table)
	}
	add("a day old", func(m *record.ManagedTable) { m.TidiedAt = time.Now().Add(-tidyEvery - time.Minute) })
	add("pending", func(m *record.ManagedTable) { m.Columns, m.TidiedAt = nil, time.Time{}; delete(views, m.Name) })
	add("unsettled", func(*record.ManagedTable) {})
	add("unmade", func(m *record.ManagedTable) { m.Columns, m.Unmade = nil, true })
	add("view lost", func(m *record.ManagedTable) { delete(views, m.Name) })
	add("unstamped", func(m *record.ManagedTable) { m.WritePolicy = record.OpenAppend })
	add("well", func(m *record.ManagedTable) { m.Untidy = writesPerCompaction - 1 })
	add("newly masked", func(m *record.ManagedTable) { m.Columns[0].Clearance, m.Untidy = "restricted", writesPerCompaction })

	names := func(tables []record.ManagedTable) (names []string) {
		for _, table := range tables {
			names = append(names, table.Name)
		}
		return names
	}
	mend, tidy := tables.chores(all, []record.Change{{TableID: "unsettled"}}, views)
	assert.Equal(t, []string{"newly masked", "unsettled", "unmade", "view lost", "unstamped"}, names(mend))
	assert.Equal(t, []string{"a day old", "newly masked"}, names(tidy))
}
