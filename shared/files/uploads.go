package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// CheckBody refuses a file of a size that may not pass through the API itself.
func (f *Files) CheckBody(size int64) error {
	switch limits := f.Config.Limits; {
	case size > limits.UploadBytes:
		return TooLarge(limits.UploadBytes)
	case limits.BodyBytes > 0 && size > limits.BodyBytes:
		return refusal.New(refusal.TooLarge, "body_too_large", fmt.Sprintf("A body may be %d bytes at most.", limits.BodyBytes),
			"Send a larger file straight to S3: start with POST /api/v1/uploads.")
	}
	return nil
}

// UploadRequest asks to write a file straight to S3: a new one by name, or a version by reference.
type UploadRequest struct {
	Name          string      `json:"name,omitempty" doc:"The name of a new file; with a reference, the name that the content had, whose extension the version keeps" example:"vendors.csv"`
	Kind          record.Kind `json:"kind,omitempty" enum:"resource,asset" doc:"The kind of a new file; resource unless given"`
	ContentType   string      `json:"content_type,omitempty" doc:"The media type of a new file whose name does not give its format"`
	Reference     string      `json:"reference,omitempty" doc:"The file that gets a new version, or the folder that gets a part"`
	ChangeSummary string      `json:"change_summary,omitempty"`
	Size          int64       `json:"size" minimum:"0" doc:"The exact length in bytes"`
	SHA256        string      `json:"sha256,omitempty" pattern:"^[0-9a-f]{64}$" doc:"The content's hash, to be shown with the version; it is not checked"`
}

// UploadPlan says where to send the bytes.
type UploadPlan struct {
	ID        string             `json:"id"`
	Parts     []objectstore.Part `json:"parts" doc:"Send each, in any order, and then complete the upload"`
	ExpiresAt time.Time          `json:"expires_at"`
}

// StartUpload signs the requests that write an upload's bytes. They go to a staging key, since an
// address cannot be revoked, and whoever holds it must never be able to change a version.
func (f *Files) StartUpload(ctx context.Context, caller auth.Caller, req UploadRequest) (plan UploadPlan, err error) {
	file, err := f.uploadTarget(ctx, caller, req)
	if err != nil {
		return plan, err
	}
	upload := record.Upload{ID: record.NewID(), FileID: file.ID, Owner: caller.Address, Size: req.Size}
	upload.Key = stagingPrefix + upload.ID
	provenance := record.Provenance{Author: caller.Address, Summary: req.ChangeSummary, SHA256: req.SHA256}
	if req.Reference != "" {
		provenance.SentAs = req.Name
	}
	if !file.IsSet() { // whose upload becomes a part, and no version
		err = f.announce(ctx, record.PendingVersion{FileID: file.ID, Key: upload.Key, Provenance: provenance, State: record.Staged})
	}
	if err != nil {
		return plan, err
	}
	plan = EmptyPlan(upload.ID)
	if req.Size > f.Config.Limits.SinglePutBytes {
		upload.MultipartID, plan.Parts, err = f.Store.SignMultipart(ctx, f.uploadObject(upload), f.uploadPartBytes())
	} else {
		plan.Parts, err = f.Store.SignPut(ctx, f.uploadObject(upload))
	}
	if err != nil {
		return plan, refusal.At(refusal.StageWriteFile, err)
	}
	return plan, f.DB.AddUpload(ctx, upload)
}

// EmptyPlan is that of an upload which needs no more bytes.
func EmptyPlan(id string) UploadPlan {
	return UploadPlan{ID: id, Parts: []objectstore.Part{}, ExpiresAt: time.Now().Add(objectstore.UploadLife).UTC()}
}

func (f *Files) uploadPartBytes() int64 { return min(f.Config.Limits.SinglePutBytes, 128<<20) }

// ResumeUpload signs an upload's requests again, unless S3 has all its bytes.
// It returns postgres.ErrNotFound for one that has expired.
func (f *Files) ResumeUpload(ctx context.Context, id string) (UploadPlan, error) {
	plan := EmptyPlan(id)
	upload, err := f.DB.RenewUpload(ctx, id)
	if err != nil {
		return plan, err
	}
	_, err = f.Store.Stat(ctx, f.uploadObject(upload))
	switch {
	case !errors.Is(err, objectstore.ErrChanged):
	case upload.MultipartID != "":
		plan.Parts, err = f.Store.SignParts(ctx, f.uploadObject(upload), upload.MultipartID, f.uploadPartBytes())
	default:
		plan.Parts, err = f.Store.SignPut(ctx, f.uploadObject(upload))
	}
	return plan, refusal.At(refusal.StageWriteFile, err)
}

func (f *Files) uploadTarget(ctx context.Context, caller auth.Caller, req UploadRequest) (record.File, error) {
	switch {
	case req.Size < 0 || req.Name+req.Reference == "":
		return record.File{}, refusal.Invalid("Give the size, and either the name of a new file or the reference of an existing one.")
	case req.Size > f.Config.Limits.UploadBytes:
		return record.File{}, TooLarge(f.Config.Limits.UploadBytes)
	case req.Reference == "":
		return f.Add(ctx, caller, cmp.Or(req.Kind, record.Resource), req.Name, req.ContentType)
	}
	ref, err := ParseRef(req.Reference)
	if err != nil {
		return record.File{}, err
	}
	return f.resolveOwn(ctx, caller, ref)
}

func (f *Files) uploadObject(u record.Upload) objectstore.Object {
	return objectstore.Object{Bucket: f.Config.Storage.Bucket, Key: u.Key, Size: u.Size}
}

func uploadNotFound() error {
	return refusal.New(refusal.NotFound, "upload_not_found", "You have no upload with that id.", "Start the upload again.")
}

// FinishUpload checks that all of an upload's bytes are in S3, and reserves a version for FinishCopy to write them to.
// Each call reserves another.
func (f *Files) FinishUpload(ctx context.Context, caller auth.Caller, id string) (record.Arrival, error) {
	upload, err := f.DB.Upload(ctx, id)
	var file record.File
	if err == nil {
		file, err = f.DB.File(ctx, upload.FileID)
	}
	if errors.Is(err, postgres.ErrNotFound) || (err == nil && (file.Deleted || upload.Owner != caller.Address)) {
		return record.Arrival{}, uploadNotFound()
	}
	if err != nil {
		return record.Arrival{}, err
	}
	// An earlier build signed the version's own key. That stages the bytes too, unless it has become the version.
	pending, err := f.DB.HoldBack(ctx, file.ID, upload.Key, record.Staged)
	if errors.Is(err, postgres.ErrNotFound) {
		if _, err = f.DB.VersionAt(ctx, file.ID, upload.Key); errors.Is(err, postgres.ErrNotFound) {
			err = uploadNotFound()
		}
		return record.Arrival{Kind: file.Kind, FileID: file.ID, Key: upload.Key, Size: upload.Size}, err
	}
	if err != nil {
		return record.Arrival{}, err
	}
	staged, err := f.staged(ctx, upload)
	if err != nil {
		return record.Arrival{}, err
	}
	at, err := f.Expect(ctx, file, pending.Provenance)
	at.Size, at.StagedKey, at.StagedETag = staged.Size, staged.Key, staged.ETag
	return at, err
}

// staged returns an upload's object, once that is whole.
func (f *Files) staged(ctx context.Context, upload record.Upload) (o objectstore.Object, err error) {
	if err = f.Store.Complete(ctx, f.uploadObject(upload), upload.MultipartID); err == nil {
		o, err = f.Store.Stat(ctx, f.uploadObject(upload))
	}
	if errors.Is(err, objectstore.ErrIncomplete) || errors.Is(err, objectstore.ErrChanged) || (err == nil && o.Size != upload.Size) {
		err = refusal.New(refusal.Conflict, "upload_incomplete", fmt.Sprintf("S3 does not have all %d bytes yet.", upload.Size),
			"PUT every part, then complete the upload again.")
	}
	return o, refusal.At(refusal.StageWriteFile, err)
}

func (f *Files) copyStaged(ctx context.Context, at record.Arrival) error {
	staged := objectstore.Object{Bucket: f.Config.Storage.Bucket, Key: at.StagedKey, ETag: at.StagedETag, Size: at.Size}
	err := f.Store.CopyInParts(ctx, staged, at.Key, f.Config.Limits.SinglePutBytes)
	if errors.Is(err, objectstore.ErrChanged) {
		return refusal.New(refusal.Conflict, "upload_changed", "The upload's bytes were replaced or removed while it was being completed, and no version was stored.",
			"Complete it again to store what S3 has now.")
	}
	return refusal.At(refusal.StageWriteFile, err)
}

// ExpireUploads forgets old uploads, with whatever was sent to their addresses.
func (f *Files) ExpireUploads(ctx context.Context) error {
	old, failures := f.DB.OldUploads(ctx, abandonedAfter)
	for _, upload := range old {
		_, err := f.DB.VersionAt(ctx, upload.FileID, upload.Key) // as an earlier build's key may be
		if errors.Is(err, postgres.ErrNotFound) {
			err = f.discardStaged(ctx, upload)
		}
		if err == nil {
			err = f.DB.ForgetUpload(ctx, upload.ID)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func (f *Files) discardStaged(ctx context.Context, upload record.Upload) (err error) {
	if upload.MultipartID != "" {
		err = f.Store.Abort(ctx, f.uploadObject(upload), upload.MultipartID)
	}
	return refusal.At(refusal.StageWriteFile, errors.Join(err, f.Store.Delete(ctx, f.Config.Storage.Bucket, upload.Key)))
}

// UploadOrigin returns the scheme and host of the addresses that StartUpload signs.
// Signing one is the only way to be sure of what the SDK makes of the endpoint, region and bucket.
func (f *Files) UploadOrigin(ctx context.Context) (string, error) {
	parts, err := f.Store.SignPut(ctx, objectstore.Object{Bucket: f.Config.Storage.Bucket, Key: "origin"})
	if err != nil {
		return "", refusal.At(refusal.StageWriteFile, err)
	}
	address, err := url.Parse(parts[0].URL)
	if err != nil {
		return "", err
	}
	return address.Scheme + "://" + address.Host, nil
}
