package trino

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

func TestSampleSQLAdvisesOnTheKeyThatItShows(t *testing.T) {
	t.Parallel()
	id, code := report.Column{Name: "id", Type: report.Bigint}, report.Column{Name: "zip code", Type: report.Varchar}
	nested, broken := report.Column{Name: "tags", Type: "ARRAY(BIGINT)"}, report.Column{Name: "a\nb", Type: report.Bigint}
	for _, c := range []struct {
		columns        []report.Column
		allText        bool
		advice, joined string
	}{
		{[]report.Column{id, code}, false, "needs no cast", "u.id"},
		{[]report.Column{code, id}, false, "This key is VARCHAR", `CAST(u."zip code" AS integer)`},
		{[]report.Column{code}, true, "Every column is VARCHAR", `CAST(u."zip code" AS integer)`},
		{[]report.Column{nested, id}, false, "needs no cast", "u.id"},
		{[]report.Column{broken, code}, false, "This key is VARCHAR", `CAST(u."zip code" AS integer)`},
		{[]report.Column{nested, broken}, false, "if the types differ", "u.key_column"},
	} {
		sql := SampleSQL(Name{"c", "s", "t"}, c.columns, c.allText)
		assert.Contains(t, sql, c.advice)
		assert.Contains(t, sql, ":\n--   JOIN other_table o ON o.id = "+c.joined+"\nSELECT *\nFROM c.s.t u\n")
	}
}
