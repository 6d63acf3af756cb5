package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

// inspectFile runs the command on a new file, and returns the exit code and all the output.
func inspectFile(t *testing.T, name, content string, flags ...string) (int, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	var out bytes.Buffer
	root := newRootCommand()
	root.SetOut(&out)
	root.SetErr(&out)
	root.SetArgs(append([]string{"inspect", path}, flags...))
	return run(t.Context(), root), out.String()
}

func TestInspectExitsByWhetherTheFileWouldRegister(t *testing.T) {
	t.Parallel()
	const csv = "id,name\n1,north\n"
	for _, c := range []struct {
		name, content string
		flags         []string
		code          int
		says          string
	}{
		{"f.csv", csv, nil, 0, "registers as it is"},
		{"f.json", `[{"a":1}]`, nil, exitFailed, "registers with --repair"},
		{"f.jsonl", `{"a":`, nil, exitFailed, "The file is refused."},
		{"f.csv", csv, []string{"--column-type", "name=date"}, exitFailed, "north"},
		{"f.csv", csv, []string{"--column-type", "name"}, exitMisuse, "NAME=TYPE"},
		{"f.csv", csv, []string{"--column-type", "name=blob"}, exitMisuse, "blob"},
		{"f.csv", csv, []string{"--encoding", "klingon"}, exitMisuse, "klingon"},
		{"f.csv", csv, []string{"another.csv"}, exitMisuse, "--help"},
	} {
		code, out := inspectFile(t, c.name, c.content, c.flags...)
		assert.Equal(t, c.code, code, out)
		assert.Contains(t, out, c.says)
	}
}

func TestInspectFlagsReachTheReport(t *testing.T) {
	t.Parallel()
	code, out := inspectFile(t, "f.txt", "a,b\t1\t2\nc,d\t3\t4\n",
		"--json", "--typed", "--delimiter", "tab", "--no-header", "--column-type", "column_3=double")
	require.Zero(t, code, out)
	var rep report.Report
	require.NoError(t, json.Unmarshal([]byte(out), &rep))
	require.Len(t, rep.Columns, 3)
	assert.Equal(t, []report.Type{report.Varchar, report.Bigint, report.Double},
		[]report.Type{rep.Columns[0].Type, rep.Columns[1].Type, rep.Columns[2].Type})
	assert.EqualValues(t, 2, rep.RowCount)
}

func TestInspectKeepsAFilesTextFromControllingTheTerminal(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--json"}} {
		_, out := inspectFile(t, "f.jsonl", `{"a\u202e":"\u001b[2J\u009b\r\u007f"}`+"\n\x1b]0;title\a", flags...)
		assert.NotRegexp(t, `[\x00-\x09\x0b-\x1f\x7f-\x9f\x{202e}]`, out)
		assert.Contains(t, out, `[2J\u009b\r`)
	}
}
