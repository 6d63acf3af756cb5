// Package inspect decides whether the engine would read a file exactly, and as which table.
// Bytes go in and a report comes out: it has no network and no database.
package inspect

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/csv"
	"github.com/tablemount/tablemount/shared/inspect/jsonl"
	"github.com/tablemount/tablemount/shared/inspect/parquet"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
)

// reader is what each format's package provides. Its repair writes uncompressed text.
type reader struct {
	inspect func(context.Context, report.Source, report.Options) (report.Report, error)
	declare func(report.Report, report.Typing) report.Report
	traits  func(report.Report, report.Typing) ([]report.Trait, report.Report)
	repair  func(context.Context, io.Writer, report.Source, report.Options) (string, error)
}

var readers = map[report.Format]reader{
	report.CSV:       {csv.Inspect, csv.Declare, csv.Traits, csv.Repair},
	report.JSONLines: {jsonl.Inspect, jsonl.Declare, jsonl.Traits, jsonl.Repair},
	report.Parquet:   {inspect: parquet.Inspect, declare: parquet.Declare, traits: parquet.Traits},
	report.XLSX:      {inspect: inspectWorkbook, declare: csv.Declare, traits: csv.Traits},
}

// Inspect reads src once. The file's faults are in the report's Problems. Invalid overrides are a
// refusal.Invalid error; any other error is the source's or the context's. A zero limit is the default.
func Inspect(ctx context.Context, src report.Source, opts report.Options) (report.Report, error) {
	opts.Limits = withDefaults(opts.Limits)
	if err := checkSourceOptions(opts.Overrides); err != nil {
		return report.Report{}, err
	}
	c, err := identify(ctx, src, opts)
	var rep report.Report
	if err == nil {
		rep, err = c.inspect(ctx, opts)
	}
	if refused := refusal.In(err); refused != nil && refused.Kind == refusal.BadFile {
		rep, err = report.Report{Format: c.format, Problems: []refusal.Refusal{*refused}}, nil
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return report.Report{}, err
	}
	rep.Notes = append(rep.Notes, unusedNotes(c, opts.Overrides)...)
	return withoutNils(rep), nil
}

func (c content) inspect(ctx context.Context, opts report.Options) (report.Report, error) {
	storage := report.Copy
	switch {
	case c.obstacle != nil && opts.Copying == report.NeverCopy:
		refused := *c.obstacle
		refused.WayOut = strings.TrimSpace(refused.WayOut + " " + report.OfferCopy)
		return report.Report{}, &refused
	case c.obstacle == nil && opts.Copying < report.CopyToLoad:
		opts.Copying, storage = report.NeverCopy, report.InPlace
	case opts.Copying == report.CopyIfOnlyWay:
		c.notes = append([]string{c.obstacle.Cause + " So the table reads a checked copy of this version."}, c.notes...)
	}
	rep, err := readers[c.format].inspect(ctx, c.src, opts)
	switch isGuess := c.guessed && c.format == report.CSV; {
	case err != nil:
		return rep, err
	case isGuess && (len(rep.Columns) == 1 || (rep.Dialect == nil && len(rep.Problems) > 0 && rep.Problems[0].Code == "nul_byte")): // any text reads as one column
		refused := unknownFormat(c.src.Name())
		refused.WayOut += " If it is a CSV all the same, set `format` to `csv`."
		return report.Report{}, refused
	case c.guessed:
		c.notes = append(c.notes, fmt.Sprintf("By its content the file's `format` is `%s`.", c.format))
	}
	if c.zipped {
		rep.Compression = report.Zip
	}
	rep.Storage, rep.OnlyAsCopy, rep.Notes = storage, rep.OnlyAsCopy || c.obstacle != nil, append(c.notes, rep.Notes...)
	return rep, nil
}

// NeedsCopy reports, from a file's name and first bytes, whether the engine cannot open it and a copy can.
func NeedsCopy(ctx context.Context, src report.Source, opts report.Options) (bool, error) {
	opts.Limits = withDefaults(opts.Limits)
	c, err := identify(ctx, src, opts)
	if refusal.In(err) != nil {
		return false, nil //nolint:nilerr // no copy reads a file that is refused
	}
	return c.obstacle != nil, err
}

// OpenText returns the text whose lines a report counts, unpacked and not yet decoded. A file of another format is refused.
func OpenText(ctx context.Context, src report.Source, opts report.Options) (io.ReadCloser, error) {
	opts.Limits = withDefaults(opts.Limits)
	c, err := identify(ctx, src, opts)
	if err != nil {
		return nil, err
	}
	if readers[c.format].repair == nil {
		return nil, unsupportedFormat("The file is not text.", "")
	}
	return text.OpenFor(ctx, c.src, opts.Limits, true)
}

// Declare returns rep with the types that typing asks for, and any problems they cause.
// It never changes rep, so one inspection serves every table over a version.
func Declare(rep report.Report, typing report.Typing) report.Report {
	format, known := readers[rep.Format]
	if !known {
		return rep
	}
	rep = format.declare(rep, typing)
	// A following table keeps its declarations for a later version that is a CSV again.
	if !rep.Format.HasCells() && len(typing.Declared) > 0 && !typing.Follows() {
		rep.Problems = append(slices.Clone(rep.Problems), refusal.Refusal{
			Code:    "column_types_need_csv",
			Cause:   "Column types can be declared only for a CSV or a workbook; JSON lines and Parquet carry their own.",
			WayOut:  "Leave `column_types` empty, and cast in the query.",
			Columns: slices.Sorted(maps.Keys(typing.Declared)),
		})
	}
	return withoutNils(rep)
}

// Repair streams a corrected src to w, compressed as src is, so that it keeps its name. The summary
// is a clause in the past tense. After an error, which is a *refusal.Refusal when no repair fixes
// the file, what was written must be discarded.
func Repair(ctx context.Context, w io.Writer, src report.Source, opts report.Options) (summary string, err error) {
	opts.Limits = withDefaults(opts.Limits)
	opts.Copying = report.NeverCopy
	c, err := identify(ctx, src, opts)
	if err != nil {
		return "", err
	}
	if c.obstacle != nil {
		return "", c.obstacle
	}
	repair := readers[c.format].repair
	if repair == nil {
		return "", refusal.New(refusal.BadFile, "not_repairable", "A Parquet file is never repaired.", "Write it again.")
	}
	compression, refused := text.CompressionOf(src.Name())
	if refused != nil {
		return "", refused
	}
	out, err := text.Compress(w, compression)
	if err != nil {
		return "", fmt.Errorf("compress: %w", err)
	}
	if summary, err = repair(ctx, out, src, opts); err != nil {
		return "", err
	}
	if err := out.Close(); err != nil {
		return "", fmt.Errorf("write the repaired file: %w", err)
	}
	return summary, nil
}

func withDefaults(limits report.Limits) report.Limits {
	defaults := report.DefaultLimits()
	return report.Limits{
		TextBytes:   cmp.Or(limits.TextBytes, defaults.TextBytes),
		RecordBytes: cmp.Or(limits.RecordBytes, defaults.RecordBytes),
		Columns:     cmp.Or(limits.Columns, defaults.Columns),
		Nesting:     cmp.Or(limits.Nesting, defaults.Nesting),
		FooterBytes: cmp.Or(limits.FooterBytes, defaults.FooterBytes),
		HeldBytes:   cmp.Or(limits.HeldBytes, defaults.HeldBytes),
	}
}

// withoutNils makes the report's lists marshal as [] rather than null.
func withoutNils(rep report.Report) report.Report {
	if rep.Columns == nil {
		rep.Columns = []report.Column{}
	}
	if rep.Notes == nil {
		rep.Notes = []string{}
	}
	if rep.Problems == nil {
		rep.Problems = []refusal.Refusal{}
	}
	return rep
}
