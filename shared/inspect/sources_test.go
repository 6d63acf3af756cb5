package inspect_test

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/test/workbook"
)

const stock = "id,name\n1,north\n"

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	fmt.Fprint(w, text)
	w.Close()
	return out.String()
}

// Go has no bzip2 writer. These are stock, and 100 MB of rows.
var bzippedStock, bzippedBomb = unhex("425a6839314159265359ca3314a9000004d9800010000420002663940020002200d00201a008021eeaf9f3086f78bb9229c284865198a548"), unhex("425a683931415926535975855faa057e385908801000043000300000008008200050860409aa8d43d4cd855012ec15404bee055012ddf0b3695b9cee42a80970b9f98a0ac9329ac95b8ddb880afc72000400800041000184026a3215012d485404b98a0ac9329ac9e3db958001f6c20014008001000041000186604d534d54441b52a220f177245385090bc8d7afb0")

func unhex(text string) string {
	data, _ := hex.DecodeString(text)
	return string(data)
}

func zipped(pairs ...string) string {
	files := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		files[pairs[i]] = pairs[i+1]
	}
	return workbook.Zip(files)
}

func TestWhatOnlyACopyCanReadIsCopiedUnaskedAndRefusedInPlace(t *testing.T) {
	t.Parallel()
	const text, typed = "id|name\n1|north", "id BIGINT|name\n1|north"
	const record = `{"id":1,"name":"north"}`
	sheet := workbook.With(workbook.Of("S", "id|name\n1|north"))
	for _, c := range []struct {
		name, data string
		options    report.Overrides
		want       string
	}{
		{name: "f.zip", data: zipped("in/f.csv", stock, "README.txt", "Hello", "__MACOSX/in/._f.csv", "\x00", "logo.png", "x"), want: text},
		{name: "f.zip", data: zipped("a.csv", "x\n", `in\b_1.csv.gz`, gzipped(stock)), options: report.Overrides{Member: "b_*"}, want: text},
		{name: "f.zip", data: zipped("000", record, "manifest.json", "{}"), want: typed},
		{name: "f.zip", data: zipped("licenses.xlsx", sheet, "~$licenses.xlsx", "x", "LICENSE.txt", "y"), want: typed},
		{name: "f.csv", data: sheet, want: typed},
		{name: "f.csv.bz2", data: bzippedStock, want: text},
		{name: "F.CSV.GZ", data: gzipped(stock), want: text},
		{name: "f.csv", data: gzipped(stock), want: text},
		{name: "f.csv.gz", data: stock, want: text},
		{name: "_f.csv", data: stock, want: text},
		{name: "0000_part_00", data: strings.ReplaceAll(stock, ",", "|"), want: text},
		{name: "ids", data: "id\n1\n", options: report.Overrides{Format: "csv"}, want: "id\n1"},
		{name: "clicks-2026-03-14", data: gzipped(record + record), want: typed + "\n1|north"},
		{name: "f.csv", data: "id,name\n1,a\\,b\\\nc\n2,\"say \\\"hi\\\"\"\n3,C:\\tmp\\\\\n", options: report.Overrides{Escape: `\`}, want: "id|name\n1|a,b\nc\n2|say \"hi\"\n3|C:\\tmp\\"},
		{name: "f.json", data: `{"n":[{"x":0}],"a/b":{"rows":[` + record + `]},"z":1}`, options: report.Overrides{RecordsPath: "/a~1b/rows"}, want: typed},
		{name: "f.jsonl", data: `{"r":[` + record + `]}` + "\n" + `{"r":null}{"r":[]}{"r":[` + record + `]}`, options: report.Overrides{RecordsPath: "/r"}, want: typed + "\n1|north"},
	} {
		r := reading{name: c.name, data: c.data}.with(c.options)
		rep := r.report(t)
		assert.Equal(t, c.want, copied(t, rep), c.name)
		assert.Contains(t, notesOf(rep), "checked copy", c.name)

		rep, err := inspect.Inspect(t.Context(), inspect.Bytes(c.name, []byte(c.data)), r.options)
		require.NoError(t, err)
		assert.ErrorContains(t, rep.Refusal(), report.OfferCopy, c.name)
	}
}

func TestARefusalThatACopyAvoidsOffersIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, data, want string }{
		{"f.csv", "id,name\n1,\" a\r\nb \"\n", "id|name\n1| a\r\nb "},
		{"f.csv", "id,name\n1,caf\xe9\n", "id|name\n1|café"},
		{"f.json", "[\n{\"a\":1},\n{\"a\":2}]", "a BIGINT\n1\n2"},
		{"f.jsonl", `{"a":{"x": 1}}` + "\n" + `{"a":"3"}` + "\n" + `{"a":[3]}` + "\n" + `{"a":null}`, "a\n" + `{"x":1}` + "\n\"3\"\n[3]\n∅"},
	} {
		r := reading{name: c.name, data: c.data}
		rep := r.report(t)
		assert.ErrorContains(t, rep.Refusal(), "`storage` to `copy`", c.data)
		r.options.Copying = report.AlwaysCopy
		assert.Equal(t, c.want, copied(t, r.report(t)))
	}
}

func TestASourceThatCannotBeReadSaysWhatWould(t *testing.T) {
	t.Parallel()
	locked := []byte(zipped("f.csv", stock))
	locked[bytes.Index(locked, []byte("PK\x01\x02"))+8] |= 1
	flipped := []byte(zipped("f.csv", stock))
	flipped[bytes.Index(flipped, []byte("PK\x01\x02"))+16]++ // the checksum
	compound := "\xd0\xcf\x11\xe0" + strings.Repeat("\x00", 26) + "\x09" + strings.Repeat("\x00", 481)
	results := report.Overrides{RecordsPath: "/results"}
	for _, c := range []struct {
		name, data string
		options    report.Overrides
		code       refusal.Code
		says       string
	}{
		{name: "f.zip", data: zipped("a.csv", stock, "b.csv", stock), code: "several_members", says: `"a.csv", "b.csv"`},
		{name: "f.zip", data: zipped("a.csv", stock), options: report.Overrides{Member: "b.csv"}, code: "member_not_found", says: `"a.csv"`},
		{name: "f.zip", data: zipped(), code: "member_not_found", says: "no file"},
		{name: "f.zip", data: zipped("g.zip", zipped("a.csv", stock)), code: "unsupported_format", says: "a zip inside a zip"},
		{name: "f.zip", data: string(locked), code: "encrypted_file", says: "password"},
		{name: "f.zip", data: string(flipped), code: "corrupt_compression", says: "again"},
		{name: "f.zip", data: zipped("f.csv", stock+strings.Repeat("1,a\n", 1<<18)), code: "text_too_large", says: "text_bytes"},
		{name: "f.csv.bz2", data: bzippedBomb, code: "text_too_large", says: "text_bytes"},
		{name: "f.csv.bz2", data: bzippedStock[:40], code: "corrupt_compression", says: "again"},
		{name: "f.xlsx", data: compound + "E\x00n\x00c\x00r\x00y\x00p\x00t\x00", code: "encrypted_file", says: "without its password"},
		{name: "f.xls", data: compound + "W\x00o\x00r\x00k\x00", code: "unsupported_format", says: "(.xls)"},
		{name: "f.xlsb", data: zipped("xl/workbook.bin", ""), code: "unsupported_format", says: "(.xlsb)"},
		{name: "f.ods", data: zipped("mimetype", "", "content.xml", ""), code: "unsupported_format", says: ".ods"},
		{name: "f.xlsx", data: stock, code: "unsupported_format", says: "`format`"},
		{name: "notes", data: "Dear all\nthanks\n", code: "unsupported_format", says: "set `format` to `csv`"},
		{name: "f.csv", data: "id,name\n1,a\n2,b\\,c\n3,d\n", code: "too_many_values", says: "`escape`"},
		{name: "f.json", data: `{"data":{"rows":[{"a":1}]}}`, options: results, code: "records_not_found", says: `"/data/rows"`},
		{name: "f.json", data: "{\"results\":[{},\n3]}", options: results, code: "not_an_object", says: "line 2"},
		{name: "f.json", data: `{"results":[{"a":1}]`, options: results, code: "invalid_json", says: "cut off"},
		{name: "f.json", data: `{"results":[` + strings.Repeat(`{"a":1},`, 20_000) + `{}]}`, code: "record_too_large", says: `set ` + "`records_path`" + ` to "/results"`},
	} {
		r := reading{name: c.name, data: c.data}.with(c.options)
		r.options.Limits = report.Limits{TextBytes: 1 << 20, RecordBytes: 32 << 10}
		rep := r.report(t)
		require.ErrorContains(t, rep.Refusal(), c.says, c.code)
		assert.Equal(t, c.code, rep.Refusal().Code, c.says)
	}
}

func TestALastRowThatStopsShortIsKnown(t *testing.T) {
	t.Parallel()
	long := "k,n\n" + strings.Repeat("a,1\n", 50_000)
	for data, want := range map[string]int64{"k,n\na,1\nb": 3, long + "b": 50_002, "k,n\na,1\nb\n": 0, "k,n\na\nb,2\nc": 0, long + "b\n" + long[4:] + "c": 0, "k,n\na,1\nb,": 0} {
		assert.Equal(t, want, reading{name: "f.csv", data: data}.report(t).CutAt, "%.20q", data)
	}
}

func TestAnEnvelopeOfAnySizeIsStreamed(t *testing.T) {
	t.Parallel()
	list := "[" + strings.Repeat(`{"a":1},`, 20_000) + `{}]`
	r := reading{name: "f.json", data: `{"before":` + list + `,"results":` + list + `}`}.with(report.Overrides{RecordsPath: "/results"})
	r.options.Limits.RecordBytes = 1 << 10
	assert.Equal(t, "a BIGINT\n"+strings.Repeat("1\n", 20_000)+"∅", copied(t, r.report(t)))
	assert.Contains(t, notesOf(reading{name: "f.json", data: `{"ok":true,"results":[{"a":1}]}`}.report(t)), `to "/results"`)
}

func TestAFailedReadFailsACopy(t *testing.T) {
	t.Parallel()
	for name, data := range map[string]string{
		"f.csv": stock, "f.jsonl": `{"id":1}` + "\n" + `{"id":2}`, "f.zip": zipped("f.csv", stock), "f.csv.bz2": bzippedStock, "f.xlsx": budget().data,
	} {
		for read, n := 1, 0; n <= 0; read++ {
			n = read
			rep, err := inspect.Inspect(t.Context(), brokenAt{inspect.Bytes(name, []byte(data)), &n, io.ErrUnexpectedEOF}, report.Options{Copying: report.AlwaysCopy})
			if err == nil {
				require.Empty(t, rep.Problems, "%s, read %d", name, read)
				_, err = rep.Copier.Copy(t.Context(), io.Discard, inspect.Declare(rep, report.Typing{}).Columns)
			}
			assert.Equal(t, n <= 0, err != nil && refusal.In(err) == nil, "%s, read %d: %v", name, read, err)
		}
	}
}

// FuzzCopy checks that whatever text is accepted is copied, with the rows that inspection counted.
func FuzzCopy(f *testing.F) {
	choices := []reading{
		{name: "f.csv"}, reading{name: "f.csv"}.with(report.Overrides{Escape: `\`}), reading{name: "f.csv"}.with(report.Overrides{ExtraColumns: new(true), FooterRows: new(1)}),
		{name: "f.jsonl"}, reading{name: "f.json"}.with(report.Overrides{RecordsPath: "/r"}),
	}
	for i, seed := range []string{
		"Title\n\nk,n,d,t\n=\"01\",\"$1,234.50\",31/1/26,2026-01-31T10:00+01\n\"a\nb\",NA,,\n# c\nTotal,1234.5\n", "a,b\n1,x\\,y\\\r\n\n2,\"\\\"\"\"\"\\", "a;b\n1,5;yes\n-,25e3;no;x\nend\n",
		`{"a":{"x":[1,2.5]},"m":{"a-b":1},"b":1}` + "\n" + `{"A":null,"b":{"c":[{}]},"m":{}}`, `{"r":[{"a":1},{"a":[true]}],"s":[1]} {"r":null}`,
	} {
		f.Add(seed, uint8(i))
		f.Add(seed, uint8(i+30*len(choices)))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		r := choices[int(choice)%len(choices)]
		r.data, r.options.Copying, r.options.Profile, r.options.Tidy, r.typing.Infer = text, report.AlwaysCopy, true, choice >= 128, true
		if rep := r.report(t); len(rep.Problems) == 0 {
			_, err := rep.Copier.Copy(t.Context(), io.Discard, rep.Columns)
			require.NoError(t, err)
		}
	})
}
