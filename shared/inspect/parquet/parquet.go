// Package parquet inspects a Parquet file from its footer alone, so the file may be any size.
package parquet

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	// sampleBytes and sampleValues bound what verification reads of a large file.
	sampleBytes  = 32 << 20
	sampleValues = 8 << 20

	maxProblems = 20
	maxListed   = 5
)

// Inspect reads the footer of src. The file's faults are in the report's Problems, and never an error.
func Inspect(ctx context.Context, src report.Source, opts report.Options) (report.Report, error) {
	rep := report.Report{Format: report.Parquet, Columns: []report.Column{}, Notes: []string{}, Problems: []refusal.Refusal{}}
	f, err := readFooter(ctx, src, opts.Limits)
	refused := refusal.In(err)
	switch {
	case err == nil:
		refused = describe(&rep, f, opts.Copying)
	case refused == nil:
		return report.Report{}, err
	}
	if refused != nil {
		rep.Problems = append(rep.Problems, *refused)
	}
	if opts.Copying != report.NeverCopy {
		rep.Copier = copier{src: src, footer: f, rewrites: rep.OnlyAsCopy}
	}
	if rep.OnlyAsCopy && f.decodedBytes > float64(opts.Limits.TextBytes) {
		rep.Problems = append(rep.Problems, *refuse("text_too_large", "Split it, or write it with Snappy or zstd and types that the engine reads.",
			"A copy would have to write the file anew, and unpacked it is larger than %s, which is the text_bytes limit.", text.Size(opts.Limits.TextBytes)))
	}
	return rep, nil
}

// Declare returns rep as a following table takes it. A footer's types are the file's own,
// so only a version without columns is affected. It does not change rep.
func Declare(rep report.Report, typing report.Typing) report.Report {
	kept, _ := rep.KeepingColumns(typing.Previous)
	return kept
}

// describe fills rep from f, or returns what is wrong with the file as a whole.
func describe(rep *report.Report, f *footer, copying report.Copying) *refusal.Refusal {
	schema := tree{rest: f.schema, limits: f.limits}
	root, refused := schema.build(0)
	switch {
	case refused != nil:
		return refused
	case len(schema.rest) > 0, f.rowGroups > 0 && f.chunks != len(schema.owners):
		return damaged("its schema does not match its column chunks")
	case f.statedRows != f.rows && f.statedRows != 0: // Some early writers left the total at zero.
		return damaged(fmt.Sprintf("it counts %d rows, but its row groups hold %d", f.statedRows, f.rows))
	case len(root.fields) > f.limits.Columns:
		return refuse("too_many_columns", "Write fewer columns.",
			"The file has %d columns, more than %d, which is the columns limit.", len(root.fields), f.limits.Columns)
	}
	rep.RowCount, rep.SampleRows = f.rows, sampleRows(f)
	if len(root.fields) == 0 {
		return refuse(report.NoColumns, "Register it once it has a column.", "The Parquet file declares no columns.")
	}
	describeColumns(rep, root.fields, f.limits, copying >= report.CopyToLoad)
	rep.NotInPlace = notInPlace(f)
	if copying != report.NeverCopy && len(f.uncommon) > 0 {
		rep.OnlyAsCopy = true
		return nil
	}
	var suspects []string
	for _, used := range f.uncommon {
		owner := schema.owners[used.chunk]
		suspects = append(suspects, fmt.Sprintf("The column %q, of the Parquet type %s, uses %s, which not every version of Trino reads.",
			owner.name, owner, used.feature))
	}
	if rep.Notes = append(rep.Notes, suspects...); suspects != nil {
		suspects = append(suspects, report.OfferCopy)
	}
	if at := slices.IndexFunc(f.schema, func(e element) bool { return e.physical == format.Int96 }); at >= 0 && suspects == nil {
		suspects = append(suspects, fmt.Sprintf(
			"The column %q has the Parquet type INT96, which can hold timestamps outside the engine's range.", f.schema[at].name))
	}
	rep.Suspect = strings.Join(suspects, " ")
	return nil
}

func sampleRows(f *footer) int64 {
	rows := min(f.rows, sampleValues/int64(max(f.chunks, 1)))
	if f.decodedBytes > sampleBytes {
		rows = min(rows, int64(float64(f.rows)*sampleBytes/f.decodedBytes))
	}
	return min(f.rows, max(rows, 1))
}

func describeColumns(rep *report.Report, columns []node, limits report.Limits, mayConvert bool) {
	var renamed, nanoseconds, instants, converted []string
	taken := names{}
	for _, n := range columns {
		m := mapper{nesting: limits.Nesting, name: n.name, mayConvert: mayConvert}
		column, refused := m.column(n, taken)
		if refused != nil {
			if refused.Columns = []string{n.name}; len(rep.Problems) < maxProblems {
				rep.Problems = append(rep.Problems, *refused)
			}
			continue
		}
		rep.Columns = append(rep.Columns, column)
		if column.Name != n.name {
			renamed = append(renamed, n.name)
		}
		if m.nanoseconds {
			nanoseconds = append(nanoseconds, column.Name)
		}
		if m.converts {
			converted, rep.OnlyAsCopy = append(converted, column.Name), true
		}
		if m.instants {
			instants = append(instants, column.Name)
		}
	}
	note(rep, "The engine cannot read the Parquet types of these columns, so the copy holds their values in the nearest that it can: %s.", converted)
	note(rep, "Column names are lowercase, unlike these in the file: %s.", renamed)
	note(rep, "Timestamps stored in nanoseconds read back rounded to microseconds, in: %s.", nanoseconds)
	note(rep, "Timestamps stored as instants read back as the time in UTC, with no zone, in: %s.", instants)
}

func (m *mapper) column(n node, taken names) (report.Column, *refusal.Refusal) {
	if why := report.ColumnNameFault(report.FoldName(n.name)); why != "" {
		return report.Column{}, refuse("invalid_column_name", "Rename the column.",
			"The name of the column %q, of the Parquet type %s, %s.", n.name, n, why)
	}
	name, refused := taken.claim(n.name, n.name)
	if refused != nil {
		return report.Column{}, refused
	}
	declared, refused := m.field(n, n.name, 0)
	return report.Column{Name: name, Heading: n.name, Type: declared, Physical: m.physical, Void: n.logical == "UNKNOWN"}, refused
}

// note adds one sentence about all of columns, if there are any.
func note(rep *report.Report, sentence string, columns []string) {
	listed := slices.Clone(columns[:min(len(columns), maxListed)])
	for i, name := range listed {
		listed[i] = strconv.Quote(name)
	}
	if more := len(columns) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	if len(listed) > 0 {
		rep.Notes = append(rep.Notes, fmt.Sprintf(sentence, strings.Join(listed, ", ")))
	}
}
