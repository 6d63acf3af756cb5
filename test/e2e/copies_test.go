package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
	"github.com/tablemount/tablemount/test/workbook"
)

var copying = registry.Choices{Storage: report.Copy}

func TestNothingThatTheSenderDoesReachesACopy(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.Drop("a.csv", "id,note\n1,\"a\nb\"\n")
	file, first := d.Analyst.AddObject("a.csv", ""), []string{`[1,"a\nb"]`}
	refused := d.Analyst.TryRegister(file, registry.Choices{}).Problem(http.StatusUnprocessableEntity, "line_break_in_cell")
	assert.Regexp(t, "`repair`.*`storage`", refused.Detail)
	table := d.Analyst.Register(file, registry.Choices{Storage: report.Copy, Typed: true, OnSchemaChange: record.Frozen})
	pinned := d.Analyst.Register(file, registry.Choices{Storage: report.Copy, Typed: true, Follow: new(false), TableName: "pinned"})
	assert.Len(t, d.Copies(), 1, "tables that read alike share a copy")
	assert.NotContains(t, strings.Join(pinned.Notes, " "), "overwritten")

	for _, send := range []func() harness.Change{
		func() harness.Change { return d.Drop("a.csv", "note,id,x\nc,2,3\n") },
		func() harness.Change { return d.Drop("a.csv", "id,note\n2,\"cut o") },
		func() harness.Change { return d.Drop("a.csv", "id,note\n2,c\n3") },
		func() harness.Change { return d.Drop("a.csv", "") },
		func() harness.Change { return d.Undrop("a.csv") },
	} {
		change := send()
		assert.Equal(t, first, d.Contents(table), "before the event")
		change.Deliver()
		d.Sweep()
		assert.Equal(t, first, d.Contents(table))
		assert.True(t, d.Analyst.Table(table).Stale)
	}
	assert.Equal(t, registry.SourceDeleted, d.Analyst.Table(table).State)
	d.Analyst.Do(http.MethodGet, file.Path(), nil).Is(http.StatusOK)
	assert.Equal(t, record.AdditiveOnly, d.Analyst.Edit(table, registry.EditRequest{OnSchemaChange: record.AdditiveOnly}).OnSchemaChange)

	d.Drop("a.csv", "id,note\n3,d\n").Deliver()
	d.Sweep()
	assert.Equal(t, []string{`[3,"d"]`}, d.Contents(table))
	assert.Equal(t, registry.Follows, d.Analyst.Table(table).State)
	assert.Equal(t, first, d.Contents(pinned))
	assert.Empty(t, d.Audit(record.ActionGuard))

	t.Log("a kept copy serves a version that was overwritten, unless it would have to be read anew")
	d.Analyst.Move(table, toVersion(1))
	d.Sweep()
	assert.Equal(t, first, d.Contents(table))
	d.Analyst.TryEdit(pinned, registry.EditRequest{Typed: new(false)}).Problem(http.StatusNotFound, "version_gone")
	d.Analyst.TryEdit(pinned, registry.EditRequest{Storage: new(report.InPlace)}).Problem(http.StatusNotFound, "version_gone")
	assert.Equal(t, first, d.Contents(pinned))
	d.RequireTidy()
}

func TestAGoneVersionIsServedOnlyAsTheTableItselfReadIt(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.Drop("a.csv", "k,day\na,12/25/2026\n")
	file, typed := d.Analyst.AddObject("a.csv", ""), registry.Choices{Storage: report.Copy, Typed: true}
	american := d.Analyst.Register(file, typed)
	d.Drop("a.csv", "k,day\na,25/12/2026\n").Deliver()
	typed.TableName = "british"
	british := d.Analyst.Register(file, typed)
	d.Analyst.Register(file, registry.Choices{TableName: "repaired", Repair: true})
	d.Drop("a.csv", "k,day\n\"a\nb\",01/02/2026\n").Deliver()
	repair := d.Analyst.Table(american).Version
	d.Drop("a.csv", "k,day\nc,2026-03-03\n").Deliver()

	assert.Equal(t, []string{`["a\nb","2026-01-02"]`}, d.Contents(d.Analyst.Move(american, toVersion(repair))))
	assert.Equal(t, []string{`["a\nb","2026-02-01"]`}, d.Contents(d.Analyst.Move(british, toVersion(repair))))
	d.Analyst.TryMove(british, toVersion(1)).Problem(http.StatusNotFound, "version_gone")
}

func TestTextBecomesJSONTextOnlyWhenThatIsAccepted(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	const plain = `{"sku":"A1","at":{"bin":"x"}}`
	file := d.Analyst.Upload("a.jsonl", plain)
	table := d.Analyst.Register(file, copying)
	for _, stray := range []string{`{"sku":["B2"]}`, `{"at":{"bin":{}}}`, `{"sku":[],"at":{"bin":[]}}`} {
		d.Analyst.Write(file, plain+stray)
		assert.Contains(t, d.Analyst.Table(table).FollowError, "JSON text")
	}
	assert.Equal(t, []string{`["A1",{"bin":"x"}]`}, d.Contents(table))

	d.Analyst.Move(table, registry.MoveRequest{Accept: true})
	d.Analyst.Write(file, plain)
	assert.Equal(t, []string{`["\"A1\"",{"bin":"\"x\""}]`}, d.Contents(table))
	assert.Contains(t, strings.Join(d.Analyst.Table(table).Notes, " "), `"at.bin" is JSON text`)
}

func TestATableKeepsItsSheetAndItsTypesThroughOtherFiles(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	actual := workbook.Of("Actual", "id|paid\n1|1234.5")
	d.Analyst.Register(d.Analyst.Upload("jan.xlsx", workbook.With(actual)), named("sales"))
	file := d.Analyst.Upload("feb.xlsx", workbook.With(workbook.Of("Budget", "id|paid\n9|9"), actual))
	table := d.Analyst.Register(file, named("sales"))
	assert.Equal(t, []string{`[1,"1234.5"]`}, d.Contents(table))

	d.Analyst.Do(http.MethodPut, file.Path("content?name=feb.csv"), "id;paid\n3;1,250\n").Is(http.StatusOK)
	assert.Equal(t, []string{`[3,"1,250"]`}, d.Contents(table), "a workbook's numbers settle no decimal mark")
}

func TestATableInPlaceOverTheSendersKeyIsToldItsGap(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.Drop("in/a.csv", stores)
	for name, file := range map[string]harness.File{"key": d.Analyst.AddObject("in/a.csv", ""), "folder": d.Analyst.AddObject("in/", "*.csv")} {
		table := d.Analyst.Register(file, named(name))
		rows := d.Contents(table)
		assert.Contains(t, strings.Join(table.Notes, " "), "`storage` to `copy`", name)

		table = d.Analyst.Edit(table, registry.EditRequest{Storage: new(report.Copy)})
		assert.Equal(t, report.Copy, table.Storage)
		assert.NotContains(t, strings.Join(table.Notes, " "), "`storage`", name)
		assert.Equal(t, rows, d.Contents(table))
		assert.Equal(t, report.InPlace, d.Analyst.Edit(table, registry.EditRequest{Storage: new(report.Storage)}).Storage)
	}
	assert.Len(t, d.Copies(), 2, "two files never share a copy")
	assert.Empty(t, d.Analyst.Register(d.Analyst.Upload("b.csv", stores), registry.Choices{}).Notes, "our own keys are never overwritten")
}

func TestCopiesLastAsLongAsTheyAreNeeded(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	table := d.Analyst.Register(file, copying)
	d.Analyst.Write(file, edition(2))
	d.Sweep()
	require.Len(t, d.Copies(), 2, "the earlier one is kept for a move back")
	assert.Len(t, d.Analyst.Versions(file), 2)
	assert.Equal(t, edition(2), string(d.Analyst.Do(http.MethodGet, file.Path("content"), nil).Body))

	requests, statements := d.Storage.Record(), d.Trino.Record()
	d.Created(d.Bucket, d.Copies()[0]).Deliver()
	assert.Zero(t, requests("")+statements(""), "a copy's own event costs no work")

	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "UPDATE copies SET created_at = created_at - interval '8 days', left_at = left_at - interval '8 days'"))
	d.Sweep()
	assert.Len(t, d.Copies(), 1, "the one that is served never expires")

	t.Log("a copy that S3 has lost is made again")
	rows := d.Contents(table)
	d.DeleteObject(d.Bucket, d.Copies()[0]).Deliver()
	d.Sweep()
	d.Sweep()
	assert.Equal(t, rows, d.Contents(table))
	d.RequireTidy()

	d.Analyst.Register(file, named("in_place"))
	d.Analyst.Write(file, edition(3))
	d.Analyst.Do(http.MethodDelete, "tables/"+table.ID, nil).Is(http.StatusNoContent)
	d.Sweep()
	assert.Empty(t, d.Copies(), "no other table keeps them")
	d.Analyst.Register(file, copying)
	d.Analyst.Do(http.MethodDelete, file.Path(), nil).Is(http.StatusNoContent)
	assert.Empty(t, d.Keys(d.Bucket))
}

func TestALostCopyOfAnOverwrittenKeyFailsItsQueries(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.Drop("a.csv", edition(1))
	table := d.Analyst.Register(d.Analyst.AddObject("a.csv", ""), copying)
	d.Drop("a.csv", "a,b\n\"").Deliver()
	d.DeleteObject(d.Bucket, d.Copies()[0])
	d.Sweep()
	_, err := harness.QueryRows(t.Context(), d.Reader, "SELECT count(*) FROM "+table.QueryTable)
	require.ErrorContains(t, err, "its copy was deleted")

	d.Drop("a.csv", "a,b\n1,2\n").Deliver()
	assert.Equal(t, []string{`["1","2"]`}, d.Contents(table))
}

func TestACopyThatMeetsAFaultLeavesTheTableAsItWas(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	d.Drop("a.csv", "k,n\na,1\n")
	table := d.Analyst.Register(d.Analyst.AddObject("a.csv", ""), copying)

	d.Storage.Fail("PUT /" + d.Bucket + "/resources/tm_copies/")
	d.Drop("a.csv", "k,n\nb,2\n")
	assert.Positive(t, harness.Decode[registry.SweepSummary](d.Admin.Do(http.MethodPost, "admin/sweep", nil), http.StatusOK).Failures)
	assert.Equal(t, []string{`["a","1"]`}, d.Contents(table))

	t.Log("the key is overwritten between its inspection and its copy")
	d.Storage.Set(func(string) bool {
		if len(d.Stored("SELECT key FROM copies WHERE content IS NULL")) > 0 {
			d.Storage.Clear()
			d.Drop("a.csv", "n,k\n3,c\n")
		}
		return true
	})
	d.Created(d.DropBucket, harness.GrantedPrefix+"a.csv").Deliver()
	assert.Equal(t, []string{`["c","3"]`}, d.Rows(t, "SELECT k, n FROM "+table.QueryTable))
	d.Sweep()
	d.RequireTidy()
}

func TestACopyIgnoresAnotherTablesRepairAndItsNeighbours(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", stores)
	copied, repaired := d.Analyst.Register(file, copying), d.Analyst.Register(file, registry.Choices{TableName: "b", Repair: true})
	d.Analyst.Write(file, "k,note\n1,\"a\nb\"\n")
	assert.Equal(t, []string{`["1","a\nb"]`}, d.Contents(copied))
	assert.Equal(t, []string{`["1","a b"]`}, d.Contents(repaired))
	assert.False(t, d.Analyst.Table(copied).Stale)

	d.Drop("a.csv", stores)
	d.Drop("secret.csv", stores)
	request, path := registry.Request{Connection: "shared", Choices: named("c")}, d.Analyst.AddObject("a.csv", "").Path("tables")
	assert.Contains(t, d.Analyst.Do(http.MethodPost, path, request).Problem(http.StatusUnprocessableEntity, "").Detail, "`storage`")
	request.Storage = report.Copy
	d.Analyst.Do(http.MethodPost, path, request).Is(http.StatusCreated)
}

func TestAWorkbooksTableFollowsItsSheetByName(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	costs := workbook.Of("Costs", "item|cost\npens|1.5")
	file := d.Analyst.Upload("budget.xlsx", workbook.With(workbook.Of("Shops", "code|opened\n'007|2026-01-31"), costs))
	table := d.Analyst.Register(file, registry.Choices{})
	other := d.Analyst.Register(file, registry.Choices{TableName: "costs", Options: report.Overrides{Sheet: "costs"}})
	assert.Equal(t, []any{report.XLSX, report.Copy, "Shops"}, []any{table.Format, table.Storage, table.Sheet})
	assert.Equal(t, []string{`["007","2026-01-31"]`}, d.Contents(table))
	d.Analyst.TryRegister(file, registry.Choices{TableName: "c", Storage: report.InPlace}).Problem(http.StatusUnprocessableEntity, "unsupported_format")

	d.Analyst.Write(file, workbook.With(workbook.Of("Read me", "Hello"), costs, workbook.Of("Shops", "code|opened\n'008|2026-02-01")))
	moved := []string{`["008","2026-02-01"]`}
	assert.Equal(t, moved, d.Contents(table))

	d.Analyst.Write(file, workbook.With(workbook.Of("Stores", "code|opened\n'009|2026-03-01"), workbook.Of("Costs", "item|cost\nink|2")))
	assert.Contains(t, d.Analyst.Table(table).FollowError, `no sheet named "Shops"`)
	assert.Equal(t, moved, d.Contents(table))
	assert.Equal(t, []string{`["ink","2.0"]`}, d.Contents(other))

	table = d.Analyst.Edit(table, registry.EditRequest{Options: registry.OptionChanges{Sheet: new("Stores")}})
	assert.Equal(t, []string{`["009","2026-03-01"]`}, d.Contents(table))
	assert.False(t, table.Stale)
}

func TestEachVersionIsCopiedOnlyIfItMustBe(t *testing.T) {
	t.Parallel()
	d := harness.New(t, func(d *harness.Deployment) { d.Config.Work.InlineBytes = 1 })
	d.Drop("in/1.csv", "k,n\na,1\n")
	table := d.Analyst.Register(d.Analyst.AddObject("in/", "*"), named("feed"))
	for _, c := range []struct {
		key, data, row string
		storage        report.Storage
	}{
		{"2.zip", workbook.Zip(map[string]string{"x.csv": "k,n\nb,2\n"}), `["b","2"]`, report.Copy},
		{"3.csv", "k,n\nc,3\n", `["c","3"]`, report.InPlace},
	} {
		d.Drop("in/"+c.key, c.data)
		d.Sweep()
		d.AwaitWorkers()
		assert.Equal(t, []string{c.row}, d.Contents(table))
		assert.Equal(t, c.storage, d.Analyst.Table(table).Storage)
	}
}
