package registry

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/invocation"
	"github.com/tablemount/tablemount/shared/metrics"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// SweepSummary is what one sweep found and did.
type SweepSummary struct {
	Complete       bool `json:"complete" doc:"False when the deadline stopped the sweep; the next one goes on from there"`
	FilesChecked   int  `json:"files_checked"`
	TablesMoved    int  `json:"tables_moved"`
	TablesRefused  int  `json:"tables_refused" doc:"Follows that met a version they cannot take"`
	TablesDropped  int  `json:"tables_dropped" doc:"Tables whose file is gone"`
	TablesLost     int  `json:"tables_lost" doc:"Tables newly found to be missing from the engine"`
	TablesRebuilt  int  `json:"tables_rebuilt" doc:"Views put back on their recorded backing table"`
	TablesBehind   int  `json:"tables_behind" doc:"All tables that now have a follow error"`
	WorkSettled    int  `json:"work_settled" doc:"Half-done publications and unregistrations finished or undone"`
	BackingDropped int  `json:"backing_dropped" doc:"Superseded backing tables"`
	OrphansDropped int  `json:"orphans_dropped" doc:"Views and backing tables of ours that no record names"`
	Busy           int  `json:"busy" doc:"Files and names skipped because other work held them"`
	Failures       int  `json:"failures" doc:"Steps that the platform failed, to be tried again; the log has the causes"`

	TablesLate         int `json:"tables_late" doc:"All tables, managed ones too, that are now late"`
	NotificationsStuck int `json:"notifications_stuck" doc:"Those that wait for a channel which is not taking them"`
}

type sweep struct {
	*Registry
	patience time.Duration
	// advanced is whether the cursor has moved in this sweep.
	advanced bool
	listed   files.Inventory
	mu       sync.Mutex
	summary  SweepSummary
	// tooLarge is whether a step was left out because it needs an invocation of its own.
	tooLarge bool
}

func (r *Registry) newSweep() *sweep {
	return &sweep{Registry: r, patience: r.Config.Timing.PastALease()}
}

// SweepFor runs a sweep at an administrator's request.
func (r *Registry) SweepFor(ctx context.Context, caller auth.Caller) (SweepSummary, error) {
	if err := caller.RequireAdmin(); err != nil {
		return SweepSummary{}, err
	}
	return r.Sweep(ctx)
}

// Sweep makes Postgres and Trino describe what S3 holds, whatever events were lost and whichever
// processes died. It stops at the context's deadline. Any number may run at once.
func (r *Registry) Sweep(ctx context.Context) (SweepSummary, error) {
	s := r.newSweep()
	interrupted, err := r.DB.UnsettledNames(ctx)
	if err != nil {
		return SweepSummary{}, err
	}
	s.healAll(ctx, interrupted)
	allFiles, err := s.reconcileFiles(ctx)
	if err != nil {
		return s.summary, err
	}
	s.note(ctx, s.tellLate(ctx), nil)
	for _, conn := range r.Connections {
		if conn.HoldsTables() {
			s.note(ctx, s.checkEngine(ctx, conn), nil)
		}
	}
	if s.checkWritten(r.shared(ctx)); s.tooLarge {
		s.note(ctx, r.DelegateRebuild(ctx), nil)
	}
	for _, chore := range r.Chores {
		s.note(ctx, recovered(func() error { return chore(ctx) }), nil)
	}
	s.summary.Complete = allFiles && ctx.Err() == nil

	ctx, cancel := AfterFailure(ctx)
	defer cancel()
	s.note(ctx, r.DB.ForgetExpiredLocks(ctx), nil)
	s.note(ctx, s.tendOutbox(ctx), nil)
	if s.summary.TablesLate, err = r.DB.CountLate(ctx); err != nil {
		return s.summary, err
	}
	r.Metrics.Emit(metrics.LateTables, int64(s.summary.TablesLate))
	r.Metrics.Emit(metrics.SweepFailures, int64(s.summary.Failures))
	if s.summary.TablesBehind, err = r.DB.CountBehind(ctx); err == nil {
		r.Metrics.Emit(metrics.StaleTables, int64(s.summary.TablesBehind))
	}
	r.Log.InfoContext(ctx, "sweep", "summary", s.summary)
	return s.summary, err
}

// Rebuild is the part of a sweep that writes lost copies and bundles again, however large. The next sweep finds what it fails at.
func (r *Registry) Rebuild(ctx context.Context) error {
	r.newSweep().checkWritten(ctx)
	return ctx.Err()
}

func (s *sweep) checkWritten(ctx context.Context) {
	s.note(ctx, s.checkCopies(ctx), nil)
	s.note(ctx, s.checkSets(ctx), nil)
}

// note adds one step's result to the summary. A step that the deadline cut short is no failure.
func (s *sweep) note(ctx context.Context, err error, add func(*SweepSummary)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if add != nil {
		add(&s.summary)
	}
	switch {
	case errors.Is(err, invocation.ErrShared):
		s.tooLarge = true
	case errors.Is(err, postgres.ErrBusy):
		s.summary.Busy++
	case isPlatformFailure(err) && ctx.Err() == nil:
		s.summary.Failures++
		s.Log.ErrorContext(ctx, "sweep step failed", "error", err)
	}
}

// each runs step for the items, a few at a time, until ctx ends. A step that panics has failed, and stops no other.
func each[T any](ctx context.Context, s *sweep, items []T, step func(T)) {
	var group errgroup.Group
	group.SetLimit(parallelTables)
	for _, item := range items {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			s.note(ctx, recovered(func() error { step(item); return nil }), nil)
			return nil
		})
	}
	_ = group.Wait() // the steps report for themselves
}

func recovered(work func() error) (err error) {
	defer refusal.Recover(&err)
	return work()
}

// reconcileFiles goes once round all files, starting where the last unfinished sweep stopped.
// It leaves a third of the time to the engine's side.
func (s *sweep) reconcileFiles(ctx context.Context) (all bool, err error) {
	start, err := s.DB.SweepCursor(ctx)
	if err != nil {
		return false, err
	}
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*2/3)
		defer cancel()
	}
	s.listed = s.Files.TakeInventory(ctx)
	defer func() { s.listed = nil }()
	cursor, err := s.reconcileRange(ctx, start, "")
	if err == nil && start != "" && ctx.Err() == nil {
		cursor, err = s.reconcileRange(ctx, "", start)
	}
	if ctx.Err() == nil {
		return err == nil, err
	}
	saving, cancel := invocation.Afterwards(ctx, TidyTime)
	defer cancel()
	return false, s.DB.SetSweepCursor(saving, cursor)
}

// reconcileRange reconciles the files with ids above after and up to last, or without end when
// last is "". It returns the id after which to resume.
func (s *sweep) reconcileRange(ctx context.Context, after, last string) (cursor string, err error) {
	const batch = 500
	for ctx.Err() == nil {
		ids, err := s.DB.FileIDsAfter(ctx, after, last, batch)
		if err != nil || len(ids) == 0 {
			return after, err
		}
		var done sync.Map
		each(ctx, s, ids, func(id string) {
			var outcome Outcome
			err := recovered(func() (err error) {
				outcome, err = s.Reconcile(ctx, id, Hint{Patience: s.patience, Shared: true, Inventory: s.listed})
				return err
			})
			finished := err == nil || ctx.Err() == nil
			done.Store(id, finished)
			s.note(ctx, err, func(sum *SweepSummary) {
				if finished {
					sum.FilesChecked++
				}
				sum.TablesMoved += outcome.Moved
				sum.TablesRefused += outcome.Refused
				sum.TablesDropped += outcome.Dropped
			})
		})
		for _, id := range ids {
			finished, started := done.Load(id)
			if finished != true && (s.advanced || !started) {
				return after, nil
			}
			// The first file is passed even when unfinished, so one that never fits cannot hold up the rest.
			after, s.advanced = id, true
		}
	}
	return after, nil
}

func (s *sweep) healAll(ctx context.Context, names []record.TableKey) {
	each(ctx, s, names, func(key record.TableKey) {
		var found finding
		leftovers := 0
		err := s.withSlot(ctx, claim{key: key, patience: s.patience}, func(ctx context.Context, name *slot) (err error) {
			leftovers = name.leftovers
			found, err = name.heal(ctx)
			return err
		})
		s.note(ctx, err, func(sum *SweepSummary) {
			sum.WorkSettled += leftovers
			switch {
			case err != nil:
			case found == foundLost:
				sum.TablesLost++
			case found == foundDamaged:
				sum.TablesRebuilt++
			case found == foundOrphan:
				sum.OrphansDropped++
			}
		})
	})
}

// checkEngine compares one connection's tables with the records, and drops the backing tables that nothing needs.
func (s *sweep) checkEngine(ctx context.Context, conn *Connection) error {
	found, err := s.survey(ctx, conn)
	if err != nil {
		return err
	}
	s.healAll(ctx, found.suspects)

	// A backing table is recorded before it is created, so one that is listed and unrecorded is an orphan.
	orphans, err := s.DB.UnknownBackings(ctx, slices.Collect(maps.Keys(found.Backings)))
	if err != nil {
		return err
	}
	each(ctx, s, orphans, func(name string) {
		s.dropUnused(ctx, conn, record.Backing{TableKey: record.TableKey{Catalog: conn.Catalog}, BackingSchema: conn.BackingSchema, Name: name, Iceberg: found.iceberg[name]},
			func(sum *SweepSummary) { sum.OrphansDropped++ })
	})
	retired, err := s.DB.RetiredBackings(ctx, conn.Name, s.Config.Timing.BackingGrace)
	each(ctx, s, retired, func(b record.Backing) {
		s.dropUnused(ctx, conn, b, func(sum *SweepSummary) { sum.BackingDropped++ })
	})
	return err
}

func (s *sweep) dropUnused(ctx context.Context, conn *Connection, b record.Backing, count func(*SweepSummary)) {
	_, err := conn.removeTable(ctx, b)
	if err == nil {
		err = s.DB.ForgetBacking(ctx, b.Name)
	}
	if err != nil {
		count = nil
	}
	s.note(ctx, err, count)
}
