package managed

import (
	"context"
	"errors"
	"time"

	"github.com/tablemount/tablemount/shared/audit"
	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// session is work on one table, under the lock that serialises it.
type session struct {
	*Tables
	lock   *postgres.Lock
	engine *trino.Client
	table  record.ManagedTable
	// event is the audited attempt that is under way. Upkeep has none.
	event *audit.Attempt
	// writer is whose change is being applied.
	writer auth.Caller
}

// withTable takes a table's lock, takes over what an earlier holder left, and runs work. Patience 0 waits for the lock.
func (t *Tables) withTable(ctx context.Context, id string, patience time.Duration, work func(context.Context, *session) error) error {
	return t.holding(ctx, record.ManagedTable{ID: id}, patience, work)
}

// holding is withTable, but also for an unmade table that is yet to be stored.
func (t *Tables) holding(ctx context.Context, table record.ManagedTable, patience time.Duration, work func(context.Context, *session) error) error {
	if err := t.requireWritable(); err != nil {
		return err
	}
	request := postgres.LockRequest{Name: "managed:" + table.ID, Lease: t.config().Timing.LockLease, Patience: patience}
	return t.db().WithLock(ctx, request, func(ctx context.Context, lock *postgres.Lock) error {
		s := &session{Tables: t, lock: lock, engine: t.connection().RegistrarClient()}
		if err := s.takeOver(ctx, table.ID); isNotFound(err) && table.Unmade {
			s.table = table
		} else if err != nil {
			return err
		}
		return work(ctx, s)
	})
}

func (s *session) data() trino.Name { return s.iceberg(s.table.Name) }

func (s *session) save(ctx context.Context, changes ...record.Change) error {
	return s.lock.SaveManagedTable(ctx, s.table, changes...)
}

func (s *session) reload(ctx context.Context, id string) error {
	table, err := s.db().ManagedTable(ctx, id)
	if errors.Is(err, postgres.ErrNotFound) {
		return notFound()
	}
	if err == nil {
		s.table = table
	}
	return err
}

// exec runs a statement that changes something, once the lock is confirmed.
func (s *session) exec(ctx context.Context, stage refusal.Stage, statement string) error {
	if err := s.lock.Confirm(ctx); err != nil {
		return err
	}
	if s.event != nil {
		s.event.Statements = append(s.event.Statements, statement)
	}
	return refusal.At(stage, s.engine.Exec(ctx, statement))
}

// create is exec for a CREATE statement, whose schema may not exist yet.
func (s *session) create(ctx context.Context, stage refusal.Stage, name trino.Name, statement string) error {
	return refusal.At(stage, trino.InSchema(name, statement, func(statement string) error { return s.exec(ctx, stage, statement) }))
}
