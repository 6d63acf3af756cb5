package e2e_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

// requireFailing tries the shapes of query in which an optimizer could leave the failure out.
func requireFailing(t *testing.T, d *harness.Deployment, table registry.Table, code string) {
	t.Helper()
	for _, query := range []string{
		"SELECT * FROM %s", "SELECT count(*) FROM %s", "SELECT 1 FROM %s WHERE qty IS NOT NULL", "SELECT 1 FROM (VALUES 1) LEFT JOIN %s ON qty IS NULL",
	} {
		_, err := harness.QueryRows(t.Context(), d.Reader, fmt.Sprintf(query, table.QueryTable))
		require.ErrorContains(t, err, "refused as "+code+". See the history of table "+table.ID, query)
	}
	assert.Contains(t, d.Analyst.Table(table).FollowError, "Its queries fail")
}

func TestRefusedBytesOverATablesOwnAreNeverServedWrong(t *testing.T) {
	t.Parallel()
	const csv, jsonl = "id,qty\n77,1\n", `{"id":77,"qty":1,"at":{"Shelf":[1]}}` + "\n"
	for name, c := range map[string]struct {
		key, first, second string
		// Either queries fail with the code, or qty reads rightly.
		code, qty string
	}{
		"columns swapped and added": {"a.csv", csv, "qty,id,x\n2,77,x\n", "schema_change", ""},
		"a column put first":        {"a.csv", csv, "x,id,qty\n5,77,2\n", "schema_change", ""},
		"another delimiter":         {"a.csv", csv, "id;qty;x\n77;2;x\n", "schema_change", ""},
		"a value of another type":   {"a.csv", csv, "id,qty\n77,two\n", "schema_change", ""},
		"unreadable":                {"a.csv", csv, "id,qty\n77,\"2\n\"\n", "line_break_in_cell", ""},
		"a column put last":         {"a.csv", csv, "id,qty,x\n77,2,x\n", "", "[2]"},
		"JSON of another type":      {"a.jsonl", jsonl, `{"id":77,"qty":"two","at":{"Shelf":[1]}}` + "\n", "schema_change", ""},
		"JSON with another key":     {"a.jsonl", jsonl, `{"x":1,"id":77,"qty":2,"at":{"Shelf":[1]}}` + "\n", "", "[2]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := harness.New(t)
			d.Drop(c.key, c.first)
			// A pinned table reads the new bytes as a following one does.
			table := d.Analyst.Register(d.Analyst.AddObject(c.key, ""), registry.Choices{Typed: true, OnSchemaChange: record.Frozen, Follow: new(c.key == "a.csv")})
			d.Drop(c.key, c.second).Deliver()
			d.Sweep()
			if c.code == "" {
				assert.Equal(t, []string{c.qty}, d.Rows(t, "SELECT qty FROM "+table.QueryTable))
				assert.NotContains(t, d.Analyst.Table(table).FollowError, "queries fail")
			} else {
				requireFailing(t, d, table, c.code)
			}
			assert.Len(t, d.Audit(record.ActionGuard), 1, "a sweep does not check it again")

			d.Drop(c.key, c.first).Deliver()
			assert.Equal(t, []string{"[1]"}, d.Rows(t, "SELECT qty FROM "+table.QueryTable))
			assert.False(t, d.Analyst.Table(table).Stale)
			d.Sweep()
			d.RequireTidy()
		})
	}
}

func TestAFailingViewOutlastsFaultsAndTellsEachReaderWhatTheyMayKnow(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	d.Drop("a.csv", "id,qty\n77,1\n")
	table := d.Analyst.Register(d.Analyst.AddObject("a.csv", ""), registry.Choices{OnSchemaChange: record.Frozen})

	d.Trino.Fail("fail(")
	d.Drop("a.csv", "qty,id,secret\n2,77,x\n")
	assert.Positive(t, harness.Decode[registry.SweepSummary](d.Admin.Do(http.MethodPost, "admin/sweep", nil), http.StatusOK).Failures)
	d.Trino.Clear()
	d.Sweep()
	requireFailing(t, d.Deployment, table, "schema_change")

	query := registry.QueryRequest{Connection: "scratch", SQL: "SELECT qty FROM " + table.QueryTable}
	assert.Contains(t, d.Analyst.Do(http.MethodPost, "query", query).Problem(http.StatusBadRequest, "").Detail, "secret")
	assert.NotContains(t, d.Other.Do(http.MethodPost, "query", query).Problem(http.StatusBadRequest, "").Detail, "secret")

	_, err := harness.QueryRows(t.Context(), d.Registrar, "DROP TABLE "+d.Backing(d.Stored("SELECT backing FROM registrations")[0]).SQL())
	require.NoError(t, err)
	assert.Equal(t, 1, d.Sweep().TablesRebuilt)
	d.Analyst.Edit(table, registry.EditRequest{Repair: new(true)})
	requireFailing(t, d.Deployment, table, "schema_change")

	d.Drop("a.csv", "id,qty,x\n77,3,x\n").Deliver()
	assert.Equal(t, []string{`["77","3"]`}, d.Contents(table), "bytes that it reads rightly are served again")
	d.Drop("a.csv", "qty,id,secret\n2,77,x\n").Deliver()
	assert.Equal(t, []string{`["77","2","x"]`}, d.Contents(d.Analyst.Move(table, registry.MoveRequest{Accept: true})))
}
