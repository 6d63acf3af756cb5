package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/idempotency"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// asksForCopy reports whether a reading's own choices mean a copy, whatever the file is.
func asksForCopy(r record.Reading) bool {
	return r.Storage == report.Copy || (r.Storage == "" && r.Options.Escape+r.Options.RecordsPath != "")
}

// Copies reports, without reading the whole version, whether it would be copied.
func (p *Pipeline) Copies(ctx context.Context, s Submission) (bool, error) {
	if s.Reading.Storage != "" || isGone(s.Version) {
		return s.Reading.Storage != report.InPlace, nil
	}
	source, err := p.files.Source(ctx, s.File, s.Version)
	if err != nil {
		return false, err
	}
	needed, err := inspect.NeedsCopy(ctx, source, report.Options{Overrides: s.Reading.Options, Limits: p.files.Config.Limits.Limits})
	return needed, refusal.At(refusal.StageReadFile, err)
}

// unrepaired has a copy read the version that a repair corrects, so that another table's repair does not cost it its line breaks.
func (p *Pipeline) unrepaired(ctx context.Context, s Submission) (Submission, error) {
	if s.Version.Provenance.RepairOf == 0 || s.Load != nil || !asksForCopy(s.Reading) {
		return s, nil
	}
	original, err := p.files.DB.Version(ctx, s.File.ID, s.Version.Provenance.RepairOf)
	if err == nil && (!isGone(original) || s.Version.Number != s.File.Head) {
		s.Version = original
	}
	return s, err
}

func isGone(v record.Version) bool { return v.Gone || v.MissingSince != nil }

// originOf stands for the bytes and for the caller's choices.
func originOf(s Submission) string {
	o, r := files.ObjectOf(s.Version), s.Reading
	return idempotency.Fingerprint(struct {
		URI, State string
		record.Settings
	}{o.URI(), cmp.Or(o.ETag, fmt.Sprint(o.Size, o.ModifiedAt.UTC())), record.Settings{Options: r.Options, Typed: r.Typed, Tidy: r.Tidy, ColumnTypes: r.ColumnTypes}})
}

// fingerprintOf stands for all else that decides a copy's values.
func fingerprintOf(rep report.Report) string {
	type cast struct {
		Name     string
		Type     report.Type
		Notation report.Notation
		Spelling report.Spelling
		Nulls    []string
		JSONText []string
	}
	casts := make([]cast, len(rep.Columns))
	for i, c := range rep.Columns {
		casts[i] = cast{c.Name, c.Type, c.Notation, c.Spelling, c.Nulls, c.JSONText}
	}
	return idempotency.Fingerprint(struct {
		Dialect *report.Dialect
		Sheet   string
		Rows    int64
		Columns []cast
	}{rep.Dialect, sheetOf(rep), rep.RowCount, casts})
}

func sheetOf(rep report.Report) string {
	if rep.Workbook == nil {
		return ""
	}
	return rep.Workbook.Sheet
}

// findCopy returns a whole copy of the submission that suits, or one without content.
func (p *Pipeline) findCopy(ctx context.Context, s Submission, suits func(record.Copy) bool) (record.Copy, error) {
	copies, err := p.files.DB.CopiesOf(ctx, s.File.ID, originOf(s))
	for _, found := range slices.DeleteFunc(copies, func(c record.Copy) bool { return !suits(c) }) {
		if _, err := p.files.Store.Stat(ctx, p.files.CopyAt(found.Key)); !errors.Is(err, objectstore.ErrChanged) {
			return found, refusal.At(refusal.StageReadFile, err)
		}
	}
	return record.Copy{}, err
}

// examineKept stands in for the inspection of a version that S3 no longer holds. Only the table's
// own copy will do, since another table may have settled another header or notation.
func (p *Pipeline) examineKept(ctx context.Context, s Submission) (Candidate, error) {
	kept, err := p.findCopy(ctx, s, func(c record.Copy) bool {
		return slices.Contains(c.UsedBy, s.Table) && (c.Content.Sheet == "" || c.Content.Sheet == s.Reading.Sheet)
	})
	if err != nil {
		return Candidate{}, err
	}
	if kept.Content == nil || s.Reading.Storage == report.InPlace {
		return Candidate{}, files.Missing(s.Version)
	}
	c := Candidate{Settled: s.Reading.Settled, Report: report.Report{Storage: report.Copy, Format: kept.Content.Format, Notes: kept.Content.Notes}}
	return c.reading(p.files.CopyAt(kept.Key), kept.Content), nil
}

// reading returns the candidate over a copy.
func (c Candidate) reading(object objectstore.Object, content *record.CopyContent) Candidate {
	c.Copy, c.Report.RowCount, c.Report.SampleRows, c.Report.Columns = object, content.RowCount, content.SampleRows, nil
	for _, column := range content.Columns {
		column.Column.Values, column.Column.Physical, column.Column.Absent = column.Values, column.Physical, column.Absent
		c.Report.Columns = append(c.Report.Columns, column.Column)
	}
	return c
}

// copy returns the candidate over its copy, which it writes unless the file has that one already.
func (p *Pipeline) copy(ctx context.Context, s Submission, c Candidate) (Candidate, error) {
	if s.Load != nil {
		object, err := p.files.NewCopy(ctx, s.Load.Change)
		if err != nil {
			return c, err
		}
		content, err := p.write(ctx, object, c.Report)
		return c.reading(object, content), err
	}
	// One at a time bounds the memory, and lets the next table find the same copy.
	p.copying.Lock()
	defer p.copying.Unlock()
	fingerprint := fingerprintOf(c.Report)
	made, err := p.findCopy(ctx, s, func(c record.Copy) bool { return c.Fingerprint == fingerprint })
	if err != nil {
		return c, err
	}
	if made.Content != nil {
		return c.reading(p.files.CopyAt(made.Key), made.Content), s.Lock.ShareCopy(ctx, made.Key, s.Table)
	}
	object, err := p.files.NewCopy(ctx, s.File.ID)
	if made = (record.Copy{Key: object.Key, FileID: s.File.ID, Origin: originOf(s), Fingerprint: fingerprint, UsedBy: []string{s.Table}}); err == nil {
		err = s.Lock.AddCopy(ctx, made)
	}
	if err == nil {
		made.Content, err = p.write(ctx, object, c.Report)
	}
	if err != nil {
		return c, err
	}
	return c.reading(object, made.Content), s.Lock.FinishCopy(ctx, made)
}

func (p *Pipeline) write(ctx context.Context, object objectstore.Object, rep report.Report) (*record.CopyContent, error) {
	p.log.InfoContext(ctx, "copy", "key", object.Key, "rows", rep.RowCount)
	var values []int64
	err := p.files.PutCopy(ctx, object, func(w io.Writer) (err error) {
		values, err = rep.Copier.Copy(ctx, w, rep.Columns)
		return err
	})
	content := &record.CopyContent{Format: rep.Format, Sheet: sheetOf(rep), RowCount: rep.RowCount, SampleRows: rep.SampleRows, Notes: rep.Notes}
	for i, column := range rep.Columns {
		column.Samples = nil
		content.Columns = append(content.Columns, record.CopiedColumn{Column: column, Physical: column.Physical, Absent: column.Absent})
		if i < len(values) {
			content.Columns[i].Values = values[i]
		}
	}
	return content, err
}
