package scale_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/api"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/bench/vendorfile"
	"github.com/tablemount/tablemount/test/harness"
)

// vendors returns a CSV of about that many megabytes, its size and its rows. It repeats one megabyte, so as to cost nothing to make.
func vendors(b *testing.B, layout vendorfile.Layout, megabytes int) (content io.Reader, size, rows int64) {
	var block bytes.Buffer
	require.NoError(b, layout.Write(&block, vendorfile.CSVRowsPerMB))
	header := bytes.IndexByte(block.Bytes(), '\n') + 1
	parts, size := []io.Reader{bytes.NewReader(block.Bytes()[:header])}, int64(header)
	for ; size < int64(megabytes)*1e6; rows += vendorfile.CSVRowsPerMB {
		parts, size = append(parts, bytes.NewReader(block.Bytes()[header:])), size+int64(block.Len()-header)
	}
	return io.MultiReader(parts...), size, rows
}

// BenchmarkLargeCSV sends a file with a line break in every row through the service itself.
func BenchmarkLargeCSV(b *testing.B) {
	for _, megabytes := range []int{200, 2000} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			d, service := serveCapped(b)
			content, size, rows := vendors(b, vendorfile.BrokenCSV, megabytes)
			request, err := http.NewRequestWithContext(b.Context(), http.MethodPost, d.URL()+api.Prefix+"resources?name=vendors.csv", content)
			require.NoError(b, err)
			request.ContentLength = size
			var file harness.File
			report(b, "upload", timed(func() {
				answer, err := d.Analyst.Send(request)
				require.NoError(b, err)
				file = harness.Decode[harness.File](answer, http.StatusCreated)
			}))
			var table registry.Table
			report(b, "repair-and-register", timed(func() { table = d.Analyst.Register(file, registry.Choices{Repair: true}) }))
			require.Equal(b, rows, table.RowCount)

			var copied registry.Table
			report(b, "copy-and-register", timed(func() {
				copied = d.Analyst.Register(file, registry.Choices{TableName: "copied", Storage: "copy", Typed: true, Follow: new(false)})
			}))
			require.Equal(b, rows, copied.RowCount)

			content, _, rows = vendors(b, vendorfile.CSV, megabytes+1)
			require.NoError(b, d.Store.Put(b.Context(), file.Bucket, file.VersionKey("next"), "", content))
			report(b, "follow", timed(func() { require.Equal(b, 1, d.Sweep().TablesMoved) }))
			require.Equal(b, rows, d.Analyst.Table(table).RowCount)
			b.ReportMetric(float64(service.counter("status", "VmHWM"))/1024, "peak-MiB")
		})
	}
}

// BenchmarkLargeParquet counts every byte that the service reads, from S3 or anywhere else, to register a file.
func BenchmarkLargeParquet(b *testing.B) {
	type row struct {
		ID   int64  `parquet:"id"`
		Text string `parquet:"text,plain"`
	}
	const rowsPerMB = 1000
	for _, megabytes := range []int{200, 2000} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			d, service := serveCapped(b)
			content, out := io.Pipe()
			go func() {
				writer, rows := parquet.NewGenericWriter[row](out, parquet.MaxRowsPerRowGroup(64*rowsPerMB)), make([]row, rowsPerMB)
				for i := range rows {
					rows[i] = row{int64(i), fmt.Sprintf("%0990d", i)}
				}
				for range megabytes {
					_, _ = writer.Write(rows) // Close fails too
				}
				out.CloseWithError(writer.Close())
			}()
			require.NoError(b, d.Store.Put(b.Context(), d.DropBucket, harness.GrantedPrefix+"large.parquet", "", content))
			before := service.counter("io", "rchar")
			report(b, "register", timed(func() {
				file := d.Analyst.AddObject("large.parquet", "")
				require.GreaterOrEqual(b, file.Size, int64(megabytes)*1e6)
				require.EqualValues(b, megabytes*rowsPerMB, d.Analyst.Register(file, registry.Choices{}).RowCount)
			}))
			b.ReportMetric(float64(service.counter("io", "rchar")-before)/1e3, "read-kB")
		})
	}
}

// BenchmarkPartsInPlace counts what the service reads to register 1,000 Parquet files.
func BenchmarkPartsInPlace(b *testing.B) {
	type reading struct {
		ID    int64   `parquet:"id"`
		Value float64 `parquet:"value"`
	}
	const parts = 1000
	d, service := serveCapped(b, harness.WithFolders)
	rows := make([]reading, 50_000)
	for i := range rows {
		rows[i] = reading{int64(i), math.Sqrt(float64(i))}
	}
	content := harness.Parquet(b, rows)
	inParallel(parts, func(n int) { d.Drop(fmt.Sprintf("job/shard=%d/part-%d.parquet", n%10, n), content) })
	var table registry.Table
	before := service.counter("io", "rchar")
	report(b, "register", timed(func() { table = d.Analyst.Register(d.Analyst.AddParts("job/"), registry.Choices{}) }))
	b.ReportMetric(float64(service.counter("io", "rchar")-before)/1e6, "read-MB")
	b.ReportMetric(float64(parts*len(content))/1e6, "folder-MB")
	require.Empty(b, d.SetObjects(".parquet"))
	require.Equal(b, []string{fmt.Sprintf("[%d]", parts*len(rows))}, d.Rows(b, "SELECT count(value) FROM "+table.QueryTable))
}
