package faults_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/api"
	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/test/harness"
)

// modelRow has a value for each column that is not NULL. All are whole or half numbers.
type modelRow map[int]float64

// model is a managed table in memory. Columns are known by position, and the first is the key.
type model struct {
	*rig
	random  *rand.Rand
	table   harness.Managed
	columns []string
	rows    []modelRow
	// past has the rows that each change left, by its id.
	past    map[string][]modelRow
	changes []string
}

// TestAManagedTableMatchesItsModel kills the service during random writes, and repeats each with its idempotency key.
func TestAManagedTableMatchesItsModel(t *testing.T) {
	t.Parallel()
	seed, steps := setting(t, "TABLEMOUNT_SEED", 1), setting(t, "TABLEMOUNT_WRITES", 12)
	m := &model{rig: newRig(t, harness.WithManagedTables), random: rand.New(rand.NewPCG(uint64(seed), 7)), past: map[string][]modelRow{}}
	m.table = m.Admin.CreateManaged(managed.CreateRequest{Name: "t", PrimaryKey: []string{"id"}, Columns: []managed.ColumnChoice{
		{Name: "id", Type: "integer"}, {Name: "c1", Type: "integer"},
	}}, "", "")
	m.columns = []string{"id", "c1"}
	for step := range steps {
		m.step(step)
	}
	m.converge()
	require.ElementsMatch(t, m.Stored("SELECT id FROM managed_changes"), m.Stored(`SELECT id FROM audit_events
		WHERE action LIKE 'managed%' AND event->>'success' = 'true' AND coalesce(event->>'detail', '') NOT LIKE 'repeat of%'`),
		"one event for each change")
	require.Empty(t, m.InEngine(m.BackingSchema))
	require.Len(t, m.Keys(m.Bucket), len(m.Stored("SELECT key FROM file_versions")))
}

func (m *model) step(n int) {
	before, columnsBefore := m.text(), slices.Clone(m.columns)
	path, body := m.choose(n)
	send := func() (harness.Answer, error) {
		request, err := http.NewRequestWithContext(m.t.Context(), http.MethodPost, m.URL()+api.Prefix+m.table.Path(path), bytes.NewReader(body))
		require.NoError(m.t, err)
		request.Header.Set("Idempotency-Key", fmt.Sprint(n))
		return m.Admin.Send(request)
	}
	struckAt := m.killAt(1+m.random.IntN(36), func() { _, _ = send() })
	m.t.Logf("%d: %s %s, killed at [%s]", n, path, body, struckAt)
	m.skipLeases()

	sweep, isRename := m.random.IntN(2) == 0, strings.HasSuffix(path, "rename")
	happened := false
	if sweep || isRename {
		m.Sweep()
		happened = slices.Equal(m.columns, m.actualColumns())
		require.True(m.t, happened || slices.Equal(columnsBefore, m.actualColumns()), "all of a schema change, or none")
		require.Contains(m.t, [][]string{before, m.text()}, m.actual(), "all of a write, or none")
	}
	if !isRename || !happened {
		answer, err := send()
		require.NoError(m.t, err)
		if entry := harness.Decode[managed.Entry](answer, http.StatusOK); !isRename {
			m.past[entry.ID], m.changes = slices.Clone(m.rows), append(m.changes, entry.ID)
		}
	}
	require.Equal(m.t, m.columns, m.actualColumns())
	require.Equal(m.t, m.text(), m.actual())
}

// choose applies a random change to the model, and returns the request for it.
func (m *model) choose(n int) (path string, body []byte) {
	var request any
	switch choice := m.random.IntN(10); {
	case choice == 0 && len(m.changes) > 0:
		id := m.changes[m.random.IntN(len(m.changes))]
		m.rows, path, request = slices.Clone(m.past[id]), "/rollback", managed.RollbackRequest{ID: id}
	case choice == 1:
		i := m.random.IntN(len(m.columns))
		path, m.columns[i] = "/columns/"+m.columns[i]+"/rename", fmt.Sprintf("r%d", n)
		request = map[string]string{"name": m.columns[i]}
	case choice == 2:
		limit := m.random.IntN(4)
		m.rows = slices.DeleteFunc(m.rows, func(row modelRow) bool { return row[0] <= float64(limit) })
		path, request = "/writes", managed.WriteRequest{Mode: record.Delete, Where: []managed.Condition{{Column: m.columns[0], Op: "le", Value: fmt.Append(nil, limit)}}}
	default:
		mode := []record.Mode{record.Append, record.Append, record.Append, record.Upsert, record.Upsert, record.Replace}[m.random.IntN(6)]
		path, request = "/writes", managed.WriteRequest{Mode: mode, Reference: m.Admin.Upload("a.csv", m.load(mode, n)).Reference}
	}
	body, err := json.Marshal(request)
	require.NoError(m.t, err)
	return path, body
}

// load makes a file that may lack columns, add one, or need a wider type.
func (m *model) load(mode record.Mode, n int) (csv string) {
	if m.random.IntN(3) == 0 {
		m.columns = append(m.columns, fmt.Sprintf("n%d", n))
	}
	present := slices.DeleteFunc(m.random.Perm(len(m.columns)), func(i int) bool { return i > 0 && i < len(m.columns)-1 && m.random.IntN(3) == 0 })
	cells := make([]string, len(present))
	for at, i := range present {
		cells[at] = m.columns[i]
	}
	csv = strings.Join(cells, ",") + "\n"
	if mode == record.Replace {
		m.rows = nil
	}
	for _, id := range m.random.Perm(8)[:2] {
		row := modelRow{}
		for at, i := range present {
			if row[i] = float64(id); i > 0 {
				row[i] = float64(n) + []float64{0, 0, 0, 0, 3e9, 0.5}[m.random.IntN(6)]
			}
			cells[at] = strings.TrimSuffix(fmt.Sprintf("%.1f", row[i]), ".0")
		}
		csv += strings.Join(cells, ",") + "\n"
		matched := false
		for i, old := range m.rows {
			if mode == record.Upsert && old[0] == row[0] {
				m.rows[i], matched = row, true
			}
		}
		if !matched {
			m.rows = append(m.rows, row)
		}
	}
	return csv
}

// text spells the model's rows without their NULLs, so that it does not depend on which columns exist.
func (m *model) text() []string {
	lines := []string{}
	for _, row := range m.rows {
		lines = append(lines, fmt.Sprint(row))
	}
	slices.Sort(lines)
	return lines
}

func (m *model) actual() []string {
	lines := []string{}
	for _, text := range m.RowsOf(m.table) {
		var cells []*json.Number
		require.NoError(m.t, json.Unmarshal([]byte(text), &cells))
		row := modelRow{}
		for i, cell := range cells {
			if cell != nil {
				row[i], _ = cell.Float64() // Unmarshal has checked it
			}
		}
		lines = append(lines, fmt.Sprint(row))
	}
	slices.Sort(lines)
	return lines
}

func (m *model) actualColumns() (names []string) {
	for _, c := range harness.Get[managed.Table](m.Admin, m.table.Path("")).Columns {
		names = append(names, c.Name)
	}
	return names
}
