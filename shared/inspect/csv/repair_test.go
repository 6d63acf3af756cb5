package csv

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

func TestRepairsWhatItOffersToRepair(t *testing.T) {
	t.Parallel()
	const joined, requoted = "put 1 row back onto one line", "corrected the quoting of 1 row"
	for name, c := range map[string]struct {
		text, want, summary, encoding string
		line                          int64
	}{
		"line breaks":       {text: "a,b\n1,\"x\r\n\r\ny \"\n2\n", want: "a,b\n1,\"x y\"\n2\n", summary: joined, line: 2},
		"unquoted CR":       {text: "a,b\r\n1,x\ry\r\n", want: "a,b\r\n1,x y\r\n", summary: joined, line: 2},
		"a mark":            {text: "\ufeffa,b\n1,\"x\ny\"\n", want: "a,b\n1,\"x y\"\n", summary: joined, line: 2},
		"CR in one column":  {text: "a\n\"x\ry\"\n", want: "a\n\"x y\"\n", summary: joined, line: 2},
		"rare windows-1252": {text: "a,b\n1,x\x80 a\x8e b\x9e c\x9f\n", want: "a,b\n1,x€ aŽ bž cŸ\n", summary: "converted the text from windows-1252", line: 2},
		"under a title":     {text: "T\n\na;b\n1;\"x\ny\"", want: "T\n\na;b\n1;\"x y\"\n", summary: joined, line: 4},
		"single quotes":     {text: "'a','b'\n'1','O'B'\n'2',it's\n", want: "'a','b'\n'1','O''B'\n'2','it''s'\n", summary: "corrected the quoting of 2 rows", line: 2},
		"inch mark":         {text: "a,b\n1,12\" pipe\n", want: "a,b\n1,\"12\"\" pipe\"\n", summary: requoted, line: 2},
		"quoted last":       {text: "a,b\n1,the \"best\"\n", want: "a,b\n1,\"the \"\"best\"\"\"\n", summary: requoted, line: 2},
		"quoted first":      {text: "a,b\n\"Best\" one,\"x\"\n", want: "a,b\n\"\"\"Best\"\" one\",\"x\"\n", summary: requoted, line: 2},
		"two quoted":        {text: "a,b\n1,\"x\" or \"y\"\n", want: "a,b\n1,\"\"\"x\"\" or \"\"y\"\"\"\n", summary: requoted, line: 2},
		"undoubled":         {text: "a,b\n1,\"12\" pipe\"\n", want: "a,b\n1,\"12\"\" pipe\"\n", summary: requoted, line: 2},
		"backslashes":       {text: "a,b\n1,\"say \\\"hi\\\", ok\"\n", want: "a,b\n1,\"say \"\"hi\"\", ok\"\n", summary: requoted, line: 2},
		"trailing space":    {text: "a,b\n1,\"z\" \n", want: "a,b\n1,\"z\"\n", summary: requoted, line: 2},
		"unquoted pair":     {text: "a,b\n1,x\"\"y\n", want: "a,b\n1,\"x\"\"\"\"y\"\n", summary: requoted, line: 2},
		"Ctrl-Z":            {text: "a,b\n1,\"x\"\x1a", want: "a,b\n1,\"x\"\n", summary: "removed the end-of-file mark", line: 2},
		"windows-1252":      {text: "a,b\n1,caf\xe9 \x805\n", want: "a,b\n1,café €5\n", summary: "converted the text from windows-1252", line: 2},
		"UTF-8 by chance":   {text: "a,b\n1,\x84Ma\xdf\x93\n", want: "a,b\n1,„Maß“\n", summary: "converted the text from windows-1252", line: 2},
		"UTF-16":            {text: "\xff\xfea\x00\t\x00\xfd\xff\n\x00", want: "a\t\ufffd\n", summary: "converted the text from utf-16le"},
		"UTF-16, pair":      {text: "\xfe\xff\xd8\x3d\xde\x00", want: "😀\n", summary: "converted the text from utf-16be"},
		"UTF-16, named":     {text: "a\x00,\x00b\x00", want: "a,b\n", summary: "converted the text from utf-16le", encoding: "UTF-16"},
		"UTF-32":            {text: "\xff\xfe\x00\x00a\x00\x00\x00", want: "a\n", summary: "converted the text from utf-32le"},
		"a second byte that is a separator": {
			text: "a|b\n1|\x83|\n", want: "a|b\n1|ポ\n", summary: "converted the text from shift_jis", encoding: "Shift_JIS", line: 2,
		},
		"everything": {
			text: "\"a\nx\",b\r1,\"\xe9\ny\"\r2,3\"\r", want: "\"a x\",b\n1,\"é y\"\n2,\"3\"\"\"\n", line: 3,
			summary: joined + ", " + requoted + ", converted the text from windows-1252, put the header onto one line" +
				" and ended its lines with a newline instead of a carriage return",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			given := report.Overrides{Encoding: c.encoding}
			before := inspectText(t, c.text, given)
			require.NotNil(t, before.Refusal())
			require.True(t, before.Refusal().Repairable, before.Refusal().Cause)
			assert.Equal(t, c.line, before.Refusal().Line)
			for _, problem := range before.Problems {
				assert.Contains(t, before.Refusal().Cause, problem.Cause, "the one answer speaks for every defect")
			}

			repaired, summary := repairText(t, c.text, given)
			assert.Equal(t, c.want, repaired)
			assert.Equal(t, c.summary, summary)

			after := inspectText(t, repaired, report.Overrides{})
			assert.Empty(t, after.Problems)
			assert.Equal(t, namesOf(before), namesOf(after))
			assert.Equal(t, before.RowCount, after.RowCount)
		})
	}
}

func TestNeverConvertsUTF8(t *testing.T) {
	t.Parallel()
	rep := inspectText(t, "a,b\n1,東京\n", report.Overrides{Encoding: "shift_jis"})
	assert.Empty(t, rep.Problems)
	assert.Contains(t, notesOf(rep), "not read as shift_jis")
}

func TestRefusesForGood(t *testing.T) {
	t.Parallel()
	rows := strings.Repeat("1,x\n", 300_000) // more than detection sees
	for name, c := range map[string]struct {
		text  string
		code  refusal.Code
		line  int64
		given report.Overrides
	}{
		"empty":                     {text: "", code: codeEmpty},
		"only blank lines":          {text: "\ufeff\r\n,,\n \n", code: codeEmpty},
		"only semicolons":           {text: ";;\n;;\n", code: codeEmpty},
		"a value too many":          {text: "a,b\n1,x\n2,y,z\n", code: codeTooManyValues, line: 3},
		"always a value too many":   {text: "a,b\n1,x,p\n1,y,q\n", code: codeTooManyValues, line: 2},
		"commas in one column":      {text: "name\nSmith, John\nDoe, Jane\n", code: codeTooManyValues, line: 2},
		"late, beside a break":      {text: "a,b\n1,\"x\ny\"\n" + rows + "2,y,,z\n", code: codeTooManyValues, line: 300_004},
		"a value too many, bare CR": {text: "a,b\r1,x\r2,y,z\r", code: codeTooManyValues, line: 3},
		"cut off in quotes":         {text: "a,b\n1,x\n2,\"y", code: codeUnclosedQuote, line: 3},
		"closed by a later row":     {text: "a,b\n1,\"x\n2,\"y\"\n", code: codeUnclosedQuote, line: 2},
		"in the header":             {text: "\"a,b\n1,x\n", code: codeUnclosedQuote, line: 1},
		"two separators":            {text: "a,b;c\n1,2;3\n", code: codeAmbiguous, line: 1},
		"NUL":                       {text: "a,b\r1,\x00\r", code: codeNUL, line: 2},
		"late NUL in a code page":   {text: "a,b\n1,\xe9\n" + rows + "\x00", code: codeNUL, line: 300_003},
		"UTF-16 without a mark":     {text: "a\x00,\x00b\x00", code: codeNUL, line: 1},
		"undefined byte":            {text: "a,b\n1,\xe9\n2,\x81\n", code: codeEncoding, line: 3},
		"two encodings":             {text: "a,b\n1,\xe9\n2,é\n", code: codeEncoding, line: 3},
		"another script":            {text: "a\n\xcc\xee\xf1\xea\xe2\xe0\n\xca\xe8\xe5\xe2\n\xd0\xe8\xe3\xe0\n", code: codeEncoding, line: 4},
		"against its mark":          {text: "\ufeffa\n\xe9\n", code: codeEncoding, line: 2},
		"against its name":          {text: "a\n\xe9\n", code: codeEncoding, line: 2, given: report.Overrides{Encoding: "utf8"}},
		"half a surrogate pair":     {text: "\xff\xfea\x00\n\x00\x3d\xd8a\x00", code: codeEncoding, line: 2},
		"header past the end":       {text: "a,b\n", code: codeNoHeaderRow, line: 5, given: report.Overrides{HeaderRow: 5}},
		"header on a blank line":    {text: "t\n\na,b\n", code: codeNoHeaderRow, line: 2, given: report.Overrides{HeaderRow: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rep := inspectText(t, c.text, c.given)
			refused := rep.Refusal()
			require.NotNil(t, refused)
			assert.Equal(t, c.code, refused.Code, refused.Cause)
			assert.Equal(t, c.line, refused.Line)
			assert.False(t, refused.Repairable)
			assert.NotEmpty(t, refused.WayOut)

			var out bytes.Buffer
			_, err := Repair(t.Context(), &out, textSource(c.text), options(c.given))
			assert.Equal(t, refused, refusal.In(err))
			assert.Zero(t, out.Len())
		})
	}
}

func TestARefusalCountsRowsAndNamesLinesAndColumns(t *testing.T) {
	t.Parallel()
	rep := inspectText(t, "id,note,address\n"+strings.Repeat("1,\"a\nb\",c\n2,a,\"b\nc\"\n", 4), report.Overrides{})
	refused := rep.Refusal()
	assert.EqualValues(t, 8, refused.Count)
	assert.Equal(t, []int64{2, 4, 6, 8, 10}, refused.Lines)
	assert.Equal(t, []string{"note", "address"}, refused.Columns)
	assert.Contains(t, refused.Cause, `8 rows have a line break inside a cell (lines 2, 4, 6, 8, 10 and 3 more; columns "note" and "address")`)
}

func TestNoByteThatWindows1252LacksIsConverted(t *testing.T) {
	t.Parallel()
	for _, undefined := range []string{"\x81", "\x8d", "\x8f", "\x90", "\x9d"} {
		rep := inspectText(t, "a,b\n1,x"+undefined+"\n", report.Overrides{})
		require.NotNil(t, rep.Refusal(), "%q", undefined)
		assert.Equal(t, codeEncoding, rep.Refusal().Code, "%q", undefined)
		assert.False(t, rep.Refusal().Repairable, "%q", undefined)
	}
}

func TestAFileWithNULsIsRefusedForThoseAlone(t *testing.T) {
	t.Parallel()
	unmarkedUTF16 := strings.Join(strings.Split("id,note\r\n1,\"a\r\nb\"\r\n", ""), "\x00") + "\x00"
	rep := inspectText(t, unmarkedUTF16, report.Overrides{})
	require.Len(t, rep.Problems, 1)
	assert.Contains(t, rep.Problems[0].Cause, "NUL")
	assert.Empty(t, rep.Problems[0].Columns)
	assert.Empty(t, rep.Columns)
}

func TestABreakInACellHidesNothingAroundTheTable(t *testing.T) {
	t.Parallel()
	const rows = "north,a,1\nsouth,%s,2\n%s,c,3\nwest,d,4\n"
	for _, around := range []string{
		"region,shop,n\n%sPage 1\n", "region,shop,n\n%s\nSource: the tills\n", "region,shop,n\n%sTotal,,10\n(4 rows)\n",
		"Sales by shop\n\nregion,shop,n\n%sPrinted on 2026-01-31\n", "# from the tills\nregion,shop,n\n%s# end of file\n",
	} {
		whole := inspectText(t, fmt.Sprintf(around, fmt.Sprintf(rows, "b b", "far east")), report.Overrides{})
		require.EqualValues(t, 4, whole.RowCount, around)
		for _, cells := range [][2]string{{"b\rb", "far east"}, {"b b", "far\reast"}, {"b\r\rb", "far\reast"}, {"\"b\nb\"", "\"far\r\neast\""}} {
			text := fmt.Sprintf(around, fmt.Sprintf(rows, cells[0], cells[1]))
			assert.Equal(t, tableOf(whole), tableOf(inspectText(t, text, report.Overrides{})), "%q", text)
		}
	}
}

func TestARepairLeavesAClosingRowOneRow(t *testing.T) {
	t.Parallel()
	for _, closing := range []string{"Grand\rtotal,3\n", "Grand\r\rtotal,3", "\"Grand\rtotal\",3\n", "\"Grand\r\ntotal\",3\r\n", "\nTotal,3\rin all\n\n"} {
		for _, given := range []report.Overrides{{}, {FooterRows: new(1)}} {
			text := "shop,n\n\"far\neast\",1\nwest,2\n" + closing
			repaired, _ := repairText(t, text, given)
			assert.Equal(t, tableOf(inspectText(t, text, given)), tableOf(inspectText(t, repaired, given)), "%q", text)
		}
	}
}

func TestAClosingRowWithAnOpenQuoteIsOneRowWhateverBreakPrecedesIt(t *testing.T) {
	t.Parallel()
	for _, closing := range []string{"a\rb,\"open", "a\r\rb,\"open\n", "\"a\rb\",\"open\r\n"} {
		rep := inspectText(t, "shop,n\neast,1\nwest,2\n"+closing, report.Overrides{FooterRows: new(1)})
		assert.Empty(t, rep.Problems, "%q", closing)
		assert.EqualValues(t, 2, rep.RowCount, "%q", closing)
	}
}
