package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func TestAnAmbiguousNotationIsTextUntilAnOptionSettlesIt(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", "units;day\n12.500;01/02/2026\n")

	untold := d.Analyst.Register(file, registry.Choices{TableName: "untold", Typed: true})
	assert.Equal(t, []string{`["12.500","01/02/2026"]`}, d.Contents(untold))
	assert.Regexp(t, "decimal_mark.*date_order", strings.Join(untold.Notes, " "))

	declared := registry.Choices{TableName: "told", Typed: true, ColumnTypes: map[string]string{"units": "DECIMAL(18,2)"}}
	assert.Contains(t, d.Analyst.TryRegister(file, declared).Problem(http.StatusUnprocessableEntity, "type_mismatch").Detail, "decimal_mark")
	for option, bad := range map[string]report.Overrides{"decimal_mark": {DecimalMark: "comma"}, "date_order": {DateOrder: "ydm"}} {
		answer := d.Analyst.TryRegister(file, registry.Choices{Typed: true, Options: bad}).Is(http.StatusBadRequest)
		assert.Contains(t, string(answer.Body), option)
	}

	declared.Options = report.Overrides{DecimalMark: ",", DateOrder: "dmy"}
	told := d.Analyst.Register(file, declared)
	assert.Equal(t, []string{`["12500.00","2026-02-01"]`}, d.Contents(told))
	d.Analyst.Write(file, "units;day\n1.234.567;03/04/2026\n")
	assert.Equal(t, []string{`["1234567.00","2026-04-03"]`}, d.Contents(told))
}

func TestAFollowKeepsTheDecimalMark(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", "k;price\na;1.234,50\n")
	table := d.Analyst.Register(file, registry.Choices{Typed: true})
	d.Analyst.Write(file, "k;price\na;1.234\n")
	assert.Equal(t, []string{`["a","1234.00"]`}, d.Contents(table))
}
