// Package released holds a surface to the list of what the last release offered, one fact to a line.
package released

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// RecordVariable makes Keep add to its list what is new. `make promise` sets it.
const RecordVariable = "TABLEMOUNT_PROMISE"

// Keep fails for each line of the list at path that is no longer among the facts. New facts pass.
func Keep(t *testing.T, path string, facts []string) {
	t.Helper()
	list, err := os.ReadFile(path)
	require.NoError(t, err)
	if gone := lost(string(list), facts); len(gone) > 0 {
		t.Fatalf("The last release promised these, which are now removed or changed:\n  %s", strings.Join(gone, "\n  "))
	}
	if os.Getenv(RecordVariable) == "" {
		require.NotEmpty(t, list, "%s promises nothing", path)
		return
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(facts)))
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(sorted, "\n")+"\n"), 0o644))
}

func lost(list string, facts []string) (gone []string) {
	for line := range strings.Lines(list) {
		if line = strings.TrimRight(line, "\r\n"); !slices.Contains(facts, line) {
			gone = append(gone, line)
		}
	}
	return gone
}
