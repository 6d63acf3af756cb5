package portal_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func TestScratchTablesShowsEachStateAndWhoMayUnregister(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	b := newBrowser(t, d)
	steady, held, gone := d.Analyst.Upload("regions.csv", stores), d.Other.Upload("vendor keys.csv", stores), d.Analyst.Upload("returns.csv", stores)
	d.Analyst.Register(gone, registry.Choices{})
	behind := d.Other.Register(held, registry.Choices{})
	d.Analyst.Register(steady, registry.Choices{TableName: "regions_at_year_end", Follow: new(false)})
	d.Analyst.Register(steady, registry.Choices{})
	d.Other.Write(held, "id,name\n1,a\n2,b,lost\n3,c\n4,d\n")
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "UPDATE files SET deleted = true WHERE id = '"+gone.ID+"'"))

	b.signIn(d.Analyst)
	b.open("tables")
	assert.Equal(t, []string{"Follows the file", "Pinned", "Behind the file", "Source deleted"}, b.texts(".list .state"))
	assert.Contains(t, b.text(".list tr:nth-child(3)"), "more values than the table's 2 columns")
	assert.Equal(t, []string{"Unregister", "Unregister", "", "Unregister"}, b.texts(".list td:last-child"))
	b.look("tables")

	for query, rows := range map[string]int{"q=REGIONS": 2, "connection=shared": 0, "kind=asset": 0, "kind=resource&connection=scratch": 4, "page=9": 0} {
		b.open("tables?" + query)
		assert.Len(t, b.texts(".list tbody tr"), rows, query)
	}
	b.open("tables/" + behind.ID)
	assert.Contains(t, b.text("#stale"), "line 3")
	assert.Equal(t, "Could not follow to version 2", b.texts("#history strong")[0])
	assert.NotContains(t, b.text("#history"), "more values", "the audit trail's errors are for administrators")
	assert.Empty(t, b.texts("#unregister, #source a"))
	b.look("table-behind")

	b.open(held.Page())
	assert.Contains(t, b.text("#problem"), "You have no file with that id")
	b.look("not-found")
	b.open("files")
	b.fill("[name=uri]", "s3://"+d.DropBucket+"/elsewhere/a.csv")
	b.follow("#add button")
	assert.Contains(t, b.text("#problem"), "is not granted")
	b.look("files")

	b.signIn(d.Other)
	b.open(held.Page())
	assert.Empty(t, b.texts("#repair"), "no repair mends a value that has no column")
	b.look("file-behind")
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestAFilesPageShowsItsRowsOrItsOffendingLines(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	v := d.Analyst.SignIn()
	var typed bytes.Buffer
	require.NoError(t, parquet.Write(&typed, []struct{ ID int64 }{{1}, {2}}))
	for _, c := range []struct{ name, content, want string }{
		{"typed.parquet", typed.String(), "Parquet 2 rows 1 column id BIGINT"},
		{"title.csv", "Stores in March\n\nid,name\n1,north\n\n,\n2,south\n", "name VARCHAR 1 north 2 south"},
		{"bare.csv", "sep=;\n1;2.5\n2;3.5\n3;4.5\n", "VARCHAR 1 2.5 2 3.5 3 4.5"},
		{"mac.csv", "id,name\r1,north\r2,south", "name VARCHAR 1 north 2 south"},
		{"western.csv", "id,name\n1,caf\xe9\n", "name VARCHAR 1 café"},
		{"packed.csv.gz", gzipped("id,name\r\n1,a\r\n2,\"b\r\nc\"\r\n"), `2 1,a 3 2,"b 4 c" Repair and register`},
		{"far.csv", "id,name\n" + strings.Repeat("1,a\n", 200_000) + "2,b,lost\n3,c\n", "200001 1,a 200002 2,b,lost 200003 3,c"},
		{"long.csv", "id,name\n1,a\n3,c\n4,d\n2,b," + strings.Repeat("x", 1<<20), "5 2,b," + strings.Repeat("x", 396) + "…"},
		{"nul.csv", "id,name\n1,a\x00b\n", "2 1,a␀b"},
		{"records.jsonl", `{"ID":1,"tags":["a"]}` + "\n" + `{"id":2,"note":"hi"}` + "\n", `note VARCHAR 1 ["a"] NULL 2 NULL hi`},
		{"array.json", `[{"id":1},{"id":2}]`, "id BIGINT 1 2"},
		{"broken.jsonl", "{\"id\":1}\n{\"id\":}\n", `1 {"id":1} 2 {"id":}`},
		{"empty.csv", "", "The file has no header and no records."},
		{"sheet.xlsx", "PK\x03\x04xl/workbook", "cut off or damaged"},
		{"cut.parquet", "PAR1\x15 and no footer", "This file cannot be a table as it is"},
	} {
		page := v.Get(d.Analyst.Upload(c.name, c.content).Page())
		assert.Equal(t, http.StatusOK, page.Status, c.name)
		assert.Contains(t, page.Text(), c.want, c.name)
	}
	assert.NotContains(t, d.Logs.String(), "left out of a page")
}

func TestEveryChoiceOnTheFormReachesTheRegistration(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	v, file := d.Analyst.SignIn(), d.Analyst.Upload("prices.csv", "a|b\nid|price\n1|'2.5'\n")
	form := url.Values{
		"connection": {"shared"}, "table_name": {"Price list"}, "follow": {"false"}, "typed": {"true"}, "repair": {"true"}, "on_schema_change": {"freeze"},
		"delimiter": {"|"}, "quote": {"'"}, "encoding": {"utf-8"}, "header_row": {"2"}, "no_header": {"false"}, "type.id": {""}, "type.price": {"money"},
	}
	refused := v.Submit(file.Page(), "register", form)
	refused.Is(http.StatusBadRequest)
	assert.Contains(t, string(refused.Body), `name="type.price" aria-invalid="true" value="money"`, "the form keeps what was typed")

	form.Set("type.price", "decimal(9,3)")
	form.Set("do", "preview")
	assert.Contains(t, v.Submit(file.Page(), "register", form).Text(), "id BIGINT price DECIMAL(9,3) 1 2.500")
	require.Empty(t, d.Stored("SELECT id FROM registrations"))

	form.Set("do", "register")
	assert.Contains(t, v.Submit(file.Page(), "register", form).Text(), "analyst_price_list Pinned")
	table := harness.Get[registry.TableListing](d.Analyst, "tables?connection=shared").Tables[0]
	assert.Equal(t, report.Overrides{Delimiter: "|", Quote: "'", Encoding: "utf-8", HeaderRow: 2, NoHeader: new(false)}, table.Options)
	assert.True(t, table.Typed && table.Repair && table.OnSchemaChange == record.Frozen, "%+v", table)
	assert.Equal(t, []string{`[1,"2.500"]`}, d.Contents(table))
	assert.NotContains(t, v.Get("tables/"+table.ID).Text(), "Registered analyst_price_list.", "a notice is shown once")

	v.Upload(url.Values{"reference": {file.Reference}}, "a|b\nid|price\n2|'4'\n").Is(http.StatusOK)
	page := v.Get("tables/" + table.ID)
	assert.Contains(t, string(page.Body), `class="callout warn" id="notice"`, "a table was left behind")
	assert.Contains(t, page.Text(), "It is pinned to version 1, and the file is on version 2.")
	assert.Contains(t, string(v.Get("tables/"+table.ID+"/choices").Body), `name="header_row" value="2"`)
}

func TestADropFolderIsAddedFollowedAndRemoved(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	v := d.Analyst.SignIn()
	page := v.Agree(v.Submit("files", "add", url.Values{"uri": {"s3://" + d.DropBucket + "/" + harness.GrantedPrefix + "acme/"}, "match": {"keys_*.csv"}}))
	assert.Contains(t, page.Text(), "Waiting for a file")

	d.Drop("acme/keys_1.csv", stores).Deliver()
	assert.Regexp(t, `1 north 2 south.*acme/keys_1.csv Written to S3`, v.Get(page.Path()).Text())
	assert.Contains(t, v.Agree(v.Submit(page.Path(), "delete", nil)).Text(), "No files yet")
	assert.Len(t, d.Keys(d.DropBucket), 1)
}

func TestFilesAreUploadedPagedAndDownloaded(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	v := d.Analyst.SignIn()
	for i := range 26 {
		v.Upload(url.Values{"name": {fmt.Sprintf("day %02d.csv", i)}}, stores).Is(http.StatusOK)
	}
	page := d.Analyst.Upload("page.html", "<script>alert(1)</script>")
	first := v.Get("files?q=day")
	assert.Contains(t, first.Text(), "1–25 of 26")
	assert.Contains(t, string(first.Body), "files?page=2&amp;q=day")
	assert.Regexp(t, `day 00.csv .* 26–26 of 26 Newer$`, v.Get("files?page=2&q=day").Text())

	download := v.Get(page.Page() + "/content?version=1")
	assert.Equal(t, "<script>alert(1)</script>", string(download.Body))
	assert.Equal(t, "application/octet-stream", download.Header.Get("Content-Type"))
	assert.Equal(t, "attachment; filename=page.html", download.Header.Get("Content-Disposition"))

	for path, status := range map[string]int{
		page.Page() + "/content?version=x": 400, page.Page() + "/content?version=2": 404, page.Page() + "?header_row=x&page=-1": 200,
		"files/other/x": 404, "files?q=%00%ff&kind=%00&page=99999999999999999999": 200, "tables/%00": 404, "files?reply=%00&filled=x": 200, "nowhere": 404,
	} {
		assert.Equal(t, status, v.Get(path).Status, path)
	}
}
