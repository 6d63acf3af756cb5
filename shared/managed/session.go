package managed

import (
	"context"
	"errors"
	"time"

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
	// statements are those that changed something, for the audit trail.
	statements []string
}

// withTable takes a table's lock, settles what an earlier holder left, and runs work. Patience 0 waits for the lock.
func (t *Tables) withTable(ctx context.Context, id string, patience time.Duration, work func(context.Context, *session) error) error {
	if err := t.requireWritable(); err != nil {
		return err
	}
	request := postgres.LockRequest{Name: "managed:" + id, Lease: t.config().Timing.LockLease, Patience: patience}
	return t.db().WithLock(ctx, request, func(ctx context.Context, lock *postgres.Lock) error {
		s := &session{Tables: t, lock: lock, engine: t.connection().RegistrarClient()}
		if err := s.settle(ctx, id); err != nil {
			return err
		}
		s.statements = nil
		return work(ctx, s)
	})
}

// audited runs work on a table and records the attempt, whatever comes of it.
func (t *Tables) audited(ctx context.Context, event record.AuditEvent, table record.ManagedTable, denied error, work func(context.Context, *session) error) error {
	return t.auditedWithin(ctx, 0, event, table, denied, work)
}

// auditedWithin is audited with a limit on the wait for the table's lock.
func (t *Tables) auditedWithin(ctx context.Context, patience time.Duration, event record.AuditEvent, table record.ManagedTable, denied error,
	work func(context.Context, *session) error,
) error {
	err := denied
	if table.ID != "" {
		event.Connection, event.Table, event.RegistrationID = t.connection().Name, t.view(table.Name).String(), table.ID
	}
	if err == nil {
		err = t.withTable(ctx, table.ID, patience, func(ctx context.Context, s *session) error {
			defer func() { event.Statements = s.statements }()
			return work(ctx, s)
		})
	}
	t.trail().Record(ctx, event, err)
	return err
}

// auditUnasked records a change that no caller is waiting for.
func (s *session) auditUnasked(ctx context.Context, entry record.ChangeEntry, how string, outcome error) {
	s.trail().Record(ctx, record.AuditEvent{
		Action: record.ActionManagedWrite, Actor: entry.Author, File: entry.File, Version: entry.Version, Detail: string(entry.Mode) + ", " + how,
		Connection: s.connection().Name, Table: s.view(s.table.Name).String(), RegistrationID: s.table.ID, Statements: s.statements,
	}, outcome)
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
	s.statements = append(s.statements, statement)
	return refusal.At(stage, s.engine.Exec(ctx, statement))
}

// create is exec for a CREATE statement, whose schema may not exist yet.
func (s *session) create(ctx context.Context, stage refusal.Stage, name trino.Name, statement string) error {
	return refusal.At(stage, trino.InSchema(name, statement, func(statement string) error { return s.exec(ctx, stage, statement) }))
}
