package parts

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tablemount/tablemount/shared/invocation"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// task is a piece of work that one worker does under a lock. It does nothing if another has done it.
type task struct {
	lock  string
	parts int
	do    func(context.Context, *postgres.Lock) error
}

// The stages of a backfill.
const (
	reading   = "reading"
	writing   = "writing"
	verifying = "verifying"
)

const (
	// parallelTasks is how many one worker has under way, and mostAssistants how many others it calls on.
	parallelTasks  = 2
	mostAssistants = 8
	// tasksWorthAWorker is about what one does while another is starting.
	tasksWorthAWorker = 4
)

// share does tasks together with whoever else is at them, and returns when all are done. An assistant waits for nobody.
func (w *Workshop) share(ctx context.Context, stage string, tasks []task, total int) error {
	if workers := min(len(tasks)/tasksWorthAWorker, mostAssistants); !w.assists && workers > 0 {
		if err := w.db().SetBackfill(ctx, w.reading.ID, true); err != nil {
			return err
		}
		if w.summon != nil {
			w.summon(ctx, Job{Reading: w.reading.ID, Version: w.version.Number}, workers)
		}
	}
	var mu sync.Mutex
	var taken []task
	advance := record.Advance{Stage: stage, Done: total, Total: total}
	for _, t := range tasks {
		advance.Done -= t.parts
	}
	round := func(tasks []task, patience time.Duration) error {
		// A task that fails does not cancel its neighbour, whose work is kept.
		group, failed := errgroup.WithContext(ctx)
		group.SetLimit(parallelTasks)
		for _, t := range tasks {
			group.Go(func() (err error) {
				defer refusal.Recover(&err)
				if failed.Err() != nil {
					return ctx.Err()
				}
				err = w.db().WithLock(ctx, postgres.LockRequest{Name: t.lock, Lease: w.files.Config.Timing.LockLease, Patience: patience}, t.do)
				mu.Lock()
				defer mu.Unlock()
				switch {
				case errors.Is(err, postgres.ErrBusy):
					taken = append(taken, t)
				case w.assists && (errors.Is(err, objectstore.ErrChanged) || errors.Is(err, ErrLearned)):
				case err != nil:
					return err
				default:
					advance.Done += t.parts
					invocation.Advanced(ctx, advance)
				}
				return nil
			})
		}
		return group.Wait()
	}
	if err := round(tasks, postgres.NoWait); err != nil || w.assists {
		return err
	}
	return round(taken, 0)
}
