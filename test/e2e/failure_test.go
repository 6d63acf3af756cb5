package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

// failRecords makes the database reject every change to a registration, until the returned function is called.
func failRecords(t *testing.T, d *harness.Deployment) (heal func()) {
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, `
		CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'injected fault at 127.0.0.1'; END $$;
		CREATE TRIGGER refuse BEFORE INSERT OR UPDATE OR DELETE ON registrations FOR EACH ROW EXECUTE FUNCTION refuse()`))
	return func() {
		require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "DROP TRIGGER refuse ON registrations"))
	}
}

func TestARegistrationThatFailsPartwayLeavesWhatWasThere(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	old := d.Analyst.Register(d.Analyst.Upload("old.csv", edition(1)), named("kept"))
	file := d.Analyst.Upload("new.csv", edition(2))
	tapping := func(tap *harness.Tap, text string) func() func() {
		return func() func() { tap.Fail(text); return tap.Clear }
	}

	for stage, inject := range map[refusal.Stage]func() (heal func()){
		refusal.StageListFiles:   tapping(d.Storage, "list-type"),
		refusal.StageReadFile:    tapping(d.Storage, "x-id=GetObject"),
		refusal.StageCatalog:     tapping(d.Trino, "SHOW CREATE"),
		refusal.StageCreateTable: tapping(d.Trino, "statement CREATE TABLE"),
		refusal.StageVerify:      tapping(d.Trino, "statement SELECT"),
		refusal.StageCreateView:  tapping(d.Trino, "SECURITY DEFINER"),
		refusal.StageDatabase:    func() func() { return failRecords(t, d.Deployment) },
	} {
		heal := inject()
		for _, name := range []string{"fresh", "kept"} {
			answer := d.Analyst.TryRegister(file, named(name))
			assert.Equal(t, stage, answer.Problem(http.StatusServiceUnavailable, "platform_failure").Stage)
			assert.NotRegexp(t, `127\.0\.0\.1|injected|tm_|`+d.Bucket, string(answer.Body), "the answer hides the topology")
			event := d.Audit(record.ActionRegister)[0]
			assert.False(t, event.Success)
			assert.Equal(t, file.Reference, event.File)
			assert.True(t, strings.HasPrefix(event.Error, string(stage)+": "), event.Error)
		}
		heal()
		assert.Equal(t, old, d.Analyst.Table(old), stage)
		assert.Equal(t, editionRow(1), d.Contents(old), stage)
		if stage == refusal.StageDatabase {
			d.Sweep() // readers may have planned on the replaced view, so its table had a grace period
		}
		d.RequireTidy()
	}
}

func TestTheEngineIsTheJudge(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	d.Drop("a.csv", stores)
	file := d.Analyst.AddObject("a.csv", "")

	// The engine meets another file than the one that was inspected, and the first is back before anybody looks.
	d.Trino.Set(func(request string) bool {
		if strings.Contains(request, "statement SELECT") {
			d.Drop("a.csv", stores+"3,east\n")
		}
		return true
	})
	d.Storage.Set(func(request string) bool {
		if strings.HasPrefix(request, "HEAD ") {
			d.Drop("a.csv", stores)
		}
		return true
	})
	d.Analyst.TryRegister(file, named("a")).Problem(http.StatusUnprocessableEntity, "engine_mismatch")
	d.RequireTidy()

	// A file that really changed is inspected again instead.
	d.Storage.Clear()
	d.Trino.Before("statement SELECT", func() { d.Drop("a.csv", "name,id\nwest,4\n") })
	table := d.Analyst.Register(file, named("a"))
	assert.Equal(t, []string{"name", "id"}, columnNames(table))
	d.RequireTidy()
}

func TestARepairIsReportedEvenWhenTheRegistrationFails(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	file := d.Analyst.Upload("a.csv", torn)
	refused := d.Analyst.TryRegister(file, named("a")).Problem(http.StatusUnprocessableEntity, "")
	assert.True(t, refused.Repairable)
	assert.EqualValues(t, 2, refused.Line)
	assert.Equal(t, []string{"name"}, refused.Columns)

	d.Trino.Fail("statement CREATE")
	failed := d.Analyst.TryRegister(file, repairing("a")).Problem(http.StatusServiceUnavailable, "platform_failure")
	require.Contains(t, failed.Repaired, "Saved version 2")
	assert.Contains(t, failed.Detail, failed.Repaired)
	assert.Equal(t, failed.Repaired, d.Audit(record.ActionRegister)[0].Repaired)
	assert.Equal(t, failed.Repaired, d.Analyst.Versions(file)[0].ChangeSummary)
	assert.Equal(t, torn, string(d.Analyst.Do(http.MethodGet, file.Path("content?version=1"), nil).Body))

	d.Trino.Clear()
	table := d.Analyst.Register(file, repairing("a"))
	assert.Empty(t, table.Repaired)
	assert.Equal(t, []string{`["1","north gate"]`}, d.Contents(table))
	assert.Len(t, d.Analyst.Versions(file), 2, "a clean file is never rewritten")
}

func TestADropThatFailsIsFinishedOrUndone(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	file := d.Analyst.Upload("a.csv", stores)
	table := d.Analyst.Register(file, named("a"))

	d.Trino.Fail("DROP VIEW")
	assert.Equal(t, refusal.StageDrop, d.Analyst.Do(http.MethodDelete, "tables/"+table.ID, nil).Problem(http.StatusServiceUnavailable, "").Stage)
	d.Sweep()
	assert.Equal(t, table, d.Analyst.Table(table))
	assert.Equal(t, storeRows, d.Contents(table))

	assert.Contains(t, d.Analyst.Do(http.MethodDelete, file.Path(), nil).Problem(http.StatusServiceUnavailable, "").Detail, table.QueryTable)
	assert.Equal(t, registry.SourceDeleted, d.Analyst.Table(table).State)
	d.Analyst.Do(http.MethodGet, file.Path(), nil).Is(http.StatusNotFound)
	assert.Empty(t, d.Keys(d.Bucket), "the bytes do not wait for the table")
	d.Trino.Clear()
	assert.Equal(t, 1, d.Sweep().TablesDropped)
	d.RequireTidy()
}
