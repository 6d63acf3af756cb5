package portal_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func TestACutShortDeliveryIsHeldComparedPublishedAndGoneBackFrom(t *testing.T) {
	t.Parallel()
	alerts := harness.NewInbox(t, "alerts")
	d := harness.New(t, alerts.Add)
	d.Drop("stock.csv", harness.Stock(1, 990))
	b := openAs(t, d, d.Analyst, d.Analyst.AddObject("stock.csv", "").Page())
	assert.Equal(t, []string{"It has at least 400 rows", "Its row count changes by at most 50%", "No two rows have the same id", "Every row has id, name, qty"}, b.texts("#suggested label"))
	b.click(`[name="suggested.max_row_change"]`)
	b.click(`[name="suggested.unique"]`)
	b.click("#watch summary")
	b.fill("[name=expect_every]", "26h")
	b.click(`[name="notify.alerts"]`)
	b.follow("#update-preview")
	b.look("suggested-checks")
	b.follow("#register-table")
	table := newestTable(d)
	require.Equal(t, record.Watch{Checks: record.Checks{MaxRowChange: new(0.5), Unique: []string{"id"}}, ExpectEvery: "26h", Notify: []string{"alerts"}}, table.Watch)

	d.Drop("stock.csv", harness.Stock(1, 999)).Deliver()
	d.Drop("stock.csv", harness.Stock(1, 99, "100,<b>cut,2")).Deliver()
	d.Age(27 * time.Hour)
	b.open("tables?only=late")
	b.follow("a.name")
	assert.Contains(t, b.text("#stale"), "It has 100 rows after 999")
	assert.Contains(t, b.text("#late"), "every 26h")
	assert.Equal(t, "3 1", b.evaluate(`document.querySelectorAll("#rows rect").length + " " + document.querySelectorAll("#rows rect.held").length`))
	assert.Equal(t, []string{"Publish anyway"}, b.texts("#stale button"), "a plain move could only fail")
	b.look("held")

	b.follow(`#stale a[href$="/diff"]`)
	assert.Equal(t, []string{"0 rows added", "899 rows removed", "1 row changed", "99 rows unchanged"}, b.texts("#counts span"))
	assert.Equal(t, "item 100 <b>cut", b.text("#samples del")+" "+b.text("#samples ins"))
	b.look("diff")
	b.fill("[name=key]", "nothing")
	b.follow("#diff button")
	assert.Contains(t, b.problem(), `has no column "nothing"`)
	b.fill("[name=key]", "")
	b.follow("#diff button")
	assert.Contains(t, b.text("#counts"), "900 rows removed")
	assert.Len(t, d.Contents(table), 999)

	b.follow("#publish")
	assert.Contains(t, b.agree(), "It has 100 rows after 999")
	assert.Len(t, d.Contents(table), 100)
	assert.Contains(t, b.text("#history"), "In spite of its checks.")

	b.follow("#compare")
	b.follow("#go-back")
	assert.Contains(t, b.agree(), "instead of the 100 rows of version 3")
	assert.Equal(t, 2, d.Analyst.Table(table).Version)
	assert.Len(t, d.Contents(table), 999)
	alerts.Expect("held 3", "recovered 3")

	stranger := openAs(t, d, d.Other, "tables/"+table.ID)
	assert.Empty(t, stranger.texts(`a[href*="/diff"]`))
	stranger.open("tables/" + table.ID + "/diff")
	assert.Contains(t, stranger.text("main"), "for those who may read the file")
	assert.NotContains(t, stranger.text("main"), "cut")
}

func TestAFormOfChecksSavesOnlyWhatItsVisitorChanged(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables, harness.NewInbox(t, "alerts").Add)
	watch := record.Watch{Checks: record.Checks{MaxRowChange: new(0.07), Require: []record.Requirement{record.ParseRequirement("qty ge 0"), record.ParseRequirement(`name not_in "a,b",c`)}}, Notify: []string{"alerts"}}
	table := d.Analyst.Register(d.Analyst.Upload("a.csv", harness.Stock(1, 9)), registry.Choices{Watch: watch})
	b := openAs(t, d, d.Analyst, "tables/"+table.ID+"/choices")
	assert.Equal(t, "7%", b.value("[name=max_row_change]"))
	b.look("checks-form")
	watch.Checks.Unique = []string{"id"}
	d.Analyst.Edit(table, registry.EditRequest{WatchChanges: record.WatchChanges{Checks: &watch.Checks}})

	b.fill("[name=min_rows]", "50")
	b.click(`[name="notify.alerts"]`)
	b.follow("#save")
	assert.Contains(t, b.problem(), "It has 9 rows, and “Fewest rows” is 50.")
	b.fill("[name=min_rows]", "5")
	b.follow("#save")
	watch.Checks.MinRows, watch.Notify = 5, nil
	assert.Equal(t, watch, d.Analyst.Table(table).Watch)
	assert.Contains(t, b.text("#watched"), "qty is at least “0”")

	owned := d.Analyst.CreateManaged(managed.CreateRequest{Name: "t"}, "t.csv", harness.Stock(1, 9))
	b.open("files/resource/" + table.File.ID)
	assert.Contains(t, b.text("#next-version"), "moves onto it if it passes the checks")
	b.open("managed/" + owned.ID)
	b.click("#watch summary")
	b.fill("[name=require]", "qty lt 100")
	b.enter("[name=not_null]", "id, name")
	assert.Equal(t, []string{"Every row has id, name", "qty is below “100”"}, b.texts("#watched li"))
}

func TestTickedChecksOutliveARefusalAndANewManagedTableTakesThem(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	file := d.Analyst.Upload("a.csv", harness.Stock(1, 9))
	b := openAs(t, d, d.Analyst, file.Page())
	b.click(`[name="suggested.unique"]`)
	b.click(`[name="suggested.not_null"]`)
	b.click("#watch summary")
	b.fill("[name=not_null]", "qty")
	b.fill("[name=expect_every]", "daily")
	b.follow("#register-table")
	b.fill("[name=expect_every]", "1d")
	b.follow("#register-table")
	assert.Equal(t, []string{"No two rows have the same id", "Every row has id, name, qty"}, b.texts("#watched li"))

	b.open(file.Page())
	b.follow("#new-managed")
	b.click("#watch summary")
	b.fill("[name=min_rows]", "5")
	b.follow("#commit")
	assert.Equal(t, []string{"It has at least 5 rows"}, b.texts("#watched li"))
}
