package managed

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// MayDrop refuses a caller who may not drop a table: only an administrator removes rows that somebody other than its owner wrote.
func (t *Tables) MayDrop(ctx context.Context, caller auth.Caller, id string) error {
	table, err := t.find(ctx, caller, id)
	if err != nil || caller.Admin {
		return err
	}
	if err := requireKeeper(caller, table); err != nil {
		return err
	}
	if table.State == record.Archived {
		return archived(refusal.Conflict, table)
	}
	writers, err := t.db().WritersOf(ctx, table.ID)
	if others := slices.DeleteFunc(writers, func(writer string) bool { return writer == table.Owner }); len(others) > 0 {
		return refusal.New(refusal.Forbidden, "others_wrote", fmt.Sprintf("Others than its owner have written to %s: %.500s.", table.Name, strings.Join(others, ", ")),
			"Ask an administrator to drop it.")
	}
	return err
}

// Drop removes a table, frees its name and ends its tokens. Its files go after the retention time. IfChange is as in a write.
func (t *Tables) Drop(ctx context.Context, caller auth.Caller, id, ifChange string) error {
	table, denied := t.find(ctx, caller, id)
	if denied == nil {
		denied = t.MayDrop(ctx, caller, table.ID)
	}
	return t.audited(ctx, record.AuditEvent{Action: record.ActionManagedDrop, Actor: caller.Address}, table, denied, func(ctx context.Context, s *session) error {
		err := t.MayDrop(ctx, caller, table.ID) // somebody may have written while it waited
		if err == nil {
			err = s.requireUnchanged(ctx, ifChange)
		}
		if err == nil {
			err = s.event.Commit(ctx, func(event record.AuditEvent) error {
				return s.bulletin(s.table).Event(record.EventLost, record.News{Reason: "It has been dropped."}).
					Commit(ctx, s.lock.Recording(event), func(lock *postgres.Lock) error { return lock.DropManagedTable(ctx, table.ID) })
			})
		}
		if err != nil {
			return err
		}
		if err := s.takeOver(ctx, table.ID); !isNotFound(err) {
			return &refusal.Partial{Err: err, Note: "The table is dropped, but its view may answer until the next sweep. Creating a table under its name finishes the job too."}
		}
		return nil
	})
}

// droppedName is what a dropped table's Iceberg table is called until it goes.
func droppedName(table record.ManagedTable) string { return "tm_dropped_" + table.ID }

func (t *Tables) hasExpired(table record.ManagedTable) bool {
	return time.Since(*table.DroppedAt) > t.config().Managed.Retention()
}

// clearAway frees a dropped table's name in the engine and, once the retention time is over, removes its files and its record. Each step can be repeated.
func (s *session) clearAway(ctx context.Context) error {
	aside, made := s.iceberg(droppedName(s.table)), len(s.table.Columns) > 0
	if s.table.Name != aside.Table {
		err := s.dropOwnView(ctx)
		if err == nil && made {
			err = s.exec(ctx, refusal.StageDrop, trino.RenameTable(s.data(), aside))
		}
		if err == nil {
			err = s.lock.RenameManagedTable(ctx, s.table.ID, aside.Table)
		}
		if err != nil {
			return err
		}
	}
	if !s.hasExpired(s.table) {
		return nil
	}
	if err := s.exec(ctx, refusal.StageDrop, trino.DropTable(aside)); err != nil {
		return err
	}
	return s.lock.ForgetManagedTable(ctx, s.table.ID)
}

// DropColumn rewrites a table without a column, for an administrator. Repeated with its key it changes nothing more.
func (t *Tables) DropColumn(ctx context.Context, caller auth.Caller, id, column, key string) (Table, error) {
	return t.edit(ctx, caller, id, fmt.Sprintf("drop the column %q", column), true, func(ctx context.Context, s *session) error {
		change := record.Change{Key: callersKey(caller, key), Fingerprint: column, Entry: record.ChangeEntry{Mode: record.DropColumn, Author: caller.Address}}
		_, err := s.apply(ctx, caller, change, func(ctx context.Context, change *record.Change) (commit, error) {
			at, err := droppable(s.table, column)
			if err != nil {
				return commit{}, err
			}
			last, err := s.engine.LastSnapshot(ctx, s.data())
			change.Entry.Dropped = &record.DroppedColumn{ManagedColumn: s.table.Columns[at], Position: at, Snapshot: last}
			change.Entry.Drops++
			kept := slices.Delete(slices.Clone(s.table.Columns), at, at+1)
			rows := trino.RowsOf(s.data()).As(allOf(len(kept), func(i int) trino.Mapping { return carried(kept, kept, i) }))
			return commit{columns: kept, replacement: rows}, refusal.At(refusal.StageCatalog, err)
		})
		return err
	})
}

func droppable(table record.ManagedTable, name string) (int, error) {
	at := indexOf(table.Columns, name)
	if at < 0 {
		return at, unknownColumn(name, table.Columns)
	}
	name, checked := table.Columns[at].Name, false
	table.Watch.Checks.Renamed(func(column string) string {
		checked = checked || column == name
		return column
	})
	inUse := func(cause, wayOut string) error {
		return refusal.New(refusal.Conflict, "column_in_use", fmt.Sprintf(cause, name, table.Name), wayOut)
	}
	switch {
	case len(table.Columns) == 1:
		return at, inUse("%s is the only column of %s.", "Drop the table instead.")
	case slices.Contains(table.PrimaryKey, name):
		return at, inUse("%s is in the primary key of %s.", "Change the key first.")
	case checked:
		return at, inUse("%s is named in the `checks` of %s.", "Change them first.")
	}
	return at, nil
}

// everHad returns a table's columns, and those dropped ones that keep is true of.
func everHad(table record.ManagedTable, keep func(record.DroppedColumn) bool) []record.ManagedColumn {
	columns := slices.Clone(table.Columns)
	for _, dropped := range table.DroppedColumns {
		if keep(dropped) {
			columns = append(columns, dropped.ManagedColumn)
		}
	}
	return columns
}

func wasMasked(c record.DroppedColumn) bool { return c.Clearance.Masks() }

// lingers reports whether the table's earlier snapshots may still have the column's values.
func lingers(c record.DroppedColumn) bool { return c.Snapshot != 0 }

// noteExpired records which dropped columns no snapshot has any more.
func (s *session) noteExpired(ctx context.Context) error {
	for i, dropped := range s.table.DroppedColumns {
		if !lingers(dropped) {
			continue
		}
		if kept, err := s.engine.HasSnapshot(ctx, s.data(), dropped.Snapshot); err != nil {
			return refusal.At(refusal.StageCatalog, err)
		} else if !kept {
			s.table.DroppedColumns[i].Snapshot = 0
		}
	}
	return nil
}
