package portal_test

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

const laterStores = "id,name\n3,east\n"

var storeRows = []string{`["1","north"]`, `["2","south"]`}

func pinned(name string) registry.Choices {
	return registry.Choices{TableName: name, Follow: new(false)}
}

func TestAnUploadWithAKnownNameIsOfferedAsAVersion(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("stores.csv", stores)
	table := d.Analyst.Register(file, pinned(""))
	d.Other.Do(http.MethodPatch, d.Other.Upload("stores.csv", stores).Path(), record.KeeperChanges{Maintainers: &[]string{d.Analyst.Address}}).Is(http.StatusOK)
	b := openAs(t, d, d.Analyst, "files")
	offer := func() {
		b.choose("Stores.csv", laterStores)
		b.until(`!document.querySelector(".namesake").hidden`)
	}

	d.Other.Do(http.MethodPatch, d.Other.Upload("team.csv", stores).Path(), record.KeeperChanges{Maintainers: &[]string{d.Analyst.Address}}).Is(http.StatusOK)
	b.choose("team.csv", laterStores)
	b.until(`document.querySelector(".namesake").innerText.includes("You maintain other@example.com’s team.csv")`)

	b.open("files")
	offer()
	assert.Contains(t, b.text(".namesake"), table.QueryTable+" stays pinned to version 1.", "a newer namesake that nothing reads is passed over")
	b.look("namesake")
	b.follow(".namesake [value=version]")
	assert.Contains(t, b.text("#notice"), "Saved version 2.")
	assert.Len(t, d.Stored("SELECT id FROM files"), 3)

	b.open("files")
	offer()
	b.follow(".namesake [value=separate]")
	b.follow("#register-table")
	assert.Regexp(t, `(?s)Replace `+table.QueryTable+`\?.*2 rows, and is pinned to version 1 of stores.csv`, b.text("#question"))
	b.look("replace")
	b.leave(func() { run(b, chromedp.KeyEvent(kb.Enter)) })
	require.Equal(t, storeRows, d.Contents(table), "Enter cancels")

	b.follow("#register-table")
	d.Analyst.Move(table, registry.MoveRequest{})
	b.agree()
	assert.Contains(t, b.text("#question"), "This has changed since you were asked")
	require.Equal(t, file.ID, d.Analyst.Table(table).File.ID)
	assert.Contains(t, b.agree(), "is pinned to version 2")
	assert.Contains(t, b.text("#notice"), "The table follows its file, and reads version 1.")
}

func TestARepairLeavesAPinnedTableWhereItIs(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("stores.csv", stores)
	following, stays := d.Analyst.Register(file, registry.Choices{}), d.Analyst.Register(file, pinned("year_end"))
	d.Analyst.Write(file, "id,name\n3,\"far\neast\"\n")
	b := openAs(t, d, d.Analyst, file.Page())

	b.follow("#repair")
	require.Contains(t, b.text("#notice"), "Registered ")
	assert.Equal(t, storeRows, d.Contents(stays))
	assert.Equal(t, []string{`["3","far east"]`}, d.Contents(following))
}

func TestEnterInTheRegisterFormOnlyPreviews(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("stores.csv", stores)
	table := d.Analyst.Register(file, registry.Choices{})
	b := openAs(t, d, d.Analyst, file.Page())

	b.fill("[name=table_name]", "stores")
	b.click("#dialect summary")
	b.enter("[name=header_row]", "2")
	assert.Equal(t, []string{"2", "south"}, b.texts("#preview td"))
	assert.Equal(t, "2", b.value("[name=header_row]"))
	assert.Empty(t, b.texts("#question"))
	assert.Equal(t, storeRows, d.Contents(table))

	b.follow("#register-table")
	assert.Contains(t, b.text("#question"), "Its choices change: “Header row”")
	assert.Equal(t, storeRows, d.Contents(table))
}

func TestThePinnedVersionIsTheOneThatTheFormNamed(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("stores.csv", stores)
	b := openAs(t, d, d.Analyst, file.Page())
	require.Contains(t, b.text("#register"), "Pin to version 1")
	b.click("[name=follow][value=false]")
	d.Analyst.Write(file, laterStores)

	b.follow("#register-table")
	assert.Contains(t, b.text("#notice"), "is pinned to version 1")
	assert.Equal(t, storeRows, d.Contents(harness.Get[registry.TableListing](d.Analyst, "tables").Tables[0]))
}

func TestOneButtonMovesATableAndKeepsItsOwner(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("stores.csv", stores)
	table := d.Analyst.Register(file, pinned(""))
	d.Analyst.Write(file, "id,name\n9,skipped\n")
	b := openAs(t, d, d.Admin, file.Page())

	d.Analyst.Write(file, laterStores)
	b.follow(".catch-up .move")
	assert.Contains(t, b.problem(), "version 3", "the button offered version 2")
	require.Equal(t, storeRows, d.Contents(table))

	b.follow(".catch-up .move")
	assert.Contains(t, b.text("#notice"), "The table is pinned to version 3")
	assert.Equal(t, []string{`["3","east"]`}, d.Contents(table))
	assert.Equal(t, d.Analyst.Address, d.Analyst.Table(table).RegisteredBy)
}

func TestATypeForAColumnThatHasGoneDoesNotCondemnTheFile(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("stores.csv", stores)
	d.Analyst.Register(file, registry.Choices{ColumnTypes: map[string]string{"id": "bigint"}})
	b := openAs(t, d, d.Analyst, file.Page())

	b.leave(func() { b.drop("stores.csv", "name,city\nnorth,Oslo\n") })
	assert.Equal(t, "Follows the file", b.text(".registered .state"))
	assert.Empty(t, b.texts("#problem"))
	assert.Equal(t, []string{"north", "Oslo"}, b.texts("#preview td"))
}

func TestThePreviewHasTheValuesThatTheTableWillHold(t *testing.T) {
	t.Parallel()
	const long = "net_revenue_after_rebates_and_returns_in_the_"
	d := harness.New(t)
	file := d.Analyst.Upload("sales.csv", "day;"+long+"north;"+long+"south\n31/01/2026;1.234,50;\n")
	b := openAs(t, d, d.Analyst, file.Page())
	b.click("#types summary")
	b.click("[name=typed]")
	b.follow("#update-preview")
	typed := []string{"2026-01-31", "1234.50", ""}
	assert.Equal(t, typed, b.texts("#preview td"))
	b.until(`[...document.querySelectorAll("#preview th, #preview th span, #types label")].every(e => e.scrollWidth <= e.clientWidth + 1)`)

	b.enter(`[name="type.day"]`, "datum")
	assert.Contains(t, b.text("#problem"), `In “Column types”, for "day"`)
	assert.Equal(t, typed, b.texts("#preview td"))
	assert.Equal(t, "datum", b.value("[aria-invalid]"))
	b.look("preview-mistyped")

	b.fill(`[name="type.day"]`, "bigint")
	b.follow("#register-table")
	assert.Contains(t, b.problem(), "31/01/2026")
	assert.Len(t, b.texts("#preview td"), 3)
	assert.Equal(t, "bigint", b.value(`[name="type.day"]`))
}
