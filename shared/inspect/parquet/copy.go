package parquet

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/tablemount/tablemount/shared/inspect/internal/copies"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/columnar"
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

// Append writes the rows in the writer's types. A number that is not exact as a DOUBLE is a columnar.InexactError.
func (c copier) Append(ctx context.Context, out *columnar.Writer, columns []report.Column) error {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	rows := &Rows{file: file{ctx: ctx, src: c.src}, footer: c.footer}
	defer rows.Close()
	return rows.Append(out, names, c.footer.rows)
}

// rewriter writes a file anew with the same structure, in common encodings and with some leaves converted.
type rewriter struct {
	file
	out         io.Writer
	conversions []func(parquet.Value) parquet.Value
}

func (c copier) rewrite(ctx context.Context, w io.Writer) error {
	r := &rewriter{file: file{ctx: ctx, src: c.src}, out: w}
	return r.decoding(func() error { return r.run(c.footer) })
}

func (r *rewriter) run(f *footer) error {
	opened, root, err := r.open(f)
	if err != nil {
		return err
	}
	out := columnar.NewLeafWriter(r, columnar.Zstd, r.describe(root, opened.Root(), 0))
	for _, group := range opened.RowGroups() {
		if err := r.copyRows(group.Rows(), out); err != nil {
			return err
		}
	}
	return cmp.Or(copies.RequireRows(out, f.rows), out.Close())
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

func (r *rewriter) Write(p []byte) (int, error) {
	n, err := r.out.Write(p)
	r.failed = cmp.Or(r.failed, err)
	return n, err
}
