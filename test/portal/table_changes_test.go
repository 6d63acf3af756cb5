package portal_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func TestATablesPageChangesItsChoicesAndMovesIt(t *testing.T) {
	t.Parallel()
	d := harness.New(t, patientQueries)
	file := d.Analyst.Upload("a.csv", "id;amount\n1;12.500\n2;980\n")
	table := d.Analyst.Register(file, registry.Choices{Typed: true, OnSchemaChange: record.Frozen})
	b := newBrowser(t, d)
	b.signIn(d.Analyst)
	b.open("tables/" + table.ID)

	b.follow("#change")
	b.click("#dialect summary")
	b.fill("[name=decimal_mark]", ",")
	b.look("table-choices")
	b.follow("#save")
	assert.Contains(t, b.agree(), "Decimal mark: from Detect to Comma.")
	require.Contains(t, b.text("#notice"), "reads version 1")
	assert.Equal(t, []string{`[1,12500]`, `[2,980]`}, d.Contents(table))
	assert.Equal(t, record.Frozen, d.Analyst.Table(table).OnSchemaChange)

	d.Analyst.Write(file, "id;amount;city\n3;1.000;Oslo\n")
	b.open("tables/" + table.ID)
	b.look("table-held")
	d.Analyst.Write(file, "id;amount;town\n4;2.000;Bergen\n")
	b.follow("[name=accept]")
	require.Contains(t, b.text("#problem"), "version 3", "the page offered version 2")
	b.follow("[name=accept]")
	assert.Equal(t, []string{`[4,2000,"Bergen"]`}, d.Contents(table))

	b.follow("#change")
	b.click("[name=follow][value=true]")
	b.fill("[name=on_schema_change]", "follow")
	b.follow("#save")
	b.follow("#history button")
	b.agree()
	assert.Equal(t, []string{`[1,12500]`, `[2,980]`}, d.Contents(table))
	assert.Equal(t, []string{"Moved to version 1", "Moved to version 3", "Could not follow to version 3"}, b.texts("#history strong")[:3])
	b.look("table-moved-back")
}
