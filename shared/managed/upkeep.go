package managed

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

const (
	// Each write leaves at least one file, so this many make a compaction worth its cost.
	writesPerCompaction = 10
	tidyEvery           = 24 * time.Hour
)

// Upkeep is the sweep's work on managed tables: it settles interrupted changes, writes views that
// are missing or whose masks have changed, stamps write policies, compacts, expires snapshots and removes staging leftovers.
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
	for name := range inventory.Backings {
		if !slices.ContainsFunc(underWay, func(c record.Change) bool { return strings.HasSuffix(name, c.ID) }) {
			err = errors.Join(err, conn.RegistrarClient().Exec(ctx, trino.DropTable(t.inBackingSchema(name))))
		}
	}
	for _, table := range tables {
		unsettled := slices.ContainsFunc(underWay, func(c record.Change) bool { return c.TableID == table.ID })
		viewLost := len(table.Columns) > 0 && !inventory.Views[table.Name].Exists
		if unsettled || viewLost || isUntidy(table) || t.needsStamp(table) || (len(table.Columns) > 0 && table.ViewBody != t.viewBody(table)) {
			lease := t.config().Timing.LockLease
			failure := t.withTable(ctx, table.ID, lease+lease/4, func(ctx context.Context, s *session) error {
				return errors.Join(s.upkeep(ctx, viewLost), s.stamp(ctx))
			})
			if !errors.Is(failure, postgres.ErrBusy) && refusal.In(failure) == nil {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

func isUntidy(table record.ManagedTable) bool {
	return len(table.Columns) > 0 && (table.Untidy >= writesPerCompaction || time.Since(table.TidiedAt) > tidyEvery)
}

func (s *session) upkeep(ctx context.Context, viewLost bool) error {
	if viewLost {
		s.table.ViewBody = ""
	}
	if err := s.publish(ctx); err != nil {
		return err
	}
	if err := s.save(ctx); err != nil || !isUntidy(s.table) {
		return err
	}
	if s.table.Untidy > 0 {
		if err := s.exec(ctx, refusal.StageLoad, trino.Compact(s.data())); err != nil {
			return err
		}
	}
	if err := s.engine.Expire(ctx, s.data(), s.config().Managed.Retention()); err != nil {
		return refusal.At(refusal.StageLoad, err)
	}
	s.table.Untidy, s.table.TidiedAt = 0, time.Now()
	return s.save(ctx)
}
