package csv

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
	"github.com/tablemount/tablemount/shared/inspect/internal/copies"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/columnar"
	"github.com/tablemount/tablemount/shared/internal/sqltype"
	"github.com/tablemount/tablemount/shared/refusal"
)

// copier is a pass that finds the rows as a finished one did, and gathers no evidence.
type copier struct {
	pass pass
	rows int64
}

func (p *pass) copier() copier {
	again := *p
	again.profile, again.tidy, again.given.nulls, again.scanner, again.window = false, false, nil, nil, window{}
	return copier{pass: again, rows: p.scanner.rows}
}

// Copy writes the values that a view over the file would return.
func (c copier) Copy(ctx context.Context, w io.Writer, columns []report.Column) ([]int64, error) {
	return copies.Write(ctx, w, c, columns)
}

// Append is Copy into a file that may have other rows.
func (c copier) Append(ctx context.Context, out *columnar.Writer, columns []report.Column) error {
	sink := newCaster(out, columns, c.rows)
	if c.pass.sink = sink; c.rows > 0 {
		// What follows the last row may not parse, and is left out.
		if err := c.pass.run(ctx, newRewriter(io.Discard)); err != nil && (sink.out.Rows < c.rows || refusal.In(err) == nil) {
			return err
		}
	}
	return copies.RequireRows(out, c.rows)
}

// caster gives cells their types, as the expressions of a view do.
type caster struct {
	out     *columnar.Writer
	columns []castColumn
	rows    int64
	scratch []byte
	err     error
}

type castColumn struct {
	report.Column
	mark byte
	// scale is -1 for a DOUBLE, and short is set for a number that is stored as an integer.
	scale int
	short bool
}

func newCaster(out *columnar.Writer, columns []report.Column, rows int64) *caster {
	c := &caster{out: out, rows: rows}
	for _, column := range columns {
		c.columns = append(c.columns, castOf(column))
	}
	return c
}

func castOf(column report.Column) castColumn {
	precision, scale, _ := column.Type.Decimal()
	cast := castColumn{Column: column, mark: '.', scale: scale, short: precision <= sqltype.ShortDecimal}
	if column.Notation == report.DecimalComma {
		cast.mark = ','
	}
	if column.Type == report.Double {
		cast.scale, cast.short = -1, false
	}
	return cast
}

// put takes a row's cell, which is nil if it has no value at all.
func (c *caster) put(i int, cell []byte) {
	if i >= len(c.columns) || c.out.Rows == c.rows {
		return
	}
	column := &c.columns[i]
	if cell == nil {
		c.out.Null(i)
		return
	}
	if column.Spelling.Wrapper != report.Unwrapped {
		if text, wrapped := values.Unwrap(cell); wrapped {
			c.scratch = append(append(c.scratch[:0], cell[:bytes.IndexByte(cell, '=')]...), text...)
			cell = c.scratch
		}
	}
	value := bytes.Trim(cell, " ")
	switch {
	case slices.ContainsFunc(column.Nulls, func(null string) bool { return null == string(value) }):
		c.out.Null(i)
	case column.Type == report.Varchar && column.Spelling.Spaced:
		c.out.Text(i, bytes.TrimPrefix(cell, []byte(" ")))
	case column.Type == report.Varchar:
		c.out.Text(i, cell)
	case len(value) == 0:
		c.out.Null(i)
	case !c.cast(i, column, value) && c.err == nil:
		c.err = fmt.Errorf("a value of column %d does not read as the %s that inspection found", i+1, column.Type)
	}
}

func (c *caster) cast(i int, column *castColumn, value []byte) bool {
	const secondsPerDay = 24 * 60 * 60
	switch spelling := &column.Spelling; column.Type {
	case report.Boolean:
		c.out.Boolean(i, values.ReadBoolean(value))
		return true
	case report.Date, report.Timestamp:
		moment, ok := values.ReadTime(value, spelling.Dates, column.Notation == report.MonthFirst, spelling.Zoned || spelling.ShortYear)
		if column.Type == report.Date {
			c.out.Integer(i, moment.Unix()/secondsPerDay)
		} else {
			c.out.Integer(i, moment.UnixMicro())
		}
		return ok
	}
	number, ok := values.ReadQuantity(value, column.mark, column.Spelling.Amount)
	if !column.short {
		return ok && c.out.Scalar(i, number.Plain(column.scale)) == nil
	}
	c.out.Integer(i, number.Unscaled(column.scale))
	return ok
}

// endRow follows a row of so many cells.
func (c *caster) endRow(cells int) error {
	if c.out.Rows < c.rows && c.err == nil {
		for i := cells; i < len(c.columns); i++ {
			c.out.Null(i)
		}
		c.err = c.out.EndRow()
	}
	return c.err
}
