package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/logging"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Content is the bytes of a new version.
type Content struct {
	Body        io.Reader
	ContentType string
	Provenance  record.Provenance
}

// Add records a resource or an asset. Nobody sees it until it has a version.
func (f *Files) Add(ctx context.Context, caller auth.Caller, kind record.Kind, name, contentType string) (record.File, error) {
	if kind != record.Resource && kind != record.Asset {
		return record.File{}, refusal.Invalid("An upload is a resource or an asset, not %q.", kind)
	}
	if err := checkName(name); err != nil {
		return record.File{}, err
	}
	id := record.NewID()
	return f.DB.AddFile(ctx, record.File{
		ID: id, Kind: kind, Name: name, ContentType: specificType(contentType), Owner: caller.Address, Persona: caller.Persona,
		Bucket: f.Config.Storage.Bucket, Key: ownPrefix(kind, id),
	})
}

// ResolveWritable is Resolve for a file that is to get a new version.
func (f *Files) ResolveWritable(ctx context.Context, caller auth.Caller, ref Ref) (record.File, error) {
	file, err := f.resolveOwn(ctx, caller, ref)
	return file, cmp.Or(err, RequireSingle(file))
}

// resolveOwn is Resolve for a file or a folder in our bucket.
func (f *Files) resolveOwn(ctx context.Context, caller auth.Caller, ref Ref) (record.File, error) {
	file, err := f.Resolve(ctx, caller, ref)
	if err != nil || file.Kind != record.Object {
		return file, err
	}
	return file, refusal.New(refusal.Conflict, "object_not_writable", "This file is in a bucket that the service never writes to.",
		"Write the new version to S3 yourself, and its tables will follow.")
}

// Announce reserves the key of a new version. The object that appears there is recorded with the provenance.
func (f *Files) Announce(ctx context.Context, file record.File, name string, provenance record.Provenance) (key string, err error) {
	key = newVersionKey(file, name)
	return key, f.announce(ctx, record.PendingVersion{FileID: file.ID, Key: key, Provenance: provenance})
}

func (f *Files) announce(ctx context.Context, pending record.PendingVersion) error {
	const maxSummaryBytes = 2000
	if len(pending.Provenance.Summary) > maxSummaryBytes {
		return refusal.Invalid("The change summary is longer than %d bytes.", maxSummaryBytes)
	}
	if sentAs := pending.Provenance.SentAs; sentAs != "" {
		if err := checkName(sentAs); err != nil {
			return err
		}
	}
	pending.RequestID = logging.RequestID(ctx)
	err := f.DB.AddPendingVersion(ctx, pending)
	if errors.Is(err, postgres.ErrNotFound) {
		return NotFound()
	}
	return err
}

// Expect reserves a version for PutAt to write.
func (f *Files) Expect(ctx context.Context, file record.File, provenance record.Provenance) (record.Arrival, error) {
	key, err := f.Announce(ctx, file, inspect.VersionName(file.Name, provenance.SentAs), provenance)
	return record.Arrival{Kind: file.Kind, FileID: file.ID, Key: key}, err
}

// Put stores content in a new version directory.
//
// Deprecated: use Expect and PutAt, between which the key can be noted.
func (f *Files) Put(ctx context.Context, file record.File, content Content) (record.Arrival, error) {
	at, err := f.Expect(ctx, file, content.Provenance)
	if err != nil {
		return record.Arrival{}, err
	}
	return f.PutAt(ctx, at, content)
}

// PutAt stores content at a reserved key, and returns the arrival with its size and hash.
// It becomes a version at the next Sync, exactly as a plain S3 write does.
func (f *Files) PutAt(ctx context.Context, at record.Arrival, content Content) (record.Arrival, error) {
	hashed := &hashingReader{from: content.Body, hash: sha256.New(), atEnd: func(digest string) error {
		content.Provenance.SHA256 = digest
		return f.DB.SetProvenance(ctx, record.PendingVersion{FileID: at.FileID, Key: at.Key, Provenance: content.Provenance})
	}}
	body := &upload{Reader: hashed, limit: f.Config.Limits.UploadBytes}
	err := f.Store.Put(ctx, f.Config.Storage.Bucket, at.Key, specificType(content.ContentType), body)
	if body.err != nil {
		err = body.err
	}
	at.Size, at.SHA256 = body.read, content.Provenance.SHA256
	return at, refusal.At(refusal.StageWriteFile, err)
}

// Hash reads a body that is not to be stored, and returns what PutAt would give as its hash.
func (f *Files) Hash(body io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, &upload{Reader: body, limit: f.Config.Limits.UploadBytes})
	return hex.EncodeToString(hash.Sum(nil)), err
}

// TooLarge refuses a file above the upload limit.
func TooLarge(limit int64) error {
	return refusal.New(refusal.TooLarge, "upload_too_large", fmt.Sprintf("The file is larger than the upload limit of %d bytes.", limit),
		"Split it, or put it in S3 yourself and register it in place.")
}

// upload enforces the size limit, and keeps the reader's own error apart from the store's.
type upload struct {
	io.Reader
	limit, read int64
	err         error
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if u.read += int64(n); u.read > u.limit {
		err = TooLarge(u.limit)
	}
	if err != nil && err != io.EOF { //nolint:errorlint // only io.EOF itself ends a stream
		u.err = err
	}
	return n, err
}

// StageRestore reserves a new version for an earlier one's bytes. FinishCopy writes them.
func (f *Files) StageRestore(ctx context.Context, caller auth.Caller, ref Ref, number int) (record.Arrival, error) {
	file, err := f.ResolveWritable(ctx, caller, ref)
	if err != nil {
		return record.Arrival{}, err
	}
	v, err := f.Version(ctx, file, number)
	if err != nil {
		return record.Arrival{}, err
	}
	key, err := f.Announce(ctx, file, ObjectOf(v).Name(), record.Provenance{
		Author: caller.Address, Summary: fmt.Sprintf("Restored version %d.", v.Number), Transcoded: v.Provenance.Transcoded,
		SHA256: v.Provenance.SHA256,
	})
	return record.Arrival{Kind: file.Kind, FileID: file.ID, Key: key, Size: v.Size, CopyOf: v.Number}, err
}

// FinishCopy writes the object of a restore or an upload, unless an earlier attempt did. Any other arrival has its object already.
func (f *Files) FinishCopy(ctx context.Context, arrival record.Arrival) error {
	if arrival.CopyOf == 0 && arrival.StagedKey == "" {
		return nil
	}
	if _, err := f.DB.VersionAt(ctx, arrival.FileID, arrival.Key); !errors.Is(err, postgres.ErrNotFound) {
		return err
	}
	// A second copy could change the ETag under a Sync that has just listed the first.
	if _, err := f.Store.Stat(ctx, objectstore.Object{Bucket: f.Config.Storage.Bucket, Key: arrival.Key}); !errors.Is(err, objectstore.ErrChanged) {
		return refusal.At(refusal.StageWriteFile, err)
	}
	if arrival.StagedKey != "" {
		return f.copyStaged(ctx, arrival)
	}
	v, err := f.DB.Version(ctx, arrival.FileID, arrival.CopyOf)
	if errors.Is(err, postgres.ErrNotFound) {
		return NotFound()
	}
	if err != nil {
		return err
	}
	err = f.Store.CopyInParts(ctx, ObjectOf(v), arrival.Key, f.Config.Limits.SinglePutBytes)
	if errors.Is(err, objectstore.ErrChanged) {
		return Missing(v)
	}
	return refusal.At(refusal.StageWriteFile, err)
}

// Erase deletes everything that the service stores for a file in its own bucket.
func (f *Files) Erase(ctx context.Context, file record.File) error {
	derivedPrefix := f.copiesPrefix
	if file.IsSet() {
		derivedPrefix = f.setsPrefix
	}
	derived, err := derivedPrefix(ctx)
	if err != nil {
		return err
	}
	for _, prefix := range []string{ownPrefix(file.Kind, file.ID), derived + file.ID + "/"} {
		for o, err := range f.Store.List(ctx, f.Config.Storage.Bucket, prefix, objectstore.Deep) {
			if err == nil {
				err = f.Store.Delete(ctx, o.Bucket, o.Key)
			}
			if err != nil {
				return refusal.At(refusal.StageWriteFile, err)
			}
		}
	}
	if !file.Deleted {
		return nil
	}
	// The uploads' records stay, since their addresses may yet be used.
	uploads, err := f.DB.UploadsOf(ctx, file.ID)
	for _, upload := range uploads {
		err = errors.Join(err, f.discardStaged(ctx, upload))
	}
	return err
}
