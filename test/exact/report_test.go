package exact_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/trino"
	"github.com/tablemount/tablemount/test/harness"
)

func readReport(t *testing.T, data []byte, opts report.Options, typing report.Typing) *report.Report {
	t.Helper()
	rep, err := inspect.Inspect(t.Context(), inspect.Bytes("f.csv", data), opts)
	require.NoError(t, err)
	return new(inspect.Declare(rep, typing))
}

// TestReportProperty sends generated reports through the engine, with no option but tidy. Each must
// return the rows that were generated: none of what stands around them, and all that only look so, in place and as a copy.
func TestReportProperty(t *testing.T) {
	t.Parallel()
	files, seed := csvSetting(t, "TABLEMOUNT_PROPERTY_FILES", 300), csvSetting(t, "TABLEMOUNT_SEED", 1)
	const inspectedPerFile, filesPerQuery = 10, 3 // planning a view of its own costs far more than inspecting a file
	b := &csvBatch{engine: harness.NewEngine(t), tables: map[string]trino.Name{}}
	b.engine.CreateSchemas(t)
	for index := range files * inspectedPerFile {
		file := generateReport(seed, index)
		label := fmt.Sprintf("seed %d, report %d: %q", seed, index, file.data)
		rep := readReport(t, file.data, report.Options{Tidy: true}, report.Typing{Infer: true})
		require.Empty(t, rep.Problems, label)
		require.EqualValues(t, len(file.rows), rep.RowCount, "%s\n%v", label, rep.Notes)
		var names []string
		for _, column := range rep.Columns {
			names = append(names, column.Name)
		}
		require.Equal(t, file.names, names, label)
		if index%(inspectedPerFile*filesPerQuery) == 0 {
			b.add(t, file, file.data, rep, csvTrial{label: label})
		}
		if index%inspectedPerFile == 0 {
			forCopy := readReport(t, file.data, report.Options{Tidy: true, Copying: report.AlwaysCopy}, report.Typing{Infer: true})
			b.add(t, file, file.data, forCopy, csvTrial{label: "copied " + label})
		}
	}
	b.run(t)
}

func TestReportsPassVerificationAndShowWhatTheViewReturns(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		data     string
		options  report.Overrides
		plain    bool
		declared map[string]report.Type
		want     []string
	}{
		"wrappers in every place": {
			data: "a,b,c\n=\"007\",=\"1\",=\"\"\n,=\"02\",\"=\"\"x\"\"\"\n=\"\",plain,=SUM(A1)\n",
			want: []string{`["007","1",""]`, `["","02","x"]`, `["","plain","=SUM(A1)"]`},
		},
		"a wrapper under a declared type": {data: "k,n\na,=\"007\"\nb,NA\n", declared: map[string]report.Type{"n": "INTEGER"}, want: []string{`["a",7]`, `["b",null]`}},
		"spaces and an unused column":     {data: "k, v, n, \na,  x, 1, \nb, \"y, z\", , \n", want: []string{`["a"," x",1]`, `["b","y, z",null]`}},
		"named nulls without types": {
			data: "k,v\na,-999\nb, it's \nc,\nd,NA\n", options: report.Overrides{NullValues: &[]string{"-999", "it's", ""}}, plain: true,
			want: []string{`["a",null]`, `["b",null]`, `["c",null]`, `["d","NA"]`},
		},
		"units with points in them": {data: "k,a,b\nx,kr. 5,\"R$ 1.234,50\"\ny,6- kr.,\"(R$ 0,25)\"\n", want: []string{`["x",5,"1234.50"]`, `["y",-6,"-0.25"]`}},
		"zero is never negative":    {data: "k,a\nx,($0)\ny,+$2\nz, $ -  \nw,$-\n", want: []string{`["x",0]`, `["y",2]`, `["z",0]`, `["w",0]`}},
		"the year first": {
			data: "k,d\nx,26/01/31\ny,69/1/2\n", options: report.Overrides{DateOrder: "ymd"}, want: []string{`["x","2026-01-31"]`, `["y","1969-01-02"]`},
		},
		"short and long years": {data: "k,d\nx,31/01/68 12:05 AM\ny,1/2/1926\n", want: []string{`["x","2068-01-31 00:05:00"]`, `["y","1926-02-01 00:00:00"]`}},
		"every spelling of a zone": {
			data: "k,t\na,2026-03-14 11:00+01\nb,2026-03-14 10:00 UTC\nc,2026-03-14T10:00:00.123456-00:00\nd,2026-03-14 15:45 UTC+0545\n",
			want: []string{`["a","2026-03-14 10:00:00"]`, `["b","2026-03-14 10:00:00"]`, `["c","2026-03-14 10:00:00.123456"]`, `["d","2026-03-14 10:00:00"]`},
		},
		"comments among colours": {data: "colour,uses\n#f00,3\n# and cold\n#0f0,4\n", plain: true, want: []string{`["#f00","3"]`, `["#0f0","4"]`}},
		"a marker of the caller's": {
			data: "k,n\n**a,\"1\nb,2\n*c,3\n", options: report.Overrides{Comment: "**"}, plain: true, want: []string{`["b","2"]`, `["*c","3"]`},
		},
		"longer rows": {
			data: "a,b\n1,2\n3,4,,5\n\n6\n", options: report.Overrides{ExtraColumns: new(true)}, plain: true,
			want: []string{`["1","2",null,null]`, `["3","4","","5"]`, `["6",null,null,null]`},
		},
		"a footer of several lines, and Ctrl-Z": {data: "k,n\ra,1\rTotal,1\r\r\"Note: two\rlines\"\x1a", plain: true, want: []string{`["a","1"]`}},
		"nothing but a total":                   {data: "k,n\nTotal,0\n", plain: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := harness.NewEngine(t)
			for _, storage := range storages {
				opts := report.Options{Overrides: c.options, Tidy: !c.plain, Copying: storage.Copying()}
				rep := readReport(t, []byte(c.data), opts, report.Typing{Infer: !c.plain, Declared: c.declared})
				require.Empty(t, rep.Problems)
				assert.ElementsMatch(t, c.want, e.Rows(t, "SELECT * FROM "+publishCSV(t, e, c.data, rep)), storage)
				if !c.plain && storage == report.InPlace {
					assert.Equal(t, c.want, previewed(t, e, rep))
				}
			}
		})
	}
}

func previewed(t *testing.T, e *harness.Engine, rep *report.Report) (shown []string) {
	var rows [][]json.RawMessage
	spelled, err := json.Marshal(rep.FirstRows)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(spelled, &rows))
	require.NoError(t, e.Reader.CastCells(t.Context(), rep.Columns, rows))
	for _, row := range rows {
		text, err := json.Marshal(row[:len(rep.Columns)])
		require.NoError(t, err)
		shown = append(shown, string(text))
	}
	return shown
}

func TestAWrapperThatTheEngineLeavesUnclearIsRepaired(t *testing.T) {
	t.Parallel()
	const data = "a,b\n=\"007\",1\n=007,2\n"
	opts := report.Options{Tidy: true}
	refused := readReport(t, []byte(data), opts, report.Typing{}).Refusal()
	require.NotNil(t, refused)
	require.True(t, refused.Repairable)
	var repaired strings.Builder
	_, err := inspect.Repair(t.Context(), &repaired, inspect.Bytes("f.csv", []byte(data)), opts)
	require.NoError(t, err)

	e := harness.NewEngine(t)
	view := publishCSV(t, e, repaired.String(), readReport(t, []byte(repaired.String()), opts, report.Typing{}))
	assert.ElementsMatch(t, []string{`["007","1"]`, `["=007","2"]`}, e.Rows(t, "SELECT * FROM "+view))
}

func TestAWideReportRegisters(t *testing.T) {
	t.Parallel()
	const width = 80
	var data strings.Builder
	for i := range width {
		fmt.Fprintf(&data, "h%d,", i)
	}
	data.WriteString("\n" + strings.Repeat("($5),2026-03-14T10:00Z,", width/2) + "\n" + strings.Repeat("NA,", width) + "\n")
	e := harness.NewEngine(t)
	view := publishCSV(t, e, data.String(), readReport(t, []byte(data.String()), report.Options{Tidy: true}, report.Typing{Infer: true}))
	assert.Contains(t, e.Rows(t, "SELECT * FROM "+view), "["+strings.Repeat("null,", width-1)+"null]")
}
