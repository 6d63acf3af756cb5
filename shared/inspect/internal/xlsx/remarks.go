package xlsx

import (
	"fmt"
	"strings"
)

// Remarks are what a sheet has that its table does not show.
type Remarks struct {
	errors, noResults, zeros, rounded, clocks places
	hiddenRows, hiddenColumns, padded, below  places
	// merged are the first mostMerges areas.
	merged []Area
}

const (
	mostPlaces = 5
	mostMerges = 10_000
)

// places counts cells, rows or columns, and remembers the first few.
type places struct {
	count int64
	first []string
}

func (p *places) add(name string) {
	if p.count++; len(p.first) < mostPlaces {
		p.first = append(p.first, name)
	}
}

func (p places) String() string {
	if more := p.count - int64(len(p.first)); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(p.first, ", "), more)
	}
	return strings.Join(p.first, ", ")
}

func (r *sheetReader) readColumns() {
	first, last, hidden := 0, 0, false
	for key, value := r.attribute(); key != nil; key, value = r.attribute() {
		switch string(key) {
		case "min":
			first = wholeNumber(value)
		case "max":
			last = wholeNumber(value)
		case "hidden":
			hidden = isTrue(value)
		}
	}
	// Columns that are hidden to the sheet's end only frame what is shown.
	if first, last = max(first, r.area.left), min(last, r.area.right); hidden && first <= last && last < lastColumn {
		r.remarks.hiddenColumns.add(strings.TrimSuffix(columnName(first)+":"+columnName(last), ":"+columnName(first)))
	}
}

func (r *sheetReader) readMerge() {
	for key, value := r.attribute(); key != nil; key, value = r.attribute() {
		if merged, ok := parseCells(string(value)); ok && string(key) == "ref" && r.area.holds(merged.top, merged.left) && len(r.remarks.merged) < mostMerges {
			r.remarks.merged = append(r.remarks.merged, merged)
		}
	}
}

// Notes returns a sentence for each kind of remark. The table's rows are those from first to last.
func (r Remarks) Notes(first, last int64) (notes []string) {
	var merged places
	for _, area := range r.merged {
		if first <= area.bottom && area.top <= last {
			merged.add(area.String())
		}
	}
	for _, remark := range []struct {
		places
		sentence string
	}{
		{r.errors, "Cells that hold an error, such as #N/A, are NULL (%s)."},
		{r.noResults, "Formulas that have no stored result are NULL (%s). To store their results, open the workbook in a spreadsheet program and save it."},
		{r.zeros, "Every formula's stored result is 0, and the workbook has never been calculated (%s). To store their results, open it in a spreadsheet program and save it."},
		{r.rounded, "Numbers of more than 15 digits are rounded to 15, as Excel shows them (%s). Store them as text to keep every digit."},
		{r.clocks, "Times of day and durations have no date, and are text such as 13:30:00 (%s)."},
		{r.padded, "Numbers that their format pads with zeros, as a postal code's does, are read without them (%s); lpad puts them back."},
		{r.below, "There are values right below the `range`, which are left out (%s). To take every row, leave its last one open, as in B3:F."},
		{r.hiddenRows, "Hidden and filtered rows are read like any other (%s)."},
		{r.hiddenColumns, "Hidden columns are read like any other (%s)."},
		{merged, "Merged cells among the rows have their value in the first cell, and NULL in the others (%s)."},
	} {
		if remark.count > 0 {
			notes = append(notes, fmt.Sprintf(remark.sentence, remark.places))
		}
	}
	return notes
}
