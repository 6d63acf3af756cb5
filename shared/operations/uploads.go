package operations

import (
	"context"
	"errors"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/internal/idempotency"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
)

// StartUpload returns the addresses to send a file straight to S3. A repeat returns the same upload,
// with the parts that are needed still: none once it is whole.
func (w FileWrites) StartUpload(ctx context.Context, req files.UploadRequest) (plan files.UploadPlan, err error) {
	store := w.runner.Registry.Files
	if w.key == "" {
		return store.StartUpload(ctx, w.caller, req)
	}
	receipt := record.Receipt{ID: w.receiptID(ownKeys, w.key), Fingerprint: idempotency.Fingerprint(req)}
	err = w.withReceipt(ctx, receipt.ID, func(ctx context.Context, lock *postgres.Lock, earlier *standing) (err error) {
		if earlier != nil {
			if earlier.Fingerprint != receipt.Fingerprint {
				return keyReused()
			}
			if plan, err = w.resumeUpload(ctx, earlier.UploadID); !errors.Is(err, postgres.ErrNotFound) {
				return err
			}
		}
		if plan, err = store.StartUpload(ctx, w.caller, req); err != nil {
			return err
		}
		receipt.UploadID = plan.ID
		return lock.SaveReceipt(ctx, receipt)
	})
	return plan, err
}

// resumeUpload returns postgres.ErrNotFound for an upload that expired before it was completed.
func (w FileWrites) resumeUpload(ctx context.Context, id string) (plan files.UploadPlan, err error) {
	err = w.withReceipt(ctx, w.receiptID(uploadIDs, id), func(ctx context.Context, _ *postgres.Lock, completion *standing) (err error) {
		if plan = files.EmptyPlan(id); completion == nil {
			plan, err = w.runner.Registry.Files.ResumeUpload(ctx, id)
		}
		return err
	})
	return plan, err
}

// CompleteUpload makes a presigned upload a version, once however often it is called.
// The key may be the one that started the upload.
func (w FileWrites) CompleteUpload(ctx context.Context, id string) (out Outcome[Uploaded], err error) {
	completion := fileWrite[Uploaded]{
		FileWrites: w, task: uploading, request: fileRequest{Action: "complete", Target: id},
		reserve: func(ctx context.Context) (record.Arrival, error) {
			return w.runner.Registry.Files.FinishUpload(ctx, w.caller, id)
		},
	}
	if w.key == "" {
		return completion.once(ctx, w.receiptID(uploadIDs, id))
	}
	receipt := record.Receipt{ID: w.receiptID(ownKeys, w.key), Fingerprint: idempotency.Fingerprint(completion.request), UploadID: id}
	err = w.withReceipt(ctx, receipt.ID, func(ctx context.Context, lock *postgres.Lock, earlier *standing) (err error) {
		if earlier != nil && (earlier.UploadID == "" || earlier.UploadID != id) {
			return keyReused()
		}
		if out, err = completion.once(ctx, w.receiptID(uploadIDs, id)); err == nil && earlier == nil {
			_ = lock.SaveReceipt(ctx, receipt) // without it, the key merely stays free
		}
		return err
	})
	return out, err
}
