package managed

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

const (
	// Each write leaves at least one file, so this many make a compaction worth its cost.
	writesPerCompaction = 10
	tidyEvery           = 24 * time.Hour
	// Mending mostly waits, for a lock or a statement, so a few tables take it side by side.
	parallelMending = 4
)

// Upkeep is the sweep's work on managed tables. First it mends them all: it writes views that are missing or whose masks have
// changed, takes over interrupted changes, clears dropped tables away and stamps write policies. Then it removes staging leftovers, compacts and expires snapshots.
func (t *Tables) Upkeep(ctx context.Context) error {
	if !t.takeChanges() {
		return nil
	}
	tables, err := t.db().AllManagedTables(ctx)
	if err != nil || len(tables) == 0 {
		return err
	}
	prefix, err := t.stagingPrefix(ctx)
	if err != nil {
		return err
	}
	conn := t.connection()
	inventory, err := conn.RegistrarClient().Inventory(ctx, conn.Catalog, t.config().Managed.Schema, conn.BackingSchema, prefix)
	if err != nil {
		return refusal.At(refusal.StageCatalog, err)
	}
	// Read after the inventory: a change is announced before its staging table is created.
	underWay, err := t.db().ChangesUnderWay(ctx, "")
	if err != nil {
		return err
	}

	mend, tidy := t.chores(tables, underWay, inventory.Views)
	err = t.round(ctx, mend, parallelMending, len(tidy) > 0, func(ctx context.Context, s *session) error {
		return s.mend(ctx, inventory.Views[s.table.Name].Exists)
	})
	for name := range inventory.Backings {
		if !slices.ContainsFunc(underWay, func(c record.Change) bool { return strings.HasSuffix(name, c.ID) }) {
			err = errors.Join(err, conn.RegistrarClient().Exec(ctx, trino.DropTable(t.inBackingSchema(name))))
		}
	}
	return errors.Join(err, t.round(ctx, tidy, 1, false, func(ctx context.Context, s *session) error { return s.tidy(ctx) }))
}

// chores returns the tables to mend, first those whose masks may be wrong, and the tables to tidy, in the order given.
func (t *Tables) chores(tables []record.ManagedTable, underWay []record.Change, views map[string]trino.Occupant) (mend, tidy []record.ManagedTable) {
	var later []record.ManagedTable
	for _, table := range tables {
		if table.State == record.Dropped {
			if table.Name != droppedName(table) || t.hasExpired(table) {
				later = append(later, table)
			}
			continue
		}
		interrupted := table.Unmade || slices.ContainsFunc(underWay, func(c record.Change) bool { return c.TableID == table.ID })
		switch viewLost := len(table.Columns) > 0 && !views[table.Name].Exists; {
		case t.viewIsStale(table):
			mend = append(mend, table)
		case interrupted || viewLost || t.needsStamp(table):
			later = append(later, table)
		}
		if isUntidy(table) {
			tidy = append(tidy, table)
		}
	}
	return append(mend, later...), tidy
}

// round does a chore on each table, width at a time. One that others wait for gets half of the time that is left.
func (t *Tables) round(ctx context.Context, tables []record.ManagedTable, width int, anotherFollows bool, chore func(context.Context, *session) error) error {
	var group errgroup.Group
	group.SetLimit(width)
	failures := make([]error, len(tables))
	for i, table := range tables {
		group.Go(func() error {
			share := ctx
			if deadline, ok := ctx.Deadline(); ok && (anotherFollows || i+width < len(tables)) {
				var cancel context.CancelFunc
				share, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
				defer cancel()
			}
			failures[i] = t.keep(share, table, chore)
			return nil
		})
	}
	_ = group.Wait() // one failure stops no other table
	return errors.Join(failures...)
}

// keep does one chore, and returns only the platform's failures.
func (t *Tables) keep(ctx context.Context, table record.ManagedTable, chore func(context.Context, *session) error) error {
	switch err := t.withTable(ctx, table.ID, t.config().Timing.PastALease(), chore); {
	case err == nil, isNotFound(err), errors.Is(err, postgres.ErrBusy):
	case refusal.In(err) != nil:
		t.log().WarnContext(ctx, "upkeep refused", "table", table.Name, "code", refusal.In(err).Code, "error", err)
	case ctx.Err() != nil:
		t.log().WarnContext(ctx, "upkeep ran out of time", "table", table.Name, "error", err)
	default:
		return err
	}
	return nil
}

func isUntidy(table record.ManagedTable) bool {
	return len(table.Columns) > 0 && (table.Untidy >= writesPerCompaction || time.Since(table.TidiedAt) > tidyEvery)
}

func (s *session) mend(ctx context.Context, viewExists bool) error {
	if !viewExists {
		s.table.ViewBody = ""
	}
	if err := s.publish(ctx); err != nil {
		return err
	}
	if err := s.save(ctx); err != nil {
		return err
	}
	return s.stamp(ctx)
}

func (s *session) tidy(ctx context.Context) error {
	if !isUntidy(s.table) {
		return nil
	}
	// Still due but last in the queue, so that a table which never finishes does not go first at every sweep.
	written := s.table.Untidy > 0
	s.table.Untidy, s.table.TidiedAt = max(s.table.Untidy, writesPerCompaction), time.Now()
	if err := s.save(ctx); err != nil {
		return err
	}
	if written {
		if err := s.exec(ctx, refusal.StageLoad, trino.Compact(s.data())); err != nil {
			return err
		}
	}
	if err := s.engine.Expire(ctx, s.data(), s.config().Managed.Retention()); err != nil {
		return refusal.At(refusal.StageLoad, err)
	}
	if err := s.noteExpired(ctx); err != nil {
		return err
	}
	s.table.Untidy = 0
	return s.save(ctx)
}
