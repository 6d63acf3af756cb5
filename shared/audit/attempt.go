package audit

import (
	"context"
	"log/slog"
	"time"

	"github.com/tablemount/tablemount/shared/invocation"
	"github.com/tablemount/tablemount/shared/logging"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Attempt is the one event of a change that is under way. Its work fills the event in as it learns more.
type Attempt struct {
	record.AuditEvent
	trail     Trail
	committed bool
}

// Begin starts an attempt. Call its End whatever comes of it.
func (t Trail) Begin(event record.AuditEvent) *Attempt {
	event.ID = record.NewID()
	return &Attempt{AuditEvent: event, trail: t}
}

// Commit hands the event, as a success, to the write that makes the change. That commits the two
// together, with postgres.Lock.Recording, so no crash leaves a change without its event.
func (a *Attempt) Commit(ctx context.Context, write func(record.AuditEvent) error) error {
	err := write(a.with(ctx, nil))
	a.committed = a.committed || err == nil
	return err
}

// Fail is Commit for a failure that is itself recorded. It returns the event for that write.
func (a *Attempt) Fail(ctx context.Context, outcome error) record.AuditEvent {
	event := a.with(ctx, outcome)
	a.log(ctx, event, outcome)
	return event
}

// End logs the outcome, and stores it unless the change's own transaction has, even when ctx has ended.
// An event that the database will not take goes to the log whole.
func (a *Attempt) End(ctx context.Context, outcome error) {
	event := a.with(ctx, outcome)
	a.log(ctx, event, outcome)
	if a.committed {
		return
	}
	ctx, cancel := invocation.Afterwards(ctx, time.Second)
	defer cancel()
	if err := a.trail.DB.AddAuditEvent(ctx, event); err != nil {
		a.trail.Log.ErrorContext(ctx, "audit event not stored", "event", event, "error", err)
	}
}

func (a *Attempt) with(ctx context.Context, outcome error) record.AuditEvent {
	event := a.AuditEvent
	event.At, event.RequestID, event.Success = time.Now().UTC(), logging.RequestID(ctx), outcome == nil
	if outcome != nil {
		event.Error = outcome.Error()
	}
	return event
}

func (a *Attempt) log(ctx context.Context, event record.AuditEvent, outcome error) {
	level := slog.LevelInfo
	if outcome != nil && refusal.In(outcome) == nil {
		level = slog.LevelError
	}
	a.trail.Log.Log(ctx, level, string(event.Action), "actor", event.Actor, "file", event.File, "version", event.Version,
		"table", event.Table, "success", event.Success, "error", event.Error)
}
