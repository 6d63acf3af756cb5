package refusal

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRewordFindsOptionsAndTheirValuesButNotAUsersText(t *testing.T) {
	for message, want := range map[string]string{
		"Set `date_order` to `dmy` or `mdy`.":          "Set <date_order> to <date_order>dmy or <date_order>mdy.",
		"Set `on_schema_change` to `follow`.":          "Set <on_schema_change> to <on_schema_change>follow.",
		"Set `follow` to `false`, or `repair` it.":     "Set <follow> to <follow>false, or <repair> it.",
		"The column \"`typed` \\\"`x`\" needs `widen`": "The column \"`typed` \\\"`x`\" needs <widen>",
		"`nothing` is an option before `accept`":       "`nothing` is an option before <accept>",
	} {
		assert.Equal(t, want, Reword(message, func(option Option, value string) string { return "<" + string(option) + ">" + value }))
	}
}

func TestARefusalCarriesTheOptionsThatItNames(t *testing.T) {
	refused := Invalid("Set `header_row`, or `no_header` to `true`. `header_row` counts from 1.")
	want := []Option{"header_row", "no_header"}
	assert.Equal(t, want, ProblemOf(refused).Options)

	var stored Refusal
	encoded, err := json.Marshal(refused)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &stored))
	assert.Equal(t, want, stored.Options)
}
