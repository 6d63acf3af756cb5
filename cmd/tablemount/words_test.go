package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/refusal"
)

func hasFlag(cmd *cobra.Command, name string) bool {
	return cmd.Flags().Lookup(name) != nil || slices.ContainsFunc(cmd.Commands(), func(sub *cobra.Command) bool { return hasFlag(sub, name) })
}

func TestAMessageNamesOnlyFlagsThatExist(t *testing.T) {
	for _, option := range refusal.Options() {
		if name, isFlag := strings.CutPrefix(flagOf(option), "--"); isFlag {
			assert.True(t, hasFlag(newRootCommand(), name), name)
		}
	}
	assert.Equal(t, "Set --date-order to dmy, or choose another --name.", inFlags("Set `date_order` to `dmy`, or choose another `table_name`."))
}
