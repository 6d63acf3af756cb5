package managed

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// SubscriptionChoice has a table load each version of a file that arrives from now on.
type SubscriptionChoice struct {
	Reference string      `json:"reference" doc:"A file or a drop folder; empty ends the subscription"`
	Mode      record.Mode `json:"mode,omitempty" enum:"append,upsert" doc:"append unless given"`
}

func (s *session) subscribe(ctx context.Context, caller auth.Caller, choice *SubscriptionChoice) error {
	if choice == nil {
		return nil
	}
	if choice.Reference == "" {
		s.table.Subscription = nil
		return nil
	}
	mode := cmp.Or(choice.Mode, record.Append)
	if mode != record.Append && (mode != record.Upsert || len(s.table.PrimaryKey) == 0) {
		return refusal.Invalid("A subscription's mode is append, or upsert for a table with a primary key.")
	}
	ref, err := files.ParseRef(choice.Reference)
	if err != nil {
		return err
	}
	file, err := s.files().ResolveReadable(ctx, caller, ref)
	if err != nil {
		return err
	}
	next := record.Subscription{FileID: file.ID, FileKind: file.Kind, Mode: mode, Author: caller.Address, After: file.LastNumber}
	if was := s.table.Subscription; was != nil && was.FileID == file.ID {
		next.After = was.After // nothing that is still to be loaded is skipped
	}
	s.table.Subscription = &next
	return nil
}

// CatchUp loads a file's new versions, in order, into the tables that subscribe to it. An
// archived table waits. A version that is refused is noted and passed over; an error is the platform's.
func (t *Tables) CatchUp(ctx context.Context, fileID string) error {
	if !t.takeChanges() {
		return nil
	}
	subscribers, err := t.db().SubscribersOf(ctx, fileID)
	if err != nil || len(subscribers) == 0 {
		return err
	}
	file, err := t.db().File(ctx, fileID)
	gone := errors.Is(err, postgres.ErrNotFound) || file.Deleted
	if err != nil && !gone {
		return err
	}
	var failures error
	for _, table := range subscribers {
		if gone || (table.State != record.Archived && table.Subscription.After < file.LastNumber) {
			failures = errors.Join(failures, t.withTable(ctx, table.ID, 0, func(ctx context.Context, s *session) error {
				switch sub := s.table.Subscription; {
				case sub == nil || sub.FileID != fileID:
					return nil
				case gone:
					s.table.Subscription = nil
					return s.save(ctx)
				}
				return s.loadVersions(ctx, file)
			}))
		}
	}
	return failures
}

func (s *session) loadVersions(ctx context.Context, file record.File) error {
	for s.table.State != record.Archived && s.table.Subscription.After < file.LastNumber {
		sub := *s.table.Subscription
		v, err := s.db().Version(ctx, file.ID, sub.After+1)
		if err != nil {
			return err
		}
		if v.Provenance.RepairOf == 0 { // a repair holds the rows of its original, which loaded as it was
			err = s.loadVersion(ctx, file, v, sub)
		}
		if refused := refusal.In(err); refused != nil {
			// Every member sees this, and the whole refusal may quote values that are masked for some.
			sub.Error = fmt.Sprintf("Version %d was not loaded (%s). Write the file to the table yourself to see why.", v.Number, refused.Code)
		} else if err != nil {
			return err
		}
		sub.After, s.table.Subscription = v.Number, &sub
		if err := s.save(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) loadVersion(ctx context.Context, file record.File, v record.Version, sub record.Subscription) error {
	change := record.Change{
		Key:   fmt.Sprintf("subscription:%s:%d", file.ID, v.Number),
		Entry: record.ChangeEntry{Mode: sub.Mode, Author: sub.Author, File: file.Reference()},
	}
	change.Entry.Version = v.Number
	return s.attempting(ctx, unasked(change.Entry, "by subscription"), func() error {
		_, err := s.apply(ctx, auth.Caller{Address: sub.Author}, change, func(ctx context.Context, change *record.Change) (commit, error) {
			return s.prepareLoad(ctx, change, resolved{file: file, version: v}, WriteRequest{Mode: sub.Mode})
		})
		return err
	})
}
