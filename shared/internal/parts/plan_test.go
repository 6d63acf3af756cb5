package parts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/csv"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
)

// stockOf studies files, which are given as "key: content" with | for a line break.
func stockOf(t *testing.T, reading record.Reading, files ...string) *stock {
	s := &stock{shapes: map[record.DocumentID]*record.Shape{}, layouts: map[record.DocumentID]record.Layout{}}
	for i, file := range files {
		key, content, _ := strings.Cut(file, ": ")
		rep, err := inspect.Inspect(t.Context(), inspect.Bytes(key, []byte(strings.ReplaceAll(content, "|", "\n")+"\n")),
			report.Options{Copying: report.AlwaysCopy, Profile: true, Tidy: reading.Tidy, Overrides: reading.Options})
		require.NoError(t, err)
		require.Empty(t, rep.Problems, file)
		folders, fault := foldersOf(key, reading.Options)
		require.Nil(t, fault)
		shape, typing := record.Shape{Format: rep.Format}, report.Typing{Infer: reading.Typed, Declared: reading.ColumnTypes}
		shape.Columns, _ = inspect.Traits(rep, typing)
		if shape.Folders, _ = csv.Traits(folders.report(reading), typing); rep.Dialect != nil {
			shape.NoHeader, shape.Delimiter = &rep.Dialect.NoHeader, rep.Dialect.Delimiter
		}
		id := document(postgres.Documents{}, shape)
		s.shapes[id], s.wanted = &shape, append(s.wanted, record.StudiedPart{ID: int64(i + 1), Key: key, Size: 10, Study: record.Study{Shape: id, Rows: rep.RowCount}})
	}
	return s
}

var anyColumns = Terms{Rule: record.FollowAnyChange, MostColumns: 10}

func outcome(p *plan) string {
	var said []string
	for _, c := range p.layout[:len(p.layout)-1] {
		said = append(said, c.Name+" "+describe(c.Type, c.JSONText))
	}
	for _, held := range p.held {
		said = append(said, fmt.Sprintf("%s is %s", held.Key, held.Reason.Code))
	}
	return strings.Join(said, ", ")
}

func TestTypesWidenOverAllPartsWithoutChangingAValue(t *testing.T) {
	for want, files := range map[string][]string{
		"n BIGINT":                 {"a.csv: n|1", "b.csv: n|", `c.jsonl: {"n":null}`, `d.jsonl: {"n":2}`},
		"n DECIMAL(18,2)":          {"a.csv: n|1", "b.csv: n|1.25", "c.csv: n;m|1,5;x"},
		"n DECIMAL(38,1)":          {"a.csv: n|9223372036854775807", "b.csv: n|0.5"},
		"n DOUBLE":                 {"a.csv: n|1e3", "b.csv: n|0.5", `c.jsonl: {"n":3}`},
		"n VARCHAR":                {"a.csv: n|7", "b.csv: n|007"},
		"wide VARCHAR":             {"a.csv: wide|9007199254740993", "b.csv: wide|1e3", "c.csv: wide|1"},
		"id VARCHAR":               {`a.jsonl: {"id":9007199254740993}`, `b.jsonl: {"id":0.5}`},
		"long VARCHAR":             {"a.csv: long|12345678901234567890123456789012345.5", "b.csv: long|0.12345"},
		"d TIMESTAMP(6)":           {"a.csv: d|2026-01-01", "b.csv: d|31/01/2026 10:00"},
		"d DATE":                   {"a.csv: d|01/02/2026", "b.csv: d|01/31/2026", "c.csv: d|2026-03-04"},
		"d VARCHAR":                {"a.csv: d|01/02/2026", "b.csv: d|2026-03-04"},
		"thousands DECIMAL(18,1)":  {"a.csv: thousands;m|1.500;x", "b.csv: thousands;m|2,5;x"},
		"unproved VARCHAR":         {"a.csv: unproved;m|1.500;x", "b.csv: unproved,m|2.5,x"},
		"l ARRAY(BIGINT)":          {`a.jsonl: {"l":[]}`, `b.jsonl: {"l":[1]}`},
		"o MAP(VARCHAR, VARCHAR)":  {`a.jsonl: {"o":{}}`, `b.jsonl: {"o":null}`},
		`o ROW("a" DOUBLE)`:        {`a.jsonl: {"o":{}}`, `b.jsonl: {"o":{"a":1}}`, `c.jsonl: {"o":{"a":0.5}}`},
		"mixed JSON text":          {`a.jsonl: {"mixed":[1]}`, `b.jsonl: {"mixed":"x"}`, `c.jsonl: {"mixed":1}`},
		"k BIGINT, month VARCHAR":  {"month=01/a.csv: k|1", "month=10/a.csv: k|1"},
		"k BIGINT, day DATE":       {"day=01-02-2026/a.csv: k|1", "day=31-01-2026/a.csv: k|1", "day=" + hiveNull + "/a.csv: k|1", "a.csv: k|1"},
		"_file_in_file BIGINT":     {"a.csv: _file|1"},
		"k_in_file BIGINT, k DATE": {"k=2026-01-01/a.csv: k|1"},
	} {
		for range 2 { // in either order
			slices.Reverse(files)
			got := outcome(stockOf(t, record.Reading{Typed: true}, files...).plan(anyColumns))
			assert.Equal(t, want, strings.NewReplacer(", m VARCHAR", "").Replace(got), "%q", files)
		}
	}
}

func TestTidyValuesJoinAsTheyDoInOneFile(t *testing.T) {
	for want, files := range map[string][]string{
		"n BIGINT":   {"a.csv: n|$5", "b.csv: n|6", "c.csv: n|NA"},
		"n VARCHAR":  {"a.csv: n|$5", "b.csv: n|€5"},
		"p VARCHAR":  {"a.csv: p|5%", "b.csv: p|6"},
		"ok BOOLEAN": {"a.csv: ok|Y|N", "b.csv: ok|N"},
	} {
		assert.Equal(t, want, outcome(stockOf(t, record.Reading{Typed: true, Tidy: true}, files...).plan(anyColumns)), "%q", files)
	}
}

func TestThePartsThatContradictTheRestAreAtFault(t *testing.T) {
	for want, files := range map[string][]string{
		"d DATE, a.csv is date_order_differs":            {"a.csv: d|01/31/2026", "b.csv: d|31/01/2026", "c.csv: d|30/01/2026"},
		"n DECIMAL(18,1), c.csv is decimal_mark_differs": {"a.csv: n|1.5", "b.csv: n|\"2,5\"", "c.csv: n|1.500"},
		"a BIGINT, b BIGINT, c.csv is header_differs":    {"a.csv: a,b|1,2", "b.csv: a,b|1,2", "c.csv: 1,2|3,4|5,6"},
		"n BIGINT, b.jsonl is incompatible_types":        {"a.csv: n|1", `b.jsonl: {"n":[1]}`},
		"n BIGINT, b.csv is too_many_columns":            {"a.csv: n|1", "b.csv: a,b,c,d,e,f,g,h,i,j|1,1,1,1,1,1,1,1,1,1"},
		"n ARRAY(BIGINT), c.csv is incompatible_types":   {`a.jsonl: {"n":[1]}`, `b.jsonl: {"n":[1]}`, "c.csv: n,other|1,2"},
	} {
		assert.Equal(t, want, outcome(stockOf(t, record.Reading{Typed: true}, files...).plan(anyColumns)))
	}
	declared := record.Reading{ColumnTypes: map[string]report.Type{"D": report.Date}}
	assert.Equal(t, "d DATE", outcome(stockOf(t, declared, "a.csv: d|01/02/2026", "b.csv: d|31/01/2026").plan(anyColumns)))
	assert.Equal(t, "d DATE, a.csv is type_mismatch", outcome(stockOf(t, declared, "a.csv: d|01/02/2026", "b.csv: d|2026-01-31").plan(anyColumns)))
}

func TestWhatATableHasSettledOrFixedStays(t *testing.T) {
	typed := record.Reading{Typed: true}
	first := stockOf(t, typed, "a.csv: d,n|31/01/2026,1.5").plan(anyColumns)
	for _, c := range []struct {
		rule       record.SchemaRule
		file, want string
	}{
		{record.FollowAnyChange, "b.csv: d|01/02/2026", "d DATE"},
		{record.FollowAnyChange, "b.csv: d|01/31/2026", "d DATE, n DECIMAL(18,1), b.csv is date_order_differs"},
		{record.AdditiveOnly, "b.csv: n,more|2,x", "d DATE, n DECIMAL(18,1), more VARCHAR"},
		{record.AdditiveOnly, "b.csv: n|2.25", "d DATE, n DECIMAL(18,1), b.csv is schema_change"},
		{record.Frozen, "b.csv: n|2", "d DATE, n DECIMAL(18,1)"},
		{record.Frozen, "x=1/b.csv: n|2", "d DATE, n DECIMAL(18,1), x=1/b.csv is schema_change"},
	} {
		terms := Terms{Rule: c.rule, MostColumns: 10, Served: record.ServedSet{Layout: first.layout}, Settled: record.Settled{Notations: map[string]report.Notation{"d": report.DayFirst}}}
		assert.Equal(t, c.want, outcome(stockOf(t, typed, c.file).plan(terms)), c.file)
	}
}

func TestNoPartChangesTheNumbersOfAnother(t *testing.T) {
	const point, comma = "a.csv: m,n|x,1.250", "b.csv: m;n|x;2,5"
	for _, c := range []struct {
		files  []string
		served bool // the first is
		mark   report.Notation
		held   string
	}{
		{[]string{point, comma}, false, report.DecimalPoint, ""},
		{[]string{point, comma}, true, report.DecimalPoint, ""},
		{[]string{point, `b.csv: m,n|x,"2,5"`}, false, report.DecimalComma, ""},
		{[]string{point, `b.csv: m,n|x,"2,5"`}, true, report.DecimalPoint, "b.csv"},
		{[]string{point, comma, "c.csv: m;n|x;3.500"}, true, report.DecimalPoint, "c.csv"},
	} {
		s, terms := stockOf(t, record.Reading{Typed: true}, c.files...), anyColumns
		if c.served {
			s.bundles, terms.Served.Bundles = []record.Bundle{{ID: "b", Parts: []int64{1}}}, []string{"b"}
		}
		for range 2 { // and the same once that is published
			p := s.plan(terms)
			var held []string
			for _, h := range p.held {
				held = append(held, h.Key)
			}
			assert.Equal(t, []string{string(c.mark), c.held}, []string{string(cmp.Or(p.layout[1].Notation, report.DecimalPoint)), strings.Join(held, " ")}, "%+v", c)
			terms.Served.Layout, terms.Settled.Notations = p.layout, map[string]report.Notation{"n": p.layout[1].Notation}
		}
	}
}

func TestAPartThatIsGoneIsTakenFromThePackThatKeptItsTypes(t *testing.T) {
	s := stockOf(t, record.Reading{Typed: true}, "a.csv: n|1")
	s.wanted[0].Gone = true
	for i, stored := range []report.Type{report.Varchar, report.Bigint, report.Varchar} {
		id := record.DocumentID(i + 1)
		s.layouts[id] = record.Layout{{Source: "n", Type: stored}}
		s.bundles = append(s.bundles, record.Bundle{ID: fmt.Sprint(i), Parts: []int64{1}, Layout: id, Content: &record.BundleContent{}})
	}
	assert.Equal(t, "n BIGINT", outcome(s.plan(anyColumns)))
}

func TestABadPartKeepsOnlyRowsThatCameBeforeIt(t *testing.T) {
	for bad, kept := range map[int]int{0: 0, 1: 1} {
		s := stockOf(t, record.Reading{}, "a.csv: n|1", "a.csv: n|2")
		s.wanted, s.earlier = s.wanted[bad:bad+1], s.wanted[1-bad:2-bad]
		s.wanted[0].Problem = badPart("half_written", "", "")
		s.bundles = []record.Bundle{{Parts: []int64{s.earlier[0].ID}, Content: &record.BundleContent{}}}
		assert.Len(t, s.plan(anyColumns).members, kept)
	}
}

func TestAFollowWritesLittleAndLeavesFewBundles(t *testing.T) {
	const follows = 2500
	one := stockOf(t, record.Reading{Typed: true}, "a.csv: n|1")
	s, terms, written := &stock{shapes: one.shapes, layouts: one.layouts}, anyColumns, 0
	for n := range int64(follows) {
		s.wanted = append(s.wanted, record.StudiedPart{ID: n + 1, Key: fmt.Sprintf("%05d.csv", n), Study: one.wanted[0].Study})
		if n%5 != 4 {
			continue
		}
		p := s.plan(terms)
		id := document(postgres.Documents{}, p.layout)
		kept, added := p.arrange(id)
		for i := range added {
			added[i].Content, written = &record.BundleContent{}, written+len(added[i].Parts)
		}
		s.layouts[id], s.bundles, terms.Served.Bundles = p.layout, slices.Concat(kept, added), nil
		placed := map[int64]int{}
		for _, b := range s.bundles {
			terms.Served.Bundles = append(terms.Served.Bundles, b.ID)
			for _, part := range b.Parts {
				placed[part]++
			}
		}
		require.Equal(t, slices.Repeat([]int{1}, len(s.wanted)), slices.Collect(maps.Values(placed)), "each part is in one bundle")
		require.LessOrEqual(t, len(s.bundles), 2*len(s.wanted)/bundleParts+mostSmall)
	}
	assert.Less(t, written, 10*follows)
}

func TestRowsAreReadAgainOnlyWhenTheirPackCannotGiveThem(t *testing.T) {
	shape := &record.Shape{Columns: []report.Trait{{Name: "n", Fit: report.Fit{Type: report.Bigint}}}}
	as := func(t report.Type) map[columnKey]record.SetColumn {
		return byKey(record.Layout{{Source: "n", Type: t}})
	}
	for change, want := range map[[2]report.Type]upkeep{
		{"INTEGER", "BIGINT"}: leave, {"DECIMAL(18,2)", "DECIMAL(38,2)"}: leave, {`ROW("a" REAL)`, `ROW("b" DATE, "a" DOUBLE)`}: leave,
		{"BIGINT", "DECIMAL(18,2)"}: carry, {"DECIMAL(18,2)", "BIGINT"}: carry, {"DATE", "TIMESTAMP(6)"}: carry,
		{"BIGINT", "VARCHAR"}: reread, {"VARCHAR", "BIGINT"}: reread, {"BIGINT", "DOUBLE"}: reread, {`ROW("a" REAL, "b" DATE)`, `ROW("a" REAL)`}: reread,
	} {
		assert.Equal(t, want, upkeepOf(shape, as(change[0]), as(change[1])), "%s", change)
	}
}
