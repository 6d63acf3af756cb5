package trino_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/trino"
)

func TestAnUpsertAssignsAllButTheKeptColumns(t *testing.T) {
	const fromFile, fromTable = `IF(s."is present", s."pay", t."pay")`, `IF(t."is present", t."pay", s."pay")`
	for _, c := range []struct {
		kept     []string
		set, pay string
	}{
		{nil, `"id" = s."id", "n" = s."n", "pay" = s."pay"`, fromFile},
		{[]string{"n"}, `"id" = s."id", "pay" = s."pay"`, fromFile},
		{[]string{"n", "pay"}, `"id" = s."id"`, fromTable},
	} {
		upsert := trino.Upsert{Columns: []string{"id", "n", "pay"}, Key: []string{"id"}, Kept: c.kept}
		assert.Contains(t, upsert.Merge(trino.Name{}, "incoming"), `UPDATE SET `+c.set+` WHEN NOT MATCHED THEN INSERT VALUES (s."id", s."n", s."pay")`)
		assert.Contains(t, upsert.Over("old", "incoming"), c.pay+` AS "pay"`)
	}
}
