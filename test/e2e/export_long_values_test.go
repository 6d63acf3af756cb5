package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/test/harness"
)

// The engine skips pages and row groups by their bounds, which for long values are cut short.
func TestEachLongValueOfAParquetExportIsFoundByAFilter(t *testing.T) {
	t.Parallel()
	d := harness.New(t, patientQueries)
	const value = "rpad(start, 70000, start)"
	table := exported(t, d.Analyst, registeredExportOf("long.parquet",
		"SELECT "+value+" long, to_utf8("+value+") bytes FROM UNNEST(ARRAY['a', 'mé', '店', U&'\\+10FFFF']) t(start)")).Table
	for _, start := range []string{"'a'", "'mé'", "'店'", `U&'\+10FFFF'`} {
		long := "rpad(" + start + ", 70000, " + start + ")"
		for _, filter := range []string{"long = " + long, "bytes = to_utf8(" + long + ")"} {
			assert.Equal(t, []string{"[1]"}, d.Rows(t, "SELECT count(*) FROM "+table.QueryTable+" WHERE "+filter), filter)
		}
	}
}
