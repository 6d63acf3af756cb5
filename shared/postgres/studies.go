package postgres

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// TouchSetReading stores a reading unless it is there, and notes that it is in use.
func (db *DB) TouchSetReading(ctx context.Context, r record.SetReading) error {
	return db.exec(ctx, `INSERT INTO set_readings (id, file_id, reading, storage) VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE SET touched_at = now()`,
		r.ID, r.FileID, r.Reading, r.Storage)
}

// SetBackfill notes whether a reading has work under way that must outlast its invocation.
func (db *DB) SetBackfill(ctx context.Context, readingID string, underWay bool) error {
	return db.exec(ctx, `UPDATE set_readings SET backfill = $2, touched_at = now() WHERE id = $1 AND (backfill OR $2)`, readingID, underWay)
}

// SetReading returns a reading by its id.
func (db *DB) SetReading(ctx context.Context, id string) (record.SetReading, error) {
	return first(records[record.SetReading](ctx, db, `SELECT id, file_id, reading, storage FROM set_readings WHERE id = $1`, id))
}

const selectStudied = `SELECT p.id, key, etag, size, modified_at, until IS NOT NULL OR missing_since IS NOT NULL,
	coalesce(shape, 0), coalesce(notes, 0), coalesce(row_count, 0), coalesce(sample, 0), problem
	FROM parts p LEFT JOIN studies s ON s.part_id = p.id AND s.reading_id = $1 `

func scanStudied(row pgx.CollectableRow) (p record.StudiedPart, err error) {
	var problem []byte
	err = row.Scan(&p.ID, &p.Key, &p.ETag, &p.Size, &p.ModifiedAt, &p.Gone, (*int64)(&p.Shape), (*int64)(&p.Notes), &p.Rows, &p.Sample, &problem)
	if p.Part = p.ID; err == nil && problem != nil {
		err = json.Unmarshal(problem, &p.Problem)
	}
	return p, err
}

// PartsOf returns the parts of a version, in no order.
func (db *DB) PartsOf(ctx context.Context, r record.SetReading, version int) ([]record.StudiedPart, error) {
	// Each folder needs a plan of its own, since one may have all of the table's rows and another none.
	return collect(ctx, db, scanStudied, selectStudied+`WHERE file_id = $2 AND since <= $3 AND (until IS NULL OR until > $3)`, pgx.QueryExecModeCacheDescribe, r.ID, r.FileID, version)
}

// Parts returns those that have the ids, in no order.
func (db *DB) Parts(ctx context.Context, readingID string, ids []int64) ([]record.StudiedPart, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return collect(ctx, db, scanStudied, selectStudied+`WHERE p.id = ANY($2)`, readingID, ids)
}

// ReplacedBy returns the parts that stood at the keys of a version's own before them, back to when each key was last absent.
func (db *DB) ReplacedBy(ctx context.Context, readingID, fileID string, version int) ([]record.StudiedPart, error) {
	return collect(ctx, db, scanStudied, selectStudied+`WHERE p.until <= $3 AND p.id IN (WITH RECURSIVE chain AS (
		SELECT id, key, since FROM parts WHERE file_id = $2 AND since <= $3 AND (until IS NULL OR until > $3)
		UNION SELECT earlier.id, earlier.key, earlier.since FROM chain JOIN parts earlier ON earlier.file_id = $2 AND earlier.key = chain.key AND earlier.until = chain.since
	) SELECT id FROM chain)`, readingID, fileID, version)
}

// Documents are JSON, by their ids.
type Documents map[record.DocumentID]json.RawMessage

func (d Documents) queue(b *pgx.Batch, readingID string) {
	ids, bodies := make([]int64, 0, len(d)), make([]string, 0, len(d))
	for id, body := range d {
		ids, bodies = append(ids, int64(id)), append(bodies, string(body))
	}
	// In order, so that two workers with the same ones cannot deadlock.
	b.Queue(`INSERT INTO set_documents SELECT $1, id, body::json FROM unnest($2::bigint[], $3::text[]) d(id, body) ORDER BY id ON CONFLICT DO NOTHING`, readingID, ids, bodies)
}

// SaveStudies stores studies, in place of any that their parts have, with the documents that they name.
func (db *DB) SaveStudies(ctx context.Context, readingID string, studies []record.Study, documents Documents) error {
	b := &pgx.Batch{}
	b.Queue(`UPDATE set_readings SET touched_at = now() WHERE id = $1`, readingID)
	documents.queue(b, readingID)
	for _, s := range studies {
		b.Queue(`INSERT INTO studies VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (part_id, reading_id) DO UPDATE SET (shape, problem) = ($3, $7)`,
			s.Part, readingID, s.Shape, s.Notes, s.Rows, s.Sample, s.Problem)
		if s.Problem != nil && s.Problem.Code == refusal.CodeArchived {
			b.Queue(`UPDATE parts SET archived = true WHERE id = $1`, s.Part)
		}
	}
	return db.staged(db.pool.send(ctx, b))
}

// ForgetStudy has a part studied again, and gives up the bundles that were written by its study.
func (db *DB) ForgetStudy(ctx context.Context, readingID string, part int64) error {
	return db.exec(ctx, `WITH outdated AS (DELETE FROM bundles WHERE reading_id = $1 AND $2 = ANY(parts) AND content IS NULL)
		DELETE FROM studies WHERE reading_id = $1 AND part_id = $2`, readingID, part)
}

// Documents returns those of a reading's that have the ids.
func (db *DB) Documents(ctx context.Context, readingID string, ids []record.DocumentID) (Documents, error) {
	found := Documents{}
	_, err := collect(ctx, db, func(row pgx.CollectableRow) (id record.DocumentID, err error) {
		var body []byte
		err = row.Scan(&id, &body)
		found[id] = body
		return id, err
	}, `SELECT id, body FROM set_documents WHERE reading_id = $1 AND id = ANY($2)`, readingID, ids)
	return found, err
}
