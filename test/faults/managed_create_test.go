package faults_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/test/harness"
)

func TestAKillAtEveryStepOfCreatingAManagedTable(t *testing.T) {
	t.Parallel()
	r := newRig(t, harness.WithManagedTables)
	req := managed.CreateRequest{Name: "first", Classification: "internal", Columns: []managed.ColumnChoice{{Name: "pay", Type: "bigint", Clearance: "restricted"}}}
	r.Analyst.CreateManaged(req, "", "") // makes the schemas
	atEveryStep(t, r, func(n int) string {
		req.Name = fmt.Sprint("t", n)
		struckAt := r.killAt(n, func() { r.try(http.MethodPost, "managed-tables", req) })
		r.awaitEngine()
		r.skipLeases()
		if r.Analyst.Do(http.MethodGet, "managed-tables/"+req.Name, nil).Status == http.StatusNotFound {
			r.Analyst.CreateManaged(req, "", "")
		}
		require.True(t, harness.Get[managed.Table](r.Analyst, "managed-tables/"+req.Name).Columns[0].Masked)
		require.ElementsMatch(t, r.Stored("SELECT id FROM managed_tables"),
			r.Stored("SELECT registration_id FROM audit_events WHERE action = 'managed_create' AND event->>'success' = 'true'"), "one event for each table")
		return struckAt
	})
}
