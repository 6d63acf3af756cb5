package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/export"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

// patientQueries keeps a query or an export within its call however busy the machine is.
func patientQueries(d *harness.Deployment) { d.Config.Timing.QueryTimeout = 5 * time.Minute }

// hastyExports sends every export to the worker.
func hastyExports(d *harness.Deployment) { d.Config.Timing.QueryTimeout = time.Nanosecond }

func exportOf(name, sql string) export.Request {
	return export.Request{Connection: "warehouse", SQL: sql, Name: name}
}

func registeredExportOf(name, sql string) export.Request {
	req := exportOf(name, sql)
	req.Register = &registry.Request{Connection: "scratch"}
	return req
}

// exported requires an export to succeed, within its call or after it.
func exported(t *testing.T, c *harness.Client, req export.Request) export.Result {
	t.Helper()
	answer := c.Do(http.MethodPost, "exports", req)
	if answer.Status == http.StatusAccepted {
		return resultOf[export.Result](t, accepted(t, c, answer))
	}
	return harness.Decode[export.Result](answer, http.StatusCreated)
}

// manyRows selects n from 1 to thousands*1000.
func manyRows(thousands int) string {
	return fmt.Sprintf("(SELECT a * 1000 + b AS n FROM UNNEST(sequence(0, %d)) x(a) CROSS JOIN UNNEST(sequence(1, 1000)) y(b))", thousands-1)
}

func TestAParquetExportComesBackWithItsTypesAndValues(t *testing.T) {
	t.Parallel()
	d := harness.New(t, patientQueries)
	columns := []struct{ name, sqlType, low, high string }{
		{"z", "BOOLEAN", "false", "true"},
		{"i8", "TINYINT", "-128", "127"},
		{"i16", "SMALLINT", "-32768", "32767"},
		{"i32", "INTEGER", "-2147483648", "2147483647"},
		{"i64", "BIGINT", "-9223372036854775808", "9007199254740993"},
		{"f32", "REAL", "-infinity()", "1.1"},
		{"f64", "DOUBLE", "4.9e-324", "nan()"},
		{"d9", "DECIMAL(9,8)", "'-0.00000001'", "0"},
		{"d18", "DECIMAL(18,2)", "'-9999999999999999.99'", "1.5"},
		{"d38", "DECIMAL(38,10)", "'-9999999999999999999999999999.9999999999'", "'0.0000000001'"},
		{"unit price (€)", "VARCHAR", "''", `U&'a\000D\000Ab\0000 "\+01F600'`},
		{"bytes", "VARBINARY", "X''", "X'00ff'"},
		{"day", "DATE", "'0001-01-01'", "'9999-12-31'"},
		{"at", "TIMESTAMP(6)", "'1969-12-31 23:59:59.999999'", "'9999-12-31 00:00:00.000001'"},
		{"id", "UUID", "'00000000-0000-0000-0000-000000000001'", "'f2151fd2-7586-11e9-8f9e-2a86e4085a59'"},
		{"lists", "ARRAY(ARRAY(DECIMAL(20,9)))", "ARRAY[]", "ARRAY[ARRAY[0.000000001, NULL], NULL, ARRAY[], ARRAY[-3]]"},
		{"counts", "MAP(VARCHAR, ARRAY(BIGINT))", "MAP()", "MAP(ARRAY['A', 'a', ''], ARRAY[ARRAY[9007199254740993, 2], NULL, ARRAY[]])"},
		{"keyed", "MAP(DATE, MAP(VARBINARY, DOUBLE))", "MAP()", "MAP(ARRAY[DATE '2026-01-31'], ARRAY[MAP(ARRAY[X'00ff'], ARRAY[infinity()])])"},
		{"deep", `ROW("z" DATE, "a b" ARRAY(ROW("t" TIMESTAMP(6), "b" VARBINARY)))`, "ROW(NULL, NULL)",
			"ROW(DATE '2026-01-31', ARRAY[NULL, ROW(TIMESTAMP '2026-01-31 01:02:03.4', X'01'), ROW(NULL, NULL)])"},
	}
	var names, low, high, nulls []string
	var want []registry.TableColumn
	for _, c := range columns {
		cast := func(value string) string { return "CAST(" + value + " AS " + c.sqlType + ")" }
		names, low, high, nulls = append(names, `"`+c.name+`"`), append(low, cast(c.low)), append(high, cast(c.high)), append(nulls, cast("NULL"))
		want = append(want, registry.TableColumn{Name: c.name, Type: report.Type(c.sqlType)})
	}
	sql := fmt.Sprintf("SELECT * FROM (VALUES (%s), (%s), (%s)) t(%s)",
		strings.Join(low, ", "), strings.Join(nulls, ", "), strings.Join(high, ", "), strings.Join(names, ", "))

	result := exported(t, d.Analyst, registeredExportOf("all.parquet", sql+";"))
	assert.Empty(t, result.Notes)
	assert.EqualValues(t, 3, result.RowCount)
	assert.Equal(t, want, result.Table.Columns)
	assert.ElementsMatch(t, d.Rows(t, sql), d.Contents(*result.Table))
	// The engine skips by the file's statistics, so wrong ones would lose these rows.
	for _, filter := range []string{"d38 < 0 AND d18 < 0 AND d9 < 0 AND i8 < 0 AND f64 > 0 AND f32 < 0", `d38 > 0 AND f64 <> 4.9e-324 AND "unit price (€)" > 'a'`} {
		assert.Len(t, d.Rows(t, "SELECT 1 FROM "+result.Table.QueryTable+" WHERE "+filter), 1, filter)
	}

	empty := exported(t, d.Analyst, registeredExportOf("none.parquet", sql+" WHERE false"))
	assert.Equal(t, want, empty.Table.Columns)
	assert.Empty(t, d.Contents(*empty.Table))
}

func TestWhatAFormatCannotKeepIsSaid(t *testing.T) {
	t.Parallel()
	d := harness.New(t, patientQueries)
	for name, c := range map[string]struct {
		sql         string
		columns     []string
		rows, notes []string
	}{
		"text.parquet": {
			`SELECT TIMESTAMP '2026-01-31 01:02:03.123456789' a, TIMESTAMP '2026-01-31 01:02:03.100 Europe/Paris' b, TIME '01:02:03-05:00' c,
				INTERVAL '1' DAY d, ARRAY[UUID 'f2151fd2-7586-11e9-8f9e-2a86e4085a59'] e, NULL f`,
			[]string{"a", "b", "c", "d", "e", "f"},
			[]string{`["2026-01-31 01:02:03.123456789","2026-01-31 01:02:03.100 Europe/Paris","01:02:03-05:00","1 00:00:00.000",["f2151fd2-7586-11e9-8f9e-2a86e4085a59"],null]`},
			[]string{`"a", "b", "c", "d", "e", so those are text`},
		},
		"names.parquet": {
			`SELECT 1 id, 2 "ID", 3 id_2, 4, 5 "a,b", 6 "$path", CAST(ROW(1, 2) AS ROW("x-y" INT, "x""y" INT)) r, ROW(1, INTERVAL '1' YEAR) s`,
			[]string{"id", "id_3", "id_2", "column_4", "a b", "path", "r", "s"},
			[]string{`[1,2,3,4,5,6,{"x_y":1,"x_y_2":2},{"field_1":1,"field_2":"1-0"}]`},
			[]string{`"ID" to "ID_3", "_col3" to "column_4"`, `"s", so those are text`},
		},
		"exact.jsonl": {
			`SELECT 9007199254740993 n, 2e0 n, U&'a\000Ab\2028"' s, CAST(NULL AS VARCHAR) z, DECIMAL '0.10' d, TIMESTAMP '2026-01-31 00:00:00.120' t,
				nan() f, CAST(ROW(ARRAY[1, NULL]) AS ROW(l ARRAY(INT))) r, MAP(ARRAY['k-1'], ARRAY[true]) m, 1e300`,
			[]string{"n", "n_2", "s", "z", "d", "t", "f", "r", "m", "column_10"},
			[]string{`[9007199254740993,2,"a\nb\u2028\"",null,"0.10","2026-01-31 00:00:00.120","NaN",{"l":[1,null]},{"k-1":true},1e+300]`},
			[]string{`"n" to "n_2"`, `"d", "t", so they are strings`, `those in "f"`, `A MAP in "m"`},
		},
		"odd.csv": {
			`SELECT * FROM (VALUES (' a;b;c ', 'say "hi", \', ARRAY[1.50]), ('''x''', '12" pipe', NULL), (NULL, '', NULL)) t("1", "2", "3")`,
			[]string{"1", "2", "3"},
			[]string{`[" a;b;c ","say \"hi\", \\","[\"1.50\"]"]`, `["'x'","12\" pipe",""]`},
			[]string{`the values of "3" are text`, `A NULL in "1", "3"`, "1 row of only blank cells"},
		},
	} {
		result := exported(t, d.Analyst, registeredExportOf(name, c.sql))
		assert.Equal(t, c.columns, columnNames(*result.Table), name)
		assert.Equal(t, c.rows, d.Contents(*result.Table), name)
		require.Len(t, result.Notes, len(c.notes), "%s: %q", name, result.Notes)
		for i, note := range c.notes {
			assert.Contains(t, result.Notes[i], note, name)
		}
	}
}

func TestAFailedExportLeavesNothing(t *testing.T) {
	t.Parallel()
	d := harness.New(t, patientQueries, func(d *harness.Deployment) {
		d.Config.Limits.UploadBytes = 1 << 20
		d.Config.Connections[2].PersonaReaders = map[string]config.Identity{"finance": {User: "finance"}}
	})
	readOnly, conflicting := registeredExportOf("a.csv", "SELECT 1"), exportOf("a.csv", "SELECT 1")
	readOnly.Register.Connection, conflicting.Format = "warehouse", report.Parquet
	for code, requests := range map[refusal.Code][]export.Request{
		"invalid_request": {
			exportOf("a", "SELECT 1"), exportOf("a.csv", ";"), exportOf("a/b.csv", "SELECT 1"), conflicting, registeredExportOf("_a.csv", "SELECT 1"),
		},
		"connection_read_only": {readOnly},
		"query_denied":         {exportOf("a.csv", "DELETE FROM stores")},
		"query_failed":         {exportOf("a.csv", "SELEC 1"), exportOf("late.csv", "SELECT 1 / (100000 - n) FROM "+manyRows(100))},
		"export_too_large":     {exportOf("a.jsonl", "SELECT n FROM "+manyRows(200))},
		"unexportable_value": {
			exportOf("a.csv", "SELECT MAP(ARRAY[ARRAY[1]], ARRAY[1])"), exportOf("a.parquet", "SELECT ARRAY[DATE '12026-01-31']"),
		},
	} {
		for _, req := range requests {
			assert.Contains(t, string(d.Analyst.Do(http.MethodPost, "exports", req).Body), `"code":"`+string(code)+`"`, "%+v", req)
		}
	}
	// The stack's rules give the persona's own reader nothing, which shows that it is the one in use.
	d.Outsider.Do(http.MethodPost, "exports", exportOf("a.csv", "SELECT * FROM stores")).Problem(http.StatusForbidden, "query_denied")
	assert.Empty(t, d.Stored("SELECT id FROM files"))
	assert.Empty(t, d.Keys(d.Bucket))
}

func TestAnExportThatCannotBeRegisteredSaysThatItWasSaved(t *testing.T) {
	t.Parallel()
	d := harness.New(t, hastyExports)
	req := registeredExportOf("notes", `SELECT 1 id, U&'a\000Ab' note`)
	req.Format = report.CSV
	problem := accepted(t, d.Analyst, d.Analyst.Do(http.MethodPost, "exports", req)).Problem
	require.NotNil(t, problem)
	assert.Equal(t, refusal.Code("line_break_in_cell"), problem.Code)
	assert.Regexp(t, `^Saved 1 row as notes.csv .* Parquet and JSON lines keep them. It was not registered: `, problem.Detail)

	asset := harness.File{Description: harness.Get[files.Listing](d.Analyst, "portal/assets").Files[0]}
	assert.Equal(t, asset.Reference, problem.Saved)
	assert.Equal(t, "id,note\n1,\"a\nb\"\n", string(d.Analyst.Do(http.MethodGet, asset.Path("content"), nil).Body))
	assert.Equal(t, "Exported from warehouse: "+req.SQL, d.Analyst.Versions(asset)[0].ChangeSummary)
}

func TestALongExportGoesOnInTheWorkerWithEveryRow(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t, hastyExports)
	answer := d.Analyst.Do(http.MethodPost, "exports", registeredExportOf("many.parquet",
		"SELECT n, ARRAY[n, NULL] pair, lpad(CAST(n AS VARCHAR), 700, '.') wide FROM "+manyRows(50)))
	result := resultOf[export.Result](t, accepted(t, d.Analyst, answer))
	assert.EqualValues(t, 50_000, result.RowCount)
	assert.Equal(t, []string{"[50000,1250025000]"},
		d.Rows(t, "SELECT count(DISTINCT wide), sum(pair[1]) FROM "+result.Table.QueryTable+" WHERE n = pair[1] AND pair[2] IS NULL"))
	assert.Len(t, d.Keys(d.Bucket), 1)
}

func TestAnExportThatRunsAgainHasTheEffectOfOnce(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	reg, caller := d.App().Registry, d.Analyst.Caller
	job, err := export.Prepare(t.Context(), reg, caller, registeredExportOf("once.jsonl", "SELECT uuid() AS never_the_same"))
	require.NoError(t, err)

	d.Storage.Fail("PUT")
	_, err = job.Run(t.Context(), reg, caller)
	require.Equal(t, refusal.StageWriteFile, refusal.StageOf(err))
	assert.Empty(t, harness.Get[files.Listing](d.Analyst, "portal/assets").Files)

	d.Storage.Clear()
	d.Trino.Fail("CREATE TABLE")
	_, err = job.Run(t.Context(), reg, caller)
	require.Error(t, err)
	assert.Equal(t, record.Reference(record.Asset, job.Asset.FileID), refusal.ProblemOf(err).Saved)

	sent := d.Trino.Record()
	first, err := job.Run(t.Context(), reg, caller)
	require.NoError(t, err)
	second, err := job.Run(t.Context(), reg, caller)
	require.NoError(t, err)
	assert.Zero(t, sent("uuid()"))
	assert.Equal(t, first, second)
	assert.True(t, first.RowCount == 1 && first.File.Version == 1 && len(first.Notes) == 1, "%+v", first)
	assert.Len(t, d.Keys(d.Bucket), 1)
}
