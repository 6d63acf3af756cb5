package registry

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/internal/admission"
	"github.com/tablemount/tablemount/shared/metrics"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

func isPlatformFailure(err error) bool { return err != nil && refusal.In(err) == nil }

// trial is what came of offering a table one version.
type trial struct {
	version    record.Version
	outcome    error
	statements []string
	// rowCount is nil unless the version was read to its end.
	rowCount *int64
}

func (t trial) hold() record.Hold { return record.HoldFor(refusal.In(t.outcome)) }

// follow moves a table to the newest version that it can serve, and records why that is not the newest of all.
func (p *pass) follow(ctx context.Context, reg record.Registration) error {
	newer, servedGone := candidates(p.trail, reg)
	if len(newer) == 0 {
		return p.rest(ctx, reg, servedGone && reg.Served.Copy == "")
	}
	newest := newer[0]
	if newest.MissingSince != nil || atRest(reg.Progress, newer, servedGone) {
		return nil
	}

	progress := record.Progress{Newest: newest.Number, ServedGone: servedGone}
	var refused []trial
	for _, v := range newer {
		if v.MissingSince != nil {
			progress.Newest = 0 // it may come back
			continue
		}
		if v.Number != newest.Number && slices.Contains(reg.Progress.Refused, v.Number) {
			progress.Refused = append(progress.Refused, v.Number)
			continue
		}
		t := p.try(ctx, reg, v)
		if t.outcome == nil {
			progress.ServedGone = false
			break
		}
		if isPlatformFailure(t.outcome) {
			if !isPutOff(t.outcome) {
				p.recordFailure(ctx, reg, t, refused)
			}
			return t.outcome
		}
		refused = append(refused, t)
		if !admission.Final(refusal.In(t.outcome)) {
			progress.Newest = 0
			break
		}
		progress.Refused = append(progress.Refused, v.Number)
	}
	if len(refused) == 0 {
		return nil
	}
	progress.Hold = refused[0].hold()
	b := p.heldBulletin(reg, refused)
	message := heldBack(newest, progress.Hold.Reason, progress.ServedGone && reg.Served.Copy == "")
	if message == reg.FollowError { // a sweep has merely met the same refusals again
		refused = slices.DeleteFunc(refused, func(t trial) bool {
			return t.version.Number == newest.Number || !slices.Contains(progress.Refused, t.version.Number)
		})
	}
	return b.Commit(ctx, p.holding(ctx, reg, refused), func(lock *postgres.Lock) error { return lock.SetFollowError(ctx, reg.ID, message, progress) })
}

// rest records that a table has no version to try. It is bereft if it reads in place one that has been deleted.
func (p *pass) rest(ctx context.Context, reg record.Registration, bereft bool) error {
	progress := record.Progress{Newest: reg.Version, ServedGone: bereft, Hold: reg.Served.Shortfall()}
	if reg.FollowError == progress.Hold.Reason && reg.Progress.Newest == reg.Version && reg.Progress.ServedGone == bereft {
		return nil
	}
	b := p.resting(reg, p.trail.File.Head)
	if bereft {
		lost(b, fmt.Sprintf("Version %d, which it reads, was deleted from S3, and it has no other to move to.", reg.Version))
	}
	return b.Commit(ctx, p.lock, func(lock *postgres.Lock) error {
		return lock.SetFollowError(ctx, reg.ID, progress.Hold.Reason, progress)
	})
}

const (
	notTaken   = " was not taken. "
	triedAgain = " It will be tried again."
)

func heldBack(v record.Version, reason string, servedGone bool) string {
	message := fmt.Sprintf("Version %d%s%s", v.Number, notTaken, reason)
	if servedGone {
		message += " The version that the table was on has been overwritten or deleted, so do not trust its rows."
	}
	return message
}

// try offers a table one version.
func (p *pass) try(ctx context.Context, reg record.Registration, v record.Version) trial {
	t := trial{version: v}
	t.outcome = p.withSlot(ctx, claim{key: reg.TableKey, within: p.lock}, func(ctx context.Context, s *slot) (err error) {
		defer refusal.Recover(&err) // so that the table says that it is behind
		if !s.holds(reg.ID) {
			return nil
		}
		if s.holder.Version != reg.Version { // taking over finished an earlier move
			return errLookAgain
		}
		candidate, err := p.publish(ctx, s, followOffer(reg, v))
		if t.statements = s.statements; len(candidate.Report.Columns) > 0 && candidate.Report.Refusal() == nil {
			t.rowCount = &candidate.Report.RowCount
		}
		if err != nil {
			return err
		}
		p.count(func(o *Outcome) { o.Moved++ })
		if v.Number > reg.Version { // going back to an older version is no delay
			p.Metrics.Emit(metrics.FollowDelay, time.Since(v.SourceTime).Milliseconds())
		}
		return nil
	})
	return t
}

// holding returns the file's lock for one write, which commits each refusal's verdict and audit event, oldest version first.
func (p *pass) holding(ctx context.Context, reg record.Registration, refused []trial) *postgres.Lock {
	lock := p.lock
	for _, t := range slices.Backward(refused) {
		event := p.Audit.Begin(t.event(reg)).Fail(ctx, t.outcome)
		lock = lock.Recording(event).Judging(held(event, refusal.In(t.outcome), t.rowCount))
		p.count(func(o *Outcome) { o.Refused++ })
		p.Metrics.Emit(metrics.Refusals, 1)
	}
	return lock
}

// recordFailure notes a platform failure on the registration, with the final refusals before it, and leaves the version to be tried again.
func (p *pass) recordFailure(ctx context.Context, reg record.Registration, failed trial, refused []trial) {
	p.Audit.Record(ctx, failed.event(reg), failed.outcome)
	ctx, cancel := AfterFailure(ctx)
	defer cancel()
	progress, b := record.Progress{Refused: slices.Clone(reg.Progress.Refused)}, p.heldBulletin(reg, refused)
	refused = slices.DeleteFunc(refused, func(t trial) bool { return slices.Contains(progress.Refused, t.version.Number) })
	for _, t := range refused {
		progress.Refused = append(progress.Refused, t.version.Number)
	}
	message := heldBack(failed.version, refusal.Public(failed.outcome)+triedAgain, false)
	err := b.Commit(ctx, p.holding(ctx, reg, refused), func(lock *postgres.Lock) error { return lock.SetFollowError(ctx, reg.ID, message, progress) })
	if err != nil {
		p.Log.WarnContext(ctx, "follow error not recorded", "registration", reg.ID, "error", err)
	}
}

func (t trial) event(reg record.Registration) record.AuditEvent {
	event := auditEvent(record.ActionFollow, reg.Owner, reg)
	event.Version, event.Statements = t.version.Number, t.statements
	if t.version.Provenance.RepairFor == reg.ID {
		event.Repaired = files.ChangeSummary(t.version)
	}
	return event
}

func (p *pass) count(add func(*Outcome)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	add(&p.outcome)
}
