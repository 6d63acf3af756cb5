package managed

import (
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
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/trino"
)

// commit is what a change does to the Iceberg table, once every check has passed.
type commit struct {
	// columns are the table's afterwards.
	columns []record.ManagedColumn
	// inPlace adds and widens the columns first, for a statement that does not rewrite the table.
	inPlace bool
	// statement writes all the rows in one Iceberg commit. A rename has none.
	statement string
	// replacement are the rows of a statement that rewrites the table.
	replacement trino.Rows
	// draft is an external engine's commit, which needs no statement.
	draft *lake.Draft
}

// preparation stages and checks a change without touching the table.
type preparation func(context.Context, *record.Change) (commit, error)

// apply makes a writer's change once for its key, within an audited attempt. It announces the change, prepares it and commits it.
func (s *session) apply(ctx context.Context, writer auth.Caller, change record.Change, prepare preparation) (record.Change, error) {
	earlier, err := s.db().ChangeByKey(ctx, s.table.ID, change.Key)
	switch {
	case err == nil && earlier.Fingerprint != change.Fingerprint:
		return earlier, idempotency.Reused("to this table")
	case err == nil:
		s.repeats(earlier)
		return earlier, nil
	case !errors.Is(err, postgres.ErrNotFound):
		return earlier, err
	case s.table.State == record.Archived:
		return change, archived(refusal.Conflict, s.table)
	}
	if err := mayChange(s.table, change.Entry.Mode, s.maskedFrom(writer, s.table.Columns)); err != nil {
		return change, err
	}

	s.begin(writer, &change)
	if err = s.save(ctx, change); err == nil {
		err = s.attempt(ctx, &change, prepare)
	}
	return s.outcome(ctx, change, err)
}

// begin readies a change to be announced.
func (s *session) begin(writer auth.Caller, change *record.Change) {
	s.writer, change.ID, change.Intent.Event = writer, record.NewID(), new(s.event.AuditEvent)
	change.Entry.Drops = len(s.table.DroppedColumns)
}

// outcome returns a change as it was recorded. After a failure the engine says whether it happened.
func (s *session) outcome(ctx context.Context, change record.Change, failure error) (record.Change, error) {
	if failure == nil {
		return s.db().ChangeByKey(ctx, s.table.ID, change.Key)
	}
	ctx, cancel := registry.AfterFailure(ctx)
	defer cancel()
	if left := s.takeOver(ctx, s.table.ID); left != nil && !isNotFound(left) {
		s.leave(ctx, left)
		if change.Entry.Columns != nil && change.Key != postgres.CreationKey { // it reached the table, and only a creation is then undone
			failure = &refusal.Partial{Err: failure, Note: "The change may have landed. Sending it again with the same `Idempotency-Key` is safe; " +
				"otherwise repeat it only if the table's history does not have it after the next sweep."}
		}
	}
	done, err := s.db().ChangeByKey(ctx, s.table.ID, change.Key)
	if err != nil {
		return change, failure
	}
	s.event.ID = done.ID // stored with the change, even if the answer to that write was lost
	return done, nil
}

func (s *session) attempt(ctx context.Context, change *record.Change, prepare preparation) error {
	c, err := prepare(ctx, change)
	if err != nil {
		return err
	}
	if c.draft != nil {
		return s.commitDraft(ctx, change, c)
	}
	if err := s.requireRoomForView(ctx, c.columns); err != nil {
		return err
	}
	if err := s.readBase(ctx, change, &c); err != nil {
		return refusal.At(refusal.StageCatalog, err)
	}
	if err := s.announceColumns(ctx, change, c); err != nil {
		return err
	}
	if err := s.reachTable(ctx, change, c); err != nil {
		return refusal.At(refusal.StageCatalog, err)
	}
	return s.finish(ctx, *change)
}

// readBase notes the Iceberg table's last write, by which an interrupted change is judged, and words a rewrite to fit that table.
func (s *session) readBase(ctx context.Context, change *record.Change, c *commit) error {
	base, exists, err := s.engine.LastWrite(ctx, s.data())
	if err != nil {
		return err
	}
	if isNew := len(s.table.Columns) == 0; isNew {
		if exists {
			return foreign(s.data())
		}
		if _, err := s.requireNameFree(ctx); err != nil {
			return err
		}
	}
	change.Intent.Base = base
	if c.replacement == "" {
		return nil
	}
	s.table.StampedPolicy = "" // a rewrite drops the table's properties
	c.statement, err = s.engine.ReplaceIceberg(ctx, s.data(), c.replacement)
	return err
}

// announceColumns records the columns to come. From then on, the change may have reached the table.
func (s *session) announceColumns(ctx context.Context, change *record.Change, c commit) error {
	change.Entry.Columns, change.Intent.InPlace = c.columns, c.inPlace
	if dropped := change.Entry.Dropped; dropped != nil {
		change.Entry.SchemaChanges = []string{fmt.Sprintf("Dropped %s.", dropped.Name)}
	} else {
		change.Entry.SchemaChanges = schemaChanges(s.table.Columns, c.columns)
	}
	return s.save(ctx, *change)
}

// reachTable runs the commit's statements, and notes the snapshot that they leave.
func (s *session) reachTable(ctx context.Context, change *record.Change, c commit) (err error) {
	if c.inPlace {
		if err := s.alter(ctx, *change, c.columns); err != nil {
			return err
		}
	}
	if c.statement != "" {
		if err := s.create(ctx, refusal.StageLoad, s.data(), trino.Marked(c.statement, change.ID)); err != nil {
			return trino.OrUnloadable(err)
		}
	}
	change.Entry.Snapshot, _, err = s.engine.LastWrite(ctx, s.data())
	return err
}

// alter gives the Iceberg table the columns, by statements that can all be repeated.
func (s *session) alter(ctx context.Context, change record.Change, columns []record.ManagedColumn) error {
	for i, c := range columns {
		var statement string
		switch {
		case i >= len(s.table.Columns):
			statement = trino.AddColumn(s.data(), c.Name, c.Type)
		case c.Name != s.table.Columns[i].Name:
			statement = trino.RenameColumn(s.data(), s.table.Columns[i].Name, c.Name)
		case c.Type != s.table.Columns[i].Type:
			statement = trino.SetColumnType(s.data(), c.Name, c.Type)
		default:
			continue
		}
		if err := s.exec(ctx, refusal.StageLoad, trino.Marked(statement, change.ID)); err != nil {
			return err
		}
	}
	return nil
}

// adoptColumns gives the table's record the columns of a change, and carries its key and its checks over to them.
func (s *session) adoptColumns(entry record.ChangeEntry) {
	if dropped := entry.Dropped; dropped != nil {
		s.table.Columns = slices.Delete(s.table.Columns, dropped.Position, dropped.Position+1)
		s.table.DroppedColumns = append(s.table.DroppedColumns, *dropped)
	}
	for i, was := range s.table.Columns {
		if at := slices.Index(s.table.PrimaryKey, was.Name); at >= 0 && was.Name != entry.Columns[i].Name {
			s.table.PrimaryKey[at] = entry.Columns[i].Name
		}
	}
	s.table.Watch.Checks = following(s.table, entry.Columns)
	s.table.Columns = entry.Columns
}

// finish records a change that the Iceberg table has taken.
func (s *session) finish(ctx context.Context, change record.Change) error {
	s.adoptColumns(change.Entry)
	s.table.Unmade = false
	s.table.Untidy++
	if delivers(change.Entry) {
		s.table.FreshAt = time.Now()
	}
	if s.table.State == record.Pending {
		s.table.State = record.Active
	}
	if err := s.publish(ctx); err != nil {
		return err
	}
	s.leave(ctx, s.dropStagingTable(ctx, change))
	if err := s.deleteStagingCopy(ctx, change); err != nil {
		return err
	}
	if sub := s.table.Subscription; sub != nil && mends(change.Entry, *sub) {
		sub.Error = ""
	}
	change.Done = true
	if err := s.concludeChange(ctx, change); err != nil {
		return err
	}
	s.leave(ctx, s.stamp(ctx))
	return nil
}

// leave logs the failure of a step that the sweep does again, and that the caller's answer does not depend on.
func (s *session) leave(ctx context.Context, err error) {
	if err != nil {
		s.log().WarnContext(ctx, "left for the sweeper", "table", s.table.Name, "error", err)
	}
}

func schemaChanges(before, after []record.ManagedColumn) (sentences []string) {
	for i, c := range after {
		switch {
		case i >= len(before):
			sentences = append(sentences, fmt.Sprintf("Added %s as %s.", c.Name, c.Type))
		case c.Name != before[i].Name:
			sentences = append(sentences, fmt.Sprintf("Renamed %s to %s.", before[i].Name, c.Name))
		case c.Type != before[i].Type:
			sentences = append(sentences, fmt.Sprintf("Widened %s from %s to %s.", c.Name, before[i].Type, c.Type))
		}
	}
	return sentences
}
