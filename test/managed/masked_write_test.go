package managed_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

// staff has a column, pay, that only the administrator sees.
func staff(name string, key ...string) managed.CreateRequest {
	req := named(name, key...)
	req.Columns = []managed.ColumnChoice{{Name: "pay", Clearance: "restricted"}}
	return req
}

// unmasked returns a table's rows as the administrator sees them, in JSON.
func unmasked(d *harness.Deployment, m harness.Managed) string {
	query := registry.QueryRequest{Connection: "scratch", SQL: "SELECT * FROM " + m.QueryTable + " ORDER BY 1, 2, 3"}
	return string(harness.Decode[struct{ Rows json.RawMessage }](d.Admin.Do(http.MethodPost, "query", query), http.StatusOK).Rows)
}

func TestAnUpsertKeepsTheValuesThatAreMaskedFromItsWriter(t *testing.T) {
	d := setup(t)
	m := d.Analyst.CreateManaged(staff("t", "id"), "a.csv", "id,n,pay\n1,1,10\n2,2,\n")
	d.Admin.Load(m, record.Append, "id,n,pay\n1,1,11\n") // an append may repeat a key
	for _, step := range []struct{ name, file, want string }{
		{"a merge without the column", "id,n\n1,5\n", `[[1,5,10],[1,5,11],[2,2,null]]`},
		{"a merge with it", "id,n,pay\n1,6,\n2,6,99\n3,6,30\n", `[[1,6,10],[1,6,11],[2,6,null],[3,6,30]]`},
		{"a rewrite without it", "id,n\n1,0.5\n3,\n", `[[1,"0.5",10],[1,"0.5",11],[2,"6.0",null],[3,null,30]]`},
		{"a rewrite with it", "id,n,pay\n1,0.25,99\n2,1,99\n4,1,40\n", `[[1,"0.25",10],[1,"0.25",11],[2,"1.00",null],[3,null,30],[4,"1.00",40]]`},
	} {
		assert.Contains(t, d.Other.Load(m, record.Upsert, step.file).Notes,
			"Rows that matched keep their values in the columns that are masked for "+d.Other.Address+": pay.", step.name)
		require.JSONEq(t, step.want, unmasked(d, m), step.name)
	}

	assert.Empty(t, d.Admin.Load(m, record.Upsert, "id,n,pay\n1,1,12\n3,1,\n").Notes)
	adding := managed.WriteRequest{Mode: record.Upsert, Columns: []managed.ColumnChoice{{Name: "bonus", Clearance: "restricted"}}}
	d.Other.TryLoad(m, adding, "a.csv", "id,bonus\n4,7\n").Is(http.StatusOK)
	assert.JSONEq(t, `[[1,"1.00",12,null],[1,"1.00",12,null],[2,"1.00",null,null],[3,"1.00",null,null],[4,null,40,7]]`, unmasked(d, m))
}

func TestARequiredMaskedColumnIsAskedOnlyOfTheRowsThatAnUpsertAdds(t *testing.T) {
	d := setup(t)
	req := staff("t", "id")
	req.Columns[0].Nullable = new(false)
	m := d.Analyst.CreateManaged(req, "a.csv", "id,n,pay\n1,1,10\n")
	d.Analyst.Load(m, record.Upsert, "id,n\n1,2\n")
	problem := d.Analyst.TryLoad(m, managed.WriteRequest{Mode: record.Upsert}, "a.csv", "id,n\n1,3\n2,3\n").Problem(http.StatusUnprocessableEntity, "null_value")
	assert.EqualValues(t, 1, problem.Count)
	assert.JSONEq(t, `[[1,2,10]]`, unmasked(d, m))
}

func TestASubscriptionKeepsTheValuesThatAreMaskedFromItsAuthor(t *testing.T) {
	d := setup(t)
	file := d.Analyst.Upload("a.csv", "id,n,pay\n1,1,10\n")
	req := staff("t", "id")
	req.Reference = file.Reference
	m := d.Analyst.CreateManaged(req, "", "")
	subscribe := managed.Edit{Subscription: &managed.SubscriptionChoice{Reference: file.Reference, Mode: record.Upsert}}
	d.Analyst.Do(http.MethodPatch, m.Path(""), subscribe).Is(http.StatusOK)
	d.Analyst.Write(file, "id,n,pay\n1,2,99\n")
	d.Sweep()
	assert.JSONEq(t, `[[1,2,10]]`, unmasked(d, m))

	d.Admin.Do(http.MethodPatch, m.Path(""), subscribe).Is(http.StatusOK)
	d.Analyst.Write(file, "id,n,pay\n1,3,30\n")
	d.Sweep()
	assert.JSONEq(t, `[[1,3,30]]`, unmasked(d, m), "a cleared author changes them")
}

func TestNoOtherChangeOverwritesOrProbesAMaskedValue(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables, func(d *harness.Deployment) { d.Config.Personas[1].Clearance = "confidential" })
	m := d.Analyst.CreateManaged(staff("t", "pay"), "a.csv", "id,pay\n1,10\n2,20\n")
	first := harness.Get[managed.History](d.Admin, m.Path("/history")).Entries[0]
	for name, answer := range map[string]harness.Answer{
		"an upsert on it":             d.Analyst.TryLoad(m, managed.WriteRequest{Mode: record.Upsert}, "a.csv", "id,pay\n7,10\n"),
		"an administrator's upsert":   d.Admin.TryLoad(m, managed.WriteRequest{Mode: record.Upsert}, "a.csv", "id,pay\n7,10\n"),
		"a replacement":               d.Admin.TryLoad(m, managed.WriteRequest{Mode: record.Replace}, "a.csv", "id,pay\n1,0\n"),
		"a rollback":                  d.Admin.Do(http.MethodPost, m.Path("/rollback"), managed.RollbackRequest{ID: first.ID}),
		"a condition on it":           d.Admin.Do(http.MethodPost, m.Path("/writes"), deletion(`{"column":"id","op":"eq","value":1},{"column":"pay","op":"gt","value":5}`)),
		"an administrator's key edit": d.Admin.Do(http.MethodPatch, m.Path(""), managed.Edit{PrimaryKey: &[]string{"id", "pay"}}),
	} {
		problem := answer.Problem(http.StatusForbidden, "column_masked")
		assert.Equal(t, []string{"pay"}, problem.Columns, name)
	}
	d.Analyst.Load(m, record.Append, "id,pay\n3,10\n")
	d.Admin.Do(http.MethodPost, m.Path("/writes"), deletion(`{"column":"id","op":"eq","value":2}`)).Is(http.StatusOK)
	d.Admin.Do(http.MethodPatch, m.Path(""), clearance("pay", "public")).Is(http.StatusOK)
	assert.Equal(t, []string{"[1,10]", "[3,10]"}, d.RowsOf(m))

	nested := d.Analyst.CreateManaged(staff("nested"), "a.jsonl", `{"pay": {"base": 1}}`+"\n")
	d.Analyst.TryLoad(nested, managed.WriteRequest{}, "a.jsonl", `{"pay": {"base": 0.5}}`+"\n").Problem(http.StatusForbidden, "column_masked")
}
