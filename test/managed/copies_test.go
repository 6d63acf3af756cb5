package managed_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/test/harness"
	"github.com/tablemount/tablemount/test/workbook"
)

func TestASubscriptionLoadsItsSheetOfEachWorkbook(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	sales := func(row string) workbook.Sheet { return workbook.Of("Sales", "Report\n\ncode|paid|day\n"+row) }
	f := newFeed(t, d, managed.CreateRequest{Name: "t"}, workbook.With(sales("'007|1.5|2026-01-31")))
	f.subscribe(record.Append, nil)
	f.drop("1.csv", workbook.With(workbook.Of("Notes", "code|paid|day\nx|9|2026-01-01"), sales("8|#N/A|2026-02-01")))
	f.drop("2.csv", workbook.With(workbook.Of("Other", "code|paid|day\ny|9|2026-01-01")))
	assert.Equal(t, []string{`["007","1.5","2026-01-31"]`, `["8",null,"2026-02-01"]`}, f.rows())
	assert.Contains(t, f.seenBy(d.Analyst).Subscription.Error, "sheet_not_found")
	assert.Empty(t, d.Copies(), "a load's copy goes with its staging table")
}

func TestALoadOfAnotherWorkbookTakesTheSheetThatTheTableLastTook(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	sheet := func(name, key string) workbook.Sheet { return workbook.Of(name, "k|n\n"+key+"|1") }
	request := managed.CreateRequest{Name: "t", Options: report.Overrides{Sheet: "Actual"}}
	table := d.Analyst.CreateManaged(request, "a.xlsx", workbook.With(sheet("Budget", "x"), sheet("Actual", "a")))
	load := func(sheets ...workbook.Sheet) harness.Answer {
		return d.Analyst.TryLoad(table, managed.WriteRequest{}, "b.xlsx", workbook.With(sheets...))
	}
	load(sheet("Budget", "x"), sheet("Actual", "b")).Is(http.StatusOK)
	load(sheet("Budget", "x"), sheet("Real", "x")).Problem(http.StatusUnprocessableEntity, "sheet_not_found")
	load(sheet("March", "c")).Is(http.StatusOK)
	assert.Equal(t, []string{`["a",1]`, `["b",1]`, `["c",1]`}, d.RowsOf(table))
}

func TestALoadReadsWhateverACopyCan(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	table := d.Analyst.CreateManaged(managed.CreateRequest{Name: "t"}, "a.zip", workbook.Zip(map[string]string{"a.csv": "k,n\n\"a\r\nb\",1\n"}))
	envelope := managed.WriteRequest{Options: report.Overrides{RecordsPath: "/rows"}}
	d.Analyst.TryLoad(table, envelope, "b.json", `{"rows":[{"n":2,"k":"c"}]}`).Is(http.StatusOK)
	mixed := d.Analyst.TryLoad(table, managed.WriteRequest{}, "b.jsonl", `{"k":"e"}{"k":[1]}`).Problem(http.StatusUnprocessableEntity, "mixed_types")
	assert.NotContains(t, mixed.Detail, "`storage`", "JSON text would stand beside plain text")

	type clocked struct {
		K  string `parquet:"k,brotli"`
		At int32  `parquet:"at,time(millisecond)"`
	}
	var file strings.Builder
	require.NoError(t, parquet.Write(&file, []clocked{{"d", 1500}}))
	d.Analyst.TryLoad(table, managed.WriteRequest{}, "c.parquet", file.String()).Is(http.StatusOK)
	assert.Equal(t, []string{`["a\r\nb",1,null]`, `["c",2,null]`, `["d",null,"00:00:01.500000"]`},
		d.Rows(t, `SELECT k, n, CAST("at" AS varchar) FROM `+table.QueryTable+" ORDER BY k"))
}
