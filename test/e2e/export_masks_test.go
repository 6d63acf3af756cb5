package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/export"
	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/trino"
	"github.com/tablemount/tablemount/test/harness"
)

const salaryWarning = `The query may have read "salary" of staff, masked for other readers of the connection scratch.`

// maskedStaff has a column that only the administrator sees, and one that is masked for no persona.
func maskedStaff(d *harness.Deployment) harness.Managed {
	staff := d.Admin.CreateManaged(managed.CreateRequest{Name: "staff"}, "staff.csv", "id,team,salary\n1,a,900\n")
	d.Admin.Do(http.MethodPatch, staff.Path(""), managed.Edit{
		Columns: []managed.ColumnClearance{{Name: "team", Clearance: "internal"}, {Name: "salary", Clearance: "restricted"}},
	}).Is(http.StatusOK)
	return staff
}

func scratchExportOf(sql string) export.Request {
	req := registeredExportOf(harness.UniqueName()+".parquet", sql)
	req.Connection = "scratch"
	return req
}

func TestAnExportSaysWhenItsTableMayShowMaskedValues(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithManagedTables, patientQueries)
	staff := maskedStaff(d.Deployment).QueryTable
	teams := d.Admin.CreateManaged(managed.CreateRequest{Name: "teams"}, "teams.csv", "team\na\n").QueryTable
	d.CreateSchemas(t)
	require.NoError(t, d.Registrar.Exec(t.Context(), trino.CreateView(d.View("pay"), "SELECT salary AS pay FROM "+staff, false)))
	notes := func(c *harness.Client, req export.Request) string {
		return strings.Join(exported(t, c, req).Notes, " ")
	}

	for _, sql := range []string{
		"SELECT * FROM " + staff + ";",
		"WITH s AS (SELECT team, salary * 2 AS twice FROM " + staff + ") SELECT max(twice) top FROM s JOIN " + teams + " USING (team) -- renamed",
		"TABLE " + d.View("pay").SQL(),
	} {
		assert.Contains(t, notes(d.Admin, scratchExportOf(sql)), salaryWarning, sql)
	}
	for _, sql := range []string{"SHOW STATS FOR " + staff, "EXECUTE IMMEDIATE " + trino.Literal("SELECT * FROM "+staff)} {
		assert.Contains(t, notes(d.Admin, scratchExportOf(sql)), "masked for other readers of the connection scratch", sql)
	}

	unregistered := scratchExportOf("TABLE " + staff)
	unregistered.Register = nil
	assert.Empty(t, notes(d.Admin, unregistered))
	assert.Empty(t, notes(d.Admin, scratchExportOf("TABLE "+teams)))
	assert.Empty(t, notes(d.Admin, scratchExportOf("SELECT 1 one")))
	assert.Empty(t, notes(d.Analyst, scratchExportOf("TABLE "+staff)), "the analyst exports only NULLs")

	d.Trino.Fail("EXPLAIN")
	assert.Contains(t, notes(d.Admin, scratchExportOf("TABLE "+staff)), "The engine did not say which tables the query read")
}

func TestTheWarningOfMaskedValuesReachesEverySurfaceFromTheWorker(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables, hastyExports)
	sql := "TABLE " + maskedStaff(d).QueryTable

	assert.Contains(t, exported(t, d.Admin, scratchExportOf(sql)).Notes[0], salaryWarning)
	answer := newAgent(t, d, d.Admin).call("trino_export", toolArgs{
		"connection": "scratch", "sql": sql, "name": "agent.parquet", "register": toolArgs{"connection": "scratch"},
	})
	assert.Contains(t, fmt.Sprint(answer["notes"]), salaryWarning)
	run := d.Admin.Shell().Run("export", sql, "--connection", "scratch", "--as", "shell.parquet", "--mount-on", "scratch").Exits(0)
	assert.Contains(t, run.Stderr, salaryWarning)
}
