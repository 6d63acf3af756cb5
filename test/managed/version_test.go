package managed_test

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/test/harness"
)

func refOf(f harness.File) files.Ref { return files.Ref{Kind: f.Kind, ID: f.ID} }

const monday, tuesday = "day\nmonday\n", "day\ntuesday\n"

// lateWorker accepts every load as an operation, and runs one only when the test says so.
type lateWorker struct {
	*operations.Runner
	t *testing.T
	d *harness.Deployment
}

func newLateWorker(t *testing.T) lateWorker {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables, func(d *harness.Deployment) { d.Config.Work.InlineBytes = 1 })
	return lateWorker{operations.NewRunner(d.App().Registry, func(context.Context, string) error { return nil }), t, d}
}

// pending requires a call to have been handed over, and returns what runs it to its end.
func pending[T any](out operations.Outcome[T], err error) func(lateWorker) (T, record.Operation) {
	return func(w lateWorker) (result T, op record.Operation) {
		require.NoError(w.t, err)
		require.NotNil(w.t, out.Pending)
		require.NoError(w.t, w.Run(w.t.Context(), out.Pending.ID))
		if op = w.d.Analyst.Await(out.Pending.ID); op.State == record.Succeeded {
			require.NoError(w.t, json.Unmarshal(op.Result, &result))
		}
		return result, op
	}
}

func TestAcceptedWorkKeepsToTheVersionThatWasCurrent(t *testing.T) {
	w := newLateWorker(t)
	d, ctx, caller := w.d, t.Context(), w.d.Analyst.Caller
	file := d.Analyst.Upload("days.csv", monday)
	days := d.Analyst.CreateManaged(named("days"), "", "")
	write, look := managed.WriteRequest{Reference: file.Reference}, managed.PreviewRequest{Reference: file.Reference}

	create := pending(w.CreateManaged(ctx, caller, managed.CreateRequest{Name: "created", Classification: "internal", Reference: file.Reference}))
	previews := []func(lateWorker) (managed.Preview, record.Operation){
		pending(w.PreviewManaged(ctx, caller, look)), pending(w.PreviewManagedWrite(ctx, caller, days.ID, look)),
	}
	first := pending(w.WriteManaged(ctx, caller, days.ID, write, ""))
	d.PutObject(d.Bucket, file.VersionKey("zz"), tuesday) // its event has not come
	second := pending(w.WriteManaged(ctx, caller, days.ID, write, ""))
	d.Analyst.Write(file, "day\nwednesday\n")

	first(w)
	second(w)
	assert.Equal(t, []string{`["monday"]`, `["tuesday"]`}, d.RowsOf(days))
	created, _ := create(w)
	assert.Equal(t, []string{`["monday"]`}, d.RowsOf(harness.Managed{Table: created}))
	for _, run := range previews {
		preview, _ := run(w)
		assert.Equal(t, 1, preview.Version)
		assert.Equal(t, []string{"monday"}, preview.Columns[0].Samples)
	}

	chosen := d.Analyst.CreateManaged(managed.CreateRequest{Name: "chosen", Reference: file.Reference, Version: 2}, "", "")
	assert.Equal(t, []string{`["tuesday"]`}, d.RowsOf(chosen))
	d.Analyst.Do(http.MethodPost, "managed-tables", managed.CreateRequest{Name: "u", Classification: "public", Version: 1}).Problem(http.StatusBadRequest, "invalid_request")
}

func TestAcceptedWorkWhoseKeyWasOverwrittenFails(t *testing.T) {
	w := newLateWorker(t)
	w.d.Drop("days.csv", monday)
	file, days := w.d.Analyst.AddObject("days.csv", ""), w.d.Analyst.CreateManaged(named("days"), "", "")
	write := pending(w.WriteManaged(t.Context(), w.d.Analyst.Caller, days.ID, managed.WriteRequest{Reference: file.Reference}, ""))
	w.d.Drop("days.csv", tuesday)
	_, op := write(w)
	require.Equal(t, record.Failed, op.State)
	assert.EqualValues(t, "version_gone", op.Problem.Code)
}
