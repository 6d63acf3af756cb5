package portal_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/test/harness"
)

const (
	stores = "id,name\n1,north\n2,south\n"
	// tornStores is a spreadsheet's export with a line break inside a cell.
	tornStores = "Store ID;Store;Address;Opened;Floor area\n" +
		"101;Harbour;4 Quay Street;2019-03-04;420\n" +
		"102;Old Town;\"12 Market Square\nSecond floor\";2020-11-16;185\n" +
		"103;Riverside;88 Mill Lane;2021-06-01;610\n" +
		"104;Airport;Terminal 2;2023-02-20;95\n"
	nextStores = "Store ID;Store;Address;Opened;Floor area;Region\n105;Station;1 Railway Road;2024-09-09;240;West\n"
)

func patientQueries(d *harness.Deployment) { d.Config.Timing.QueryTimeout = patience }

// The compiled functions sit behind a stage prefix, so a link, redirect or cookie that forgets it ends the journey.
func TestABrokenExportBecomesATableThatFollowsItsFile(t *testing.T) {
	t.Parallel()
	issuer := harness.NewIssuer(t)
	issuer.SignsIn(func() harness.Claims { return issuer.Claims("analyst@example.com") })
	d := harness.Prepare(t, issuer.Trust, patientQueries)
	b := newBrowser(t, d)
	d.UseLambda()

	run(b, chromedp.Navigate(d.URL()+"/"))
	b.look("sign-in")
	b.follow("#oidc")
	require.Equal(t, d.URL()+"/portal/files", run(b, chromedp.Location()))
	assert.Contains(t, b.text("main"), "No files yet")
	assert.Empty(t, run(b, chromedp.Evaluate[string]("document.cookie")))
	b.look("files-empty")

	b.leave(func() { b.drop("Store list.csv", tornStores) })
	assert.Contains(t, b.text("#problem"), "line break inside a cell")
	assert.Equal(t, []string{"3\t102;Old Town;\"12 Market Square"}, b.texts(".offending"))
	assert.Equal(t, []string{"102", "Old Town", "12 Market Square Second floor", "2020-11-16", "185"}, b.texts("#preview tr:nth-child(2) td"))
	b.look("refusal")

	b.enter("[name=table_name]", "stores")
	require.Len(t, b.texts("#versions li"), 1, "Enter previews, and never repairs")
	b.click("#types summary")
	b.click("[name=typed]")
	b.follow("#repair")
	require.Contains(t, b.text("#notice"), "put 1 row back onto one line")
	assert.Equal(t, "Follows the file", b.text("h1 .state"))
	assert.Contains(t, b.texts("#columns dd"), "DATE")
	table, tablePage := b.text("#query-table"), run(b, chromedp.Location())
	assert.True(t, strings.HasSuffix(table, ".analyst_stores"), table)

	b.click("[data-copy=sql]")
	b.until(`document.querySelector("[data-copy=sql]").innerText !== "Copy the SQL"`)
	b.follow("#run")
	assert.Contains(t, b.texts("#result td"), "12 Market Square Second floor")
	b.look("table")
	b.fill("#sql", "SELECT missing FROM "+table)
	b.follow("#run")
	assert.Contains(t, b.text("#problem"), "'missing' cannot be resolved")

	b.follow("#source a")
	b.fill("[name=change_summary]", "Adds the region")
	b.leave(func() { b.choose("next.csv", nextStores) })
	assert.Contains(t, b.text("#notice"), table+` on scratch now reads version 3. Its columns changed: added "region"`)
	assert.Regexp(t, `(?s)Version 3.*Adds the region.*analyst@example.com`, b.text("#versions .current"))
	b.look("file")

	run(b, chromedp.Navigate(tablePage))
	assert.Equal(t, []string{"Followed to version 3", "Registered on version 2"}, b.texts("#history strong"))
	b.fill("#sql", "SELECT store, region FROM "+table)
	run(b, chromedp.Focus(chromedp.CSS("#sql")))
	b.leave(func() { run(b, chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl))) })
	assert.Equal(t, []string{"Station", "West"}, b.texts("#result td"))

	b.follow("#unregister")
	b.look("confirm")
	b.follow("#confirm")
	assert.Contains(t, b.text("main"), "No tables yet")
	assert.Empty(t, d.InEngine(d.Schema))
	b.look("tables-empty")

	b.follow("#sign-out")
	assert.Empty(t, d.Stored("SELECT address FROM sessions"))
}

func TestMarkupInNamesHeadingsAndCellsStaysText(t *testing.T) {
	t.Parallel()
	const markup = `'><img src=x id=injected onerror=alert(1)>`
	d := harness.New(t, patientQueries)
	b := newBrowser(t, d)
	staysText := func(selector string) {
		t.Helper()
		assert.Contains(t, b.text(selector), markup)
		assert.Empty(t, b.texts("#injected"))
	}
	b.signIn(d.Analyst)

	b.leave(func() { b.drop(markup+".csv", "id,"+markup+"\n1,\"</td>"+markup+"\nx\"\n") })
	for _, selector := range []string{"h1", "title", "#preview th", "#preview td", ".offending", "#problem > p"} {
		staysText(selector)
	}
	b.follow("#repair")
	staysText("#columns")
	staysText("#source")
	b.fill("#sql", "-- </textarea>"+markup+"\nSELECT *, ARRAY['"+markup[1:]+"'] FROM "+b.text("#query-table"))
	b.follow("#run")
	staysText("#result th")
	staysText("#result td")
	assert.Contains(t, b.texts("#result td"), `["`+markup[1:]+`"]`)

	b.follow("#source a")
	b.fill("[name=change_summary]", markup)
	b.leave(func() { b.drop("next.csv", "id,other\n1,2\n") })
	staysText("#versions")
	staysText("#notice")
	b.follow(".registered .name")
	staysText("#history")
	b.follow("#unregister")
	staysText("#effects")
	for _, list := range []string{"files", "tables"} {
		b.open(list)
		staysText(".list")
		b.fill("[name=q]", `"`+markup)
		b.follow(".filters button")
		assert.Empty(t, b.texts("#injected"))
	}
}

func TestALargeFileGoesStraightToS3AndItsWorkIsAwaited(t *testing.T) {
	t.Parallel()
	d := harness.New(t, func(d *harness.Deployment) {
		d.Config.Limits.BodyBytes, d.Config.Limits.SinglePutBytes, d.Config.Limits.UploadBytes = 16, 5<<20, 8<<20
		d.Config.Work.InlineBytes = 1
	})
	b := newBrowser(t, d)
	b.signIn(d.Analyst)
	site := run(b, chromedp.Evaluate[string]("location.origin"))
	_, err := d.S3.PutBucketCors(t.Context(), &s3.PutBucketCorsInput{Bucket: &d.Bucket, CORSConfiguration: &types.CORSConfiguration{
		CORSRules: []types.CORSRule{{AllowedOrigins: []string{site}, AllowedMethods: []string{http.MethodPut}, AllowedHeaders: []string{"*"}}},
	}})
	require.NoError(t, err)
	assert.Contains(t, d.Analyst.SignIn().Get("files").Header.Get("Content-Security-Policy"), "connect-src 'self' "+d.Stack.S3Endpoint+";")

	b.choose("huge.csv", strings.Repeat("x", 9<<20))
	b.until(`document.querySelector(".upload [role=alert]").innerText.includes("larger than the upload limit")`)
	b.look("upload-refused")

	twoParts := "id,name\n" + strings.Repeat("1,"+strings.Repeat("n", 997)+"\n", 6000)
	run(b, chromedp.Evaluate[bool](`new MutationObserver(() => sessionStorage.progress = Math.max(sessionStorage.progress ?? 0,
		document.querySelector("progress").value)).observe(document.querySelector("progress"), { attributes: true }), true`))
	b.leave(func() { b.choose("large.csv", twoParts) })
	assert.Positive(t, run(b, chromedp.Evaluate[float64]("Number(sessionStorage.progress)")), "the bar moved")
	file := harness.File{Description: harness.Get[files.Listing](d.Analyst, "resources").Files[0]}
	assert.True(t, twoParts == string(d.Analyst.SignIn().Get(file.Page()+"/content").Body), "the download is what was sent")
	b.look("unpreviewed")

	b.follow(".empty button")
	assert.Contains(t, b.text("#register"), "6,000 rows")
	assert.Len(t, b.texts("#preview tbody tr"), 8)
	b.follow("#register-table")
	require.Contains(t, b.text("#notice"), "Registered")

	b.follow("#source a")
	b.leave(func() { b.drop("next.csv", stores) })
	assert.Contains(t, b.text("#notice"), "now reads version 2")
	b.follow("[aria-label='Restore version 1']")
	b.follow("#confirm")
	assert.Contains(t, b.text("#notice"), "now reads version 3")
	assert.Len(t, d.Stored("SELECT id FROM operations"), 4)
	assert.NotContains(t, d.Logs.String(), "uploads/direct")
}
