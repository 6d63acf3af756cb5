package e2e_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/apigateway"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/server"
	"github.com/tablemount/tablemount/shared/trigger"
	"github.com/tablemount/tablemount/test/harness"
)

// samples reads the files in events/, pointed at a deployment.
type samples struct {
	t    *testing.T
	d    *harness.Deployment
	used []string
}

func sample[T any](s *samples, name string) (event T) {
	path := filepath.Join("..", "..", "events", name+".json")
	text, err := os.ReadFile(path)
	require.NoError(s.t, err)
	s.used = append(s.used, path)
	pointed := strings.NewReplacer("tablemount-drop", s.d.DropBucket, "API_KEY", s.d.Analyst.Token).Replace(string(text))
	require.NoError(s.t, json.Unmarshal([]byte(pointed), &event))
	return event
}

func TestEverySampleEventDoesItsJob(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t)
	s, a := &samples{t: t, d: d}, d.App()
	acknowledged := func(response events.SQSEventResponse, err error) {
		require.NoError(t, err)
		assert.Empty(t, response.BatchItemFailures)
	}

	const key = "keys 2026+é.csv"
	d.Drop(key, edition(0))
	table := d.Analyst.Register(d.Analyst.AddObject("", "keys*.csv"), named("vendor"))
	acknowledged(d.Functions().Follow(t.Context(), sample[events.SQSEvent](s, "s3-test")))
	for i, name := range []string{"s3-created", "s3-multipart", "eventbridge-created"} {
		d.Drop(key, edition(i+1))
		acknowledged(d.Functions().Follow(t.Context(), sample[events.SQSEvent](s, name)))
		assert.Equal(t, i+2, d.Analyst.Table(table).Version, name)
	}
	for i, name := range []string{"s3-removed", "s3-delete-marker", "s3-expired", "eventbridge-deleted"} {
		d.Undrop(key)
		acknowledged(d.Functions().Cleanup(t.Context(), sample[events.SQSEvent](s, name)))
		assert.Equal(t, registry.SourceDeleted, d.Analyst.Table(table).State, name)

		d.Drop(key, edition(i))
		summary, err := trigger.Handlers{Registry: a.Registry, Log: a.Log}.Sweep(t.Context(), sample[events.EventBridgeEvent](s, "schedule"))
		require.NoError(t, err)
		assert.Equal(t, 1, summary.TablesMoved)
	}

	gateway := apigateway.Proxy{Handler: server.Handler(a)}
	listed, err := gateway.Handle(t.Context(), sample[events.APIGatewayProxyRequest](s, "api-list-tables"))
	require.NoError(t, err)
	assert.Contains(t, listed.Body, table.QueryTable)
	uploaded, err := gateway.Handle(t.Context(), sample[events.APIGatewayProxyRequest](s, "api-upload"))
	require.NoError(t, err)
	require.Equal(t, http.StatusCreated, uploaded.StatusCode, uploaded.Body)
	var file harness.File
	require.NoError(t, json.Unmarshal([]byte(uploaded.Body), &file))
	assert.Equal(t, "vendor keys+é.csv", file.Name)
	assert.Equal(t, stores, string(d.Analyst.Do(http.MethodGet, file.Path("content"), nil).Body))

	manageKeys(s)

	all, err := filepath.Glob(filepath.Join("..", "..", "events", "*.json"))
	require.NoError(t, err)
	assert.Subset(t, append(s.used, filepath.Join("..", "..", "events", "operation.json")), all) // that one is in TestAnOperationHasItsEffectOnce
}

func TestOnlyAPlatformFaultIsRetried(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.NewTapped(t)
	good, bad, unlucky := d.Analyst.Upload("good.csv", edition(1)), d.Analyst.Upload("bad.csv", edition(1)), d.Analyst.Upload("unlucky.csv", edition(1))
	var tables []registry.Table
	for _, file := range []harness.File{good, bad, unlucky} {
		tables = append(tables, d.Analyst.Register(file, registry.Choices{}))
	}
	retried := d.PutObject(d.Bucket, unlucky.VersionKey("v2"), edition(2))
	batch := trigger.Batch(
		d.PutObject(d.Bucket, good.VersionKey("v2"), edition(2)).Message,
		d.PutObject(d.Bucket, bad.VersionKey("v2"), unreadable).Message,
		retried.Message,
		d.PutObject(d.Bucket, "resources/nosuchfile/v1/a.csv", stores).Message,
		d.PutObject(d.Bucket, "resources/"+good.ID+"/beside-the-versions.csv", stores).Message,
		d.Created(d.Bucket, "resources/\x00/\xff/a").Message,
		d.Created("another-bucket", "a\x00.csv").Message,
		events.SQSMessage{MessageId: "garbage", Body: "not json"},
	)
	d.Trino.Fail("analyst_unlucky")
	response, err := d.Functions().Follow(t.Context(), batch)
	require.NoError(t, err)
	assert.Equal(t, []events.SQSBatchItemFailure{{ItemIdentifier: retried.Message.MessageId}}, response.BatchItemFailures)
	assert.Equal(t, editionRow(2), d.Contents(tables[0]))
	assert.Contains(t, d.Analyst.Table(tables[1]).FollowError, "ine 3")

	d.Trino.Clear()
	retried.Deliver()
	assert.Equal(t, editionRow(2), d.Contents(tables[2]))
}

func TestTheOrderOfEventsDoesNotMatter(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	table := d.Analyst.Register(file, named("a"))
	var changes []harness.Change
	for i, content := range []string{edition(2), edition(3), unreadable} {
		changes = append(changes, d.PutObject(d.Bucket, file.VersionKey(string(rune('a'+i))), content))
	}
	for _, i := range []int{2, 0, 1, 0} {
		changes[i].Deliver()
	}

	now := d.Analyst.Table(table)
	assert.Equal(t, editionRow(3), d.Contents(table), "the newest good version")
	assert.Equal(t, 3, now.Version)
	assert.Contains(t, now.FollowError, "Version 4")
	assert.Len(t, d.Audit(record.ActionFollow), 2, "a superseded version is never published")
	assert.Empty(t, d.Analyst.Versions(file)[0].Author)

	d.DeleteObject(d.Bucket, file.VersionKey("c")).Deliver()
	assert.Equal(t, registry.Follows, d.Analyst.Table(table).State)
}
