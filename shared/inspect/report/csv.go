package report

import "github.com/tablemount/tablemount/shared/inspect/csv/values"

// Notation says which of two conventions a CSV column's values follow. It is
// stored with a table, and settles a later version whose own values do not.
type Notation string

// The notations. A date that starts with its year, or names its month, needs none.
const (
	DecimalPoint Notation = "decimal_point"
	// AssumedPoint is a point that a table has always read as the decimal mark, though nothing proved it.
	AssumedPoint Notation = "assumed_point"
	DecimalComma Notation = "decimal_comma"
	DayFirst     Notation = "day_first"
	MonthFirst   Notation = "month_first"
)

// Spelling says what stands between the text of a CSV column and its value.
type Spelling struct {
	Padded   bool // spaces around values
	Grouped  bool // thousands separators
	Loose    bool // booleans other than true and false
	Meridiem bool // AM and PM
	Dates    values.Layout
	// Values is how many of the column's values are not NULL.
	Values int64

	Spaced    bool // one space after the separator
	Wrapper   Wrapper
	Amount    bool // a unit, or a sign that a cast does not read
	Zoned     bool
	ShortYear bool
}

// Wrapper is how the engine returns a column's ="007".
type Wrapper uint8

// The wrappers.
const (
	Unwrapped Wrapper = iota
	// QuotedWrapper keeps at least its first quote.
	QuotedWrapper
	// BareWrapper may have lost both, as it does at the start of a line.
	BareWrapper
)

// MaxFilterColumns is how many columns the view's test for a blank row may read.
// The engine compiles the test into one method, whose size the JVM limits.
const MaxFilterColumns = 200

// CSVRows says which of a CSV's lines are not rows.
type CSVRows struct {
	// Skip is the number of lines above the first record.
	Skip int64
	// Witnesses are columns, by index, of which every row fills at least one and a
	// blank row none. It is empty for a file without blank rows.
	Witnesses []int
	// Filler is set when a line holds only Ctrl-Z or, in a file of several columns, only that and spaces.
	Filler bool
	// Footer is the number of lines below the last record.
	Footer   int64
	Comments Comments
	// Unused are the last columns of the file, which have no heading and no values, and are not in the table.
	Unused []Column
}

// Comments tells the comments among the rows from the rows, by what the engine reads of them.
type Comments struct {
	// Marker starts each one's first cell. It is empty for a file without any.
	Marker string
	// Spaced is set when what follows the marker is always a space, a tab, the marker again or the end of the cell.
	Spaced bool
	// Cells is the most that any has, or 0 if that does not set them apart.
	Cells int
}
