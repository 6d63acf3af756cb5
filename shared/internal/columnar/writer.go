// Package columnar streams rows into Parquet, as plain or dictionary pages of version 1, which every engine reads.
package columnar

import (
	"cmp"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/tablemount/tablemount/shared/internal/sqltype"
	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	// A row group is held in memory until it is written, so it ends at about this many bytes of values.
	rowGroupBytes = 32 << 20
	// Every column has a page of its own in the making. Those of a wide table share allPageBytes.
	pageBytes    = 64 << 10
	allPageBytes = 16 << 20
	// batchBytes is how much is gathered before the columns take it, which is far quicker than a row at a time.
	batchBytes = 256 << 10
)

// Zstd is the codec of files that only this service's engine reads.
var Zstd compress.Codec = &zstd.Codec{Level: zstd.SpeedFastest}

// Writer writes one file. A row is given whole, or as one call for each column and then EndRow.
type Writer struct {
	// open starts the file, once the first batch has shown which columns repeat.
	open   func() *parquet.GenericWriter[any]
	file   *parquet.GenericWriter[any]
	shapes []shape
	// fillers give each row of a section the columns that it does not bring.
	fillers []filler
	// One batch is gathered while the other is encoded, which writes nothing but memory.
	batch
	spare          batch
	encoding       errgroup.Group
	batched, taken int
	// Rows counts the rows so far, and Values each column's values that are not NULL.
	Rows   int64
	Values []int64
}

// batch has values by leaf column, and the bytes that they point to.
type batch struct {
	leaves [][]parquet.Value
	arena  []byte
}

// NewWriter starts a file with these columns, all of which may be NULL.
func NewWriter(out io.Writer, codec compress.Codec, columns []sqltype.Field) *Writer {
	root, record := describe(sqltype.DataType{Base: "ROW", Fields: columns}, 0, 0)
	w := NewLeafWriter(out, codec, root)
	w.shapes, w.Values = record.children, make([]int64, len(columns))
	return w
}

// NewLeafWriter starts a file of any schema, whose rows are all given to Leaves.
func NewLeafWriter(out io.Writer, codec compress.Codec, root parquet.Node) *Writer {
	schema := parquet.NewSchema("tablemount", root)
	leaves := len(schema.Columns())
	page := min(pageBytes, allPageBytes/max(leaves, 1))
	w := &Writer{batch: batch{leaves: make([][]parquet.Value, leaves)}, spare: batch{leaves: make([][]parquet.Value, leaves)}}
	w.open = func() *parquet.GenericWriter[any] {
		return parquet.NewGenericWriter[any](out, withDictionaries(schema, w.leaves), parquet.Compression(codec), parquet.DataPageVersion(1),
			parquet.DefaultEncoding(&parquet.Plain), parquet.PageBufferSize(page), parquet.ColumnPageBuffers(parquet.NewChunkBufferPool(page)))
	}
	return w
}

// Null gives a column no value.
func (w *Writer) Null(column int) { w.absent(&w.shapes[column], levels{}) }

// Integer gives a column what it stores as one: a whole number, a short decimal's digits, a date's days or a timestamp's microseconds.
func (w *Writer) Integer(column int, n int64) {
	if w.shapes[column].narrow {
		w.put(column, int32Value(n))
	} else {
		w.put(column, parquet.Int64Value(n))
	}
}

// Boolean gives a BOOLEAN column its value.
func (w *Writer) Boolean(column int, b bool) { w.put(column, parquet.BooleanValue(b)) }

// Text gives a VARCHAR column its value. It does not keep the slice.
func (w *Writer) Text(column int, text []byte) { w.put(column, parquet.ByteArrayValue(w.keep(text))) }

// Scalar gives a column a value as the engine would write it.
func (w *Writer) Scalar(column int, text string) error {
	value, err := w.shapes[column].convert(text)
	w.put(column, value)
	return err
}

func (w *Writer) put(column int, value parquet.Value) {
	w.Values[column]++
	w.add(value, w.shapes[column].first, levels{definition: 1})
}

func (w *Writer) keep(b []byte) []byte {
	w.arena, w.batched = append(w.arena, b...), w.batched+len(b)
	return w.arena[len(w.arena)-len(b):]
}

// kept returns a value whose bytes are the writer's own.
func (w *Writer) kept(v parquet.Value) parquet.Value {
	if kind := v.Kind(); kind == parquet.ByteArray || kind == parquet.FixedLenByteArray {
		return kind.Value(w.keep(v.ByteArray()))
	}
	return v
}

func (w *Writer) add(value parquet.Value, leaf int, at levels) {
	w.leaves[leaf] = append(w.leaves[leaf], value.Level(at.repetition, at.definition, leaf))
	w.batched += 8
}

// Leaves writes a row whose values have their levels and columns already. It does not keep them.
func (w *Writer) Leaves(row parquet.Row) error {
	for _, v := range row {
		w.add(w.kept(v), v.Column(), levels{repetition: v.RepetitionLevel(), definition: v.DefinitionLevel()})
	}
	return w.EndRow()
}

// EndRow follows a row's last column.
func (w *Writer) EndRow() error {
	for _, f := range w.fillers {
		f.fill(w)
	}
	if w.Rows++; w.batched < batchBytes {
		return nil
	}
	if err := w.endBatch(); err != nil || w.taken < rowGroupBytes {
		return err
	}
	w.taken = 0
	if err := w.encoding.Wait(); err != nil {
		return err
	}
	return w.file.Flush()
}

func (w *Writer) endBatch() error {
	if err := w.encoding.Wait(); err != nil {
		return err
	}
	if w.file == nil {
		w.file = w.open()
	}
	full, columns := w.batch, w.file.ColumnWriters()
	w.batch, w.spare, w.taken, w.batched = batch{w.spare.leaves, w.spare.arena[:0]}, full, w.taken+w.batched, 0
	w.encoding.Go(func() (err error) {
		defer refusal.Recover(&err)
		for i := 0; i < len(columns) && err == nil; i++ {
			_, err = columns[i].WriteRowValues(full.leaves[i])
			clear(full.leaves[i])
			full.leaves[i] = full.leaves[i][:0]
		}
		return err
	})
	return nil
}

// Close ends the file, and leaves its destination open.
func (w *Writer) Close() error {
	if err := cmp.Or(w.endBatch(), w.encoding.Wait()); err != nil {
		return err
	}
	return w.file.Close()
}
