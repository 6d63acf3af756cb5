package managed_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/test/harness"
)

func TestASubscriptionLoadsReportsAsItsFirstLoadDid(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	const top = "id,note,paid,\n,,(net),\n"
	f := newFeed(t, d, managed.CreateRequest{Name: "t", Tidy: new(true)}, top+"=\"01\",\"two\nlines\",$1.50,\n=\"02\",b,NA,\nTotal,,$1.50,\n")
	assert.True(t, f.subscribe(record.Append, nil).Subscription.Tidy)
	f.drop("1.csv", top)
	f.drop("2.csv", top+"=\"03\",c,($2.00),\n\nGenerated on 2026-03-14\n")
	f.drop("3.csv", top+"=\"04\",d,€3.00,\n")
	assert.Equal(t, []string{`["01","two\nlines","1.50"]`, `["02","b",null]`, `["03","c","-2.00"]`}, f.rows())
	assert.Contains(t, f.seenBy(d.Analyst).Subscription.Error, "unit_mismatch")
}

func TestALoadOffersTidyAndKeepsAColumnInOneUnit(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	table := d.Analyst.CreateManaged(managed.CreateRequest{Name: "t", Tidy: new(true)}, "a.csv", "k,rate\na,5%\n")
	refused := d.Analyst.TryLoad(table, managed.WriteRequest{}, "b.csv", "k,rate\nb,6%\n").Problem(http.StatusUnprocessableEntity, "type_mismatch")
	assert.Contains(t, refused.Detail, "`tidy`")
	d.Analyst.TryLoad(table, managed.WriteRequest{Tidy: new(true)}, "b.csv", "k,rate\nb,6%\nc,NA\n").Is(http.StatusOK)
	d.Analyst.TryLoad(table, managed.WriteRequest{Tidy: new(true)}, "c.csv", "k,rate\nd,-\n").Is(http.StatusOK)
	for _, tidy := range []bool{false, true} {
		d.Analyst.TryLoad(table, managed.WriteRequest{Tidy: &tidy}, "d.csv", "k,rate\ne,0.07\n").Problem(http.StatusUnprocessableEntity, "unit_mismatch")
	}
	assert.Equal(t, []string{`["a",5]`, `["b",6]`, `["c",null]`, `["d",null]`}, d.RowsOf(table))

	d.Admin.Load(table, record.Replace, "k,rate\ne,7\n")
	d.Analyst.Load(table, record.Append, "k,rate\nf,8\n")
	assert.Equal(t, []string{`["e",7]`, `["f",8]`}, d.RowsOf(table))
}
