package e2e_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/api"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/test/harness"
)

func putPart(t *testing.T, d *harness.Deployment, part objectstore.Part, content string) int {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, part.URL, strings.NewReader(content))
	require.NoError(t, err)
	answer, err := d.Analyst.WithToken("").Send(request)
	require.NoError(t, err)
	return answer.Status
}

func TestALargeFileGoesStraightToS3AndBack(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t, func(d *harness.Deployment) { d.Config.Limits.BodyBytes, d.Config.Limits.SinglePutBytes = 10, 1000 })
	start := func(req files.UploadRequest) files.UploadPlan {
		return harness.Decode[files.UploadPlan](d.Analyst.Do(http.MethodPost, "uploads", req), http.StatusCreated)
	}
	complete := func(c *harness.Client, plan files.UploadPlan) harness.Answer {
		return c.Do(http.MethodPost, "uploads/"+plan.ID+"/complete", nil)
	}
	assert.Contains(t, d.Analyst.Do(http.MethodPost, "resources?name=a.csv", stores).Problem(http.StatusRequestEntityTooLarge, "body_too_large").Detail, "/api/v1/uploads")

	single := start(files.UploadRequest{Name: "q3 é+%.csv", Size: int64(len(stores))})
	require.Len(t, single.Parts, 1)
	complete(d.Analyst, single).Problem(http.StatusConflict, "upload_incomplete")
	assert.Empty(t, harness.Get[files.Listing](d.Analyst, "resources").Files)
	require.Equal(t, http.StatusOK, putPart(t, d, single.Parts[0], stores))
	complete(d.Other, single).Problem(http.StatusNotFound, "upload_not_found")
	file := harness.File{Description: harness.Decode[operations.Uploaded](complete(d.Analyst, single), http.StatusOK).Description}
	table := d.Analyst.Register(file, named("a"))
	d.Other.Do(http.MethodPost, "uploads", files.UploadRequest{Reference: file.Reference, Size: 1}).Problem(http.StatusNotFound, "file_not_found")

	large := "id,name\n" + strings.Repeat("1,"+strings.Repeat("x", 1021)+"\n", 6000)
	multi := start(files.UploadRequest{Reference: file.Reference, Size: int64(len(large)), ChangeSummary: "The whole year"})
	require.Len(t, multi.Parts, 2)
	for _, part := range slices.Backward(multi.Parts) {
		complete(d.Analyst, multi).Problem(http.StatusConflict, "upload_incomplete")
		require.Equal(t, http.StatusOK, putPart(t, d, part, large[part.Offset:part.Offset+part.Size]))
	}
	for range 2 {
		uploaded := harness.Decode[operations.Uploaded](complete(d.Analyst, multi), http.StatusOK)
		assert.Equal(t, []string{table.QueryTable + " on scratch now reads version 2."}, uploaded.TableChanges)
	}
	assert.EqualValues(t, 6000, d.Analyst.Table(table).RowCount)
	assert.Equal(t, "The whole year", d.Analyst.Versions(file)[0].ChangeSummary)

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, d.URL()+api.Prefix+file.Path("content?version=1"), nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+d.Analyst.Token)
	redirect, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(t, err)
	defer redirect.Body.Close()
	require.Equal(t, http.StatusTemporaryRedirect, redirect.StatusCode)
	download, err := http.Get(redirect.Header.Get("Location"))
	require.NoError(t, err)
	defer download.Body.Close()
	received, err := io.ReadAll(download.Body)
	require.NoError(t, err)
	assert.Equal(t, stores, string(received))
}

func TestAnAbandonedUploadIsSweptAway(t *testing.T) {
	t.Parallel()
	d := harness.New(t, func(d *harness.Deployment) { d.Config.Limits.SinglePutBytes = 1 })
	d.Analyst.Do(http.MethodPost, "uploads", files.UploadRequest{Name: "a.csv", Size: 1 << 50}).Problem(http.StatusRequestEntityTooLarge, "upload_too_large")
	d.Analyst.Do(http.MethodPost, "uploads", files.UploadRequest{Size: 1}).Problem(http.StatusBadRequest, "invalid_request")
	d.Analyst.Do(http.MethodPost, "uploads", files.UploadRequest{Name: "a.csv", Size: 10}).Is(http.StatusCreated)
	deleted := d.Analyst.Upload("b.csv", stores)
	late := harness.Decode[files.UploadPlan](d.Analyst.Do(http.MethodPost, "uploads", files.UploadRequest{Reference: deleted.Reference, Size: 1}), http.StatusCreated)
	d.Analyst.Do(http.MethodDelete, deleted.Path(), nil).Is(http.StatusNoContent)
	require.Equal(t, http.StatusOK, putPart(t, d, late.Parts[0], "x"))
	d.Sweep()
	require.Len(t, d.Stored("SELECT id FROM files"), 1)

	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL,
		"UPDATE files SET created_at = now() - interval '2 days'; UPDATE uploads SET created_at = now() - interval '2 days'"))
	d.Sweep()
	assert.Empty(t, d.Stored("SELECT id FROM files UNION SELECT id FROM uploads UNION SELECT key FROM pending_versions"))
	parts, err := d.S3.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &d.Bucket})
	require.NoError(t, err)
	assert.Empty(t, parts.Uploads)
	assert.Empty(t, d.Keys(d.Bucket))
}
