package e2e_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/server"
	"github.com/tablemount/tablemount/shared/trigger"
	"github.com/tablemount/tablemount/test/harness"
)

// A panic that got out of its goroutine would end the test binary.
func TestAPanicInTheBackgroundIsAFailureLikeAnyOther(t *testing.T) {
	t.Parallel()
	d := harness.New(t, everythingIsLarge)
	file := d.Analyst.Upload("a.csv", stores)

	t.Log("a streamed put stores nothing")
	err := d.App().Registry.Files.PutCopy(t.Context(), objectstore.Object{Key: "rows.parquet"}, func(io.Writer) error { panic("a bug") })
	require.ErrorContains(t, err, "a bug")
	assert.Len(t, d.Keys(d.Bucket), 1)

	t.Log("an event is delivered again")
	service := d.App()
	service.Registry.Subscribers = append(service.Registry.Subscribers, func(context.Context, string) error { panic("a bug") })
	response, err := trigger.Handlers{Registry: service.Registry, Log: service.Log}.Follow(t.Context(), trigger.Batch(d.Created(d.Bucket, file.Key).Message))
	require.NoError(t, err)
	assert.Len(t, response.BatchItemFailures, 1)

	t.Log("so is one that panics before it has a file")
	service = d.App()
	service.Registry.Files.DB = nil
	delivering, stop := context.WithCancel(t.Context())
	webhook := trigger.NewWebhook(delivering, trigger.Handlers{Registry: service.Registry, Log: service.Log})
	webhook.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(
		`{"Records":[{"eventName":"s3:ObjectCreated:Put","s3":{"bucket":{"name":"`+d.DropBucket+`"},"object":{"key":"a.csv"}}}]}`)))
	assert.Eventually(t, func() bool { return strings.Contains(d.Logs.String(), "nil pointer") }, time.Minute, 20*time.Millisecond)
	stop()
	webhook.Wait()

	t.Log("a write in this process's own worker still says that it has landed")
	service = d.App()
	service.Registry.Subscribers = append(service.Registry.Subscribers, func(context.Context, string) error { panic("a bug") })
	outcome, err := service.Operations.FileWrites(d.Analyst.Caller, "").Restore(t.Context(), files.Ref{Kind: file.Kind, ID: file.ID}, 1)
	require.NoError(t, err)
	assert.Equal(t, record.Succeeded, d.Analyst.Await(outcome.Pending.ID).State)

	t.Log("the server goes on sweeping")
	service = d.App()
	cfg := *d.Config
	cfg.Server.Listen, cfg.Server.WebhookListen, cfg.Server.SweepEvery = "127.0.0.1:0", "", 10*time.Millisecond
	service.Config = &cfg
	var sweeps atomic.Int32
	serving, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	service.Registry.Chores = []func(context.Context) error{func(context.Context) error {
		if sweeps.Add(1) == 2 {
			stop()
		}
		panic("a bug")
	}}
	require.NoError(t, server.Serve(serving, service))
	assert.EqualValues(t, 2, sweeps.Load())
}

func TestAPanicInAFollowLeavesItsTableBehindUntilTheNextSweep(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	d.Drop("daily/1.csv", stores)
	table := d.Analyst.Register(d.Analyst.AddObject("daily/", "*.csv"), registry.Choices{TableName: "daily"})
	d.Drop("daily/2.csv", "id,name\n9,east\n")

	service := d.App()
	service.Registry.Log = slog.New(slog.NewTextHandler(io.Discard, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.MessageKey && a.Value.String() == "inspect" {
			panic("a bug")
		}
		return a
	}}))
	summary, err := service.Registry.Sweep(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 1, summary.Failures)
	assert.Contains(t, d.Analyst.Table(table).FollowError, "It will be tried again.")

	d.Sweep()
	assert.Equal(t, []string{`["9","east"]`}, d.Contents(d.Analyst.Table(table)))
}
