package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/trino"
	"github.com/tablemount/tablemount/test/harness"
)

func TestExternalEnginesUseAManagedTable(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t, harness.WithManagedTables)
	orders := d.Analyst.CreateManaged(managed.CreateRequest{Name: "orders", PrimaryKey: []string{"id"}}, "orders.csv",
		"id,item,price,day\n1,crème,1.50,2026-01-02\n2,tea,3.25,2026-01-03\n")
	d.Analyst.Load(orders, record.Upsert, "id,item,price,day\n2,coffee,4.00,2026-01-04\n") // leaves a delete file
	catalog, namespace := d.Analyst.Connect(orders), d.Config.Managed.Schema
	require.Equal(t, d.URL()+"/iceberg", catalog.CatalogURI)

	py := harness.NewPyIceberg(t)
	py.Run(catalog.Snippet("pyiceberg"))
	assert.Equal(t, fmt.Sprintf("[('%s',)] [('%[1]s', 'orders')] governed_only", namespace),
		py.Run(`spaces = catalog.list_namespaces(); print(spaces, catalog.list_tables(spaces[0]), table.properties["tablemount.write-policy"])`))
	assert.Equal(t, "1 crème 1.50 2026-01-02\n2 coffee 4.00 2026-01-04",
		py.Run(`for row in table.scan().to_arrow().sort_by("id").to_pylist(): print(*row.values())`))

	d.SetPolicy(orders, record.OpenAppend)
	py.Run(`table.append(table.scan(row_filter="id = 1").to_arrow().set_column(0, "id", pa.array([3])))`)
	want := []string{`[1,"crème","1.50","2026-01-02"]`, `[2,"coffee","4.00","2026-01-04"]`, `[3,"crème","1.50","2026-01-02"]`}
	assert.Equal(t, want, d.RowsOf(orders))

	// This Trino can neither have requests signed nor take lent credentials, so it gets the stack's.
	engine := attachTrino(t, d, catalog.Snippet("trino")+"\ns3.aws-access-key="+d.Stack.AccessKeyID+"\ns3.aws-secret-key="+d.Stack.SecretAccessKey)
	read := func() (trino.Result, error) {
		return engine.Query(t.Context(), "SELECT array_join(array_agg(item ORDER BY id), ' ') FROM "+namespace+".orders", 10, 1<<10)
	}
	result, err := read()
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprintf("%s", result.Rows), "crème coffee crème")

	require.Equal(t, http.StatusNoContent, d.Analyst.Do(http.MethodDelete, "engine-tokens/"+catalog.ID, nil).Status)
	_, err = read()
	assert.Error(t, err)
	_, err = py.Try(`table.refresh()`)
	assert.ErrorContains(t, err, "UnauthorizedError")
}

// attachTrino adds a catalog with the properties to the stack's Trino, and returns a client that uses it.
func attachTrino(t *testing.T, d *harness.Deployment, properties string) *trino.Client {
	name := "rest_" + harness.UniqueName()
	engine, err := trino.Open(trino.Login{URL: d.Stack.TrinoURL, User: "engine", Catalog: name})
	require.NoError(t, err)
	var settings []string
	for line := range strings.Lines(properties) {
		if key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key != "connector.name" && !strings.HasPrefix(key, "#") {
			settings = append(settings, trino.Identifier(key)+" = "+trino.Literal(value))
		}
	}
	require.NoError(t, engine.Exec(t.Context(), "CREATE CATALOG "+name+" USING iceberg WITH ("+strings.Join(settings, ", ")+")"))
	t.Cleanup(func() {
		assert.NoError(t, engine.Exec(context.Background(), "DROP CATALOG "+name))
		engine.Close()
	})
	return engine
}
