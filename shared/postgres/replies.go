package postgres

import (
	"context"
	"time"
)

// AddReply stores what a portal form's request leaves for the next page.
func (db *DB) AddReply(ctx context.Context, id string, sealed []byte, life time.Duration) error {
	return db.exec(ctx, `INSERT INTO replies (id, sealed, expires_at) VALUES ($1, $2, now() + $3::interval)`, id, sealed, life)
}

// Reply returns a reply that has not expired.
func (db *DB) Reply(ctx context.Context, id string) ([]byte, error) {
	return value[[]byte](ctx, db, `SELECT sealed FROM replies WHERE id = $1 AND expires_at > now()`, text(id))
}

// TakeReply removes a reply. Of callers that race, all but one get ErrNotFound.
func (db *DB) TakeReply(ctx context.Context, id string) error {
	_, err := value[string](ctx, db, `DELETE FROM replies WHERE id = $1 RETURNING id`, text(id))
	return err
}

// DeleteExpiredReplies removes the replies whose time is up.
func (db *DB) DeleteExpiredReplies(ctx context.Context) error {
	return db.exec(ctx, `DELETE FROM replies WHERE expires_at <= now()`)
}
