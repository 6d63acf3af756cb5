package registry

import (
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

// CreateFile stores a new resource or asset.
func (c Contents) CreateFile(ctx context.Context, caller auth.Caller, kind record.Kind, name string, content files.Content) (files.Description, error) {
	file, err := c.files.Add(ctx, caller, kind, name, content.ContentType)
	if err != nil {
		return files.Description{}, err
	}
	arrival, err := c.stage(ctx, caller, file, content)
	if err == nil {
		_, err = c.Arrive(ctx, caller, arrival)
	}
	if err != nil {
		// The caller never learns the id, so whatever was stored would be out of their sight.
		ctx, cancel := AfterFailure(ctx)
		defer cancel()
		if err := c.deleteFile(ctx, file); err != nil {
			c.log.WarnContext(ctx, "left for the sweeper", "file", file.Reference(), "error", err)
		}
		return files.Description{}, err
	}
	return c.files.Describe(ctx, caller, files.RefOf(file))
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

// StageVersion stores the bytes of a new version, for Arrive to take up.
func (c Contents) StageVersion(ctx context.Context, caller auth.Caller, ref files.Ref, content files.Content) (record.Arrival, error) {
	file, err := c.files.ResolveWritable(ctx, caller, ref)
	if err != nil {
		return record.Arrival{}, err
	}
	return c.stage(ctx, caller, file, content)
}

func (c Contents) stage(ctx context.Context, caller auth.Caller, file record.File, content files.Content) (record.Arrival, error) {
	content.Provenance.Author = caller.Address
	arrival, err := c.files.Put(ctx, file, content)
	if err != nil {
		c.audit.Record(ctx, record.AuditEvent{Action: record.ActionFileWrite, Actor: caller.Address, File: file.Reference()}, err)
	}
	return arrival, err
}

// Arrive makes a staged object a version through the same Reconcile as a plain S3 write, and returns
// once the file's tables have followed. Calling it again changes nothing more.
func (c Contents) Arrive(ctx context.Context, caller auth.Caller, arrival record.Arrival) (written Written, err error) {
	event := record.AuditEvent{Action: record.ActionFileWrite, Actor: caller.Address, File: record.Reference(arrival.Kind, arrival.FileID)}
	if err = c.files.FinishCopy(ctx, arrival); err == nil {
		written, err = c.arrive(ctx, arrival.FileID, arrival.Key)
	}
	event.Version = written.Version
	c.audit.Record(ctx, event, err)
	return written, err
}

// arrive records the object at key as a version and reports on the file's tables.
// A follow that fails is part of the report, not an error.
func (c Contents) arrive(ctx context.Context, fileID, key string) (Written, error) {
	_, followErr := c.tables.Reconcile(ctx, fileID, Hint{})
	reporting, cancel := AfterFailure(ctx)
	defer cancel()
	version, err := c.files.DB.VersionAt(reporting, fileID, key)
	switch {
	case errors.Is(err, postgres.ErrNotFound) && followErr != nil:
		return Written{}, followErr
	case errors.Is(err, postgres.ErrNotFound): // the file was deleted during the upload
		if err := c.files.Store.Delete(reporting, c.files.Config.Storage.Bucket, key); err != nil {
			return Written{}, refusal.At(refusal.StageWriteFile, err)
		}
		return Written{}, files.NotFound()
	case err != nil:
		return Written{}, err
	}

	// The sentences come from the records, because the object's own S3 event may have moved the tables first.
	regs, err := c.files.DB.RegistrationsOver(reporting, fileID)
	if err != nil {
		return Written{}, err
	}
	written := Written{Version: version.Number, Bucket: version.Bucket, Key: version.Key, TableChanges: []string{}}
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
	return written, nil
}

// tableChange says where a table stands after a write over its file.
func tableChange(reg record.Listed) string {
	subject := fmt.Sprintf("%s on %s", viewOf(reg.TableKey), reg.Connection)
	_, reason := stateOf(reg)
	switch {
	case reason != "":
		return fmt.Sprintf("%s is behind this file, on version %d. %s", subject, reg.Version, reason)
	case !reg.Settings.Follow:
		return fmt.Sprintf("%s is pinned to version %d and is now behind this file; register it again to move it.", subject, reg.Version)
	case reg.Version != reg.FileHead:
		return fmt.Sprintf("%s is behind this file, on version %d, and is still to be moved.", subject, reg.Version)
	case reg.Served.ColumnChanges != "":
		return fmt.Sprintf("%s now reads version %d. Its columns changed: %s.", subject, reg.Version, reg.Served.ColumnChanges)
	}
	return fmt.Sprintf("%s now reads version %d.", subject, reg.Version)
}

// DeleteFile deletes a file with all its versions, and drops every table over it, whoever registered them.
// An object is only forgotten: nothing is deleted from somebody else's bucket.
func (c Contents) DeleteFile(ctx context.Context, caller auth.Caller, ref files.Ref) error {
	file, err := c.files.Resolve(ctx, caller, ref)
	if err == nil {
		err = c.deleteFile(ctx, file)
	}
	c.audit.Record(ctx, record.AuditEvent{Action: record.ActionFileDelete, Actor: caller.Address, File: ref.String()}, err)
	return err
}

func (c Contents) deleteFile(ctx context.Context, file record.File) error {
	if err := c.files.DB.MarkFileDeleted(ctx, file.ID); err != nil {
		return err
	}
	if _, err := c.tables.Reconcile(ctx, file.ID, Hint{}); err != nil {
		c.log.WarnContext(ctx, "left for the sweeper", "file", file.Reference(), "error", err)
	}
	return nil
}

// Abandon removes a reserved file whose id the caller will never learn.
func (c Contents) Abandon(ctx context.Context, reserved record.Arrival) {
	ctx, cancel := AfterFailure(ctx)
	defer cancel()
	file := record.File{ID: reserved.FileID, Kind: reserved.Kind}
	if err := c.deleteFile(ctx, file); err != nil {
		c.log.WarnContext(ctx, "left for the sweeper", "file", file.Reference(), "error", err)
	}
}
