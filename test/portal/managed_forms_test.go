package portal_test

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/test/harness"
)

var managedStoreRows = []string{`[1,"north"]`, `[2,"south"]`}

// managedStores returns a deployment with an analyst's managed table of two stores.
func managedStores(t *testing.T, key ...string) (*harness.Deployment, harness.Managed) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables, patientQueries)
	return d, d.Analyst.CreateManaged(managed.CreateRequest{Name: "stores", PrimaryKey: key}, "stores.csv", stores)
}

func TestARefusedUpsertComesBackAsAnUpsert(t *testing.T) {
	d, table := managedStores(t, "id")
	file := d.Analyst.Upload("changes.csv", "id,name\n1,quay\n1,dock\n")
	b := openAs(t, d, d.Analyst, "managed/"+table.ID)
	require.Equal(t, "upsert", b.value("#load [name=mode]"))

	b.pick("#load [name=reference]", "changes.csv")
	b.follow("#review-load")
	b.agree()
	assert.NotEmpty(t, b.problem())
	b.look("managed-refused")

	d.Analyst.Write(file, "id,name\n1,quay\n")
	b.follow("#review-load")
	assert.Contains(t, b.agree(), "They come from version 2 of changes.csv.")
	assert.Equal(t, []string{`[1,"quay"]`, `[2,"south"]`}, d.RowsOf(table))

	b.back()
	b.reload()
	assert.Empty(t, b.texts("#question"))
	assert.Len(t, b.texts("#history > ol > li"), 2)

	b.pick("#load [name=reference]", "changes.csv")
	b.pick("#load [name=mode]", "Append")
	b.follow("#review-load")
	assert.Regexp(t, `(?s)that key is doubled.*This version was loaded already`, b.text("#question"))
}

func TestTheMaskFormShowsEachLevelAndWhoSeesThroughIt(t *testing.T) {
	d, table := managedStores(t)
	d.Admin.Do(http.MethodPatch, table.Path(""), managed.Edit{Columns: []managed.ColumnClearance{{Name: "name", Clearance: "restricted"}}}).Is(http.StatusOK)
	masked := d.RowsOf(table)
	require.NotEqual(t, managedStoreRows, masked)
	b := openAs(t, d, d.Admin, "managed/"+table.ID)

	b.click("#masks summary")
	assert.Equal(t, []string{"Not masked", "restricted (seen by admin)"}, b.texts("#masks option:checked"))
	b.look("managed-masks")
	b.follow("#masks button")
	assert.Contains(t, b.text("#notice"), "You changed nothing")
	require.Equal(t, masked, d.RowsOf(table))

	b.click("#masks summary")
	b.pick(`[name="clearance.name"]`, "Not masked")
	b.follow("#masks button")
	assert.Regexp(t, `name is masked below restricted and seen by admin. It will be not masked and seen by analyst, admin`, b.agree())
	assert.Equal(t, managedStoreRows, d.RowsOf(table))
}

func TestALoadNamesTheColumnsThatItWouldAddForGood(t *testing.T) {
	d, table := managedStores(t)
	d.Other.Upload("holidays.csv", "day,country\n2026-01-01,NO\n")
	b := openAs(t, d, d.Other, "managed/"+table.ID)
	b.follow("#review-load")
	assert.Equal(t, "Choose a file.", b.problem())

	b.pick("#load [name=reference]", "holidays.csv")
	b.follow("#review-load")
	assert.Regexp(t, `(?s)has none of the table’s columns.*for good: day, country.*belongs to `+d.Analyst.Address, b.text("#question"))
	b.look("managed-load")
	b.follow("#cancel")
	assert.Equal(t, managedStoreRows, d.RowsOf(table))
}

func TestRowsAreCountedBeforeTheyAreDeleted(t *testing.T) {
	d, table := managedStores(t)
	b := openAs(t, d, d.Admin, "managed/"+table.ID)
	b.click("#delete summary")
	b.pick("#delete [name=column]", "name")
	b.pick("#delete [name=op]", "is not")
	b.follow("#delete button")
	assert.Contains(t, b.problem(), "Give a value to compare with.")

	b.enter("#delete [name=value]", "north")
	assert.Regexp(t, `(?s)Delete 1 row of stores\?.*name is not “north”.*keeps 1 row`, b.text("#question"))
	d.Analyst.Load(table, record.Append, "Stores in the east\n\n"+laterStores)
	b.agree()
	assert.Contains(t, b.problem(), "has changed since you looked at it")
	require.Len(t, d.RowsOf(table), 3)

	b.follow("#delete button")
	assert.Contains(t, b.agree(), "Delete 2 rows of stores?")
	assert.Equal(t, managedStoreRows[:1], d.RowsOf(table))
	assert.Contains(t, b.text("#history .current"), "Deleted 2 rows where name is not “north”")
	assert.Contains(t, b.text("#history .notes"), "line 3")
}

func TestANewManagedTableIsReadAsTheFormSays(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	b := openAs(t, d, d.Analyst, d.Analyst.Upload("towns.csv", "Pl\xf4~a\nKo\xb9ice~b\n").Page())
	b.follow("#new-managed")
	b.click("#dialect summary")
	b.fill("[name=delimiter]", "~")
	b.pick("[name=no_header]", "Is data")
	b.enter("[name=encoding]", "iso-8859-2")
	require.Empty(t, d.Stored("SELECT id FROM managed_tables"), "Enter only reads the file again")
	b.follow("#commit")
	assert.Equal(t, []string{`["Košice","b"]`, `["Plô","a"]`}, d.RowsOf(harness.Get[harness.Managed](d.Analyst, "managed-tables/towns")))
}

func TestAParquetFileWithANarrowerTypeIsLoaded(t *testing.T) {
	d, table := managedStores(t)
	var narrow bytes.Buffer
	require.NoError(t, parquet.Write(&narrow, []struct{ ID int32 }{{3}}))
	file := d.Analyst.Upload("narrow.parquet", narrow.String())
	b := openAs(t, d, d.Analyst, "managed/"+table.ID)
	b.pick("#load [name=reference]", "narrow.parquet")
	b.follow("#review-load")
	b.agree()
	assert.Contains(t, b.problem(), "declare it BIGINT in “Column types”")
	b.enter("#load [aria-invalid]", "bigint")
	b.agree()
	assert.Contains(t, d.RowsOf(table), `[3,null]`)

	b.open("managed/new?reference=" + file.Reference)
	b.fill(`[name="type.id"]`, "bigint")
	b.follow("#commit")
	assert.Equal(t, []string{"BIGINT"}, b.texts("#columns dd"), b.text("#problem"))
}

func TestAProfileCountsBlanksAndKeepsASmallMean(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	table := d.Analyst.CreateManaged(managed.CreateRequest{Name: "t"}, "t.csv", "flag,note\n1,seen\n"+strings.Repeat("0,\n", 399))
	b := openAs(t, d, d.Analyst, "managed/"+table.ID)
	b.follow("#take-profile")
	assert.Equal(t, "0.0025", b.text("#profile tbody tr:first-child .number"))
	assert.Equal(t, []string{"note", "0%", "399 (99.8%)"}, b.texts("#profile tbody tr:last-child td")[:3])
}

func TestAReloadIssuesNoOtherToken(t *testing.T) {
	d, table := managedStores(t)
	b := openAs(t, d, d.Analyst, "managed/"+table.ID)
	b.follow("#connect")
	require.Contains(t, b.text("#engines"), "tme_")
	b.reload()
	assert.NotContains(t, b.text("main"), "tme_")
	assert.Len(t, b.texts(".token"), 1)
	assert.Empty(t, d.Stored("SELECT id FROM replies"))
}
