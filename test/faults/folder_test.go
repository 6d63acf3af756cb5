package faults_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/trigger"
	"github.com/tablemount/tablemount/test/harness"
)

// part is a file of the modelled folder. Each of its rows has its serial, and a code that may be written as 007.
type part struct {
	key, code, extra string
	serial, rows     int
	broken           bool
}

type partRow struct {
	Serial int64  `parquet:"serial"`
	Code   string `parquet:"code"`
}

func (p part) content(t *testing.T, random *rand.Rand) (text string) {
	switch {
	case strings.HasSuffix(p.key, ".parquet"):
		text = harness.Parquet(t, slices.Repeat([]partRow{{int64(p.serial), p.code}}, p.rows))
	case strings.HasSuffix(p.key, ".jsonl"):
		code := p.code
		if code[0] == '0' {
			code = `"` + code + `"`
		}
		text = strings.Repeat(fmt.Sprintf(`{"code":%s,"serial":%d,%q:"x"}`+"\n", code, p.serial, p.extra), p.rows)
	case random.IntN(2) == 0:
		text = p.extra + ";serial;code\n" + strings.Repeat(fmt.Sprintf("x;%d;%s\n", p.serial, p.code), p.rows)
	default:
		text = "Code,serial," + p.extra + "\n" + strings.Repeat(fmt.Sprintf("%s,%d,x\n", p.code, p.serial), p.rows)
	}
	if p.broken {
		text += `"cut off`
	}
	return text
}

// folderModel is what a table that leaves bad parts out must hold.
type folderModel struct {
	stored, served map[string]part
}

func (m folderModel) settle() {
	maps.DeleteFunc(m.served, func(key string, _ part) bool { return m.stored[key].key == "" })
	for key, p := range m.stored {
		if !p.broken {
			m.served[key] = p
		}
	}
}

// rows are as readFolder gives them.
func (m folderModel) rows() []string {
	rows := []string{}
	for _, p := range m.served {
		shop, _, _ := strings.Cut(strings.TrimPrefix(p.key, "shop="), "/")
		cells := map[string]string{"serial": fmt.Sprint(p.serial), "code": p.code, "shop": shop, "_file": p.key}
		if !strings.HasSuffix(p.key, ".parquet") {
			cells[p.extra] = "x"
		}
		rows = append(rows, slices.Repeat([]string{fmt.Sprint(cells)}, p.rows)...)
	}
	slices.Sort(rows)
	return rows
}

// readFolder returns each row's cells that are not NULL, as text and by column name, so that it needs to know no column.
func (r *rig) readFolder(table registry.Table) []string {
	result, err := r.Reader.Query(r.t.Context(), "SELECT * FROM "+table.QueryTable, 1<<20, 1<<30)
	require.NoError(r.t, err)
	rows := []string{}
	for _, row := range result.Rows {
		cells := map[string]string{}
		for i, value := range row {
			if text, _ := json.Marshal(value); string(text) != "null" {
				cells[result.Columns[i].Name] = strings.Trim(string(text), `"`)
			}
		}
		rows = append(rows, fmt.Sprint(cells))
	}
	slices.Sort(rows)
	return rows
}

// mutate changes up to three keys of the folder and of the model, and returns the events.
func (r *rig) mutate(m folderModel, random *rand.Rand, serial int) (changes []harness.Change) {
	keys := []string{"shop=1/a.csv", "shop=1/b.jsonl", "shop=2/a.csv", "shop=2/c.parquet", "shop=3/d.csv", "shop=x/a.csv"}
	for _, at := range random.Perm(len(keys))[:1+random.IntN(3)] {
		key := keys[at]
		if m.stored[key].key != "" && random.IntN(3) == 0 {
			delete(m.stored, key)
			changes = append(changes, r.Undrop("f/"+key))
			continue
		}
		p := part{
			key: key, serial: serial, rows: 1 + random.IntN(3), broken: random.IntN(4) == 0,
			code: []string{"7", "12", "40", "007"}[random.IntN(4)], extra: []string{"red", "green", "blue"}[random.IntN(3)],
		}
		m.stored[key], changes = p, append(changes, r.Drop("f/"+key, p.content(r.t, random)))
	}
	return changes
}

// Each round changes the folder at random, loses some of the events, and kills the service one step later than the round before.
func TestAFolderMatchesItsModelThroughAKillAtEveryStep(t *testing.T) {
	t.Parallel()
	for seed := range uint64(setting(t, "TABLEMOUNT_FOLDER_SEEDS", 1)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, random := newRig(t, harness.WithFolders), rand.New(rand.NewPCG(seed, 16))
			first := part{key: "shop=1/a.csv", code: "7", extra: "red", rows: 1}
			m := folderModel{stored: map[string]part{first.key: first}, served: map[string]part{first.key: first}}
			r.Drop("f/"+first.key, first.content(t, random))
			folder := r.Analyst.AddParts("f/")
			table := r.Analyst.Register(folder, registry.Choices{Typed: true, Storage: report.Copy, OnBadPart: record.LeaveOut})

			for step, unstruck := 1, 0; unstruck < 2; step++ {
				before, batch, changes := m.rows(), trigger.Batch(), r.mutate(m, random, step)
				lost := len(changes) > 1 && random.IntN(3) == 0
				if lost {
					changes = changes[1:]
				}
				for _, change := range changes {
					batch.Records = append(batch.Records, change.Message)
				}
				struckAt := r.killAt(step, func() { _, _ = r.process.Follow(t.Context(), batch) })
				t.Logf("step %d: %s", step, struckAt)
				if m.settle(); struckAt == "" {
					unstruck++
				}
				if rows := r.readFolder(table); !lost {
					require.Contains(t, [][]string{before, m.rows()}, rows, "the table is never down, and never half changed")
				}

				r.converge()
				require.Equal(t, m.rows(), r.readFolder(table))
				isBad := slices.ContainsFunc(slices.Collect(maps.Values(m.stored)), func(p part) bool { return p.broken })
				require.Equal(t, isBad, r.Analyst.Table(table).Stale)
			}
			r.Sweep()
			r.RequireTidy()
			assert.ElementsMatch(t, r.Stored("SELECT jsonb_array_elements_text(set -> 'bundles') FROM backing_tables"), r.Stored("SELECT id FROM bundles"))
			r.Analyst.Do(http.MethodDelete, "tables/"+table.ID, nil).Is(http.StatusNoContent)
			r.Sweep()
			assert.Empty(t, r.Keys(r.Bucket))
			assert.Len(t, r.Keys(r.DropBucket), len(m.stored))
		})
	}
}

func TestReadersOfACopiedFolderNeverNoticeAChange(t *testing.T) {
	t.Parallel()
	d := harness.New(t, quickGrace, harness.WithFolders)
	first, _ := wholeVersion(0)
	d.Drop("f/0.csv", first)
	readThroughFollows(t, d, d.Analyst.Register(d.Analyst.AddParts("f/"), registry.Choices{}), func(n int, text string) {
		// Each version comes in two parts under new names, while the old ones go and a broken one comes and goes.
		header, rows, _ := strings.Cut(text, "\n")
		row, rest, _ := strings.Cut(rows, "\n")
		d.Drop("f/broken.csv", `"`).Deliver()
		for _, old := range d.Keys(d.DropBucket) {
			d.DeleteObject(d.DropBucket, old)
		}
		d.Drop(fmt.Sprintf("f/%d.csv", n), header+"\n"+row+"\n")
		d.Drop(fmt.Sprintf("f/more/%d.csv", n), header+"\n"+rest)
		d.Sweep()
	})
}
