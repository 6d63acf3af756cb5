package exact_test

import (
	"bytes"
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

// acceptedAs inspects a file that must register as it is, over a table that has previous.
func acceptedAs(t *testing.T, name string, data []byte, previous ...report.Column) *report.Report {
	t.Helper()
	rep, err := inspect.Inspect(t.Context(), inspect.Bytes(name, data), report.Options{})
	require.NoError(t, err)
	rep = inspect.Declare(rep, report.Typing{Previous: previous})
	require.Empty(t, rep.Problems)
	return &rep
}

// rowsOfFile publishes a file that must register as it is, and returns its view's rows.
func rowsOfFile(t *testing.T, e *harness.Engine, name string, data []byte, previous ...report.Column) []string {
	t.Helper()
	view, err := e.Publish(t, name, data, acceptedAs(t, name, data, previous...))
	require.NoError(t, err)
	return e.Rows(t, "SELECT * FROM "+view.SQL())
}

func TestJSONLinesReadBackExactly(t *testing.T) {
	t.Parallel()
	e := harness.NewEngine(t)
	for name, c := range map[string]struct {
		text string
		rows []string
	}{
		"every line ending, a mark and indentation": {"\ufeff{\"a\":1}\r\n\t {\"a\":2} \r{}\n{\"a\":4}", []string{`[1]`, `[2]`, `[null]`, `[4]`}},
		"blank lines at the end":                    {"{\"a\":1}\n\r\n \n\r\r\t", []string{`[1]`}},
		"the most blank lines at the end":           {"{\"a\":1}\n" + strings.Repeat("\n", 1000), []string{`[1]`}},
		"numbers that a double would change": {
			`{"a":1e999,"b":0.12345678901234567890,"c":9007199254740993,"d":1e-999,"e":9223372036854775808}` + "\n" + `{"c":0.50}`,
			[]string{`["1e999","0.12345678901234567890","9007199254740993","1e-999","9223372036854775808"]`, `[null,null,"0.50",null,null]`},
		},
		"numbers at the edges of their types": {
			`{"a":-9223372036854775808,"b":5e-324,"c":1.7976931348623157E+308,"d":0.10000000000000001,"e":-0}`,
			[]string{`[-9223372036854775808,5e-324,1.7976931348623157e+308,0.1,0]`},
		},
		"a number and a string of great length": {
			`{"a":` + strings.Repeat("7", 5000) + `,"b":"` + strings.Repeat("x", 100_000) + `"}`,
			[]string{`["` + strings.Repeat("7", 5000) + `","` + strings.Repeat("x", 100_000) + `"]`},
		},
		"mixed scalars keep their text": {`{"a":[true,1.10,-0,1E2,"x",null]}`, []string{`[["true","1.10","-0","1E2","x",null]]`}},
		"escapes":                       {`{"\u0041":"\ud83d\ude00\u0000\n\/"}`, []string{`["😀\u0000\n/"]`}},
		"awkward column names": {
			`{"$oid":1,"a.b":2,"x\" y":3,"a:b;c":4,"É":5,"İ":6,"ΟΔΟΣ":7,"店":8,"1":9}`, []string{`[1,2,3,4,5,6,7,8,9]`},
		},
		"every character of a field's name": {`{"r":{"$a":1,"b.c":2,"D e":3,"4":4,"_":5,"int":6}}`, []string{`[{"$a":1,"4":4,"_":5,"b.c":2,"d e":3,"int":6}]`}},
		"empty objects and lists":           {`{"o":{},"l":[],"ll":[[]],"lo":[{}]}`, []string{`[{},[],[[]],[{}]]`}},
		"maps keep their keys' case": {
			`{"m":{"A":1,"x-Y":"s","":null,"é":true},"n":{"a-b":{"x":1},"c":{"y":[2]}}}`,
			[]string{`[{"":null,"A":"1","x-Y":"s","é":"true"},{"a-b":{"x":1,"y":null},"c":{"x":null,"y":[2]}}]`},
		},
		"positional names inside a row": {`{"r":{"x":1,"_col0":2}}`, []string{`[{"_col0":2,"x":1}]`}},
		"the deepest nesting": {
			`{"a":` + strings.Repeat(`[{"b":`, 32) + "1" + strings.Repeat("}]", 32) + "}",
			[]string{"[" + strings.Repeat(`[{"b":`, 32) + "1" + strings.Repeat("}]", 32) + "]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.ElementsMatch(t, c.rows, rowsOfFile(t, e, "f.jsonl", []byte(c.text)))
			assert.ElementsMatch(t, c.rows, e.Rows(t, "SELECT * FROM "+publishCopy(t, e, "f.jsonl", []byte(c.text))), "as a copy")
		})
	}
}

func TestJSONLinesReadBackWhenCompressed(t *testing.T) {
	t.Parallel()
	e := harness.NewEngine(t)
	for name, compression := range map[string]report.Compression{"f.jsonl.gz": report.Gzip, "f.JSON.zst": report.Zstd} {
		var joined bytes.Buffer
		for _, part := range []string{"{\"a\":1}\n{\"a\"", "", ":2}\n\n"} {
			w, err := text.Compress(&joined, compression)
			require.NoError(t, err)
			fmt.Fprint(w, part)
			require.NoError(t, w.Close())
		}
		assert.Equal(t, []string{"[1]", "[2]"}, rowsOfFile(t, e, name, joined.Bytes()), name)
	}
}

func TestJSONLinesWithoutRecordsKeepTheTableEmpty(t *testing.T) {
	t.Parallel()
	e := harness.NewEngine(t)
	previous := []report.Column{{Name: "id", Type: "UUID"}, {Name: "r", Type: `ROW("a b" BIGINT)`}}
	for _, data := range []string{"", "\n \r\n", "\ufeff", "\ufeff\n"} {
		assert.Empty(t, rowsOfFile(t, e, "f.jsonl", []byte(data), previous...), "%q", data)
	}
	assert.Empty(t, rowsOfFile(t, e, "f.jsonl.gz", nil, previous...))
	assert.Equal(t, []string{"[null,null]"}, rowsOfFile(t, e, "f.jsonl", []byte("{}"), previous...))
}

func TestJSONLinesVerificationDecodesEveryColumn(t *testing.T) {
	t.Parallel()
	e := harness.NewEngine(t)
	rep := acceptedAs(t, "f.jsonl", []byte(`{"a":1,"r":{"l":[1]}}`))
	for _, stored := range []string{`{"a":1,"r":{"l":[{}]}}`, `{"a":1,"other":{"l":[1]}}`, `{"a":1,"r":{"l":[1]}}` + "\n{}"} {
		_, err := e.Publish(t, "f.jsonl", []byte(stored), rep)
		require.NotNil(t, refusal.In(err), "%s: %v", stored, err)
		assert.Equal(t, trino.CodeMismatch, refusal.In(err).Code)
	}
}

func TestJSONLinesWithTheMostColumnsRegister(t *testing.T) {
	t.Parallel()
	e := harness.NewEngine(t)
	members := make([]string, report.DefaultLimits().Columns)
	for i := range members {
		members[i] = fmt.Sprintf(`"c%d":%[1]d`, i)
	}
	data := []byte("{" + strings.Join(members, ",") + "}")
	view, err := e.Publish(t, "f.jsonl", data, acceptedAs(t, "f.jsonl", data))
	require.NoError(t, err)
	assert.Equal(t, []string{"[0,4095]"}, e.Rows(t, "SELECT c0, c4095 FROM "+view.SQL()))
}
