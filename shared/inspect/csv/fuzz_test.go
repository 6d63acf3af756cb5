package csv

import (
	"bytes"
	stdcsv "encoding/csv"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

var fuzzOverrides = []report.Overrides{
	{}, {Delimiter: ",", Quote: `"`, HeaderRow: 1, Detection: report.BasicDetection}, {NoHeader: new(true)}, {Delimiter: " ", Quote: "'"},
	{HeaderRow: 2}, {Encoding: "shift_jis"}, {Encoding: "utf-16le"}, {Delimiter: "\t", NoHeader: new(false)},
	{Comment: "#", ExtraColumns: new(true)}, {HeaderRows: 2, FooterRows: new(1)}, {Detection: report.BasicDetection, NullValues: &[]string{"x", ""}},
}

func addSeeds(f *testing.F) {
	long := strings.Repeat("x", 57)
	for i, seed := range []string{
		"a,b\n1,x\n2,\"y,\"\"z\"\"\"\n", "a,b\r\n1,\"x\r\ny\"\r\n\r\n,\r\n2,3,\r\n", "a;b\r1;1,5\r2;2,75", "a,b\n1,x\ry\n\x1a",
		"Title\n\n'a'|'b'\n'it''s'|2026-01-31\n", "\ufeffsep=;\na;b\n1;12\" x\n2; \"y\" \n", "a,b\n\"x\" y,\"a \"b\" c\"\n1,\"\\\"\"\n",
		"a,b\n1,caf\xe9\n2,\x93\x8c\x8b\x9e\n", "\xff\xfea\x00,\x00\x3d\xd8\x00\xde\n\x00", "a\n" + long + "\r\n\"" + long + "\"\"\",\n \n\x1a\x1a\n",
		"1,true,31/01/2026\n2,FALSE,1/2/2026 3:04 PM\n", "a,b\n" + long + ",\"" + long + "\"\n" + long + ",é😀\n1,2,3\n\"",
		"# by \"me\n#a,b\n1,2\n# c, d, e\n#3,4\n\nTotal,6\nPage 1\n", "Key:,7\n,Q1,,Q2,\nk,u,v,u,v\n,m,kg,m,kg\nx,1,2,3,4\n", "\"a\",\"b\"\n\"r\",1,2\n\"s\",3\n",
		"a, b,\n=\"01\", $5,\n=\"\", NA,\n", "k,n\n" + strings.Repeat("x,1\n", 60) + "Subtotal,60\ny,\"2\r\"\nSumme,62\r",
		"1,\"y\r\nx\"\r\nz",
	} {
		f.Add(seed, uint8(0), uint8(i))
		f.Add(seed, uint8(i), uint8(7*i))
		f.Add(seed, uint8(12*len(fuzzOverrides)), uint8(i))
	}
}

// FuzzInspect holds the vector scan against the parser, at every buffer size, and both against encoding/csv.
func FuzzInspect(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string, override, block uint8) {
		given := fuzzOverrides[int(override)%len(fuzzOverrides)]
		read := func(block int, parsedRows int64, wrap func(io.Reader) io.Reader) report.Report {
			src := textSource(text)
			src.open = func() io.Reader { return wrap(strings.NewReader(text)) }
			opts := options(given)
			opts.Tidy = override >= 128
			p, err := newPass(src, opts)
			require.NoError(t, err)
			p.block, p.parsedRows = block, parsedRows
			rep, err := p.inspect(t.Context())
			require.NoError(t, err)
			for i := range rep.Columns {
				rep.Columns[i].Samples = nil
			}
			rep.FirstRows = nil
			return rep
		}
		rep := read(blockBytes, math.MaxInt64, iotest.DataErrReader)
		require.Equal(t, rep, read(blockBytes, 0, iotest.HalfReader))
		require.Equal(t, rep, read(int(block)+1, 0, iotest.OneByteReader))
		require.Len(t, Declare(rep, report.Typing{Infer: true}).Problems, len(rep.Problems), "inference refuses nothing")
		if given == fuzzOverrides[1] && override < 128 {
			compareWithStandardReader(t, text, rep)
		}
	})
}

func compareWithStandardReader(t *testing.T, text string, rep report.Report) {
	reader := stdcsv.NewReader(strings.NewReader(text))
	records, err := reader.ReadAll()
	if err != nil || len(rep.Problems) > 0 || rep.CSVRows.Filler || strings.ContainsAny(text, "\r\ufeff") {
		return // the two are meant to differ
	}
	var rows, cellBytes int64
	for _, record := range records[1:] {
		if size := int64(len(strings.Join(record, ""))); size > 0 {
			rows, cellBytes = rows+1, cellBytes+size
		}
	}
	require.Equal(t, []int64{rows, cellBytes}, []int64{rep.RowCount, rep.CellBytes})
}

// FuzzRepair checks that a repair that is offered succeeds, and makes the table that was described.
func FuzzRepair(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string, override, block uint8) {
		given := fuzzOverrides[int(override)%len(fuzzOverrides)]
		before := inspectText(t, text, given)
		if refused := before.Refusal(); refused == nil || !refused.Repairable {
			return
		}
		repaired, summary := repairText(t, text, given)
		require.NotEmpty(t, summary)

		p, err := newPass(textSource(text), options(given))
		require.NoError(t, err)
		p.block, p.parsedRows = int(block)+1, 0
		var again bytes.Buffer
		_, err = p.repair(t.Context(), &again)
		require.NoError(t, err)
		require.Equal(t, repaired, again.String())

		given.Encoding = ""
		after := inspectText(t, repaired, given)
		require.Empty(t, after.Problems, "%q", repaired)
		before.Dialect.Encoding = utf8Name
		require.Equal(t, tableOf(before), tableOf(after), "%q", repaired)
	})
}

// tableOf keeps what a query could see of a typed report. Lines are left out, since a repair renumbers them.
func tableOf(rep report.Report) report.Report {
	rep = Declare(rep, report.Typing{Infer: true})
	for i := range rep.Columns {
		rep.Columns[i].Evidence, rep.Columns[i].TextLine, rep.Columns[i].Remarks = nil, 0, nil
	}
	return report.Report{Dialect: rep.Dialect, Columns: rep.Columns, RowCount: rep.RowCount, CellBytes: rep.CellBytes}
}

func TestEveryClassifierMarksTheSameBytes(t *testing.T) {
	t.Parallel()
	const alphabet = ",\"\n\r\x00\x01+-!#\x0b\x0c\xac\xa2\x8a\x8d\xffa"
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var chunk [chunkBytes]byte
		var want [3]uint64
		for i := range chunk {
			chunk[i] = alphabet[random.IntN(len(alphabet))]
			for mask, members := range []string{",", `"`, "\r\n"} {
				if strings.IndexByte(members, chunk[i]) >= 0 {
					want[mask] |= 1 << i
				}
			}
		}
		for _, classifier := range []func(*[chunkBytes]byte, byte, byte) (uint64, uint64, uint64){classify, classifyWords} {
			delimiters, quotes, breaks := classifier(&chunk, ',', '"')
			require.Equal(t, want, [3]uint64{delimiters, quotes, breaks})
		}
	}
}
