package registry

import (
	"context"
	"fmt"

	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// takeOver finishes or undoes the work of a holder that failed, died or lost the lock.
func (s *slot) takeOver(ctx context.Context) error {
	pending, err := s.registry.DB.BackingsAt(ctx, s.key, record.BackingPending)
	if err != nil {
		return err
	}
	if err := s.reload(ctx); err != nil {
		return err
	}
	for _, backing := range pending {
		if err := s.takeOverPublication(ctx, backing); err != nil {
			return err
		}
		s.leftovers++
		if err := s.reload(ctx); err != nil {
			return err
		}
	}
	if s.holder == nil || !s.holder.Dropping {
		return nil
	}
	if err := s.takeOverUnregistration(ctx); err != nil {
		return err
	}
	s.leftovers++
	return s.reload(ctx)
}

func (s *slot) takeOverPublication(ctx context.Context, backing record.Backing) error {
	occupant, err := s.occupant(ctx)
	if err != nil {
		return err
	}
	swapped := occupant.Reads(backing.Name)
	switch {
	case swapped && backing.Move != nil && s.holder != nil:
		// Readers have seen the new version, so going back would show them an older one.
		// The table is checked because a holder that died while undoing may have dropped it.
		if err := s.ensureTable(ctx, backing); err != nil {
			return err
		}
		s.statements = []string{backing.CreateTable, trino.CreateView(s.view(), backing.ViewBody, true)}
		return s.recordFollow(ctx, backing)
	case swapped && s.holder != nil:
		if err := s.restoreView(ctx); err != nil {
			return err
		}
		return s.lock.RetireBacking(ctx, backing.Name)
	}

	// The earlier holder may only be paused, about to create its view. The engine will not
	// create a view over a missing table, so dropping the table is what stops it.
	if err := s.lock.Confirm(ctx); err != nil {
		return err
	}
	if err := s.removeTable(ctx, backing); err != nil {
		return err
	}
	if occupant, err = s.occupant(ctx); err != nil {
		return err
	}
	if occupant.Reads(backing.Name) {
		if err := s.restoreView(ctx); err != nil {
			return err
		}
	}
	return s.registry.DB.ForgetBacking(ctx, backing.Name)
}

// takeOverUnregistration completes an unregistration that dropped its view, and forgets one that did not.
func (s *slot) takeOverUnregistration(ctx context.Context) error {
	occupant, err := s.occupant(ctx)
	if err != nil {
		return err
	}
	if occupant.BuiltOn(s.prefix) {
		return s.lock.SetDropping(ctx, s.holder.ID, false)
	}
	return s.forget(ctx)
}

// restoreView makes a view of ours what the record says: on its live backing table, or not there.
func (s *slot) restoreView(ctx context.Context) error {
	if s.holder == nil {
		return s.dropView(ctx)
	}
	live, err := s.liveBacking(ctx)
	if err != nil {
		return err
	}
	if err := s.ensureTable(ctx, live); err != nil {
		return err
	}
	return s.writeView(ctx, guarded(s.holder.Registration, live.ViewBody), true)
}

func (s *slot) liveBacking(ctx context.Context) (record.Backing, error) {
	live, err := s.registry.DB.BackingsAt(ctx, s.key, record.BackingLive)
	if err != nil {
		return record.Backing{}, err
	}
	if len(live) != 1 {
		return record.Backing{}, fmt.Errorf("%s has %d live backing tables", s.view(), len(live))
	}
	return live[0], nil
}

func (s *slot) ensureTable(ctx context.Context, backing record.Backing) error {
	exists, err := s.conn.registrar.TableExists(ctx, tableOf(backing))
	if exists || err != nil {
		return refusal.At(refusal.StageCatalog, err)
	}
	return s.create(ctx, refusal.StageCreateTable, tableOf(backing), backing.CreateTable)
}

// intact reports whether the holder's view and backing table are both as recorded.
func (s *slot) intact(ctx context.Context, occupant trino.Occupant) (bool, error) {
	if !occupant.Reads(s.holder.Backing) {
		return false, nil
	}
	live, err := s.registry.DB.BackingsAt(ctx, s.key, record.BackingLive)
	if err != nil || len(live) == 0 {
		return false, err
	}
	exists, err := s.conn.registrar.TableExists(ctx, tableOf(live[0]))
	return exists, refusal.At(refusal.StageCatalog, err)
}
