package managed

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/idempotency"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// inspected takes text that starts with a brace for JSON lines.
func inspected(t *testing.T, text string) report.Report {
	name := "a.csv"
	if strings.HasPrefix(text, "{") {
		name = "a.jsonl"
	}
	rep, err := inspect.Inspect(t.Context(), inspect.Bytes(name, []byte(text)), report.Options{Profile: true})
	require.NoError(t, err)
	return rep
}

func typed(name string, t report.Type) record.ManagedColumn {
	return record.ManagedColumn{Name: name, Source: name, Heading: name, Type: t}
}

func TestHowColumnsEvolve(t *testing.T) {
	t.Parallel()
	const staged, held trino.Rows = "staged", "held"
	masked := typed("n", report.Bigint)
	masked.Clearance = "restricted"
	for name, c := range map[string]struct {
		column  record.ManagedColumn
		file    string
		declare string
		widen   bool
		// misfits are the rows in which the engine finds a value that a conversion would change.
		misfits trino.Rows
		want    string
	}{
		"values that fit":              {column: typed("n", "INTEGER"), file: "n\n1\n", want: "n INTEGER"},
		"a new column":                 {column: typed("n", report.Bigint), file: "m,n\ntrue,1\n", want: "n BIGINT, m BOOLEAN"},
		"an empty file":                {column: typed("n", report.Date), want: "n DATE"},
		"larger numbers":               {column: typed("n", "INTEGER"), file: "n\n3000000000\n", want: "n BIGINT"},
		"more decimals":                {column: typed("n", "DECIMAL(18,1)"), file: "n\n0.25\n", want: "n DECIMAL(38,2), rewritten"},
		"times in a date":              {column: typed("n", report.Date), file: "n\n2026-01-31 12:00:00\n", want: "n " + string(report.Timestamp) + ", rewritten"},
		"text":                         {column: typed("n", report.Bigint), file: "n\nx\n", want: "type_mismatch"},
		"text, with widen":             {column: typed("n", report.Bigint), file: "n\nx\n", widen: true, want: "n VARCHAR, rewritten"},
		"a wider declaration":          {column: typed("n", "INTEGER"), file: "n\n1\n", declare: "bigint", want: "n BIGINT"},
		"a narrower declaration":       {column: typed("n", report.Bigint), file: "n\n1\n", declare: "integer", want: "type_narrowed"},
		"a double beside safe values":  {column: typed("n", report.Bigint), file: "n\n1e3\n", want: "n DOUBLE, rewritten"},
		"a double that would round":    {column: typed("n", report.Bigint), file: "n\n1e3\n", misfits: held, want: "widening_changes_values"},
		"a double in a masked column":  {column: masked, file: "n\n1e3\n", want: "widening_changes_values"},
		"JSON that the engine fits":    {column: typed("n", "INTEGER"), file: `{"n":1}`, want: "n INTEGER"},
		"JSON that it does not":        {column: typed("n", "INTEGER"), file: `{"n":3000000000}`, misfits: staged, want: "n BIGINT"},
		"JSON against its declaration": {column: typed("n", "INTEGER"), file: `{"n":3000000000}`, declare: "integer", misfits: staged, want: "type_mismatch"},
	} {
		e, err := evolve([]record.ManagedColumn{c.column}, inspected(t, c.file), []ColumnChoice{{Name: "n", Type: c.declare}}, c.widen)
		if err == nil {
			err = fitter{misfits: func(_ context.Context, rows trino.Rows, _ trino.Mapping) (found trino.Offenders, _ error) {
				if rows == c.misfits {
					found.Count = 1
				}
				return found, nil
			}}.fit(t.Context(), e, staged, held)
		}
		if err != nil {
			assert.EqualValues(t, c.want, refusal.In(err).Code, name)
			continue
		}
		var got []string
		for _, column := range e.columns {
			got = append(got, column.Name+" "+string(column.Type))
		}
		if e.needsRewrite() {
			got = append(got, "rewritten")
		}
		assert.Equal(t, c.want, strings.Join(got, ", "), name)
	}
}

func TestAColumnKeepsItsFirstNotation(t *testing.T) {
	t.Parallel()
	const decimal = "DECIMAL(18,3)"
	for name, c := range map[string]struct {
		column     record.ManagedColumn
		value      string
		read, kept report.Notation
	}{
		"first settled":                {record.ManagedColumn{Type: report.Date}, "31/01/2026", report.DayFirst, report.DayFirst},
		"ambiguous":                    {record.ManagedColumn{Type: report.Date, Notation: report.DayFirst}, "01/02/2026", report.DayFirst, report.DayFirst},
		"contradicted order":           {record.ManagedColumn{Type: report.Date, Notation: report.DayFirst}, "01/31/2026", report.MonthFirst, report.DayFirst},
		"contradicted mark":            {record.ManagedColumn{Type: decimal, Notation: report.DecimalComma}, "0.5", report.DecimalPoint, report.DecimalComma},
		"released":                     {record.ManagedColumn{Type: decimal, Released: true}, "12.500", report.AssumedPoint, report.AssumedPoint},
		"released, with a mark":        {record.ManagedColumn{Type: decimal, Notation: report.DecimalComma, Released: true}, "12.500", report.DecimalComma, report.DecimalComma},
		"a type alone settles no mark": {record.ManagedColumn{Type: decimal}, "12.500", "", ""},
	} {
		c.column.Name = "n"
		e, err := evolve([]record.ManagedColumn{c.column}, inspected(t, "n;m\n"+c.value+";x\n"), nil, false)
		require.NoError(t, err, name)
		assert.Equal(t, []report.Notation{c.read, c.kept}, []report.Notation{e.typed.Columns[0].Notation, e.columns[0].Notation}, name)
		assert.False(t, e.columns[0].Released, name)
	}
}

func TestWhichStrangeFilesAreRefused(t *testing.T) {
	t.Parallel()
	plain, masked := typed("n", report.Varchar), typed("n", report.Varchar)
	first, second, secret := typed("column_1", report.Varchar), typed("column_2", report.Varchar), typed("column_2", report.Varchar)
	masked.Clearance, secret.Clearance = "restricted", "restricted"
	type columns = []record.ManagedColumn
	for name, c := range map[string]struct {
		columns  columns
		file     string
		request  WriteRequest
		noHeader *bool
		refused  bool
	}{
		"a masked table":                            {columns: columns{masked}, file: "x\ny\n", refused: true},
		"accepted":                                  {columns: columns{masked}, file: "x\ny\n", request: WriteRequest{Accept: true}},
		"one column in common":                      {columns: columns{masked}, file: "x,n\n1,2\n"},
		"an empty file":                             {columns: columns{masked}},
		"a caller, who sees the answer":             {columns: columns{plain}, file: "x\ny\n"},
		"a subscription that guessed":               {columns: columns{plain}, file: "x\ny\n", request: WriteRequest{unattended: true}, refused: true},
		"a subscription that knows":                 {columns: columns{plain}, file: "x\ny\n", request: WriteRequest{unattended: true}, noHeader: new(false)},
		"a subscription with no header to guess at": {columns: columns{plain}, file: `{"x":1}`, request: WriteRequest{unattended: true}},
		"a blank cell in a row taken for a header":  {columns: columns{first, secret}, file: "bob,,x\ncat,ops,y\n", refused: true},
		"a row taken for a header, unmasked":        {columns: columns{first, second}, file: "bob,b\ncat,c\n", refused: true},
		"no header, and too short for a mask":       {columns: columns{first, secret}, file: "1\n2\n", refused: true},
		"no header, and short":                      {columns: columns{first, second}, file: "1\n2\n"},
		"no header, and whole":                      {columns: columns{first, secret}, file: "1,2\n3,4\n"},
	} {
		l := load{table: record.ManagedTable{Columns: c.columns}, request: c.request}
		l.reading.NoHeader = c.noHeader
		_, err := l.submission("").Load.Typing(inspected(t, c.file))
		assert.Equal(t, c.refused, err != nil, "%s: %v", name, err)
	}
}

func TestWhichReadingARequestStartsFrom(t *testing.T) {
	t.Parallel()
	kept := record.Reading{Options: report.Overrides{Delimiter: "~"}, Settled: record.Settled{NoHeader: new(true)}}
	for name, c := range map[string]struct {
		request  WriteRequest
		options  report.Overrides
		noHeader *bool
		notes    int
	}{
		"a subscription":  {WriteRequest{unattended: true}, kept.Options, kept.NoHeader, 0},
		"no options":      {WriteRequest{}, kept.Options, kept.NoHeader, 1},
		"other options":   {WriteRequest{Options: report.Overrides{Quote: "'"}}, report.Overrides{Quote: "'"}, kept.NoHeader, 0},
		"a header's line": {WriteRequest{Options: report.Overrides{HeaderRow: 2}}, report.Overrides{HeaderRow: 2}, nil, 0},
	} {
		reading, notes := readingFor(kept, c.request)
		assert.Equal(t, c.options, reading.Options, name)
		assert.Equal(t, c.noHeader, reading.NoHeader, name)
		assert.Len(t, notes, c.notes, name)
	}
}

// A fingerprint is a hash of the request's JSON, and those that the first release stored must go on matching.
func TestAWritesFingerprintIsTheReleasedOne(t *testing.T) {
	t.Parallel()
	req := WriteRequest{
		Mode: record.Upsert, Reference: "mcp:resource:a", Widen: true, Columns: []ColumnChoice{{Name: "n", Type: "date"}},
		Options: report.Overrides{Delimiter: ";"}, Accepted: 7,
	}
	const released = `{"mode":"upsert","reference":"mcp:resource:a","widen":true,"columns":[{"name":"n","type":"date"}],"options":{"delimiter":";"}}`
	assert.Equal(t, idempotency.Fingerprint(json.RawMessage(released)), idempotency.Fingerprint(req))
	req.Version = 7
	assert.NotEqual(t, idempotency.Fingerprint(json.RawMessage(released)), idempotency.Fingerprint(req))
}
