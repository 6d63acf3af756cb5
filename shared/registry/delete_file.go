package registry

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// DeleteFile deletes a file with all its versions, and drops every table over it, whoever registered them.
// It succeeds only when all that is done. Otherwise the file stays hidden, and another call or a sweep does the rest.
// An object is only forgotten: nothing is deleted from somebody else's bucket.
func (c Contents) DeleteFile(ctx context.Context, caller auth.Caller, ref files.Ref) error {
	attempt := c.audit.Begin(record.AuditEvent{Action: record.ActionFileDelete, Actor: caller.Address, File: ref.String()})
	file, err := c.files.ResolveDeletable(ctx, caller, ref)
	if err == nil && file.Deleted {
		return c.finishDeleting(ctx, ref)
	}
	if err == nil {
		err = attempt.Commit(ctx, func(event record.AuditEvent) error {
			event.ID = file.ID // calls that race delete the file once, and so store one event
			return c.files.DB.Recording(event).MarkFileDeleted(ctx, file.ID)
		})
	}
	if attempt.End(ctx, err); err != nil {
		return err
	}
	return c.finishDeleting(ctx, ref)
}

// finishDeleting returns nil once a file that is marked as deleted has been forgotten, which is the last step.
func (c Contents) finishDeleting(ctx context.Context, ref files.Ref) error {
	_, failure := c.tables.Reconcile(ctx, ref.ID, Hint{})
	ctx, cancel := AfterFailure(ctx)
	defer cancel()
	_, err := c.files.DB.File(ctx, ref.ID)
	if errors.Is(err, postgres.ErrNotFound) {
		if failure != nil {
			c.log.WarnContext(ctx, "left for the sweeper", "file", ref.String(), "error", failure)
		}
		return nil
	}
	regs, listErr := c.files.DB.RegistrationsOver(ctx, ref.ID)
	tables := make([]string, len(regs))
	for i, reg := range regs {
		tables[i] = fmt.Sprintf("%s on %s", viewOf(reg.TableKey), reg.Connection)
	}
	left := "some of what is stored for it remains"
	if len(tables) > 0 {
		left = "these tables remain: " + strings.Join(tables, ", ")
	}
	if failure = errors.Join(failure, err, listErr); failure == nil {
		return refusal.New(refusal.Conflict, "tables_remain", fmt.Sprintf("The file is deleted, but %s. Their connection takes no changes.", left),
			fmt.Sprintf("Once an administrator has made it writable, delete %s again or wait for a sweep.", ref))
	}
	return &refusal.Partial{Err: failure, Note: fmt.Sprintf("The file is no longer listed, but %s. Deleting %s again finishes the job, and so does a sweep.", left, ref)}
}

// Abandon removes a reserved file whose id the caller will never learn.
func (c Contents) Abandon(ctx context.Context, reserved record.Arrival) {
	_, _ = c.files.Withdraw(ctx, reserved) // which holds even if the database is out of reach
	c.remove(ctx, reserved)
}

func (c Contents) remove(ctx context.Context, reserved record.Arrival) {
	ctx, cancel := AfterFailure(ctx)
	defer cancel()
	err := c.files.DB.MarkFileDeleted(ctx, reserved.FileID)
	if err == nil {
		_, err = c.tables.Reconcile(ctx, reserved.FileID, Hint{})
	}
	if err != nil {
		c.log.WarnContext(ctx, "left for the sweeper", "file", record.Reference(reserved.Kind, reserved.FileID), "error", err)
	}
}
