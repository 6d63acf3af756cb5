package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/test/harness"
)

func TestEverySurfaceSaysWhenMasksAreNotYetInForce(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	m := d.Analyst.CreateManaged(managed.CreateRequest{Name: "t", Columns: []managed.ColumnChoice{{Name: "pay", Type: "bigint", Clearance: "restricted"}}}, "", "")
	assertPending := func(want bool) {
		t.Helper()
		assert.Equal(t, want, harness.Get[managed.Table](d.Analyst, m.Path("")).MasksPending, "REST")
		assert.Equal(t, want, harness.Printed[client.ManagedTable](d.Analyst.Shell(), 0, "managed", "show", "t").MasksPending, "client")
		for surface, text := range map[string]string{
			"CLI":    d.Analyst.Shell().Run("managed", "show", "t").Exits(0).Stdout,
			"MCP":    fmt.Sprint(newAgent(t, d, d.Analyst).call("read_managed_table", toolArgs{"action": "describe", "table": "t"})["message"]),
			"portal": d.Analyst.SignIn().Get("managed/" + m.ID).Text(),
		} {
			assert.Equal(t, want, strings.Contains(text, "masks may not be in force yet"), surface)
		}
	}
	d.Config.Personas[1].Clearance = "internal"
	d.Start()
	assertPending(true)
	d.Sweep()
	assertPending(false)
}
