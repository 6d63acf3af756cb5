package exact_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
	"github.com/tablemount/tablemount/test/harness"
)

func typedCSV(t *testing.T, name, data string, typing report.Typing) *report.Report {
	t.Helper()
	rep, err := inspect.Inspect(t.Context(), inspect.Bytes(name, []byte(data)), report.Options{Profile: true})
	require.NoError(t, err)
	rep = inspect.Declare(rep, typing)
	require.Empty(t, rep.Problems)
	return &rep
}

func publishCSV(t *testing.T, e *harness.Engine, data string, rep *report.Report) string {
	t.Helper()
	view, err := e.Publish(t, "f.csv", []byte(data), rep)
	require.NoError(t, err)
	return view.SQL()
}

func TestCSVValuesAreCastExactly(t *testing.T) {
	t.Parallel()
	columns := []struct {
		declared      report.Type // "" to infer
		written, want string      // three values each
	}{
		{"", "-9223372036854775808|9223372036854775807|", "-9223372036854775808|9223372036854775807|NULL"},
		{"", " 1|2 |  ", "1|2|NULL"},
		{"", "1.5|-.25|0", "1.50|-0.25|0.00"},
		{"", "1,5|-0,25|3", "1.50|-0.25|3.00"},
		{"", "1,234.5|1,000,000|7", "1234.5|1000000.0|7.0"},
		{"", "1.234,5|1.000.000|7", "1234.5|1000000.0|7.0"},
		{"", "0.12345678901234567890123456789012345678||", "0.12345678901234567890123456789012345678|NULL|NULL"},
		{"", "1e3|-2.5E-300|.5", "1.0E3|-2.5E-300|5.0E-1"},
		{"", "1,5E+3|2|", "1.5E3|2.0E0|NULL"},
		{"", "TRUE|false|", "true|false|NULL"},
		{"", "0001-01-01|1582-10-10|9999-1-2", "0001-01-01|1582-10-10|9999-01-02"},
		{"", "2024/2/29|2026/12/01|", "2024-02-29|2026-12-01|NULL"},
		{"", "31.1.2026|01.02.2026|", "2026-01-31|2026-02-01|NULL"},
		{"", "1/31/2026|01/02/2026|", "2026-01-31|2026-01-02|NULL"},
		{"", "2026-03-29T02:30:00.123456000|2026-01-31|0001-1-1 7:05", "2026-03-29 02:30:00.123456|2026-01-31 00:00:00.000000|0001-01-01 07:05:00.000000"},
		{"", "1/31/2026 12:05 AM|2/1/2026 12:05:01.5 pm|2/1/2026 1:12 PM", "2026-01-31 00:05:00.000000|2026-02-01 12:05:01.500000|2026-02-01 13:12:00.000000"},
		{"", "31-01-2026 12:30|31-01-2026 11:12 am|", "2026-01-31 12:30:00.000000|2026-01-31 11:12:00.000000|NULL"},
		{"", "31 Jan 2026|December 1, 2026|may 10 2026", "2026-01-31|2026-12-01|2026-05-10"},
		{"", "1-OCT-2026 1:05 PM|30-September-2026|", "2026-10-01 13:05:00.000000|2026-09-30 00:00:00.000000|NULL"},
		{"", "1\u00a0234,5|-1 000|1\u202f000", "1234.5|-1000.0|1000.0"},
		{"", "1'234.5||", "1234.5|NULL|NULL"},
		{"TINYINT", "-128|+007|-0", "-128|7|0"},
		{"INTEGER", "2147483647|" + strings.Repeat("0", 50) + "1|", "2147483647|1|NULL"},
		{"DECIMAL(3,1)", "+012.50|" + strings.Repeat("0", 50) + "1|-.5" + strings.Repeat("0", 50), "12.5|1.0|-0.5"},
		{"DECIMAL(20,0)", "12345678901234567891|0.0|", "12345678901234567891|0|NULL"},
		{"DOUBLE", "+01|0.1|", "1.0E0|1.0E-1|NULL"},
		{"BOOLEAN", "Yes|n|1", "true|false|true"},
		{"BOOLEAN", "T|0|FALSE", "true|false|false"},
		{"DATE", "||", "NULL|NULL|NULL"},
	}
	lines, selected := []string{"id", "0", "1", "2"}, "id"
	typing := report.Typing{Infer: true, Declared: map[string]report.Type{}}
	for i, c := range columns {
		name := fmt.Sprintf("v%d", i)
		for row, cell := range append([]string{name}, strings.Split(c.written, "|")...) {
			lines[row] += ";" + cell
		}
		if c.declared != "" {
			typing.Declared[name] = c.declared
		}
		selected += fmt.Sprintf(", coalesce(CAST(%s AS varchar), 'NULL')", name)
	}
	data, e := strings.Join(lines, "\n"), harness.NewEngine(t)
	for _, storage := range storages {
		rep := readReport(t, []byte(data), report.Options{Profile: true, Copying: storage.Copying()}, typing)
		require.Empty(t, rep.Problems)
		got := make([][]string, len(columns))
		for _, row := range e.Rows(t, "SELECT "+selected+" FROM "+publishCSV(t, e, data, rep)+" ORDER BY id") {
			var cells []json.RawMessage
			require.NoError(t, json.Unmarshal([]byte(row), &cells))
			for i, cell := range cells[1:] {
				got[i] = append(got[i], strings.Trim(string(cell), `"`))
			}
		}
		for i, c := range columns {
			assert.Equal(t, c.want, strings.Join(got[i], "|"), "%s, %s", c.written, storage)
		}
	}
}

func TestCSVColumnsHaveTheReportedNames(t *testing.T) {
	t.Parallel()
	e := harness.NewEngine(t)
	headings := []string{
		`"x"" varchar) --"`, "$path", "$ spent", "c2", "c1", "İl", "il", "ΟΔΟΣ", "οδος", "STRAẞE", "Ǆ", "店舗", "😀", "a\x01\x7fb", "a.b:c;d", "net (%) a/b=c", "select",
		`back\slash`, "?", "'", strings.Repeat("é", 300), "",
	}
	data := strings.Join(headings, ",") + "\n"
	for i := range headings {
		data += fmt.Sprintf("v%d,", i)
	}
	rep := typedCSV(t, "f.csv", data, report.Typing{})
	view := publishCSV(t, e, data, rep)

	result, err := e.Reader.Query(t.Context(), "SELECT * FROM "+view, 1, 1<<20)
	require.NoError(t, err)
	var selected, want []string
	for i, column := range rep.Columns {
		assert.Equal(t, column.Name, result.Columns[i].Name)
		selected, want = append(selected, trino.Identifier(column.Name)), append(want, fmt.Sprintf(`"v%d"`, i))
	}
	assert.Equal(t, []string{"[" + strings.Join(want, ",") + "]"}, e.Rows(t, "SELECT "+strings.Join(selected, ", ")+" FROM "+view))
}

func TestCSVReadsBackWhenCompressed(t *testing.T) {
	t.Parallel()
	e := harness.NewEngine(t)
	for name, compression := range map[string]report.Compression{"f.csv.gz": report.Gzip, "f.tsv.zst": report.Zstd} {
		var data bytes.Buffer
		w, err := text.Compress(&data, compression)
		require.NoError(t, err)
		_, err = w.Write([]byte("\ufeffTitle\r\n\r\n\"i\nd\"\tname\r\n1\té\r\n \r\n\x1a"))
		require.NoError(t, err)
		require.NoError(t, w.Close())
		assert.Equal(t, []string{`["1","é"]`}, rowsOfFile(t, e, name, data.Bytes()))
	}
}

func TestCSVWithoutRecordsKeepsTheTableEmpty(t *testing.T) {
	t.Parallel()
	e := harness.NewEngine(t)
	previous := []report.Column{{Name: "n", Type: report.Bigint}, {Name: "day", Type: report.Date, Notation: report.DayFirst}}
	for _, data := range []string{"", "\ufeff", "\n ;\r\n\x1a", "\xff\xfe", "\xff\xfe\r\x00\n\x00\r\x00\n\x00"} {
		rep := typedCSV(t, "f.csv", data, report.Typing{Infer: true, Previous: previous})
		assert.Empty(t, e.Rows(t, "SELECT n, day FROM "+publishCSV(t, e, data, rep)), "%q", data)
	}
}

func TestCSVVerificationCatchesADifferentReading(t *testing.T) {
	t.Parallel()
	e := harness.NewEngine(t)
	rep := typedCSV(t, "f.csv", "n,s\n10,ab\n", report.Typing{Infer: true})
	for _, stored := range []string{"n,s\n1,a\n0,b\n", "n,s\n10,a\"\n", "n,s\n1x,ab\n", "n,s\n,abcd\n"} {
		_, err := e.Publish(t, "f.csv", []byte(stored), rep)
		require.NotNil(t, refusal.In(err), "%q: %v", stored, err)
		assert.Equal(t, trino.CodeMismatch, refusal.In(err).Code)
	}
}

func TestCSVWithTheMostColumnsRegisters(t *testing.T) {
	t.Parallel()
	e := harness.NewEngine(t)
	width := report.DefaultLimits().Columns
	var data strings.Builder
	for i := range width {
		fmt.Fprintf(&data, "h%d,", i)
	}
	data.WriteString("\n" + strings.Repeat("1,", width) + "\n\n,,\n")
	for i := range report.MaxFilterColumns {
		data.WriteString(strings.Repeat(",", i) + "2\n")
	}
	rep := typedCSV(t, "f.csv", data.String(), report.Typing{Infer: true})
	require.Len(t, rep.CSVRows.Witnesses, report.MaxFilterColumns)
	view := publishCSV(t, e, data.String(), rep)
	rows := e.Rows(t, "SELECT * FROM "+view)
	assert.Len(t, rows, 1+report.MaxFilterColumns)
	assert.Contains(t, rows, "["+strings.Repeat("1,", width-1)+"1]")
	assert.Contains(t, rows, "[null,2"+strings.Repeat(",null", width-2)+"]")
}
