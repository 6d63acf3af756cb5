package managed_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/test/harness"
)

func clearance(column string, level config.Level) managed.Edit {
	return managed.Edit{Columns: []managed.ColumnClearance{{Name: column, Clearance: level}}}
}

// downFrom fails every request from the first that meets the test.
func downFrom(tap *harness.Tap, meets func(request string) bool) {
	var down atomic.Bool
	tap.Set(func(request string) bool {
		if meets(request) {
			down.Store(true)
		}
		return !down.Load()
	})
}

func containing(text string) func(string) bool {
	return func(request string) bool { return strings.Contains(request, text) }
}

func successes(d *harness.Deployment, action record.Action) (events []record.AuditEvent) {
	for _, event := range d.Audit(action) {
		if event.Success {
			events = append(events, event)
		}
	}
	return events
}

func TestACreateCanBeRetriedWhicheverStatementAnOutageHits(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithManagedTables)
	d.Analyst.CreateManaged(named("first"), "a.csv", "id\n1\n") // makes the schemas
	req := staff("t")
	req.Classification, req.Reference = "internal", d.Analyst.Upload("a.csv", "id,pay\n1,10\n").Reference
	// Each round is the retry of the one before, and gets a statement further than it did.
	var answer harness.Answer
	for n := int64(1); ; n++ {
		var statements atomic.Int64
		var begun atomic.Bool
		downFrom(d.Trino, func(request string) bool {
			if strings.Contains(request, "CREATE TABLE") {
				begun.Store(true)
			}
			return begun.Load() && strings.HasPrefix(request, "POST /v1/statement") && statements.Add(1) == n
		})
		if answer = d.Analyst.Do(http.MethodPost, "managed-tables", req); answer.Status == http.StatusCreated {
			require.Greater(t, n, int64(6), "the statements are being counted")
			d.Trino.Clear()
			break
		}
		answer.Is(http.StatusServiceUnavailable)
		d.Analyst.Do(http.MethodPost, "managed-tables", req).Is(http.StatusServiceUnavailable)
		d.Trino.Clear()
		d.Other.Do(http.MethodPost, "managed-tables/t/writes", managed.WriteRequest{Reference: req.Reference}).Problem(http.StatusNotFound, "managed_table_not_found")
		require.Equal(t, 1, harness.Get[managed.Listing](d.Other, "managed-tables?archived=true").Total)
	}
	assert.Equal(t, []string{"[1,null]"}, d.RowsOf(harness.Decode[harness.Managed](answer, http.StatusCreated)))
	assert.Len(t, successes(d.Deployment, record.ActionManagedCreate), 2)
	d.Other.Do(http.MethodPost, "managed-tables", req).Problem(http.StatusConflict, "name_taken")
	d.Sweep()
	requireNoStaging(t, d.Deployment)
}

func TestUndoingACreateDropsNoTableThatItDidNotMake(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithManagedTables)
	d.Analyst.CreateManaged(named("first"), "a.csv", "id\n1\n")
	theirs := fmt.Sprintf("%s.%s.t", harness.Lake, d.Config.Managed.Schema)
	d.Trino.Before("statement /* ", func() { assert.NoError(t, d.Registrar.Exec(t.Context(), "CREATE TABLE "+theirs+" AS SELECT 7 n")) })
	req := managed.CreateRequest{Name: "t", Classification: "internal", Columns: []managed.ColumnChoice{{Name: "id", Type: "bigint"}}}
	d.Analyst.Do(http.MethodPost, "managed-tables", req).Is(http.StatusServiceUnavailable)
	d.Analyst.Do(http.MethodPost, "managed-tables", req).Problem(http.StatusConflict, "name_taken")
	rows, err := harness.QueryRows(t.Context(), d.Registrar, "SELECT * FROM "+theirs)
	require.NoError(t, err)
	assert.Equal(t, []string{"[7]"}, rows)
}

func TestTheFailedCreatesOfAnEarlierReleaseFreeTheirNames(t *testing.T) {
	d := setup(t)
	planned := d.Analyst.CreateManaged(named("planned"), "", "")
	d.Analyst.Do(http.MethodPatch, planned.Path(""), managed.Edit{Description: new("Soon")}).Is(http.StatusOK)
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, `
		INSERT INTO managed_tables (id, name, owner, description, classification, state, created_at)
			SELECT 'id_' || name, name, 'a@example.com', '', 'internal', 'pending', now() + later::interval
			FROM (VALUES ('failed', '0s'), ('announced', '0s'), ('killed', '1 min'), ('older_than_the_trail', '-1 day')) AS t (name, later);
		INSERT INTO audit_events VALUES ('e', now(), 'managed_create', 'a@example.com', '', 'id_failed', '{"success":false,"error":"\u0000 \"success\":true"}');
		INSERT INTO managed_changes VALUES ('c', 'id_announced', 'create', '', false, '{"mode":"append"}', '{}', 0)`))
	for _, name := range []string{"failed", "announced", "killed"} {
		d.Analyst.Do(http.MethodGet, "managed-tables/"+name, nil).Problem(http.StatusNotFound, "managed_table_not_found")
	}
	assert.Equal(t, []string{"[null]"}, d.RowsOf(d.Analyst.CreateManaged(staff("failed"), "a.csv", "pay\n1\n")))
	d.Sweep()
	assert.ElementsMatch(t, []string{"planned", "failed", "older_than_the_trail"}, d.Stored("SELECT name FROM managed_tables"))
	d.Analyst.Load(planned, record.Append, "id\n1\n")
}

func TestAMaskIsRecordedOnlyOnceItIsInForce(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithManagedTables)
	m := d.Analyst.CreateManaged(staff("t"), "a.csv", "id,pay\n1,10\n")
	described := func() managed.Table { return harness.Get[managed.Table](d.Analyst, m.Path("")) }
	before := described()
	for _, edit := range []managed.Edit{clearance("id", "restricted"), clearance("pay", "public")} {
		edit.Description = new("Changed")
		for _, statement := range []string{"SHOW CREATE VIEW", "CREATE OR REPLACE VIEW"} {
			downFrom(d.Trino, containing(statement))
			d.Admin.Do(http.MethodPatch, m.Path(""), edit).Is(http.StatusServiceUnavailable)
			want := before
			want.MasksPending = statement == "CREATE OR REPLACE VIEW" // which may have run
			require.Equal(t, want, described())
			d.Trino.Clear()
			d.Sweep()
			require.Equal(t, before, described())
			require.Equal(t, []string{"[1,null]"}, d.RowsOf(m))
		}
	}
	assert.Empty(t, successes(d.Deployment, record.ActionManagedEdit))
}

func TestAChangeAndItsAuditEventCommitTogetherAndOnce(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithManagedTables)
	m := d.Analyst.CreateManaged(staff("t"), "a.csv", "id,pay\n1,10\n")
	token := d.Admin.Connect(m)
	write := managed.WriteRequest{Reference: d.Analyst.Upload("a.csv", "id\n2\n").Reference}
	before := harness.Get[managed.Table](d.Admin, m.Path(""))

	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "ALTER TABLE audit_events ADD CONSTRAINT shut CHECK (false) NOT VALID"))
	for _, answer := range []harness.Answer{
		d.Admin.Do(http.MethodPost, "managed-tables", managed.CreateRequest{Name: "pending", Classification: "public"}),
		d.Admin.Do(http.MethodPatch, m.Path(""), clearance("pay", "public")),
		d.Admin.Do(http.MethodPost, m.Path("/archive"), nil),
		d.Admin.Do(http.MethodPost, m.Path("/profiles"), nil),
		d.Admin.Do(http.MethodPost, "engine-tokens", map[string]any{"tables": []string{"t"}}),
		d.Admin.Do(http.MethodDelete, "engine-tokens/"+d.Stored("SELECT id FROM engine_tokens")[0], nil),
		keyed(t, d.Analyst, d.Deployment, m, "once", write),
	} {
		answer.Is(http.StatusServiceUnavailable)
	}
	assert.Equal(t, []managed.Table{before}, harness.Get[managed.Listing](d.Admin, "managed-tables").Tables)
	assert.Empty(t, d.Stored("SELECT id FROM managed_profiles"))
	assert.Len(t, d.Stored("SELECT id FROM engine_tokens"), 1)
	assert.Equal(t, 1, harness.Get[managed.History](d.Admin, m.Path("/history")).Total)
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "ALTER TABLE audit_events DROP CONSTRAINT shut"))
	token.Load()

	// The write had reached the engine, so the next holder records it.
	change := harness.Decode[managed.Entry](keyed(t, d.Analyst, d.Deployment, m, "once", write), http.StatusOK)
	d.Sweep()
	assert.Equal(t, []string{"[1,null]", "[2,null]"}, d.RowsOf(m))
	events := d.Audit(record.ActionManagedWrite)
	require.Len(t, events, 2)
	assert.Equal(t, "repeat of the change "+change.ID+": append", events[0].Detail)
	assert.Equal(t, []any{true, d.Analyst.Address, 1, "append, recorded after an interruption"}, []any{events[1].Success, events[1].Actor, events[1].Version, events[1].Detail})
}

func TestAWriteThatFailsSaysIfItMayHaveLanded(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithManagedTables)
	m := d.Analyst.CreateManaged(named("t"), "a.csv", "id\n0\n")
	for n, status := int64(1), 0; status != http.StatusOK; n++ {
		var statements atomic.Int64
		var begun atomic.Bool
		downFrom(d.Trino, func(request string) bool {
			if strings.Contains(request, "INSERT INTO") {
				begun.Store(true)
			}
			return begun.Load() && strings.HasPrefix(request, "POST /v1/statement") && statements.Add(1) == n
		})
		answer := d.Analyst.TryLoad(m, managed.WriteRequest{}, "b.csv", fmt.Sprintf("id\n%d\n", n))
		d.Trino.Clear()
		d.Sweep()
		landed := slices.Contains(d.RowsOf(m), fmt.Sprintf("[%d]", n))
		if status = answer.Status; landed && status != http.StatusOK {
			assert.Contains(t, string(answer.Body), "may have landed", "statement %d", n)
		}
		require.True(t, landed || status == http.StatusServiceUnavailable, "%s", answer.Body)
		requireNoStaging(t, d.Deployment)
	}

	d.Trino.Fail("DROP TABLE")
	d.Analyst.Load(m, record.Append, "id\n99\n")
	d.Trino.Clear()
	d.Storage.Fail(".metadata.json")
	edit := d.Admin.Do(http.MethodPatch, m.Path(""), managed.Edit{WritePolicy: record.OpenAppend})
	assert.Contains(t, edit.Problem(http.StatusServiceUnavailable, "platform_failure").Detail, "The edit is saved")
	d.Storage.Clear()
	d.Sweep()
	requireNoStaging(t, d.Deployment)
}
