package xlsx

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Area is the cells of a sheet that are read. Rows and columns count from 1.
type Area struct {
	sheet       sheet
	top, bottom int64
	left, right int
	// Table is set when the area is a named table.
	Table *Table
}

// Table is what a named table says of itself. Its totals are outside its area.
type Table struct {
	Name      string
	HeaderRow int64 // 0 if it has none
	HasTotals bool
}

const lastColumn = 16384

var wholeSheet = Area{top: 1, bottom: math.MaxInt64, left: 1, right: math.MaxInt32}

// Sheet returns the name of the area's sheet.
func (a Area) Sheet() string { return a.sheet.name }

func (a Area) holds(row int64, column int) bool {
	return a.top <= row && row <= a.bottom && a.left <= column && column <= a.right
}

func (a Area) String() string {
	return columnName(a.left) + strconv.FormatInt(a.top, 10) + ":" + columnName(a.right) + strconv.FormatInt(a.bottom, 10)
}

var cellsPattern = regexp.MustCompile(`^([A-Z]{0,3}\d{0,9}):([A-Z]{0,3}\d{0,9})$`)

// parseCells reads B3:F40. What a corner leaves out is open, as in B3:F, B:F and 3:40.
func parseCells(text string) (Area, bool) {
	corners := cellsPattern.FindStringSubmatch(strings.ToUpper(strings.ReplaceAll(text, "$", "")))
	if corners == nil || corners[1] == "" || corners[2] == "" {
		return Area{}, false
	}
	a := wholeSheet
	left, top := splitReference([]byte(corners[1]))
	right, bottom := splitReference([]byte(corners[2]))
	if a.left, a.top = max(left, 1), max(top, 1); right > 0 {
		a.right = right
	}
	if bottom >= 0 {
		a.bottom = bottom
	}
	return a, a.left <= a.right && a.top <= a.bottom
}

// splitReference reads B3. The column is 0 and the row -1 where it has none.
func splitReference(reference []byte) (column int, row int64) {
	i := 0
	for ; i < len(reference) && reference[i]|0x20-'a' < 26 && column <= lastColumn; i++ {
		column = column*26 + int(reference[i]|0x20-'a') + 1
	}
	if i == len(reference) {
		return column, -1
	}
	return column, int64(wholeNumber(reference[i:]))
}

func columnName(column int) string {
	if column < 1 {
		return ""
	}
	return columnName((column-1)/26) + string(rune('A'+(column-1)%26))
}
