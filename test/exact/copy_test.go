package exact_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
	"github.com/tablemount/tablemount/test/harness"
)

var storages = []report.Storage{report.InPlace, report.Copy}

func acceptedForCopy(t *testing.T, name string, data []byte, previous ...report.Column) *report.Report {
	t.Helper()
	rep, err := inspect.Inspect(t.Context(), inspect.Bytes(name, data), report.Options{Copying: report.AlwaysCopy})
	require.NoError(t, err)
	rep = inspect.Declare(rep, report.Typing{Previous: previous})
	require.Empty(t, rep.Problems)
	return &rep
}

func publishCopy(t *testing.T, e *harness.Engine, name string, data []byte, previous ...report.Column) string {
	t.Helper()
	view, err := e.Publish(t, "rows.parquet", data, acceptedForCopy(t, name, data, previous...))
	require.NoError(t, err, "%q", data[:min(len(data), 2000)])
	return view.SQL()
}

func TestACopyReadsParquetThatTheEngineCannot(t *testing.T) {
	t.Parallel()
	type inner struct {
		Count uint64   `parquet:"count"`
		ID    [16]byte `parquet:"id,uuid"`
	}
	type awkward struct {
		Packed []string `parquet:"Packed,brotli,list"`
		Clock  int64    `parquet:"clock,optional,time(microsecond)"`
		Digest [2]byte  `parquet:"digest"`
		Inner  *inner   `parquet:"inner"`
		Split  float64  `parquet:"split,split"`
	}
	e := harness.NewEngine(t)
	data := parquetRecords(t, []awkward{{[]string{"a", ""}, 48_600_000_001, [2]byte{255}, &inner{1 << 63, [16]byte{15: 1}}, 2.5}, {}}, parquet.MaxRowsPerRowGroup(1))
	assert.ElementsMatch(t, []string{
		`[["a",""],"time(6)","13:30:00.000001","/wA=",{"count":"9223372036854775808","id":"00000000-0000-0000-0000-000000000001"},2.5]`,
		`[[],"time(6)",null,"AAA=",null,0]`,
	}, e.Rows(t, `SELECT packed, typeof(clock), CAST(clock AS varchar), digest, "inner", split FROM `+publishCopy(t, e, "f.parquet", data)))

	data = parquetColumns(t, parquet.Group{"id": parquet.Int(64), "nothing": parquet.Optional(parquet.Leaf(parquet.NullType))}, map[string]parquet.Value{"id": parquet.Int64Value(7)})
	inPlace, err := inspect.Inspect(t.Context(), inspect.Bytes("f.parquet", data), report.Options{Copying: report.CopyIfOnlyWay})
	require.NoError(t, err)
	assert.ErrorContains(t, inPlace.Refusal(), report.OfferCopy)
	assert.Equal(t, []string{"[7,null]"}, e.Rows(t, "SELECT * FROM "+publishCopy(t, e, "f.parquet", data)))
}

func TestFiltersFindEveryRowOfACopyWhoseFirstValuesRepeat(t *testing.T) {
	t.Parallel()
	const first, later = 40_000, 300_000
	long := strings.Repeat("z", 200)
	data := []byte("k,n\n" + strings.Repeat("a,1\nb,\n", first/2))
	for n := range later {
		data = fmt.Appendf(data, "%s%d,%d\n", long, n, -n)
	}
	e := harness.NewEngine(t)
	view := publishCSV(t, e, string(data), readReport(t, data, report.Options{Profile: true, Copying: report.AlwaysCopy}, report.Typing{Infer: true}))
	for condition, want := range map[string]int{
		"k = 'a'": first / 2, "n IS NULL": first / 2, "k > 'b'": later, "k = '" + long + "299999'": 1, "n = -150000": 1, "k IN ('c', 'b') AND n = 1": 0,
	} {
		assert.Equal(t, []string{fmt.Sprintf("[%d]", want)}, e.Rows(t, "SELECT count(*) FROM "+view+" WHERE "+condition), condition)
	}
}

func TestACopyWithoutRowsKeepsTheTablesColumns(t *testing.T) {
	t.Parallel()
	e := harness.NewEngine(t)
	previous := []report.Column{{Name: "id", Type: "UUID"}, {Name: "n", Type: report.Bigint}, {Name: "r", Type: `ROW("a b" BIGINT)`}}
	for name, data := range map[string][]byte{"f.csv": nil, "f.jsonl": []byte("\n"), "f.parquet": parquetRecords(t, []struct{}{})} {
		assert.Empty(t, e.Rows(t, `SELECT id, n + r."a b" FROM `+publishCopy(t, e, name, data, previous...)), name)
	}
}

func TestACopyWithTheMostColumnsRegisters(t *testing.T) {
	t.Parallel()
	var header, row []string
	for i := range report.DefaultLimits().Columns {
		header, row = append(header, fmt.Sprint("h", i)), append(row, fmt.Sprint(i))
	}
	e, data := harness.NewEngine(t), []byte(strings.Join(header, ",")+"\n"+strings.Join(row, ","))
	assert.Equal(t, []string{`["0","4095"]`}, e.Rows(t, "SELECT h0, h4095 FROM "+publishCopy(t, e, "f.csv", data)))
}

func TestACopyThatDiffersFromItsReportFailsVerification(t *testing.T) {
	t.Parallel()
	e := harness.NewEngine(t)
	e.CreateSchemas(t)
	rep := acceptedForCopy(t, "f.jsonl", []byte(`{"a":1,"b":2}`))
	whole := harness.Served(t, nil, rep)
	for name, stored := range map[string][]byte{
		"a value is lost": harness.Served(t, nil, acceptedForCopy(t, "f.jsonl", []byte(`{"a":null,"b":2}`), rep.Columns...)),
		"a row too many":  harness.Served(t, nil, acceptedForCopy(t, "f.jsonl", []byte(`{"a":1,"b":2}{}`))),
		"torn pages":      append(append([]byte("PAR1"), bytes.Repeat([]byte{0xff}, 20)...), whole[24:]...),
	} {
		id := harness.UniqueName()
		plan := trino.NewPlan(rep, e.Put(t, id+"/rows.parquet", stored), e.Backing(id))
		require.NoError(t, e.Registrar.Exec(t.Context(), plan.CreateTable))
		assert.NotNil(t, refusal.In(e.Registrar.Verify(t.Context(), plan)), name)
	}
}
