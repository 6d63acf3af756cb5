package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tablemount/tablemount/shared/record"
)

// AddCopy announces a copy before its object is written. The lock is its file's.
func (l *Lock) AddCopy(ctx context.Context, c record.Copy) error {
	return l.write(ctx, func(b *pgx.Batch) {
		b.Queue(`INSERT INTO copies (key, file_id, origin, fingerprint, used_by) VALUES ($1, $2, $3, $4, $5)`, c.Key, c.FileID, c.Origin, c.Fingerprint, c.UsedBy)
	})
}

// FinishCopy records that a copy's object is whole.
func (l *Lock) FinishCopy(ctx context.Context, c record.Copy) error {
	return l.write(ctx, func(b *pgx.Batch) { b.Queue(`UPDATE copies SET content = $2 WHERE key = $1`, c.Key, c.Content) })
}

// ShareCopy records that one more registration reads its file as a copy holds it.
func (l *Lock) ShareCopy(ctx context.Context, key, registrationID string) error {
	return l.write(ctx, func(b *pgx.Batch) {
		b.Queue(`UPDATE copies SET used_by = array_append(array_remove(used_by, $2), $2) WHERE key = $1`, key, registrationID)
	})
}

// CopiesOf returns a file's whole copies of one origin, newest first.
func (db *DB) CopiesOf(ctx context.Context, fileID, origin string) ([]record.Copy, error) {
	return records[record.Copy](ctx, db, `SELECT key, file_id, origin, fingerprint, used_by, content FROM copies
		WHERE file_id = $1 AND origin = $2 AND content IS NOT NULL ORDER BY created_at DESC`, fileID, origin)
}

func queueLeavingCopy(b *pgx.Batch, key record.TableKey) {
	b.Queue(`UPDATE copies SET left_at = now() WHERE key IN (SELECT copy FROM backing_tables WHERE state = 'live' AND `+atKey+`)`, keyArgs(key)...)
}

// CopyKeeping is how long a copy outlives its use.
type CopyKeeping struct {
	// Grace is for queries on a table that has just moved, and Retention for a move back.
	Grace, Retention time.Duration
}

// unneeded holds for a copy that no view reads or has just read, and to which no table could still be moved back.
const unneeded = `NOT EXISTS (SELECT FROM backing_tables b WHERE b.copy = c.key AND b.copy <> '' AND (b.state <> 'retired' OR b.retired_at > now() - $1::interval))
	AND (c.left_at IS NULL OR c.left_at <= now() - $2::interval OR NOT EXISTS (SELECT FROM registrations r WHERE r.id = ANY (c.used_by)))`

// FilesWithUnneededCopies includes those whose copy is being written, which only the file's lock tells from one that was abandoned.
func (db *DB) FilesWithUnneededCopies(ctx context.Context, k CopyKeeping) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string], `SELECT DISTINCT file_id FROM copies c WHERE `+unneeded, k.Grace, k.Retention)
}

// ForgetUnneededCopies removes their records, which makes their objects strays. The lock is the file's.
func (l *Lock) ForgetUnneededCopies(ctx context.Context, fileID string, k CopyKeeping) error {
	return l.write(ctx, func(b *pgx.Batch) {
		b.Queue(`DELETE FROM copies c WHERE file_id = $3 AND `+unneeded, k.Grace, k.Retention, fileID)
	})
}

// ForgetCopy removes the record of a copy whose object is gone.
func (l *Lock) ForgetCopy(ctx context.Context, key string) error {
	return l.write(ctx, func(b *pgx.Batch) { b.Queue(`DELETE FROM copies WHERE key = $1`, key) })
}

// ServedCopies returns the key and the file of each copy that a view reads.
func (db *DB) ServedCopies(ctx context.Context) ([]record.Copy, error) {
	return records[record.Copy](ctx, db, `SELECT key, file_id FROM copies WHERE key IN (SELECT copy FROM backing_tables WHERE state = 'live' AND copy <> '')`)
}

// UnknownCopies returns those of the keys that have no record.
func (db *DB) UnknownCopies(ctx context.Context, keys []string) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string], `SELECT k FROM unnest($1::text[]) k WHERE NOT EXISTS (SELECT FROM copies WHERE key = k)`, keys)
}
