package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Hint is a key of a drop folder that an event has named, or "" for all of them.
type Hint struct {
	ID  int64
	Key string
}

// AddHints notes keys for the next holder of a drop folder's lock to look at. Any other file needs none.
func (db *DB) AddHints(ctx context.Context, fileID string, keys []string) error {
	clean := make([]string, len(keys))
	for i, key := range keys {
		clean[i] = text(key)
	}
	return db.exec(ctx, `INSERT INTO hints (file_id, key) SELECT id, unnest($2::text[]) FROM files WHERE id = $1 AND match <> ''`, fileID, clean)
}

// Hints returns those of a file.
func (db *DB) Hints(ctx context.Context, fileID string) ([]Hint, error) {
	return records[Hint](ctx, db, `SELECT id, key FROM hints WHERE file_id = $1`, fileID)
}

// ForgetHints removes those whose keys have been looked at.
func (l *Lock) ForgetHints(ctx context.Context, hints []Hint) error {
	ids := make([]int64, len(hints))
	for i, hint := range hints {
		ids[i] = hint.ID
	}
	return l.write(ctx, func(b *pgx.Batch) { b.Queue(`DELETE FROM hints WHERE id = ANY($1)`, ids) })
}
