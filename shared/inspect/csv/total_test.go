package csv

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

func TestALastRowThatMayBeATotalIsKeptAndNoted(t *testing.T) {
	t.Parallel()
	const rows = "region,site,units\nNorth,a,10\nSouth,b,20\n"
	for text, label := range map[string]string{
		rows + "Total,,30":                                      "Total",
		rows + `"","Grand Total:","30"` + "\r\n":                "Grand Total:",
		rows + "TOTAL,,30\n,,\n" + strings.Repeat("\n", 3<<20):  "TOTAL",
		"ort;menge\nNord;1,5\nOst;2,5\nSumme;4,0\n":             "Summe",
		rows + "Total,,30\n" + strings.Repeat("E,c,1\n", 1<<19): "",
		rows + "Total Energies,c,30\n":                          "",
		rows + "West,Total,30\n":                                "",
		"word,kind\nadd,verb\nsum,noun\n":                       "",
		"region,units\nTotal,30\n":                              "",
	} {
		rep := inspectText(t, text, report.Overrides{})
		about := text[:min(len(text), 70)]
		assert.Empty(t, rep.Problems, about)
		if label == "" {
			assert.NotContains(t, notesOf(rep), "The last row", about)
			continue
		}
		assert.Contains(t, notesOf(rep), `The last row starts with "`+label+`"`, about)
		assert.EqualValues(t, 3, rep.RowCount, about)
	}
}
