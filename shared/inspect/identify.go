package inspect

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
)

// content is what a file holds.
type content struct {
	// src is the file, or the member of a zip.
	src    report.Source
	format report.Format
	// obstacle is why the engine cannot open the file at all, so that only a copy can read it.
	obstacle *refusal.Refusal
	// guessed is set when only the first bytes say which format it is.
	guessed, zipped bool
	notes           []string
}

// identify returns how src is read, or a refusal that says what it really is.
func identify(ctx context.Context, src report.Source, opts report.Options) (content, error) {
	head, err := readAt(ctx, src, 0)
	switch {
	case err != nil:
		return content{}, err
	case head.is(compoundStart):
		return content{}, refuseCompound(ctx, src, head)
	case head.is(zipStart):
		return identifyZip(ctx, src, opts)
	}
	c := content{src: src, format: cmp.Or(report.Format(opts.Overrides.Format), declaredFormat(src))}
	if err := head.lookalike(); err != nil {
		return content{}, err
	}
	if err := c.findFormat(ctx, head, opts); err != nil {
		return c, err
	}
	c.findObstacle(opts.Overrides)
	return c, nil
}

// findObstacle adds those that lie in the name or the options.
func (c *content) findObstacle(given report.Overrides) {
	if name := c.src.Name(); strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") {
		c.obstacle = refusal.New(refusal.BadFile, "hidden_name",
			fmt.Sprintf("The name %q starts with %q, and the engine skips such a file.", name, name[:1]), "Upload it under another name.")
	}
	switch {
	case c.obstacle != nil:
	case c.format == report.CSV && given.Escape != "":
		c.obstacle = refusal.New(refusal.BadFile, "needs_copy", "The engine cannot be trusted to read an `escape`.", "")
	case c.format == report.JSONLines && given.RecordsPath != "":
		c.obstacle = refusal.New(refusal.BadFile, "needs_copy", "The engine cannot follow a `records_path`.", "")
	}
}

// findFormat holds the declared format against the first bytes.
func (c *content) findFormat(ctx context.Context, head start, opts report.Options) error {
	name, unnamed := c.src.Name(), declaredFormat(c.src) == ""
	switch {
	case c.format != report.Parquet && head.is(parquetStart):
		c.format, c.obstacle = report.Parquet, unsupportedFormat("The file is Parquet, but is not named or typed as Parquet.", "Upload it under a name that ends in .parquet.")
		return nil
	case c.format == report.Parquet && head.is(gzipOrZstd):
		return packedParquet()
	case c.format == report.Parquet && !strings.HasPrefix(string(head), "PAR"):
		return refusal.New(refusal.BadFile, "not_parquet", "The file is named or typed as Parquet, but it does not start as a Parquet file does.", otherFormat)
	case c.format == report.Parquet:
		return nil
	case len(head) == 0 && (c.format == "" || c.format == report.XLSX): // an empty zip or workbook is one that was cut off
		return refusal.New(refusal.BadFile, "empty_file", "The file has no bytes.", "Upload the whole file again.")
	case c.format == report.XLSX && !head.is(gzipOrZstd):
		return unsupportedFormat("The file is named as a workbook, but it does not start as one does.", otherFormat)
	case c.format == report.CSV && opts.Overrides.Delimiter == "" && opts.Overrides.Format == "" && head.is(jsonStart):
		c.format = ""
		return unsupportedFormat("The file holds JSON, but is named or typed as CSV.",
			"Upload it under a name that ends in .jsonl or set `format` to `jsonl`, or set `delimiter` if it is a CSV after all.")
	}
	if c.obstacle = text.Obstacle(name, head); unnamed {
		c.obstacle = unknownFormat(name)
	}
	if c.obstacle == nil && c.format != report.XLSX {
		return nil
	}
	inside, err := unpackedStart(ctx, c.src, opts.Limits)
	switch {
	case err != nil:
		return err
	case inside.is(parquetStart):
		return packedParquet()
	case c.format == "" && inside.is(jsonStart):
		c.format, c.guessed = report.JSONLines, true
	case c.format == "" || c.format == report.XLSX:
		c.format, c.guessed = report.CSV, true
	}
	return inside.lookalike()
}

const otherFormat = "If it is another format, give it that format's extension, or set `format`."

func packedParquet() *refusal.Refusal {
	return unsupportedFormat("The file is compressed as a whole, which a Parquet file cannot be.", "Decompress it, and upload that.")
}

func unknownFormat(name string) *refusal.Refusal {
	return unsupportedFormat(fmt.Sprintf("Neither the name %q nor the content type says which format the file has.", name),
		"Upload it under a name that ends in .csv, .tsv, .txt, .jsonl, .ndjson, .json, .parquet or .xlsx; text may add .gz or .zst.")
}

const sniffedBytes = 2048

// readAt returns the first bytes from an offset on.
func readAt(ctx context.Context, src report.Source, offset int64) (start, error) {
	head := make([]byte, max(min(src.Size()-offset, sniffedBytes), 0))
	if len(head) == 0 {
		return nil, nil
	}
	body, err := src.Open(ctx, offset, int64(len(head)))
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", src.Name(), err)
	}
	defer body.Close()
	if _, err := io.ReadFull(body, head); err != nil {
		return nil, fmt.Errorf("read the start of the file: %w", err)
	}
	return head, nil
}

func unpackedStart(ctx context.Context, src report.Source, limits report.Limits) (start, error) {
	stream, err := text.OpenFor(ctx, src, limits, true)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return io.ReadAll(io.LimitReader(stream, sniffedBytes))
}
