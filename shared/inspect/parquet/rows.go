package parquet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/columnar"
	"github.com/tablemount/tablemount/shared/internal/sqltype"
)

// Rows reads a file's rows from first to last, for another file to take.
type Rows struct {
	file
	footer *footer

	// columns are by folded name, and nil until the file is open.
	columns map[string]columnar.Origin
	leaves  int
	groups  []parquet.RowGroup
	group   parquet.Rows
	buffer  []parquet.Row
}

// OpenRows reads the footer of src. A fault of the file's is a refusal.
func OpenRows(ctx context.Context, src report.Source, limits report.Limits) (*Rows, error) {
	f, err := readFooter(ctx, src, limits)
	return &Rows{file: file{ctx: ctx, src: src}, footer: f}, err
}

// Close releases the rows' buffers.
func (r *Rows) Close() {
	if r.group != nil {
		_, r.group = r.group.Close(), nil // it only reads
	}
}

// Skip passes over so many rows.
func (r *Rows) Skip(count int64) error {
	return r.decoding(func() error { return r.each(count, func(parquet.Row) error { return nil }) })
}

// Append writes the next so many rows. It has the name of one of the file's columns for each of the writer's.
func (r *Rows) Append(out *columnar.Writer, names []string, count int64) error {
	if codec := r.footer.retired; codec != "" {
		return refuse("unsupported_parquet", "Write it with Snappy or Zstandard, or set `storage` to `in_place`.", "It uses Hadoop's %s codec, which can be read in place but not copied.", codec)
	}
	var inexact error
	err := r.decoding(func() error {
		if err := r.start(); err != nil {
			return err
		}
		origins := make([]columnar.Origin, len(names))
		for i, name := range names {
			origins[i] = r.columns[report.FoldName(name)]
		}
		transfer, err := out.Transfer(origins, r.leaves)
		if err == nil {
			err = r.each(count, transfer.Row)
		}
		if _, is := errors.AsType[columnar.InexactError](err); is {
			inexact, err = err, nil
		}
		return err
	})
	return cmp.Or(err, inexact)
}

func (r *Rows) start() error {
	if r.columns != nil {
		return nil
	}
	opened, root, err := r.open(r.footer)
	if err != nil {
		return err
	}
	r.columns, r.groups, r.buffer = map[string]columnar.Origin{}, opened.RowGroups(), make([]parquet.Row, 64)
	for i, n := range root.fields {
		r.columns[report.FoldName(n.name)] = r.origin(n, opened.Root().Columns()[i])
	}
	return nil
}

func (r *Rows) each(count int64, take func(parquet.Row) error) error {
	err := r.start()
	for count > 0 && err == nil {
		if r.group == nil && len(r.groups) == 0 {
			return errors.New("it has fewer rows than it counts")
		} else if r.group == nil {
			r.group, r.groups = r.groups[0].Rows(), r.groups[1:]
		}
		n, ended := r.group.ReadRows(r.buffer[:min(count, int64(len(r.buffer)))])
		for i := 0; i < n && err == nil; i++ {
			err = take(r.buffer[i])
		}
		if count -= int64(n); errors.Is(ended, io.EOF) {
			r.Close()
			ended = nil
		}
		err = cmp.Or(err, ended, r.ctx.Err())
	}
	return err
}

// origin describes a node that inspection has found a type for. Nodes must come in the order of their leaves.
func (r *Rows) origin(n node, column *parquet.Column) columnar.Origin {
	o := columnar.Origin{Type: sqltype.DataType{Base: "ROW"}, First: r.leaves, Defined: column.MaxDefinitionLevel()}
	inside, columns := n.fields, column.Columns()
	switch {
	case n.leaf:
		r.leaves++
		o.Type, o.Read = leafOrigin(n.element)
	case n.logical != "":
		o.Type.Base, o.Filled, o.Repeats = "ARRAY", columns[0].MaxDefinitionLevel(), columns[0].MaxRepetitionLevel()
		if n.logical != "LIST" {
			o.Type.Base = "MAP"
		}
		if n.logical != "LIST" || n.wrapsItsElement() {
			inside, columns = inside[0].fields, columns[0].Columns()
		}
	}
	for i, child := range inside {
		field := r.origin(child, columns[i])
		o.Fields, o.Type.Fields = append(o.Fields, field), append(o.Type.Fields, sqltype.Field{Name: report.FoldName(child.name), Type: field.Type})
	}
	o.Last = r.leaves
	return o
}

func leafOrigin(e *element) (sqltype.DataType, func(parquet.Value) parquet.Value) {
	if c, converts := conversionOf(e, true); converts {
		return sqltype.Parse(string(c.declared)), c.convert
	}
	p, _ := primitiveOf(e)
	t := sqltype.Parse(string(p.declared.ForIceberg()))
	switch {
	case e.physical == format.Int96:
		return t, func(v parquet.Value) parquet.Value {
			const unixJulianDay = 2440588
			words := v.Int96()
			day := (int64(int32(words[2])) - unixJulianDay) * (24 * time.Hour).Microseconds()
			return parquet.Int64Value(day + roundToMicros(int64(words[1])<<32|int64(words[0])))
		}
	case e.unit == "NANOS":
		return t, func(v parquet.Value) parquet.Value { return parquet.Int64Value(roundToMicros(v.Int64())) }
	case e.unit == "MILLIS":
		return t, func(v parquet.Value) parquet.Value { return parquet.Int64Value(v.Int64() * 1000) }
	}
	return t, nil
}

// roundToMicros rounds a half towards the future, as the engine does.
func roundToMicros(nanos int64) int64 { return time.Unix(0, nanos).Round(time.Microsecond).UnixMicro() }
