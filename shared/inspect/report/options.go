package report

import (
	"context"
	"io"
)

// Source is one unchanging version of a file.
type Source interface {
	// Name is the file's base name, as the engine will see it.
	Name() string
	// ContentType is the media type the file was stored with, or "".
	ContentType() string
	Size() int64
	// Open reads length bytes, starting at offset.
	Open(ctx context.Context, offset, length int64) (io.ReadCloser, error)
}

// Overrides are the parts of a dialect that the caller fixed. The rest is detected.
type Overrides struct {
	Delimiter string `json:"delimiter,omitempty" doc:"The separator: one ASCII character"`
	Quote     string `json:"quote,omitempty" doc:"The quote: one ASCII character"`
	Encoding  string `json:"encoding,omitempty" doc:"The file's encoding, such as shift_jis; anything but UTF-8 needs a repair or a copy"`
	HeaderRow int    `json:"header_row,omitempty" minimum:"0" doc:"The line of the header, counted from 1"`
	NoHeader  *bool  `json:"no_header,omitempty" doc:"True when the first row is data, false when it is a header"`
	// An enum tag is split at commas, so it cannot list the marks.
	DecimalMark string `json:"decimal_mark,omitempty" doc:"The decimal mark of typed numbers: \".\" reads 1,000 as a thousand, and \",\" reads 1.000 as a thousand"`
	DateOrder   string `json:"date_order,omitempty" enum:"dmy,mdy,ymd" doc:"The order of day, month and year in typed dates such as 01/02/2026"`
	// A pointer keeps Overrides comparable.
	NullValues   *[]string `json:"null_values,omitempty" maxItems:"50" doc:"Values that are NULL in any column, such as -999"`
	HeaderRows   int       `json:"header_rows,omitempty" minimum:"0" maximum:"10" doc:"How many rows the header has; their names are joined with a space"`
	FooterRows   *int      `json:"footer_rows,omitempty" minimum:"0" maximum:"1000" doc:"How many rows at the end are left out, blank ones aside; 0 keeps a total"`
	Comment      string    `json:"comment,omitempty" doc:"What starts a line that is left out, such as # or //; none keeps every line"`
	ExtraColumns *bool     `json:"extra_columns,omitempty" doc:"True gives values beyond the header columns of their own; false refuses them, even as row names"`
	Detection    string    `json:"detection,omitempty" enum:"basic,full" doc:"basic looks for no closing rows, comments, preambles, row names or further header rows. A table from before these were detected has it"`

	Escape      string `json:"escape,omitempty" doc:"What a CSV puts before a quote, a separator or a line break that is part of a value, such as a backslash. It needs a copy"`
	Format      string `json:"format,omitempty" enum:"csv,jsonl,parquet,xlsx" doc:"The file's format, where its name does not say or is wrong"`
	Sheet       string `json:"sheet,omitempty" doc:"A workbook's sheet, by name; the first visible one with rows unless given"`
	Range       string `json:"range,omitempty" doc:"A workbook's cells, such as B3:F40 or B3:F, or one of its named tables or ranges"`
	Member      string `json:"member,omitempty" doc:"The file to read in a zip: its path there, or a pattern such as sales_*.csv"`
	RecordsPath string `json:"records_path,omitempty" doc:"A JSON pointer to the list of records inside a JSON file, such as /results. It needs a copy"`
}

// Values of Overrides that turn detection off.
const (
	NoComments     = "none"
	BasicDetection = "basic"
)

// HeaderShape is what detection found of a header. A version with few rows may not show it.
type HeaderShape struct {
	// Rows is 0 until a version has shown it.
	Rows int `json:"rows,omitempty"`
	// Names is a hash of the row of names, if that had to be found under others.
	Names string `json:"names,omitempty"`
	// RowNames is set when the first column has no heading, nor a place for one.
	RowNames bool `json:"row_names,omitempty"`
}

// Options say how to read a file.
type Options struct {
	Overrides Overrides
	// Profile gathers the evidence that Typing.Infer and Typing.Declared need from a CSV.
	Profile bool
	// Tidy leaves out what is no part of a CSV's values, and lets typing convert those that a report has dressed up.
	Tidy bool
	// Header is what earlier versions had. It is taken wherever this one does not contradict it.
	Header HeaderShape
	// Sheet is the one that earlier versions were read from. It is taken unless the overrides choose.
	Sheet string
	// LikelySheet is taken after that. A workbook that lacks it is refused only if it has several sheets to choose from.
	LikelySheet string
	// Copying says whether the report is for a table over the file, or over a copy.
	Copying Copying
	// BreakMark keeps the line breaks in a CSV's cells through a repair: an LF becomes the mark and "n",
	// and a CR the mark and "r". It must not occur in the file.
	//
	// Deprecated: a copy keeps them as they are.
	BreakMark string
	Limits    Limits
}

// Typing says which types a table gives a file's columns.
type Typing struct {
	// Infer gives a CSV's columns the exact types of their values.
	Infer bool
	// Declared fixes the types of the columns it names.
	Declared map[string]Type
	// Previous is what a following table has now. Its types stay while the values
	// fit, and a file without records keeps its columns.
	Previous []Column
	// Settled is what earlier versions settled, by column name. It reads a version whose own values
	// are ambiguous, wins over the Notation in Previous, and needs no column there.
	Settled map[string]Notation
	// Anew says that the caller is choosing again. A CSV column keeps its Previous type only if that is
	// not VARCHAR and holds the values as it is, other formats keep none, and Declared is checked as
	// for a new table. A file without records still keeps the Previous columns.
	Anew bool
}

// Follows reports whether the choices were made for an earlier version, rather than for this one.
func (t Typing) Follows() bool { return len(t.Previous) > 0 && !t.Anew }

// Limits bound the work and memory that one file can ask for.
type Limits struct {
	TextBytes   int64 `yaml:"text_bytes"`
	RecordBytes int   `yaml:"record_bytes"`
	Columns     int   `yaml:"columns"`
	Nesting     int   `yaml:"nesting"`
	FooterBytes int64 `yaml:"footer_bytes"`
	// HeldBytes bounds what cannot be streamed: a workbook's shared strings, or a workbook or Parquet file in a zip.
	HeldBytes int64 `yaml:"held_bytes"`
}

// DefaultLimits returns the limits that hold unless the configuration changes them.
func DefaultLimits() Limits {
	return Limits{TextBytes: 20 << 30, RecordBytes: 16 << 20, Columns: 4096, Nesting: 64, FooterBytes: 64 << 20, HeldBytes: 128 << 20}
}
