package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/test/bench/vendorfile"
	"github.com/tablemount/tablemount/test/peer"
	"github.com/tablemount/tablemount/test/workbook"
)

const copyFlag, workbookFlag = "copy-only", "workbook-only"

// copySuite times copies and workbooks beside their peers, and a query of a copy beside the same in place.
func copySuite(ctx context.Context, b *bench) error {
	text, book, large := filepath.Join(b.dir, "vendor.csv"), filepath.Join(b.dir, "vendor.xlsx"), filepath.Join(b.dir, "large.csv")
	self, selfErr := os.Executable()
	tablemount, buildErr := b.build(ctx, "cmd/tablemount")
	qsv, qsvErr := peer.QSV.Path(ctx)
	duckdb, duckdbErr := peer.DuckDB.Path(ctx)
	_, bookErr := measure(ctx, []string{self, "-" + workbookFlag, book}) // apart, since a child's peak memory starts at its parent's
	err := errors.Join(selfErr, buildErr, qsvErr, duckdbErr, bookErr, vendorfile.CSV.WriteFile(text, 100*vendorfile.CSVRowsPerMB))
	if err != nil {
		return err
	}
	convert := fmt.Sprintf("COPY (FROM read_csv('%s', sample_size=-1)) TO '%[1]s.theirs' (FORMAT parquet, COMPRESSION zstd)", strings.ReplaceAll(text, "'", "''"))
	excel := []string{qsv, "excel", "--quiet", "--output", book + ".csv", book}
	fmt.Println("| Job | tablemount | Peer | Its time | Times faster | Peak memory, ours and theirs |\n|---|---|---|---|---|---|")
	for _, job := range []struct {
		name, peer   string
		ours, theirs []string
	}{
		{"Type and copy the 100 MB CSV", "DuckDB " + peer.DuckDB.Version + " `COPY` to zstd Parquet", []string{self, "-" + copyFlag, text}, []string{duckdb, "-c", convert}},
		{"Read a sheet of 200,000 rows and 8 columns", "qsv " + peer.QSV.Version + " `excel`", []string{tablemount, "inspect", book}, excel},
		{"Read it, and again to copy it", "the same", []string{self, "-" + copyFlag, book}, excel},
	} {
		medians, err := b.sideBySide(ctx, job.ours, job.theirs)
		if err != nil {
			return err
		}
		ours, theirs := medians[0], medians[1]
		fmt.Printf("| %s | %.2f s | %s | %.2f s | %.1f | %d MiB, %d MiB |\n", job.name, ours.wall.Seconds(), job.peer,
			theirs.wall.Seconds(), theirs.wall.Seconds()/ours.wall.Seconds(), ours.peakBytes>>20, theirs.peakBytes>>20)
	}
	if err := vendorfile.BrokenCSV.WriteFile(large, 2000*vendorfile.CSVRowsPerMB); err != nil {
		return err
	}
	used, err := measure(ctx, []string{"sh", "-c", `ulimit -d 262144 && exec "$@"`, "sh", self, "-" + copyFlag, large})
	if err = errors.Join(err, os.Remove(large)); err != nil {
		return err
	}
	fmt.Printf("| Type and copy 2 GB, capped at 256 MiB | %.0f s | | | | %d MiB |\n", used.wall.Seconds(), used.peakBytes>>20)
	return groupedSums(ctx, b)
}

func writeWorkbook(path string, rows int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	text, out := io.Pipe()
	go func() { out.CloseWithError(vendorfile.CSV.Write(out, rows)) }()
	sheet := workbook.Sheet{Name: "Vendors", Rows: func(yield func([]string) bool) {
		records := csv.NewReader(text)
		for row, err := records.Read(); err == nil && yield(row); row, err = records.Read() { //nolint:revive // yield is the body
		}
	}}
	return errors.Join(workbook.Book{Sheets: []workbook.Sheet{sheet}}.Write(file), file.Close())
}

func inspectAndCopy(ctx context.Context, path string) error {
	src, err := inspect.File(path)
	if err != nil {
		return err
	}
	rep, err := inspect.Inspect(ctx, src, report.Options{Profile: true, Copying: report.AlwaysCopy})
	if err != nil {
		return err
	}
	if rep = inspect.Declare(rep, report.Typing{Infer: true}); len(rep.Problems) > 0 {
		return rep.Refusal()
	}
	out, err := os.Create(path + ".parquet")
	if err != nil {
		return err
	}
	_, err = rep.Copier.Copy(ctx, out, rep.Columns)
	return errors.Join(err, out.Close())
}

// groupedSums asks the same of two typed tables over one file, in turn.
func groupedSums(ctx context.Context, b *bench) error {
	_, registrar, admin, err := openStack(ctx)
	if err != nil {
		return err
	}
	defer registrar.Close()
	file, _, err := uploadVendors(ctx, admin, 100)
	if err != nil {
		return err
	}
	defer admin.DeleteFile(context.WithoutCancel(ctx), file.Reference) //nolint:errcheck // only a file is left
	var queries []string
	for _, storage := range []client.Storage{client.Copy, client.InPlace} {
		table, err := admin.Register(ctx, file.Reference, client.Registration{Connection: "scratch", TableName: "bench_" + record.NewID(), Typed: true, Storage: storage})
		if err != nil {
			return err
		}
		queries = append(queries, "SELECT name, sum(rebate_pct) FROM "+table.QueryTable+" GROUP BY name")
	}
	const warmUps = 10
	times := make([][]time.Duration, len(queries))
	for range warmUps + b.runs {
		for i, query := range queries {
			start := time.Now()
			if _, err := registrar.Query(ctx, query, 1000, 1<<20); err != nil {
				return err
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	copied, inPlace := median(times[0][warmUps:]).Seconds(), median(times[1][warmUps:]).Seconds()
	fmt.Printf("| A grouped sum over the 100 MB CSV's copy | %.2f s | The same table in place | %.2f s | %.1f | |\n", copied, inPlace, inPlace/copied)
	return nil
}
