// Package audit keeps the trail of who changed what, and of who tried to.
package audit

import (
	"context"
	"log/slog"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
)

// Trail writes and reads audit events.
type Trail struct {
	DB  *postgres.DB
	Log *slog.Logger
}

// Record writes the event of an attempt that commits nothing with it.
func (t Trail) Record(ctx context.Context, event record.AuditEvent, outcome error) {
	t.Begin(event).End(ctx, outcome)
}

// Filter narrows the trail.
type Filter = postgres.AuditFilter

// Listing is a page of the trail, newest first.
type Listing struct {
	Events []record.AuditEvent `json:"events"`
	Total  int                 `json:"total"`
	record.Page
}

// List returns events to an administrator.
func (t Trail) List(ctx context.Context, caller auth.Caller, filter Filter, page record.Page) (Listing, error) {
	if err := caller.RequireAdmin(); err != nil {
		return Listing{}, err
	}
	page = page.Bounded()
	events, total, err := t.DB.AuditEvents(ctx, filter, page)
	return Listing{Events: events, Total: total, Page: page}, err
}
