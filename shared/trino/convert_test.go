package trino

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

func TestWhichTypesConvert(t *testing.T) {
	for _, c := range []struct {
		from, to report.Type
		want     bool
	}{
		{report.Bigint, report.Double, true},
		{report.Date, report.Timestamp, true},
		{report.Varchar, report.Date, true},
		{report.Boolean, report.Varchar, true},
		{"ARRAY(BIGINT)", "ARRAY(VARCHAR)", true},
		{report.Boolean, report.Bigint, false},
		{report.Date, report.Bigint, false},
		{"VARBINARY", report.Varchar, false},
		{report.Varchar, "ARRAY(BIGINT)", false},
		{"ARRAY(BIGINT)", report.Varchar, false},
	} {
		assert.Equal(t, c.want, Convertible(c.from, c.to), "%s to %s", c.from, c.to)
	}
}
