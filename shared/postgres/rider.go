package postgres

import (
	"github.com/jackc/pgx/v5"

	"github.com/tablemount/tablemount/shared/record"
)

// rider is a record about a change, which travels in that change's transaction.
type rider struct {
	queue   func(*pgx.Batch)
	earlier *rider
}

func (r *rider) queueAll(b *pgx.Batch) {
	if r != nil {
		r.earlier.queueAll(b)
		r.queue(b)
	}
}

func (db *DB) carrying(queue func(*pgx.Batch)) *DB {
	return &DB{pool: db.pool, riders: &rider{queue: queue, earlier: db.riders}}
}

func (l *Lock) on(db *DB) *Lock {
	carrier := *l
	carrier.db = db
	return &carrier
}

// Recording returns the database for one write that returns no record, and commits the events with it.
func (db *DB) Recording(events ...record.AuditEvent) *DB {
	return db.carrying(func(b *pgx.Batch) {
		for _, e := range events {
			b.Queue(insertAuditEvent, auditArgs(e)...)
		}
	})
}

// Recording returns the lock for one write, which commits the events with it.
func (l *Lock) Recording(events ...record.AuditEvent) *Lock { return l.on(l.db.Recording(events...)) }
