package files

import (
	"context"
	"fmt"
	"io"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Repair streams a corrected copy of a version into our bucket, for a registration and under
// its registrant. The copy becomes a version at the next Sync.
//
// Deprecated: use SaveRepair.
func (f *Files) Repair(ctx context.Context, file record.File, v record.Version, opts report.Options, reg record.Registration) error {
	return f.repair(ctx, file, v, Mending{Options: opts}, reg, func() error { return nil })
}

// Mending is what a repair takes from the inspection that offered it.
type Mending struct {
	Options report.Options
	// Converted is as in the report.
	Converted string
}

// SaveRepair writes a corrected copy of a version, for a registration and under its registrant, and records it.
// After an error the copy never becomes a version. The caller holds the file's lock.
func (f *Files) SaveRepair(ctx context.Context, lock *postgres.Lock, file record.File, v record.Version, m Mending, reg record.Registration) error {
	return f.repair(ctx, file, v, m, reg, func() error {
		_, err := f.Sync(ctx, lock, file.ID, nil)
		return err
	})
}

func (f *Files) repair(ctx context.Context, file record.File, v record.Version, m Mending, reg record.Registration, keep func() error) error {
	source, err := f.Source(ctx, file, v)
	if err != nil {
		return err
	}
	provenance := record.Provenance{Author: reg.Owner, RepairOf: v.Number, RepairFor: reg.ID, Transcoded: true, Converted: m.Converted}
	key, err := f.Announce(ctx, file, source.Name(), provenance)
	if err != nil {
		return err
	}

	err = f.putStream(ctx, key, source.MediaType, func(w io.Writer) (err error) {
		if provenance.Summary, err = inspect.Repair(ctx, w, source, m.Options); err != nil {
			return err
		}
		// The upload cannot finish before this returns, so the object never exists without its summary.
		return f.DB.SetProvenance(ctx, record.PendingVersion{FileID: file.ID, Key: key, Provenance: provenance})
	})
	if err == nil {
		err = keep()
	}
	if err != nil {
		if landed, _ := f.Withdraw(ctx, record.Arrival{FileID: file.ID, Key: key}); landed.Number > 0 {
			return nil
		}
	}
	return err
}

// putStream stores what write produces at a key in our bucket, unless write fails.
func (f *Files) putStream(ctx context.Context, key, contentType string, write func(io.Writer) error) error {
	reader, writer := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := refusal.Catch(func() error { return write(writer) })
		writer.CloseWithError(err)
		written <- err
	}()
	stored := refusal.At(refusal.StageWriteFile, f.Store.Put(ctx, f.Config.Storage.Bucket, key, specificType(contentType), reader))
	reader.CloseWithError(stored)
	if err := <-written; err != nil {
		return refusal.At(refusal.StageReadFile, err)
	}
	return stored
}

// PutScratch stores what write makes of a source, under its name, where Erase(owner) removes it. It is no version of anything.
//
// Deprecated: use PutCopy.
func (f *Files) PutScratch(ctx context.Context, owner record.File, like objectstore.Source, write func(io.Writer) error) (objectstore.Source, error) {
	key := newVersionKey(owner, like.Name())
	if err := f.putStream(ctx, key, like.MediaType, write); err != nil {
		return like, err
	}
	for o, err := range f.Store.List(ctx, f.Config.Storage.Bucket, key, objectstore.Deep) {
		like.Object = o
		return like, refusal.At(refusal.StageListFiles, err)
	}
	return like, refusal.At(refusal.StageWriteFile, objectstore.ErrChanged)
}

// ChangeSummary returns the sentence that says why a version exists. A repair's is
// the same on the version, in the answer and in the audit event.
func ChangeSummary(v record.Version) string {
	if v.Provenance.RepairOf == 0 {
		return v.Provenance.Summary
	}
	return fmt.Sprintf("Saved version %d of this file, which %s.", v.Number, v.Provenance.Summary)
}
