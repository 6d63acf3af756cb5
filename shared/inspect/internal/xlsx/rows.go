package xlsx

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/tablemount/tablemount/shared/inspect/internal/archive"
	"github.com/tablemount/tablemount/shared/inspect/internal/blocks"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Kind is what a cell holds.
type Kind uint8

// The kinds. A Date may have a time of day, and a Clock is one without a date, or a duration.
const (
	Blank Kind = iota
	Text
	Number
	Boolean
	Date
	Clock
	Error
)

// Cell is a value in its plainest spelling: 1234.5, TRUE, 2026-01-31 13:00:00 or #N/A.
type Cell struct {
	Kind Kind
	Text []byte
}

// Row is a row that shows something. Its cells run from the area's first column to the last that is not empty.
type Row struct {
	Number int64
	Cells  []Cell
}

// Rows reads an area from its start. The caller may keep each row, and must not change its texts.
type Rows func(ctx context.Context, each func(Row) error) error

// Read hands each row of an area to each, and returns what else a reader should know of those rows.
func (b *Book) Read(ctx context.Context, area Area, each func(Row) error) (Remarks, error) {
	body, err := b.open(area.sheet.part, b.limits.TextBytes, "text_bytes")
	if err != nil {
		return Remarks{}, err
	}
	defer body.Close()
	ahead := blocks.ReadAhead(ctx, body, 3, 64<<10)
	defer ahead.Stop()
	r := &sheetReader{Book: b, tokens: b.tokensOf(area.sheet.part, ahead), area: area}
	hasData := false
	for r.next(nil) {
		switch {
		case r.starts("col"):
			r.readColumns()
		case r.starts("mergeCell"):
			r.readMerge()
		case r.starts("sheetData"):
			if hasData, r.err = true, r.readRows(each); errors.Is(r.err, errEnough) {
				return r.remarks, nil
			}
		case !r.opens && string(r.name) == "worksheet":
			hasData = true
		}
	}
	if !hasData {
		r.fail()
	}
	if !b.uncalculated || r.hasResults {
		r.remarks.zeros = places{}
	}
	return r.remarks, r.err
}

// ReadAgain is Read for a context that may outlast the book's own.
func (b *Book) ReadAgain(ctx context.Context, src report.Source, area Area, each func(Row) error) (err error) {
	again := *b
	if again.archive, err = archive.Open(ctx, src, b.limits); err == nil {
		_, err = again.Read(ctx, area, each)
	}
	return err
}

// errEnough ends a reading without a fault.
var errEnough = errors.New("no more rows are wanted")

type sheetReader struct {
	*Book
	*tokens
	area    Area
	remarks Remarks
	// hasResults is set by a formula whose result is not a plain 0.
	hasResults bool

	row    int64
	column int
	cells  []Cell
	// texts holds the row's texts that are not shared, and stored the value of the cell being read.
	texts, stored []byte
	// rowBytes and allBytes count a shared string each time that it is used.
	rowBytes int
	allBytes int64
}

func (r *sheetReader) readRows(each func(Row) error) error {
	for r.within("sheetData", nil) {
		if !r.starts("row") {
			continue
		}
		row, err := r.readRow()
		if err == nil && len(row.Cells) > 0 {
			err = each(row)
		}
		if err != nil {
			return err
		}
	}
	return r.err
}

func (r *sheetReader) readRow() (Row, error) {
	number, hidden := r.row+1, false
	for key, value := r.attribute(); key != nil; key, value = r.attribute() {
		switch string(key) {
		case "r":
			number = int64(wholeNumber(value))
		case "hidden":
			hidden = isTrue(value)
		}
	}
	if number <= r.row {
		return Row{}, damaged("in the sheet %q, the rows after row %d are out of order", r.area.sheet.name, r.row)
	}
	r.row, r.column, r.rowBytes = number, 0, 0
	r.cells, r.texts = make([]Cell, 0, len(r.cells)), make([]byte, 0, len(r.texts))
	for r.within("row", nil) {
		if r.starts("c") {
			r.readCell()
		}
	}
	for len(r.cells) > 0 && len(r.cells[len(r.cells)-1].Text) == 0 {
		r.cells = r.cells[:len(r.cells)-1]
	}
	if hidden && len(r.cells) > 0 {
		r.remarks.hiddenRows.add(strconv.FormatInt(number, 10))
	}
	return Row{Number: number, Cells: r.cells}, r.err
}

func (r *sheetReader) readCell() {
	var kind storedKind
	format := asNumber
	r.column++
	for key, value := r.attribute(); key != nil; key, value = r.attribute() {
		switch string(key) {
		case "r":
			r.column, _ = splitReference(value)
		case "t":
			kind = storedKinds[string(value)]
		case "s":
			if style := wholeNumber(value); 0 <= style && style < len(r.looks) {
				format = r.looks[style]
			}
		}
	}
	hasValue, isFormula := false, false
	for r.stored = r.stored[:0]; r.within("c", nil); {
		switch {
		case r.starts("v") && !hasValue:
			r.stored, hasValue = r.finishText(r.text("v", r.stored), 0), true
		case r.starts("is"):
			r.stored, hasValue, kind = r.richText("is", r.stored[:0]), true, storedText
		case r.starts("f"):
			isFormula = true
		}
	}
	if r.column < 1 {
		r.fail()
	}
	if hasValue && r.area.Table == nil && r.row-1 == r.area.bottom && r.area.holds(r.area.bottom, r.column) {
		r.remarks.below.add(r.reference())
	}
	if r.err != nil || !r.area.holds(r.row, r.column) {
		return
	}
	if kind != storedText {
		r.stored = bytes.TrimSpace(r.stored)
		hasValue = len(r.stored) > 0
	}
	switch {
	case isFormula && !hasValue:
		r.remarks.noResults.add(r.reference())
	case isFormula && string(r.stored) == "0":
		r.remarks.zeros.add(r.reference())
	case isFormula:
		r.hasResults = true
	}
	if hasValue {
		r.place(r.cellOf(kind, format))
	}
}

type storedKind uint8

const (
	storedNumber storedKind = iota
	storedShared
	storedText
	storedBoolean
	storedError
	storedISO
)

var storedKinds = map[string]storedKind{"s": storedShared, "str": storedText, "inlineStr": storedText, "b": storedBoolean, "e": storedError, "d": storedISO}

func (r *sheetReader) cellOf(stored storedKind, format look) Cell {
	start, kind := len(r.texts), Text
	switch stored {
	case storedShared:
		shared, exists := r.shared.at(wholeNumber(r.stored))
		if !exists {
			r.err = damaged("cell %s of the sheet %q refers to a text that is missing", r.reference(), r.area.sheet.name)
		}
		return Cell{Text, shared}
	case storedBoolean:
		if isTrue(r.stored) {
			return Cell{Boolean, []byte("TRUE")}
		}
		return Cell{Boolean, []byte("FALSE")}
	case storedError:
		r.texts, kind = append(r.texts, r.stored...), Error
		r.remarks.errors.add(r.reference())
	case storedISO:
		r.texts, kind = appendISO(r.texts, r.stored, format)
	case storedText:
		r.texts = append(r.texts, r.stored...)
	case storedNumber:
		kind = r.appendStoredNumber(format)
	}
	if kind == Clock {
		r.remarks.clocks.add(r.reference())
	}
	return Cell{kind, r.texts[start:len(r.texts):len(r.texts)]}
}

func (r *sheetReader) appendStoredNumber(format look) (kind Kind) {
	if format == asNumber && isPlainest(r.stored) {
		r.texts = append(r.texts, r.stored...)
		return Number
	}
	number, isNumber := shown(r.stored)
	switch {
	case !isNumber: // a writer that forgot to say that it is text
		r.texts = append(r.texts, r.stored...)
		return Text
	case format == asPadded:
		r.remarks.padded.add(r.reference())
	case format != asNumber:
		r.texts, kind = r.appendTime(r.texts, number, format)
		return kind
	}
	start := len(r.texts)
	if r.texts = appendNumber(r.texts, number); math.Abs(number) >= 1e15 && !bytes.ContainsAny(r.stored, ".eE") && !bytes.Equal(r.texts[start:], r.stored) {
		r.remarks.rounded.add(r.reference())
	}
	return Number
}

func (r *sheetReader) place(cell Cell) {
	at := r.column - r.area.left
	r.rowBytes, r.allBytes = r.rowBytes+len(cell.Text), r.allBytes+int64(len(cell.Text))
	switch {
	case r.err != nil || (at >= r.limits.Columns && len(cell.Text) == 0):
	case at >= r.limits.Columns:
		r.err = refusal.New(refusal.BadFile, "too_many_columns",
			fmt.Sprintf("Cell %s would make more than %d columns, which is the columns limit.", r.reference(), r.limits.Columns), "Set `range` to the cells of the table.")
	case r.rowBytes > r.limits.RecordBytes:
		r.err = refusal.New(refusal.BadFile, "record_too_large",
			fmt.Sprintf("Row %d is larger than the limit of %s for a record.", r.row, text.Size(int64(r.limits.RecordBytes))), "Shorten it.")
	case r.allBytes > r.limits.TextBytes:
		r.err = refusal.New(refusal.BadFile, "text_too_large",
			fmt.Sprintf("The sheet holds more than %s of text, which is the text_bytes limit.", text.Size(r.limits.TextBytes)), "Split it.")
	default:
		for len(r.cells) <= at {
			r.cells = append(r.cells, Cell{})
		}
		r.cells[at] = cell
	}
}

func (r *sheetReader) reference() string { return columnName(r.column) + strconv.FormatInt(r.row, 10) }

// wholeNumber returns -1 for any other text.
func wholeNumber(text []byte) int {
	n, err := strconv.Atoi(string(text))
	if err != nil {
		return -1
	}
	return n
}
