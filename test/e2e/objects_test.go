package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func TestObjectsStayInsideTheGrantedPrefixes(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.Drop("a.csv", stores)
	d.PutObject(d.DropBucket, "vendors-private/a.csv", stores)
	own, drop := d.Analyst.Upload("a.csv", stores), "s3://"+d.DropBucket+"/"
	for at, code := range map[files.Location]refusal.Code{
		{URI: drop + "vendors-private/a.csv"}:                  "prefix_not_granted",
		{URI: drop, Match: "vendor*/*.csv"}:                    "prefix_not_granted",
		{URI: drop + "vendor/../vendors-private/a.csv"}:        "invalid_request",
		{URI: drop + "vendor/", Match: "../vendors-private/*"}: "invalid_request",
		{URI: "s3://" + own.Bucket + "/" + own.Key}:            "own_bucket",
		{URI: drop + "vendor/missing.csv"}:                     "object_not_found",
		{URI: drop + "vendor/"}:                                "invalid_request",
		{URI: drop + "vendor/", Match: "[a"}:                   "invalid_request",
		{URI: "https://example.com/a.csv"}:                     "invalid_request",
	} {
		answer := d.Analyst.Do(http.MethodPost, "objects", at)
		answer.Problem(answer.Status, code)
	}
	d.Outsider.Do(http.MethodPost, "objects", files.Location{URI: drop + "vendor/a.csv"}).Problem(http.StatusForbidden, "prefix_not_granted")

	file := d.Analyst.AddObject("a.csv", "")
	assert.Equal(t, file, d.Analyst.AddObject("a.csv", ""))
	d.Analyst.Do(http.MethodPut, file.Path("content"), stores).Problem(http.StatusConflict, "object_not_writable")
	token, _, err := d.App().Keys.Create(t.Context(), auth.Caller{Address: d.Analyst.Address, Persona: "finance"})
	require.NoError(t, err)
	d.Analyst.WithToken(token).Do(http.MethodGet, file.Path("content"), nil).Problem(http.StatusForbidden, "prefix_not_granted")
	d.Config.Personas[0].Prefixes = nil
	d.Start()
	d.Analyst.Do(http.MethodGet, file.Path("content"), nil).Problem(http.StatusForbidden, "prefix_not_granted")
	d.Analyst.Do(http.MethodDelete, file.Path(), nil).Is(http.StatusNoContent)
	assert.Contains(t, d.Keys(d.DropBucket), "vendor/a.csv")
}

func TestAnOverwriteIsInspectedAgain(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.Drop("a.csv", edition(1))
	d.Drop("neighbour.csv", stores)
	file := d.Analyst.AddObject("a.csv", "")
	tables := []registry.Table{d.Analyst.Register(file, named("follows")), d.Analyst.Register(file, pinned("pinned"))}
	assert.Contains(t, tables[1].Notes[0], "overwritten")

	d.Drop("a.csv", "name,id\nb,2\n").Deliver()
	for _, table := range tables {
		assert.Equal(t, []string{`["2"]`}, d.Rows(t, "SELECT id FROM "+table.QueryTable))
		assert.False(t, d.Analyst.Table(table).Stale)
	}
	d.Drop("a.csv", unreadable).Deliver()
	for _, table := range tables {
		assert.Contains(t, d.Analyst.Table(table).FollowError, "do not trust its rows")
	}
	d.Drop("a.csv", edition(4))
	assert.Equal(t, edition(4), string(d.Analyst.Do(http.MethodGet, file.Path("content"), nil).Body), "a read does not wait for the event")
	assert.Empty(t, d.Analyst.Table(tables[0]).FollowError)
	d.Analyst.Do(http.MethodGet, file.Path("content?version=1"), nil).Problem(http.StatusNotFound, "version_gone")
}

func TestAnObjectsRepairIsSavedInOurBucket(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.Drop("a.csv", torn)
	file := d.Analyst.AddObject("a.csv", "")
	table := d.Analyst.Register(file, repairing("a"))
	assert.True(t, strings.HasPrefix(table.Location, "s3://"+d.Bucket+"/objects/"+file.ID+"/"), table.Location)
	assert.Equal(t, torn, string(d.Analyst.Do(http.MethodGet, file.Path("content?version=1"), nil).Body))

	d.Drop("a.csv", "id,name\n2,\"south\ngate\"\n").Deliver()
	assert.Equal(t, []string{`["2","south gate"]`}, d.Contents(table))
	d.Drop("a.csv", unreadable).Deliver()
	assert.Equal(t, []string{`["2","south gate"]`}, d.Contents(table))
	d.Drop("a.csv", edition(3)).Deliver()
	assert.Equal(t, editionRow(3), d.Contents(table))
	d.Drop("a.csv", unreadable).Deliver()
	assert.Contains(t, d.Analyst.Table(table).FollowError, "do not trust its rows", "it does not go back to the repair of an overwritten file")
	assert.Equal(t, []string{"vendor/a.csv"}, d.Keys(d.DropBucket))

	d.Undrop("a.csv").Deliver()
	d.Analyst.Do(http.MethodGet, file.Path(), nil).Is(http.StatusNotFound)
	assert.Empty(t, d.Keys(d.Bucket), "our copies go with their source")
	assert.Empty(t, d.Stored("SELECT id FROM registrations"))
	d.RequireTidy()
}

func TestADropFolderFollowsItsNewestMatch(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t)
	folder := d.Analyst.AddObject("acme/", "keys_*.csv")
	d.Analyst.TryRegister(folder, registry.Choices{}).Problem(http.StatusConflict, "no_version")

	d.Drop("acme/keys_b.csv", edition(1)).Deliver()
	follows, held := d.Analyst.Register(folder, registry.Choices{}), d.Analyst.Register(folder, pinned("held"))
	assert.Equal(t, d.View("analyst_keys").String(), follows.QueryTable)
	time.Sleep(1100 * time.Millisecond) // S3's clock has whole seconds
	d.Drop("acme/keys_a.csv", edition(2)).Deliver()
	for _, other := range []string{"acme/prices.csv", "acme/keys_z.csv.tmp", "acme/old/keys_z.csv"} {
		d.Drop(other, stores).Deliver()
	}
	assert.Equal(t, editionRow(2), d.Contents(follows), "time comes before the key")
	assert.Equal(t, editionRow(1), d.Contents(held))

	d.Undrop("acme/keys_a.csv").Deliver()
	assert.Equal(t, editionRow(1), d.Contents(follows))
	d.Undrop("acme/keys_b.csv").Deliver()
	assert.Equal(t, registry.SourceDeleted, d.Analyst.Table(follows).State)
	assert.Empty(t, d.Contents(follows))

	d.Drop("acme/keys_c.csv", edition(3)).Deliver()
	assert.Equal(t, editionRow(3), d.Contents(follows))
	assert.Equal(t, registry.Follows, d.Analyst.Table(follows).State)
	assert.Contains(t, d.Analyst.Table(held).FollowError, "Version 1, which this table is pinned to, was deleted")
}

func TestADropFolderLongerThanOneListingPage(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	const objects = 1010
	var writers errgroup.Group
	writers.SetLimit(4)
	for i := range objects - 1 {
		writers.Go(func() error {
			return d.Store.Put(t.Context(), d.DropBucket, fmt.Sprintf("vendor/%04d.csv", i), "", strings.NewReader(edition(i)))
		})
	}
	require.NoError(t, writers.Wait())
	d.Drop("last.csv", edition(objects))
	folder := d.Analyst.AddObject("", "*.csv")
	assert.Equal(t, objects, folder.Version)
	assert.Equal(t, editionRow(objects), d.Contents(d.Analyst.Register(folder, registry.Choices{})))
}

func TestADeleteThenAPutKeepsTheTables(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t, func(d *harness.Deployment) { d.Config.Timing.RemovalGrace = time.Hour })
	d.Drop("a.csv", edition(1))
	table := d.Analyst.Register(d.Analyst.AddObject("a.csv", ""), named("a"))
	for _, content := range []string{edition(1), edition(2)} {
		removal := d.Undrop("a.csv")
		assert.Zero(t, d.Sweep().TablesDropped, "nor does a sweep in the gap drop them")
		d.Drop("a.csv", content)
		removal.Deliver()
		assert.Equal(t, registry.Follows, d.Analyst.Table(table).State)
	}
	assert.Equal(t, editionRow(2), d.Contents(table))
}

func TestAGoodFileThatTurnsUpBelowARefusedOneIsTaken(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.Drop("a.csv", edition(1))
	folder := d.Analyst.AddObject("", "*.csv")
	table := d.Analyst.Register(folder, named("a"))
	d.Drop("c.csv", unreadable).Deliver()
	// S3 dates a multipart upload from its start, which is played here by moving the refused file on.
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "UPDATE file_versions SET source_time = now() + interval '1 hour' WHERE number = 2"))
	d.Drop("b.csv", edition(2)).Deliver()
	assert.Equal(t, editionRow(2), d.Contents(table))
	assert.Contains(t, d.Analyst.Table(table).FollowError, "Version 2")
}

func TestADeletedBucketTakesItsTablesWithIt(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	bucket := "test-" + harness.UniqueName()
	_, err := d.S3.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &bucket})
	require.NoError(t, err)
	d.Config.Personas[0].Prefixes, d.Config.Timing.RemovalGrace = []string{"s3://" + bucket + "/"}, 0
	d.Start()
	require.NoError(t, d.Store.Put(t.Context(), bucket, "a.csv", "", strings.NewReader(stores)))
	file := harness.Decode[harness.File](d.Analyst.Do(http.MethodPost, "objects", files.Location{URI: "s3://" + bucket + "/a.csv"}), http.StatusCreated)
	assert.Equal(t, storeRows, d.Contents(d.Analyst.Register(file, named("a"))))

	require.NoError(t, d.Store.Delete(t.Context(), bucket, "a.csv"))
	_, err = d.S3.DeleteBucket(t.Context(), &s3.DeleteBucketInput{Bucket: &bucket})
	require.NoError(t, err)
	assert.Equal(t, 1, d.Sweep().TablesDropped)
}

func TestVersionsThatVanishFromOurBucket(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	second := d.Analyst.Write(file, edition(2))
	follows, held := d.Analyst.Register(file, named("follows")), d.Analyst.Register(file, pinned("held"))

	d.DeleteObject(d.Bucket, second.Key).Deliver()
	assert.Equal(t, editionRow(1), d.Contents(follows))
	assert.Equal(t, registry.SourceDeleted, d.Analyst.Table(held).State)
	assert.True(t, d.Analyst.Versions(file)[0].Gone)

	d.DeleteObject(d.Bucket, file.Key).Deliver()
	assert.Empty(t, d.Stored("SELECT id FROM registrations UNION SELECT id FROM files"))
	d.RequireTidy()
}
