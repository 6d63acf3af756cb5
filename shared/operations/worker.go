package operations

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tablemount/tablemount/shared/invocation"
	"github.com/tablemount/tablemount/shared/logging"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

const (
	// maxAttempts counts the workers that died as well as the tries that failed, since the last that advanced a backfill.
	maxAttempts = 4
	keptDays    = 7
	// stalledAfter is far longer than a queue takes to deliver, and far shorter than it takes to deliver again.
	stalledAfter = time.Minute
)

// Run takes an operation to its end. An error means that it is still running and should be delivered again.
func (r *Runner) Run(ctx context.Context, id string) error {
	db, lease := r.Registry.DB, r.Registry.Config.Timing.LockLease
	request := postgres.LockRequest{Name: postgres.OperationLock(id), Lease: lease, Patience: 2 * lease}
	w := &shift{Runner: r}
	err := db.WithLock(ctx, request, func(ctx context.Context, lock *postgres.Lock) (err error) {
		w.lock = lock
		for w.op, err = db.Operation(ctx, id); err == nil && w.op.State == record.Running; w.tries++ {
			err = w.attempt(ctx)
		}
		return err
	})
	// Work that has used up its invocation goes on in another at once, and not when its message comes back.
	if err != nil && w.advanced && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		sending, cancel := registry.AfterFailure(ctx)
		defer cancel()
		return r.send(sending, id)
	}
	// A lock that outlasts its lease has a live holder, and that worker's own message is still to be acknowledged.
	if errors.Is(err, postgres.ErrBusy) || errors.Is(err, postgres.ErrNotFound) {
		return nil
	}
	return err
}

// shift is one invocation's work on an operation.
type shift struct {
	*Runner
	lock  *postgres.Lock
	op    record.Operation
	tries int
	// advanced is set once the next invocation need not do just what this one did.
	advanced bool
}

// runTask runs the task once, and stores what it learns on the way, since no time may be left afterwards.
func (w *shift) runTask(ctx context.Context, job *stored) (failure error) {
	begun, noted := *job, w.op
	var advanced atomic.Bool // by this try
	hearing := invocation.Hearing(ctx, func(to record.Advance) {
		if w.lock.AdvanceOperation(ctx, noted.ID, to) == nil { // or else the next step says it
			advanced.Store(true)
		}
	})
	overran := func(steps []string) {
		hadWholeInvocation, backfilling := w.tries == 0, len(steps) == 0 && advanced.Load()
		if !hadWholeInvocation || backfilling {
			return
		}
		job.Overruns, noted.Attempts = begun.Overruns.after(steps), 0
		noted.Task, _ = json.Marshal(job) // it was decoded from JSON
		if w.lock.SaveOperation(ctx, noted) == nil {
			advanced.Store(true)
		}
	}
	w.timed(hearing, begun.Overruns, overran, func(ctx context.Context) { w.op.Result, failure = runStored(ctx, w.Runner, begun) })
	if advanced.Load() {
		w.advanced, w.op.Attempts = true, 1
	}
	return failure
}

// attempt tries the task once, and leaves op running if a platform failure is worth another try.
func (w *shift) attempt(ctx context.Context) error {
	r, lock, op := w.Runner, w.lock, &w.op
	var job stored
	if err := json.Unmarshal(op.Task, &job); err != nil {
		return err
	}
	ctx = logging.WithRequestID(ctx, job.RequestID)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Duration(op.Attempts*op.Attempts) * 500 * time.Millisecond):
	}

	failure := refusal.At(refusal.StageQueue, fmt.Errorf("the operation was interrupted %d times", op.Attempts))
	if job.Overruns.hopeless() {
		failure = endlessTask()
	} else if op.Attempts < maxAttempts {
		op.Attempts++
		if err := lock.SaveOperation(ctx, *op); err != nil {
			return err
		}
		failure = w.runTask(ctx, &job)
		job.note(failure)
	}
	final := refusal.In(failure) != nil || op.Attempts >= maxAttempts
	if k, known := kinds[job.Name]; known && failure != nil && final {
		op.Result, failure = k.abandon(ctx, r, job, failure)
	}
	switch {
	case failure == nil:
		op.State = record.Succeeded
	case final:
		if job.Repaired != "" {
			failure = &refusal.AfterRepair{Repaired: job.Repaired, Err: failure}
		}
		op.State, op.Problem = record.Failed, refusal.ProblemOf(failure)
		op.Problem.RequestID = job.RequestID
	}
	if failure != nil && refusal.In(failure) == nil {
		r.Registry.Log.ErrorContext(ctx, "operation failed", "operation", op.ID, "attempt", op.Attempts, "error", failure)
	}
	var err error
	if op.Task, err = json.Marshal(job); err != nil {
		return err
	}
	return lock.SaveOperation(ctx, *op)
}

// Revive sends the operations again whose message was lost or whose worker died, and forgets old ones and old receipts.
func (r *Runner) Revive(ctx context.Context) error {
	stalled, err := r.Registry.DB.TakeStalledOperations(ctx, stalledAfter)
	for _, id := range stalled {
		err = errors.Join(err, refusal.At(refusal.StageQueue, r.send(ctx, id)))
	}
	return errors.Join(err, r.Registry.DB.ForgetOperations(ctx, keptDays*24*time.Hour), r.Registry.DB.ForgetReceipts(ctx, keptDays*24*time.Hour))
}
