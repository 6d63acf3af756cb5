package portal_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
	"github.com/tablemount/tablemount/test/workbook"
)

func newestTable(d *harness.Deployment) registry.Table {
	return harness.Get[registry.TableListing](d.Analyst, "tables").Tables[0]
}

func TestASheetIsPickedByItsPreview(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	book := workbook.With(workbook.Of("Shops", "code|n\n'007|1"), workbook.Of("Blank", ""), workbook.Of("<b>Costs = 2 & more", "item|cost\npens|1.5"))
	file := d.Analyst.Upload("budget.xlsx", book)
	b := openAs(t, d, d.Analyst, file.Page())
	assert.Contains(t, b.text("#preview"), "007")
	assert.Contains(t, b.text("#sheets"), "pens")

	b.follow("#sheets .sheet:last-child button")
	assert.Equal(t, "<b>Costs = 2 & more", b.text(`#sheets [aria-pressed="true"]`))
	assert.Contains(t, b.text("#preview"), "pens")
	b.look("workbook")
	b.follow("#register-table")
	assert.Equal(t, []string{`["pens","1.5"]`}, d.Contents(newestTable(d)))
	assert.Contains(t, b.text("main"), "Costs = 2 & more")

	b.open(file.Page())
	assert.Contains(t, b.text(".registered"), "Sheet “<b>Costs = 2 & more”")
	b.follow("#sheets .sheet:first-child button")
	assert.Equal(t, "analyst_budget_shops", b.value("[name=table_name]"))
	b.fill("[name=table_name]", "typed")
	b.follow("#sheets .sheet:last-child button")
	assert.Equal(t, "typed", b.value("[name=table_name]"))

	d.Analyst.Write(file, workbook.With(workbook.Of("Shops", "code|n\n'007|1"), workbook.Of("Spend", "item|cost\npens|2.5")))
	b.open("tables/" + newestTable(d).ID + "/choices")
	assert.Contains(t, b.text("#stale"), `"Spend"`, "the form that settles a hold says what it is")
	b.look("held-choices")
}

func TestACopyIsPreselectedOverTheSendersKeyAndOfferedBesideARepair(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	const broken = "k,note\n1,\"a\nb\"\n"
	d.Drop("a.csv", broken)
	b := openAs(t, d, d.Analyst, d.Analyst.AddObject("a.csv", "").Page())
	assert.Equal(t, "copy", b.value("[name=storage]:checked"))
	b.follow("#register-table")
	assert.Equal(t, report.Copy, newestTable(d).Storage)

	file := d.Analyst.Upload("b.csv", broken)
	b.open(file.Page())
	assert.Equal(t, "in_place", b.value("[name=storage]:checked"))
	assert.NotEmpty(t, b.text("#repair"))
	b.look("repair-or-copy")
	b.follow("#copy")
	assert.Equal(t, []string{`["1","a\nb"]`}, d.Contents(newestTable(d)))
	assert.Len(t, d.Analyst.Versions(file), 1)
}
