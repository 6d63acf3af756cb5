package csv

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

// oneColumn is a file whose column v has these cells, which are separated by bars.
func oneColumn(cells string) string {
	text := "k,v\n"
	for cell := range strings.SplitSeq(cells, "|") {
		text += `row,"` + strings.ReplaceAll(cell, `"`, `""`) + "\"\n"
	}
	return text
}

func tidied(t *testing.T, text string, o report.Overrides, typing report.Typing) report.Report {
	t.Helper()
	rep, err := Inspect(t.Context(), textSource(text), report.Options{Overrides: o, Tidy: true})
	require.NoError(t, err)
	return Declare(rep, typing)
}

func TestTidyTypesWhatAReportHasDressedUp(t *testing.T) {
	t.Parallel()
	late := strings.Repeat("5|", 3000)
	for _, c := range []struct {
		cells string
		want  report.Type
		note  string // "" when there must be none
	}{
		{`NA|N/A|null|NaN|-|\N|#DIV/0!|#N/A|5`, "BIGINT", `"#DIV/0!", "#N/A", "-", "N/A", "NA", "NaN", "\\N" and "null" are read as NULL`},
		{late + "NA", "BIGINT", `"NA" is read as NULL`},
		{"2026-03-14| n/a ", "DATE", "NULL"},
		{"true|NULL", "BOOLEAN", "NULL"},
		{"1e3|NA", "DOUBLE", "NULL"},
		{"NA|PT|KE", "VARCHAR", ""},
		{"NA|NO", "VARCHAR", ""},
		{"NA|NA", "VARCHAR", ""},
		{"NA|" + late + "many", "VARCHAR", `"many"`},
		{"NA|007", "VARCHAR", "leading zero"},

		{"$90.00|$1,250.50|($15.00)|-$1|$-2|$3-|$(4)|0", "DECIMAL(18,2)", `the currency "$" is left out`},
		{"$1,250|$980", "BIGINT", "thousands"},
		{"1.234,50 €|2,00€|-3 €", "DECIMAL(18,2)", `"€"`},
		{"EUR 5|6 EUR", "BIGINT", `"EUR"`},
		{"R$ 1,50|R$ 2", "DECIMAL(18,2)", `"R$"`},
		{"kr. 5|6 kr.", "BIGINT", `"kr."`},
		{"1.50|(2.25)|3.00-|−4", "DECIMAL(18,2)", "negative"},
		{"(0.00)|$0|-$0", "DECIMAL(18,2)", `"$"`},
		{"$90.00|€12.00", "VARCHAR", `line 3 holds "€12.00", which is not in "$"`},
		{"$5|" + late + "5%", "VARCHAR", `is not in "$"`},
		{"€1.250|€980", "VARCHAR", "`decimal_mark`"},
		{"$5|1e3", "VARCHAR", "exponent"},
		{"(1)|(2)", "VARCHAR", "reference"},
		{"CAD-101|CAD-102", "VARCHAR", ""},
		{"COP26|COP27", "VARCHAR", ""},
		{"USD1.50|-USD 2", "DECIMAL(18,2)", `"USD"`},
		{" $ 1.50 | $ -   |$-", "DECIMAL(18,2)", `"$"`},
		{"TOP 10|TOP 20", "VARCHAR", ""},
		{"(5|-5-|$$5", "VARCHAR", ""},
		{"$5 - $10|$11 - $20", "VARCHAR", ""},

		{"100%|9.5 %|-2%|+3%|0", "DECIMAL(18,1)", "keep their figure"},
		{"5%|0.05", "VARCHAR", "is no percentage"},
		{"0.05|5%", "VARCHAR", "is no percentage"},

		{"Yes|no|YES|true", "BOOLEAN", "yes and no"},
		{"No|No", "BOOLEAN", "yes and no"},
		{"Y|N|N/A", "BOOLEAN", "yes and no"},
		{"N|N", "VARCHAR", ""},
		{"yes|no|maybe", "VARCHAR", "*"},
		{"yes|1", "VARCHAR", "*"},

		{"2026-03-14T10:00:00Z|2026-03-14 03:00-0700|2026-03-14 11:00:00.5 +01|2026-03-14 10:00 UTC|2026-03-14 1:00 PM GMT+03:00", "TIMESTAMP(6)", "converted to UTC"},
		{"2026-03-14T10:00:00Z|2026-03-14 10:00", "VARCHAR", "has no zone"},
		{"2026-03-14|2026-03-14T10:00:00Z", "VARCHAR", "has a zone"},
		{"2026-01-01 09:00-10:00|2026-01-02 11:00-12:00", "VARCHAR", ""},
		{"2026-01-01 03:00-07:00|2026-01-02 11:00-07:00", "TIMESTAMP(6)", "UTC"},
		{"2026-03-14 10:00 CET", "VARCHAR", ""},
		{"2026-03-14 10:00+15:00", "VARCHAR", ""},
		{"31/01/26|1/2/69", "DATE", "two-digit years are read as 1969 to 2068"},
		{"3/16/26 9:05 AM|3/17/2026", "TIMESTAMP(6)", "two-digit"},
		{"31-Jan-26", "DATE", "two-digit"},
		{"29.02.24", "DATE", "two-digit"},
		{"29.02.25", "VARCHAR", "*"},
		{"01/02/26", "VARCHAR", "`date_order`"},
		{"26-01-30|26-01-31", "VARCHAR", "could start or end with its year"},
		{"13.2.10|14.10.11", "VARCHAR", ""},

		{`="007"|="12"`, "VARCHAR", "the text inside the quotes"},
		{`="12"|="13"`, "VARCHAR", "the text inside the quotes"},
		{`a|b|c|` + strings.Repeat("long text|", 3000) + `="007"|` + late, "VARCHAR", "the text inside the quotes"},
	} {
		about := c.cells[:min(len(c.cells), 60)]
		rep := tidied(t, oneColumn(c.cells), report.Overrides{}, report.Typing{Infer: true})
		require.Empty(t, rep.Problems, about)
		assert.Equal(t, c.want, rep.Columns[1].Type, about)
		if c.note != "*" {
			assert.Contains(t, notesOf(rep), c.note, about)
			assert.Equal(t, c.note == "", len(rep.Notes) == 0, "%s: %v", about, rep.Notes)
		}
		if c.want == report.Varchar {
			assert.Empty(t, rep.Columns[1].Nulls, about)
		}

		plain := Declare(inspectText(t, oneColumn(c.cells), report.Overrides{}), report.Typing{Infer: true})
		assert.Equal(t, report.Column{Type: report.Varchar}, report.Column{Type: plain.Columns[1].Type, Spelling: plain.Columns[1].Spelling, Nulls: plain.Columns[1].Nulls}, about)
		assert.Equal(t, c.want != report.Varchar, strings.Contains(notesOf(plain), "turn on `tidy` to read them as "+string(c.want)), "%s: %v", about, plain.Notes)
	}
}

func TestTidyKeepsWhatATableHasSettled(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		cells string
		was   report.Column
		want  report.Type
		note  string
	}{
		{"NA|-", report.Column{Type: "BIGINT"}, "BIGINT", "NULL"},
		{"N|N", report.Column{Type: "BOOLEAN"}, "BOOLEAN", "yes and no"},
		{"(1)|(2)", report.Column{Type: "BIGINT"}, "BIGINT", "negative"},
		{"01/02/26", report.Column{Type: "DATE", Notation: report.DayFirst}, "DATE", "day first"},
		{"€5", report.Column{Type: "BIGINT", Unit: "$"}, "BIGINT", `earlier versions had "$"`},
		{"NA|5", report.Column{Type: "VARCHAR"}, "VARCHAR", ""},
	} {
		c.was.Name = "v"
		rep := tidied(t, oneColumn(c.cells), report.Overrides{}, report.Typing{Infer: true, Previous: []report.Column{c.was}})
		assert.Equal(t, c.want, rep.Columns[1].Type, c.cells)
		assert.Contains(t, notesOf(rep), c.note, c.cells)
	}
}

func TestADeclaredTypeThatNeedsTidySaysSo(t *testing.T) {
	t.Parallel()
	typing := report.Typing{Declared: map[string]report.Type{"v": "INTEGER"}}
	for cells, wayOut := range map[string]string{"$5|NA": "`tidy`", `="007"`: "`tidy`", "5|gone": "`null_values`"} {
		rep := Declare(inspectText(t, oneColumn(cells), report.Overrides{}), typing)
		require.NotNil(t, rep.Refusal(), cells)
		assert.Contains(t, rep.Refusal().WayOut, wayOut, cells)
		assert.Empty(t, tidied(t, oneColumn(cells), report.Overrides{NullValues: &[]string{"gone"}}, typing).Problems, cells)
	}
}

func TestTidyLeavesOutSpacesAndAnUnusedLastColumn(t *testing.T) {
	t.Parallel()
	for text, spaced := range map[string]bool{
		"a, b, c\nx, y, \"z\"\nx,, z\n":                             true,
		"a, b\n" + strings.Repeat("x, y\n", 3000) + "x,y\n":         false,
		"a, b\nx, \" y\"\n":                                         false,
		"a,b\nx,\" y\"\n":                                           false,
		"a,b,c\nx, y,z\n":                                           false,
		"a, b\n" + strings.Repeat("x, y\n", 3000) + "# end\nx, y\n": true,
	} {
		assert.Equal(t, spaced, tidied(t, text, report.Overrides{}, report.Typing{}).Columns[1].Spelling.Spaced, text[:min(len(text), 30)])
	}
	for text, columns := range map[string]string{
		"a,b,\n1,x,\n": "a/b", "a, b, ,\n1, x, ,\n": "a/b", "1,x,\n2,y,\n": "column_1/column_2",
		"a,b,c\n1,x,\n": "a/b/c", "a,,c\n1,,x\n": "a/column_2/c", "a,b,\n" + strings.Repeat("1,x,\n", 3000) + "1,x,y\n": "a/b/column_3",
	} {
		assert.Equal(t, columns, namesOf(tidied(t, text, report.Overrides{}, report.Typing{Infer: true})))
	}
	had := report.Typing{Infer: true, Previous: []report.Column{{Name: "column_3", Type: report.Bigint}}}
	assert.Equal(t, "a/b/column_3", namesOf(tidied(t, "a,b,,\n1,x,,\n", report.Overrides{}, had)), "a table keeps a column that has had values")
}

func TestAConversionShowsWhatItMakesOfTheText(t *testing.T) {
	t.Parallel()
	text := "id,city\n" + strings.Repeat("1,Rome\n", 200_000) + "2,\xa3\xf3d\x9f\n"
	for encoding, want := range map[string]string{"": `"£ódŸ"`, "windows-1250": `"Łódź"`} {
		rep := inspectText(t, text, report.Overrides{Encoding: encoding})
		assert.Contains(t, rep.Refusal().Cause, want)
		assert.Contains(t, notesOf(rep), want+". If that is garbled, set `encoding`")
	}
}
