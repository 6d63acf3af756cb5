package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/test/bench/vendorfile"
	"github.com/tablemount/tablemount/test/peer"
)

const repairFlag = "repair-only"

// inspectSuite times `tablemount inspect` beside its peers, and measures memory on 1 GB files.
func inspectSuite(ctx context.Context, b *bench) error {
	if err := inspectSpeed(ctx, b); err != nil {
		return err
	}
	return inspectMemory(ctx, b)
}

func inspectSpeed(ctx context.Context, b *bench) error {
	csv, export, jsonl := filepath.Join(b.dir, "vendor.csv"), filepath.Join(b.dir, "report.csv"), filepath.Join(b.dir, "vendor.jsonl")
	tablemount, buildErr := b.build(ctx, "cmd/tablemount")
	qsv, qsvErr := peer.QSV.Path(ctx)
	duckdb, duckdbErr := peer.DuckDB.Path(ctx)
	err := errors.Join(buildErr, qsvErr, duckdbErr,
		vendorfile.CSV.WriteFile(csv, 100*vendorfile.CSVRowsPerMB), vendorfile.JSONLines.WriteFile(jsonl, vendorfile.JSONRows),
		vendorfile.Report.WriteFile(export, 100*vendorfile.CSVRowsPerMB))
	if err != nil {
		return err
	}
	// DESCRIBE infers the types from every record and reads nothing twice, which is the same job as ours.
	describe := fmt.Sprintf("DESCRIBE FROM read_json('%s', sample_size=-1)", strings.ReplaceAll(jsonl, "'", "''"))
	fmt.Println("| Job | tablemount | Peer | Its time | Times faster | CPU time, ours and theirs |\n|---|---|---|---|---|---|")
	for _, job := range []struct {
		name, peer   string
		ours, theirs []string
	}{
		{"CSV check, 100 MB", "qsv " + peer.QSV.Version + " `validate`",
			[]string{tablemount, "inspect", csv}, []string{qsv, "validate", csv}},
		{"CSV with types, 100 MB", "qsv " + peer.QSV.Version + " `stats --typesonly`",
			[]string{tablemount, "inspect", "--typed", csv}, []string{qsv, "stats", "--typesonly", "--force", "-c", "0", csv}},
		{"The same with `tidy`", "the same",
			[]string{tablemount, "inspect", "--typed", "--tidy", csv}, []string{qsv, "stats", "--typesonly", "--force", "-c", "0", csv}},
		{"A report with `tidy` and a total, 100 MB", "the same, which types neither its money nor its markers",
			[]string{tablemount, "inspect", "--typed", "--tidy", export}, []string{qsv, "stats", "--typesonly", "--force", "-c", "0", export}},
		{"JSON lines, 94 MB", "DuckDB " + peer.DuckDB.Version + " `DESCRIBE` of `read_json(sample_size=-1)`",
			[]string{tablemount, "inspect", jsonl}, []string{duckdb, "-c", describe}},
	} {
		medians, err := b.sideBySide(ctx, job.ours, job.theirs)
		if err != nil {
			return err
		}
		ours, theirs := medians[0], medians[1]
		fmt.Printf("| %s | %.3f s | %s | %.3f s | %.1f | %.3f s, %.3f s |\n", job.name, ours.wall.Seconds(), job.peer,
			theirs.wall.Seconds(), theirs.wall.Seconds()/ours.wall.Seconds(), ours.cpu.Seconds(), theirs.cpu.Seconds())
	}
	return nil
}

// inspectMemory runs this program again for each file, since peak memory belongs to a process.
func inspectMemory(ctx context.Context, b *bench) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	fmt.Println("\n| Inspection and repair of 1 GB | Peak memory | Time |\n|---|---|---|")
	for _, job := range []struct {
		name, file string
		layout     vendorfile.Layout
		rows       int
	}{
		{"CSV with types, a line break in every row", "broken.csv", vendorfile.BrokenCSV, 1000 * vendorfile.CSVRowsPerMB},
		{"JSON, every record on one line", "broken.jsonl", vendorfile.BrokenJSONLines, 11 * vendorfile.JSONRows},
	} {
		path := filepath.Join(b.dir, job.file)
		if err := job.layout.WriteFile(path, job.rows); err != nil {
			return err
		}
		used, err := measure(ctx, []string{self, "-" + repairFlag, path})
		if err = errors.Join(err, os.Remove(path)); err != nil {
			return err
		}
		fmt.Printf("| %s | %.0f MiB | %.1f s |\n", job.name, float64(used.peakBytes)/(1<<20), used.wall.Seconds())
	}
	return nil
}

func inspectAndRepair(ctx context.Context, path string) error {
	src, err := inspect.File(path)
	if err != nil {
		return err
	}
	opts := report.Options{Profile: true}
	rep, err := inspect.Inspect(ctx, src, opts)
	if err != nil {
		return err
	}
	if refused := rep.Refusal(); refused == nil || !refused.Repairable {
		return fmt.Errorf("%s is not a file that needs and allows a repair: %v", path, rep.Problems)
	}
	_, err = inspect.Repair(ctx, io.Discard, src, opts)
	return err
}
