package managed

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/internal/idempotency"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// RollbackRequest names the change to go back to, by either of its ids.
type RollbackRequest struct {
	ID         string `json:"id,omitempty" doc:"An entry of the history"`
	SnapshotID string `json:"snapshot_id,omitempty"`
	IfChange   string `json:"if_change,omitempty" doc:"Refuse, with 409, unless this is still the table's last change"`
}

// Rollback brings back the rows as a change left them, as a new change that can itself be undone.
// The columns stay as they are now, so nothing narrows and no mask is lost.
func (t *Tables) Rollback(ctx context.Context, caller auth.Caller, id string, req RollbackRequest, key string) (entry Entry, err error) {
	table, denied := t.find(ctx, caller, id)
	if denied == nil {
		denied = caller.RequireAdmin()
	}
	target := cmp.Or(req.ID, req.SnapshotID)
	event := record.AuditEvent{Action: record.ActionManagedWrite, Actor: caller.Address, Detail: fmt.Sprintf("rollback to %.40q", target)}
	change := record.Change{Key: callersKey(caller, key), Fingerprint: idempotency.Fingerprint(req), Entry: record.ChangeEntry{Mode: record.Rollback, Author: caller.Address}}
	err = t.audited(ctx, event, table, denied, func(ctx context.Context, s *session) error {
		change, err = s.apply(ctx, caller, change, func(ctx context.Context, change *record.Change) (commit, error) {
			if err := s.requireUnchanged(ctx, req.IfChange); err != nil {
				return commit{}, err
			}
			return s.prepareRollback(ctx, change, target)
		})
		return err
	})
	return entryOf(change), err
}

func (s *session) prepareRollback(ctx context.Context, change *record.Change, target string) (c commit, err error) {
	then, err := s.db().Change(ctx, s.table.ID, target)
	if errors.Is(err, postgres.ErrNotFound) {
		return c, refusal.New(refusal.NotFound, "change_not_found", "The table's history has no entry with that id or snapshot_id.", "Read its history.")
	}
	if err != nil {
		return c, err
	}
	if then.Entry.Skipped != nil {
		return c, refusal.New(refusal.Conflict, "change_skipped", "That entry is a version that was skipped, so it left no rows to go back to.",
			"Choose an entry that changed the table.")
	}
	snapshot := then.Entry.Snapshot
	kept, err := s.engine.HasSnapshot(ctx, s.data(), snapshot)
	if err == nil && !kept {
		err = refusal.New(refusal.Conflict, "snapshot_expired", fmt.Sprintf("That snapshot has expired; they are kept for %s.", s.config().Managed.Retention()),
			"Choose a later entry, or replace the rows from a file.")
	}
	var names []string
	if err == nil {
		// A snapshot is read with the names that the columns had when it was made, which a rename since has not changed.
		names, err = s.engine.ColumnsOf(ctx, trino.RowsAt(s.data(), snapshot))
	}
	if err == nil {
		change.Entry.Rows, err = s.engine.Count(ctx, trino.RowsAt(s.data(), snapshot), trino.Always)
	}
	if err != nil {
		return c, refusal.At(refusal.StageCatalog, err)
	}
	old := then.Entry.Columns[:min(len(names), len(then.Entry.Columns))]
	for i := range old {
		old[i].Name = names[i]
	}
	change.Entry.Notes = []string{fmt.Sprintf("Went back to the change of %s (%s).", then.CreatedAt.UTC().Format("2 Jan 2006, 15:04 UTC"), then.ID)}
	columns := allOf(len(s.table.Columns), func(i int) trino.Mapping { return carried(old, s.table.Columns, i) })
	// A later widening was checked only against the rows that were left by then.
	for _, v := range columns[:len(old)] {
		if err := s.fitter().requireCarried(ctx, trino.RowsAt(s.data(), snapshot), v, "Choose a later entry."); err != nil {
			return c, err
		}
	}
	rows := trino.RowsAt(s.data(), snapshot).As(columns)
	return commit{columns: s.table.Columns, replacement: rows}, s.checkRows(ctx, rows, s.table.Columns, false)
}
