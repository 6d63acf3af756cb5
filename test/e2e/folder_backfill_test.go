package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func TestABackfillIsSharedAndOutlastsItsInvocations(t *testing.T) {
	t.Parallel()
	const parts = 700
	d := harness.NewTapped(t, harness.WithFolders)
	var uploads errgroup.Group
	uploads.SetLimit(8)
	for n := range parts {
		uploads.Go(func() error {
			return d.Store.Put(t.Context(), d.DropBucket, fmt.Sprintf("%sf/%04d.csv", harness.GrantedPrefix, n), "", strings.NewReader(fmt.Sprintf("n\n%d\n", n)))
		})
	}
	require.NoError(t, uploads.Wait())
	folder := d.Analyst.AddParts("f/")

	// The test is the queue, and each invocation ends after some reads of parts.
	service, queue := d.App(), make(chan string, 100)
	runner := operations.NewRunner(service.Registry, func(_ context.Context, id string) error { queue <- id; return nil })
	service.Config.Work.QueueURL, service.Registry.Summon = "the test's", runner.Summon
	out, err := runner.Register(t.Context(), d.Analyst.Caller, files.Ref{Kind: folder.Kind, ID: folder.ID}, registry.Request{Connection: "scratch", Choices: typedParts})
	require.NoError(t, err)
	require.NotNil(t, out.Pending)

	var reads atomic.Int64
	var invocation atomic.Pointer[expiring]
	d.Storage.Set(func(request string) bool {
		if strings.Contains(request, ".csv") && reads.Add(1)%(parts/2) == 0 && reads.Load() < parts {
			invocation.Load().expire()
		}
		return true
	})
	var stages []string
	assistants, invocations := 0, 0
	for op := *out.Pending; op.State == record.Running; {
		id := <-queue
		invocation.Store(newExpiring(t.Context()))
		require.NoError(t, runner.Run(invocation.Load(), id))
		if op = harness.Get[record.Operation](d.Analyst, "operations/"+op.ID); id != op.ID {
			assistants++
		} else if invocations++; op.Progress != nil {
			stages = append(stages, op.Progress.Stage)
			assert.Equal(t, parts, op.Progress.Total)
		}
		require.Nil(t, op.Problem)
	}
	assert.Equal(t, []string{"reading", "verifying"}, stages)
	assert.Equal(t, 2, invocations, "the second is sent for at once")
	assert.Positive(t, assistants)
	assert.Less(t, reads.Load(), int64(2*parts+2*128+50), "a part is read to study it and to pack it, and only unfinished batches twice")
	table := harness.Get[registry.TableListing](d.Analyst, "tables").Tables[0]
	assert.Equal(t, []string{fmt.Sprintf("[%d,%d]", parts, parts*(parts-1)/2)}, d.Rows(t, "SELECT count(DISTINCT _file), sum(n) FROM "+table.QueryTable))
	d.Analyst.Do(http.MethodDelete, "tables/"+table.ID, nil).Is(http.StatusNoContent)
	d.Sweep()
	assert.Empty(t, d.Keys(d.Bucket))
}

func TestThoseWhoWaitForABackfillSeeItsProgress(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithFolders, func(d *harness.Deployment) { d.Config.Work.InlineBytes = 1 })
	d.Drop("f/a.csv", "k\n1\n")
	folder := d.Analyst.AddParts("f/")
	holdAtTheSwap := func() (reached <-chan struct{}, release func()) {
		there, released := make(chan struct{}), make(chan struct{})
		release = sync.OnceFunc(func() { close(released) })
		t.Cleanup(release)
		d.Trino.Before("SECURITY DEFINER", func() { close(there); <-released })
		return there, release
	}

	reached, release := holdAtTheSwap()
	service, err := client.New(d.URL(), d.Analyst.Token)
	require.NoError(t, err)
	service.Advancing = func(to client.Advance) {
		if to == (client.Advance{Stage: "verifying", Done: 1, Total: 1}) {
			release()
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	awaitSwap := func(reached <-chan struct{}) {
		select {
		case <-reached:
		case <-ctx.Done():
			t.Fatal("the registration did not reach its swap")
		}
	}
	_, err = service.Register(ctx, client.Reference(folder.Reference), client.Registration{Connection: "scratch"})
	require.NoError(t, err, "it goes on only once the client has heard how far it is")
	awaitSwap(reached)

	reached, release = holdAtTheSwap()
	visitor := d.Analyst.SignIn()
	waiting := visitor.Agree(visitor.Submit(folder.Page(), "register", url.Values{"connection": {"scratch"}, "table_name": {"second"}, "typed": {"true"}}))
	require.Contains(t, string(waiting.Body), `id="waiting"`, waiting.Text())
	awaitSwap(reached)
	assert.Regexp(t, `(?s)verifying the parts: 1 of 1.*<progress[^>]* value="1" max="1"`, string(visitor.Get(waiting.Path()).Body))
	release()
	require.Eventually(t, func() bool { return harness.Get[registry.TableListing](d.Analyst, "tables").Total == 2 }, time.Minute, 50*time.Millisecond)
}

// expiring is a context whose deadline passes when the test says so.
type expiring struct {
	context.Context
	done   chan struct{}
	expire func()
}

func newExpiring(parent context.Context) *expiring {
	e := &expiring{Context: parent, done: make(chan struct{})}
	e.expire = sync.OnceFunc(func() { close(e.done) })
	return e
}

func (e *expiring) Deadline() (time.Time, bool) { return time.Time{}, false }

func (e *expiring) Done() <-chan struct{} { return e.done }

func (e *expiring) Err() error {
	select {
	case <-e.done:
		return context.DeadlineExceeded
	default:
		return nil
	}
}

func TestAnAgentMountsAFolder(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithFolders)
	d.Drop("f/a.csv", "k\n1\n")
	d.Drop("f/x/b.csv", "k\n\"2")
	a := newAgent(t, d, d.Analyst)
	reference := a.call("manage_resource", toolArgs{"action": "create", "uri": "s3://" + d.DropBucket + "/" + harness.GrantedPrefix + "f/", "match": "**/*.csv", "mode": "all"}).text("reference")
	a.refused("bad_part", "manage_table", toolArgs{"action": "register", "reference": reference, "connection": "scratch"})
	table := a.call("manage_table", toolArgs{"action": "register", "reference": reference, "connection": "scratch", "on_bad_part": "leave_out"})
	held := a.call("manage_table", toolArgs{"action": "parts", "registration_id": table.text("registration_id"), "state": "held"}).objects("parts")
	require.Len(t, held, 1)
	assert.Equal(t, "x/b.csv", held[0].text("key"))
	assert.Len(t, a.call("fetch", toolArgs{"reference": reference}).objects("tables"), 1)
}
