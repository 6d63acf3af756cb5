package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/tablemount/tablemount/shared/record"
)

// AddAuditEvent appends to the audit trail, unless that has an event with the id.
func (db *DB) AddAuditEvent(ctx context.Context, e record.AuditEvent) error {
	return db.exec(ctx, insertAuditEvent, auditArgs(e)...)
}

const insertAuditEvent = `INSERT INTO audit_events VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`

func auditArgs(e record.AuditEvent) []any {
	// The columns are for finding an event, and an index entry must stay small whatever a caller sent.
	indexed := func(s string) string { return text(s[:min(len(s), 256)]) }
	return []any{e.ID, e.At, e.Action, indexed(e.Actor), indexed(e.File), indexed(e.RegistrationID), e}
}

// AuditFilter narrows the audit trail. An empty field matches all.
type AuditFilter struct {
	Action         record.Action
	Actor          string
	File           string
	RegistrationID string
}

// AuditEvents returns a page of the trail, newest first, and its total.
func (db *DB) AuditEvents(ctx context.Context, filter AuditFilter, page record.Page) ([]record.AuditEvent, int, error) {
	return listing[record.AuditEvent]{
		read: `SELECT id, at, event FROM audit_events`, order: `ORDER BY at DESC, id`,
		matching: `FROM audit_events WHERE ($1 = '' OR action = $1) AND ($2 = '' OR actor = $2) AND ($3 = '' OR file = $3) AND ($4 = '' OR registration_id = $4)`,
		scan: func(row pgx.CollectableRow) (event record.AuditEvent, err error) {
			err = row.Scan(nil, nil, &event)
			return event, err
		},
	}.page(ctx, db, page, text(string(filter.Action)), text(filter.Actor), text(filter.File), text(filter.RegistrationID))
}
