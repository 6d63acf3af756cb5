package csv

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

// typeColumn types a column v, whose values are separated by |. They start on line 2.
func typeColumn(t *testing.T, cells string, typing report.Typing) report.Report {
	t.Helper()
	text := "v;w\n" + strings.ReplaceAll(cells, "|", ";x\n") + ";x\n"
	return Declare(inspectText(t, text, report.Overrides{Delimiter: ";", HeaderRow: 1}), typing)
}

func TestInfersATypeOnlyWhereTheCastLosesNothing(t *testing.T) {
	t.Parallel()
	many := strings.Repeat("10.5|", 100)
	for _, c := range []struct {
		cells string
		want  report.Type
		note  string // "" when there must be none
	}{
		{"0|1|", "BIGINT", ""},
		{"-9223372036854775808|9223372036854775807", "BIGINT", ""},
		{"1| 2 ", "BIGINT", "spaces"},
		{"1|9223372036854775808", "VARCHAR", "too large"},
		{"00501|10001", "VARCHAR", "leading zero"},
		{"+4412|+4413", "VARCHAR", "sign"},
		{"1.50|2|-0.125", "DECIMAL(18,3)", ""},
		{"1.234|5.678", "VARCHAR", "decimal_mark"},
		{"12345678901234567890.5", "DECIMAL(38,1)", ""},
		{"0." + strings.Repeat("1", 39), "VARCHAR", "more digits"},
		{many + "11.0.1", "VARCHAR", "line 102"},
		{many + "01.5", "VARCHAR", "line 102"},
		{many + "1.255", "DECIMAL(18,3)", ""},
		{"1,50|12,755", "DECIMAL(18,3)", "decimal mark"},
		{"0,125", "DECIMAL(18,3)", "decimal mark"},
		{"1,234|12", "VARCHAR", "thousands"},
		{"1,234|1,234.5", "DECIMAL(18,1)", "thousands"},
		{"1.5|1,5", "VARCHAR", "line 3"},
		{"192.168.100.200", "VARCHAR", "line 2"},
		{"1.5|2e-3|0.10000000000000001", "DOUBLE", ""},
		{"1e3|9007199254740993", "VARCHAR", "would lose"},
		{"12E345", "VARCHAR", "would lose"},
		{"1e-400", "VARCHAR", "would lose"},
		{"true|FALSE", "BOOLEAN", ""},
		{"true|1", "VARCHAR", "line 3"},
		{"yes|no", "VARCHAR", "`tidy`"},
		{"NaN|north", "VARCHAR", ""},
		{"|", "VARCHAR", ""},
		{"2024-02-29|2026-01-31", "DATE", ""},
		{"2024-02-29|2100-02-29", "VARCHAR", "line 3"},
		{"0000-00-00", "VARCHAR", ""},
		{"01/02/2026|31/01/2026", "DATE", "day first"},
		{"01/02/2026|1/31/2026", "DATE", "month first"},
		{"01/02/2026|03/04/2026", "VARCHAR", "day or its month"},
		{"01/02/2026 10:00", "VARCHAR", "day or its month"},
		{"31/01/2026|01/31/2026", "VARCHAR", "line 3"},
		{"31/01/2026|2026-01-31", "VARCHAR", "line 3"},
		{"31 Jan 2026|February 1, 2026", "DATE", ""},
		{"31-JAN-2026|31-Feb-2026", "VARCHAR", "line 3"},
		{"31/01/26", "VARCHAR", "`tidy`"},
		{"2026-01-31|2026-01-31T10:00:00.5", "TIMESTAMP(6)", ""},
		{"2026-01-31 10:00|2026-01-31 10:00:00.1234567", "VARCHAR", "line 3"},
		{"2026-01-31 10:00|2026-01-31T10:00:00Z", "VARCHAR", "zone"},
		{"2026-01-31 10:00|2026-01-31 24:00", "VARCHAR", "line 3"},
	} {
		rep := typeColumn(t, c.cells, report.Typing{Infer: true})
		assert.Equal(t, c.want, rep.Columns[0].Type, c.cells)
		assert.Contains(t, notesOf(rep), c.note, c.cells)
		assert.Equal(t, c.note == "", len(rep.Notes) == 0, "%s: %v", c.cells, rep.Notes)
	}
}

func TestAPointBesideDecimalCommasMayBeAThousandsSeparator(t *testing.T) {
	t.Parallel()
	rep := Declare(inspectText(t, "units;price\n1.250;3,50\n", report.Overrides{}), report.Typing{Infer: true})
	assert.Equal(t, report.Varchar, rep.Columns[0].Type)
	assert.Contains(t, notesOf(rep), "thousands separator")
}

func TestOneColumnSettlesTheThousandsOfAnother(t *testing.T) {
	t.Parallel()
	for cells, want := range map[string]report.Type{
		"3,109;1,215.83": "BIGINT", "3.109;1.215,83": "BIGINT", "3 109;1\u00a0215,83": "BIGINT",
		"3,109;5.83": "VARCHAR", "3 109;5,83": "VARCHAR", "192.168.100.200;1.215,83": "VARCHAR", "3.109;1,215.83": "DECIMAL(18,3)",
	} {
		rep := Declare(inspectText(t, "units;price\n"+cells, report.Overrides{}), report.Typing{Infer: true})
		assert.Equal(t, want, rep.Columns[0].Type, cells)
	}
}

func TestADeclaredTypeNamesTheFirstLineThatDoesNotFit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		declared, cells string
		line            int64 // 0 when every value fits
	}{
		{"bigint", "007|+1|", 0}, {"bigint", "1|x|1.5", 3}, {"bigint", "1|1.5|x", 3}, {"bigint", "1.500", 2}, {"bigint", "1,500", 2},
		{"tinyint", "-128|127|128", 4}, {"smallint", strings.Repeat("30000|", 50) + "40000", 52}, {"int", "2147483648", 2},
		{"decimal(4,2)", "99.99|1.500|0", 0}, {"Decimal( 4, 2 )", "1.5|100|1.555", 3}, {"decimal(4,2)", "1.5|1.555|100", 3},
		{"decimal(9,3)", "1,234", 0}, {"decimal(9,2)", "1,230", 2}, {"decimal(9)", "1e3", 2},
		{"double", "1|0.1|1e3", 0}, {"double", "1|9007199254740993", 3},
		{"boolean", "1|no|TRUE", 0}, {"boolean", "1|2", 3},
		{"date", "2026-01-31|2026-01-31 10:00", 3}, {"date", "01/01/2026|01/02/2026", 3}, {"timestamp", "2026-01-31", 0},
		{"varchar", "1|2", 0},
	} {
		declared, err := report.ParseType(c.declared)
		require.NoError(t, err)
		rep := typeColumn(t, c.cells, report.Typing{Declared: map[string]report.Type{"V": declared}})
		if c.line == 0 {
			assert.Empty(t, rep.Problems, c)
			assert.Equal(t, declared, rep.Columns[0].Type)
		} else if assert.NotNil(t, rep.Refusal(), c) {
			assert.Equal(t, c.line, rep.Refusal().Line, c)
			assert.Equal(t, []string{"v"}, rep.Refusal().Columns)
		}
	}
}

func TestOnlyKnownTypesCanBeDeclared(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "real", "decimal", "decimal(39,0)", "decimal(2,3)", "decimal(0)", "bigint) --", "varchar(3)"} {
		_, err := report.ParseType(text)
		assert.Error(t, err, text)
	}
}

func TestAFollowingColumnKeepsItsTypeOrWidens(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		first, next string
		want        report.Type
		notation    report.Notation
	}{
		{"x", "1", "VARCHAR", ""}, {"1", "", "BIGINT", ""}, {"1.25", "3", "DECIMAL(18,2)", report.DecimalPoint},
		{"1", "1.5", "DECIMAL(38,1)", report.DecimalPoint}, {"1.5", "1.25", "DECIMAL(38,2)", report.DecimalPoint},
		{"1.5", "1e3", "DOUBLE", report.DecimalPoint}, {"1e3", "2", "DOUBLE", ""},
		{"1", "007", "VARCHAR", ""}, {"true", "1", "VARCHAR", ""}, {"1", "2026-01-31", "VARCHAR", ""},
		{"2026-01-31", "2026-01-31 10:00", "TIMESTAMP(6)", ""}, {"2026-01-31 10:00", "2026-01-31", "TIMESTAMP(6)", ""},
		{"1/31/2026", "01/02/2026", "DATE", report.MonthFirst}, {"31/1/2026", "", "DATE", report.DayFirst},
		{"31/1/2026", "1/31/2026", "DATE", report.MonthFirst}, {"2026-01-31", "01/02/2026", "VARCHAR", ""},
		{"0,125", "1,234", "DECIMAL(18,3)", report.DecimalComma}, {"0,125", "7", "DECIMAL(18,3)", report.DecimalComma},
		{"0,125", "1.234", "DECIMAL(18,3)", report.DecimalComma}, {"0.125", "1,234", "DECIMAL(18,3)", report.DecimalPoint},
	} {
		stored, err := json.Marshal(typeColumn(t, c.first, report.Typing{Infer: true}).Columns)
		require.NoError(t, err)
		typing := report.Typing{Infer: true}
		require.NoError(t, json.Unmarshal(stored, &typing.Previous))
		column := typeColumn(t, c.next, typing).Columns[0]
		assert.Equal(t, c.want, column.Type, c)
		assert.Equal(t, c.notation, column.Notation, c)
	}
}

func TestADeclaredColumnThatIsMissingMattersOnlyAtRegistration(t *testing.T) {
	t.Parallel()
	typing := report.Typing{Declared: map[string]report.Type{"gone": report.Bigint}}
	assert.Equal(t, codeUnknownColumn, typeColumn(t, "1", typing).Problems[0].Code)
	typing.Previous = []report.Column{{Name: "gone", Type: report.Bigint}}
	assert.Empty(t, typeColumn(t, "1", typing).Problems)
}

func TestNoRepairIsOfferedWhenADeclaredTypeDoesNotFit(t *testing.T) {
	t.Parallel()
	rep := inspectText(t, "a,b\n\"1\n\",\"x\ny\"\n", report.Overrides{})
	fitting := Declare(rep, report.Typing{Declared: map[string]report.Type{"a": report.Bigint}})
	assert.True(t, fitting.Refusal().Repairable, "types are checked against the repaired values")
	misfitting := Declare(rep, report.Typing{Declared: map[string]report.Type{"b": report.Bigint}})
	assert.False(t, misfitting.Refusal().Repairable)
}

func TestDeclareLeavesItsInputAlone(t *testing.T) {
	t.Parallel()
	const text = "a;b\n1,5;x\n"
	rep := inspectText(t, text, report.Overrides{})
	Declare(rep, report.Typing{Infer: true, Declared: map[string]report.Type{"b": report.Date}})
	assert.Equal(t, inspectText(t, text, report.Overrides{}), rep)
}
