package admission

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// Load is what a table that owns its rows adds to a submission. It may read a copy of the
// version, so whatever a repair could mend is no problem, and line breaks in cells are kept.
type Load struct {
	// Typing gives the file's columns their types, in place of the reading's, or refuses them.
	Typing func(inspected report.Report) (report.Typing, error)
	// Scratch stands for the copy among the files: files.Erase of it removes the copy.
	Scratch record.File
}

// No file holds a line break's mark: it is random, after a character that Unicode keeps out of text.
const markStart = "\uFDD0"

func newBreakMark() string { return markStart + record.NewID()[:10] }

func withoutRepairable(rep report.Report) (_ report.Report, hadAny bool) {
	problems := len(rep.Problems)
	rep.Problems = slices.DeleteFunc(slices.Clone(rep.Problems), func(p refusal.Refusal) bool { return p.Repairable })
	return rep, len(rep.Problems) < problems
}

// copyIfNeeded streams a candidate into our bucket when it must be corrected, or when it is
// somebody else's key, which could be overwritten between the checks and the load.
func (p *Pipeline) copyIfNeeded(ctx context.Context, scratch record.File, c Candidate) (copied Candidate, err error) {
	if !c.defective && c.source.Object.Bucket == p.files.Config.Storage.Bucket {
		return c, nil
	}
	copied = c
	copied.source, err = p.files.PutScratch(ctx, scratch, c.source, func(w io.Writer) error { return c.writeTo(ctx, w) })
	if err != nil || !c.defective {
		return copied, refusal.At(refusal.StageReadFile, err)
	}
	copied.Options.Overrides.Encoding = ""
	rep, err := inspect.Inspect(ctx, copied.source, copied.Options)
	if err != nil {
		return copied, refusal.At(refusal.StageReadFile, err)
	}
	copied.Report = inspect.Declare(rep, c.typing)
	if refused := copied.Report.Refusal(); refused != nil {
		return copied, refused
	}
	return copied, nil
}

func (c Candidate) writeTo(ctx context.Context, w io.Writer) error {
	if c.defective {
		_, err := inspect.Repair(ctx, w, c.source, c.Options)
		return err
	}
	body, err := c.source.Open(ctx, 0, c.source.Size())
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(w, body)
	return err
}

func (c Candidate) rows(plan trino.Plan) trino.Rows {
	rows := trino.Rows(plan.Select)
	if c.defective && c.Report.Format == report.CSV {
		return rows.WithLineBreaks(c.Report.Columns, c.Options.BreakMark)
	}
	return rows
}

// Samples returns a column's first values, as a load would keep them.
func (c Candidate) Samples(column int) []string {
	breaks := strings.NewReplacer(c.Options.BreakMark+"n", "\n", c.Options.BreakMark+"r", "\r")
	samples := []string{}
	for _, sample := range c.Report.Columns[column].Samples {
		if c.Options.BreakMark != "" {
			sample, _, _ = strings.Cut(breaks.Replace(sample), markStart) // a long one may be clipped inside a mark
		}
		samples = append(samples, sample)
	}
	return samples
}
