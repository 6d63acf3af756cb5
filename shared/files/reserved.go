package files

import (
	"context"
	"errors"
	"io"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Reserve adds a file and the key of its first version, for content that is still to be made.
// Nobody sees the file until that has arrived.
func (f *Files) Reserve(ctx context.Context, caller auth.Caller, kind record.Kind, name string) (record.Arrival, error) {
	file, err := f.Add(ctx, caller, kind, name, "")
	if err != nil {
		return record.Arrival{}, err
	}
	return f.Expect(ctx, file, record.Provenance{Author: caller.Address})
}

// Fill streams what produce writes to a reserved key, and stores nothing if that fails. The provenance
// that it returns is recorded before the object appears, so that whoever finds the one has the other.
func (f *Files) Fill(ctx context.Context, at record.Arrival, produce func(context.Context, io.Writer) (record.Provenance, error)) error {
	producing, stop := context.WithCancel(ctx)
	reader, writer := io.Pipe()
	produced := make(chan struct{})
	go func() {
		defer close(produced)
		writer.CloseWithError(f.produceAndAmend(producing, at, writer, produce))
	}()
	body := &upload{Reader: reader, limit: f.Config.Limits.UploadBytes}
	err := f.Store.Put(ctx, f.Config.Storage.Bucket, at.Key, "", body)
	stop()
	reader.Close()
	<-produced
	if body.err != nil {
		err = body.err
	}
	return refusal.At(refusal.StageWriteFile, err)
}

func (f *Files) produceAndAmend(ctx context.Context, at record.Arrival, w io.Writer, produce func(context.Context, io.Writer) (record.Provenance, error)) (err error) {
	defer refusal.Recover(&err)
	provenance, err := produce(ctx, w)
	if err != nil {
		return err
	}
	err = f.DB.AmendPendingVersion(ctx, record.PendingVersion{FileID: at.FileID, Key: at.Key, Provenance: provenance})
	if errors.Is(err, postgres.ErrNotFound) {
		return NotFound()
	}
	return err
}
