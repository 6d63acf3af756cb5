package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Written is the result of a write over a file.
type Written struct {
	Version      int      `json:"version" doc:"The version that the write made"`
	Bucket       string   `json:"bucket"`
	Key          string   `json:"key"`
	TableChanges []string `json:"table_changes" doc:"What the write did to each table over the file"`
}

// AddObject makes a key or a drop folder that is already in S3 one of the caller's files.
func (c Contents) AddObject(ctx context.Context, caller auth.Caller, at files.Location) (files.Description, error) {
	file, err := c.files.AddObject(ctx, caller, at)
	if err == nil {
		_, err = c.tables.Reconcile(ctx, file.ID, Hint{})
	}
	if err != nil {
		return files.Description{}, err
	}
	return c.files.Describe(ctx, caller, files.RefOf(file))
}

// ReserveFile adds a resource or an asset with the key of its first version. Nobody sees it until that has arrived.
func (c Contents) ReserveFile(ctx context.Context, caller auth.Caller, kind record.Kind, name string, content files.Content) (record.Arrival, error) {
	file, err := c.files.Add(ctx, caller, kind, name, content.ContentType)
	if err != nil {
		return record.Arrival{}, err
	}
	at, err := c.files.Expect(ctx, file, authored(caller, content).Provenance)
	if at.NewFile = true; err != nil {
		c.Abandon(ctx, at)
	}
	return at, err
}

// ReserveVersion reserves the key of a file's next version.
func (c Contents) ReserveVersion(ctx context.Context, caller auth.Caller, ref files.Ref, content files.Content) (record.Arrival, error) {
	file, err := c.files.ResolveWritable(ctx, caller, ref)
	if err != nil {
		return record.Arrival{}, err
	}
	return c.files.Expect(ctx, file, authored(caller, content).Provenance)
}

// Stage stores content at a reserved key, for Arrive to take up.
func (c Contents) Stage(ctx context.Context, caller auth.Caller, at record.Arrival, content files.Content) (record.Arrival, error) {
	return c.files.PutAt(ctx, at, authored(caller, content))
}

func authored(caller auth.Caller, content files.Content) files.Content {
	content.Provenance.Author = caller.Address
	return content
}

// Arrive makes a staged object a version through the same Reconcile as a plain S3 write, and returns once the
// file's tables have followed. A follow that fails is part of the report, not an error. Calling it again changes
// nothing more. After an error the write may yet land, until it is given to GiveUp.
//
// The audit event is written with the version, by whoever records that.
func (c Contents) Arrive(ctx context.Context, at record.Arrival) (Written, error) {
	if err := c.files.FinishCopy(ctx, at); err != nil {
		return Written{}, err
	}
	followErr := refusal.Catch(func() error {
		_, err := c.tables.Reconcile(ctx, at.FileID, Hint{})
		return err
	})
	reporting, cancel := AfterFailure(ctx)
	defer cancel()
	version, err := c.files.DB.VersionAt(reporting, at.FileID, at.Key)
	if errors.Is(err, postgres.ErrNotFound) {
		err = cmp.Or(followErr, files.NotFound()) // the file was deleted during the upload
	}
	if err != nil {
		return Written{}, err
	}
	if followErr != nil {
		c.log.WarnContext(ctx, "left for the sweeper", "file", record.Reference(at.Kind, at.FileID), "error", followErr)
	}
	return c.landed(ctx, at, version), nil
}

// GiveUp ends a write that met an error, so that its answer is true. One that has landed all the
// same is a success. Any other never lands, and its error is audited and returned.
func (c Contents) GiveUp(ctx context.Context, caller auth.Caller, at record.Arrival, cause error) (Written, error) {
	event := record.AuditEvent{Action: record.ActionFileWrite, Actor: caller.Address, File: record.Reference(at.Kind, at.FileID)}
	version, err := c.Withdraw(ctx, at)
	switch {
	case version.Number > 0:
		c.log.WarnContext(ctx, "write landed in spite of an error", "file", event.File, "error", cause)
		return c.landed(ctx, at, version), nil
	case err != nil && refusal.In(cause) == nil:
		cause = Unconfirmed(errors.Join(cause, err))
	}
	c.audit.Record(ctx, event, cause)
	return Written{}, cause
}

// Unconfirmed marks the error of a write that may have landed just before the database went out of reach.
func Unconfirmed(err error) error {
	return &refusal.Partial{Err: err, Note: "The database could not say whether the version had been stored by then. " +
		"Look at the file's versions first, unless you send it again with the same `Idempotency-Key`."}
}

// Withdraw is files.Withdraw, and also removes a file that was added for a write which did not land.
func (c Contents) Withdraw(ctx context.Context, at record.Arrival) (landed record.Version, err error) {
	if landed, err = c.files.Withdraw(ctx, at); err == nil && landed.Number == 0 && at.NewFile {
		c.remove(ctx, at)
	}
	return landed, err
}

// landed tidies up after a write that has become a version, and reports on the file's tables.
func (c Contents) landed(ctx context.Context, at record.Arrival, version record.Version) Written {
	fileID := at.FileID
	reporting, cancel := AfterFailure(ctx)
	defer cancel()
	c.log.InfoContext(ctx, string(record.ActionFileWrite), "actor", version.Provenance.Author, "file", record.Reference(at.Kind, fileID),
		"version", version.Number, "success", true)
	if at.StagedKey != "" {
		_ = c.files.Store.Delete(reporting, version.Bucket, at.StagedKey) // or else it goes when the upload expires
	}

	written := Written{Version: version.Number, Bucket: version.Bucket, Key: version.Key, TableChanges: []string{}}
	// The sentences come from the records, because the object's own S3 event may have moved the tables first.
	regs, err := c.files.DB.RegistrationsOver(reporting, fileID)
	if err != nil {
		c.log.WarnContext(ctx, "could not report on a file's tables", "file", record.Reference(at.Kind, fileID), "error", err)
		written.TableChanges = append(written.TableChanges, "The version is stored, but the tables over the file could not be looked at. Those that follow it will move by themselves.")
		return written
	}
	correction, _ := c.files.DB.Version(reporting, fileID, version.Number+1) // there is seldom one
	var connections []string
	for _, reg := range slices.Backward(regs) {
		sentence := tableChange(reg)
		if correction.Provenance.RepairOf == version.Number && correction.Provenance.RepairFor == reg.ID {
			sentence += " " + files.ChangeSummary(correction)
		}
		written.TableChanges = append(written.TableChanges, sentence)
		if reg.Version >= version.Number && !slices.Contains(connections, reg.Connection) {
			connections = append(connections, reg.Connection)
		}
	}
	for _, connection := range connections {
		written.TableChanges = append(written.TableChanges, c.tables.noticeLost(ctx, connection)...)
	}
	return written
}

// tableChange says where a table stands after a write over its file.
func tableChange(reg record.Listed) string {
	subject := fmt.Sprintf("%s on %s", viewOf(reg.TableKey), reg.Connection)
	_, reason := stateOf(reg)
	switch {
	case reason != "":
		return fmt.Sprintf("%s is behind this file, on version %d. %s", subject, reg.Version, reason)
	case !reg.Settings.Follow:
		return fmt.Sprintf("%s is pinned to version %d and is now behind this file; it stays there until it is moved.", subject, reg.Version)
	case reg.Version != reg.FileHead:
		return fmt.Sprintf("%s is behind this file, on version %d, and is still to be moved.", subject, reg.Version)
	case reg.Served.ColumnChanges != "":
		return fmt.Sprintf("%s now reads version %d. Its columns changed: %s.", subject, reg.Version, reg.Served.ColumnChanges)
	}
	return fmt.Sprintf("%s now reads version %d.", subject, reg.Version)
}
