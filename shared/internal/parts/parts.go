// Package parts makes one table of a folder's parts:
//
//	version + reading → study each part → join their columns → bundle → verify
//
// What a reading learns of a part and what it writes are recorded as they are done, so a follow does only what
// has changed, any number of workers can share a backfill, and one that is interrupted goes on where it stopped.
// The decisions, in plan.go, join.go and arrange.go, are pure.
package parts

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/idempotency"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
)

// ErrLearned means that writing or verifying showed more about a part than its study had. That is on record, and the version is to be planned again.
var ErrLearned = errors.New("a part is not as it was studied")

// Summon asks for so many other workers to call Assist for a reading and a version.
type Summon func(ctx context.Context, job Job, workers int)

// Job is what a worker needs to join in.
type Job struct {
	Reading string `json:"reading"`
	Version int    `json:"version"`
}

// Workshop works on one version of a folder under one reading.
type Workshop struct {
	files   *files.Files
	log     *slog.Logger
	file    record.File
	version record.Version
	reading record.SetReading
	// summon is nil for a worker that was summoned itself, or that has nobody to call.
	summon  Summon
	assists bool
	recent  recent
}

// NewWorkshop returns the one for a table on a connection. What the table has settled is no part of the reading, but of its Terms.
func NewWorkshop(store *files.Files, log *slog.Logger, summon Summon, file record.File, v record.Version, connection string, r record.Reading) *Workshop {
	reading := record.SetReading{FileID: file.ID, Reading: record.Reading{Options: r.Options, Typed: r.Typed, Tidy: r.Tidy, ColumnTypes: r.ColumnTypes}}
	if r.Storage == report.Copy || file.ReadyMarker != "" {
		reading.Storage = report.Copy
	}
	reading.ID = idempotency.Fingerprint(struct {
		Connection string
		record.SetReading
	}{connection, reading})
	return &Workshop{files: store, log: log, summon: summon, file: file, version: v, reading: reading}
}

// Assist does whatever of a job nobody else is doing. It leaves faults of the parts, and changes in S3, for the job's own worker to meet.
func Assist(ctx context.Context, store *files.Files, log *slog.Logger, job Job) (err error) {
	w := &Workshop{files: store, log: log, assists: true}
	if w.reading, err = store.DB.SetReading(ctx, job.Reading); err == nil {
		w.file, err = store.DB.File(ctx, w.reading.FileID)
	}
	if err == nil {
		w.version, err = store.DB.Version(ctx, w.file.ID, job.Version)
	}
	if errors.Is(err, postgres.ErrNotFound) || (err == nil && (w.file.Deleted || store.RequireReadable(w.file, w.version) != nil)) {
		return nil //nolint:nilerr // the job is over
	}
	if err == nil {
		_, err = w.studyAll(ctx)
	}
	if err != nil {
		return err
	}
	bundles, err := store.DB.BundlesFor(ctx, job.Reading, nil, false)
	if err != nil {
		return err
	}
	return w.writeAll(ctx, bundles)
}

func (w *Workshop) db() *postgres.DB { return w.files.DB }

// document adds a value to those that are to be stored, and returns its id.
func document[T record.Shape | record.Layout | []string](into postgres.Documents, value T) record.DocumentID {
	body, _ := json.Marshal(value) // these types always encode
	sum := sha256.Sum256(body)
	id := record.DocumentID(binary.BigEndian.Uint64(sum[:])>>1 | 1)
	into[id] = body
	return id
}

// load returns the documents that have the ids, which may repeat.
func load[T *record.Shape | record.Layout | []string](ctx context.Context, w *Workshop, ids []record.DocumentID) (map[record.DocumentID]T, error) {
	loaded := map[record.DocumentID]T{}
	if len(ids) == 0 {
		return loaded, nil
	}
	bodies, err := w.db().Documents(ctx, w.reading.ID, slices.Compact(slices.Sorted(slices.Values(ids))))
	for id, body := range bodies {
		var value T
		err = cmp.Or(err, json.Unmarshal(body, &value))
		loaded[id] = value
	}
	return loaded, err
}

func (w *Workshop) shapesOf(ctx context.Context, lists ...[]record.StudiedPart) (map[record.DocumentID]*record.Shape, error) {
	var ids []record.DocumentID
	for _, parts := range lists {
		for i := range parts {
			ids = append(ids, parts[i].Shape)
		}
	}
	return load[*record.Shape](ctx, w, slices.Compact(ids))
}

func (w *Workshop) layoutsOf(ctx context.Context, bundles []record.Bundle) (map[record.DocumentID]record.Layout, error) {
	ids := make([]record.DocumentID, len(bundles))
	for i, b := range bundles {
		ids[i] = b.Layout
	}
	return load[record.Layout](ctx, w, ids)
}

// planFor returns what a table would be with the version's parts.
func (w *Workshop) planFor(ctx context.Context, wanted []record.StudiedPart, terms Terms) (*plan, error) {
	s, err := w.takeStock(ctx, wanted, terms)
	if err != nil {
		return nil, err
	}
	terms.MostColumns = w.files.Config.Limits.Columns
	return s.plan(terms), nil
}

// takeStock loads what planning needs besides the version's parts.
func (w *Workshop) takeStock(ctx context.Context, wanted []record.StudiedPart, terms Terms) (s *stock, err error) {
	served := terms.Served
	slices.SortFunc(wanted, func(a, b record.StudiedPart) int { return cmp.Compare(a.Key, b.Key) })
	current := w.version.Number == w.file.Head
	s = &stock{wanted: wanted, passing: current && w.file.ReadyMarker == ""}
	if s.bundles, err = w.db().BundlesFor(ctx, w.reading.ID, served.Bundles, !current || terms.AfterHold); err != nil {
		return nil, err
	}
	inVersion := make(map[int64]bool, len(wanted))
	for i := range wanted {
		inVersion[wanted[i].ID] = true
	}
	var earlier []int64
	for _, b := range s.bundles {
		if slices.Contains(served.Bundles, b.ID) {
			earlier = append(earlier, slices.DeleteFunc(slices.Clone(b.Parts), func(id int64) bool { return inVersion[id] })...)
		}
	}
	if s.earlier, err = w.db().Parts(ctx, w.reading.ID, earlier); err != nil {
		return nil, err
	}
	if !current && terms.LeaveOut {
		if s.replaced, err = w.db().ReplacedBy(ctx, w.reading.ID, w.file.ID, w.version.Number); err != nil {
			return nil, err
		}
	}
	if s.shapes, err = w.shapesOf(ctx, s.wanted, s.earlier, s.replaced); err != nil {
		return nil, err
	}
	s.layouts, err = w.layoutsOf(ctx, s.bundles)
	return s, err
}
