// Package postgres keeps the service's records. It holds no session state and no
// open transaction between calls, so it is safe behind RDS Proxy and in a frozen Lambda.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tablemount/tablemount/shared/refusal"
)

// ErrNotFound means that there is no such record.
var ErrNotFound = errors.New("no such record")

// DB is a pool of connections to the service's database.
type DB struct {
	pool *pgxpool.Pool
	// riders are committed with each write.
	riders *rider
}

const (
	connectTimeout = 20 * time.Second // Aurora takes about 15 s to resume
	// Without it, a connection dropped during a freeze would use up the whole invocation.
	pingTimeout = time.Second
)

// Open prepares a pool. It connects on first use.
func Open(ctx context.Context, url string, maxConnections int32) (*DB, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("database.url: %w", err)
	}
	cfg.MaxConns = maxConnections
	cfg.PingTimeout = pingTimeout
	cfg.MaxConnIdleTime = 5 * time.Minute
	if cfg.ConnConfig.ConnectTimeout == 0 {
		cfg.ConnConfig.ConnectTimeout = connectTimeout
	}
	pool, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	return &DB{pool: pool}, nil
}

// Close waits for the connections in use and closes them all.
func (db *DB) Close() { db.pool.Close() }

// Ping reports whether the database answers.
func (db *DB) Ping(ctx context.Context) error { return db.staged(db.pool.Ping(ctx)) }

// InstallationID returns the word that tells this installation's tables from another's.
func (db *DB) InstallationID(ctx context.Context) (string, error) {
	return value[string](ctx, db, `SELECT id FROM installation`)
}

// SweepCursor returns the id of the file after which the next sweep starts.
func (db *DB) SweepCursor(ctx context.Context) (string, error) {
	return value[string](ctx, db, `SELECT sweep_cursor FROM installation`)
}

// SetSweepCursor remembers where a sweep stopped.
func (db *DB) SetSweepCursor(ctx context.Context, fileID string) error {
	return db.exec(ctx, `UPDATE installation SET sweep_cursor = $1`, fileID)
}

func (db *DB) exec(ctx context.Context, sql string, args ...any) error {
	batch := &pgx.Batch{}
	batch.Queue(sql, args...)
	db.riders.queueAll(batch)
	return db.staged(db.pool.SendBatch(ctx, batch).Close())
}

func collect[T any](ctx context.Context, db *DB, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, err := db.pool.Query(ctx, sql, args...)
	if err != nil {
		return nil, db.staged(err)
	}
	all, err := pgx.CollectRows(rows, scan)
	return all, db.staged(err)
}

func records[T any](ctx context.Context, db *DB, sql string, args ...any) ([]T, error) {
	return collect(ctx, db, pgx.RowToStructByNameLax[T], sql, args...)
}

func value[T any](ctx context.Context, db *DB, sql string, args ...any) (T, error) {
	return first(collect(ctx, db, pgx.RowTo[T], sql, args...))
}

func first[T any](all []T, err error) (found T, _ error) {
	if err != nil {
		return found, err
	}
	if len(all) == 0 {
		return found, ErrNotFound
	}
	return all[0], nil
}

// staged marks an error as the database's. When a connection broke, the pool's others
// probably did too, so they are replaced before they fail one request each.
func (db *DB) staged(err error) error {
	if _, broken := errors.AsType[*net.OpError](err); broken || errors.Is(err, io.ErrUnexpectedEOF) || hasCode(err, adminShutdown) {
		db.pool.Reset()
	}
	return refusal.At(refusal.StageDatabase, err)
}

const adminShutdown = "57P01"

func hasCode(err error, code string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == code
}

// text replaces what a text column cannot hold. As a search term or an id, the result matches nothing.
func text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}
