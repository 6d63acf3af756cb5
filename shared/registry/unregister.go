package registry

import (
	"context"
	"fmt"

	"github.com/tablemount/tablemount/shared/audit"
	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// Unregister drops a table and forgets its registration. The file is not touched.
// When the caller names the file as well, the registration must be over it.
func (r *Registry) Unregister(ctx context.Context, caller auth.Caller, over *files.Ref, id string) error {
	event := record.AuditEvent{Action: record.ActionUnregister, Actor: caller.Address, RegistrationID: id}
	if over != nil {
		event.File = over.String()
	}
	listed, err := r.unregistrable(ctx, caller, over, id)
	if listed.ID != "" {
		event = auditEvent(record.ActionUnregister, caller.Address, listed.Registration)
	}
	attempt := r.Audit.Begin(event)
	if err == nil {
		err = r.drop(ctx, nil, listed.Registration, attempt)
	}
	attempt.End(ctx, err)
	if err == nil {
		r.noticeLost(ctx, listed.Connection)
	}
	return err
}

func (r *Registry) unregistrable(ctx context.Context, caller auth.Caller, over *files.Ref, id string) (record.Listed, error) {
	listed, err := r.visible(ctx, caller, id)
	if over != nil && (err != nil || listed.FileID != over.ID || listed.FileKind != over.Kind || !caller.Keeps(listed.File().Keepers())) {
		// The file answers first, so that this route says no more about it than any other.
		if _, fileErr := r.Files.Resolve(ctx, caller, *over); fileErr != nil {
			return record.Listed{}, fileErr
		}
		if err == nil {
			err = tableNotFound()
		}
	}
	if err != nil {
		return record.Listed{}, err
	}
	return listed, r.mayUnregister(caller, listed)
}

// manages reports whether the caller has authority over a table: over its file, and over its registrant if that is from outside.
func manages(caller auth.Caller, l record.Listed) bool {
	return caller.Keeps(l.File().Keepers()) && (!l.Outside || caller.Controls(l.Owner))
}

// requireRegistrant refuses a caller who has no authority over a table. Deed is what they asked to do to it.
func requireRegistrant(caller auth.Caller, l record.Listed, deed string) error {
	if !manages(caller, l) {
		return refusal.New(refusal.Forbidden, "not_registrant", fmt.Sprintf("%s was registered by %s.", viewOf(l.TableKey), l.Owner),
			fmt.Sprintf("Ask them or an administrator to %s it.", deed))
	}
	return nil
}

func (r *Registry) mayUnregister(caller auth.Caller, l record.Listed) error {
	if err := requireRegistrant(caller, l, "unregister"); err != nil {
		return err
	}
	if _, configured := r.Connections[l.Connection]; !configured {
		return nil
	}
	_, err := r.Grants().writable(l.Connection)
	return err
}

// drop removes a registration's view, record and backing tables.
func (r *Registry) drop(ctx context.Context, within *postgres.Lock, reg record.Registration, attempt *audit.Attempt) error {
	name := claim{key: reg.TableKey, within: within}
	if _, configured := r.Connections[reg.Connection]; !configured {
		// There is no engine to ask. Should the connection return, a sweep drops what it still has.
		return r.DB.WithLock(ctx, r.nameLock(name), func(ctx context.Context, lock *postgres.Lock) error {
			return attempt.Commit(ctx, func(e record.AuditEvent) error { return lock.Recording(e).Unregister(ctx, reg.TableKey) })
		})
	}
	name.attempt = attempt
	return r.withSlot(ctx, name, func(ctx context.Context, s *slot) error {
		switch {
		case !s.holds(reg.ID):
			return nil
		case within == nil && s.holder.Owner != reg.Owner:
			return refusal.New(refusal.Conflict, "superseded", "The table has just changed hands.", "Look at it again.")
		}
		return s.unregister(ctx)
	})
}

func (s *slot) unregister(ctx context.Context) error {
	occupant, err := s.occupant(ctx)
	if err != nil {
		return err
	}
	if occupant.BuiltOn(s.prefix) {
		if err := s.lock.SetDropping(ctx, s.holder.ID, true); err != nil {
			return err
		}
		err = s.dropView(ctx)
	}
	if err == nil {
		err = s.forget(ctx)
	}
	if err != nil {
		if s.cleanUp(ctx, s.takeOver); s.holder != nil {
			return err
		}
	}
	s.cleanUp(ctx, func(ctx context.Context) error {
		retired, err := s.registry.DB.BackingsAt(ctx, s.key, record.BackingRetired)
		for i := 0; err == nil && i < len(retired); i++ {
			err = s.dropBacking(ctx, retired[i])
		}
		return err
	})
	return nil
}

// forget records that the holder's view has gone. Work that was interrupted gets an event of its own.
func (s *slot) forget(ctx context.Context) error {
	event := auditEvent(record.ActionUnregister, s.holder.Owner, s.holder.Registration)
	if s.attempt == nil {
		event.Detail, s.statements = "Finished after an interruption.", []string{trino.DropView(s.view())}
	}
	b := s.registry.bulletin(s.holder.Registration)
	if s.holder.FileDeleted || s.holder.FileHead == 0 {
		lost(b, "It has been dropped, and its file is gone.")
	}
	return s.commit(ctx, event, b, func(lock *postgres.Lock, _ record.AuditEvent) error { return lock.Unregister(ctx, s.key) })
}
