package managed

import (
	"cmp"
	"context"

	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// takeOver loads the table, and finishes or undoes a change that a holder left when it failed or died.
// A table whose creation did not finish is removed, and is then not found. Nor is one that was dropped.
func (s *session) takeOver(ctx context.Context, tableID string) error {
	if err := s.reload(ctx, tableID); err != nil {
		return err
	}
	if s.table.State == record.Dropped {
		return cmp.Or(s.clearAway(ctx), notFound())
	}
	underWay, err := s.db().ChangesUnderWay(ctx, tableID)
	switch {
	case err != nil:
		return err
	case len(underWay) == 0 && s.table.Unmade:
		s.log().InfoContext(ctx, "forgetting a table whose creation failed", "table", s.table.Name)
		return cmp.Or(s.lock.ForgetManagedTable(ctx, tableID), notFound())
	case len(underWay) == 0:
		return nil
	}
	change := underWay[0]
	if s.event != nil { // its own holder, who goes on to record a failure with its cause
		return s.finishOrUndo(ctx, change, func() *postgres.Lock { return s.lock })
	}
	s.log().InfoContext(ctx, "taking over an interrupted change", "table", s.table.Name, "change", change.ID)
	event := s.about(s.table, interrupted(change))
	s.event = s.trail().Begin(event)
	defer func() { s.event = nil }()
	s.event.ID = cmp.Or(event.ID, s.event.ID) // the holder may have lived to record its failure
	return s.finishOrUndo(ctx, change, func() *postgres.Lock { return s.lock.Recording(s.event.Fail(ctx, errInterrupted)) })
}

// finishOrUndo records a change that landed. One that did not is undone, and forgotten through the lock that failed returns.
func (s *session) finishOrUndo(ctx context.Context, change record.Change, failed func() *postgres.Lock) error {
	// With its source gone a load that is yet to start cannot, and one that has is waited for.
	if err := s.dropStagingTable(ctx, change); err != nil {
		return err
	}
	if change.Entry.Columns != nil { // or it never reached the table
		landed, err := s.landed(ctx, &change)
		if err != nil {
			return err
		}
		switch {
		case change.Key == postgres.CreationKey && change.Intent.Event != nil: // an earlier release's left no marker to unmake it by
			err = s.unmake(ctx)
		case landed:
			return s.finish(ctx, change)
		default:
			err = s.undo(ctx, change)
		}
		if err != nil {
			return err
		}
	}
	if err := s.deleteStagingCopy(ctx, change); err != nil {
		return err
	}
	if s.table.Unmade {
		return cmp.Or(failed().ForgetManagedTable(ctx, s.table.ID), notFound())
	}
	return failed().ForgetChange(ctx, change.ID)
}

// landed reports whether an interrupted change reached the table, and notes its snapshot. A rename is completed.
func (s *session) landed(ctx context.Context, change *record.Change) (bool, error) {
	if change.Entry.EngineToken != "" {
		return s.draftLanded(ctx, *change)
	}
	if err := s.engine.Outwait(ctx, change.ID); err != nil {
		return false, refusal.At(refusal.StageLoad, err)
	}
	last, exists, err := s.engine.LastWrite(ctx, s.data())
	if err != nil {
		return false, refusal.At(refusal.StageCatalog, err)
	}
	if change.Entry.Snapshot = last; change.Entry.Mode == record.Rename {
		return true, s.alter(ctx, *change, change.Entry.Columns)
	}
	return exists && (last != change.Intent.Base || len(s.table.Columns) == 0), nil
}

// undo takes back the columns of a change whose rows never landed. Iceberg cannot narrow a
// column again, so a widening in place, which changes no value, is completed instead.
func (s *session) undo(ctx context.Context, change record.Change) error {
	if !change.Intent.InPlace {
		return nil
	}
	kept := len(s.table.Columns)
	for _, added := range change.Entry.Columns[kept:] {
		if err := s.exec(ctx, refusal.StageLoad, trino.DropColumn(s.data(), added.Name)); err != nil {
			return err
		}
	}
	if err := s.alter(ctx, change, change.Entry.Columns[:kept]); err != nil {
		return err
	}
	for i := range s.table.Columns {
		s.table.Columns[i].Type = change.Entry.Columns[i].Type
	}
	if err := s.publish(ctx); err != nil {
		return err
	}
	return s.save(ctx)
}
