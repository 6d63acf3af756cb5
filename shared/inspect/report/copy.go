package report

import (
	"context"
	"io"
	"strconv"
)

// Storage says which bytes the engine reads for a table.
type Storage string

// The storages.
const (
	// InPlace is the file itself.
	InPlace Storage = "in_place"
	// Copy is Parquet that was written from one version of it.
	Copy Storage = "copy"
)

// Copying says when a file is inspected for a copy.
type Copying uint8

// The cases.
const (
	NeverCopy Copying = iota
	// CopyIfOnlyWay copies what the engine cannot open at all, such as a workbook. It spares no repair.
	CopyIfOnlyWay
	// CopyToLoad copies any file, and converts the Parquet types that the engine cannot read.
	CopyToLoad
	// AlwaysCopy also takes JSON of mixed kinds as JSON text, which must not be loaded beside plain text.
	AlwaysCopy
)

// Copying returns what a caller's choice of storage, which may be none, asks of inspection.
func (s Storage) Copying() Copying {
	switch s {
	case InPlace:
		return NeverCopy
	case Copy:
		return AlwaysCopy
	}
	return CopyIfOnlyWay
}

// OfferCopy is the way out of a refusal that a copy avoids.
const OfferCopy = "Set `storage` to `copy` to have the table read a checked copy, which leaves the file as it is."

// Copier reads an inspected file again, to write it as Parquet. It may be used more than once, and concurrently.
type Copier interface {
	// Copy takes the columns as Declare typed them. It returns how many values of each are not NULL, or nil if it did not count.
	Copy(ctx context.Context, w io.Writer, columns []Column) (values []int64, err error)
}

// PositionalName is what a column is called behind the view, so that no heading reaches the metastore.
func PositionalName(index int) string { return "c" + strconv.Itoa(index+1) }

// Workbook says which part of a workbook is read.
type Workbook struct {
	Sheet  string  `json:"sheet,omitempty" doc:"The sheet that the table reads"`
	Sheets []Sheet `json:"sheets" doc:"Every sheet of cells, in the workbook's order"`
}

// Filled returns the names of the sheets that have values.
func (w *Workbook) Filled() (names []string) {
	for _, s := range w.Sheets {
		if len(s.FirstRows) > 0 {
			names = append(names, s.Name)
		}
	}
	return names
}

// Sheet is one sheet of a workbook.
type Sheet struct {
	Name   string `json:"name"`
	Hidden bool   `json:"hidden,omitempty"`
	// FirstRows is empty only for a sheet without values.
	FirstRows [][]string `json:"first_rows" doc:"The start of its first few rows; empty if it has no values"`
}
