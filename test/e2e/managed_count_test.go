package e2e_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/test/harness"
)

func TestEverySurfaceCountsRowsAndRefusesAChangeToAnotherState(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	table := d.Admin.CreateManaged(managed.CreateRequest{Name: "t"}, "t.csv", "id,name\n1,a\n2,b\n")
	a, sh := newAgent(t, d, d.Admin), d.Admin.Shell()
	where := []managed.Condition{{Column: "name", Op: "eq", Value: json.RawMessage(`"a"`)}}

	seen := harness.Decode[managed.Count](d.Admin.Do(http.MethodPost, table.Path("/count"), managed.CountRequest{Where: where}), http.StatusOK)
	require.Equal(t, managed.Count{Matching: 1, Rows: 2, LastChange: seen.LastChange}, seen)
	assert.Equal(t, seen, harness.Printed[managed.Count](sh, 0, "managed", "count", "t", "--where", "name eq a"))
	assert.Equal(t, seen.LastChange, a.call("read_managed_table", toolArgs{"action": "count", "table": "t", "where": where}).object("count").text("last_change"))

	later := d.Admin.Load(table, record.Append, "id,name\n3,a\n")
	d.Admin.Do(http.MethodPost, table.Path("/writes"), managed.WriteRequest{Mode: record.Delete, Where: where, IfChange: seen.LastChange}).
		Problem(http.StatusConflict, "table_changed")
	a.refused("table_changed", "change_managed_table", toolArgs{"action": "rollback", "table": "t", "change_id": seen.LastChange, "if_change": seen.LastChange})
	sh.Run("managed", "rollback", "t", seen.LastChange, "--if-change", seen.LastChange).Exits(5)
	require.Len(t, d.RowsOf(table), 3)

	sh.Run("managed", "delete", "t", "--where", "name eq a", "--if-change", later.ID).Exits(0)
	assert.Equal(t, []string{`[2,"b"]`}, d.RowsOf(table))
	assert.Regexp(t, `(?s)where name eq \["a"\].*rows.csv, version 1`, sh.Run("managed", "history", "t").Exits(0).Stdout)

	d.Admin.Do(http.MethodPatch, table.Path(""), managed.Edit{Columns: []managed.ColumnClearance{{Name: "name", Clearance: "restricted"}}}).Is(http.StatusOK)
	assert.Equal(t, []managed.Condition{{Column: "name", Op: "eq"}}, harness.Get[managed.History](d.Analyst, table.Path("/history")).Entries[0].Where)
	d.Analyst.Do(http.MethodPost, table.Path("/count"), managed.CountRequest{Where: where}).Problem(http.StatusForbidden, "column_masked")
}
