package e2e_test

import (
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func TestAFileKeepsItsVersionTrail(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t)
	for kind, collection := range map[record.Kind]string{record.Resource: "resources", record.Asset: "portal/assets"} {
		file := harness.Decode[harness.File](d.Analyst.Do(http.MethodPost, collection+"?name=stores.csv", edition(1)), http.StatusCreated)
		assert.Equal(t, "mcp:"+string(kind)+":"+file.ID, file.Reference)
		assert.Equal(t, 1, file.Version)
		assert.Regexp(t, "^"+string(kind)+"s/"+file.ID+"/[^/]+/stores.csv$", file.Key)

		written := harness.Decode[registry.Written](d.Admin.Do(http.MethodPut, file.Path("content?change_summary=Second+try"), edition(2)), http.StatusOK)
		assert.Equal(t, 2, written.Version)
		assert.Equal(t, edition(2), string(d.Analyst.Do(http.MethodGet, file.Path("content"), nil).Body))
		assert.Equal(t, edition(1), string(d.Analyst.Do(http.MethodGet, file.Path("content?version=1"), nil).Body))

		d.Analyst.Do(http.MethodPost, file.Path("versions/1/restore"), nil).Is(http.StatusOK)
		assert.Equal(t, edition(1), string(d.Analyst.Do(http.MethodGet, file.Path("content"), nil).Body))
		d.Analyst.Do(http.MethodPost, file.Path("versions/9/restore"), nil).Problem(http.StatusNotFound, "version_not_found")
		d.Analyst.Do(http.MethodGet, file.Path("content?version=99999999999"), nil).Problem(http.StatusNotFound, "version_not_found")

		trail := d.Analyst.Versions(file)
		require.Len(t, trail, 3)
		assert.Equal(t, []string{"Restored version 1.", "Second try", ""}, []string{trail[0].ChangeSummary, trail[1].ChangeSummary, trail[2].ChangeSummary})
		assert.Equal(t, d.Admin.Address, trail[1].Author)
		assert.True(t, trail[0].Current)

		listing := harness.Get[files.Listing](d.Analyst, collection)
		require.Len(t, listing.Files, 1)
		assert.Equal(t, 3, listing.Files[0].Version)
		assert.Empty(t, harness.Get[files.Listing](d.Other, collection).Files)
		assert.Len(t, harness.Get[files.Listing](d.Admin, collection).Files, 1)

		d.Analyst.Do(http.MethodDelete, file.Path(), nil).Is(http.StatusNoContent)
		assert.Empty(t, d.Keys(d.Bucket))
	}
}

func TestMissingDeletedAndForeignFilesGetOneAnswer(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	foreign, deleted := d.Analyst.Upload("a.csv", stores), d.Other.Upload("b.csv", stores)
	table := d.Analyst.Register(foreign, named("theirs"))
	d.Other.Do(http.MethodDelete, deleted.Path(), nil).Is(http.StatusNoContent)
	ownAsset := harness.Decode[harness.File](d.Other.Do(http.MethodPost, "portal/assets?name=c.csv", stores), http.StatusCreated)

	request := registry.Request{Connection: "scratch"}
	for _, call := range []struct {
		method, path string
		body         any
	}{
		{http.MethodGet, "", nil}, {http.MethodDelete, "", nil}, {http.MethodGet, "/content", nil}, {http.MethodPut, "/content", stores},
		{http.MethodGet, "/versions", nil}, {http.MethodPost, "/versions/1/restore", nil}, {http.MethodPost, "/inspect", request},
		{http.MethodGet, "/tables", nil}, {http.MethodPost, "/tables", request}, {http.MethodDelete, "/tables/" + table.ID, nil},
	} {
		missing := d.Other.Do(call.method, "resources/nosuchfile"+call.path, call.body).Problem(http.StatusNotFound, "file_not_found")
		for _, id := range []string{foreign.ID, deleted.ID, ownAsset.ID, "%00", "%FF"} {
			assert.Equal(t, missing, d.Other.Do(call.method, "resources/"+id+call.path, call.body).Problem(http.StatusNotFound, ""), "%s %s", call.method, call.path)
		}
	}
	assert.Equal(t, storeRows, d.Contents(table))
}

func TestAnUploadThatCannotBeStoredLeavesNothing(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.NewTapped(t, func(d *harness.Deployment) { d.Config.Limits.UploadBytes = 100 })
	for _, name := range []string{"", " ", "..", "a/b.csv", `a\b.csv`, "a\nb.csv", "a\x00.csv", strings.Repeat("a", 256)} {
		d.Analyst.Do(http.MethodPost, "resources?name="+url.QueryEscape(name), stores).Problem(http.StatusBadRequest, "invalid_request")
	}
	d.Analyst.Do(http.MethodPost, "resources?name=a.csv", strings.Repeat("x", 101)).Problem(http.StatusRequestEntityTooLarge, "upload_too_large")

	d.Storage.Fail("PUT ")
	problem := d.Analyst.Do(http.MethodPost, "resources?name=a.csv", stores).Problem(http.StatusServiceUnavailable, "platform_failure")
	assert.EqualValues(t, "write_file", problem.Stage)
	assert.Empty(t, d.Stored("SELECT id FROM files"))
	assert.Empty(t, d.Keys(d.Bucket))
}

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t)
	names := []string{`o'brien "x".csv`, "100%_done %41.csv", "a'); DROP TABLE files; --.csv", "q?a=1#b +&.csv", "<b>é 店.csv", "a  b:c*[1]{2}.csv"}
	for i, name := range names {
		heading := strings.ToLower(strings.TrimSuffix(names[(i+1)%3], ".csv"))
		file := d.Analyst.Upload(name, `id,"`+strings.ReplaceAll(heading, `"`, `""`)+"\"\n1,it's\n")
		assert.Equal(t, name, file.Name)
		_, disposition, err := mime.ParseMediaType(d.Analyst.Do(http.MethodGet, file.Path("content"), nil).Header.Get("Content-Disposition"))
		require.NoError(t, err)
		assert.Equal(t, name, disposition["filename"])

		table := d.Analyst.Register(file, named(name))
		assert.Regexp(t, `^scratch\.\w+\.analyst_[a-z0-9_]+$`, table.QueryTable)
		assert.Equal(t, []string{"id", heading}, columnNames(table))
		assert.Equal(t, []string{`["1","it's"]`}, d.Rows(t, table.SampleSQL), name)
	}

	for term, want := range map[string]int{"%": 0, "'": 0, `\`: 0, "\x00": 0, "' OR ''='": 0, "o_brien": 1, "o_b_ien": 0, "O_BRIEN": 1, "": len(names)} {
		assert.Equal(t, want, harness.Get[registry.TableListing](d.Analyst, "tables?q="+url.QueryEscape(term)).Total, "tables: %q", term)
	}
	for term, want := range map[string]int{"%": 1, "_": 1, "'": 2, `\`: 0, "\x00": 0} {
		assert.Equal(t, want, harness.Get[files.Listing](d.Analyst, "resources?q="+url.QueryEscape(term)).Total, "files: %q", term)
	}
	d.Analyst.Do(http.MethodGet, "tables/%0A%22forged%22", nil).Is(http.StatusNotFound)
	for line := range strings.Lines(d.Logs.String()) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
}
