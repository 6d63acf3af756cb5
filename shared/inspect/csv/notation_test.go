package csv

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

const (
	point, comma, assumedPoint = report.DecimalPoint, report.DecimalComma, report.AssumedPoint
	dayFirst, monthFirst       = report.DayFirst, report.MonthFirst
)

// typeFile types a file whose lines are separated by |. Its first column is v.
func typeFile(t *testing.T, lines string, o report.Overrides, typing report.Typing) report.Report {
	t.Helper()
	o.HeaderRow = 1
	return Declare(inspectText(t, strings.ReplaceAll(lines, "|", "\n")+"\n", o), typing)
}

// typedAs is what becomes of column v. Its note is "" when there must be none.
type typedAs struct {
	typ      report.Type
	notation report.Notation
	note     string
}

func (want typedAs) check(t *testing.T, rep report.Report, about string) {
	t.Helper()
	require.Empty(t, rep.Problems, about)
	assert.Equal(t, want.typ, rep.Columns[0].Type, about)
	assert.Equal(t, want.notation, rep.Columns[0].Notation, about)
	var notes string
	for _, note := range rep.Notes {
		if subject, _, _ := strings.Cut(note, ", the "); strings.HasPrefix(note, "In column") && strings.Contains(subject, `"v"`) {
			notes += note
		}
	}
	assert.Contains(t, notes, want.note, about)
	assert.Equal(t, want.note == "", notes == "", "%s: %s", about, notes)
}

func TestAPointThatMayMarkThousandsNeedsEvidence(t *testing.T) {
	t.Parallel()
	doubted := typedAs{"VARCHAR", "", "decimal_mark"}
	for lines, want := range map[string]typedAs{
		"v;w|12.500;1|980;2":           doubted,
		"v;w|-1.000;x":                 doubted,
		"v,w|12.500,25.01.2026":        doubted,
		"v,w|12.500,01.02.2026":        doubted,
		"v,w|12.500,25.01.26":          doubted,
		"v\tw|12.500\t2,50":            doubted,
		"v\tw|12.500\t2,50 €":          doubted,
		"v\tw|12.500\t2,50|1\tNA":      doubted,
		"v\tw|12.500\t1.234.567":       doubted,
		"v;w|1.234.567;x|12.500;x":     doubted,
		"v;w;x|12.500;1.5;2,50":        doubted,
		"v;w|12.500;1.250":             doubted,
		"v,w|\"1,000\",x":              doubted,
		"v;w|12.500;x|0.125;x":         {"DECIMAL(18,3)", point, ""},
		"v;w|12.500;x|1.5;x":           {"DECIMAL(18,3)", point, ""},
		"v;w|12.500;x|1234.567;x":      {"DECIMAL(18,3)", point, ""},
		"v;w|12.500;x|1.000,5;x":       {"DECIMAL(18,1)", comma, "thousands separators"},
		"v;w|12.500;0.25":              {"DECIMAL(18,3)", point, "as in other columns"},
		"v;w|12.500;1.215,83":          {"BIGINT", comma, "thousands separators"},
		"v,w|12.500,0.25":              {"DECIMAL(18,3)", point, ""},
		"v,w|12.500,x":                 {"DECIMAL(18,3)", "", "may be a thousands mark"},
		"v,w|12.500,192.168.100.200":   {"DECIMAL(18,3)", "", "may be a thousands mark"},
		"v;w|12;2,50":                  {"BIGINT", "", ""},
		"v;w|007;x|12.500;x":           {"VARCHAR", "", "leading zero"},
		"v;w|12.500;x|980;x|unknown;x": {"VARCHAR", "", "line 4"},
	} {
		want.check(t, typeFile(t, lines, report.Overrides{}, report.Typing{Infer: true}), lines)
	}
}

func TestADeclaredTypeDoesNotSettleAPoint(t *testing.T) {
	t.Parallel()
	for _, declared := range []report.Type{"DECIMAL(18,2)", "DECIMAL(18,3)", "DECIMAL(18,4)", "DOUBLE", "BIGINT"} {
		typing := report.Typing{Declared: map[string]report.Type{"v": declared}}
		for _, lines := range []string{"v;w|980;x|12.500;x", "v\tw|980\t3,75|12.500\t2,50", "v,w|980,25.01.2026|12.500,"} {
			refused := new(typeFile(t, lines, report.Overrides{}, typing)).Refusal()
			require.NotNil(t, refused, "%s as %s", lines, declared)
			assert.EqualValues(t, 3, refused.Line)
			assert.Contains(t, refused.WayOut, "decimal_mark")
			typedAs{declared, comma, "thousands separators"}.check(t, typeFile(t, lines, report.Overrides{DecimalMark: ","}, typing), lines)
		}
	}
}

func TestThreeOrMoreDeclaredDecimalsSettleAComma(t *testing.T) {
	t.Parallel()
	declare := func(lines string, typ report.Type) *report.Report {
		return new(typeFile(t, lines, report.Overrides{}, report.Typing{Declared: map[string]report.Type{"v": typ}}))
	}
	typedAs{"DECIMAL(9,3)", comma, "decimal_mark"}.check(t, *declare("v;w|1,234;x", "DECIMAL(9,3)"), "three")
	typedAs{"DECIMAL(9,4)", comma, "decimal_mark"}.check(t, *declare("v;w|1,234;x", "DECIMAL(9,4)"), "four")
	assert.NotNil(t, declare("v;w|1,230;x", "DECIMAL(9,2)").Refusal())
	assert.NotNil(t, declare("v;w|1,234;2.50", "DECIMAL(9,3)").Refusal())
}

func TestTheOptionsSayHowValuesAreWritten(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		mark, order, cells string
		want               typedAs
	}{
		{".", "", "1,000", typedAs{"BIGINT", point, "thousands separators"}},
		{".", "", "1,234,567", typedAs{"BIGINT", point, "thousands separators"}},
		{".", "", "12.500", typedAs{"DECIMAL(18,3)", point, ""}},
		{".", "", "1,5", typedAs{"VARCHAR", "", "set `decimal_mark` to \",\""}},
		{",", "", "1,000", typedAs{"DECIMAL(18,3)", comma, "decimal mark"}},
		{",", "", "12.500|980", typedAs{"BIGINT", comma, "thousands separators"}},
		{",", "", "1.234.567", typedAs{"BIGINT", comma, "thousands separators"}},
		{",", "", "1 000", typedAs{"BIGINT", comma, "thousands separators"}},
		{",", "", "12.500|0.125", typedAs{"VARCHAR", "", "line 3"}},
		{",", "", "192.168.100.200", typedAs{"VARCHAR", "", "IP address"}},
		{",", "", "1.000.000.000", typedAs{"BIGINT", comma, "thousands separators"}},
		{",", "", "192.168.100.256", typedAs{"BIGINT", comma, "thousands separators"}},
		{",", "", "25.01.2026", typedAs{"DATE", dayFirst, "day first"}},
		{",", "dmy", "north", typedAs{"VARCHAR", "", ""}},
		{"", "dmy", "01/02/2026", typedAs{"DATE", dayFirst, "day first"}},
		{"", "mdy", "01/02/2026 10:00", typedAs{"TIMESTAMP(6)", monthFirst, "month first"}},
		{"", "dmy", "01/02/2026|01/31/2026", typedAs{"VARCHAR", "", "line 3"}},
		{"", "mdy", "31/01/2026", typedAs{"VARCHAR", "", "set `date_order` to `dmy`"}},
		{"", "mdy", "31 Jan 2026", typedAs{"DATE", monthFirst, ""}},
		{"", "dmy", "2026-01-02", typedAs{"DATE", dayFirst, "does not apply"}},
		{"", "ymd", "2026/01/02", typedAs{"DATE", "", ""}},
		{"", "ymd", "01/02/2026", typedAs{"VARCHAR", "", "does not start with its year"}},
	} {
		lines := "v;w|" + strings.ReplaceAll(c.cells, "|", ";x|") + ";x"
		options := report.Overrides{DecimalMark: c.mark, DateOrder: c.order}
		c.want.check(t, typeFile(t, lines, options, report.Typing{Infer: true}), c.mark+c.order+" "+c.cells)
	}
}

func TestAnOptionWinsOverWhatWasSettled(t *testing.T) {
	t.Parallel()
	typing := report.Typing{Infer: true, Settled: map[string]report.Notation{"v": comma}}
	typedAs{"DECIMAL(18,3)", point, ""}.check(t, typeFile(t, "v;w|1.234;x", report.Overrides{DecimalMark: "."}, typing), "mark")
	typing.Settled["v"] = dayFirst
	typedAs{"DATE", monthFirst, "month first"}.check(t, typeFile(t, "v;w|1/2/2026;x", report.Overrides{DateOrder: "mdy"}, typing), "order")
}

func TestWhatWasSettledReadsAnAmbiguousVersion(t *testing.T) {
	t.Parallel()
	const differs = "differs from earlier versions"
	for _, c := range []struct {
		previous report.Type // "" when the last version lacked the column
		settled  report.Notation
		lines    string
		want     typedAs
	}{
		{"DECIMAL(18,2)", comma, "v;w|1.234;x", typedAs{"DECIMAL(18,2)", comma, "thousands separators"}},
		{"DECIMAL(18,2)", comma, "v;w|1.234.567;x", typedAs{"DECIMAL(18,2)", comma, "thousands separators"}},
		{"DECIMAL(18,2)", comma, "v;w|1,234;x", typedAs{"DECIMAL(38,3)", comma, "decimal mark"}},
		{"DECIMAL(18,2)", comma, "v;w|;x", typedAs{"DECIMAL(18,2)", comma, ""}},
		{"DECIMAL(18,2)", comma, "v;w|1.25;x", typedAs{"DECIMAL(18,2)", point, differs}},
		{"DECIMAL(18,3)", point, "v;w|1.234;x", typedAs{"DECIMAL(18,3)", point, ""}},
		{"DECIMAL(18,2)", point, "v;w|1,234;x", typedAs{"DECIMAL(18,2)", point, "thousands separators"}},
		{"DECIMAL(18,2)", point, "v;w|1,25;x", typedAs{"DECIMAL(18,2)", comma, differs}},
		{"", comma, "v;w|1.234;x", typedAs{"BIGINT", comma, "thousands separators"}},
		{"VARCHAR", comma, "v;w|1.234;x", typedAs{"VARCHAR", "", ""}},
		{"BIGINT", "", "v;w|1.234;x", typedAs{"VARCHAR", "", "decimal_mark"}},
		{"DATE", dayFirst, "v;w|01/02/2026;x", typedAs{"DATE", dayFirst, "day first"}},
		{"DATE", dayFirst, "v;w|01/31/2026;x", typedAs{"DATE", monthFirst, differs}},
		{"", monthFirst, "v;w|01/02/2026;x", typedAs{"DATE", monthFirst, "month first"}},
		{"", dayFirst, "v;w|1.234;x", typedAs{"VARCHAR", "", "decimal_mark"}},
		{"DECIMAL(18,3)", assumedPoint, "v;w|12.500;x", typedAs{"DECIMAL(18,3)", assumedPoint, "may be a thousands mark"}},
		{"DECIMAL(18,3)", assumedPoint, "v,w|12.500,x", typedAs{"DECIMAL(18,3)", assumedPoint, ""}},
		{"DECIMAL(18,3)", assumedPoint, "v;w|12;x", typedAs{"DECIMAL(18,3)", assumedPoint, ""}},
		{"DECIMAL(18,3)", assumedPoint, "v;w|0.125;x", typedAs{"DECIMAL(18,3)", point, ""}},
		{"DECIMAL(18,3)", assumedPoint, "v;w|1,5;x", typedAs{"DECIMAL(18,3)", comma, differs}},
		{"DECIMAL(18,3)", assumedPoint, "v;w|1,234;x", typedAs{"VARCHAR", "", "decimal_mark"}},
		{"DECIMAL(18,3)", assumedPoint, "v;w|12.500;2,50", typedAs{"VARCHAR", "", "decimal_mark"}},
	} {
		typing := report.Typing{Infer: true, Settled: map[string]report.Notation{"V": c.settled}, Previous: []report.Column{{Name: "w", Type: report.Varchar}}}
		if c.previous != "" {
			typing.Previous = append(typing.Previous, report.Column{Name: "v", Type: c.previous, Notation: rivalOf(c.settled)})
		}
		c.want.check(t, typeFile(t, c.lines, report.Overrides{}, typing), string(c.settled)+" "+c.lines)
	}
}

func TestADeclaredColumnIsReadAsItWasSettled(t *testing.T) {
	t.Parallel()
	for settled, note := range map[report.Notation]string{comma: "thousands separators", point: "", assumedPoint: "may be a thousands mark"} {
		typing := report.Typing{
			Declared: map[string]report.Type{"v": "DECIMAL(18,2)"}, Settled: map[string]report.Notation{"v": settled},
			Previous: []report.Column{{Name: "v", Type: report.Varchar}},
		}
		typedAs{"DECIMAL(18,2)", settled, note}.check(t, typeFile(t, "v;w|12.500;2,50", report.Overrides{}, typing), string(settled))
	}
}

func TestAVersionThatChangesItsNotationDoesSoInEveryColumn(t *testing.T) {
	t.Parallel()
	for lines, c := range map[string]struct {
		settled report.Notation
		want    typedAs
	}{
		"v;w|1.234;2.50":            {comma, typedAs{"DECIMAL(18,3)", point, "differs"}},
		"v;w|01/02/2026;01/31/2026": {dayFirst, typedAs{"DATE", monthFirst, "differs"}},
	} {
		typing := report.Typing{Infer: true, Settled: map[string]report.Notation{"v": c.settled, "w": c.settled}}
		c.want.check(t, typeFile(t, lines, report.Overrides{}, typing), lines)
	}
}

func TestChoosingAgainKeepsOnlyTheTypesThatFit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		previous report.Type
		lines    string
		want     report.Type
	}{
		{"VARCHAR", "v;w|1;x", "BIGINT"}, {"VARCHAR", "v;w|1.234;x", "BIGINT"}, {"DECIMAL(18,2)", "v;w|1.234;x", "DECIMAL(18,2)"},
		{"BIGINT", "v;w|1,5;x", "DECIMAL(18,1)"}, {"BIGINT", "v;w|2026-01-31;x", "DATE"}, {"BIGINT", "v;w|007;x", "VARCHAR"},
		{"ARRAY(BIGINT)", "v;w|1;x", "BIGINT"}, {"DATE", "v;w", "DATE"}, {"VARCHAR", "v;w", "VARCHAR"},
	} {
		typing := report.Typing{
			Infer: true, Anew: true, Previous: []report.Column{{Name: "v", Type: c.previous}}, Settled: map[string]report.Notation{"v": comma},
		}
		assert.Equal(t, c.want, typeFile(t, c.lines, report.Overrides{}, typing).Columns[0].Type, c)
		typing.Infer = false
		assert.Equal(t, report.Varchar, typeFile(t, c.lines, report.Overrides{}, typing).Columns[0].Type, c)
	}
}

func TestChoosingAgainOverAnEmptyFileKeepsTheColumns(t *testing.T) {
	t.Parallel()
	empty := inspectText(t, "", report.Overrides{})
	typing := report.Typing{Anew: true, Infer: true, Previous: []report.Column{{Name: "v", Type: report.Date, Notation: dayFirst}}}
	typedAs{"DATE", dayFirst, ""}.check(t, Declare(empty, typing), "typed")
	typing.Infer = false
	typedAs{"VARCHAR", "", ""}.check(t, Declare(empty, typing), "text")
	typing.Declared = map[string]report.Type{"v": report.Timestamp}
	typedAs{"TIMESTAMP(6)", dayFirst, ""}.check(t, Declare(empty, typing), "declared")

	typing.Declared = map[string]report.Type{"gone": report.Bigint}
	for _, rep := range []report.Report{Declare(empty, typing), typeColumn(t, "1", typing)} {
		require.Len(t, rep.Problems, 1)
		assert.Equal(t, codeUnknownColumn, rep.Problems[0].Code)
	}
}

func TestAFollowingColumnDropsATypeThatNoCSVHas(t *testing.T) {
	t.Parallel()
	for _, previous := range []report.Type{report.Real, "VARBINARY", "ARRAY(BIGINT)"} {
		typing := report.Typing{Infer: true, Previous: []report.Column{{Name: "v", Type: previous}}}
		assert.Equal(t, report.Bigint, typeColumn(t, "16777217", typing).Columns[0].Type, previous)
	}
}

func TestTheOddValueIsNamedWhenItComesFirst(t *testing.T) {
	t.Parallel()
	for cells, why := range map[string]string{
		"NA|2|3": "is not a number", "|NA|2": "is not a number", "-|1,5|2,5": "is not a number", "NA|-|1|2": "is not a number",
		strings.Repeat("n/a|", 5000) + "1.5": "is not a number", "1.2.3|1.5": "is not a number",
		"unknown|true|false": "is not true or false", "yes|true|false": "is not true or false",
		"TBD|2026-01-31": "is not a date", "0000-00-00|2026-01-31": "is not a date", "?|01/02/2026 10:00": "is not a date",
		"007|1|2":                "leading zero",
		"north|south|east|1|2|3": "", "north|south|1": "", "north|north": "", "host|192.168.100.200": "",
	} {
		rep := typeColumn(t, cells, report.Typing{Infer: true})
		about := cells[:min(len(cells), 40)]
		assert.Equal(t, report.Varchar, rep.Columns[0].Type, about)
		if why == "" {
			assert.Empty(t, rep.Notes, about)
			continue
		}
		first, _, _ := strings.Cut(strings.TrimPrefix(cells, "|"), "|")
		assert.Contains(t, notesOf(rep), `holds "`+first+`"`, about)
		assert.Contains(t, notesOf(rep), why, about)
	}
}
