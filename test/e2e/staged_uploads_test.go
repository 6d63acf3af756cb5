package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func beginUpload(c *harness.Client, req files.UploadRequest) files.UploadPlan {
	return harness.Decode[files.UploadPlan](c.Do(http.MethodPost, "uploads", req), http.StatusCreated)
}

func sendUpload(t *testing.T, d *harness.Deployment, plan files.UploadPlan, content string) {
	t.Helper()
	for _, part := range plan.Parts {
		require.Equal(t, http.StatusOK, putPart(t, d, part, content[part.Offset:part.Offset+part.Size]))
	}
}

func endUpload(c *harness.Client, id string) harness.Answer {
	return c.Do(http.MethodPost, "uploads/"+id+"/complete", nil)
}

func bytesOf(c *harness.Client, file harness.File, version int) string {
	return string(c.Do(http.MethodGet, file.Path(fmt.Sprint("content?version=", version)), nil).Is(http.StatusOK).Body)
}

func alterRecords(t *testing.T, d *harness.Deployment, sql string) {
	t.Helper()
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, sql))
}

func TestAnUploadsAddressNeverChangesOrAddsAVersion(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	plan := beginUpload(d.Analyst, files.UploadRequest{Name: "a.csv", Size: int64(len(edition(1)))})
	sendUpload(t, d.Deployment, plan, edition(1))
	staged := d.Keys(d.Bucket)[0]
	requests := d.Storage.Record()
	d.Created(d.Bucket, staged).Deliver()
	assert.Zero(t, requests(""), "a staging event costs no work")
	d.Sweep()
	assert.Empty(t, harness.Get[files.Listing](d.Analyst, "resources").Files, "bytes alone make no version")

	first := endUpload(d.Analyst, plan.ID)
	file := harness.File{Description: harness.Decode[operations.Uploaded](first, http.StatusOK).Description}
	assert.Equal(t, []string{file.Key}, d.Keys(d.Bucket))
	pinned := d.Analyst.Register(file, registry.Choices{Follow: new(false)})

	sendUpload(t, d.Deployment, plan, edition(2))
	d.Created(d.Bucket, staged).Deliver()
	d.Sweep()
	assert.JSONEq(t, string(first.Body), string(endUpload(d.Analyst, plan.ID).Body))
	assert.Equal(t, editionRow(1), d.Contents(pinned))
	assert.Equal(t, edition(1), bytesOf(d.Analyst, file, 1))
	assert.Len(t, d.Analyst.Versions(file), 1)

	alterRecords(t, d.Deployment, "UPDATE uploads SET created_at = now() - interval '2 days'")
	d.Storage.Fail("DELETE ")
	d.Admin.Do(http.MethodPost, "admin/sweep", nil).Is(http.StatusOK)
	d.Storage.Clear()
	d.Sweep()
	assert.Equal(t, []string{file.Key}, d.Keys(d.Bucket), "a sweep that fails leaves the leftovers to the next")
}

func TestAnUploadIsCopiedAsItWasWhenCompleted(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	plan := beginUpload(d.Analyst, files.UploadRequest{Reference: file.Reference, Size: int64(len(edition(2)))})
	sendUpload(t, d.Deployment, plan, edition(2))
	d.Storage.Before("x-id=CopyObject", func() { sendUpload(t, d.Deployment, plan, edition(3)) })
	endUpload(d.Analyst, plan.ID).Problem(http.StatusConflict, "upload_changed")
	assert.Len(t, d.Analyst.Versions(file), 1)
	endUpload(d.Analyst, plan.ID).Is(http.StatusOK)
	assert.Equal(t, edition(3), bytesOf(d.Analyst, file, 2))
}

func TestS3CopiesAnySizeUnderAnyName(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, func(d *harness.Deployment) { d.Config.Limits.SinglePutBytes = 1000 })
	large := strings.Repeat("0123456", 800_000)
	for name, content := range map[string]string{"q?a=1#b +&%41 é.csv": stores, "empty.csv": "", "in parts+%41.csv": large} {
		plan := beginUpload(d.Analyst, files.UploadRequest{Name: name, Size: int64(len(content))})
		sendUpload(t, d.Deployment, plan, content)
		requests := d.Storage.Record()
		file := harness.File{Description: harness.Decode[operations.Uploaded](endUpload(d.Analyst, plan.ID), http.StatusOK).Description}
		d.Analyst.Do(http.MethodPost, file.Path("versions/1/restore"), nil).Is(http.StatusOK)
		assert.Zero(t, requests("x-id=GetObject"), "no byte passes through the service")
		if content == large {
			assert.Equal(t, 4, requests("x-id=UploadPartCopy"))
			assert.NotEqual(t, http.StatusOK, putPart(t, d.Deployment, plan.Parts[0], strings.Repeat("x", int(plan.Parts[0].Size))))
		}
		assert.True(t, content == bytesOf(d.Analyst, file, 1) && content == bytesOf(d.Analyst, file, 2), name)
	}
}

func TestAnUploadThatWasSignedForItsVersionsKeyStillCompletes(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	service := d.App()
	// The migration makes such an upload staged. One that the earlier build starts after it stays announced.
	for _, state := range []record.PendingState{record.Staged, record.Announced} {
		file := d.Analyst.Upload("a.csv", edition(1))
		upload := record.Upload{ID: record.NewID(), FileID: file.ID, Owner: d.Analyst.Address, Key: file.VersionKey("signed"), Size: int64(len(edition(2)))}
		require.NoError(t, service.DB.AddUpload(t.Context(), upload))
		require.NoError(t, service.DB.AddPendingVersion(t.Context(),
			record.PendingVersion{FileID: file.ID, Key: upload.Key, State: state, Provenance: record.Provenance{Author: upload.Owner, Summary: "Begun before"}}))
		parts, err := d.Store.SignPut(t.Context(), objectstore.Object{Bucket: d.Bucket, Key: upload.Key, Size: upload.Size})
		require.NoError(t, err)

		endUpload(d.Analyst, upload.ID).Problem(http.StatusConflict, "upload_incomplete")
		for _, content := range []string{edition(2), edition(3)} {
			sendUpload(t, d, files.UploadPlan{Parts: parts}, content)
			d.Created(d.Bucket, upload.Key).Deliver()
			assert.Equal(t, 2, harness.Decode[operations.Uploaded](endUpload(d.Analyst, upload.ID), http.StatusOK).Version)
		}
		assert.Equal(t, edition(2), bytesOf(d.Analyst, file, 2))
		require.Len(t, d.Analyst.Versions(file), 2)
		assert.Equal(t, "Begun before", d.Analyst.Versions(file)[0].ChangeSummary)
	}

	t.Log("one whose event has made it the version keeps that, when it completes and when it expires")
	file := d.Analyst.Upload("b.csv", stores)
	upload := record.Upload{ID: record.NewID(), FileID: file.ID, Owner: d.Analyst.Address, Key: file.Key, Size: file.Size}
	require.NoError(t, service.DB.AddUpload(t.Context(), upload))
	assert.Equal(t, 1, harness.Decode[operations.Uploaded](endUpload(d.Analyst, upload.ID), http.StatusOK).Version)
	alterRecords(t, d, "UPDATE uploads SET created_at = now() - interval '2 days'")
	d.Sweep()
	assert.Equal(t, stores, bytesOf(d.Analyst, file, 1))
	assert.Len(t, d.Keys(d.Bucket), 5)
}
