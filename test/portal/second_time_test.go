package portal_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

// returnTo opens an address of the browser's history again.
func (b *browser) returnTo(address string) {
	b.t.Helper()
	b.open("files")
	b.leave(func() { b.evaluate("location.href = " + js(address)) })
}

func TestANewManagedTableKeepsItsMasksThroughAReadingWithoutThoseColumns(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	b := openAs(t, d, d.Analyst, "managed/new?reference="+d.Analyst.Upload("stores.csv", stores).Reference)
	b.pick(`[name="clearance.name"]`, "restricted")
	b.click("[name=key][value=id]")
	b.fill(`[name="type.id"]`, "integer")
	b.click("#dialect summary")
	for _, field := range [][2]string{{"header_row", "9"}, {"delimiter", "|"}} {
		b.enter("[name="+field[0]+"]", field[1])
		require.Empty(t, b.texts(`select[name="clearance.name"]`))
		b.fill("[name="+field[0]+"]", "")
	}
	b.follow("#review-again")
	b.follow("#commit")
	table := harness.Get[managed.Table](d.Analyst, "managed-tables/stores")
	assert.Equal(t, []string{"id"}, table.PrimaryKey)
	assert.EqualValues(t, "INTEGER", table.Columns[0].Type)
	assert.EqualValues(t, "restricted", table.Columns[1].Clearance)
}

func TestAFormThatIsReturnedToWritesAgainAfterAnotherYes(t *testing.T) {
	d, table := managedStores(t)
	d.Analyst.Upload("more.csv", laterStores)
	b := openAs(t, d, d.Analyst, "managed/"+table.ID)
	b.pick("#load [name=reference]", "more.csv")
	b.follow("#review-load")
	b.follow("#cancel")
	filled := b.evaluate("location.href")
	for _, rows := range []int{3, 4} {
		b.returnTo(filled)
		b.follow("#review-load")
		b.agree()
		assert.Len(t, d.RowsOf(table), rows, b.text("#notice, #problem"))
	}
}

func TestALoadIsAskedAboutAgainWhenTheTableHasGainedAKey(t *testing.T) {
	d, table := managedStores(t)
	d.Analyst.Upload("again.csv", stores)
	b := openAs(t, d, d.Analyst, "managed/"+table.ID)
	b.pick("#load [name=reference]", "again.csv")
	b.follow("#review-load")
	d.Analyst.Do(http.MethodPatch, table.Path(""), managed.Edit{PrimaryKey: &[]string{"id"}}).Is(http.StatusOK)
	b.agree()
	assert.Regexp(t, `(?s)changed since you were asked.*that key is doubled`, b.text("#question"))
	assert.Equal(t, managedStoreRows, d.RowsOf(table))
}

func TestASettingsFormKnowsWhatIsStoredNow(t *testing.T) {
	d, table := managedStores(t)
	b := openAs(t, d, d.Admin, "managed/"+table.ID)
	b.click("#masks summary")
	b.pick(`[name="clearance.name"]`, "restricted")
	b.follow("#masks button")
	b.follow("#cancel")
	filled := b.evaluate("location.href")
	b.follow("#masks button")
	b.agree()

	b.returnTo(filled)
	b.pick(`[name="clearance.name"]`, "Not masked")
	b.follow("#masks button")
	b.agree()
	assert.Equal(t, managedStoreRows, d.RowsOf(table))

	feed := d.Analyst.Upload("feed.csv", laterStores)
	d.Analyst.Do(http.MethodPatch, table.Path(""), managed.Edit{
		Description: new("Ours"), Subscription: &managed.SubscriptionChoice{Reference: feed.Reference},
	}).Is(http.StatusOK)
	other := b.tab()
	b.click("#subscription summary")
	b.follow("#subscription button")
	assert.Contains(t, b.problem(), "have changed since the form was shown")
	assert.Equal(t, feed.Reference, b.value("#subscription [name=reference]"))

	other.open("managed/" + table.ID)
	d.Analyst.Do(http.MethodPatch, table.Path(""), managed.Edit{Description: new("Theirs")}).Is(http.StatusOK)
	other.click("#about summary")
	other.follow("#about button")
	assert.Contains(t, other.problem(), "have changed since the form was shown")
	assert.Equal(t, "Theirs", other.value("#about [name=description]"))
}

func TestLoadingASkippedRepairWarnsOfItsRows(t *testing.T) {
	d, table := managedStores(t)
	feed := d.Analyst.Upload("feed.csv", "id,name\n3,\"far\neast\"\n")
	d.Analyst.Do(http.MethodPatch, table.Path(""), managed.Edit{Subscription: &managed.SubscriptionChoice{Reference: feed.Reference}}).Is(http.StatusOK)
	d.Analyst.Register(feed, registry.Choices{Repair: true})
	d.Sweep()
	b := openAs(t, d, d.Analyst, "managed/"+table.ID)
	assert.NotContains(t, b.text("#history"), "resources/")
	b.follow("#history .failed p:last-child a")
	b.follow("#review-load")
	assert.Regexp(t, `It is a repair of version 1.*in the table twice`, b.text("#question"))
}

func TestGoingBackIsAskedAboutAndSaysThatTheTableStays(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("stores.csv", stores)
	table := d.Analyst.Register(file, registry.Choices{OnSchemaChange: record.Frozen})
	d.Analyst.Write(file, laterStores)
	b := openAs(t, d, d.Analyst, "tables/"+table.ID)
	b.follow("#history button")
	assert.Contains(t, b.agree(), "instead of the 1 row of version 2")
	assert.Equal(t, storeRows, d.Contents(table))

	b.open(file.Page())
	assert.Contains(t, b.text(".reason"), "stays there until the file has a version after 2")
	assert.Contains(t, b.text("#next-version"), "moves onto it if it has the same columns")
}
