package inspect_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
)

func Example() {
	src := inspect.Bytes("stores.jsonl", []byte(`{"Id": 1, "tags": ["north"]}`))
	rep, _ := inspect.Inspect(context.Background(), src, report.Options{})
	for _, column := range rep.Columns {
		fmt.Println(column.Name, column.Type)
	}
	// Output:
	// id BIGINT
	// tags ARRAY(VARCHAR)
}

type typed struct {
	report.Source
	contentType string
}

func (s typed) ContentType() string { return s.contentType }

func inspected(t *testing.T, src report.Source) report.Report {
	t.Helper()
	rep, err := inspect.Inspect(t.Context(), src, report.Options{})
	require.NoError(t, err)
	return rep
}

func TestTheFormatComesFromTheContentTypeOrElseTheName(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, contentType string
		want              report.Format
	}{
		{"a.CSV", "", report.CSV}, {"a.tsv.gz", "application/gzip", report.CSV}, {"a.txt", "text/plain", report.CSV},
		{"a.csv", "application/vnd.ms-excel", report.CSV}, {"a.csv", "application/json", report.CSV},
		{"a.jsonl", "Text/CSV; charset=utf-8", report.CSV},
		{"a.NDJSON.zst", "", report.JSONLines}, {"a.json", "application/x-www-form-urlencoded", report.JSONLines},
		{"export", "application/json", report.JSONLines}, {"a.txt", "application/x-ndjson", report.JSONLines},
		{"a.snappy.parquet", "binary/octet-stream", report.Parquet}, {"part-0", "application/vnd.apache.parquet", report.Parquet},
		{"a.gz", "", ""}, {"csv", "text/plain", ""},
	} {
		assert.Equal(t, c.want, inspected(t, typed{inspect.Bytes(c.name, nil), c.contentType}).Format, c)
	}
}

func TestWhatIsNotATableIsNamedUnderAnyName(t *testing.T) {
	t.Parallel()
	for data, want := range map[string]string{
		zipped("word/document.xml", "", "[Content_Types].xml", ""): "an office document",
		"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1":                         "(.xls)",
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR":                      "an image",
		"\xff\xd8\xff\xe0":                                         "an image",
		"%PDF-1.7\n":                                               "a PDF",
		"\n<!DOCTYPE html>\n<html>":                                "HTML",
	} {
		for _, name := range []string{"f.csv", "f.jsonl.gz", "f.parquet", "f.xlsx"} {
			rep := inspected(t, inspect.Bytes(name, []byte(data)))
			assert.ErrorContains(t, rep.Refusal(), want, name)
			assert.False(t, rep.Refusal().Repairable)
		}
	}
}

func TestAMisnamedFileIsToldItsName(t *testing.T) {
	t.Parallel()
	for want, src := range map[string]report.Source{
		`starts with "_"`:   inspect.Bytes("_f.csv", []byte("a\n1\n")),
		`starts with "."`:   inspect.Bytes(".f.parquet", []byte("PAR1")),
		"ends in .parquet":  inspect.Bytes("f.csv", []byte("PAR1\x15\x04")),
		"ends in .jsonl":    inspect.Bytes("f.txt", []byte(`{"a": 1}`)),
		"does not start as": inspect.Bytes("f.parquet", []byte("id,name\n")),
		"Decompress it":     inspect.Bytes("f.parquet.gz", []byte("\x1f\x8b\x08")),
	} {
		rep := inspected(t, src)
		assert.ErrorContains(t, rep.Refusal(), want)
		encoded, err := json.Marshal(rep)
		require.NoError(t, err)
		assert.Contains(t, string(encoded), `"columns":[],"row_count":0,"notes":[]`)
	}
}

func TestHeadingsThatResembleAMagicNumberAreHeadings(t *testing.T) {
	t.Parallel()
	for _, heading := range []string{"PK", "PAR1", "BM", "ORC", "GIF89a", "BZh9", "<html-ish>", "{id}"} {
		assert.Empty(t, inspected(t, inspect.Bytes("f.csv", []byte(heading+",n\nx,1\n"))).Problems, heading)
	}
}

func TestARepairKeepsTheCompression(t *testing.T) {
	t.Parallel()
	for suffix, compression := range map[string]report.Compression{"": report.Uncompressed, ".gz": report.Gzip, ".zst": report.Zstd} {
		for name, data := range map[string]string{"f.json": `[{"a":1},{"a":2}]`, "f.csv": "id,name\n1,\"a\nb\"\n2,c\n"} {
			var original, repaired bytes.Buffer
			w, err := text.Compress(&original, compression)
			require.NoError(t, err)
			_, err = io.WriteString(w, data)
			require.NoError(t, errors.Join(err, w.Close()))
			_, err = inspect.Repair(t.Context(), &repaired, inspect.Bytes(name+suffix, original.Bytes()), report.Options{})
			require.NoError(t, err)
			rep := inspected(t, inspect.Bytes(name+suffix, repaired.Bytes()))
			assert.Empty(t, rep.Problems, name+suffix)
			assert.Equal(t, compression, rep.Compression)
			assert.EqualValues(t, 2, rep.RowCount)
		}
	}
}

// brokenAt fails halfway through the nth read of a source.
type brokenAt struct {
	report.Source
	n   *int
	err error
}

func (s brokenAt) Open(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	if *s.n--; *s.n != 0 {
		return s.Source.Open(ctx, offset, length)
	}
	body, err := s.Source.Open(ctx, offset, length/2)
	return io.NopCloser(io.MultiReader(body, iotest.ErrReader(s.err))), err
}

func TestAFailedReadIsAnErrorAndNotAProblem(t *testing.T) {
	t.Parallel()
	for name, data := range map[string]string{
		"f.csv":     "id,name\n1,north\n2,south\n",
		"f.jsonl":   `{"id":1,"name":"north"}` + "\n" + `{"id":2}`,
		"f.parquet": "PAR1\x29\x1c\x48\x01r\x00\x00\x07\x00\x00\x00PAR1",
	} {
		for _, cause := range []error{io.ErrClosedPipe, io.ErrUnexpectedEOF, fmt.Errorf("connection: %w", io.EOF)} {
			for read := 1; ; read++ {
				n := read
				_, err := inspect.Inspect(t.Context(), brokenAt{inspect.Bytes(name, []byte(data)), &n, cause}, report.Options{})
				if n > 0 {
					break // There is no such read.
				}
				assert.ErrorIs(t, err, cause, "%s, read %d", name, read)
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := inspect.Inspect(ctx, inspect.Bytes(name, []byte(data)), report.Options{})
		assert.ErrorIs(t, err, context.Canceled)
	}
}

func TestOptionsForACSVOnAnotherFormat(t *testing.T) {
	t.Parallel()
	src := inspect.Bytes("f.jsonl", []byte(`{"a":1}`))
	rep, err := inspect.Inspect(t.Context(), src, report.Options{Overrides: report.Overrides{Delimiter: ";"}})
	require.NoError(t, err)
	assert.Contains(t, rep.Notes[0], "not used")

	typing := report.Typing{Declared: map[string]report.Type{"a": report.Date}}
	assert.Equal(t, refusal.Code("column_types_need_csv"), inspect.Declare(rep, typing).Problems[0].Code)
	typing.Previous = rep.Columns
	assert.Empty(t, inspect.Declare(rep, typing).Problems)

	_, err = inspect.Inspect(t.Context(), src, report.Options{Overrides: report.Overrides{Encoding: "klingon"}})
	assert.Equal(t, refusal.BadRequest, refusal.In(err).Kind)
}

func TestChoosingAgainTakesJSONAsAFirstRegistrationDoes(t *testing.T) {
	t.Parallel()
	declare := func(data string, typing report.Typing) report.Report {
		rep, err := inspect.Inspect(t.Context(), inspect.Bytes("f.jsonl", []byte(data)), report.Options{})
		require.NoError(t, err)
		return inspect.Declare(rep, typing)
	}
	typing := report.Typing{Previous: []report.Column{{Name: "a", Type: report.Double}}}
	assert.Equal(t, report.Double, declare(`{"a":1}`, typing).Columns[0].Type)
	typing.Anew = true
	assert.Equal(t, report.Bigint, declare(`{"a":1}`, typing).Columns[0].Type)
	assert.Equal(t, report.Double, declare("\n", typing).Columns[0].Type, "a version without records keeps the columns")
	typing.Declared = map[string]report.Type{"a": report.Date}
	assert.Equal(t, refusal.Code("column_types_need_csv"), declare(`{"a":1}`, typing).Problems[0].Code)
}
