package scale_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/trino"
	"github.com/tablemount/tablemount/test/harness"
)

// dropDay writes the nth of a feed's daily files, of 21 rows.
func dropDay(d *harness.Deployment, n int) harness.Change {
	random, day := rand.New(rand.NewPCG(uint64(n), 1)), time.Date(1990, 1, 1+n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	var text strings.Builder
	text.WriteString("day,region,code,cases,tests\n")
	for region := range 21 {
		fmt.Fprintf(&text, "%s,Region %d,%d,%d,%d\n", day, region, region, random.IntN(5000), random.IntN(90_000))
	}
	return d.Drop("days/"+day+".csv", text.String())
}

// BenchmarkDailyParts times a folder of small CSV files, beside a bare Hive table on it.
func BenchmarkDailyParts(b *testing.B) {
	d := harness.New(b, harness.WithFolders)
	d.Analyst.Register(d.Analyst.Upload("warm.csv", "k\n1\n"), registry.Choices{})
	inParallel(1800, func(n int) { dropDay(d, n) })
	bare := trino.Name{Catalog: d.Config.Connections[0].Catalog, Schema: d.BackingSchema, Table: "bare"}
	require.NoError(b, d.Registrar.Exec(b.Context(), fmt.Sprintf(`CREATE TABLE %s (day VARCHAR, region VARCHAR, code VARCHAR, cases VARCHAR, tests VARCHAR)
		WITH (external_location = 's3://%s/%sdays/', format = 'CSV', skip_header_line_count = 1)`, bare.SQL(), d.DropBucket, harness.GrantedPrefix)))
	const sum = "SELECT region || ' ' || CAST(sum(CAST(cases AS BIGINT)) AS VARCHAR) FROM %s GROUP BY region ORDER BY 1"
	sums := func(table string) []string {
		rows, err := d.Registrar.Texts(b.Context(), fmt.Sprintf(sum, table))
		require.NoError(b, err)
		return rows
	}
	want := sums(bare.SQL())
	report(b, "bare-query", median(5, func() { sums(bare.SQL()) }))
	var table registry.Table
	report(b, "register", timed(func() { table = d.Analyst.Register(d.Analyst.AddParts("days/"), registry.Choices{Typed: true}) }))
	report(b, "query", median(5, func() { require.Equal(b, want, sums(table.QueryTable)) }))
}

// feed is a folder of daily files with a table.
type feed struct {
	*harness.Deployment
	table       registry.Table
	days        int
	registering time.Duration
}

func newFeed(b *testing.B, days int) *feed {
	f := &feed{Deployment: harness.New(b, harness.WithFolders), days: days}
	inParallel(days, func(n int) { dropDay(f.Deployment, n) })
	f.registering = timed(func() { f.table = f.Analyst.Register(f.Analyst.AddParts("days/"), registry.Choices{Typed: true}) })
	return f
}

func (f *feed) follow() time.Duration {
	f.days++
	return timed(dropDay(f.Deployment, f.days-1).Deliver)
}

// BenchmarkOneNewPart times a follow among 100 parts and among 10,000 in turn, and again once the larger has followed 1,000 times.
func BenchmarkOneNewPart(b *testing.B) {
	large := newFeed(b, 10_000)
	for _, follows := range []int{0, 1000} {
		b.Run(fmt.Sprint("after-", follows), func(b *testing.B) {
			for n := range follows {
				if large.follow(); n%100 == 99 {
					large.Sweep()
				}
			}
			const runs = 21
			small := newFeed(b, 100)
			var few, many []time.Duration
			for range runs {
				few, many = append(few, small.follow()), append(many, large.follow())
			}
			report(b, "register-10000", large.registering)
			report(b, "among-100", slices.Sorted(slices.Values(few))[runs/2])
			report(b, "among-10000", slices.Sorted(slices.Values(many))[runs/2])
			report(b, "query", median(5, func() {
				require.Equal(b, []string{fmt.Sprintf("[%d]", 21*large.days)}, large.Rows(b, "SELECT count(cases) FROM "+large.table.QueryTable))
			}))
		})
	}
}
