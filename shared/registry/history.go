package registry

import (
	"context"
	"slices"
	"time"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/internal/admission"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
)

const historyLength = 30

// HistoryEntry is one step in a registration's life. It leaves out the audit trail's
// errors and statements, which can name addresses and are for administrators.
type HistoryEntry struct {
	At time.Time
	// Followed is set for a move onto a new version, and clear for a registration by Actor.
	Followed bool
	Actor    string
	Version  int
	Success  bool
	Repaired string
	// ColumnChanges is how a move changed the columns, or "".
	ColumnChanges string
}

// History returns the latest steps of a registration, newest first, to whoever can see it.
func (r *Registry) History(ctx context.Context, caller auth.Caller, id string) ([]HistoryEntry, error) {
	if _, err := r.visible(ctx, caller, id); err != nil {
		return nil, err
	}
	var entries []HistoryEntry
	for _, action := range []record.Action{record.ActionRegister, record.ActionFollow} {
		events, _, err := r.DB.AuditEvents(ctx, postgres.AuditFilter{Action: action, RegistrationID: id}, record.Page{Page: 1, PerPage: historyLength})
		if err != nil {
			return nil, err
		}
		for _, e := range events {
			entries = append(entries, HistoryEntry{
				At: e.At, Followed: action == record.ActionFollow, Actor: e.Actor, Version: e.Version, Success: e.Success,
				Repaired: e.Repaired, ColumnChanges: admission.Compare(e.ColumnsBefore, e.ColumnsAfter).String(),
			})
		}
	}
	slices.SortFunc(entries, func(a, b HistoryEntry) int { return b.At.Compare(a.At) })
	return entries[:min(len(entries), historyLength)], nil
}
