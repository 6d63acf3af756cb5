package managed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/internal/idempotency"
	"github.com/tablemount/tablemount/shared/lake"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// commitPatience outlasts another engine's commit. A load of ours takes longer, and would make this one stale anyway.
const commitPatience = 2 * time.Second

// CommitForEngine applies an engine's snapshots if the table's policy allows what they do, and returns the table as it then is.
// A proposal that is sent again changes nothing more.
func (t *Tables) CommitForEngine(ctx context.Context, engine auth.Engine, id Identifier, proposal lake.Proposal) (lake.Table, error) {
	caller := engine.Caller()
	table, denied := t.reach(ctx, engine, id)
	event := record.AuditEvent{Action: record.ActionManagedWrite, Actor: caller.Address, Detail: "commit by the engine token " + engine.Token.ID}
	change := record.Change{
		Key:   callersKey(caller, "commit "+idempotency.Fingerprint(proposal)),
		Entry: record.ChangeEntry{Mode: record.Append, Author: caller.Address, EngineToken: engine.Token.ID},
	}
	err := t.auditedWithin(ctx, commitPatience, event, table, denied, func(ctx context.Context, s *session) error {
		// One that has landed is acknowledged, whatever the policy has become since.
		done, err := t.db().ChangeByKey(ctx, table.ID, change.Key)
		if err == nil {
			s.repeats(done)
		}
		if !errors.Is(err, postgres.ErrNotFound) {
			return err
		}
		// A mask may have been put on while this waited for the lock.
		if err := cmp.Or(t.requireUnmasked(caller, s.table), t.mayAdd(s.table)); err != nil {
			return err
		}
		_, err = s.apply(ctx, caller, change, func(ctx context.Context, change *record.Change) (commit, error) {
			return s.prepareProposal(ctx, change, caller, proposal)
		})
		return err
	})
	if errors.Is(err, postgres.ErrBusy) {
		err = t.outcomeWhileBusy(ctx, table.ID, change.Key, err)
	}
	if err != nil {
		return lake.Table{}, err
	}
	return t.Lake.Load(ctx, table.Name)
}

// outcomeWhileBusy answers a commit that could not get the table's lock. A conflict promises that nothing
// changed, so it is not the answer to the repeat of a commit that has landed or still may.
func (t *Tables) outcomeWhileBusy(ctx context.Context, tableID, key string, busy error) error {
	underWay, err := t.db().ChangesUnderWay(ctx, tableID)
	if err != nil || slices.ContainsFunc(underWay, func(c record.Change) bool { return c.Key == key }) {
		return cmp.Or(err, busy)
	}
	if _, err = t.db().ChangeByKey(ctx, tableID, key); errors.Is(err, postgres.ErrNotFound) {
		return lake.Conflict("Another change to the table is under way.")
	}
	return err
}

func (s *session) prepareProposal(ctx context.Context, change *record.Change, caller auth.Caller, proposal lake.Proposal) (commit, error) {
	cfg := s.config()
	terms := lake.Terms{OnRemoval: mayRemove(caller, s.table), MostFiles: cfg.Managed.Engines.MostCommitFiles(), Limits: cfg.Limits.Limits}
	for _, c := range s.table.Columns {
		if required(s.table, c) {
			terms.Required = append(terms.Required, c.Name)
		}
	}
	current, err := s.Lake.Load(ctx, s.table.Name)
	if err != nil {
		return commit{}, err
	}
	draft, err := current.Review(ctx, proposal, terms)
	if err != nil {
		return commit{}, err
	}
	entry := &change.Entry
	entry.Snapshot, entry.Rows = draft.Snapshot, draft.AddedRows
	switch {
	case draft.Removes && draft.AddedRows == 0:
		entry.Mode, entry.Rows = record.Delete, draft.RemovedRows
	case draft.Removes:
		entry.Mode = record.Overwrite
		entry.Notes = []string{fmt.Sprintf("Rows written: %d, in place of %d. A file that was rewritten counts whole.", draft.AddedRows, draft.RemovedRows)}
	}
	return commit{columns: s.table.Columns, draft: &draft}, nil
}

// commitDraft announces an engine's snapshot, and swaps the table onto it.
func (s *session) commitDraft(ctx context.Context, change *record.Change, c commit) error {
	change.Entry.Columns = c.columns
	if err := s.save(ctx, *change); err != nil {
		return err
	}
	if err := c.draft.Commit(ctx); err != nil {
		return err
	}
	return s.finish(ctx, *change)
}

// draftLanded reports whether an interrupted commit by an engine happened. Its holder may only be
// paused, so the table is first moved on, after which that holder's swap can no longer succeed.
func (s *session) draftLanded(ctx context.Context, change record.Change) (bool, error) {
	if s.Lake != nil {
		if err := s.restamp(ctx); err != nil {
			return false, err
		}
	}
	landed, err := s.engine.HasSnapshot(ctx, s.data(), change.Entry.Snapshot)
	return landed, refusal.At(refusal.StageCatalog, err)
}
