package e2e_test

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/api"
	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/trino"
	"github.com/tablemount/tablemount/test/harness"
)

func TestOnlyTheHealthCheckAnswersWithoutCredentials(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t)
	document := harness.Get[struct {
		Paths map[string]map[string]json.RawMessage
	}](d.Analyst, "openapi.json")
	require.Contains(t, document.Paths, "/api/v1/portal/assets/{id}/tables")

	document.Paths["/api/v1/openapi.json"] = map[string]json.RawMessage{"get": nil}
	document.Paths["/api/v1/no-such-route"] = map[string]json.RawMessage{"get": nil}
	for path, methods := range document.Paths {
		path = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.TrimPrefix(path, api.Prefix), "1")
		for method := range methods {
			for _, token := range []string{"", "tm_guess", d.Analyst.Token + "x"} {
				d.Analyst.WithToken(token).Do(strings.ToUpper(method), path, nil).Problem(http.StatusUnauthorized, "unauthenticated")
			}
		}
	}
	health, err := http.Get(d.URL() + "/healthz")
	require.NoError(t, err)
	defer health.Body.Close()
	assert.Equal(t, http.StatusOK, health.StatusCode)
}

func TestAKeyIsStoredHashedAndStopsWorkingWhenRevoked(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	keys := d.App().Keys
	secret, key, err := keys.Create(t.Context(), auth.Caller{Address: "Script@Example.com", Persona: "analyst"})
	require.NoError(t, err)
	assert.Equal(t, auth.Caller{Address: "script@example.com", Persona: "analyst"}, harness.Get[auth.Caller](d.Analyst.WithToken(secret), "me"))
	assert.NotContains(t, strings.Join(d.Stored("SELECT k::text || encode(hash, 'escape') FROM api_keys k"), ""), secret[len(secret)-20:])
	assert.NotContains(t, d.Logs.String(), secret)

	_, err = keys.Revoke(t.Context(), key.ID)
	require.NoError(t, err)
	d.Analyst.WithToken(secret).Do(http.MethodGet, "me", nil).Problem(http.StatusUnauthorized, "unauthenticated")
	_, _, err = keys.Create(t.Context(), auth.Caller{Address: "a@example.com", Persona: "nobody"})
	assert.ErrorContains(t, err, "no persona")
}

func TestMalformedRequestsGetProblemDocuments(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", stores)
	d.Analyst.Do(http.MethodGet, "no-such-route", nil).Problem(http.StatusNotFound, "route_not_found")
	d.Analyst.Do(http.MethodPut, "tables", nil).Problem(http.StatusMethodNotAllowed, "method_not_allowed")
	d.Analyst.Do(http.MethodGet, "tables?page=0", nil).Problem(http.StatusBadRequest, "invalid_request")
	for body, names := range map[string]string{
		`{}`:                                    "connection",
		`{"connection":"scratch","folow":true}`: "folow",
		`{"connection":"scratch","on_schema_change":"x"}`:                 "on_schema_change",
		`{"connection":"scratch","table_name":"!!"}`:                      "table_name",
		`{"connection":"scratch","column_types":{"id":"bigint) WITH ("}}`: "column_types",
		`{"connection":"scratch","options":{"delimiter":"ab"}}`:           "delimiter",
	} {
		problem := d.Analyst.Do(http.MethodPost, file.Path("tables"), json.RawMessage(body)).Problem(http.StatusBadRequest, "invalid_request")
		assert.Contains(t, problem.Detail, names)
	}
	d.Analyst.Do(http.MethodGet, "audit", nil).Problem(http.StatusForbidden, "admin_only")
	d.Analyst.Do(http.MethodPost, "admin/sweep", nil).Problem(http.StatusForbidden, "admin_only")
}

func TestTheConnectionIsTheBoundary(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	offered := func(c *harness.Client) (names []string) {
		for _, conn := range harness.Get[struct{ Connections []registry.TableConnection }](c, "table-connections").Connections {
			names = append(names, conn.Name)
		}
		return names
	}
	assert.Equal(t, []string{"scratch", "shared"}, offered(d.Analyst))
	assert.Empty(t, offered(d.Outsider))

	file := d.Analyst.Upload("a.csv", stores)
	d.Analyst.Do(http.MethodPost, file.Path("tables"), registry.Request{Connection: "warehouse"}).Problem(http.StatusForbidden, "connection_read_only")
	d.Analyst.Do(http.MethodPost, file.Path("tables"), registry.Request{Connection: "nowhere"}).Problem(http.StatusForbidden, "connection_not_granted")
	d.Outsider.TryRegister(d.Outsider.Upload("b.csv", stores), named("b")).Problem(http.StatusForbidden, "connection_not_granted")
	assert.Len(t, d.Audit(record.ActionRegister), 3, "refusals are audited")

	table := d.Analyst.Register(file, named("a"))
	assert.False(t, d.Other.Table(table).CanUnregister)
	assert.Equal(t, d.Outsider.Do(http.MethodGet, "tables/nosuchtable", nil).Problem(http.StatusNotFound, ""),
		d.Outsider.Do(http.MethodGet, "tables/"+table.ID, nil).Problem(http.StatusNotFound, ""))
	assert.Zero(t, harness.Get[registry.TableListing](d.Outsider, "tables").Total)
	assert.Zero(t, harness.Get[registry.TableListing](d.Outsider, "tables?connection=scratch").Total)

	d.Config.Connections[0].ReadOnly = true
	d.Start()
	assert.Equal(t, []string{"shared"}, offered(d.Analyst))
	assert.Equal(t, 1, harness.Get[registry.TableListing](d.Analyst, "tables").Total, "a connection turned read-only keeps its listing")
	d.Analyst.Do(http.MethodDelete, "tables/"+table.ID, nil).Problem(http.StatusForbidden, "connection_read_only")
	assert.Contains(t, d.Analyst.Write(file, edition(2)).TableChanges[0], "read-only")
	assert.Equal(t, storeRows, d.Contents(table))

	d.Config.Connections[0].ReadOnly = false
	d.Start()
	d.Sweep()
	assert.Equal(t, editionRow(2), d.Contents(table))
}

func TestQueriesAreReadOnlyAndCapped(t *testing.T) {
	t.Parallel()
	d := harness.New(t, func(d *harness.Deployment) {
		d.Config.Limits.QueryRows = 3
		d.Config.Connections[2].PersonaReaders = map[string]config.Identity{"finance": {User: "finance"}}
	})
	query := func(c *harness.Client, connection, sql string) harness.Answer {
		return c.Do(http.MethodPost, "query", registry.QueryRequest{Connection: connection, SQL: sql})
	}
	table := d.Analyst.Register(d.Analyst.Upload("a.csv", stores), named("a"))

	joined := harness.Decode[trino.Result](query(d.Other, "scratch",
		"SELECT s.store_id, u.name FROM warehouse.public.stores s JOIN analyst_a u ON s.store_id = CAST(u.id AS integer) ORDER BY 1;"), http.StatusOK)
	assert.Equal(t, []trino.ResultColumn{{Name: "store_id", Type: "INTEGER"}, {Name: "name", Type: "VARCHAR"}}, joined.Columns)
	assert.Equal(t, [][]json.RawMessage{{[]byte("1"), []byte(`"north"`)}, {[]byte("2"), []byte(`"south"`)}}, joined.Rows)
	assert.False(t, joined.Truncated)

	capped := harness.Decode[trino.Result](query(d.Analyst, "warehouse", "SELECT * FROM stores"), http.StatusOK)
	assert.Len(t, capped.Rows, 3)
	assert.True(t, capped.Truncated)

	exact := query(d.Analyst, "scratch", `SELECT 9007199254740993, DECIMAL '1.50', DATE '2026-01-31', TIMESTAMP '2026-01-31 00:00:00.123456',
		nan(), NULL, CAST(ROW(DATE '2026-01-31', ARRAY[TIMESTAMP '2026-01-31 00:00:00']) AS ROW("a, b" DATE, t ARRAY(TIMESTAMP)))`)
	assert.Contains(t, string(exact.Body),
		`[9007199254740993,"1.50","2026-01-31","2026-01-31 00:00:00.123456","NaN",null,{"a, b":"2026-01-31","t":["2026-01-31 00:00:00"]}]`)

	backing := d.Backing(d.Stored("SELECT backing FROM registrations")[0]).SQL()
	for _, sql := range []string{"DROP VIEW " + table.QueryTable, "CREATE VIEW mine AS SELECT 1 a", "SELECT * FROM " + backing, "DELETE FROM warehouse.public.stores"} {
		query(d.Analyst, "scratch", sql).Problem(http.StatusForbidden, "query_denied")
	}
	assert.Contains(t, query(d.Analyst, "scratch", "SELEC 1").Problem(http.StatusBadRequest, "query_failed").Detail, "SELEC")
	assert.Regexp(t, `Did you mean [^?]+\?$`, query(d.Analyst, "scratch", "DROP TABLE "+table.QueryTable).Problem(http.StatusBadRequest, "query_failed").Detail)
	query(d.Outsider, "scratch", "SELECT 1").Problem(http.StatusForbidden, "connection_not_granted")
	// The stack's rules give the persona's own reader nothing, which shows that it is the one in use.
	query(d.Outsider, "warehouse", "SELECT * FROM stores").Problem(http.StatusForbidden, "query_denied")
}
