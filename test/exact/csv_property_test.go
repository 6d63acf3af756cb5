package exact_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/trino"
	"github.com/tablemount/tablemount/test/harness"
)

func csvSetting(t *testing.T, name string, otherwise uint64) uint64 {
	text := os.Getenv(name)
	if text == "" {
		return otherwise
	}
	value, err := strconv.ParseUint(text, 10, 64)
	require.NoError(t, err, name)
	return value
}

// TestCSVProperty sends generated files through the engine. Each must return the cells that
// were generated, as it is or once repaired, and as a copy. A file that is refused for its quotes must not.
func TestCSVProperty(t *testing.T) {
	t.Parallel()
	files, seed := csvSetting(t, "TABLEMOUNT_PROPERTY_FILES", 300), csvSetting(t, "TABLEMOUNT_SEED", 1)
	b := &csvBatch{engine: harness.NewEngine(t), tables: map[string]trino.Name{}}
	b.engine.CreateSchemas(t)
	outcomes := map[string]int{}
	for index := range files {
		file := generateCSV(seed, index)
		outcomes[b.judge(t, file, fmt.Sprintf("seed %d, file %d: %q", seed, index, file.data))]++
		if len(b.trials) >= 3000 {
			b.run(t)
		}
	}
	b.run(t)
	t.Logf("seed %d: %v", seed, outcomes)
}

// csvBatch reads all the files that have the same plan, but for its path, in one scan.
type csvBatch struct {
	engine *harness.Engine
	tables map[string]trino.Name
	trials []csvTrial
}

type csvTrial struct {
	label, uri string
	query      string // the view's, with the path first and a placeholder for the files
	want       []string
	misread    bool
}

func (b *csvBatch) judge(t *testing.T, file awkwardFile, label string) (outcome string) {
	opts := report.Options{Overrides: file.overrides}
	rep, err := inspect.Inspect(t.Context(), inspect.Bytes("f.csv", file.data), opts)
	require.NoError(t, err, label)
	refused, forCopy := rep.Refusal(), readReport(t, file.data, report.Options{Overrides: file.overrides, Copying: report.AlwaysCopy}, report.Typing{})
	if file.faultLine > 0 {
		assert.NotEmpty(t, forCopy.Problems, label)
		require.NotNil(t, refused, label)
		assert.False(t, refused.Repairable, label)
		assert.Equal(t, file.faultLine, refused.Line, label)
		return "refused"
	}
	require.Empty(t, forCopy.Problems, label)
	assert.Equal(t, refused != nil, forCopy.OnlyAsCopy, label)
	b.add(t, awkwardFile{width: file.width, rows: file.copied}, file.data, forCopy, csvTrial{label: "copied " + label})
	if refused == nil {
		assert.False(t, file.needsRepair, label)
		b.add(t, file, file.data, &rep, csvTrial{label: label})
		return "accepted"
	}
	require.True(t, refused.Repairable, "%s\n%s", label, refused)
	if !file.needsRepair {
		require.True(t, file.oddQuotes, "%s\n%s", label, refused)
		b.add(t, file, file.data, &rep, csvTrial{label: label, misread: true})
	}

	var repaired bytes.Buffer
	_, err = inspect.Repair(t.Context(), &repaired, inspect.Bytes("f.csv", file.data), opts)
	require.NoError(t, err, label)
	rep, err = inspect.Inspect(t.Context(), inspect.Bytes("f.csv", repaired.Bytes()), opts)
	require.NoError(t, err, label)
	require.Empty(t, rep.Problems, label)
	b.add(t, file, repaired.Bytes(), &rep, csvTrial{label: "repaired " + label})
	return "repaired"
}

func (b *csvBatch) add(t *testing.T, file awkwardFile, data []byte, rep *report.Report, trial csvTrial) {
	require.Len(t, rep.Columns, file.width, trial.label)
	var cellBytes int
	for _, row := range file.rows {
		trial.want = append(trial.want, rowText(t, row))
		for _, cell := range row {
			if cell != nil {
				cellBytes += len(*cell)
			}
		}
	}
	assert.EqualValues(t, len(file.rows), rep.RowCount, trial.label)
	if !file.tidy {
		assert.EqualValues(t, cellBytes, rep.CellBytes, trial.label)
	}

	declaration := trino.NewPlan(rep, "s3://bucket/", trino.Name{}).CreateTable
	backing, exists := b.tables[declaration]
	if !exists {
		backing = b.engine.Backing(harness.UniqueName())
		b.tables[declaration] = backing
	}
	trial.uri = b.engine.Put(t, backing.Table+"/"+harness.UniqueName()+".csv", harness.Served(t, data, rep))
	plan := trino.NewPlan(rep, trial.uri, backing)
	if !exists {
		require.NoError(t, b.engine.Registrar.Exec(t.Context(), plan.CreateTable))
	}
	columns := strings.Join([]string{"a", "b", "c", "d"}[:file.width], ", ")
	texts := "CAST(" + strings.ReplaceAll(columns, ", ", " AS varchar), CAST(") + " AS varchar)"
	view := strings.NewReplacer("SELECT ", `SELECT "$path", `, "= "+trino.Literal(trial.uri), "IN (:files)").Replace(plan.Select)
	trial.query = fmt.Sprintf("SELECT uri, ARRAY[%s] FROM (%s) AS t(uri, %s)", texts, view, columns)
	b.trials = append(b.trials, trial)
}

func rowText(t *testing.T, row []*string) string {
	text, err := json.Marshal(row)
	require.NoError(t, err)
	return string(text)
}

func (b *csvBatch) run(t *testing.T) {
	got := b.rowsByFile(t)
	for _, trial := range b.trials {
		rows := got[trial.uri]
		slices.Sort(rows)
		slices.Sort(trial.want)
		if trial.misread {
			assert.NotEqual(t, trial.want, rows, "refused, yet the engine reads it exactly: %s", trial.label)
		} else {
			assert.Equal(t, trial.want, rows, trial.label)
		}
	}
	b.trials = nil
}

func (b *csvBatch) rowsByFile(t *testing.T) map[string][]string {
	files := map[string][]string{}
	for _, trial := range b.trials {
		files[trial.query] = append(files[trial.query], trino.Literal(trial.uri))
	}
	var scans []string
	for query, uris := range files {
		scans = append(scans, strings.Replace(query, ":files", strings.Join(uris, ", "), 1))
	}
	got := map[string][]string{}
	for some := range slices.Chunk(scans, 10) {
		rows, err := harness.QueryRows(t.Context(), b.engine.Registrar, strings.Join(some, " UNION ALL "))
		require.NoError(t, err)
		for _, row := range rows {
			var uri string
			var cells []*string
			require.NoError(t, json.Unmarshal([]byte(row), &[]any{&uri, &cells}))
			got[uri] = append(got[uri], rowText(t, cells))
		}
	}
	return got
}
