package parquet_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/parquet"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// schema is a node and its descendants, as a footer lists them.
type schema []format.SchemaElement

func leaf(name string, physical format.Type) schema {
	return schema{{Name: name, Type: thrift.New(physical)}}
}

func group(name string, fields ...schema) schema {
	s := schema{{Name: name, NumChildren: thrift.New(int32(len(fields)))}}
	for _, field := range fields {
		s = append(s, field...)
	}
	return s
}

func (s schema) converted(c deprecated.ConvertedType) schema {
	s[0].ConvertedType = thrift.New(c)
	return s
}

func (s schema) logical(l format.LogicalTypeValue) schema {
	s[0].LogicalType.Value = l
	return s
}

func (s schema) repeated() schema {
	s[0].RepetitionType = thrift.New(format.Repeated)
	return s
}

func framed(footer []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(append([]byte("PAR1"), footer...), uint32(len(footer))), "PAR1"...)
}

func fileOf(t testing.TB, metadata format.FileMetaData) []byte {
	footer, err := thrift.Marshal(&thrift.CompactProtocol{}, &metadata)
	require.NoError(t, err)
	return framed(footer)
}

func fileWith(t testing.TB, columns ...schema) []byte {
	return fileOf(t, format.FileMetaData{Schema: []format.SchemaElement(group("root", columns...))})
}

func written(t testing.TB) []byte {
	type record struct {
		ID   uint32
		Tags map[string]float64
		List []string `parquet:",list"`
	}
	var file bytes.Buffer
	require.NoError(t, pq.Write(&file, []record{{ID: 1}, {ID: 2}, {ID: 3}}, pq.MaxRowsPerRowGroup(2)))
	return file.Bytes()
}

func inspectSource(t *testing.T, src report.Source, limits report.Limits) report.Report {
	t.Helper()
	rep, err := parquet.Inspect(t.Context(), src, report.Options{Limits: limits})
	require.NoError(t, err)
	return rep
}

func inspectFile(t *testing.T, file []byte) report.Report {
	t.Helper()
	return inspectSource(t, inspect.Bytes("f.parquet", file), report.DefaultLimits())
}

func TestOlderAnnotationsAndListsAreMapped(t *testing.T) {
	t.Parallel()
	decimal := leaf("c", format.ByteArray).converted(deprecated.Decimal)
	decimal[0].Precision, decimal[0].Scale = thrift.New[int32](38), thrift.New[int32](4)
	list := func(item schema) schema { return group("c", item.repeated()).converted(deprecated.List) }
	x := func() schema { return leaf("x", format.Int32) }
	for want, column := range map[report.Type]schema{
		"VARCHAR":                           leaf("c", format.ByteArray).converted(deprecated.UTF8),
		"TINYINT":                           leaf("c", format.Int32).converted(deprecated.Int8),
		"INTEGER":                           leaf("c", format.Int32).converted(deprecated.Uint16),
		"DECIMAL(20,0)":                     leaf("c", format.Int64).converted(deprecated.Uint64),
		"TIMESTAMP(6)":                      leaf("c", format.Int64).converted(deprecated.TimestampMillis),
		"DECIMAL(38,4)":                     decimal,
		"ARRAY(INTEGER)":                    list(x()),
		"ARRAY(REAL)":                       list(group("bag", leaf("item", format.Float))),
		`ARRAY(ROW("x" INTEGER))`:           list(group("array", x())),
		`ARRAY(ROW("y" DOUBLE))`:            list(group("c_tuple", leaf("Y", format.Double))),
		"ARRAY(ARRAY(INTEGER))":             list(group("array", x().repeated()).converted(deprecated.List)),
		"MAP(INTEGER, BOOLEAN)":             group("c", group("map", x(), leaf("v", format.Boolean)).repeated()).converted(deprecated.MapKeyValue),
		`ARRAY(ROW("x" INTEGER, "y" REAL))`: list(group("pair", x(), leaf("y", format.Float))),
	} {
		rep := inspectFile(t, fileWith(t, column))
		require.Empty(t, rep.Problems, want)
		assert.Equal(t, want, rep.Columns[0].Type)
	}
}

func TestAColumnWithoutAnExactDeclarationIsRefusedByNameAndType(t *testing.T) {
	t.Parallel()
	x := func() schema { return leaf("x", format.Int32) }
	for want, column := range map[string]schema{
		`"c" has the Parquet type INT64 TIME(MICROS)`:       leaf("c", format.Int64).converted(deprecated.TimeMicros),
		`"c" has the Parquet type FIXED_LEN_BYTE_ARRAY(0),`: leaf("c", format.FixedLenByteArray),
		`FLOAT16`:       leaf("c", format.FixedLenByteArray).logical(&format.Float16Type{}),
		`INTERVAL`:      leaf("c", format.FixedLenByteArray).converted(deprecated.Interval),
		`DECIMAL(39,0)`: leaf("c", format.ByteArray).logical(&format.DecimalType{Precision: 39}),
		`INT32 STRING`:  leaf("c", format.Int32).converted(deprecated.UTF8),
		`group VARIANT`: group("c", x()).logical(&format.VariantType{}),
		`"c" has the Parquet type repeated INT32`:                  leaf("c", format.Int32).repeated(),
		`"c.x" has the Parquet type INT32 UINT32`:                  group("c", x().converted(deprecated.Uint32)),
		`"c[]" has the Parquet type repeated INT32 UINT32`:         group("c", x().converted(deprecated.Uint32).repeated()).converted(deprecated.List),
		`group MAP, but not a key and a value`:                     group("c", group("kv", x()).repeated()).converted(deprecated.Map),
		`with no fields`:                                           group("c"),
		`"c.x-y", of the Parquet type INT32, has a name`:           group("c", leaf("x-y", format.Int32)),
		`"c.x" and "c.X" are one`:                                  group("c", x(), leaf("X", format.Int32)),
		`"id" and "ID" are one`:                                    leaf("ID", format.Int32),
		`"a,b", of the Parquet type INT32, holds a comma`:          leaf("a,b", format.Int32),
		`"$path", of the Parquet type INT32, is the name of one o`: leaf("$path", format.Int32),
	} {
		rep := inspectFile(t, fileWith(t, leaf("id", format.Int64), column))
		require.Len(t, rep.Problems, 1, want)
		assert.Contains(t, rep.Problems[0].Cause, want)
		assert.Equal(t, []string{column[0].Name}, rep.Problems[0].Columns)
	}
}

func TestWhatChangesOnReadingIsNoted(t *testing.T) {
	t.Parallel()
	nanos := &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.NanoSeconds{}}}
	assert.Equal(t, []string{
		`Column names are lowercase, unlike these in the file: "Old".`,
		`Timestamps stored in nanoseconds read back rounded to microseconds, in: "old", "r".`,
		`Timestamps stored as instants read back as the time in UTC, with no zone, in: "r".`,
	}, inspectFile(t, fileWith(t, leaf("Old", format.Int96), group("r", leaf("at", format.Int64).logical(nanos)))).Notes)
}

func oneColumn(rows int64, chunk format.ColumnChunk) format.FileMetaData {
	return format.FileMetaData{
		Schema: []format.SchemaElement(group("root", leaf("c", format.Int64))), NumRows: rows,
		RowGroups: []format.RowGroup{{NumRows: rows, Columns: []format.ColumnChunk{chunk}}},
	}
}

func TestADamagedFileIsRefused(t *testing.T) {
	t.Parallel()
	whole := written(t)
	miscounted := oneColumn(5, format.ColumnChunk{})
	miscounted.NumRows = 6
	for want, files := range map[refusal.Code][][]byte{
		"not_parquet": {nil, []byte("PAR1PAR1"), []byte("id,name\n1,north\n"), whole[:len(whole)-1]},
		"invalid_parquet": {
			[]byte("PAR1 data \xff\xff\x00\x00PAR1"), framed([]byte{0}), framed([]byte("not thrift")), fileOf(t, miscounted),
			fileOf(t, oneColumn(1, format.ColumnChunk{MetaData: format.ColumnMetaData{DataPageOffset: 4, TotalCompressedSize: 1}})),
		},
		"unsupported_parquet": {[]byte("PARE data \x01\x00\x00\x00PARE"), fileOf(t, oneColumn(1, format.ColumnChunk{FilePath: "part-0"}))},
		report.NoColumns:      {fileWith(t)},
	} {
		for i, file := range files {
			rep := inspectFile(t, file)
			require.Len(t, rep.Problems, 1, "%s %d", want, i)
			assert.Equal(t, want, rep.Problems[0].Code, i)
		}
	}
}

func TestLimitsAreExactAndNamed(t *testing.T) {
	t.Parallel()
	limits := report.Limits{Columns: 2, Nesting: 2, FooterBytes: 200}
	a, b := leaf("a", format.Int32), leaf("b", format.Int32)
	problems := func(columns ...schema) []refusal.Refusal {
		return inspectSource(t, inspect.Bytes("f.parquet", fileWith(t, columns...)), limits).Problems
	}
	assert.Empty(t, problems(a, group("g", group("h", b))))
	assert.Contains(t, problems(group("f", group("g", group("h", b))))[0].Cause, "nesting limit")
	assert.Contains(t, problems(a, b, leaf("c", format.Int32))[0].Cause, "columns limit")
	assert.Contains(t, problems(leaf(strings.Repeat("n", 200), format.Int32))[0].Cause, "footer_bytes limit")
}

// huge is a file of a terabyte, of which only the end can be read.
type huge struct{ report.Source }

func (h huge) Size() int64 { return 1 << 40 }

func (h huge) Open(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	if offset -= h.Size() - h.Source.Size(); offset < 0 {
		return nil, io.ErrClosedPipe
	}
	return h.Source.Open(ctx, offset, length)
}

func TestAHugeFileIsReadAtItsFooterAndVerifiedOnASample(t *testing.T) {
	t.Parallel()
	file := fileOf(t, oneColumn(1<<30, format.ColumnChunk{MetaData: format.ColumnMetaData{TotalUncompressedSize: 1 << 40}}))
	rep := inspectSource(t, huge{inspect.Bytes("f.parquet", file)}, report.DefaultLimits())
	assert.Empty(t, rep.Problems)
	assert.Equal(t, []int64{1 << 30, 1 << 15}, []int64{rep.RowCount, rep.SampleRows})
	assert.EqualValues(t, 3, inspectFile(t, written(t)).SampleRows)
}

var hostileFooters = [][]byte{
	[]byte("\x29\xfc\xff\xff\xff\xff\x07"),                         // two billion schema elements
	[]byte("\x29\x1c\x48\xff\xff\xff\xff\x07"),                     // a name of two gigabytes
	[]byte("\x29\x1c\x48\x01r\x15\xfe\xff\xff\xff\x07\x00\x00"),    // a billion children
	bytes.Repeat([]byte{0x1c}, 1<<20),                              // structs within structs
	append([]byte{0x19}, bytes.Repeat([]byte{0x19}, 1<<20)...),     // lists within lists
	append([]byte("\x49\xfc\x80\x80\x40"), make([]byte, 1<<20)...), // a million empty row groups
	append([]byte("\x29\xfc\x80\x80\x40"), make([]byte, 1<<20)...), // a million empty elements
}

// It is not parallel, since it counts the whole process's allocations.
func TestAHostileFooterIsRefusedInLittleMemory(t *testing.T) {
	for i, footer := range hostileFooters {
		file := framed(footer)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		rep := inspectFile(t, file)
		runtime.ReadMemStats(&after)
		assert.Equal(t, refusal.Code("invalid_parquet"), rep.Refusal().Code, i)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(128<<10), i)
	}
}

type trickle struct{ report.Source }

func (s trickle) Open(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	body, err := s.Source.Open(ctx, offset, length)
	return io.NopCloser(iotest.OneByteReader(body)), err
}

func FuzzFooter(f *testing.F) {
	for _, file := range [][]byte{
		written(f),
		fileOf(f, oneColumn(3, format.ColumnChunk{MetaData: format.ColumnMetaData{Codec: format.Brotli}})),
		fileWith(f, group("r", leaf("d", format.Int64).logical(&format.DecimalType{Precision: 9})), leaf("t", format.Int96)),
	} {
		end := len(file) - 8
		f.Add(file[end-int(binary.LittleEndian.Uint32(file[end:])) : end])
	}
	for _, footer := range hostileFooters {
		f.Add(footer[:min(len(footer), 64)])
	}
	f.Fuzz(func(t *testing.T, footer []byte) {
		src := huge{inspect.Bytes("f.parquet", framed(footer))}
		limits := report.Limits{Columns: 8, Nesting: 4, FooterBytes: 1 << 20}
		rep := inspectSource(t, src, limits)
		require.Equal(t, rep, inspectSource(t, trickle{src}, limits), "the result depends on where reads end")
		require.True(t, len(rep.Problems)+len(rep.Columns) > 0 && 0 <= rep.SampleRows && rep.SampleRows <= rep.RowCount)
		for _, column := range rep.Columns {
			require.Empty(t, report.ColumnNameFault(column.Name))
			require.Regexp(t, `^([A-Z0-9(), ]|"[a-z0-9_.$ ]+")+$`, string(column.Type))
		}
	})
}

func TestACodecThatOnlyTheEngineReadsIsNamedWhenRowsAreWanted(t *testing.T) {
	for _, codec := range []format.CompressionCodec{format.Lz4, format.LZO} {
		file := fileOf(t, oneColumn(3, format.ColumnChunk{MetaData: format.ColumnMetaData{Codec: codec}}))
		part, err := inspect.Inspect(t.Context(), inspect.Bytes("a.parquet", file), report.Options{Copying: report.AlwaysCopy})
		require.NoError(t, err)
		require.Empty(t, part.Problems)
		assert.ErrorContains(t, inspect.Append(t.Context(), nil, part, part.Columns), codec.String()+" codec")
	}
}
