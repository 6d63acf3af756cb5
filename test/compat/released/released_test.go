package released

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyARemovedOrChangedFactIsLost(t *testing.T) {
	const list = "--limit int\n--name string\n"
	for name, c := range map[string]struct{ facts, lost []string }{
		"the same": {[]string{"--name string", "--limit int"}, nil},
		"added":    {[]string{"--all bool", "--limit int", "--name string"}, nil},
		"removed":  {[]string{"--limit int"}, []string{"--name string"}},
		"changed":  {[]string{"--limit int64", "--name string"}, []string{"--limit int"}},
	} {
		assert.Equal(t, c.lost, lost(list, c.facts), name)
	}
}
