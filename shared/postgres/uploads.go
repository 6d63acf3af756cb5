package postgres

import (
	"context"
	"time"

	"github.com/tablemount/tablemount/shared/record"
)

const uploadColumns = `id, file_id, owner, key, size, multipart_id`

// AddUpload stores a presigned upload.
func (db *DB) AddUpload(ctx context.Context, u record.Upload) error {
	return db.exec(ctx, `INSERT INTO uploads (`+uploadColumns+`) VALUES ($1, $2, $3, $4, $5, $6)`, u.ID, u.FileID, u.Owner, u.Key, u.Size, u.MultipartID)
}

// Upload returns an upload by its id.
func (db *DB) Upload(ctx context.Context, id string) (record.Upload, error) {
	return first(records[record.Upload](ctx, db, `SELECT `+uploadColumns+` FROM uploads WHERE id = $1`, text(id)))
}

// RenewUpload returns an upload, and starts its time anew with that of its announcement, and of its file if that has no version.
func (db *DB) RenewUpload(ctx context.Context, id string) (record.Upload, error) {
	return first(records[record.Upload](ctx, db, `
		WITH renewed AS (
			UPDATE uploads u SET created_at = now() WHERE id = $1
			AND EXISTS (SELECT FROM pending_versions p WHERE p.file_id = u.file_id AND p.key = u.key) RETURNING `+uploadColumns+`),
		announcement AS (UPDATE pending_versions p SET created_at = now() FROM renewed r WHERE p.file_id = r.file_id AND p.key = r.key),
		file AS (UPDATE files f SET created_at = now() FROM renewed r WHERE f.id = r.file_id AND f.last_number = 0)
		SELECT * FROM renewed`, id))
}

// UploadsOf returns the uploads that were started for a file.
func (db *DB) UploadsOf(ctx context.Context, fileID string) ([]record.Upload, error) {
	return records[record.Upload](ctx, db, `SELECT `+uploadColumns+` FROM uploads WHERE file_id = $1`, fileID)
}

// OldUploads returns the uploads that are older than age.
func (db *DB) OldUploads(ctx context.Context, age time.Duration) ([]record.Upload, error) {
	return records[record.Upload](ctx, db, `SELECT `+uploadColumns+` FROM uploads WHERE created_at < now() - $1::interval`, age)
}

// ForgetUpload removes an upload.
func (db *DB) ForgetUpload(ctx context.Context, id string) error {
	return db.exec(ctx, `DELETE FROM uploads WHERE id = $1`, id)
}

// TakeOldUploads removes and returns the uploads that are older than age.
//
// Deprecated: use OldUploads, and ForgetUpload once an upload's bytes are gone.
func (db *DB) TakeOldUploads(ctx context.Context, age time.Duration) ([]record.Upload, error) {
	return records[record.Upload](ctx, db, `DELETE FROM uploads WHERE created_at < now() - $1::interval RETURNING `+uploadColumns, age)
}
