package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/trino"
	"github.com/tablemount/tablemount/test/harness"
)

type (
	place struct {
		City string `parquet:"City"`
	}
	fullPlace struct {
		Zip  *int32 `parquet:"zip"`
		City string `parquet:"city"`
	}
	laterOrder struct {
		Place fullPlace `parquet:"place"`
		ID    int64     `parquet:"id"`
		Note  string    `parquet:"a.b é"`
	}
	idOnly[T any] struct {
		ID T `parquet:"id"`
	}
	numbered struct {
		ID int64 `parquet:"id,id(7)"`
	}
)

func sourceObjects(t *testing.T, d *harness.Deployment) (objects []objectstore.Object) {
	for o, err := range d.Store.List(t.Context(), d.DropBucket, "", objectstore.Deep) {
		require.NoError(t, err)
		objects = append(objects, o)
	}
	return objects
}

func TestParquetPartsReadAlikeInPlaceAndCopied(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithFolders)
	type flat struct {
		ID    int32            `parquet:"ID"`
		At    time.Time        `parquet:"at,timestamp(nanosecond)"`
		Place *place           `parquet:"place"`
		Lines []int32          `parquet:"lines,list"`
		Tags  map[string]int32 `parquet:"tags"`
	}
	d.Drop("p/day=2026-01-01/n=1.5/on=true/at%3A=2026-01-01 10%3A00%3A00/a +%41.parquet", harness.Parquet(t, []flat{
		{ID: 1, At: time.Unix(0, 1500), Place: &place{"Oslo"}, Lines: []int32{1, 2}, Tags: map[string]int32{"x": 1}}, {ID: 2, At: time.Unix(0, -1500)},
	}))
	d.Drop("p/day=2026-01-02/n=-20/000000_0", harness.Parquet(t, []laterOrder{{fullPlace{new(int32(5)), "Bergen"}, 1 << 40, "hi"}}))
	d.Drop("p/day=2026-01-03/c.csv", "id\n4\n")
	folder := d.Analyst.AddParts("p/")
	table := d.Analyst.Register(folder, typedParts)
	assert.Equal(t, report.InPlace, table.Storage)
	packs := d.SetObjects(".parquet")
	require.Len(t, packs, 1, "only the CSV is copied")
	copied := d.Analyst.Register(folder, registry.Choices{TableName: "copied", Typed: true, Storage: report.Copy})
	assert.Equal(t, `id BIGINT, at TIMESTAMP(6), place ROW("city" VARCHAR, "zip" INTEGER), lines ARRAY(INTEGER), tags MAP(VARCHAR, INTEGER), a.b é VARCHAR, `+
		`day DATE, n DECIMAL(18,1), on BOOLEAN, at: TIMESTAMP(6), _file VARCHAR`, spelledColumns(table))
	assert.Equal(t, d.Contents(table), d.Contents(copied))
	assert.Equal(t, []string{`[1,"Oslo",2,null,"1.5",true]`, `[2,null,0,null,"1.5",true]`, `[4,null,null,null,null,null]`, `[1099511627776,"Bergen",null,"hi","-20.0",null]`},
		selectFrom(t, d.Deployment, table, `id, place.city, cardinality(lines), "a.b é", n, "on"`))

	t.Log("a filter on a folder or on _file leaves the other files unopened")
	gone := d.Undrop("p/day=2026-01-02/n=-20/000000_0")
	d.DeleteObject(d.Bucket, packs[0])
	for _, filter := range []string{"day = DATE '2026-01-01'", "day < DATE '2026-01-03' AND n > 0", "_file < 'day=2026-01-02'"} {
		assert.Equal(t, []string{`[3]`}, d.Rows(t, "SELECT sum(id) FROM "+table.QueryTable+" WHERE "+filter), filter)
	}
	gone.Deliver()
	d.Sweep()
	assert.Equal(t, []string{`[1]`, `[2]`, `[4]`}, selectFrom(t, d.Deployment, table, "id"))
}

func TestAPartInPlaceLeavesAtOnceWhateverHoldsItsTable(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithFolders, func(d *harness.Deployment) { d.Config.Timing.RemovalGrace = time.Hour })
	for n := range int64(3) {
		d.Drop(fmt.Sprintf("p/%d.parquet", n), harness.Parquet(t, []idOnly[int64]{{n}}))
	}
	folder := d.Analyst.AddParts("p/")
	table, pinned := d.Analyst.Register(folder, registry.Choices{}), d.Analyst.Register(folder, registry.Choices{TableName: "pinned", Follow: new(false)})
	assert.Contains(t, allNotes(table), "`copy`")
	assert.Empty(t, d.SetObjects(".parquet"))

	garbled := []byte(harness.Parquet(t, []idOnly[int64]{{9}}, parquet.Compression(&parquet.Snappy)))
	copy(garbled[4:], strings.Repeat("\xff", 24))
	deliverTogether(t, d, d.Drop("p/double.parquet", harness.Parquet(t, []idOnly[float64]{{0.5}})), d.Drop("p/ids.parquet", harness.Parquet(t, []numbered{{1<<53 + 1}})))
	held := d.Analyst.Parts(table, registry.PartHeld)
	require.Len(t, held, 2)
	assert.Regexp(t, `"id" is DOUBLE.*BIGINT of the part "0.parquet".*`+"`copy`", held[0].Reason)
	assert.Regexp(t, "field ids.*`copy`", held[1].Reason)

	deliverTogether(t, d, d.Undrop("p/0.parquet"))
	d.Drop("p/1.parquet", string(garbled)).Deliver()
	for _, each := range []registry.Table{table, pinned} {
		assert.Equal(t, []string{`[2]`}, selectFrom(t, d, each, "id"))
	}
	assert.Contains(t, d.Analyst.Table(table).FollowError, "was not taken")
	assert.Contains(t, d.Analyst.Table(pinned).FollowError, `"0.parquet" is left out`)

	t.Log("what only the values show is learned, in place and in a copy")
	table = d.Analyst.Edit(table, registry.EditRequest{OnBadPart: record.LeaveOut})
	assert.Equal(t, trino.CodeMismatch, d.Analyst.Parts(table, registry.PartHeld)[0].Code)
	table = d.Analyst.Edit(table, registry.EditRequest{Storage: new(report.Copy)})
	assert.Equal(t, []string{`["0.5"]`, `["2"]`, `["9007199254740993"]`}, selectFrom(t, d, table, "id"))
	assert.Regexp(t, `"1.parquet".*cannot be decoded`, table.FollowError)
}

func TestNothingEverChangesAPartInPlace(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithFolders, func(d *harness.Deployment) { d.Config.Timing.CopyRetention = 0 })
	drop := func(n int64) harness.Change {
		return d.Drop(fmt.Sprintf("p/%d.parquet", n), harness.Parquet(t, []idOnly[int64]{{n}}))
	}
	drop(0)
	next := []harness.Change{drop(1), drop(2)}
	before, statements, requests := sourceObjects(t, d.Deployment), d.Trino.Record(), d.Storage.Record()
	folder := d.Analyst.AddParts("p/")
	table := d.Analyst.Register(folder, registry.Choices{})
	next[0].Deliver()
	backing := func() trino.Name {
		return trino.Name{Catalog: harness.Lake, Schema: d.BackingSchema, Table: d.Stored("SELECT backing FROM registrations")[0]}
	}

	t.Log("an edit, an orphan, a lost backing table, somebody's own DROP, an unregistration and a deletion")
	d.Analyst.Edit(table, registry.EditRequest{Typed: new(true)})
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "DELETE FROM backing_tables WHERE state = 'retired'"))
	assert.Equal(t, 1, d.Sweep().OrphansDropped)
	require.NoError(t, d.Registrar.Unregister(t.Context(), backing()))
	assert.Equal(t, 1, d.Sweep().TablesRebuilt)
	require.NoError(t, d.Registrar.Exec(t.Context(), trino.DropTable(backing())))
	d.Admin.Do(http.MethodPost, "admin/sweep", nil).Is(http.StatusOK)
	assert.Len(t, d.Contents(table), 3)
	d.Analyst.Do(http.MethodDelete, "tables/"+table.ID, nil).Is(http.StatusNoContent)
	d.Analyst.Register(folder, registry.Choices{})
	d.Analyst.Do(http.MethodDelete, folder.Path(), nil).Is(http.StatusNoContent)
	d.Sweep()

	assert.Equal(t, before, sourceObjects(t, d.Deployment))
	assert.Empty(t, d.Keys(d.Bucket))
	assert.Empty(t, d.InFolderCatalog())
	assert.Positive(t, statements("unregister_table"))
	assert.Zero(t, statements("DROP TABLE")+statements("EXECUTE"))
	assert.Equal(t, requests(" /"+d.DropBucket), requests("GET /"+d.DropBucket)+requests("HEAD /"+d.DropBucket))
}
