package registry

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/internal/admission"
	"github.com/tablemount/tablemount/shared/metrics"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

func isPlatformFailure(err error) bool { return err != nil && refusal.In(err) == nil }

// isFinal reports whether the version itself is at fault, so that trying it again is pointless.
func isFinal(refused *refusal.Refusal) bool {
	return refused.Kind == refusal.BadFile && refused.Code != codeSibling
}

// candidates returns the versions that a table could move to, newest first, and whether its own is gone.
func (p *pass) candidates(reg record.Registration) (newer []record.Version, servedGone bool) {
	served := slices.IndexFunc(p.trail.Versions, func(v record.Version) bool { return v.Number == reg.Version })
	switch {
	case reg.Settings.Follow && served >= 0:
		return p.trail.WithoutOutdatedRepairs(p.trail.Versions[:served], reg.Version), false
	case reg.Settings.Follow:
		return p.trail.WithoutOutdatedRepairs(p.trail.Versions, reg.Version), true
	case served >= 0:
		return nil, false
	}
	// A pinned table whose key was overwritten reads the new bytes, so its columns must match them.
	return slices.DeleteFunc(slices.Clone(p.trail.Versions), func(v record.Version) bool {
		return files.ObjectOf(v).URI() != reg.Served.URI
	}), true
}

// follow moves a table to the newest version that it can serve, and records why that is not the newest of all.
func (p *pass) follow(ctx context.Context, reg record.Registration) error {
	newer, servedGone := p.candidates(reg)
	if len(newer) == 0 {
		if reg.FollowError == "" && reg.Progress.Newest == reg.Version {
			return nil
		}
		return p.lock.SetFollowError(ctx, reg.ID, "", record.Progress{Newest: reg.Version})
	}
	newest := newer[0]
	// A drop folder's file can turn up below the newest, so that alone does not show that nothing changed.
	untried := slices.ContainsFunc(newer, func(v record.Version) bool { return !slices.Contains(reg.Progress.Refused, v.Number) })
	if newest.MissingSince != nil || (!untried && reg.Progress.Newest == newest.Number && reg.Progress.ServedGone == servedGone) {
		return nil
	}

	progress := record.Progress{Newest: newest.Number, ServedGone: servedGone}
	var reason *refusal.Refusal
	for _, v := range newer {
		if v.MissingSince != nil {
			progress.Newest = 0 // it may come back
			continue
		}
		if v.Number != newest.Number && slices.Contains(reg.Progress.Refused, v.Number) {
			progress.Refused = append(progress.Refused, v.Number)
			continue
		}
		statements, err := p.move(ctx, reg, v)
		if err == nil {
			progress.ServedGone = false
			break
		}
		refused := refusal.In(err)
		if refused == nil {
			if !trailIsOutdated(err) {
				reg.Progress.Refused = union(reg.Progress.Refused, progress.Refused)
				p.recordFailure(ctx, reg, v, err, statements)
			}
			return err
		}
		if reason == nil {
			reason = refused
		}
		p.auditRefusal(ctx, reg, v, refused, statements)
		if !isFinal(refused) {
			progress.Newest = 0
			break
		}
		progress.Refused = append(progress.Refused, v.Number)
	}
	if reason == nil {
		return nil
	}
	return p.lock.SetFollowError(ctx, reg.ID, heldBack(newest, reason.Error(), progress.ServedGone), progress)
}

func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func heldBack(v record.Version, reason string, servedGone bool) string {
	message := fmt.Sprintf("Version %d was not taken. %s", v.Number, reason)
	if servedGone {
		message += " The version that the table was on has been overwritten or deleted, so do not trust its rows."
	}
	return message
}

// move publishes one version under a registration's name, and returns the statements that ran.
func (p *pass) move(ctx context.Context, reg record.Registration, v record.Version) (statements []string, err error) {
	err = p.withSlot(ctx, claim{key: reg.TableKey, within: p.lock}, func(ctx context.Context, s *slot) error {
		defer func() { statements = s.statements }()
		if !s.holds(reg.ID) {
			return nil
		}
		if s.holder.Version != reg.Version { // settling finished an earlier move
			return errLookAgain
		}
		publication, err := p.prepareMove(ctx, s.conn, reg, v)
		if err != nil {
			return err
		}
		if err := s.publish(ctx, publication); err != nil {
			return err
		}
		event := auditEvent(record.ActionFollow, reg.Owner, reg)
		event.Version, event.Statements, event.Repaired = v.Number, s.statements, publication.served.Repaired
		if publication.served.ColumnChanges != "" {
			event.ColumnsBefore, event.ColumnsAfter = reg.Served.Columns, publication.served.Columns
		}
		p.Audit.Record(ctx, event, nil)
		p.count(func(o *Outcome) { o.Moved++ })
		if v.Number > reg.Version { // going back to an older version is no delay
			p.Metrics.Emit(metrics.FollowDelay, time.Since(v.ModifiedAt).Milliseconds())
		}
		return nil
	})
	return statements, err
}

// prepareMove runs every check that can refuse a version, before any statement.
func (p *pass) prepareMove(ctx context.Context, conn *Connection, reg record.Registration, v record.Version) (publication, error) {
	if err := p.requireAlone(ctx, conn, v); err != nil {
		return publication{}, err
	}
	rep, err := p.read(ctx, reg, v)
	if err != nil {
		return publication{}, err
	}
	if refused := rep.Refusal(); refused != nil {
		return publication{}, refused
	}
	next := publicationOf(reg, v, rep)
	if reg.Settings.OnSchemaChange != record.FollowAnyChange {
		next.served.Columns = admission.InOrderOf(reg.Served.Columns, next.served.Columns)
	}
	difference := admission.Compare(reg.Served.Columns, next.served.Columns)
	next.served.ColumnChanges = difference.String()
	return next, difference.Breach(reg.Settings.OnSchemaChange)
}

// auditRefusal records a refused follow, unless a sweep has merely met the same refusal again.
func (p *pass) auditRefusal(ctx context.Context, reg record.Registration, v record.Version, refused *refusal.Refusal, statements []string) {
	if reg.FollowError == heldBack(v, refused.Error(), reg.Progress.ServedGone) {
		return
	}
	p.count(func(o *Outcome) { o.Refused++ })
	p.Metrics.Emit(metrics.Refusals, 1)
	p.auditFailure(ctx, reg, v, refused, statements)
}

// recordFailure notes a platform failure on the registration, and leaves the version to be tried again.
func (p *pass) recordFailure(ctx context.Context, reg record.Registration, v record.Version, failure error, statements []string) {
	p.auditFailure(ctx, reg, v, failure, statements)
	ctx, cancel := AfterFailure(ctx)
	defer cancel()
	message := heldBack(v, refusal.Public(failure)+" It will be tried again.", false)
	if err := p.lock.SetFollowError(ctx, reg.ID, message, record.Progress{Refused: reg.Progress.Refused}); err != nil {
		p.Log.WarnContext(ctx, "follow error not recorded", "registration", reg.ID, "error", err)
	}
}

func (p *pass) auditFailure(ctx context.Context, reg record.Registration, v record.Version, failure error, statements []string) {
	event := auditEvent(record.ActionFollow, reg.Owner, reg)
	event.Version, event.Statements = v.Number, statements
	if v.Provenance.RepairFor == reg.ID {
		event.Repaired = files.ChangeSummary(v)
	}
	p.Audit.Record(ctx, event, failure)
}

func (p *pass) count(add func(*Outcome)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	add(&p.outcome)
}
