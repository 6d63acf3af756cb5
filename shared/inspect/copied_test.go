package inspect_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
)

// reading is a file and the choices to read it with, as a table would that names no storage.
type reading struct {
	name, data string
	options    report.Options
	typing     report.Typing
}

func (r reading) report(t *testing.T) report.Report {
	t.Helper()
	r.options.Copying = max(r.options.Copying, report.CopyIfOnlyWay)
	rep, err := inspect.Inspect(t.Context(), inspect.Bytes(r.name, []byte(r.data)), r.options)
	require.NoError(t, err)
	return inspect.Declare(rep, r.typing)
}

// copied returns a copy's columns and then its rows, a line each, with | between cells and ∅ for NULL.
func copied(t *testing.T, rep report.Report) string {
	t.Helper()
	require.Empty(t, rep.Problems)
	var file bytes.Buffer
	_, err := rep.Copier.Copy(t.Context(), &file, rep.Columns)
	require.NoError(t, err)
	var headings []string
	for _, column := range rep.Columns {
		headings = append(headings, strings.TrimSuffix(column.Name+" "+string(column.Type), " VARCHAR"))
	}
	lines, reader := []string{strings.Join(headings, "|")}, parquet.NewReader(bytes.NewReader(file.Bytes()))
	for rows := make([]parquet.Row, 1); ; {
		n, err := reader.ReadRows(rows)
		if n == 0 && errors.Is(err, io.EOF) {
			require.Len(t, lines, 1+int(rep.RowCount))
			return strings.Join(lines, "\n")
		}
		require.Equal(t, 1, n, err)
		var cells []string
		for _, value := range rows[0] {
			cells = append(cells, spelled(value, rep.Columns[min(value.Column(), len(rep.Columns)-1)].Type))
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
}

func spelled(v parquet.Value, as report.Type) string {
	switch _, scale, isDecimal := as.Decimal(); {
	case v.IsNull():
		return "∅"
	case as == report.Date:
		return time.Unix(int64(v.Int32())*24*60*60, 0).UTC().Format(time.DateOnly)
	case as == report.Timestamp:
		return time.UnixMicro(v.Int64()).UTC().Format("2006-01-02 15:04:05.999999")
	case as == report.Double:
		return fmt.Sprint(v.Double())
	case isDecimal && scale > 0:
		return fmt.Sprintf("%de-%d", v.Int64(), scale)
	}
	return v.String()
}

func notesOf(rep report.Report) string { return strings.Join(rep.Notes, "\n") }
