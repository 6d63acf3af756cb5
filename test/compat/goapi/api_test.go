package main

import (
	"go/types"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// apiOf loads a module of these files.
func apiOf(t *testing.T, files map[string]string) []*types.Package {
	t.Helper()
	module := fstest.MapFS{"go.mod": {Data: []byte("module example.com/m\n\ngo 1.26\n")}}
	for name, source := range files {
		module[name] = &fstest.MapFile{Data: []byte(source)}
	}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, module))
	api, err := load(dir)
	require.NoError(t, err)
	return api
}

func TestOnlyWhatStopsAProgramBuildingIsABreak(t *testing.T) {
	const source = "package a\ntype Key struct{ ID string }\nfunc Find[T any](k Key) (t T) { return t }\n"
	encoded, err := encode(apiOf(t, map[string]string{
		"a/a.go": source, "a/internal/i/i.go": "package i\nvar I int", "test/h/h.go": "package h\nvar H int", "cmd/c.go": "package main\nvar C int\nfunc main() {}",
	}))
	require.NoError(t, err)
	assert.NotContains(t, string(encoded), "a.go")
	before, err := decode(encoded)
	require.NoError(t, err)

	assert.Empty(t, breaks(before, apiOf(t, map[string]string{"a/a.go": strings.Replace(source, "ID string", "ID, Name string", 1) + "var New int"})))
	for want, files := range map[string]map[string]string{
		"m/a: removed":  {"b/a.go": source},
		"Find: removed": {"a/a.go": strings.Replace(source, "Find", "Get", 1)},
		"Find: changed": {"a/a.go": strings.Replace(source, "k Key", "k Key, n int", 1)},
		"comparable":    {"a/a.go": strings.Replace(source, "ID string", "ID string; Tags []string", 1)},
	} {
		assert.Contains(t, strings.Join(breaks(before, apiOf(t, files)), "\n"), want)
	}
}
