package faults_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

// wholeVersion has its number in every row and a length of its own, and every other one swaps its columns.
func wholeVersion(n int) (text string, rows int) {
	header, row := "version,filler\n", fmt.Sprintf("%d,x\n", n)
	if n%2 == 1 {
		header, row = "filler,version\n", fmt.Sprintf("x,%d\n", n)
	}
	return header + strings.Repeat(row, 10+n), 10 + n
}

func quickGrace(d *harness.Deployment) {
	d.Config.Timing.BackingGrace, d.Config.Timing.CopyRetention = 10*time.Second, 0
}

func TestReadersNeverNoticeAFollow(t *testing.T) {
	t.Parallel()
	d := harness.New(t, quickGrace)
	first, _ := wholeVersion(0)
	file := d.Analyst.Upload("a.csv", first)
	readThroughFollows(t, d, d.Analyst.Register(file, registry.Choices{}), func(n int, text string) {
		d.PutObject(d.Bucket, file.VersionKey(fmt.Sprint(n)), text).Deliver()
	})
}

func TestReadersOfACopyNeverNoticeAnOverwrite(t *testing.T) {
	t.Parallel()
	d := harness.New(t, quickGrace)
	first, _ := wholeVersion(0)
	d.Drop("a.csv", first)
	readThroughFollows(t, d, d.Analyst.Register(d.Analyst.AddObject("a.csv", ""), registry.Choices{Storage: report.Copy}), func(n int, text string) {
		switch n % 4 {
		case 1:
			d.Drop("a.csv", text+`"cut o`).Deliver()
		case 2:
			d.Undrop("a.csv").Deliver()
		}
		d.Drop("a.csv", text).Deliver()
	})
}

// readThroughFollows has two readers query a table while send delivers each next version.
func readThroughFollows(t *testing.T, d *harness.Deployment, table registry.Table, send func(n int, text string)) {
	reading, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	var queries atomic.Int64
	for range 2 {
		readers.Go(func() {
			for newest := 0; reading.Err() == nil; queries.Add(1) {
				rows, err := harness.QueryRows(t.Context(), d.Reader, "SELECT CAST(version AS integer), count(*) FROM "+table.QueryTable+" GROUP BY 1")
				if !assert.NoError(t, err) || !assert.Len(t, rows, 1, "one version at a time") {
					return
				}
				var version, count int
				_, err = fmt.Sscanf(rows[0], "[%d,%d]", &version, &count)
				_, want := wholeVersion(version)
				assert.NoError(t, err)
				assert.Equal(t, want, count)
				assert.GreaterOrEqual(t, version, newest, "never back to an older version")
				newest = version
			}
		})
	}

	follows := setting(t, "TABLEMOUNT_FOLLOWS", 20)
	for n := 1; n <= follows; n++ {
		text, rows := wholeVersion(n)
		send(n, text)
		require.EqualValues(t, rows, d.Analyst.Table(table).RowCount)
		if n%10 == 0 {
			d.Sweep()
		}
	}
	assert.Greater(t, queries.Load(), int64(follows/2))
	t.Logf("%d queries during %d follows", queries.Load(), follows)
}
