package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/trigger"
	"github.com/tablemount/tablemount/test/harness"
	"github.com/tablemount/tablemount/test/workbook"
)

var (
	typedParts   = registry.Choices{Typed: true}
	leavingParts = registry.Choices{Typed: true, OnBadPart: record.LeaveOut}
)

func spelledColumns(table registry.Table) string {
	var spelled []string
	for _, c := range table.Columns {
		spelled = append(spelled, c.Name+" "+string(c.Type))
	}
	return strings.Join(spelled, ", ")
}

func allNotes(table registry.Table) string { return strings.Join(table.Notes, "\n") }

func selectFrom(t *testing.T, d *harness.Deployment, table registry.Table, items string) []string {
	t.Helper()
	return d.Rows(t, "SELECT "+items+" FROM "+table.QueryTable+" ORDER BY 1")
}

// deliverTogether hands the follower one batch.
func deliverTogether(t *testing.T, d *harness.Deployment, changes ...harness.Change) {
	t.Helper()
	batch := trigger.Batch()
	for _, change := range changes {
		batch.Records = append(batch.Records, change.Message)
	}
	response, err := d.Functions().Follow(t.Context(), batch)
	require.NoError(t, err)
	require.Empty(t, response.BatchItemFailures)
}

func TestAFolderOfEveryFormatIsOneTable(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t, harness.WithFolders)
	type record32 struct {
		Amount float32 `parquet:"Rate"`
		ID     uint32  `parquet:"id"`
	}
	d.Drop("f/day=2026-01-01/shop=a%20b+c/1.csv", "id,Amount,seen,day\n1,1.5,31/01/2026,x\n2,2,01/02/2026,\"y\nz\"\n")
	d.Drop("f/day=2026-01-02/2.csv", "Report\n\namount;id;seen\n3,25;3;02/03/2026\n")
	d.Drop("f/day=__HIVE_DEFAULT_PARTITION__/3.jsonl", `{"id":4,"amount":7,"o":{"a":[]}}`+"\n"+`{"id":5,"o":{"b":true}}`)
	d.Drop("f/4.json", `[{"id":6,"o":{"a":[{"é":1}]}}]`)
	d.Drop("f/5.xlsx", workbook.With(workbook.Of("S", "id|amount\n7|0.125")))
	d.Drop("f/6.parquet", harness.Parquet(t, []record32{{0.5, 4294967295}}))
	for _, ignored := range []string{"_SUCCESS", ".6.crc", "_temporary/0/x.csv", "day=2026-01-01_$folder$"} {
		d.Drop("f/"+ignored, "junk,\"")
	}
	d.Drop("f/empty.csv", "")
	folder := d.Analyst.AddParts("f/")
	assert.Equal(t, []any{7, "f/**"}, []any{folder.Parts, folder.Label})

	refused := d.Analyst.TryRegister(folder, typedParts).Problem(http.StatusUnprocessableEntity, "bad_part")
	assert.Regexp(t, `"6.parquet".*UINT32.*`+"`copy`.*`leave_out`", refused.Detail)
	choices := registry.Choices{Typed: true, Storage: report.Copy}
	preview := harness.Decode[registry.Preview](d.Analyst.Do(http.MethodPost, folder.Path("inspect"), registry.PreviewRequest{Choices: choices}), http.StatusOK)
	assert.Equal(t, []any{7, int64(8)}, []any{preview.Parts, preview.RowCount})
	assert.Empty(t, d.SetObjects(""), "neither a refusal nor a dry run writes")

	table := d.Analyst.Register(folder, choices)
	assert.True(t, strings.HasSuffix(table.QueryTable, ".analyst_f"))
	assert.Equal(t, `id BIGINT, o ROW("a" ARRAY(MAP(VARCHAR, BIGINT)), "b" BOOLEAN), amount DECIMAL(38,3), rate REAL, seen DATE, day_in_file VARCHAR, `+
		`day DATE, shop VARCHAR, _file VARCHAR`, spelledColumns(table))
	assert.Equal(t, []string{
		`[1,"1.500","2026-01-31","x","2026-01-01","a b+c","day=2026-01-01/shop=a%20b+c/1.csv"]`,
		`[2,"2.000","2026-02-01","y\nz","2026-01-01","a b+c","day=2026-01-01/shop=a%20b+c/1.csv"]`,
		`[3,"3.250","2026-03-02",null,"2026-01-02",null,"day=2026-01-02/2.csv"]`,
		`[4,"7.000",null,null,null,null,"day=__HIVE_DEFAULT_PARTITION__/3.jsonl"]`,
		`[5,null,null,null,null,null,"day=__HIVE_DEFAULT_PARTITION__/3.jsonl"]`,
		`[6,null,null,null,null,null,"4.json"]`,
		`[7,"0.125",null,null,null,null,"5.xlsx"]`,
		`[4294967295,null,null,null,null,null,"6.parquet"]`,
	}, selectFrom(t, d, table, "id, amount, seen, day_in_file, day, shop, _file"))
	assert.Equal(t, []string{`[4,0,null]`, `[5,null,true]`, `[6,1,null]`}, d.Rows(t, "SELECT id, cardinality(o.a), o.b FROM "+table.QueryTable+" WHERE o IS NOT NULL ORDER BY 1"))
	assert.Equal(t, []string{`[3]`}, d.Rows(t, "SELECT id FROM "+table.QueryTable+" WHERE day = DATE '2026-01-02'"))
	assert.Regexp(t, `(?s)"day_in_file".*Of the part "day=2026-01-02/2.csv"`, allNotes(table))
	assert.Equal(t, record.ColumnArrival{Parts: 1, FirstPart: "6.parquet", FirstAt: table.Columns[3].Arrival.FirstAt}, *table.Columns[3].Arrival)
	assert.Len(t, d.SetObjects(".parquet"), 1, "small parts are packed")

	t.Log("a late 007 makes the column text, in every part's own spelling")
	d.Drop("f/7.csv", "id,amount\n8,007\n").Deliver()
	assert.Equal(t, []string{`["0.125"]`, `["007"]`, `["1.5"]`, `["2"]`, `["3,25"]`, `["7"]`, `[null]`, `[null]`, `[null]`}, selectFrom(t, d, table, "amount"))
	assert.Contains(t, allNotes(d.Analyst.Table(table)), `those of the part "7.csv" do not fit`)
	d.Undrop("f/7.csv").Deliver()
	assert.Equal(t, spelledColumns(table), spelledColumns(d.Analyst.Table(table)), "and the type comes back without it")
	assert.Len(t, d.Analyst.Verdicts(table), 3, "each change is one swap")

	d.Analyst.Do(http.MethodGet, folder.Path("content"), nil).Problem(http.StatusConflict, "is_folder")
	d.Analyst.Do(http.MethodDelete, "tables/"+table.ID, nil).Is(http.StatusNoContent)
	d.Sweep()
	d.RequireTidy()
	assert.Empty(t, d.Keys(d.Bucket))
	assert.Empty(t, d.Stored("SELECT id FROM set_readings"))
}

func TestABadPartHoldsItsFolderBackOrIsLeftOut(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithFolders)
	d.Drop("f/a.csv", "k,n\n1,1.50\n")
	d.Drop("f/b.csv", "k,n\n2,2.5\n")
	folder := d.Analyst.AddParts("f/")
	strict, lenient := d.Analyst.Register(folder, typedParts), leavingParts
	lenient.TableName = "lenient"
	table := d.Analyst.Register(folder, lenient)
	assert.Len(t, d.SetObjects(".parquet"), 1, "tables that read alike share their packs")

	deliverTogether(t, d, d.Drop("f/b.csv", "k,n\n2,3\n2,\"secret"), d.Drop("f/c.csv", "k,n\n3,4\n"))
	strict, table = d.Analyst.Table(strict), d.Analyst.Table(table)
	assert.Equal(t, []string{`[1]`, `[2]`}, selectFrom(t, d, strict, "k"))
	assert.Equal(t, []string{`[1,"1.50"]`, `[2,"2.50"]`, `[3,"4.00"]`}, selectFrom(t, d, table, "k, n"))
	assert.Equal(t, []any{registry.Behind, 1, registry.Behind, 2}, []any{strict.State, strict.Version, table.State, table.Version})
	assert.Regexp(t, `"b.csv" is refused.*line 3`, strict.FollowError)
	assert.Regexp(t, `"b.csv" is left out.*line 3`, table.FollowError)
	assert.NotContains(t, d.Other.Table(table).FollowError, "line")
	assert.Equal(t, 2, d.Sweep().TablesBehind)

	held := d.Analyst.Parts(strict, registry.PartHeld)
	require.Len(t, held, 2)
	assert.Equal(t, []any{"b.csv", int64(1), int64(3), "c.csv", int64(0)}, []any{held[0].Key, held[0].RowCount, held[0].Line, held[1].Key, held[1].RowCount})
	assert.Len(t, d.Analyst.Parts(table, registry.PartServed), 2)
	assert.Contains(t, d.Other.Parts(table, registry.PartHeld)[0].Reason, "those who may read")
	d.Outsider.Do(http.MethodGet, "tables/"+table.ID+"/parts", nil).Problem(http.StatusNotFound, "table_not_found")

	d.Analyst.TryEdit(table, registry.EditRequest{Tidy: new(true)}).Problem(http.StatusUnprocessableEntity, "kept_rows")

	t.Log("rows whose source is gone keep their values when the column becomes text, and a note names them")
	d.Drop("f/d.csv", "k,n\n4,n/a\n").Deliver()
	assert.Equal(t, []string{`[1,"1.50"]`, `[2,"2.50"]`, `[3,"4"]`, `[4,"n/a"]`}, selectFrom(t, d, table, "k, n"))
	assert.Contains(t, allNotes(d.Analyst.Table(table)), `the rows of "b.csv" had gone`)

	assert.Equal(t, 3, d.Analyst.Edit(strict, registry.EditRequest{OnBadPart: record.LeaveOut}).Version)
	d.Analyst.TryEdit(table, registry.EditRequest{OnBadPart: record.RefuseSet}).Problem(http.StatusUnprocessableEntity, "bad_part")
	d.Drop("f/b.csv", "k,n\n2,9\n").Deliver()
	table = d.Analyst.Table(table)
	assert.Equal(t, []any{registry.Follows, "", int64(4)}, []any{table.State, table.FollowError, table.RowCount})
	assert.NotContains(t, allNotes(table), "had gone")
	diff := d.Analyst.Diff(table, registry.DiffRequest{})
	assert.Equal(t, []int64{1, 1}, []int64{diff.Added, diff.Removed}, "the correction takes the place of the kept row")
	d.Analyst.Move(table, toVersion(2))
	assert.Equal(t, []string{`[1,"1.50"]`, `[2,"2.50"]`, `[3,"4.00"]`}, selectFrom(t, d, table, "k, n"), "a version keeps the rows that it kept")

	t.Log("a kept pack serves a version whose parts were overwritten")
	d.Analyst.Move(table, toVersion(1))
	d.Sweep()
	assert.Equal(t, []string{`[1,"1.50"]`, `[2,"2.50"]`}, selectFrom(t, d, table, "k, n"))
	deliverTogether(t, d, d.Undrop("f/a.csv"), d.Undrop("f/b.csv"), d.Undrop("f/c.csv"), d.Undrop("f/d.csv"))
	assert.Equal(t, 4, d.Analyst.Table(strict).Version, "deletions alone wait out the grace period")
	time.Sleep(d.Config.Timing.RemovalGrace)
	d.Sweep()
	assert.Empty(t, selectFrom(t, d, table, "k, n"), "an emptied folder keeps its columns")
	d.RequireTidy()
}

func TestEachPartIsHeldToTheTablesRule(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithFolders)
	d.Drop("f/a.csv", "k,day\n1,31/01/2026\n")
	choices := leavingParts
	choices.OnSchemaChange = record.AdditiveOnly
	table := d.Analyst.Register(d.Analyst.AddParts("f/"), choices)
	deliverTogether(t, d, d.Drop("f/b.csv", "day,extra\n01/02/2026,x\n"), d.Drop("f/c.csv", "k\nthree\n"), d.Drop("f/d.csv", "k,day\n4,01/31/2026\n"))
	assert.Equal(t, []string{`[1,"2026-01-31","a.csv",null]`, `[null,"2026-02-01","b.csv","x"]`}, d.Contents(table))
	held := d.Analyst.Parts(table, registry.PartHeld)
	require.Len(t, held, 2)
	assert.Contains(t, held[0].Reason, `retyped "k" from BIGINT to VARCHAR`)
	assert.Contains(t, held[1].Reason, `the month first, and those of the part "a.csv" have the day first`)

	table = d.Analyst.Move(table, registry.MoveRequest{Accept: true})
	assert.Equal(t, []string{`["1"]`, `["three"]`, `[null]`}, selectFrom(t, d, table, "k"))
	assert.Contains(t, table.FollowError, `"d.csv"`)
}

func TestAJobsOutputAppearsWhole(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithFolders)
	d.Drop("job/d=1/part-a0.csv", "k\n1\n")
	folder := harness.Decode[harness.File](d.Analyst.TryAddFolder("job/", "**.csv", record.Folder{Mode: record.All, ReadyMarker: "_SUCCESS"}), http.StatusCreated)
	assert.NotEqual(t, folder.ID, d.Analyst.AddObject("job/", "**.csv").ID)
	assert.Contains(t, d.Analyst.TryRegister(folder, typedParts).Problem(http.StatusConflict, "no_version").Detail, "_SUCCESS")
	d.Drop("job/d=2/part-a1.csv", "k\n2\n")
	d.Drop("job/_SUCCESS", "").Deliver()
	d.Analyst.TryRegister(folder, registry.Choices{Storage: report.InPlace}).Problem(http.StatusBadRequest, "invalid_request")
	table := d.Analyst.Register(folder, typedParts)

	t.Log("while the job runs again, over its own output, readers keep the old")
	d.Undrop("job/_SUCCESS").Deliver()
	d.Drop("job/_temporary/0/x", "")
	deliverTogether(t, d, d.Undrop("job/d=1/part-a0.csv"), d.Undrop("job/d=2/part-a1.csv"))
	time.Sleep(d.Config.Timing.RemovalGrace)
	d.Sweep()
	d.Drop("job/d=1/part-b0.csv", "k\n3\n").Deliver()
	late := d.Drop("job/d=3/part-b1.csv", "k\n4\n")
	assert.Equal(t, []string{`[1,1]`, `[2,2]`}, selectFrom(t, d, table, "k, d"))
	d.Drop("job/_SUCCESS", "")
	late.Deliver()
	assert.Equal(t, []string{`[3,1]`, `[4,3]`}, selectFrom(t, d, table, "k, d"))
	assert.Len(t, d.Analyst.Verdicts(table), 2)
}

func TestAnEventLooksOnlyAtItsKey(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithFolders)
	d.Drop("f/1.csv", "k\n1\n")
	d.Drop("f/3.csv", "k\n3\n")
	all := d.Analyst.Register(d.Analyst.AddParts("f/"), typedParts)
	byName := d.Analyst.Register(harness.Decode[harness.File](d.Analyst.TryAddFolder("f/", "*.csv", record.Folder{OrderBy: record.ByName}), http.StatusCreated),
		registry.Choices{TableName: "newest", Typed: true})
	assert.Contains(t, allNotes(byName), "the others that match are not read")

	d.Drop("f/4.csv", "k\n4\n")
	count := d.Storage.Record()
	d.Drop("f/1.csv", "k\n11\n").Deliver()
	d.Drop("f/2.csv", "k\n2\n").Deliver()
	assert.Equal(t, 4, count("/"+d.DropBucket+"?"))
	assert.Equal(t, 4, count("max-keys=1&prefix=vendor%2Ff%2F"))
	assert.Zero(t, count("3.csv"))
	assert.Equal(t, []string{`[2]`, `[3]`, `[11]`}, selectFrom(t, d.Deployment, all, "k"))
	assert.Equal(t, []string{`[3]`}, d.Contents(byName), "a corrected old day is not the newest")

	d.Sweep()
	assert.Equal(t, []string{`[2]`, `[3]`, `[4]`, `[11]`}, selectFrom(t, d.Deployment, all, "k"))
	assert.Equal(t, []string{`[4]`}, d.Contents(byName))
}

func TestAFolderIsRefusedWhatItCannotHave(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithFolders, harness.WithManagedTables, func(d *harness.Deployment) { d.Config.Limits.Parts = 2 })
	for _, key := range []string{"f/1.csv", "f/2.csv", "g/3.csv"} {
		d.Drop(key, "k\n1\n")
	}
	assert.Contains(t, d.Analyst.TryAddFolder("", "", record.Folder{Mode: record.All}).Problem(http.StatusUnprocessableEntity, "too_many_parts").Detail, "parts limit")
	for _, wrong := range []record.Folder{{ReadyMarker: "_SUCCESS"}, {Mode: record.All, OrderBy: record.ByName}, {Mode: record.All, ReadyMarker: "a/b"}} {
		d.Analyst.TryAddFolder("f/", "*", wrong).Problem(http.StatusBadRequest, "invalid_request")
	}
	folder, single := d.Analyst.AddParts("f/"), d.Analyst.AddObject("g/3.csv", "")
	d.Analyst.TryRegister(single, leavingParts).Problem(http.StatusBadRequest, "invalid_request")
	d.Analyst.TryRegister(folder, registry.Choices{ColumnTypes: map[string]string{"kk": "DATE"}}).Problem(http.StatusUnprocessableEntity, "unknown_column")
	d.Analyst.Do(http.MethodPost, "managed-tables", managed.CreateRequest{Name: "m", Classification: "internal", Reference: folder.Reference}).Problem(http.StatusConflict, "is_folder")
	d.Analyst.Do(http.MethodPost, "resources/"+d.Analyst.Upload("a.csv", "k\n").ID+"/parts", files.PartChanges{}).Problem(http.StatusConflict, "not_folder")

	unset := d.Analyst.Do(http.MethodPost, folder.Path("tables"), registry.Request{Connection: "shared"}).Problem(http.StatusConflict, "folders_not_set_up")
	assert.Contains(t, unset.Detail, "folder_catalog")
	d.Config.Connections[1].FolderCatalog = "warehouse" // which has no such procedure
	d.Start()
	assert.Contains(t, d.Analyst.Do(http.MethodPost, folder.Path("tables"), registry.Request{Connection: "shared"}).Problem(http.StatusConflict, "folders_not_set_up").Detail, "register_table")

	table := d.Analyst.Register(folder, typedParts)
	d.Drop("f/3.csv", "k\n1\n").Deliver()
	assert.Contains(t, d.Analyst.Table(table).FollowError, "parts limit")
	d.Undrop("f/1.csv").Deliver()
	assert.Equal(t, []string{`["2.csv"]`, `["3.csv"]`}, selectFrom(t, d.Deployment, table, "_file"))
	d.Sweep()
	d.RequireTidy()
}

func TestWhatS3LosesOfAFoldersTableIsWrittenAgain(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithFolders)
	d.Drop("f/0.csv", "k\n0\n")
	table, want := d.Analyst.Register(d.Analyst.AddParts("f/"), typedParts), []string{`[0]`}
	for n, suffix := range []string{".parquet", "manifest.avro", ".metadata.json"} {
		d.DeleteObject(d.Bucket, d.SetObjects(suffix)[0])
		if n == 0 { // a follow meets the loss before a sweep does
			d.Drop("f/0.csv", "k\n0\n\n").Deliver()
		}
		d.Sweep()
		assert.Equal(t, want, selectFrom(t, d, table, "k"), fmt.Sprint("without ", suffix))
		d.Sweep()
	}
	d.RequireTidy()
}
