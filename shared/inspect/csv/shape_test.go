package csv

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

type shapeCase struct {
	text, columns string // columns are not compared when that is empty
	rows          int64
	note          string // "" when there must be none, and "*" when it does not matter
	given         report.Overrides
}

func runShapes(t *testing.T, cases map[string]shapeCase) {
	for name, c := range cases {
		for _, ending := range []string{"\n", "\r\n"} {
			text := strings.ReplaceAll(c.text, "\n", ending)
			rep := inspectText(t, text, c.given)
			if !assert.Empty(t, rep.Problems, name) {
				break
			}
			ok := assert.Equal(t, c.rows, rep.RowCount, "%s: %v", name, rep.Notes) && (c.columns == "" || assert.Equal(t, c.columns, namesOf(rep), name))
			if ok && c.note != "*" {
				ok = assert.Contains(t, notesOf(rep), c.note, name) && assert.Equal(t, c.note == "", len(rep.Notes) == 0, "%s: %v", name, rep.Notes)
			}
			c.given.NoHeader = &rep.Dialect.NoHeader
			opts := options(c.given)
			opts.Header = rep.Header
			again, err := Inspect(t.Context(), textSource(text), opts)
			require.NoError(t, err)
			if c.given.NoHeader = nil; !ok || !assert.Equal(t, rep.Dialect, again.Dialect, "%s: a following table must read it alike", name) {
				break
			}
		}
	}
}

const (
	sales    = "region,units\nNorth,10\nSouth,20\nWest,30\n"
	bookings = "day,text,amount\n2026-03-01,Rent,10.50\n2026-03-02,Food,20.25\n2026-03-03,Fuel,-5.00\n"
	leftOut  = "Set `footer_rows` to 0"
	unsure   = "is kept. If it is a total"
)

func TestLeavesOutClosingRows(t *testing.T) {
	t.Parallel()
	cases := map[string]shapeCase{
		"no final newline":       {text: sales + "Total,60", rows: 3, note: leftOut},
		"after a gap":            {text: sales + "\n,\nTotal,60\n\n", rows: 3, note: leftOut},
		"under a rule":           {text: sales + "-----,---\nTotal,60\n", rows: 3, note: leftOut},
		"one row":                {text: "region,units\nNorth,10\nTotal,10\n", rows: 1, note: leftOut},
		"no rows":                {text: "region,units\nTotal,0\n", rows: 0, note: leftOut},
		"in a later column":      {text: bookings + ",Total,25.75\n", rows: 3, note: leftOut},
		"in a column of dates":   {text: bookings + "Total,three bookings,25.75\n", rows: 3, note: leftOut},
		"rounded":                {text: "k,share\na,33.3\nb,33.3\nc,33.3\nTotal,100.0\n", rows: 3, note: leftOut},
		"beside an average":      {text: "ad,clicks,rate\na,10,1.5%\nb,20,2.5%\nTotal,30,2.2%\n", rows: 2, note: leftOut},
		"money":                  {text: "k,v\na,\"$1,000.50\"\nb,($0.25)\nc,NA\nTotal,\"$1,000.25\"\n", rows: 3, note: leftOut},
		"decimal commas":         {text: "ort;menge\nNord;1.000,5\nOst;2,5\nSumme;1.003,0\n", rows: 2, note: leftOut},
		"thousands points":       {text: "ort;menge\nNord;12.500\nOst;980\nGesamt;13.480\n", rows: 2, note: leftOut},
		"with its currency":      {text: "k,cur,v\na,EUR,10\nb,EUR,20\nTotal,EUR,30\n", rows: 2, note: leftOut},
		"several":                {text: sales + "Total: Search,25\nTotal: Display,35\nTotal: Account,60\n", rows: 3, note: leftOut},
		"then an average":        {text: sales + "Total,60\nAverage,20\n", rows: 3, note: leftOut},
		"then remarks":           {text: sales + "Total,60\n\nGenerated on 2026-03-14, by the system, for you\nPage 1 of 1\n", rows: 3, note: "Lines 5 to 8"},
		"under a company":        {text: "company,sites\nBP,10\nShell,20\nTotal,17\nGrand total,47\n", rows: 3, note: leftOut},
		"without a header":       {text: "North,10\nSouth,20\nTotal,30\n", rows: 2, note: leftOut},
		"before a comment":       {text: sales + "Total,60\n# end\n", rows: 3, note: leftOut},
		"a count of names":       {text: "name,city\nann,rome\nbob,oslo\nTotal,2\n", rows: 2, note: leftOut},
		"a padded page":          {text: sales + "Page 1 of 1,\n", rows: 3, note: leftOut},
		"a date beside its word": {text: sales + "Generated on,2026-03-14\n", rows: 3, note: leftOut},
		"a footnote":             {text: sales + "\nFigures are rounded to whole units.\n", rows: 3, note: leftOut},
		"a signature":            {text: sales + "\n\nMy list\nCopyright (c) 2026 Example\n", rows: 3, note: leftOut},
		"a balance":              {text: bookings + "Kontostand,2026-03-03,125.75\n", rows: 3, note: leftOut},
		"more remarks than rows": {text: sales + "Total,60\n_____\nFootnote\n© Example\nOne\nTwo\n", rows: 3, note: leftOut},
		"a fence":                {text: "```csv\n" + sales + "```\n", rows: 3, note: leftOut},
		"a legend":               {text: sales + "\nT2: the air at 2 m\nW10: total wind at 10 m\n", rows: 3, note: leftOut},
		"a long disclaimer":      {text: sales + "\n\"Note: this is\nnot advice\"\n", rows: 3, note: leftOut},
		"a closing balance":      {text: "day,text,in,out\n2026-03-01,a,1,\n2026-03-02,b,,2\n\nClosing balance,7\n", rows: 2, note: leftOut},
		"an open quote":          {text: sales + "\nSource: the 12\" list\n", rows: 3, note: leftOut},
		"told":                   {text: sales + "\nEast,5\n", rows: 2, note: "as `footer_rows` says", given: report.Overrides{FooterRows: new(2)}},
		"told more than it has":  {text: sales, rows: 0, note: "as `footer_rows` says", given: report.Overrides{FooterRows: new(9)}},
		"told many":              {text: sales + strings.Repeat("words, and, more\n", 400), rows: 3, note: "400 rows", given: report.Overrides{FooterRows: new(400)}},
	}
	for _, label := range []string{
		"TOTAL", "All", "Totals", "Grand Total:", "*** Total ***", "Total (3 regions)", "Total units", "All regions total", "Sum", "Gesamtsumme", "Total général",
		"Totale", "Totaal", "Razem", "I alt", "Yhteensä", "Toplam", "Итого", "ВСЕГО:", "Σύνολο", "合計", "总计", "합계", "المجموع", "Tổng cộng",
	} {
		cases[label] = shapeCase{text: sales + label + ",60\n", rows: 3, note: leftOut}
	}
	for _, line := range []string{
		"(3 rows)", "3 rows selected.", "Total rows: 3", "Record count,3", "Total: 3", "Total (3 rows),", "Total,3 rows", "TRAILER,000003", "Page 2", "Seite 1 von 1", "Report generated 14/03/2026",
		"Exported by ann", "Erstellt am 14.03.2026", "Source: the census", "© 2026 Example", "*** End of report ***",
	} {
		cases[line] = shapeCase{text: sales + line + "\n", rows: 3, note: leftOut}
	}
	runShapes(t, cases)
}

func TestKeepsWhatOnlyLooksLikeAClosingRow(t *testing.T) {
	t.Parallel()
	runShapes(t, map[string]shapeCase{
		"a company":                     {text: "company,sites\nBP,10\nShell,20\nTotal,17\n", rows: 3, note: unsure},
		"a company with a country":      {text: "company,land,sites\nBP,UK,10\nShell,NL,20\nTotal,France,30\n", rows: 3, note: unsure},
		"a company with an id":          {text: "id,company,sites\n1,BP,10\n2,Shell,20\n3,Total,17\n", rows: 3, note: unsure},
		"a company with a rank":         {text: "company,rank,share\nBP,1,10.5\nShell,2,20.5\nTotal,3,17.5\n", rows: 3, note: unsure},
		"a company as many as rows":     {text: "company,sites\nBP,10\nShell,20\nTotal,2\n", rows: 3, note: unsure},
		"one column of two adds up":     {text: "company,sites,staff\nBP,10,50\nShell,20,70\nTotal,30,90\n", rows: 3, note: unsure},
		"a company above a remark":      {text: "company,sites\nBP,10\nShell,20\nTotal,17\nPage 1 of 1\n", rows: 3, note: "`footer_rows` to 2"},
		"a longer name":                 {text: "company,site,units\nBP,a,10\nShell,b,20\nTotal Energies,c,30\n", rows: 3, note: "is kept"},
		"one word":                      {text: sales + "TotalEnergies,60\n", rows: 4},
		"a shop":                        {text: "day,shop,paid\n2026-03-01,Cafe,5\n2026-03-01,Total Wine,5\n", rows: 2, note: "is kept"},
		"merely the sum":                {text: sales + "East,60\n", rows: 4},
		"the sum without a label":       {text: sales + ",60\n", rows: 4, note: unsure},
		"off by one":                    {text: sales + "Total,61\n", rows: 4, note: unsure},
		"a count that is wrong":         {text: sales + "(5 rows)\n", rows: 4, note: unsure},
		"words":                         {text: "word,kind\nadd,verb\nsum,noun\n", rows: 2},
		"the only row":                  {text: "region,units\nTotal,30\n", rows: 1},
		"pages":                         {text: "page,views\nPage 1,10\nPage 2,20\nPage 3,\n", rows: 3, note: unsure},
		"a table of sparse rows":        {text: "k,note\na,\nb,x\nPage 3,\n", rows: 3},
		"a phase":                       {text: "phase,n\nStart,1\nEnd,\n", rows: 2},
		"a status":                      {text: "status,n\nOpen,1\nCreated,\n", rows: 2},
		"a company in third place":      {text: "company,rank\nBP,1\nShell,2\nTotal,3\n", rows: 3, note: unsure},
		"a company with the third id":   {text: "key,name\n1,BP\n2,Shell\n3,Total\n", rows: 3, note: unsure},
		"a key named rows":              {text: "key,value\na,7\nb,9\nrows,2\n", rows: 3, note: unsure},
		"sparse rows under a total":     {text: "line,sum\nCash,10\nStock,20\nTotal,30\nLoans,\nEquity,\n", rows: 5, note: "subtotal"},
		"a name like a notice":          {text: sales + "Copyright Centre,\nZed,\n", rows: 5},
		"a total of durations":          {text: "task,time\na,01:00\nb,02:30\nTotal,03:30\n", rows: 3, note: unsure},
		"rows that are missing":         {text: "k,n\n" + strings.Repeat("a,1.25\n", 8000) + "Total,10005.00\n", rows: 8001, note: unsure},
		"a first total without a label": {text: "ad,n\n,30\na,10\nb,20\n", rows: 3, note: "(line 2)"},
		"a short last row":              {text: sales + "East\n", rows: 4},
		"a short last row after gap":    {text: sales + "\nEast\n", rows: 4, note: "blank"},
		"words that may be a remark":    {text: sales + "Isle of Man\n", rows: 4, note: unsure},
		"figures that are totals":       {text: "item,sum\nSales,10\nOther,20\nTotal income,30\nTotal costs,12\n", rows: 4, note: "subtotal"},
		"rows that are numbered":        {text: "k,v\nrow,0\nrow,1\n", rows: 2},
		"one column":                    {text: "title\nIntro\nPage 1 of 2\n", rows: 2},
		"told":                          {text: sales + "Total,60\n", rows: 4, note: "would have to be 1", given: report.Overrides{FooterRows: new(0)}},
		"subtotals":                     {text: "k,n\na,10\nb,20\nNorth total,30\nc,15\nSouth total,15\n", rows: 5, note: "subtotals of other rows, and are kept (lines 4 and 6)"},
		"subtotals and a total":         {text: "k,n\na,10\nb,20\nSubtotal,30\nc,15\nSubtotal,15\nTotal,45\n", rows: 5, note: "(lines 4 and 6)"},
		"a total above its rows":        {text: "k,n\nTotal,30\na,10\nb,20\n", rows: 3, note: "a subtotal of other rows, and is kept (line 2)"},
		"a company among the rows":      {text: "k,n\na,10\nTotal,17\nb,20\n", rows: 3},
		"a total far above the end":     {text: sales + "Total,60\n" + strings.Repeat("\n", 3<<20), rows: 4, note: "subtotal"},
		"a subtotal in a longer file":   {text: sales + "Total,60\n" + strings.Repeat("East,1\n", 1<<18), rows: 4 + 1<<18, note: "subtotal"},
	})
}

// rangedSource counts the bytes that are asked of it.
type rangedSource struct {
	source
	data  []byte
	asked *int64
}

func (s rangedSource) Open(_ context.Context, offset, length int64) (io.ReadCloser, error) {
	*s.asked += length
	return io.NopCloser(bytes.NewReader(s.data[offset : offset+length])), nil
}

func TestFindsTheTotalOfALongFileInOnePass(t *testing.T) {
	t.Parallel()
	const rows = 200_000
	var text, zipped bytes.Buffer
	text.WriteString("id,name,amount\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,\"shop, %d\",%d.25\n", i, i, i%4)
	}
	fmt.Fprintf(&text, "Total,,%d.00\n", rows/4*7)
	w := gzip.NewWriter(&zipped)
	_, err := w.Write(text.Bytes())
	require.NoError(t, err)
	require.NoError(t, w.Close())

	for name, data := range map[string][]byte{"f.csv": text.Bytes(), "f.csv.gz": zipped.Bytes()} {
		for _, profile := range []bool{false, true} {
			src := rangedSource{source{name: name, size: int64(len(data))}, data, new(int64)}
			rep, err := Inspect(t.Context(), src, report.Options{Profile: profile})
			require.NoError(t, err)
			assert.EqualValues(t, rows, rep.RowCount, name)
			assert.LessOrEqual(t, *src.asked, src.size+peekBytes)
		}
	}
}

func TestFindsTheHeaderUnderAPreamble(t *testing.T) {
	t.Parallel()
	const waves, people = "wave,level\n4000.0,98.5\n3999.0,98.25\n3998.0,98.0\n", "name,city,land\nann,rome,it\nbob,oslo,no\n"
	var settings strings.Builder
	for i := range 120 {
		fmt.Fprintf(&settings, "Setting %d,%s\n", i, []string{"on", "5", "auto"}[i%3])
	}
	cases := map[string]shapeCase{
		"keys over text":                 {text: "Report:,Staff\nOwner:,Ann\n" + people, columns: "name/city/land", rows: 2, note: "line 3"},
		"keys and a gap over text":       {text: "Report,Staff\nOwner,Ann\n\n" + people, columns: "name/city/land", rows: 2, note: "line 4"},
		"a dated title over text":        {text: "Staff,3/13/2026,\n" + people, columns: "name/city/land", rows: 2, note: "line 2"},
		"keys like rows, and a gap":      {text: "Report,Sales\nAccount,9001\n\n" + sales, columns: "region/units", rows: 3, note: "line 4"},
		"keys like rows, and a date":     {text: "Account,9001\nFrom,2026-01-01\n" + sales, columns: "region/units", rows: 3, note: "line 3"},
		"padded keys":                    {text: "Output,,,,\nSite:,Ridge,,,\nKind:,fixed,,,\nTilt:,20,,,\n,,,,\nm,d,h,in,out\n" + numbered("1,1,%d,5,6\n", 24), columns: "m/d/h/in/out", rows: 24, note: "line 6"},
		"a summary":                      {text: "Opening,5\nIn,6\nOut,7\nClosing,4\n\n" + bookings, columns: "day/text/amount", rows: 3, note: "line 6"},
		"keys with another separator":    {text: "Site:\t45.0\nHeight:\t8.0\n\n" + bookings + "\nText: what it was for\n", columns: "day/text/amount", rows: 3, note: "line 4"},
		"an amount in the title":         {text: "Spend over £25,000 in May\n" + bookings, columns: "day/text/amount", rows: 3, note: "line 2"},
		"an amount in the title of text": {text: "Spend over £25,000 in May\n" + people, columns: "name/city/land", rows: 2, note: "line 2"},
		"a title one short":              {text: "Statement,May\n" + bookings, columns: "day/text/amount", rows: 3, note: "line 2"},
		"a sentence one short":           {text: "Staff list, by unit\n" + people, columns: "name/city/land", rows: 2, note: "line 2"},
		"a title as wide, with a year":   {text: "Health,May,2026\n" + bookings, columns: "day/text/amount", rows: 3, note: "line 2"},
		"numbered headings over words":   {text: "Race 1,Race 2\nDNS,DNF\n1,2\n3,4\n", columns: "race 1/race 2", rows: 3, note: "could be"},
		"semicolons":                     {text: "Konto;123\nVon;01.03.2026\nDatum;Betrag\n01.03.2026;1,50\n02.03.2026;2,75\n", columns: "datum/betrag", rows: 2, note: "line 3"},
		"over units":                     {text: "Model,X1\nDate,2026-01-01\ntime,mass\ns,kg\n1,2\n2,3\n", columns: "time s/mass kg", rows: 2, note: "line 3"},
		"over dates as headings":         {text: "Cases,2026-03-01,x\n\nland,1/22/26,1/23/26\nit,1,2\nno,3,4\n", columns: "land/1/22/26/1/23/26", rows: 2, note: "line 3"},
		"over row names":                 {text: "Cars\nmpg,cyl\ncoupe,21,6\nvan,18,8\n", columns: "column_1/mpg/cyl", rows: 2, note: "line 2"},
		"over no header":                 {text: "Model,X1\nGain,5\n\n1.5,2,3\n2.5,3,4\n", columns: "column_1/column_2/column_3", rows: 2, note: "line 4"},
		"right over no header":           {text: "Title,Prices\nCode,D7\nUnit,%\nNotes,\n1989,5.2\n1990,7.0\n", columns: "column_1/column_2", rows: 2, note: "line 5"},
		"over one row":                   {text: "Sales\nAccount,9\n\nname,sum\na,3.00\n", columns: "name/sum", rows: 1, note: "line 4"},
		"a logger":                       {text: "TOA5,site,CR1000,1234,os,prog,5678,t\nTIMESTAMP,RECORD,Batt,Temp\nTS,RN,Volts,Deg C\n,,Min,Avg\n2026-01-01 00:00:00,0,12.5,3.5\n2026-01-01 01:00:00,1,12.4,3.1\n", columns: "timestamp ts/record rn/batt volts min/temp deg c avg", rows: 2, note: "line 2"},
		"a word among the numbers":       {text: "name,score\nann,5\nbob,late\ncy,6\ndee,7\n", columns: "name/score", rows: 4},
		"words under a sparse row":       {text: "name,lo,hi\nann,,\nbob,low,high\ncy,5,6\ndee,7,8\n", columns: "name/lo/hi", rows: 4},
		"headings that end in colons":    {text: "Name:,City:\nann,rome\nbob,oslo\n", columns: "name:/city:", rows: 2},
		"headings that are questions":    {text: "Q1: name,City,Land\nann,rome,it\nbob,oslo,no\n", columns: "q1: name/city/land", rows: 2},
		"a word after a gap":             {text: "name,score\nann,5\nbob,6\n\ncy,late\ndee,7\ned,8\n", columns: "name/score", rows: 5, note: "blank"},
		"a word without a header":        {text: "ann,5\nbob,late\ncy,6\ndee,7\ned,8\nflo,9\n", columns: "column_1/column_2", rows: 6, note: "no header"},
		"every line followed by none":    {text: "name,score\n\nann,5\n\nbob,late\n\ncy,6\n\ndee,7\n", columns: "name/score", rows: 4, note: "blank"},
		"a summary under the table":      {text: "id,name,n\n1,a,5\n2,b,6\n3,c,7\n4,d,8\n\nland,n\nit,11\nno,15\n", columns: "id/name/n", rows: 7, note: "*"},
		"a gap under the header":         {text: "a,b\n\n1,2\n3,4\n", columns: "a/b", rows: 2, note: "blank"},
		"NaN on top":                     {text: "a,NaN\nb,5\nc,6\n", columns: "column_1/column_2", rows: 3, note: "no header"},
		"NaN throughout":                 {text: "a,NaN\nb,NaN\n", columns: "column_1/column_2", rows: 2, note: "no header"},
		"NA on top":                      {text: "1,NA\n2,5\n3,6\n", columns: "column_1/column_2", rows: 3, note: "no header"},
		"NA as a heading":                {text: "year,NA,EU\n2025,1,2\n", columns: "year/na/eu", rows: 1},
	}
	for _, top := range []string{
		"Scan 22, Tuesday morning\n", "Scan,2026-03-14\n", "Scan,3/14/26 9:05 AM\n", "Model,X100\nOperator,Ann\nGain,5\n", "Model:,X100\n", "Model,X100\nOperator,Ann\n", "Scan 22,morning\n", "Scan,of,the,morning\n",
		"2026 scan, first run\n", "22,2026-03-14\n\n", "Scan,,\nSite,7,\n,,\n", settings.String(), "Gain,5,dB\nMode,fast\n\n[Data]\n",
	} {
		cases[top[:min(len(top), 30)]] = shapeCase{text: top + waves, columns: "wave/level", rows: 3, note: fmt.Sprintf("starts on line %d", strings.Count(top, "\n")+1)}
	}
	runShapes(t, cases)
}

func TestLeavesOutComments(t *testing.T) {
	t.Parallel()
	const levels, comment = "year,month,level\n2025,12,1.5\n2026,1,1.25\n", "left out as"
	runShapes(t, map[string]shapeCase{
		"a block with separators":         {text: "# a, b, c\n#x,y,z,w\n# it's 12\" deep,\"so\n#\n" + levels, columns: "year/month/level", rows: 2, note: "line 5"},
		"a long block":                    {text: strings.Repeat("# one, of, many\n", 900) + levels, columns: "year/month/level", rows: 2, note: "line 901"},
		"a padded block":                  {text: "# Gauge,,\n\"# Units: m, s\",,\n" + levels, columns: "year/month/level", rows: 2, note: "line 3"},
		"keys and values":                 {text: "#station,12\n#units,m\nyear,level\n2025,1.5\n", columns: "year/level", rows: 1, note: "line 3"},
		"over text":                       {text: "# Staff\n# kept by Ann, in the main office\nname,city\nann,rome\n", columns: "name/city", rows: 1, note: "line 3"},
		"over no header":                  {text: "# Gauge\n1,2\n3,4\n", columns: "column_1/column_2", rows: 2, note: "no header"},
		"a sentence over no header":       {text: "# Units: metres, seconds\n1,2\n3,4\n", columns: "column_1/column_2", rows: 2, note: "no header"},
		"the last names the columns":      {text: "# Gauge, upper\n# year,level\n2025,1.5\n2026,2\n", columns: "year/level", rows: 2, note: "written as a comment"},
		"with no space":                   {text: "##format=2\n#CHROM\tPOS\nc1\t5\nc2\t6\n", columns: "chrom/pos", rows: 2, note: "written as a comment"},
		"with spaces":                     {text: "# x, y\n1,2\n3,4\n", columns: "x/y", rows: 2, note: "written as a comment"},
		"over one column":                 {text: "#TYPE Some.Thing\nName\nann\n", columns: "name", rows: 1, note: "line 2"},
		"and no rows":                     {text: "# Gauge\n# year,level\n", columns: "year/level", rows: 0, note: "written as a comment"},
		"among the rows":                  {text: levels + "# new sensor\n#old\n# a, b, c\n# a,b,c,d\n# a 12\" pipe,\"x\n# padded,,\n2026,2,1\n", rows: 3, note: "6 lines start with"},
		"tags":                            {text: "day,who,n\n#date,#org,#value\n2026-01-01,a,5\n", rows: 1, note: comment},
		"pairs of colours":                {text: "fore,back\n#fff,#000\n#f00,#0f0\n", rows: 2},
		"figures over text":               {text: "#rows,2,3\nname,city,land\nann,rome,it\n", columns: "name/city/land", rows: 1, note: "line 2"},
		"among colours":                   {text: "colour,uses\n#ff0000,3\n# warm ones\n#00ff00,4\n", rows: 2, note: comment},
		"a row that fits":                 {text: levels + "#2026,2,1\n", rows: 3},
		"a spaced row that fits":          {text: "measure,n\nsales,5\n# of shops,12\n", rows: 2, note: "kept because it fits"},
		"an error value":                  {text: levels + "#N/A,2,1\n", rows: 3},
		"a short colour":                  {text: "colour,uses\n#ff0000,3\n#00ff00\n", rows: 2, note: "is kept"},
		"colours without a header":        {text: "#ff0000,3\n#00ff00,4\nnone,5\n", columns: "column_1/column_2", rows: 3, note: "no header"},
		"tags in one column":              {text: "tag\n#go\n# rust\n", rows: 2, note: "*"},
		"a heading that is a hash":        {text: "#,name\n1,ann\n2,bob\n", columns: "#/name", rows: 2},
		"a number of, over text":          {text: "# of items,who,why\n152,we,so\n,us,too\n", columns: "# of items/who/why", rows: 2},
		"a row with a word among figures": {text: "k,a,b\n" + strings.Repeat("x,1,2\n", 5) + "# one,late,3\nx,1,2\n", rows: 7, note: "fits"},
		"a number of":                     {text: "# of items,name\n1,ann\n", columns: "# of items/name", rows: 1},
		"a hash in a heading":             {text: "#id,score\nann,late\nbob,5\ncy,6\n", columns: "#id/score", rows: 3},
		"told":                            {text: "% a,b\nk,n\n%x,1\ny,2\n", columns: "k/n", rows: 1, note: "as `comment` says", given: report.Overrides{Comment: "%"}},
		"told, and quoted":                {text: "k,n\n// gone\n\"//host\",1\n", rows: 1, note: "as `comment` says", given: report.Overrides{Comment: "//"}},
		"told none":                       {text: levels + "# new sensor\n", rows: 3, note: "*", given: report.Overrides{Comment: report.NoComments}},
	})
}

func TestJoinsTheRowsOfAHeader(t *testing.T) {
	t.Parallel()
	const joined, quarters, figures = "joined with a space", "region/q1 units/q1 cost/q2 units/q2 cost", "North,1,2,3,4\nSouth,5,6,7,8\n"
	two := report.Overrides{HeaderRows: 2}
	runShapes(t, map[string]shapeCase{
		"units":                        {text: "time,mass\ns,kg\n1,2\n", columns: "time s/mass kg", rows: 1, note: joined},
		"units in brackets":            {text: "site,flow,share\n,(cusecs),[-]\na,1,2\n", columns: "site/flow (cusecs)/share [-]", rows: 1, note: joined},
		"units with signs":             {text: "at,temp,wind,n\nUTC,°C,m/s,-\n2026-01-01T00:00:00Z,1,2,3\n", columns: "at utc/temp °c/wind m/s/n", rows: 1, note: joined},
		"thousands":                    {text: "land,sales,cost\n,£000,£000\nit,1,2\n", columns: "land/sales £000/cost £000", rows: 1, note: joined},
		"units that are not known":     {text: "site,a,b\n,furlongs,firkins\nx,1,2\n", columns: "site/a furlongs/b firkins", rows: 1, note: joined},
		"codes over descriptions":      {text: "id,B01,B02,B03\nArea,All,Men,Women\n7,3,1,2\n", columns: "id area/b01 all/b02 men/b03 women", rows: 1, note: joined},
		"groups":                       {text: ",Q1,,Q2,\nRegion,Units,Cost,Units,Cost\n" + figures, columns: quarters, rows: 2, note: joined},
		"groups under a title":         {text: "Sales,,,,\n\n,Q1,,Q2,\nRegion,Units,Cost,Units,Cost\n" + figures, columns: quarters, rows: 2, note: joined},
		"merged downwards":             {text: "Region,Q1,,Q2,\n,Units,Cost,Units,Cost\n" + figures, columns: quarters, rows: 2, note: joined},
		"repeated groups":              {text: "Region,Q1,Q1,Q2,Q2\nRegion,Units,Cost,Units,Cost\n" + figures, columns: quarters, rows: 2, note: joined},
		"years as groups":              {text: ",2025,,2026,\nland,in,out,in,out\n" + figures, columns: "land/2025 in/2025 out/2026 in/2026 out", rows: 2, note: joined},
		"years as names":               {text: ",In,,Out,\nland,2025,2026,2025,2026\n" + figures, columns: "land/in 2025/in 2026/out 2025/out 2026", rows: 2, note: joined},
		"groups of other names":        {text: ",Sales,,Staff,\nland,net,gross,full,part\n" + figures, columns: "land/sales net/sales gross/staff full/staff part", rows: 2, note: joined},
		"groups and units":             {text: ",A,,B,\nk,x,y,x,y\n,m,s,m,s\n" + figures, columns: "k/a x m/a y s/b x m/b y s", rows: 2, note: joined},
		"an index's name":              {text: "Price,Close,High\nTicker,AB,AB\nDate,,\n2026-01-02,1,2\n", columns: "price ticker date/close ab/high ab", rows: 1, note: joined},
		"underlined names":             {text: "id,name\n--,----\n1,ann\n\n(1 rows affected)\n", columns: "id/name", rows: 1, note: joined},
		"a first row of bounds":        {text: "at,lead,zinc,iron\n2026-01-01x,<0.5,<0.1,<0.2\n2026-01-02,1,2,3\n", columns: "at/lead/zinc/iron", rows: 2, note: "*"},
		"a first row of notes":         {text: "land,gdp,pop\nAF,[c],[z]\nAL,1,2\n", columns: "land/gdp/pop", rows: 2, note: "*"},
		"a first row not set":          {text: "a,b\n(not set),(other)\n1,2\n", columns: "a/b", rows: 2, note: "*"},
		"a first row of results":       {text: "name,a,b,c\nAnn,DNS,DNF,DSQ\nBob,1,2,3\n", columns: "name/a/b/c", rows: 2, note: "*"},
		"a unit that recurs":           {text: "a,b\nm,s\n" + strings.Repeat("1,2\n", 9) + "m,3\n", columns: "a/b", rows: 11, note: "*"},
		"groups from the first column": {text: "Details,,Values,\nid,name,net,gross\n1,a,2,3\n", columns: "details id/details name/values net/values gross", rows: 1, note: joined},
		"a survey":                     {text: "Start,Progress,Secs,Q1\nStart Date,Progress,Duration,Why?\n2026-01-01,100,30,So\n", columns: "start start date/progress/secs duration/q1 why?", rows: 1, note: joined},
		"a centred title":              {text: ",Sales,,,\nRegion,a,b,c,d\n" + figures, columns: "region/a/b/c/d", rows: 2, note: "title"},
		"a title in two places":        {text: "Sales,,Printed by Ann,,\nRegion,a,b,c,d\n" + figures, columns: "region/a/b/c/d", rows: 2, note: "title"},
		"a first row of markers":       {text: "k,a,b\n,NA,N/A\nx,1,2\n", columns: "k/a/b", rows: 2},
		"a first row of words":         {text: "k,a,b\n,pending,unknown\nx,1,2\ny,3,4\n", columns: "k/a/b", rows: 3, note: "*"},
		"a size":                       {text: "item,size\nshirt,m\nshoe,42\nhat,7\n", columns: "item/size", rows: 3},
		"currencies":                   {text: "from,to\nUSD,EUR\n", columns: "from/to", rows: 1},
		"a first row of money":         {text: "k,a\nx,$5\ny,$6\n", columns: "k/a", rows: 2, note: "*"},
		"a first row in brackets":      {text: "a,b\n(5),(6)\n7,8\n", columns: "a/b", rows: 2},
		"told":                         {text: "name,home\nfirst,town\nann,rome\n", columns: "name first/home town", rows: 1, note: joined, given: two},
		"told, one group":              {text: "Report\n,Sales,\nRegion,Units,Cost\nNorth,1,2\n", columns: "region/sales units/sales cost", rows: 1, note: joined, given: two},
		"told, with the line":          {text: "x\na,b\nc,d\n1,2\n", columns: "a c/b d", rows: 1, note: joined, given: report.Overrides{HeaderRow: 2, HeaderRows: 2}},
		"told one":                     {text: "time,mass\ns,kg\n1,2\n", columns: "time/mass", rows: 2, given: report.Overrides{HeaderRows: 1}},
		"told one, under groups":       {text: ",Q1,,Q2,\nRegion,a,b,a,b\n" + figures, columns: "region/a/b/a_2/b_2", rows: 2, note: "title", given: report.Overrides{HeaderRows: 1}},
	})
}

func TestGivesLongerRowsTheirColumns(t *testing.T) {
	t.Parallel()
	extra := report.Overrides{ExtraColumns: new(true)}
	runShapes(t, map[string]shapeCase{
		"row names":            {text: "mpg,cyl\ncoupe,21,6\nvan,18,8\n", columns: "column_1/mpg/cyl", rows: 2, note: "as R writes"},
		"one quoted column":    {text: "\"x\"\n\"1\",5\n", columns: "column_1/x", rows: 1, note: "as R writes"},
		"with tabs, and gaps":  {text: "a\tb\n1\tx\tNA\n2\ty\t5\n", columns: "column_1/a/b", rows: 2, note: "as R writes"},
		"trailing separators":  {text: "a,b\n1,2,\n3,4,\n", columns: "a/b", rows: 2},
		"told":                 {text: "mpg,cyl\ncoupe,21,6\nvan,18,8\n", columns: "mpg/cyl/column_3", rows: 2, note: "2 rows have more", given: extra},
		"told, far down":       {text: "a,b\n" + strings.Repeat("1,2\n", 2000) + "1,2,,4\n" + strings.Repeat("1,2\n", 99), columns: "a/b/column_3/column_4", rows: 2100, note: "line 2002", given: extra},
		"told, and none there": {text: "a,b\n1,2\n", columns: "a/b", rows: 1, given: extra},
	})
}

func TestAVersionWithFewRowsKeepsTheHeaderOfEarlierOnes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		before        report.HeaderShape
		text, columns string
		rows          int64
	}{
		{report.HeaderShape{Rows: 2}, "day,depth\n,m\n", "day/depth m", 0},
		{report.HeaderShape{Rows: 2}, "day,depth\n2026-03-01,5\n", "day/depth", 1},
		{report.HeaderShape{RowNames: true}, "mpg,cyl\n", "column_1/mpg/cyl", 0},
		{report.HeaderShape{RowNames: true}, "mpg,cyl\nvan,18,8\n", "column_1/mpg/cyl", 1},
		{report.HeaderShape{RowNames: true}, "mpg,cyl\n18,8\n", "mpg/cyl", 1},
	} {
		rep, err := Inspect(t.Context(), textSource(c.text), report.Options{Header: c.before})
		require.NoError(t, err)
		assert.Equal(t, c.columns, namesOf(rep), c.text)
		assert.Equal(t, c.rows, rep.RowCount, c.text)
	}
}

func TestAHeaderUnderAPreambleIsFoundAgainInAVersionWithoutRows(t *testing.T) {
	t.Parallel()
	for _, top := range []string{"Account,9001\nCurrency,USD\n\n", "Account:,9001\nPeriod:,January\n\n", "Title\nAccount,9\n\n"} {
		before := inspectText(t, top+sales, report.Overrides{}).Header
		for rest, rows := range map[string]int64{"": 0, "No rows were found\n": 0, "East,5\n": 1} {
			rep, err := Inspect(t.Context(), textSource("Run 2\n"+top+"region,units\n"+rest), report.Options{Header: before})
			require.NoError(t, err)
			assert.Equal(t, []any{"region/units", rows}, []any{namesOf(rep), rep.RowCount}, top+rest)
		}
	}
}

func TestRowsDoNotGainNamesInALaterVersion(t *testing.T) {
	t.Parallel()
	rep, err := Inspect(t.Context(), textSource("region,units\nNorth,10,EUR\nSouth,20,EUR\n"), report.Options{Header: inspectText(t, sales, report.Overrides{}).Header})
	require.NoError(t, err)
	require.NotNil(t, rep.Refusal())
	assert.Equal(t, codeTooManyValues, rep.Refusal().Code)
}

func TestBasicDetectionReadsAsBeforeAndSaysWhatItMisses(t *testing.T) {
	t.Parallel()
	basic := report.Overrides{Detection: report.BasicDetection}
	const toFull = "set that to `full`"
	runShapes(t, map[string]shapeCase{
		"a total":          {text: sales + "Total,60\n", rows: 4, note: toFull, given: basic},
		"a comment":        {text: sales + "# checked\nEast,5\n", rows: 5, note: toFull, given: basic},
		"units":            {text: "time,mass\ns,kg\n1,2\n", columns: "time/mass", rows: 2, note: toFull, given: basic},
		"a preamble":       {text: "Report,2026-03-14\n" + sales, columns: "report/2026-03-14", rows: 4, note: toFull, given: basic},
		"a plain title":    {text: "Sales\n" + sales, columns: "region/units", rows: 3, note: "line 2", given: basic},
		"a clean file":     {text: sales, rows: 3, given: basic},
		"beside an option": {text: sales + "Total,60\n", rows: 3, note: "as `footer_rows` says", given: report.Overrides{Detection: report.BasicDetection, FooterRows: new(1)}},
	})
}

func TestARefusalNamesTheLineAtFaultAndTheValueToTry(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		text   string
		given  report.Overrides
		line   int64
		wayOut string
		then   report.Overrides
	}{
		"one longer row":                  {text: "a,b\n1,2\n3,4,5\n", line: 3, wayOut: "`extra_columns` to `true`", then: report.Overrides{ExtraColumns: new(true)}},
		"unquoted names":                  {text: "id,name\n1,Smith, John\n2,Doe, Jane\n", line: 2, wayOut: "Quote the values", then: report.Overrides{ExtraColumns: new(true)}},
		"unquoted decimals":               {text: "item,price\na,1,05\nb,2,75\n", line: 2, wayOut: "Quote the values", then: report.Overrides{ExtraColumns: new(true)}},
		"row names, forbidden":            {text: "a,b\nx,1,2\ny,3,4\n", given: report.Overrides{ExtraColumns: new(false)}, line: 2, wayOut: "`extra_columns`", then: report.Overrides{ExtraColumns: new(true)}},
		"row names that end":              {text: "a,b\n" + numbered("r%d,1,2\n", 900) + "3,4\n", line: 902, wayOut: "`extra_columns`", then: report.Overrides{ExtraColumns: new(true)}},
		"a last column without a heading": {text: "date,payee\n2026-01-03,Shop,EUR\n2026-01-04,Cafe,EUR\n", line: 2, wayOut: "`extra_columns`", then: report.Overrides{ExtraColumns: new(true)}},
		"unquoted names first":            {text: "name,city\nSmith, John,Paris\nLee, Ann,Rome\nLee, Bo,Oslo\n", line: 2, wayOut: "Quote the values", then: report.Overrides{ExtraColumns: new(true)}},
		"a summary under a short table":   {text: "day,n\n" + numbered("2026-01-01,%d\n", 40) + "\nkind,count,sum\na,1,2\nb,3,4\n", line: 43, wayOut: "`footer_rows` to 3", then: report.Overrides{FooterRows: new(3)}},
		"a summary under a long table":    {text: "day,n\n" + numbered("2026-01-01,%d\n", 200) + "\nkind,count,sum\na,1,2\nb,3,4\n", line: 203, wayOut: "`footer_rows` to 3", then: report.Overrides{FooterRows: new(3)}},
		"an unclear title":                {text: "Staff,list\nname,city,land,team\nann,rome,it,a\nbob,oslo,no,b\n", line: 1, wayOut: "`header_row` to 2.", then: report.Overrides{HeaderRow: 2}},
		"a title over data":               {text: "Readings\n7,2,3\n4,9,6\n", line: 1, wayOut: "`header_row` to 2 and `no_header` to `true`", then: report.Overrides{HeaderRow: 2, NoHeader: new(true)}},
		"the wrong line":                  {text: "Sales\n\n" + sales, given: report.Overrides{HeaderRow: 1}, line: 1, wayOut: "`header_row` to 3", then: report.Overrides{HeaderRow: 3}},
		"a blank line":                    {text: "Sales\n\n" + sales, given: report.Overrides{HeaderRow: 2}, line: 2, wayOut: "`header_row` to 3", then: report.Overrides{HeaderRow: 3}},
		"a quote in the title":            {text: "\"Sales\n" + sales, line: 1, wayOut: "`header_row` to 2", then: report.Overrides{HeaderRow: 2}},
		"the wrong separator":             {text: "k;v\na;1,5\nb;2,5\n", given: report.Overrides{Delimiter: ","}, line: 2, wayOut: "`delimiter` to \";\"", then: report.Overrides{Delimiter: ";"}},
		"other comments":                  {text: sales + "% a, b, c\nEast,5\n", line: 5, wayOut: "`comment` to \"%\"", then: report.Overrides{Comment: "%"}},
		"an unclear footer":               {text: sales + "Ask Ann,Bob,or Cy\nThank you\n", line: 5, wayOut: "`footer_rows` to 2", then: report.Overrides{FooterRows: new(2)}},
		"comments like rows":              {text: "k,n\n# of shops,5\nx,1\n# a,b,c\n", line: 2, wayOut: "`comment` to \"#\"", then: report.Overrides{Comment: "#"}},
	} {
		rep := inspectText(t, c.text, c.given)
		refused := rep.Refusal()
		if !assert.NotNil(t, refused, name) {
			continue
		}
		assert.Equal(t, c.line, refused.Line, name)
		assert.Contains(t, refused.WayOut, c.wayOut, name)
		assert.NotEmpty(t, refusal.OptionsIn(refused.WayOut), name)
		assert.Empty(t, inspectText(t, c.text, c.then).Problems, name)
	}
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestNeitherCommentsNorGapsHideWhereATableStartsAndEnds(t *testing.T) {
	t.Parallel()
	const comments, remark = "# Export\n# of March\n#\n", "# checked\n# twice\n\nGenerated on 2026-03-14, at noon; by us\n"
	runShapes(t, map[string]shapeCase{
		"spaced units among comments": {
			text: comments + "who\t paid\t at\n\t (net)\t UTC\na\t 1.50\t 2026-01-30\nb\t 2.50\t 2026-01-31\n" + remark, columns: "who/paid (net)/at utc", rows: 2, note: "*",
		},
		"spaced row names among comments": {
			text: comments + "paid\t at\na\t 1.50\t 2026-01-30\nb\t 2.50\t 2026-01-31\nc\t 3.50\t 2026-01-31\n" + remark, columns: "column_1/paid/at", rows: 3, note: "*",
		},
		"a row of null markers under a preamble": {
			text:    "Statement,2026-03-14,,\nOrder,,Delivery,\nwhat,more,what,more\na,1.5,2026-01-30,PT\nb,2.5,2026-01-30,PT\nc,#N/A,NULL,x y\nd,3.5,2026-01-30,007\ne,4.5,2026-01-30,007\nf,5.5,2026-01-30,007\n",
			columns: "order what/order more/delivery what/delivery more", rows: 6, note: "*",
		},
		"a heading that reads as a null marker": {text: "Account:,7\nOwner:,Finance\nname,NA,EU\na,1,2\nb,3,4\n", columns: "name/na/eu", rows: 2, note: "*"},
	})
}

func TestAFileThatStopsInARowSaysSo(t *testing.T) {
	t.Parallel()
	runShapes(t, map[string]shapeCase{
		"cut short":         {text: bookings + "2026-03-04,Fo", rows: 4, note: "stops in line 5"},
		"short and ended":   {text: bookings + "2026-03-04,Food\n", rows: 4},
		"whole and unended": {text: bookings + "2026-03-04,Food,1.00", rows: 4},
	})
}

func TestAFullRowThatStartsInQuotesIsNoFootnote(t *testing.T) {
	t.Parallel()
	const sayings = "saying,who\nyes,ann\nno,bob\n\n"
	runShapes(t, map[string]shapeCase{
		"a row":      {text: sayings + "\"all is well that ends well\", cy\n", rows: 3, note: "*"},
		"a footnote": {text: sayings + "All figures are from March, and rounded\n", rows: 2, note: leftOut},
	})
}
