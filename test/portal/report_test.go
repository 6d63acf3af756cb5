package portal_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func TestTidyIsTickedBesideTheTypes(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	b := openAs(t, d, d.Analyst, d.Analyst.Upload("a.csv", "shop,paid\nNorth,$10.50\nSouth,N/A\nTotal,$10.50\n").Page())
	assert.Contains(t, b.text("#preview"), "$10.50")
	assert.NotContains(t, b.text("#preview"), "Total")

	b.click("#types summary")
	b.click("[name=typed]")
	b.click("#dialect summary")
	b.look("report")
	b.follow("#update-preview")
	assert.NotContains(t, b.text("#preview"), "$")
	b.follow("#register-table")
	assert.Equal(t, []string{`["North","10.50"]`, `["South",null]`}, d.Contents(harness.Get[registry.TableListing](d.Analyst, "tables").Tables[0]))
}

func TestOtherEncodingsArePreviewedBeforeARepair(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	b := openAs(t, d, d.Analyst, d.Analyst.Upload("a.csv", "id,city\n1,\xa3\xf3d\x9f\n").Page())
	assert.Contains(t, b.problem(), "£ódŸ")

	b.follow("#encodings [title=shift_jis]")
	assert.Contains(t, b.problem(), "not valid shift_jis")
	b.follow("#encodings [title=windows-1250]")
	assert.Contains(t, b.text("#preview"), "Łódź")
	b.look("encodings")
	b.follow("#repair")
	table := harness.Get[registry.TableListing](d.Analyst, "tables").Tables[0]
	assert.Equal(t, []string{`["1","Łódź"]`}, d.Contents(table))
	assert.False(t, table.Tidy, "the box means nothing without types")
}
