package csv_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/csv"
	"github.com/tablemount/tablemount/shared/inspect/report"
)

func TestFirstRowsReadsAStartThatEndsInsideAQuote(t *testing.T) {
	start := inspect.Bytes("start.csv", []byte("Title\nid;name\n1\n\n"+strings.Repeat("2;\"a\nb\"\n", 30)+"3;\"cut"))
	for limit, want := range map[int]int{2: 2, 25: 25, 100: 31} {
		rows, err := csv.FirstRows(t.Context(), start, report.Dialect{Delimiter: ";", Quote: `"`, HeaderRow: 2}, 2, limit)
		require.NoError(t, err)
		require.Len(t, rows, want)
		assert.Equal(t, [][]string{{"1", ""}, {"2", "a b"}}, rows[:2])
	}
}
