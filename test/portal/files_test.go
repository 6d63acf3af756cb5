package portal_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func TestDeletingAFileNamesWhatDependsOnIt(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	file := d.Analyst.Upload("stores.csv", stores)
	table := d.Analyst.Register(file, registry.Choices{})
	fed := d.Analyst.CreateManaged(managed.CreateRequest{Name: "all_stores"}, "", "")
	d.Analyst.Do(http.MethodPatch, fed.Path(""), managed.Edit{Subscription: &managed.SubscriptionChoice{Reference: file.Reference}}).Is(http.StatusOK)
	b := openAs(t, d, d.Analyst, file.Page())

	b.follow("#delete-file")
	b.look("delete-file")
	late := d.Admin.Register(file, registry.Choices{})
	asked := b.agree()
	assert.Contains(t, asked, table.QueryTable)
	assert.Contains(t, asked, "The managed table all_stores")
	require.Equal(t, storeRows, d.Contents(late), "it was not named")

	assert.Contains(t, b.agree(), late.QueryTable)
	assert.ElementsMatch(t, []string{"Dropped " + table.QueryTable + ".", "Dropped " + late.QueryTable + ".", "Ended the subscription of all_stores."}, b.texts("#notice p"))
	assert.Empty(t, d.InEngine(d.Schema))
}

func TestAVersionInAnotherFormatIsReadAndDownloadedAsThat(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("stores.csv", stores)
	table := d.Analyst.Register(file, registry.Choices{})
	b, v := openAs(t, d, d.Analyst, file.Page()), d.Analyst.SignIn()
	for _, c := range []struct{ sent, content, saved, row string }{
		{"export.jsonl", `{"id":"3","name":"east"}` + "\n", "stores.jsonl", `["3","east"]`},
		{"export.csv.gz", gzipped("id,name\n4,west\n"), "stores.csv.gz", `["4","west"]`},
		{"export.csv", laterStores, "stores.csv", `["3","east"]`},
	} {
		b.leave(func() { b.choose(c.sent, c.content) })
		assert.Equal(t, []string{c.row}, d.Contents(table), c.sent)
		assert.Equal(t, "attachment; filename="+c.saved, v.Get(file.Page()+"/content").Header.Get("Content-Disposition"))
	}
}

func TestAPlaceInS3ThatHasNoFileIsNotCalledAdded(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.Drop("acme/keys.csv", stores)
	granted := "s3://" + d.DropBucket + "/" + harness.GrantedPrefix
	b := openAs(t, d, d.Analyst, "files")

	b.fill("[name=uri]", granted+"acme/keys.csv")
	b.enter("[name=match]", "*.csv")
	assert.Contains(t, b.problem(), "is a file, not a folder. Leave “Pattern” empty")

	b.fill("[name=uri]", granted+"acne/")
	b.follow("#add button")
	assert.Contains(t, b.text("#question"), "S3 has nothing at all under "+granted+"acne/.")
	b.follow("#cancel")
	require.Empty(t, d.Stored("SELECT id FROM files"))

	b.fill("[name=uri]", strings.Replace(b.value("[name=uri]"), "acne", "acme", 1))
	b.follow("#add button")
	assert.Equal(t, "acme/*.csv", b.text("h1"))
	assert.Contains(t, b.text("#notice"), "on version 1")
}

func TestAnUploadThatHangsCanBeCancelledAndIsStoredOnce(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	b := openAs(t, d.Deployment, d.Analyst, "files")
	reached, path := make(chan struct{}), filepath.Join(t.TempDir(), "stores.csv")
	require.NoError(t, os.WriteFile(path, []byte(stores), 0o600))
	d.Storage.Before(http.MethodPut, func() {
		close(reached)
		<-t.Context().Done()
	})

	b.pickFile(path)
	<-reached
	b.until(`document.querySelector(".transfer").innerText.includes("Saving")`)
	b.click(".transfer button")
	assert.Contains(t, b.text(".upload [role=alert]"), "it may still be saved")

	require.Eventually(t, func() bool { return strings.Contains(d.Logs.String(), "uploads/direct") }, patience, 50*time.Millisecond)
	b.leave(func() { b.pickFile(path) })
	assert.Equal(t, "stores.csv", b.text("h1"))
	assert.Len(t, d.Stored("SELECT number FROM file_versions"), 1)
}

func TestADroppedFolderIsCalledAFolder(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	b := openAs(t, d, d.Analyst, "files")
	centre := run(b, chromedp.Evaluate[[]float64](`(box => [box.x + box.width / 2, box.y + box.height / 2])(document.querySelector(".dropzone").getBoundingClientRect())`))
	folder := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{t.TempDir()}, DragOperationsMask: 1}
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		_, err := chromedp.Call(b.ctx, input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: centre[0], Y: centre[1], Data: folder})
		require.NoError(t, err)
	}
	b.until(`document.querySelector(".upload [role=alert]").innerText.includes("is a folder")`)
	assert.Empty(t, d.Stored("SELECT id FROM files"))
}

func TestFilesAreListedByTheirLastChangeAndFoundByLocation(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.Drop("acme/keys_1.csv", stores)
	d.Analyst.AddObject("acme/", "*.csv")
	first := d.Analyst.Upload("first.csv", stores)
	d.Analyst.Upload("second.csv", stores)
	d.Analyst.Write(first, laterStores)

	b := openAs(t, d, d.Analyst, "files")
	assert.Equal(t, []string{"first.csv", "second.csv", "acme/*.csv"}, b.texts(".list .name"))
	for search, want := range map[string]string{"vendor/ACME": "acme/*.csv", "keys_1": "acme/*.csv", "csv v2": "first.csv"} {
		b.fill("[name=q]", "")
		b.enter("[name=q]", search)
		assert.Equal(t, want, b.text(".list .name"), search)
	}
}
