package e2e_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func TestEachFormatRegistersAndJoinsTheWarehouse(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t)
	type store struct {
		ID   int64  `parquet:"id"`
		Name string `parquet:"name"`
	}
	var columnar bytes.Buffer
	require.NoError(t, parquet.Write(&columnar, []store{{1, "north"}, {2, "south"}}))

	for _, tc := range []struct {
		name, content, table, key string
		format                    report.Format
	}{
		{"Vendor Keys (Q3).csv", stores, "analyst_vendor_keys_q3", "CAST(u.id AS integer)", report.CSV},
		{"café.ndjson", `{"id":1,"name":"north"}` + "\n" + `{"id":2,"name":"south"}`, "analyst_cafe", "u.id", report.JSONLines},
		{"analyst_part.parquet", columnar.String(), "analyst_part", "u.id", report.Parquet},
	} {
		file := d.Analyst.Upload(tc.name, tc.content)
		table := d.Analyst.Register(file, registry.Choices{})
		assert.Equal(t, d.View(tc.table).String(), table.QueryTable)
		assert.Equal(t, tc.format, table.Format)
		assert.EqualValues(t, 2, table.RowCount)
		assert.Equal(t, registry.Follows, table.State)
		assert.Equal(t, d.Analyst.Address, table.RegisteredBy)
		assert.Equal(t, "s3://"+d.Bucket+"/"+strings.TrimSuffix(file.Key, tc.name), table.Location)
		assert.Contains(t, table.SampleSQL, "o.id = "+tc.key+"\n")
		assert.Len(t, d.Rows(t, table.SampleSQL), 2)
		assert.Equal(t, []string{`[1,"north"]`, `[2,"south"]`}, d.Rows(t, fmt.Sprintf(
			"SELECT s.store_id, u.name FROM warehouse.public.stores s JOIN %s u ON s.store_id = %s ORDER BY 1", table.QueryTable, tc.key)))
	}
	event := d.Audit(record.ActionRegister)[0]
	assert.True(t, event.Success)
	assert.Equal(t, []string{d.Analyst.Address, "scratch", d.View("analyst_part").String()}, []string{event.Actor, event.Connection, event.Table})
	assert.Contains(t, event.Statements[0], "CREATE TABLE")
	assert.Contains(t, d.Logs.String(), `"request_id":"`+event.RequestID+`"`)
	d.RequireTidy()
}

func TestANameBelongsToItsRegistrant(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	first, second := d.Analyst.Upload("a.csv", edition(1)), d.Analyst.Upload("b.csv", edition(2))
	table := d.Analyst.Register(first, named("vendors"))

	assert.Equal(t, table, d.Analyst.Register(first, named("Vendors")), "asking again changes nothing")
	repinned := d.Analyst.Register(first, pinned("vendors"))
	assert.Equal(t, table.ID, repinned.ID)
	assert.Equal(t, registry.Pinned, repinned.State)

	taken := d.Other.TryRegister(d.Other.Upload("c.csv", torn), repairing("vendors")).Problem(http.StatusConflict, "name_taken")
	assert.Contains(t, taken.Detail, d.Analyst.Address)
	assert.Empty(t, taken.Repaired, "a file is not rewritten for a name that is refused")

	replaced := d.Analyst.Register(second, named("vendors"))
	assert.Equal(t, editionRow(2), d.Contents(table))
	d.Analyst.Do(http.MethodGet, "tables/"+table.ID, nil).Is(http.StatusNotFound)
	assert.Empty(t, d.Analyst.Write(first, edition(9)).TableChanges)

	adminFile := d.Admin.Upload("d.csv", edition(3))
	assert.Equal(t, d.View("admin_vendors").String(), d.Admin.Register(adminFile, named("vendors")).QueryTable)
	takenOver := d.Admin.Register(adminFile, named("analyst_vendors"))
	assert.Equal(t, replaced.QueryTable, takenOver.QueryTable)
	assert.Equal(t, editionRow(3), d.Contents(table))
	d.Analyst.TryRegister(second, named("vendors")).Problem(http.StatusConflict, "name_taken")
	d.Sweep()
	d.RequireTidy()
}

func TestTwentyCallersRacingForOneNameLeaveOneOwner(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t)
	keys := d.App().Keys
	callers, owned := make([]*harness.Client, 20), make([]harness.File, 20)
	for i := range callers {
		token, _, err := keys.Create(t.Context(), auth.Caller{Address: fmt.Sprintf("racer%d@example.com", i), Persona: "analyst"})
		require.NoError(t, err)
		callers[i] = d.Analyst.WithToken(token)
		owned[i] = callers[i].Upload("a.csv", edition(i))
	}
	answers := make([]harness.Answer, len(callers))
	var race sync.WaitGroup
	for i := range callers {
		race.Go(func() { answers[i] = callers[i].TryRegister(owned[i], named("prize")) })
	}
	race.Wait()

	winners := 0
	for i, answer := range answers {
		if answer.Status != http.StatusCreated {
			answer.Problem(http.StatusConflict, "name_taken")
			continue
		}
		winners++
		assert.Equal(t, editionRow(i), d.Contents(harness.Decode[registry.Table](answer, http.StatusCreated)))
	}
	assert.Equal(t, 1, winners)
	d.RequireTidy()
}

func TestWhatWeDidNotCreateIsNeverReplacedOrDropped(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.CreateSchemas(t)
	run := func(format string, args ...any) {
		require.NoError(t, d.Registrar.Exec(t.Context(), fmt.Sprintf(format, args...)))
	}
	run("CREATE VIEW %s AS SELECT 'theirs' a", d.View("analyst_view"))
	run("CREATE TABLE %s (a varchar)", d.View("analyst_table"))
	run("CREATE TABLE %s (a varchar)", d.Backing("tm_00000000_other_installation"))
	file := d.Analyst.Upload("a.csv", stores)
	d.Analyst.TryRegister(file, named("view")).Problem(http.StatusConflict, "name_taken")
	d.Admin.TryRegister(file, named("x")).Is(http.StatusCreated)
	d.Analyst.TryRegister(file, named("table")).Problem(http.StatusConflict, "name_taken")

	usurped := d.Analyst.Register(file, named("usurped"))
	d.Analyst.Do(http.MethodPost, file.Path("tables"), registry.Request{Connection: "shared", Choices: named("usurped")}).Problem(http.StatusConflict, "name_taken")
	run("CREATE VIEW %s AS SELECT * FROM %s", d.View("copy"), d.Backing(d.Stored("SELECT backing FROM registrations WHERE table_name = 'analyst_usurped'")[0]))
	run("CREATE OR REPLACE VIEW %s AS SELECT 'theirs' a", usurped.QueryTable)
	assert.Contains(t, d.Analyst.Write(file, edition(2)).TableChanges[1], "behind")
	d.Sweep()
	d.Analyst.Do(http.MethodDelete, file.Path(), nil).Is(http.StatusNoContent)
	d.Sweep()

	assert.Equal(t, []string{`["theirs"]`}, d.Contents(usurped))
	assert.Equal(t, []string{"analyst_table", "analyst_usurped", "analyst_view", "copy"}, d.InEngine(d.Schema))
	assert.Equal(t, []string{"tm_00000000_other_installation"}, d.InEngine(d.BackingSchema))
}

func TestUnregisteringAndDeleting(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file, another := d.Analyst.Upload("a.csv", stores), d.Analyst.Upload("b.csv", stores)
	one, two, admins := d.Analyst.Register(file, named("one")), d.Analyst.Register(file, named("two")), d.Admin.Register(file, named("three"))
	over := harness.Get[map[string][]registry.Table](d.Analyst, file.Path("tables"))["table_registrations"]
	require.Len(t, over, 3)
	assert.Equal(t, admins.ID, over[0].ID, "newest first")

	d.Other.Do(http.MethodDelete, "tables/"+one.ID, nil).Problem(http.StatusForbidden, "not_registrant")
	d.Analyst.Do(http.MethodDelete, file.Path("tables", admins.ID), nil).Problem(http.StatusForbidden, "not_registrant")
	d.Analyst.Do(http.MethodDelete, another.Path("tables", one.ID), nil).Problem(http.StatusNotFound, "table_not_found")
	d.Analyst.Do(http.MethodDelete, file.Path("tables", one.ID), nil).Is(http.StatusNoContent)
	d.Analyst.Do(http.MethodDelete, file.Path("tables", one.ID), nil).Problem(http.StatusNotFound, "table_not_found")
	assert.Equal(t, storeRows, d.Contents(two))
	assert.Equal(t, stores, string(d.Analyst.Do(http.MethodGet, file.Path("content"), nil).Body))
	d.RequireTidy()
	events := d.Audit(record.ActionUnregister)
	require.Len(t, events, 5)
	assert.Contains(t, events[1].Statements[0], "DROP VIEW")

	d.Analyst.Do(http.MethodDelete, file.Path(), nil).Is(http.StatusNoContent)
	assert.Zero(t, harness.Get[registry.TableListing](d.Admin, "tables").Total)
	assert.Equal(t, []string{another.Key}, d.Keys(d.Bucket))
	d.RequireTidy()
}

func TestScratchTablesFiltersAndPages(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	resource := d.Analyst.Upload("a.csv", stores)
	asset := harness.Decode[harness.File](d.Other.Do(http.MethodPost, "portal/assets?name=b.csv", stores), http.StatusCreated)
	a, b := d.Analyst.Register(resource, named("apples")), d.Other.Register(asset, named("pears"))
	c := harness.Decode[registry.Table](d.Analyst.Do(http.MethodPost, resource.Path("tables"),
		registry.Request{Connection: "shared", Choices: named("more apples")}), http.StatusCreated)

	for query, want := range map[string][]string{
		"": {c.ID, b.ID, a.ID}, "connection=scratch": {b.ID, a.ID}, "kind=asset": {b.ID}, "q=apples": {c.ID, a.ID},
		"q=" + d.Schema + ".analyst_p": {b.ID}, "q=apples&connection=shared&kind=resource": {c.ID}, "connection=nowhere": nil,
		"per_page=2": {c.ID, b.ID}, "per_page=2&page=2": {a.ID}, "page=9223372036854775807": nil,
	} {
		listing := harness.Get[registry.TableListing](d.Analyst, "tables?"+query)
		var ids []string
		for _, table := range listing.Tables {
			ids = append(ids, table.ID)
		}
		assert.Equal(t, want, ids, query)
		if strings.Contains(query, "page") {
			assert.Equal(t, 3, listing.Total, query)
		}
	}
	assert.Equal(t, record.MaxPerPage, harness.Get[registry.TableListing](d.Admin, "tables?per_page=100000").PerPage)
}

func TestSiblingsNeedAPrivateBackingSchema(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", stores)
	onShared := registry.Request{Connection: "shared", Choices: named("shared")}
	directory := strings.TrimSuffix(file.Key, file.Name)
	d.PutObject(d.Bucket, directory+"_SUCCESS", "").Deliver()
	d.PutObject(d.Bucket, directory+".thumbnail.png", "x").Deliver()
	d.Analyst.Do(http.MethodPost, file.Path("tables"), onShared).Is(http.StatusCreated)

	d.PutObject(d.Bucket, directory+"secret.csv", "id,name\n9,secret\n").Deliver()
	onShared.TableName = "again"
	assert.Contains(t, d.Analyst.Do(http.MethodPost, file.Path("tables"), onShared).Problem(http.StatusUnprocessableEntity, "sibling_file").Detail, "secret.csv")
	assert.Equal(t, storeRows, d.Contents(d.Analyst.Register(file, named("private"))))
	assert.Len(t, d.Analyst.Versions(file), 1)

	hidden := d.Analyst.Upload("_hidden.csv", stores)
	d.Analyst.TryRegister(hidden, registry.Choices{Storage: "in_place"}).Problem(http.StatusUnprocessableEntity, "hidden_name")
	assert.Equal(t, storeRows, d.Contents(d.Analyst.Register(hidden, named("hidden"))))
	d.RequireTidy()
}

func TestADryRunChangesNothing(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	clean := harness.Decode[registry.Preview](d.Analyst.Do(http.MethodPost, d.Analyst.Upload("a.csv", "id;price\n1;1,50\n").Path("inspect"),
		registry.PreviewRequest{Choices: registry.Choices{Typed: true}}), http.StatusOK)
	assert.Equal(t, ";", clean.Dialect.Delimiter)
	assert.EqualValues(t, "DECIMAL(18,2)", clean.Columns[1].Type)
	assert.Equal(t, []string{"1,50"}, clean.Columns[1].Samples)
	assert.Len(t, clean.Statements, 3)

	broken := d.Analyst.Upload("b.csv", torn)
	for _, body := range []any{nil, registry.PreviewRequest{Choices: repairing("b")}} {
		preview := harness.Decode[registry.Preview](d.Analyst.Do(http.MethodPost, broken.Path("inspect"), body), http.StatusOK)
		require.NotEmpty(t, preview.Problems)
		assert.True(t, preview.Problems[0].Repairable)
		assert.Empty(t, preview.Statements)
	}
	assert.Len(t, d.Analyst.Versions(broken), 1)
	assert.Empty(t, d.InEngine(d.BackingSchema))
}
