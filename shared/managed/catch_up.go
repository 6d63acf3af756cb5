package managed

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/internal/admission"
	"github.com/tablemount/tablemount/shared/invocation"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// CatchUp loads a file's new versions, in order, into the tables that subscribe to it. A version that is at
// fault is recorded and skipped, and after any other refusal the subscription waits. An error is the platform's.
func (t *Tables) CatchUp(ctx context.Context, fileID string) error {
	if !t.takeChanges() {
		return nil
	}
	subscribers, err := t.db().SubscribersOf(ctx, fileID)
	if err != nil || len(subscribers) == 0 {
		return err
	}
	file, gone, err := t.subscribedFile(ctx, fileID)
	if err != nil {
		return err
	}
	var failures error
	var patience time.Duration
	if invocation.IsShared(ctx) {
		patience = t.config().Timing.PastALease()
	}
	for _, table := range subscribers {
		_, due := nextStep(*table.Subscription, file)
		switch {
		case gone:
		case isObstructed(*table.Subscription):
			if _, _, err := t.files().Store.Find(ctx, file.Bucket, file.Key); err != nil {
				continue
			}
		case !due || table.State == record.Archived:
			continue
		}
		err := t.withTable(ctx, table.ID, patience, func(ctx context.Context, s *session) error {
			switch sub := s.table.Subscription; {
			case sub == nil || sub.FileID != fileID:
				return nil
			case gone:
				return s.endSubscription(ctx)
			}
			return s.loadVersions(ctx, file)
		})
		if errors.Is(err, postgres.ErrBusy) { // with a long load, which a worker can wait for
			err = invocation.ErrShared
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func isObstructed(sub record.Subscription) bool {
	return sub.Waiting != nil && objectstore.MeansOutOfReach(sub.Waiting.Code)
}

// Obstruct has a file's subscriptions wait, because its bucket is out of reach. One that is busy is told the next time.
func (t *Tables) Obstruct(ctx context.Context, fileID string, cause *refusal.Refusal) error {
	if !t.takeChanges() {
		return nil
	}
	subscribers, err := t.db().SubscribersOf(ctx, fileID)
	for _, table := range subscribers {
		told := t.withTable(ctx, table.ID, postgres.NoWait, func(ctx context.Context, s *session) error {
			if sub := s.table.Subscription; sub == nil || sub.FileID != fileID {
				return nil
			}
			return s.wait(ctx, cause)
		})
		if !errors.Is(told, postgres.ErrBusy) {
			err = errors.Join(err, told)
		}
	}
	return err
}

func (s *session) endSubscription(ctx context.Context) error {
	sub := s.table.Subscription
	sub.Ended = true
	return s.attempting(ctx, record.AuditEvent{
		Action: record.ActionManagedEdit, Actor: sub.Author, File: record.Reference(sub.FileKind, sub.FileID), Detail: "the subscription ended with its file",
	}, func() error {
		return s.event.Commit(ctx, func(event record.AuditEvent) error { return s.tell(ctx, s.stopBulletin(), s.lock.Recording(event)) })
	})
}

// EndForgotten ends the subscriptions that were not told of their file's deletion. No sweep visits such a file.
func (t *Tables) EndForgotten(ctx context.Context) error {
	ids, err := t.db().ForgottenSubscribedFiles(ctx)
	for _, id := range ids {
		err = errors.Join(err, t.CatchUp(ctx, id))
	}
	return err
}

func (s *session) loadVersions(ctx context.Context, file record.File) error {
	if sub := s.table.Subscription; isObstructed(*sub) {
		sub.Waiting = nil
		b := s.bulletin(s.table).Recovery(record.News{Version: sub.After, Reason: "Its subscription can reach the bucket again."}, record.EventStopped)
		if err := s.tell(ctx, b, s.lock); err != nil {
			return err
		}
	}
	for {
		next, due := nextStep(*s.table.Subscription, file)
		if !due || s.table.State == record.Archived {
			return nil
		}
		author, err := s.mayLoad(ctx, s.table, file)
		if err == nil {
			err = s.take(ctx, author, file, next)
		}
		if refused := refusal.In(err); refused != nil {
			return s.wait(ctx, refused)
		}
		if err != nil {
			return err
		}
	}
}

func (s *session) wait(ctx context.Context, refused *refusal.Refusal) error {
	if err := s.reload(ctx, s.table.ID); err != nil {
		return err
	}
	sub, hold := s.table.Subscription, record.HoldFor(refused)
	if sub.Waiting != nil && sub.Waiting.Reason == hold.Reason {
		return nil
	}
	s.log().WarnContext(ctx, "subscription waits", "table", s.table.Name, "code", refused.Code)
	sub.Waiting = &hold
	return s.tell(ctx, s.stopBulletin(), s.lock)
}

// take loads or skips one version, and moves the subscription past it. A refusal means that it must wait.
func (s *session) take(ctx context.Context, author auth.Caller, file record.File, next step) error {
	v, err := s.db().Version(ctx, file.ID, next.version)
	if err != nil {
		return err
	}
	reading, err := s.readingOf(ctx, s.table, file)
	if err != nil {
		return err
	}
	// A holder that died may have loaded it without moving on.
	change, err := s.db().ChangeByKey(ctx, s.table.ID, next.key(file))
	if errors.Is(err, postgres.ErrNotFound) {
		change, err = s.loadOrSkip(ctx, author, resolved{file: file, version: v}, next, reading)
	}
	if err != nil {
		return err
	}
	var taken []record.Version
	if s.table.Subscription.Mode == record.Upsert && change.Entry.Skipped == nil {
		if taken, err = s.db().TakenSince(ctx, s.table.ID, file.ID, v); err != nil {
			return err
		}
	}
	sub := next.done(*s.table.Subscription, change.Entry, outranking(file, v, taken))
	if sub.Reading = &reading; change.Entry.Reading != nil {
		reading.Settled = change.Entry.Reading.Settled
	}
	if s.table.Subscription = &sub; change.Entry.Redundant { // the feed is alive, and has nothing new
		s.table.FreshAt = time.Now()
	}
	return s.tell(ctx, s.stepBulletin(change.Entry), s.lock, change)
}

// loadOrSkip returns the history's entry for a version. That of a skipped one is still to be saved.
func (s *session) loadOrSkip(ctx context.Context, author auth.Caller, from resolved, next step, reading record.Reading) (record.Change, error) {
	mode, v := s.table.Subscription.Mode, from.version
	change := record.Change{Key: next.key(from.file), Entry: record.ChangeEntry{
		Mode: mode, Author: author.Address, File: from.file.Reference(), Version: v.Number, ObjectKey: v.Key, Source: new(from.file.Source()),
	}}
	skipped := change
	skipped.ID, skipped.Done = record.NewID(), true
	if next.late == 0 {
		hold, err := s.passesOver(ctx, from)
		if err != nil {
			return change, err
		}
		if hold != nil {
			if skipped.Entry.Skipped = hold; hold.Code == codeSameBytes {
				skipped.Entry.Redundant, skipped.Entry.Reading = true, &reading
			}
			return skipped, nil
		}
	} else {
		change.Entry.Notes = []string{fmt.Sprintf("Loaded again, because version %d came late and is older.", next.late)}
	}

	var loaded record.Change
	err := s.mayBegin(ctx, files.ObjectOf(v))
	if err == nil {
		err = s.attempting(ctx, unasked(change.Entry, "by subscription"), func() (err error) {
			loaded, err = s.apply(ctx, author, change, func(ctx context.Context, change *record.Change) (commit, error) {
				return s.prepareLoad(ctx, change, from, WriteRequest{Mode: mode, unattended: true, replayed: next.late != 0})
			})
			return err
		})
	}
	refused := refusal.In(err)
	if refused == nil || !admission.Final(refused) {
		return loaded, err
	}
	skipped.Entry.Skipped = new(record.HoldFor(refused))
	return skipped, nil
}

// mayBegin finds what would stop a load before that is announced and audited, which would otherwise happen at each sweep.
func (s *session) mayBegin(ctx context.Context, o objectstore.Object) error {
	if waiting := s.table.Subscription.Waiting; waiting != nil && waiting.Code == refusal.CodeArchived {
		if _, err := s.files().Store.Check(ctx, o); objectstore.IsArchived(err) {
			return err
		}
	}
	return s.files().Afford(ctx, "load into "+s.table.ID, o, true)
}

// passesOver returns why the subscription has no need of a version, or nil.
func (s *session) passesOver(ctx context.Context, from resolved) (*record.Hold, error) {
	v, key := from.version, keyOf(from.file, from.version)
	if s.table.Subscription.Mode == record.Replace { // the table has only the version that it took last
		key = ""
		taken, err := s.db().TakenSince(ctx, s.table.ID, from.file.ID, v)
		if newer := outranking(from.file, v, taken); len(newer) > 0 {
			return &record.Hold{Code: codeSuperseded, Reason: fmt.Sprintf("The table has loaded version %d, which is newer.", newer[len(newer)-1])}, nil
		} else if err != nil {
			return nil, err
		}
	}
	last, err := s.db().LastTaken(ctx, s.table.ID, from.file.ID, v.Number, key)
	if err != nil && !errors.Is(err, postgres.ErrNotFound) {
		return nil, err
	}
	if s.table.Subscription.Mode == record.Replace && last.Number != 0 {
		if stands, err := s.isLastLoad(ctx, from.file, last); err != nil || !stands {
			return needless(v, record.Version{}), err
		}
	}
	return needless(v, last), nil
}

// isLastLoad reports whether the table's last change made its rows those of a version.
func (s *session) isLastLoad(ctx context.Context, file record.File, v record.Version) (bool, error) {
	id, err := s.db().LastChangeID(ctx, s.table.ID)
	if err != nil || id == "" {
		return false, err
	}
	last, err := s.db().Change(ctx, s.table.ID, id)
	return last.Entry.Mode == record.Replace && last.Entry.File == file.Reference() && last.Entry.Version == v.Number, err
}
