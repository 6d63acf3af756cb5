package inspect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/test/workbook"
)

func book(sheets ...workbook.Sheet) reading {
	return reading{name: "f.xlsx", data: workbook.With(sheets...)}
}

func (r reading) with(o report.Overrides) reading {
	r.options.Overrides = o
	return r
}

func TestAColumnHasItsCellsOwnType(t *testing.T) {
	t.Parallel()
	styled := workbook.Styled
	for name, c := range map[string]struct {
		cells      []string
		want, note string
	}{
		"text keeps its zeros":   {[]string{"'007", "'12"}, "v\n007\n12", ""},
		"digits stored as text":  {[]string{"'7", "'12"}, "v\n7\n12", "stored as text"},
		"text keeps its spaces":  {[]string{" a ", "b_x000D__x000A_c", "<&>"}, "v\n a \nb\r\nc\n<&>", ""},
		"whole numbers":          {[]string{"7", "", "-12"}, "v BIGINT\n7\n∅\n-12", ""},
		"other spellings":        {[]string{"07", "1.50", "2.", ".5"}, "v DECIMAL(18,1)\n70e-1\n15e-1\n20e-1\n5e-1", ""},
		"binary noise":           {[]string{"0.30000000000000004", "1.1000000000000001"}, "v DECIMAL(18,1)\n3e-1\n11e-1", ""},
		"calculated numbers":     {[]string{"0.33333333333333331", "1E-20", "1E300"}, "v DOUBLE\n0.333333333333333\n1e-20\n1e+300", ""},
		"sixteen digits":         {[]string{"1234567890123456"}, "v BIGINT\n1234567890123460", "rounded to 15"},
		"a percentage":           {[]string{styled(workbook.Percent, "0.125")}, "v DECIMAL(18,3)\n125e-3", ""},
		"booleans":               {[]string{"TRUE", "FALSE"}, "v BOOLEAN\ntrue\nfalse", ""},
		"dates":                  {[]string{"2026-01-31", styled(workbook.Date, "1"), styled(workbook.Date, "61")}, "v DATE\n2026-01-31\n1900-01-01\n1900-03-01", ""},
		"a time under a date":    {[]string{"2026-01-31", styled(workbook.Date, "46053.5")}, "v TIMESTAMP(6)\n2026-01-31 00:00:00\n2026-01-31 12:00:00", ""},
		"a time that rounds up":  {[]string{styled(workbook.DateTime, "46053.999999999")}, "v TIMESTAMP(6)\n2026-02-01 00:00:00", ""},
		"the day that never was": {[]string{styled(workbook.Date, "60"), styled(workbook.Date, "60.25")}, "v\n1900-02-29\n1900-02-29 06:00:00", ""},
		"a date of the strict":   {[]string{` t="d" s="1"><v>2026-01-31T00:00:00</v>`}, "v DATE\n2026-01-31", ""},
		"times of day":           {[]string{styled(workbook.Clock, "0.5625")}, "v\n13:30:00", "Times of day"},
		"formulas":               {[]string{"><f>1+1</f><v>2</v>", "><f>B2*2</f>"}, "v BIGINT\n2\n∅", "no stored result are NULL (B3)"},
		"a formula's text":       {[]string{` t="str"><f>"00"&amp;7</f><v>007</v>`}, "v\n007", ""},
		"errors":                 {[]string{"5", "#DIV/0!"}, "v BIGINT\n5\n∅", "are NULL (B3)"},
		"errors among texts":     {[]string{"x", "#N/A", "'#N/A"}, "v\nx\n∅\n#N/A", "are NULL (B3)"},
		"mixed kinds":            {[]string{"1.5", "n/k", "2026-01-31", "TRUE"}, "v\n1.5\nn/k\n2026-01-31\nTRUE", "mixed kinds"},
		"inline and rich texts": {[]string{
			` t="inlineStr"><is><t>a</t></is>`, ` t="inlineStr"><is><r><rPr><b/></rPr><t>東</t></r><r><t><![CDATA[<京]]></t></r><rPh><t>トウ</t></rPh></is>`,
		}, "v\na\n東<京", ""},
	} {
		grid := "k|v\n"
		for _, cell := range c.cells {
			grid += "x|" + cell + "\n"
		}
		rep := book(workbook.Of("S", grid)).with(report.Overrides{NoHeader: new(false)}).report(t)
		assert.Equal(t, c.want, strings.NewReplacer("k|", "", "\nx|", "\n").Replace(copied(t, rep)), name)
		assert.Contains(t, notesOf(rep), c.note, name)
	}
}

func TestOnlyASheetsTextsHaveANotation(t *testing.T) {
	t.Parallel()
	r := book(workbook.Of("S", "own|text\n1.25|'1.250\n12.345|'2.500"))
	r.typing = report.Typing{Declared: map[string]report.Type{"text": report.Bigint}, Settled: map[string]report.Notation{"own": report.DecimalComma, "text": report.DecimalComma}}
	rep := r.report(t)
	assert.Equal(t, "own DECIMAL(18,3)|text BIGINT\n1250e-3|1250\n12345e-3|2500", copied(t, rep))
	assert.Empty(t, rep.Columns[0].Notation)
}

func TestDatesCountFromTheWorkbooksEpoch(t *testing.T) {
	t.Parallel()
	sheet := workbook.Of("S", "k|day\na|"+workbook.Styled(workbook.Date, "0")+"\nb|"+workbook.Styled(workbook.Date, "44591"))
	rep := reading{name: "f.xlsm", data: workbook.Book{Sheets: []workbook.Sheet{sheet}, Before: `<workbookPr date1904="true"/>`}.File()}.report(t)
	assert.Equal(t, "k|day DATE\na|1904-01-01\nb|2026-01-31", copied(t, rep))
}

func TestATableIsFoundInASheetAsInACSV(t *testing.T) {
	t.Parallel()
	const table = "shop|n BIGINT\nnorth|1\nsouth|2"
	for name, c := range map[string]struct{ grid, before, after, want, note string }{
		"a title and a total":      {grid: "Sales\n\nshop|n\nnorth|1\nsouth|2\nTotal|><f>SUM(B4:B5)</f><v>3</v>\n\nGenerated on 2026-03-14", want: table, note: "Total"},
		"a margin":                 {grid: "Sales\n\n||shop|n\n||north|1\n\n||south|2", want: table},
		"a wrong dimension":        {grid: "shop|n\nnorth|1\nsouth|2", before: `<dimension ref="A1:A1"/>`, want: table},
		"hidden rows and columns":  {grid: "shop|n\n~north|1\nsouth|2", before: `<cols><col min="2" max="2" hidden="1"/></cols>`, want: table, note: "like any other (2)"},
		"styles beyond the values": {grid: "shop|n| s=\"1\">\nnorth|1\nsouth|2\n s=\"1\">", want: table},
		"sparse rows":              {grid: "shop|a|b\nnorth||1\nsouth|2", want: "shop|a BIGINT|b BIGINT\nnorth|∅|1\nsouth|2|∅"},
		"groups above the header": {
			grid: "|Q1||Q2\nshop|n|paid|n|paid\nnorth|1|2|3|4\nsouth|5|6|7|8", after: `<mergeCells><mergeCell ref="B1:C1"/><mergeCell ref="D1:E1"/></mergeCells>`,
			want: "shop|q1 n BIGINT|q1 paid BIGINT|q2 n BIGINT|q2 paid BIGINT\nnorth|1|2|3|4\nsouth|5|6|7|8",
		},
		"merged rows":                          {grid: "shop|n\nnorth|1\n|2", after: `<mergeCells><mergeCell ref="A2:A3"/></mergeCells>`, want: "shop|n BIGINT\nnorth|1\n∅|2", note: "(A2:A3)"},
		"a preamble further left":              {grid: "Client:|Acme\nPeriod:|March\n\n||shop|n\n||north|1\n||south|2", want: table},
		"no header, and an empty first column": {grid: "|1|2\n|3|4", want: "column_2 BIGINT|column_3 BIGINT\n1|2\n3|4"},
		"no header":                            {grid: "1|2\n3|4", want: "column_1 BIGINT|column_2 BIGINT\n1|2\n3|4"},
	} {
		sheet := workbook.Of("S", c.grid)
		sheet.Before, sheet.After = c.before, c.after
		rep := book(sheet).report(t)
		assert.Equal(t, c.want, copied(t, rep), name)
		assert.Contains(t, notesOf(rep), c.note, name)
	}
}

func TestWordsAmongNumbersAndDatesAreNoHeader(t *testing.T) {
	t.Parallel()
	for _, grid := range []string{
		"reading|why\n|none taken\n2026-01-31|a day\nTRUE|a flag\nfaulty|a word\n4.5|a number\n7|another",
		"answer|kind\nlow|word\n1.5|number\n2026-01-31|day\nhigh|word again\n12|count",
		"low|high|remark\nnot taken|not taken|the gauge was out of order\n1|2|fine\n3|4|good\n5|6|calm",
	} {
		for _, r := range []reading{book(workbook.Of("S", grid)), {name: "f.csv", data: strings.ReplaceAll(grid, "|", ",")}} {
			assert.EqualValues(t, strings.Count(grid, "\n"), r.report(t).RowCount, "%s: %s", r.name, grid)
		}
	}
}

func TestNoLateCellOfALongSheetIsLost(t *testing.T) {
	t.Parallel()
	rep := book(workbook.Of("S", "|k|n\n"+strings.Repeat("|x|1\n", 3000)+"left|y|2|right\n"+strings.Repeat("|x|1\n", 100))).report(t)
	assert.EqualValues(t, 3101, rep.RowCount)
	assert.Contains(t, copied(t, rep), "\n∅|x|1|∅\nleft|y|2|right\n")
}

func budget() reading {
	secret, tabled := workbook.Of("Secret", "s\n1"), workbook.Of("Q1 'A' plan", "Plan\n\n|item|cost\n|pens|5\n|ink|7\n|Sum|13\n\n|other|thing")
	secret.Hidden, tabled.Table = true, `displayName="Costs" ref="B3:C6" totalsRowCount="1"`
	return reading{name: "f.xlsx", data: workbook.Book{
		Sheets: []workbook.Sheet{secret, workbook.Of("Blank", ""), workbook.Of("Shops", "shop|n\nnorth|1"), tabled},
		After:  `<definedNames><definedName name="Pens">'Q1 ''A'' plan'!$B$3:$C$4</definedName></definedNames>`,
	}.File()}
}

func TestASheetAndARangeAreChosenByName(t *testing.T) {
	t.Parallel()
	const costs = "item|cost BIGINT\npens|5\nink|7"
	for chosen, want := range map[report.Overrides]string{
		{}:                                     "shop|n BIGINT\nnorth|1",
		{Sheet: "secret"}:                      "s BIGINT\n1",
		{Sheet: "Q1 'A' plan", Range: "b3:c5"}: costs,
		{Range: "'Q1 ''A'' plan'!$B$3:$C$5"}:   costs,
		{Range: "costs"}:                       costs,
		{Range: "Pens"}:                        "item|cost BIGINT\npens|5",
		{Range: "B:B"}:                         "n BIGINT\n1",
	} {
		assert.Equal(t, want, copied(t, budget().with(chosen).report(t)), chosen)
	}
	rep := budget().with(report.Overrides{Range: "Pens"}).report(t)
	assert.Contains(t, notesOf(rep), "right below the `range`, which are left out (B5, C5)")
	rep = budget().report(t)
	assert.Contains(t, notesOf(rep), `"Secret" (hidden), "Blank" (empty), "Q1 'A' plan"`)
	assert.Equal(t, report.Sheet{Name: "Shops", FirstRows: [][]string{{"shop", "n"}, {"north", "1"}}}, rep.Workbook.Sheets[2])
}

func TestCellsThatAreNotThereAreRefusedWithThoseThatAre(t *testing.T) {
	t.Parallel()
	for chosen, want := range map[report.Overrides][2]string{
		{Sheet: "Gone"}:                  {"sheet_not_found", `"Shops"`},
		{Sheet: "Blank"}:                 {"empty_file", `"Shops"`},
		{Range: "X90:Y99"}:               {"empty_file", "X90:Y99"},
		{Range: "Prices"}:                {"range_not_found", `"Costs", "Pens"`},
		{Range: "C5:B3"}:                 {"range_not_found", "top left"},
		{Sheet: "Shops", Range: "Costs"}: {"range_not_found", "Q1 'A' plan"},
	} {
		rep := budget().with(chosen).report(t)
		require.ErrorContains(t, rep.Refusal(), want[1], chosen)
		assert.EqualValues(t, want[0], rep.Refusal().Code, chosen)
		assert.Len(t, rep.Workbook.Sheets, 4, "the picker still has them")
	}
	later := budget()
	later.options.Sheet = "Stores"
	rep := later.report(t)
	assert.ErrorContains(t, rep.Refusal(), "has read so far")
}

func TestADamagedOrSwollenWorkbookIsRefused(t *testing.T) {
	t.Parallel()
	const sheet, texts = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
	rows := func(xml string) string { return "<worksheet><sheetData>" + xml + "</sheetData></worksheet>" }
	for name, c := range map[string]struct {
		part, xml string
		want      refusal.Code
	}{
		"cut off between rows":    {sheet, `<worksheet><sheetData><row><c><v>1</v></c></row>`, "damaged_workbook"},
		"rows out of order":       {sheet, rows(`<row r="2"><c><v>1</v></c></row><row r="2"><c><v>2</v></c></row>`), "damaged_workbook"},
		"no XML":                  {sheet, "", "damaged_workbook"},
		"a text that is missing":  {texts, "<sst/>", "damaged_workbook"},
		"a text that is no UTF-8": {texts, "<sst><si><t>\xff</t></si></sst>", "damaged_workbook"},
		"one endless value":       {sheet, rows("<row><c><v>" + strings.Repeat("1", 300<<10) + "</v></c></row>"), "damaged_workbook"},
		"a cell far to the right": {sheet, rows(`<row><c r="XFD1"><v>1</v></c></row>`), "too_many_columns"},
		"a sheet past the limit":  {sheet, rows(strings.Repeat(" ", 2<<20)), "text_too_large"},
		"texts past the limit":    {texts, "<sst>" + strings.Repeat("<si/>", 20_000) + "</sst>", "text_too_large"},
	} {
		parts := workbook.Book{Sheets: []workbook.Sheet{workbook.Of("S", "k\nx")}}.Parts()
		parts[c.part] = c.xml
		limits := report.Limits{TextBytes: 1 << 20, RecordBytes: 1 << 10, HeldBytes: 64 << 10}
		rep := reading{name: "f.xlsx", data: workbook.Zip(parts), options: report.Options{Limits: limits}}.report(t)
		require.NotNil(t, rep.Refusal(), name)
		assert.Equal(t, c.want, rep.Refusal().Code, "%s: %s", name, rep.Refusal())
	}
	whole := budget().data
	for size := 0; size < len(whole); size += 97 {
		assert.NotEmpty(t, reading{name: "f.xlsx", data: whole[:size]}.report(t).Problems, "the first %d bytes", size)
	}
}

// FuzzWorkbook checks that any XML is refused, or is copied with the rows that inspection counted.
func FuzzWorkbook(f *testing.F) {
	const sheet, texts = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
	var parts map[string]string
	for i, grid := range []string{
		"Sales\n\n|k|n|day\n|'007|1.5|2026-01-31\n~|b|#N/A|" + workbook.Styled(workbook.Clock, "-1.25") + "\n|Total|1.5",
		`k|v` + "\n" + ` t="inlineStr"><is><r><t>a_x000A_&amp;&#x41;</t></r><rPh><t>b</t></rPh></is>|><f>A1</f><v>1E300</v>` + "\n" + ` t="d"><v>2026-01-31</v>|TRUE`,
		"|Q1||Q2\nk|a|b|a|b\n" + strings.Repeat("x|1|2|3|4\n", 60),
	} {
		s := workbook.Of("S", grid)
		s.Before, s.After = `<cols><col min="1" max="1" hidden="1"/></cols>`, `<mergeCells><mergeCell ref="B1:C4"/></mergeCells>`
		parts = workbook.Book{Sheets: []workbook.Sheet{s}}.Parts()
		f.Add(parts[sheet], parts[texts], uint8(i))
	}
	choices := []report.Overrides{{}, {Range: "B2:D9"}, {HeaderRow: 2, FooterRows: new(1)}, {NoHeader: new(true), DecimalMark: ","}, {HeaderRows: 2, NullValues: &[]string{"x"}}}
	f.Fuzz(func(t *testing.T, sheetXML, textsXML string, choice uint8) {
		parts[sheet], parts[texts] = sheetXML, textsXML
		options := report.Options{Overrides: choices[int(choice)%len(choices)], Tidy: choice >= 128, Limits: report.Limits{Columns: 40}}
		if rep := (reading{name: "f.xlsx", data: workbook.Zip(parts), options: options}).report(t); len(rep.Problems) == 0 {
			require.NotEmpty(t, copied(t, rep), fmt.Sprint(rep.Notes))
		}
	})
}
