package e2e_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/test/harness"
)

func TestADeleteSucceedsOnlyWhenNothingRemains(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, func(d *harness.Deployment) { d.Config.Limits.SinglePutBytes = 100 })
	for fault, inject := range map[string]func() (heal func()){
		"Trino":        func() func() { d.Trino.Fail("DROP VIEW"); return d.Trino.Clear },
		"S3's delete":  func() func() { d.Storage.Fail("DELETE "); return d.Storage.Clear },
		"S3's list":    func() func() { d.Storage.Fail("list-type"); return d.Storage.Clear },
		"S3's staging": func() func() { d.Storage.Fail("tm_uploads"); return d.Storage.Clear },
		"Postgres":     func() func() { return failTable(t, d.Deployment, "DELETE", "files") },
	} {
		file := d.Analyst.Upload("a.csv", stores)
		d.Analyst.Register(file, named("a"))
		sendUpload(t, d.Deployment, beginUpload(d.Analyst, files.UploadRequest{Reference: file.Reference, Size: 1}), "x")
		beginUpload(d.Analyst, files.UploadRequest{Reference: file.Reference, Size: 101})

		heal := inject()
		for range 2 {
			assert.Contains(t, d.Analyst.Do(http.MethodDelete, file.Path(), nil).Problem(http.StatusServiceUnavailable, "").Detail, "remain", fault)
		}
		d.Other.Do(http.MethodDelete, file.Path(), nil).Problem(http.StatusNotFound, "file_not_found")
		heal()
		d.Analyst.Do(http.MethodDelete, file.Path(), nil).Is(http.StatusNoContent)

		d.RequireTidy()
		assert.Empty(t, d.InEngine(d.Schema), fault)
		assert.Empty(t, d.Keys(d.Bucket), fault)
		parts, err := d.S3.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &d.Bucket})
		require.NoError(t, err)
		assert.Empty(t, parts.Uploads, fault)
		assert.Len(t, slices.DeleteFunc(d.Audit(record.ActionFileDelete), func(e record.AuditEvent) bool {
			return e.File != file.Reference || e.Actor != d.Analyst.Address
		}), 1, fault)
	}
}

func TestADeleteIsNotMadeWithoutItsEvent(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", stores)
	heal := failTable(t, d, "INSERT", "audit_events")
	d.Analyst.Do(http.MethodDelete, file.Path(), nil).Is(http.StatusServiceUnavailable)
	heal()
	d.Sweep()
	assert.Equal(t, stores, bytesOf(d.Analyst, file, 1))
}

func TestADeleteNamesTheTablesThatItMayNotDrop(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.Drop("a.csv", stores)
	file := d.Analyst.AddObject("a.csv", "")
	table := d.Analyst.Register(file, named("a"))
	writable := d.Config.Connections[0]
	d.Config.Connections[0].ReadOnly = true
	d.Start()
	assert.Contains(t, d.Analyst.Do(http.MethodDelete, file.Path(), nil).Problem(http.StatusConflict, "tables_remain").Detail, table.QueryTable)

	d.Config.Connections[0] = writable
	d.Start()
	d.Sweep()
	assert.Empty(t, d.InEngine(d.Schema))
	assert.Empty(t, d.Stored("SELECT id FROM files"))
	assert.Len(t, d.Keys(d.DropBucket), 1, "the sender's object stays")
}
