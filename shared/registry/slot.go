package registry

import (
	"context"
	"time"

	"github.com/tablemount/tablemount/shared/audit"
	"github.com/tablemount/tablemount/shared/internal/notify"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// slot is one public name, held under its lock. Every statement that creates,
// replaces or drops a view runs through a slot.
type slot struct {
	registry *Registry
	conn     *Connection
	key      record.TableKey
	lock     *postgres.Lock
	// prefix starts the name of each of the view's backing tables.
	prefix string
	// holder is the name's registration when the lock was taken, or nil.
	holder *record.Listed
	// statements are those that ran, for the audit trail.
	statements []string
	// attempt is the audit event of the call that holds the slot, or nil for the service's own work.
	attempt *audit.Attempt
	// leftovers counts the pieces of earlier work that had to be finished or undone.
	leftovers int
}

// claim says how to take a name's lock. A file's lock is always taken before a name's.
type claim struct {
	key      record.TableKey
	within   *postgres.Lock
	patience time.Duration
	attempt  *audit.Attempt
}

// withSlot takes a name's lock, takes over what an earlier holder left, and runs work.
func (r *Registry) withSlot(ctx context.Context, c claim, work func(context.Context, *slot) error) error {
	conn, err := r.Grants().writable(c.key.Connection)
	if err != nil {
		return err
	}
	installation, err := r.installationPrefix(ctx)
	if err != nil {
		return err
	}
	return r.DB.WithLock(ctx, r.nameLock(c), func(ctx context.Context, lock *postgres.Lock) error {
		s := &slot{registry: r, conn: conn, key: c.key, lock: lock, prefix: backingPrefix(installation, c.key)}
		if err := s.takeOver(ctx); err != nil {
			return err
		}
		s.statements, s.attempt = nil, c.attempt
		if c.attempt != nil {
			s.statements = c.attempt.Statements
			defer func() { c.attempt.Statements = s.statements }()
		}
		return work(ctx, s)
	})
}

func (r *Registry) nameLock(c claim) postgres.LockRequest {
	return postgres.LockRequest{
		Name: "table:" + c.key.Connection + ":" + viewOf(c.key).SQL(), Lease: r.Config.Timing.LockLease, Patience: c.patience, Within: c.within,
	}
}

func (s *slot) view() trino.Name { return viewOf(s.key) }

func (s *slot) reload(ctx context.Context) error {
	holder, err := s.registry.DB.RegistrationAt(ctx, s.key)
	if err == nil {
		s.holder = holder
	}
	return err
}

// commit runs a write whose transaction also has the bulletin, and the audit event: the call's, or else own.
func (s *slot) commit(ctx context.Context, own record.AuditEvent, b *notify.Bulletin, write func(*postgres.Lock, record.AuditEvent) error) error {
	attempt := s.attempt
	if attempt == nil {
		attempt = s.registry.Audit.Begin(own)
	}
	attempt.Statements = s.statements
	err := attempt.Commit(ctx, func(e record.AuditEvent) error {
		return b.Commit(ctx, s.lock.Recording(e), func(lock *postgres.Lock) error { return write(lock, e) })
	})
	if s.attempt == nil && err == nil {
		attempt.End(ctx, nil)
	}
	return err
}

// holds reports whether the name still belongs to the registration.
func (s *slot) holds(id string) bool { return s.holder != nil && s.holder.ID == id }

func (s *slot) occupant(ctx context.Context) (trino.Occupant, error) {
	occupant, err := s.conn.registrar.Occupant(ctx, s.view(), s.prefix)
	return occupant, refusal.At(refusal.StageCatalog, err)
}

// note keeps a query for the audit trail, unless it is one of a backfill's many.
func (s *slot) note(query string) {
	const mostStatements = 20
	if query != "" && len(s.statements) < mostStatements {
		s.statements = append(s.statements, query)
	}
}

func (s *slot) exec(ctx context.Context, stage refusal.Stage, statement string) error {
	s.statements = append(s.statements, statement)
	return refusal.At(stage, s.conn.registrar.Exec(ctx, statement))
}

// create runs a CREATE statement for name, and makes its schema the first time that it is missing.
func (s *slot) create(ctx context.Context, stage refusal.Stage, name trino.Name, statement string) error {
	return trino.InSchema(name, statement, func(statement string) error {
		err := s.exec(ctx, stage, statement)
		if trino.IsSchemaMissing(err) {
			s.statements = s.statements[:len(s.statements)-1]
		}
		return err
	})
}

// writeView points the view at body, once the lock is confirmed.
func (s *slot) writeView(ctx context.Context, body string, replace bool) error {
	if err := s.lock.Confirm(ctx); err != nil {
		return err
	}
	return s.create(ctx, refusal.StageCreateView, s.view(), trino.CreateView(s.view(), body, replace))
}

func (s *slot) dropView(ctx context.Context) error {
	if err := s.lock.Confirm(ctx); err != nil {
		return err
	}
	return s.exec(ctx, refusal.StageDrop, trino.DropView(s.view()))
}

// dropBacking removes a backing table that no view reads, and then its record.
func (s *slot) dropBacking(ctx context.Context, b record.Backing) error {
	if err := s.removeTable(ctx, b); err != nil {
		return err
	}
	return s.registry.DB.ForgetBacking(ctx, b.Name)
}

func (s *slot) removeTable(ctx context.Context, b record.Backing) error {
	statement, err := s.conn.removeTable(ctx, b)
	s.statements = append(s.statements, statement)
	return err
}
