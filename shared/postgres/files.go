package postgres

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tablemount/tablemount/shared/record"
)

const (
	teamOfFile  = `CASE WHEN maintained OR former_owners IS NOT NULL THEN json_build_object('maintainers', maintainers, 'former_owners', former_owners) END`
	fileColumns = `id, kind, name, content_type, owner, persona, bucket, key, match, mode, order_by, ready_marker, head, last_number, deleted, created_at, changed_at, ` +
		teamOfFile + ` AS team`
)

// AddFile stores a new file. When its owner already has the same object or drop folder, it returns that one.
func (db *DB) AddFile(ctx context.Context, f record.File) (record.File, error) {
	return first(records[record.File](ctx, db, `
		INSERT INTO files (id, kind, name, content_type, owner, persona, bucket, key, match, mode, order_by, ready_marker)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
		ON CONFLICT (bucket, key, match, owner, mode, order_by, ready_marker) WHERE kind = 'object' AND NOT deleted DO UPDATE SET persona = excluded.persona
		RETURNING `+fileColumns,
		f.ID, f.Kind, f.Name, text(f.ContentType), f.Owner, f.Persona, f.Bucket, f.Key, f.Match, f.Mode, f.OrderBy, f.ReadyMarker))
}

// File returns a file, deleted or not.
func (db *DB) File(ctx context.Context, id string) (record.File, error) {
	return first(records[record.File](ctx, db, `SELECT `+fileColumns+` FROM files WHERE id = $1`, text(id)))
}

// FileFilter narrows a listing of files. An empty field matches all.
type FileFilter struct {
	// Beside the Owner's files it has those that name one of the Handles as a maintainer, and those of the Persona.
	Owner, Persona string
	Handles        [2]string
	Kind           record.Kind
	// Search is a part of the name, the location or the current version's key, in any case. It may end in a version, as in "prices v3".
	// A file's whole reference or id finds it too.
	Search string
	// ByChange lists the files by when their current version was written, rather than by when they were added.
	ByChange bool
}

var endsInVersion = regexp.MustCompile(`(?i)^(?:(.*?)[ ,·]+)?(?:v|version )(\d{1,9})$`)

// Files returns a page of the files that have content or are drop folders, newest first, and their total.
func (db *DB) Files(ctx context.Context, filter FileFilter, page record.Page) ([]record.File, int, error) {
	order := timeline[record.File]{"created_at", func(f record.File) (time.Time, string) { return f.CreatedAt, f.ID }}
	if filter.ByChange {
		order = timeline[record.File]{"changed_at", func(f record.File) (time.Time, string) { return f.ChangedAt, f.ID }}
	}
	var id, beforeVersion string
	var version int
	if parts := endsInVersion.FindStringSubmatch(filter.Search); parts != nil {
		beforeVersion = parts[1]
		version, _ = strconv.Atoi(parts[2]) // it is at most nine digits
	}
	if last := filter.Search[strings.LastIndex(filter.Search, ":")+1:]; record.IsID(last) {
		id = last
	}
	return listing[record.File]{
		read: `SELECT ` + fileColumns + ` FROM files`, scan: pgx.RowToStructByNameLax[record.File], timeline: &order,
		matching: `FROM files WHERE NOT deleted AND (head > 0 OR match <> '' OR (kind = 'object' AND last_number > 0)) AND ($2 = '' OR kind = $2)
			AND ($1 = '' OR owner = $1 OR ($7 <> '' AND persona = $7) OR (maintained AND id IN (SELECT id FROM files WHERE maintained AND maintainers && $8)))
			AND ($3 = '' OR folded_name LIKE lower($3) OR ($4 <> '' AND id = $4) OR ($5 > 0 AND head = $5 AND ($6 = '' OR folded_name LIKE lower($6))))`,
	}.page(ctx, db, page, filter.Owner, text(string(filter.Kind)), containing(filter.Search), id, version, containing(beforeVersion), filter.Persona, filter.Handles[:])
}

// UploadsNamed returns the resources and assets that have a name, in any case, the last changed first.
// They are an owner's, or name one of the handles as a maintainer.
func (db *DB) UploadsNamed(ctx context.Context, owner string, handles []string, name string) ([]record.File, error) {
	return records[record.File](ctx, db, `SELECT `+fileColumns+` FROM files
		WHERE (owner = $1 OR (maintained AND maintainers && $3)) AND kind <> 'object' AND lower($2) = ANY(string_to_array(folded_name, E'\n'))
			AND NOT deleted AND head > 0 AND mode = '' ORDER BY changed_at DESC, id`, owner, text(name), handles)
}

// ObjectFilesAt returns the objects and drop folders whose key is one of keys.
func (db *DB) ObjectFilesAt(ctx context.Context, bucket string, keys []string) ([]record.File, error) {
	for i := range keys {
		keys[i] = text(keys[i])
	}
	return records[record.File](ctx, db,
		`SELECT `+fileColumns+` FROM files WHERE kind = 'object' AND NOT deleted AND bucket = $1 AND key = ANY($2)`, text(bucket), keys)
}

// FileLocations returns every file that is not deleted, with only the fields that say where its objects are.
func (db *DB) FileLocations(ctx context.Context) ([]record.File, error) {
	return collect(ctx, db, pgx.RowToStructByNameLax[record.File], `SELECT id, kind, persona, bucket, key, match, mode, ready_marker FROM files WHERE NOT deleted`)
}

// FileIDsAfter returns the next ids in order, deleted files included, up to last unless that is "".
func (db *DB) FileIDsAfter(ctx context.Context, after, last string, limit int) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string],
		`SELECT id FROM files WHERE id > $1 AND ($2 = '' OR id <= $2) ORDER BY id LIMIT $3`, after, last, limit)
}

// SetKeepers changes who keeps a file. A new owner gets the tables that the old one registered over it, and ErrTaken if they have that location already.
func (l *Lock) SetKeepers(ctx context.Context, id string, k record.Keepers) error {
	return orTaken(l.write(ctx, func(b *pgx.Batch) {
		b.Queue(`UPDATE registrations r SET owner = $2, outside = false FROM files f WHERE f.id = $1 AND r.file_id = $1 AND r.owner IN (f.owner, $2)`, id, k.Owner)
		b.Queue(`UPDATE files SET owner = $2, persona = $3, maintainers = nullif($4::text[], '{}'),
			former_owners = CASE WHEN owner = $2 THEN former_owners ELSE former_owners || owner END WHERE id = $1`, id, k.Owner, k.Persona, k.Maintainers)
	}))
}

// MarkFileDeleted hides a file. Its row stays until its tables and objects are gone.
func (db *DB) MarkFileDeleted(ctx context.Context, id string) error {
	return db.exec(ctx, `UPDATE files SET deleted = true WHERE id = $1`, id)
}

// ForgetFile removes a file that has no registrations, with its versions.
func (l *Lock) ForgetFile(ctx context.Context, id string) error {
	return l.write(ctx, func(b *pgx.Batch) { b.Queue(`DELETE FROM files WHERE id = $1`, id) })
}
