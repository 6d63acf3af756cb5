package exact_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/test/harness"
)

func TestCSVIsReadInTheNotationThatWasGivenOrSettled(t *testing.T) {
	t.Parallel()
	const ambiguous = "a;b;c;d;e\n12.500;1,000;-1 000;01/02/2026;1.2.2026 3:04 PM\n980;7;;;\n"
	settled := func(mark, order report.Notation) map[string]report.Notation {
		return map[string]report.Notation{"a": mark, "b": mark, "c": mark, "d": order, "e": order}
	}
	withComma := []string{`[12500,"1.000",-1000,"2026-02-01","2026-02-01 15:04:00.000000"]`, `[980,"7.000",null,null,null]`}
	withPoint := []string{`["12.500",1000,-1000,"2026-01-02","2026-01-02 15:04:00.000000"]`, `["980.000",7,null,null,null]`}
	for name, c := range map[string]struct {
		data    string
		options report.Overrides
		typing  report.Typing
		want    []string
	}{
		"nothing says":        {data: ambiguous, want: []string{`["12.500","1,000","-1 000","01/02/2026","1.2.2026 3:04 PM"]`, `["980","7","","",""]`}},
		"a comma is given":    {data: ambiguous, options: report.Overrides{DecimalMark: ",", DateOrder: "dmy"}, want: withComma},
		"a point is given":    {data: ambiguous, options: report.Overrides{DecimalMark: ".", DateOrder: "mdy"}, want: withPoint},
		"a comma was settled": {data: ambiguous, typing: report.Typing{Settled: settled(report.DecimalComma, report.DayFirst)}, want: withComma},
		"a point was settled": {data: ambiguous, typing: report.Typing{Settled: settled(report.DecimalPoint, report.MonthFirst)}, want: withPoint},
		"the version contradicts what was settled": {
			data:   "a;b;c;d;e\n12.500;1,000;;01/31/2026;1/2/2026\n0.5;;;;\n",
			typing: report.Typing{Settled: settled(report.DecimalComma, report.DayFirst)},
			want:   []string{`["12.500",1000,"","2026-01-31","2026-01-02"]`, `["0.500",null,"",null,null]`},
		},
		"a point was assumed": {
			data: "a;b\n12.500;x\n", typing: report.Typing{Settled: map[string]report.Notation{"a": report.AssumedPoint}}, want: []string{`["12.500","x"]`},
		},
		"declared types, and dates that say their order": {
			data:    "a;b;c;d;e\n1.234.567;12.500;1.000;2026/01/02;2 Jan 2026\n",
			options: report.Overrides{DecimalMark: ",", DateOrder: "mdy"},
			typing:  report.Typing{Declared: map[string]report.Type{"b": "DECIMAL(18,2)", "c": "SMALLINT"}},
			want:    []string{`[1234567,"12500.00",1000,"2026-01-02","2026-01-02"]`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rep, err := inspect.Inspect(t.Context(), inspect.Bytes("f.csv", []byte(c.data)), report.Options{Profile: true, Overrides: c.options})
			require.NoError(t, err)
			c.typing.Infer = true
			rep = inspect.Declare(rep, c.typing)
			require.Empty(t, rep.Problems)
			var selected []string
			for _, column := range rep.Columns {
				if column.Type == report.Timestamp {
					column.Name = "CAST(" + column.Name + " AS varchar)"
				}
				selected = append(selected, column.Name)
			}
			e := harness.NewEngine(t)
			assert.ElementsMatch(t, c.want, e.Rows(t, "SELECT "+strings.Join(selected, ", ")+" FROM "+publishCSV(t, e, c.data, &rep)))
		})
	}
}

func TestCSVWithoutRecordsKeepsTheTypesOfAnotherFormat(t *testing.T) {
	t.Parallel()
	e := harness.NewEngine(t)
	previous := []report.Column{{Name: "tags", Type: "ARRAY(BIGINT)"}, {Name: "at", Type: `ROW("x" DOUBLE)`}}
	rep := typedCSV(t, "f.csv", "", report.Typing{Previous: previous})
	assert.Empty(t, e.Rows(t, `SELECT tags[1], "at".x FROM `+publishCSV(t, e, "", rep)))
}
