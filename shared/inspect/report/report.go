// Package report is the vocabulary of inspection: what goes in, and what comes out.
package report

import (
	"fmt"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Format is the reader a table uses.
type Format string

// The formats that can be registered.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
	XLSX      Format = "xlsx"
)

// HasCells reports whether a file is a grid, whose header and types have to be found.
func (f Format) HasCells() bool { return f == CSV || f == XLSX }

// Compression is how a text file is compressed as a whole.
type Compression string

// The compressions. The engine reads gzip and zstd, and only a copy the others.
const (
	Uncompressed Compression = ""
	Gzip         Compression = "gzip"
	Zstd         Compression = "zstd"
	Bzip2        Compression = "bzip2"
	Zip          Compression = "zip"
)

// Report is what one pass over a file found.
type Report struct {
	Format      Format      `json:"format,omitempty" enum:"csv,jsonl,parquet,xlsx"`
	Compression Compression `json:"compression,omitempty" enum:"gzip,zstd,bzip2,zip"`
	Storage     Storage     `json:"storage,omitempty" enum:"in_place,copy" doc:"Whether the table would read the file itself, or a checked copy"`
	Workbook    *Workbook   `json:"workbook,omitempty"`
	Dialect     *Dialect    `json:"dialect,omitempty" doc:"How a CSV is read"`
	Columns     []Column    `json:"columns"`
	RowCount    int64       `json:"row_count"`
	Notes       []string    `json:"notes" doc:"One sentence for each thing decided, renamed or left out"`
	// Problems is empty when the file registers as it is. The first one decides the answer.
	Problems []refusal.Refusal `json:"problems" doc:"Why the file is refused; empty when it registers as it is"`

	// CellBytes is the size of all the cell values of a CSV, which verification compares.
	CellBytes int64 `json:"-"`
	// BlankLinesAtEnd is how many lines the engine must skip at the end of JSON lines.
	BlankLinesAtEnd int64 `json:"-"`
	// SampleRows is how many rows of a Parquet file verification can afford to read.
	SampleRows int64 `json:"-"`
	// Suspect names, in sentences, the columns of a Parquet file that not every engine decodes.
	Suspect string `json:"-"`
	// CSVRows says which of a CSV's lines the table leaves out.
	CSVRows CSVRows `json:"-"`
	// FirstRowDiffers is set when a CSV's first row is clearly not what the option NoHeader says.
	FirstRowDiffers bool `json:"-"`
	// DecimalMark and DateOrder are the Overrides of those names, which typing a CSV honours.
	DecimalMark, DateOrder string `json:"-"`
	// Tidy is the option of that name, which typing a CSV honours.
	Tidy bool `json:"-"`
	// Converted is a sentence with a few values as a code page gives them, or "".
	Converted string `json:"-"`
	// Header is what a later version may take from this one.
	Header HeaderShape `json:"-"`
	// FirstRows are the cells of a CSV's first few rows, before any Spelling is undone.
	FirstRows [][]string `json:"-"`
	// CutAt is the last line of a CSV, if that has no line end and is the only row that lacks values.
	CutAt int64 `json:"-"`
	// FirstRecords are the first few objects of JSON lines.
	FirstRecords []string `json:"-"`
	// Copier is set when Storage is Copy.
	Copier Copier `json:"-"`
	// OnlyAsCopy is set beside it, unless the engine would read the file itself just as well.
	OnlyAsCopy bool `json:"-"`
	// NotInPlace says, as a sentence, why a table of many files cannot read a Parquet file where it lies.
	NotInPlace string `json:"-"`
}

// Column is one column of the table that the file would make.
type Column struct {
	Name    string   `json:"name"`
	Type    Type     `json:"type"`
	Samples []string `json:"samples,omitempty" doc:"A few of the column's first values"`

	// Heading is the name as the file spells it, where that differs.
	Heading string `json:"-"`
	// TextLine is the first line whose text kept the column from a narrower type, or 0.
	TextLine int64 `json:"-"`
	// Void marks a Parquet column whose type says that it has no values.
	Void bool `json:"-"`
	// Values counts the records of JSON lines in which the column is not null.
	Values int64 `json:"-"`
	// Shape is what a JSON-lines column's values allow its type to be.
	Shape Shape `json:"-"`
	// Physical is the type a Parquet column is read as, when the view converts it to Type.
	Physical Type `json:"-"`
	// Absent marks a column that a JSON-lines or Parquet version lacks, and its table keeps.
	Absent bool `json:"-"`

	Notation Notation `json:"notation,omitempty" enum:"decimal_comma,day_first,month_first,decimal_point,assumed_point" doc:"How a typed CSV column writes its values"`
	Unit     string   `json:"unit,omitempty" doc:"The currency or percent sign that tidy took off the values"`
	JSONText []string `json:"json_text,omitempty" doc:"The places, such as a or a.b[], that a copy holds as JSON text, because their kinds are mixed"`
	// Spelling is what the view undoes before it casts a CSV column.
	Spelling Spelling `json:"-"`
	// Nulls are the texts that the view makes NULL in a CSV column, spaces around them aside.
	Nulls []string `json:"-"`
	// TidyType is the type that Options.Tidy would give a CSV column that is text without it, or "".
	TidyType Type `json:"-"`
	// Remarks say how a CSV column was typed. Each finishes a sentence that starts "In column x, ".
	Remarks []string `json:"-"`
	// Evidence is what Options.Profile gathered about a CSV column.
	Evidence *values.Evidence `json:"-"`
}

// Dialect is how a CSV is read, whether detected or given.
type Dialect struct {
	Delimiter string `json:"delimiter"`
	Quote     string `json:"quote"`
	Encoding  string `json:"encoding"`
	HeaderRow int    `json:"header_row,omitempty" doc:"The line of the header, counted from 1"`
	NoHeader  bool   `json:"no_header"`

	HeaderRows int `json:"header_rows,omitempty" doc:"How many rows the header has, if more than one"`
	FooterRows int `json:"footer_rows,omitempty" doc:"How many rows at the end are left out"`
}

// Refusal returns the one answer for a file that cannot be registered as it is, or nil.
// It offers a repair only when a repair fixes every problem.
func (r *Report) Refusal() *refusal.Refusal {
	if len(r.Problems) == 0 {
		return nil
	}
	for i := range r.Problems {
		if !r.Problems[i].Repairable {
			return &r.Problems[i]
		}
	}
	return &r.Problems[0]
}

// CutShort says where a CSV with a CutAt stops.
func (r *Report) CutShort() string {
	return fmt.Sprintf("The file stops in line %d, which lacks values that every other row has.", r.CutAt)
}
