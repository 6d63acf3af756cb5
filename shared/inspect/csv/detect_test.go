package csv

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

func TestDetectsTheTable(t *testing.T) {
	t.Parallel()
	const numbered = "column_1/column_2"
	for name, c := range map[string]struct {
		text, columns string
		rows          int64
		note          string // "" when there must be none
		delimiter     string
		given         report.Overrides
	}{
		"plain":                {text: "id,Name\n1,a\n2,b\n", columns: "id/name", rows: 2},
		"no final newline":     {text: "id,name\r\n1,a\r\n2,b", columns: "id/name", rows: 2},
		"bare CR":              {text: "id,name\r1,a\r2\r", columns: "id/name", rows: 2},
		"mixed endings":        {text: "id,name\n1,a\r2,b\r\n3,c\n", columns: "id/name", rows: 3},
		"byte-order mark":      {text: "\ufeff\"id\",\"name\"\n1,a\n", columns: "id/name", rows: 1},
		"header only":          {text: "id,name", columns: "id/name"},
		"all text":             {text: "name,city\nann,rome\nbob,oslo\n", columns: "name/city", rows: 2},
		"short records":        {text: "a,b,c\n1\n2,x\n", columns: "a/b/c", rows: 2},
		"empty extra fields":   {text: "a,b\n1,x,\n2,y,,\"\"\n", columns: "a/b", rows: 2},
		"one column":           {text: "city\nNew York\n \n", columns: "city", rows: 2},
		"CR ends a lone cell":  {text: "city\nNew\rYork\n", columns: "city", rows: 2},
		"separators in values": {text: "id,tags\n1,a|b|c\n2,d;e;f\n", columns: "id/tags", rows: 2},
		"pipe in one heading":  {text: "a|b\nx\ny\n", columns: "a|b", rows: 2},
		"apostrophes":          {text: "id,name\n1,'tis\n2,dogs'\n3,'Bob'\n4,O'Brien\n", columns: "id/name", rows: 4},
		"years over numbers":   {text: "2024,2025\n1,2\n", columns: "2024/2025", rows: 1, note: "no_header"},
		"years beside a label": {text: "region,2024,2025\nnorth,2010,5\nsouth,15,6\n", columns: "region/2024/2025", rows: 2, note: "no_header"},
		"months over numbers":  {text: "store,1,2,3\nnorth,5,9,4\n", columns: "store/1/2/3", rows: 1, note: "no_header"},
		"sizes over numbers":   {text: "item,36,38,40\nshoe,5,9,4\n", columns: "item/36/38/40", rows: 1, note: "no_header"},
		"spaced header":        {text: "a, b, c\nu,v,w\nx,y,z\n", columns: "a/b/c", rows: 2, note: "Spaces around"},
		"commented header":     {text: "# a,b\nu,v\nx,y\n", columns: "a/b", rows: 2, note: "written as a comment"},
		"unnamed index":        {text: ",score\nann,n/a\nbob,5\n", columns: "column_1/score", rows: 2, note: "no heading"},
		"dates over numbers":   {text: "x,2026-01-01\na,5\n", columns: "x/2026-01-01", rows: 1, note: "no_header"},

		"semicolons":           {text: "id;price\n1;1,50\n2;2,75\n", columns: "id/price", rows: 2, note: "semicolons", delimiter: ";"},
		"a comma in a heading": {text: "name;price, eur\na;1,50\n", columns: "name/price eur", rows: 1, note: "delimiter", delimiter: ";"},
		"tabs":                 {text: "a,b\tc\n1,2\t3\n", columns: "a b/c", rows: 1, note: "tabs", delimiter: "\t"},
		"pipes":                {text: "id|name\n1|a, b\n", columns: "id/name", rows: 1, note: "pipes", delimiter: "|"},
		"quoted, semicolons":   {text: "\"a,b\";\"c\"\n\"1,2\";\"3\"\n", columns: "a b/c", rows: 1, note: "semicolons", delimiter: ";"},
		"sep line":             {text: "sep=^\r\nid^name\r\n1^a\r\n", columns: "id/name", rows: 1, note: "Line 1", delimiter: "^"},
		"lists in one column":  {text: "tags\na;b;c\nd;e;f\n", columns: "tags", rows: 2, note: "one column"},
		"single quotes":        {text: "'id','name'\n1,'a,b'\n2,'it''s'\n", columns: "id/name", rows: 2, note: "quoted with '"},
		"single quotes needed": {text: "id,name\n1,'a,b'\n2,c\n", columns: "id/name", rows: 2, note: "quoted with '"},

		"padded title":          {text: "Stores,\n,\nid,name\n1,a\n", columns: "id/name", rows: 1, note: "line 3"},
		"title over numbers":    {text: "Stores\nid,name\n1,a\n", columns: "id/name", rows: 1, note: "line 2"},
		"title over text":       {text: "Store list\nname,city,land\nann,rome,it\n", columns: "name/city/land", rows: 1, note: "line 2"},
		"title with a comma":    {text: "Sales, March\nid,name\n1,a\n", columns: "id/name", rows: 1, note: "line 2"},
		"title and semicolons":  {text: "Sales, March\nid;p\n1;1,5\n2;2,5\n", columns: "id/p", rows: 2, note: "line 2", delimiter: ";"},
		"title over years":      {text: "Sales\n\nregion,2024,2025\nnorth,1,2\n", columns: "region/2024/2025", rows: 1, note: "line 3"},
		"title on two lines":    {text: "\"Sales\nMarch\",\n\nid,name\n1,a\n", columns: "id/name", rows: 1, note: "line 4"},
		"keys and values":       {text: "Account,7\nFrom,2026-01-01\n\nday,text,sum\n2026-01-02,a,5\n", columns: "day/text/sum", rows: 1, note: "2 title rows"},
		"comments":              {text: "# by a,b,c\nname,city\nann,rome\n", columns: "name/city", rows: 1, note: "line 2"},
		"blank lines first":     {text: "\n,\n \nid,name\n1,a\n", columns: "id/name", rows: 1, note: "3 blank lines"},
		"title or blank header": {text: "name,\nann,x\nbob,y\n", columns: "name/column_2", rows: 2, note: "header_row"},
		"two rows of words":     {text: "a,b\nlow,high\n1,2\n", columns: "a/b", rows: 2, note: "`header_rows` to 2"},

		"no header":                 {text: "1,a\n2,b\n", columns: numbered, rows: 2, note: "no header"},
		"no header, years":          {text: "2024,a\n2025,b\n", columns: numbered, rows: 2, note: "no header"},
		"no header, addresses":      {text: "ann,a@example.com\nbob,b@example.com\n", columns: numbered, rows: 2, note: "no header"},
		"no header, decimal commas": {text: "1;1,50\n2;2,75\n", columns: numbered, rows: 2, note: "no header", delimiter: ";"},
		"no header, short start":    {text: "1\n2,b\n3,c\n", columns: numbered, rows: 3, note: "no header"},

		"blank rows":      {text: "a,b\n1,x\n\n,\n\"\",\"\"\n2,y\n", columns: "a/b", rows: 2, note: "lines 3, 4 and 5"},
		"doubled CR":      {text: "a,b\r\r\n1\r\r\n2,y\r\r\n", columns: "a/b", rows: 2, note: "blank"},
		"Ctrl-Z line":     {text: "a,b\n1,x\n  \n\x1a", columns: "a/b", rows: 1, note: "lines 3 and 4"},
		"two-line header": {text: "\"store\nid\",b\n1,x\n", columns: "store id/b", rows: 1, note: "line 1 to line 2"},
		"padded quotes":   {text: "a,b\n1, \"x,y\"\n", columns: "a/b", rows: 1, note: "Spaces outside"},

		"given delimiter": {text: "a:b\n1:2\n", columns: "a/b", rows: 1, delimiter: ":", given: report.Overrides{Delimiter: ":"}},
		"given tab":       {text: "a\tb\n1\t2\n", columns: "a/b", rows: 1, delimiter: "\t", given: report.Overrides{Delimiter: `\t`}},
		"given quote":     {text: "a,b\n\"1,~2,3~\n", columns: "a/b", rows: 1, given: report.Overrides{Quote: "~"}},
		"given header":    {text: "1,a\n2,b\n", columns: "1/a", rows: 1, given: report.Overrides{NoHeader: new(false)}},
		"given no header": {text: "x,a\ny,b\n", columns: numbered, rows: 2, given: report.Overrides{NoHeader: new(true)}},
		"given no header, title": {
			text: "Stores\n1,a\n2,b\n", columns: numbered, rows: 2, note: "title", given: report.Overrides{NoHeader: new(true)},
		},
		"given header row": {
			text: "\"x,y,z\nq\na;b\n1;2\n", columns: "a/b", rows: 1, note: "line 3", delimiter: ";", given: report.Overrides{HeaderRow: 3},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rep := inspectText(t, c.text, c.given)
			require.Empty(t, rep.Problems)
			assert.Equal(t, c.columns, namesOf(rep))
			assert.Equal(t, c.rows, rep.RowCount)
			assert.Equal(t, cmp.Or(c.delimiter, ","), rep.Dialect.Delimiter)
			assert.Contains(t, notesOf(rep), c.note)
			assert.Equal(t, c.note == "", len(rep.Notes) == 0, rep.Notes)

			c.given.NoHeader = &rep.Dialect.NoHeader
			assert.Equal(t, rep.Dialect, inspectText(t, c.text, c.given).Dialect, "a following table must read it alike")
		})
	}
}

func TestNamesEveryColumnDistinctly(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 200)
	for header, want := range map[string]string{
		`id,"Likes, Shares",,ID`:  "id/likes shares/column_3/id_2",
		"a,a,a_2,a":               "a/a_3/a_2/a_4",
		",column_1,x":             "column_1_2/column_1/x",
		"$path,$PATH,$ spent,a.b": "path/path_2/$ spent/a.b",
		"οδος,οδοσ,ı,I":           "οδος/οδοσ_2/ı/i_2",
		" a ,b\x01c,\ufeffd":      "a/b c/d",
		long + "," + long:         long[:254] + "/" + long[:252] + "_2",
	} {
		rep := inspectText(t, header+"\n", report.Overrides{})
		assert.Equal(t, want, namesOf(rep))
		assert.NotEmpty(t, rep.Notes)
	}
}

func TestRefusesInvalidOverrides(t *testing.T) {
	t.Parallel()
	for _, o := range []report.Overrides{
		{Delimiter: ";;"}, {Delimiter: "§"}, {Delimiter: "\n"}, {Delimiter: "x"}, {Delimiter: `"`}, {Delimiter: ";", Quote: ";"},
		{Quote: " "}, {Quote: `\`}, {Quote: "\x00"}, {Encoding: "klingon"}, {Encoding: "replacement"}, {HeaderRow: -1},
		{HeaderRows: 11}, {HeaderRows: 2, NoHeader: new(true)}, {FooterRows: new(-1)}, {FooterRows: new(1001)}, {Detection: "some"},
		{Comment: "rem"}, {Comment: `"`}, {Comment: ";", Delimiter: ";"}, {NullValues: &[]string{"a\nb"}}, {NullValues: new(make([]string, 51))},
	} {
		_, err := Inspect(t.Context(), textSource("a,b\n"), options(o))
		require.NotNil(t, refusal.In(err), "%+v", o)
		assert.Equal(t, refusal.BadRequest, refusal.In(err).Kind)
	}
}
