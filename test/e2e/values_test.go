package e2e_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/trino"
	"github.com/tablemount/tablemount/test/harness"
)

type valueCase struct{ sql, sqlType, json string }

var farYears = []valueCase{
	{"DATE '12345-01-31'", "DATE", `"+12345-01-31"`},
	{"DATE '-0044-03-15'", "DATE", `"-0044-03-15"`},
	{"TIMESTAMP '12345-01-31 01:02:03.400'", "TIMESTAMP", `"+12345-01-31 01:02:03.4"`},
	{"TIMESTAMP '-0044-03-15 01:02:03'", "TIMESTAMP", `"-0044-03-15 01:02:03"`},
	{"TIMESTAMP '12345-01-31 01:02:03 UTC'", "TIMESTAMP WITH TIME ZONE", `"+12345-01-31 01:02:03Z"`},
	{"TIMESTAMP '-12345-01-31 01:02:03 -05:00'", "TIMESTAMP WITH TIME ZONE", `"-12345-01-31 01:02:03-05:00"`},
	{"TIMESTAMP '12345-01-31 01:02:03 Europe/Paris'", "TIMESTAMP WITH TIME ZONE", `"+12345-01-31 01:02:03 Europe/Paris"`},
	{"ARRAY[CAST(ROW(TIMESTAMP '-0044-03-15 01:02:03.0') AS ROW(t TIMESTAMP(1)))]", "ARRAY(ROW(T TIMESTAMP(1)))", `[{"t":"-0044-03-15 01:02:03"}]`},
}

func TestAQueryReturnsEveryValueWhole(t *testing.T) {
	t.Parallel()
	d := harness.New(t, patientQueries)
	cases := append([]valueCase{
		{"DATE '2026-01-31'", "DATE", `"2026-01-31"`},
		{"CAST(NULL AS DATE)", "DATE", `null`},
		{"TIME '01:02:00.000'", "TIME", `"01:02:00"`},
		{"TIME '01:02:03.123456789012+05:30'", "TIME WITH TIME ZONE", `"01:02:03.123456789012+05:30"`},
		{"TIMESTAMP '2026-01-31 00:00:00.123456789012'", "TIMESTAMP", `"2026-01-31 00:00:00.123456789012"`},
		{"TIMESTAMP '2026-07-31 01:02:03.100 Europe/Paris'", "TIMESTAMP WITH TIME ZONE", `"2026-07-31 01:02:03.1+02:00"`},
		{"ARRAY[TIMESTAMP '12345-01-31 01:02:03.100']", "ARRAY(TIMESTAMP(3))", `["+12345-01-31 01:02:03.100"]`},
		{"'01:02:03.100'", "VARCHAR", `"01:02:03.100"`},
		{"MAP(ARRAY['rawType'], ARRAY['date'])", "MAP(VARCHAR(7), VARCHAR(4))", `{"rawType":"date"}`},
		{"9007199254740993", "BIGINT", `9007199254740993`},
		{"2e0", "DOUBLE", `2`},
		{"REAL '1.1'", "REAL", `1.1`},
		{"-infinity()", "DOUBLE", `"-Infinity"`},
		{"DECIMAL '1.50'", "DECIMAL(3,2)", `"1.50"`},
		{"X'00ff'", "VARBINARY", `"AP8="`},
		{"JSON '[1]'", "JSON", `"[1]"`},
		{"ARRAY[2e0, 1e21, nan(), NULL]", "ARRAY(DOUBLE)", `[2.0,1.0E21,"NaN",null]`},
		{"ARRAY[]", "ARRAY(UNKNOWN)", `[]`},
		{"MAP(ARRAY[ARRAY[1]], ARRAY[true])", "MAP(ARRAY(INTEGER), BOOLEAN)", `{"[1]":true}`},
		{"ROW(X'00', ARRAY[2e0])", "ROW(VARBINARY, ARRAY(DOUBLE))", `{"field0":"AA==","field1":[2]}`},
		{`CAST(ROW(1, 2) AS ROW("a,""b) c" int, "Zb" int))`, `ROW("A,""B) C" INTEGER, ZB INTEGER)`, `{"Zb":2,"a,\"b) c":1}`},
	}, farYears...)
	sql := "SELECT 0"
	for _, c := range cases {
		sql += ", " + c.sql
	}
	result := harness.Decode[trino.Result](d.Analyst.Do(http.MethodPost, "query", registry.QueryRequest{Connection: "warehouse", SQL: sql}), http.StatusOK)
	require.Len(t, result.Rows, 1)
	for i, c := range cases {
		assert.Equal(t, c.sqlType, result.Columns[i+1].Type, c.sql)
		assert.Equal(t, json.RawMessage(c.json), result.Rows[0][i+1], c.sql)
	}
}

func TestAnExportKeepsAFarYearOrRefusesItWithAWayOut(t *testing.T) {
	t.Parallel()
	d := harness.New(t, patientQueries)
	for _, c := range farYears {
		if c.sqlType != "TIMESTAMP WITH TIME ZONE" { // which is text in Parquet too
			problem := d.Analyst.Do(http.MethodPost, "exports", exportOf("a.parquet", "SELECT "+c.sql)).Problem(http.StatusBadRequest, "unexportable_value")
			assert.Contains(t, problem.Detail, "outside the years 0 to 9999", c.sql)
		}
	}
	for _, name := range []string{"b.csv", "c.jsonl"} {
		result := exported(t, d.Analyst, registeredExportOf(name, "SELECT DATE '-0044-03-15' ides, TIMESTAMP '12345-01-31 00:00:00.123456789012 Europe/Paris' far"))
		assert.Equal(t, []string{`["-0044-03-15","+12345-01-31 00:00:00.123456789012 Europe/Paris"]`}, d.Contents(*result.Table), name)
	}
	result := exported(t, d.Analyst, registeredExportOf("a.parquet", "SELECT CAST(TIMESTAMP '-0044-03-15 01:02:03' AS VARCHAR) ides"))
	assert.Equal(t, []string{`["-0044-03-15 01:02:03"]`}, d.Contents(*result.Table))
}
