package managed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/admission"
	"github.com/tablemount/tablemount/shared/internal/idempotency"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// WriteRequest changes a table's rows.
type WriteRequest struct {
	Mode      record.Mode      `json:"mode,omitempty" enum:"append,replace,upsert,delete" doc:"append unless given. Only administrators replace and delete"`
	Reference string           `json:"reference,omitempty" doc:"The file to load"`
	Version   int              `json:"version,omitempty" minimum:"0" doc:"The version to load, instead of the current one"`
	Accept    bool             `json:"accept,omitempty" doc:"Load a file that has none of the table's columns or, as its owner or a maintainer, one that fails a check, this once"`
	Widen     bool             `json:"widen,omitempty" doc:"Let text turn a typed column into VARCHAR"`
	Columns   []ColumnChoice   `json:"columns,omitempty" doc:"Choices for new columns, and wider types for existing ones"`
	Options   report.Overrides `json:"options,omitzero" doc:"How to read the file. Left out, as the table has read that file so far"`
	Tidy      *bool            `json:"tidy,omitempty" doc:"Read what a report has dressed up: null markers, currency, percentages, yes and no, zoned times, two-digit years and =\"007\". Left out, as the table has read that file so far"`
	Where     []Condition      `json:"where,omitempty" doc:"For delete: the rows that meet every condition"`
	IfChange  string           `json:"if_change,omitempty" doc:"Refuse, with 409, unless this is still the table's last change, as a preview gives it"`
	// Accepted is the file's version when the work was accepted, or files.Current for whichever it is on now.
	Accepted int `json:"-"`

	// unattended marks a subscription's load, whose answer nobody reads.
	unattended bool
	// replayed marks a version that the table has taken, and loads again to keep their order.
	replayed bool
}

// MayWrite runs the checks of Write that need neither the file's content nor the engine.
func (t *Tables) MayWrite(ctx context.Context, caller auth.Caller, id string, req WriteRequest) (record.ManagedTable, error) {
	table, err := t.find(ctx, caller, id)
	mode := cmp.Or(req.Mode, record.Append)
	switch {
	case err != nil:
		return table, err
	case !slices.Contains([]record.Mode{record.Append, record.Replace, record.Upsert, record.Delete}, mode):
		return table, refusal.Invalid("The mode is append, replace, upsert or delete, not %q.", mode)
	case (mode == record.Replace || mode == record.Delete) && !caller.Admin:
		return table, caller.RequireAdmin()
	case (mode == record.Delete) != (len(req.Where) > 0) || (mode == record.Delete) != (req.Reference == ""):
		return table, refusal.Invalid("A delete takes at least one condition in where, and any other write a reference.")
	case mode == record.Delete && req.Version != 0:
		return table, refusal.Invalid("A delete reads no file, so it takes no version.")
	}
	return table, nil
}

// Write changes a table's rows in one commit, or not at all. A key that was used before
// returns the first result and changes nothing.
func (t *Tables) Write(ctx context.Context, caller auth.Caller, id string, req WriteRequest, key string) (entry Entry, err error) {
	req.Mode = cmp.Or(req.Mode, record.Append)
	table, denied := t.MayWrite(ctx, caller, id, req)
	var from resolved
	if denied == nil && req.Mode != record.Delete {
		from = t.resolve(ctx, caller, req.Reference, cmp.Or(req.Version, req.Accepted))
	}
	event := record.AuditEvent{Action: record.ActionManagedWrite, Actor: caller.Address, File: req.Reference, Detail: string(req.Mode)}
	change := record.Change{Key: callersKey(caller, key), Fingerprint: idempotency.Fingerprint(req), Entry: record.ChangeEntry{Mode: req.Mode, Author: caller.Address, File: req.Reference}}
	err = t.audited(ctx, event, table, denied, func(ctx context.Context, s *session) error {
		change, err = s.apply(ctx, caller, change, func(ctx context.Context, change *record.Change) (commit, error) {
			if err := s.requireUnchanged(ctx, req.IfChange); err != nil {
				return commit{}, err
			}
			if req.Mode == record.Delete {
				return s.prepareDelete(ctx, change, req.Where)
			}
			return s.prepareLoad(ctx, change, from, req)
		})
		return err
	})
	return entryOf(change), err
}

// callersKey keeps one caller's keys apart from another's, and from the subscriptions'.
func callersKey(caller auth.Caller, key string) string {
	return "caller:" + idempotency.Fingerprint([]string{caller.Address, cmp.Or(key, record.NewID())})
}

// resolved is the version to load. Its error matters only if the write is not a repeat of one that is done.
type resolved struct {
	file    record.File
	version record.Version
	err     error
}

// resolve finds a version of one of the caller's files. Call it before taking a
// table's lock: catching up with S3 may load that version into the table by subscription.
func (t *Tables) resolve(ctx context.Context, caller auth.Caller, reference string, number int) (o resolved) {
	ref, err := files.ParseRef(reference)
	if o.err = err; err == nil {
		o.file, o.version, o.err = t.uses().Contents.Version(ctx, caller, ref, number)
	}
	return o
}

func requireKey(table record.ManagedTable, mode record.Mode) error {
	if mode == record.Upsert && len(table.PrimaryKey) == 0 {
		return refusal.New(refusal.BadFile, admission.CodeNoKey, fmt.Sprintf("%s has no primary key to match rows by.", table.Name), "Give it one, or append.")
	}
	return nil
}

// prepareLoad inspects, stages and checks a file, and returns the one statement that loads it.
func (s *session) prepareLoad(ctx context.Context, change *record.Change, from resolved, req WriteRequest) (commit, error) {
	if err := requireKey(s.table, req.Mode); err != nil {
		return commit{}, err
	}
	l, err := s.newLoad(ctx, s.table, from, req)
	if err != nil {
		return commit{}, err
	}
	candidate, staged, err := s.stage(ctx, *change, l)
	if err != nil {
		return commit{}, err
	}
	e := l.evolution
	if err := s.fitter().fit(ctx, e, staged, trino.RowsOf(s.data())); err != nil {
		return commit{}, err
	}
	change.Entry.Version, change.Entry.Rows, change.Entry.Reading = from.version.Number, e.typed.RowCount, l.nextReading(candidate)
	change.Entry.Source, change.Entry.Waived = new(from.file.Source()), candidate.Failed.Told(false)
	undone, err := s.undoneNotes(ctx, from, req)
	if err != nil {
		return commit{}, err
	}
	change.Entry.Notes = slices.Concat(change.Entry.Notes, undone, l.notes, candidate.Report.Notes)
	return s.loading(ctx, change, e, staged, req.Mode)
}

// undoneNotes tells a caller whose upsert goes over the rows of newer versions. A subscription loads those again by itself.
func (s *session) undoneNotes(ctx context.Context, from resolved, req WriteRequest) ([]string, error) {
	if req.Mode != record.Upsert || req.unattended {
		return nil, nil
	}
	taken, err := s.db().TakenSince(ctx, s.table.ID, from.file.ID, from.version)
	newer := outranking(from.file, from.version, taken)
	if len(newer) == 0 {
		return nil, err
	}
	return []string{fmt.Sprintf("The table had loaded newer versions of the file, and the rows that they share with version %d now have its older values. "+
		"To bring theirs back, upsert these versions again, in this order: %s.", from.version.Number, strings.Trim(fmt.Sprint(newer), "[]"))}, nil
}
