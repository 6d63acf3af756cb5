package faults_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/trigger"
	"github.com/tablemount/tablemount/test/harness"
)

// atEveryStep plays a round for each step in turn, until one ends without reaching its step.
func atEveryStep(t *testing.T, r *rig, round func(n int) (struckAt string)) {
	n := 1
	for ; ; n++ {
		struckAt := round(n)
		t.Logf("step %d: %s", n, struckAt)
		r.RequireTidy()
		if struckAt == "" {
			break
		}
	}
	require.Greater(t, n, 8, "the steps are being counted")
}

func (r *rig) converge() {
	r.awaitEngine()
	r.skipLeases()
	r.Sweep()
}

func TestAKillAtEveryStepOfARepairingFollow(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	file := r.Analyst.Upload("a.csv", content{good, 0}.text())
	table := r.Analyst.Register(file, registry.Choices{Repair: true})
	atEveryStep(t, r, func(n int) string {
		before, after := content{good, n - 1}, content{defective, n}
		event := r.PutObject(r.Bucket, file.VersionKey(harness.UniqueName()), after.text())
		struckAt := r.killAt(n, func() { _, _ = r.process.Follow(t.Context(), trigger.Batch(event.Message)) })
		assert.Contains(t, [][]string{before.rows(), after.rows()}, r.Contents(table), "the table is never down")

		r.converge()
		require.Equal(t, after.rows(), r.Contents(table))
		require.Len(t, r.Analyst.Versions(file), 1+2*n, "each version is repaired once")
		require.Len(t, r.Keys(r.Bucket), 1+2*n)
		return struckAt
	})
}

func TestAKillAtEveryStepOfACopyingFollow(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Drop("a.csv", content{good, 0}.text())
	table := r.Analyst.Register(r.Analyst.AddObject("a.csv", ""), registry.Choices{Storage: report.Copy})
	atEveryStep(t, r, func(n int) string {
		before, after := content{good, n - 1}, content{good, n}
		event := r.Drop("a.csv", after.text())
		struckAt := r.killAt(n, func() { _, _ = r.process.Follow(t.Context(), trigger.Batch(event.Message)) })
		assert.Contains(t, [][]string{before.rows(), after.rows()}, r.Contents(table), "the table is never down")

		r.converge()
		require.Equal(t, after.rows(), r.Contents(table))
		require.Len(t, r.Copies(), 1)
		return struckAt
	})
}

func TestAKillAtEveryStepOfAReplacement(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	contents := []content{{good, 0}, {good, 1}}
	sources := []harness.File{r.Analyst.Upload("a.csv", contents[0].text()), r.Analyst.Upload("a.csv", contents[1].text())}
	r.Analyst.Register(sources[0], registry.Choices{})
	serving := 0
	atEveryStep(t, r, func(n int) string {
		struckAt := r.killAt(n, func() {
			r.try(http.MethodPost, sources[1-serving].Path("tables"), registry.Request{Connection: "scratch"})
		})
		r.converge()
		tables := harness.Get[registry.TableListing](r.Analyst, "tables").Tables
		require.Len(t, tables, 1)
		if tables[0].File.ID != sources[serving].ID {
			serving = 1 - serving
		}
		require.Equal(t, contents[serving].rows(), r.Contents(tables[0]), "the record names the file that the view reads")
		return struckAt
	})
}

func TestAKillAtEveryStepOfRegisteringAndUnregistering(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	file := r.Analyst.Upload("a.csv", content{good, 0}.text())
	registered := func() []string { return r.Stored("SELECT id FROM registrations") }
	atEveryStep(t, r, func(n int) string {
		for _, id := range registered() {
			r.Analyst.Do(http.MethodDelete, "tables/"+id, nil).Is(http.StatusNoContent)
		}
		defer r.converge()
		return r.killAt(n, func() {
			if r.try(http.MethodPost, file.Path("tables"), registry.Request{Connection: "scratch"}) == http.StatusCreated {
				r.try(http.MethodDelete, "tables/"+registered()[0], nil)
			}
		})
	})
}

func TestADeadHoldersLockExpires(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	file := r.Analyst.Upload("a.csv", content{good, 1}.text())
	table := r.Analyst.Register(file, registry.Choices{})
	r.killAt(9, func() { r.try(http.MethodPut, file.Path("content"), content{good, 2}.text()) })
	require.NotEmpty(t, r.Stored("SELECT name FROM locks"))
	assert.Zero(t, r.Sweep().Busy)
	assert.Equal(t, content{good, 2}.rows(), r.Contents(table))
}

func TestAPartOfAnUploadedFolderIsAuditedExactlyIfItIsRecorded(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	folder := harness.File{Description: harness.Decode[files.Description](r.Analyst.Do(http.MethodPost, "folders", map[string]string{"name": "days"}), http.StatusCreated)}
	const text = "k\n1\n"
	for n, struckAt := 1, "none yet"; struckAt != ""; n++ {
		plan := harness.Decode[files.UploadPlan](r.Analyst.Do(http.MethodPost, "uploads", files.UploadRequest{Reference: folder.Reference, Size: int64(len(text))}), http.StatusCreated)
		_, err := r.S3.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &r.Bucket, Key: &r.Stored("SELECT key FROM uploads WHERE id = '" + plan.ID + "'")[0], Body: strings.NewReader(text)})
		require.NoError(t, err)
		changes := files.PartChanges{More: true, Put: []files.PartUpload{{Key: fmt.Sprint(n, ".csv"), Upload: plan.ID, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(text)))}}}
		struckAt = r.killAt(n, func() { r.try(http.MethodPost, folder.Path("parts"), changes) })
		r.skipLeases()
		require.Len(t, r.Audit(record.ActionFileWrite), len(r.Stored("SELECT key FROM sent_parts WHERE sha256 <> ''")), "killed at %s", struckAt)
	}
	require.Greater(t, len(r.Audit(record.ActionFileWrite)), 1, "a kill came after the record")
}
