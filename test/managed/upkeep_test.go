package managed_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/test/harness"
)

func TestASlowCompactionHoldsUpNoOtherTable(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithManagedTables)
	d.Analyst.CreateManaged(named("slow"), "a.csv", "id\n1\n")
	later := d.Analyst.CreateManaged(staff("later"), "a.csv", "pay\n10\n")
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "UPDATE managed_tables SET untidy = 10"))
	d.Config.Personas[1].Clearance = "internal"
	d.Start()

	var maskedFirst atomic.Bool
	stalled, release := context.WithCancel(t.Context())
	defer release()
	d.Trino.Set(func(request string) bool {
		if strings.Contains(request, `"slow" EXECUTE optimize`) {
			maskedFirst.Store(!harness.Get[managed.Table](d.Analyst, later.Path("")).MasksPending)
			<-stalled.Done()
			return false
		}
		if strings.Contains(request, `"later" EXECUTE optimize`) {
			assert.Contains(t, d.Logs.String(), "upkeep ran out of time")
		}
		return true
	})
	ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second)
	defer cancel()
	require.NoError(t, d.App().Operations.Managed.Upkeep(ctx))
	assert.True(t, maskedFirst.Load())
	assert.Equal(t, []string{"slow"}, d.Stored("SELECT name FROM managed_tables WHERE untidy > 0"))
}

func TestACompactionThatFailsGoesToTheBackOfTheQueue(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithManagedTables)
	d.Analyst.CreateManaged(named("failing"), "a.csv", "id\n1\n")
	d.Analyst.CreateManaged(named("later"), "", "")
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "UPDATE managed_tables SET tidied_at = now() - interval '2 days' WHERE name = 'failing'"))
	d.Trino.Fail("EXECUTE optimize")
	assert.Contains(t, string(d.Admin.Do(http.MethodPost, "admin/sweep", nil).Body), `"failures":1`)
	assert.Equal(t, []string{"later", "failing"}, d.Stored("SELECT name FROM managed_tables ORDER BY tidied_at"))

	count := d.Trino.Record()
	d.Sweep()
	assert.Equal(t, 1, count("EXECUTE optimize"), "it is still due")
}

func TestUpkeepLogsARefusal(t *testing.T) {
	d := setup(t)
	m := d.Analyst.CreateManaged(staff("t"), "a.csv", "pay\n10\n")
	require.NoError(t, d.Registrar.Exec(t.Context(), "CREATE OR REPLACE VIEW "+m.QueryTable+" AS SELECT 1 theirs"))
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "UPDATE managed_tables SET view_body = ''"))
	d.Sweep()
	assert.Regexp(t, `upkeep refused.*name_taken`, d.Logs.String())
	assert.True(t, harness.Get[managed.Table](d.Analyst, m.Path("")).MasksPending)
}
