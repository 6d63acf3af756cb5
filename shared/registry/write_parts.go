package registry

import (
	"context"
	"slices"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
)

// ChangeParts changes an uploaded folder. Unless more changes are to come, it returns once its tables have followed.
func (c Contents) ChangeParts(ctx context.Context, caller auth.Caller, ref files.Ref, changes files.PartChanges) (written Written, err error) {
	attempt := c.audit.Begin(record.AuditEvent{Action: record.ActionFileWrite, Actor: caller.Address, File: ref.String(), Detail: changes.String()})
	file, err := c.files.ResolveFolder(ctx, caller, ref)
	if err == nil {
		err = c.tables.withFile(ctx, file.ID, 0, func(ctx context.Context, lock *postgres.Lock) (err error) {
			if file, err = c.files.ResolveFolder(ctx, caller, ref); err == nil { // it may have been deleted meanwhile
				err = c.files.ChangeParts(ctx, lock, file, changes, attempt.Commit)
			}
			return err
		})
	}
	if err != nil || len(changes.Put)+len(changes.Remove) > 0 {
		attempt.End(ctx, err)
	}
	written = Written{Version: file.Head, Bucket: file.Bucket, Key: file.Key, TableChanges: []string{}}
	if err != nil || changes.More {
		return written, err
	}
	if _, err := c.tables.Reconcile(ctx, file.ID, Hint{}); err != nil {
		return written, err
	}
	if file, err = c.files.ResolveFolder(ctx, caller, ref); err != nil {
		return written, err
	}
	regs, err := c.files.DB.RegistrationsOver(ctx, file.ID)
	written.Version = file.Head
	for _, reg := range slices.Backward(regs) {
		written.TableChanges = append(written.TableChanges, tableChange(reg))
	}
	return written, err
}
