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

// Spelling says what stands between the text of a typed CSV column and its cast.
type Spelling struct {
	Padded   bool // spaces around values
	Grouped  bool // thousands separators
	Loose    bool // booleans other than true and false
	Meridiem bool // AM and PM
	Dates    values.Layout
	// Values is how many of the column's values are not NULL.
	Values int64
}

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
}
