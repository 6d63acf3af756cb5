package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tablemount/tablemount/shared/record"
)

const (
	engineTokenColumns = `id, address, persona, admin, coalesce(key_id, '') AS key_id, tables, created_at, expires_at`
	liveEngineTokens   = ` FROM engine_tokens t WHERE expires_at > now()
		AND NOT EXISTS (SELECT FROM api_keys k WHERE k.id = t.key_id AND k.revoked_at IS NOT NULL)`
)

// AddEngineToken stores a token under the hash of its secret.
func (db *DB) AddEngineToken(ctx context.Context, t record.EngineToken, hash []byte, life time.Duration) (record.EngineToken, error) {
	err := db.exec(ctx, `INSERT INTO engine_tokens (id, hash, address, persona, admin, key_id, tables, expires_at)
		VALUES ($1, $2, $3, $4, $5, nullif($6, ''), $7, now() + $8::interval)`, t.ID, hash, t.Address, t.Persona, t.Admin, t.KeyID, t.Tables, life)
	if err != nil {
		return record.EngineToken{}, err
	}
	return first(records[record.EngineToken](ctx, db, `SELECT `+engineTokenColumns+` FROM engine_tokens WHERE id = $1`, t.ID))
}

// LiveEngineToken returns the token with that hash, unless it expired or its API key was revoked.
func (db *DB) LiveEngineToken(ctx context.Context, hash []byte) (record.EngineToken, error) {
	return first(records[record.EngineToken](ctx, db, `SELECT `+engineTokenColumns+liveEngineTokens+` AND hash = $1`, hash))
}

// EngineTokenFilter narrows the live tokens. An empty field matches all.
type EngineTokenFilter struct{ Owner, TableID string }

// LiveEngineTokens returns a page of the live tokens, newest first, and their total.
func (db *DB) LiveEngineTokens(ctx context.Context, f EngineTokenFilter, page record.Page) ([]record.EngineToken, int, error) {
	return listing[record.EngineToken]{
		read: `SELECT ` + engineTokenColumns + ` FROM engine_tokens`, order: `ORDER BY created_at DESC`, scan: pgx.RowToStructByNameLax[record.EngineToken],
		matching: liveEngineTokens + ` AND ($1 = '' OR address = $1) AND ($2 = '' OR $2 = ANY (tables))`,
	}.page(ctx, db, page, f.Owner, f.TableID)
}

// DeleteEngineToken removes a token of the owner's, or with "" of anybody's.
func (db *DB) DeleteEngineToken(ctx context.Context, id, owner string) error {
	// Looked up first, because a write's riders commit whether or not it finds a row.
	if _, err := value[string](ctx, db, `SELECT id FROM engine_tokens WHERE id = $1 AND ($2 = '' OR address = $2)`, text(id), owner); err != nil {
		return err
	}
	return db.exec(ctx, `DELETE FROM engine_tokens WHERE id = $1`, text(id))
}

// DeleteExpiredEngineTokens removes the tokens whose time is up.
func (db *DB) DeleteExpiredEngineTokens(ctx context.Context) error {
	return db.exec(ctx, `DELETE FROM engine_tokens WHERE expires_at <= now()`)
}
