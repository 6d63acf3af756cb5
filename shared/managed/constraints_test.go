package managed

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

func TestResolvingAKey(t *testing.T) {
	columns := []record.ManagedColumn{{Name: "order_id", Heading: "Order ID", Type: "BIGINT"}, {Name: "shop", Type: "VARCHAR"}, {Name: "tags", Type: "ARRAY(VARCHAR)"}}
	for _, c := range []struct {
		given, want []string
		refused     refusal.Code
	}{
		{nil, nil, ""},
		{[]string{"shop", "Order ID"}, []string{"shop", "order_id"}, ""},
		{[]string{"order_id", "order id"}, []string{"order_id"}, ""},
		{[]string{"shop", "till"}, nil, "unknown_column"},
		{[]string{"tags"}, nil, "invalid_request"},
	} {
		key, err := resolveKey(c.given, columns)
		assert.Equal(t, c.want, key, c.given)
		assert.Equal(t, c.refused, refusalCode(err), c.given)
	}
}

func TestWhichColumnsMustBeFilled(t *testing.T) {
	table := record.ManagedTable{PrimaryKey: []string{"id"}}
	for _, c := range []struct {
		column record.ManagedColumn
		want   refusal.Code
	}{
		{record.ManagedColumn{Name: "id"}, "null_key"},
		{record.ManagedColumn{Name: "id", Required: true}, "null_key"},
		{record.ManagedColumn{Name: "pay", Required: true}, "null_value"},
		{record.ManagedColumn{Name: "note"}, ""},
	} {
		if assert.Equal(t, c.want != "", required(table, c.column), c.column) && c.want != "" {
			assert.Equal(t, c.want, refusalCode(leftEmpty(table, c.column.Name, 1)), c.column)
		}
	}
}
