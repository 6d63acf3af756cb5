package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/tablemount/tablemount/shared/inspect/internal/copies"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/columnar"
	"github.com/tablemount/tablemount/shared/refusal"
)

type copier struct {
	src    report.Source
	footer *footer
	// rewrites is set when the engine could not read the same bytes.
	rewrites bool
}

// Copy keeps the file's own columns, under their own names.
func (c copier) Copy(ctx context.Context, w io.Writer, _ []report.Column) ([]int64, error) {
	if c.rewrites {
		return nil, c.rewrite(ctx, w)
	}
	body, err := c.src.Open(ctx, 0, c.src.Size())
	if err != nil {
		return nil, err
	}
	defer body.Close()
	_, err = io.Copy(w, body)
	return nil, err
}

// rewriter writes a file anew with the same structure, in common encodings and with some leaves converted.
type rewriter struct {
	ctx         context.Context
	src         report.Source
	out         io.Writer
	conversions []func(parquet.Value) parquet.Value
	// failed is the source's or the destination's error, which is no fault of the file.
	failed error
}

func (c copier) rewrite(ctx context.Context, w io.Writer) error {
	r := &rewriter{ctx: ctx, src: c.src, out: w}
	err := refusal.Catch(func() error { return r.run(c.footer) }) // the library trusts the file's pages
	if failed := cmp.Or(r.failed, ctx.Err()); err == nil || failed != nil {
		return failed
	}
	return damaged(fmt.Sprintf("its values cannot be decoded (%.200v)", err))
}

func (r *rewriter) run(f *footer) error {
	const allBuffers, largestBuffer = 32 << 20, 2 << 20
	file, err := parquet.OpenFile(r, r.src.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.ReadBufferSize(min(allBuffers/len(f.schema), largestBuffer)))
	if err != nil {
		return err
	}
	root, _ := (&tree{rest: f.schema, limits: f.limits}).build(0) // it was built before
	out := columnar.NewLeafWriter(r, columnar.Zstd, r.describe(root, file.Root(), 0))
	for _, group := range file.RowGroups() {
		if err := r.copyRows(group.Rows(), out); err != nil {
			return err
		}
	}
	_, err = copies.Finish(out, f.rows)
	return err
}

func (r *rewriter) describe(n node, column *parquet.Column, depth int) (made parquet.Node) {
	var fields []parquet.Field
	for i, child := range n.fields {
		fields = append(fields, columnar.Named(child.name, r.describe(child, column.Columns()[i], depth+1)))
	}
	c, converts := conversionOf(n.element, depth > 1)
	switch {
	case !n.leaf:
		made = columnar.Group(column.Type(), fields)
	case converts:
		made = c.node
	case column.Type().Kind() == parquet.ByteArray && n.logical != "DECIMAL":
		made = columnar.Bytes(parquet.Leaf(column.Type()))
	default:
		made = parquet.Leaf(column.Type())
	}
	if n.leaf {
		r.conversions = append(r.conversions, c.convert)
	}
	switch {
	case depth > 0 && column.Repeated():
		return parquet.Repeated(made)
	case depth > 0 && column.Optional():
		return parquet.Optional(made)
	}
	return made
}

func (r *rewriter) copyRows(in parquet.Rows, out *columnar.Writer) error {
	defer in.Close()
	rows := make([]parquet.Row, 64)
	for {
		n, err := in.ReadRows(rows)
		for _, row := range rows[:n] {
			for i, v := range row {
				if convert := r.conversions[v.Column()]; convert != nil && !v.IsNull() {
					row[i] = convert(v).Level(v.RepetitionLevel(), v.DefinitionLevel(), v.Column())
				}
			}
			if err := out.Leaves(row); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err = cmp.Or(err, r.ctx.Err()); err != nil {
			return err
		}
	}
}

func (r *rewriter) ReadAt(p []byte, offset int64) (int, error) {
	length := min(int64(len(p)), r.src.Size()-offset)
	if offset < 0 || length <= 0 {
		return 0, io.EOF
	}
	body, err := r.src.Open(r.ctx, offset, length)
	if err == nil {
		defer body.Close()
		_, err = io.ReadFull(body, p[:length])
	}
	if r.failed = cmp.Or(r.failed, err); err != nil {
		return 0, err
	}
	if int(length) < len(p) {
		return int(length), io.EOF
	}
	return len(p), nil
}

func (r *rewriter) Write(p []byte) (int, error) {
	n, err := r.out.Write(p)
	r.failed = cmp.Or(r.failed, err)
	return n, err
}
