package parts

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/csv"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	// smallBytes is the size up to which a part is fetched whole, with one request and beside many others.
	smallBytes    = 1 << 20
	parallelSmall = 16
	// batchParts is how many small parts one task studies at most.
	batchParts = 128
)

func isSmall(p *record.StudiedPart) bool { return p.Size <= smallBytes }

// isQuick also holds for a Parquet file of any size, of which only the footer is studied.
func isQuick(p *record.StudiedPart) bool {
	return isSmall(p) || strings.EqualFold(path.Ext(p.Key), ".parquet")
}

func needsStudy(p *record.StudiedPart) bool { return p.Shape == 0 && !p.Gone }

// studyAll returns the version's parts, in no order, once each that S3 holds has been studied.
func (w *Workshop) studyAll(ctx context.Context) ([]record.StudiedPart, error) {
	parts, err := w.db().PartsOf(ctx, w.reading, w.version.Number)
	if err != nil {
		return nil, err
	}
	// Every worker must cut the work alike, whatever is done already.
	batches, at := map[string][]int64{}, map[int64]int{}
	for i := range parts {
		if p := &parts[i]; needsStudy(p) {
			batch := fmt.Sprintf("%d", p.ID)
			if isQuick(p) {
				batch = fmt.Sprintf("%d-", p.ID/batchParts*batchParts)
			}
			batches[batch], at[p.ID] = append(batches[batch], p.ID), i
		}
	}
	var tasks []task
	for batch, ids := range batches {
		tasks = append(tasks, task{lock: "study:" + w.reading.ID + ":" + batch, parts: len(ids), do: func(ctx context.Context, _ *postgres.Lock) error {
			studied, err := w.studyBatch(ctx, ids)
			for _, p := range studied {
				parts[at[p.ID]] = p
			}
			return err
		}})
	}
	slices.SortFunc(tasks, func(a, b task) int { return cmp.Compare(a.lock, b.lock) })
	return parts, w.share(ctx, reading, tasks, len(parts))
}

// studyBatch keeps the studies that succeeded, even if another did not.
func (w *Workshop) studyBatch(ctx context.Context, ids []int64) ([]record.StudiedPart, error) {
	parts, err := w.db().Parts(ctx, w.reading.ID, ids)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var studies []record.Study
	var group errgroup.Group
	documents := postgres.Documents{}
	group.SetLimit(parallelSmall)
	for i := range parts {
		if !needsStudy(&parts[i]) {
			continue
		}
		group.Go(func() (err error) {
			defer refusal.Recover(&err)
			found, err := w.study(ctx, &parts[i])
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			if found.Shape = document(documents, found.shape); len(found.notes) > 0 {
				found.Notes = document(documents, found.notes)
			}
			parts[i].Study, studies = found.Study, append(studies, found.Study)
			return nil
		})
	}
	if err = group.Wait(); len(studies) > 0 {
		err = cmp.Or(w.db().SaveStudies(ctx, w.reading.ID, studies, documents), err)
	}
	return parts, err
}

// finding is a study before its documents have ids.
type finding struct {
	record.Study
	shape record.Shape
	notes []string
}

func (w *Workshop) study(ctx context.Context, p *record.StudiedPart) (finding, error) {
	f, r := finding{Study: record.Study{Part: p.ID}}, w.reading.Reading
	folders, fault := foldersOf(p.Key, r.Options)
	if f.Problem = fault; fault != nil {
		return f, nil //nolint:nilerr // a problem is a finding
	}
	var source objectstore.Source
	err := w.afford(ctx, "study", p, w.reading.Storage == report.Copy)
	if err == nil {
		source, err = w.open(ctx, p)
	}
	if refused := refusal.In(err); refused != nil { // it is archived, or too large
		f.Problem = badPart(refused.Code, refused.WayOut, "%s", refused.Cause)
		return f, nil //nolint:nilerr // a problem is a finding
	} else if err != nil {
		return f, err
	}
	rep, err := w.inspect(ctx, source)
	if err != nil || isEmpty(rep, p) {
		return f, err
	}
	typing := report.Typing{Infer: r.Typed, Declared: r.ColumnTypes}
	inFolders := report.Report{}
	if f.Problem = cmp.Or(rep.Refusal(), cutShort(rep)); f.Problem == nil {
		w.recent.keep(p, rep, source)
		f.shape.Columns, rep = inspect.Traits(rep, typing)
		f.shape.Folders, inFolders = csv.Traits(folders.report(r), typing)
		f.shape.InPlace = rep.Format == report.Parquet && w.reading.Storage != report.Copy
		f.Problem = cmp.Or(rep.Refusal(), inFolders.Refusal(), w.notInPlace(f.shape, rep, p))
	}
	if f.Problem != nil {
		return finding{Study: f.Study}, nil //nolint:nilerr // likewise
	}
	if f.shape.Format, f.Rows, f.Sample, f.notes = rep.Format, rep.RowCount, rep.SampleRows, rep.Notes; rep.Dialect != nil {
		f.shape.NoHeader, f.shape.Delimiter = &rep.Dialect.NoHeader, rep.Dialect.Delimiter
	}
	return f, nil
}

func (w *Workshop) afford(ctx context.Context, step string, p *record.StudiedPart, copied bool) error {
	return w.files.Afford(ctx, step+" for "+w.reading.ID, files.PartObject(w.file, *p), copied)
}

func (w *Workshop) open(ctx context.Context, p *record.StudiedPart) (objectstore.Source, error) {
	// Of a Parquet file that stays where it is, even a small one, only the footer is read.
	hold := isSmall(p) && (w.reading.Storage == report.Copy || !strings.EqualFold(path.Ext(p.Key), ".parquet"))
	return w.files.Open(ctx, files.PartObject(w.file, *p), hold)
}

// inspecting bounds the memory of a batch: a small file may unpack to any size.
var inspecting = make(chan struct{}, 4)

func (w *Workshop) inspect(ctx context.Context, source objectstore.Source) (report.Report, error) {
	if source.Held != nil {
		inspecting <- struct{}{}
		defer func() { <-inspecting }()
	}
	r := w.reading.Reading
	rep, err := inspect.Inspect(ctx, source, report.Options{
		Overrides: r.Options, Limits: w.files.Config.Limits.Limits, Copying: report.AlwaysCopy, Profile: r.Typed || len(r.ColumnTypes) > 0, Tidy: r.Tidy,
	})
	return rep, refusal.At(refusal.StageReadFile, err)
}

// isEmpty holds for a part that has nothing in it, as a job's may. A Parquet file or a workbook of no bytes was cut off.
func isEmpty(rep report.Report, p *record.StudiedPart) bool {
	switch refused := rep.Refusal(); {
	case refused == nil:
		return false
	case p.Size == 0 && rep.Format == "":
		return path.Ext(p.Key) == "" // the marker of a folder
	default:
		return refused.Code == report.NoColumns || (refused.Code == "empty_file" && rep.Format == report.CSV)
	}
}

func cutShort(rep report.Report) *refusal.Refusal {
	if rep.CutAt == 0 {
		return nil
	}
	refused := badPart("half_written", "Send the whole file. If this is all of it, end its last line.", "%s", rep.CutShort())
	refused.Line = rep.CutAt
	return refused
}

func (w *Workshop) notInPlace(shape record.Shape, rep report.Report, p *record.StudiedPart) *refusal.Refusal {
	switch key := w.file.Key + p.Key; {
	case !shape.InPlace:
	case rep.NotInPlace != "":
		return badPart("not_in_place", offerCopy, "%s", rep.NotInPlace)
	case strings.Contains(key, "//") || strings.ContainsAny(key, "?#"):
		return badPart("not_in_place", offerCopy, "Its key has ?, # or //, which not every version of Trino can address.")
	}
	return nil
}

// recent keeps the inspections of some parts, so that packing them right away need not read them twice.
type recent struct {
	mu      sync.Mutex
	reports map[int64]report.Report
	bytes   int64
}

func (r *recent) keep(p *record.StudiedPart, rep report.Report, source objectstore.Source) {
	const budget, evidenceBytes = 64 << 20, 4 << 10
	cost := int64(len(rep.Columns)) * evidenceBytes
	if source.Held != nil {
		cost += p.Size
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reports == nil {
		r.reports = map[int64]report.Report{}
	}
	// The others hold more than their size shows.
	if (rep.Format == report.CSV || rep.Format == report.JSONLines) && rep.Compression != report.Zip && r.bytes+cost <= budget {
		r.reports[p.ID], r.bytes = rep, r.bytes+cost
	}
}

func (r *recent) get(id int64) (report.Report, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	rep, kept := r.reports[id]
	return rep, kept
}
