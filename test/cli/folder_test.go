package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/test/harness"
)

func TestMountUploadsAFolderAndThenOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	d := deploy(t, harness.WithFolders)
	sh, folder := d.Analyst.Shell(), filepath.Join(t.TempDir(), "sales.2026")
	write := func(key, content string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, key)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(folder, key), []byte(content), 0o644))
	}
	for key, content := range map[string]string{"m=1/a b.csv": "k\n1\n", "m=2/a.csv": "k\n2\n", "m=2/é+.csv": "k\n3\n", ".git/x.csv": "junk", "README.md": "junk"} {
		write(key, content)
	}
	assert.Contains(t, sh.Run("mount", folder).Exits(misuse).Stderr, "--all")
	assert.Contains(t, sh.Run("mount", folder, "--all", "--match", "*.csv").Exits(misuse).Stderr, "no file")
	table := mount(sh, folder, "--all", "--match", "**/*.csv", "--typed")
	assert.Equal(t, []any{"analyst_sales_2026", 3}, []any{table.Name(), table.Parts})
	assert.Contains(t, sh.Run("mount", folder, "--all").Exits(done).Stderr, "is unchanged, at version 1", "it keeps the pattern")

	write("m=1/a b.csv", "k\n4\n")
	require.NoError(t, os.Remove(filepath.Join(folder, "m=2/a.csv")))
	assert.Contains(t, sh.Run("mount", folder, "--all").Exits(misuse).Stderr, "lacks 1 file sent before: m=2/a.csv.")
	assert.Contains(t, sh.Run("mount", folder, "--all", "--missing", "remove").Exits(done).Stderr, "Sent 1 file of 2 and removed 1")
	assert.Equal(t, []string{`[3,2]`, `[4,1]`}, d.Rows(t, "SELECT k, m FROM "+table.QueryTable+" ORDER BY 1"))
	assert.Len(t, harness.Printed[[]client.TableVerdict](sh, done, "history", table.ID), 2, "a run is one swap")

	write("bad.csv", "k\n\"5")
	assert.Regexp(t, `"bad.csv".*--on-bad-part`, sh.Run("mount", folder, "--all", "--match", "**/*.csv").Exits(refused).Stderr)
	assert.Equal(t, table.ID, harness.Printed[mounted](sh, partial, "mount", folder, "--all", "--on-bad-part", "leave_out").ID)
	assert.Regexp(t, `bad.csv +held`, sh.Run("parts", table.ID, "--state", "held").Exits(done).Stdout)

	sh.Run("edit", table.ID, "--repair").Exits(misuse)

	for _, key := range []string{"caf\xe9.csv", `a\b.csv`, "two\nlines.csv"} {
		if os.WriteFile(filepath.Join(folder, key), nil, 0o644) == nil { // macOS takes only UTF-8
			assert.Contains(t, sh.Run("mount", folder, "--all").Exits(misuse).Stderr, "Rename the file")
			require.NoError(t, os.Remove(filepath.Join(folder, key)))
		}
	}
	sh.Run("files", "delete", string(table.File.Reference), "--drop-tables").Exits(done)
	assert.Empty(t, d.Keys(d.Bucket))
}

func TestMountDoesNotTakeAFolderForAnotherOfItsName(t *testing.T) {
	t.Parallel()
	d := deploy(t, harness.WithFolders)
	sh := d.Analyst.Shell()
	data := func(key string) string {
		folder := filepath.Join(t.TempDir(), "data")
		require.NoError(t, os.Mkdir(folder, 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(folder, key), []byte("k\n1\n"), 0o644))
		return folder
	}
	jan, feb := data("jan.csv"), data("feb.csv")
	first := mount(sh, jan, "--all", "--name", "jan")
	assert.Equal(t, first.ID, mount(sh, jan, "--all").ID)
	assert.Contains(t, sh.Run("mount", feb, "--all").Exits(misuse).Stderr, "--name analyst_jan")
	assert.NotEqual(t, first.File.Reference, mount(sh, feb, "--all", "--name", "feb").File.Reference)
	assert.Equal(t, first.ID, mount(sh, jan, "--all", "--name", "analyst_jan").ID)
	assert.Equal(t, []string{`["jan.csv"]`}, d.Rows(t, "SELECT _file FROM "+first.QueryTable))

	sh.Run("files", "edit", string(first.File.Reference), "--maintainers", d.Other.Address).Exits(done)
	added := mount(d.Other.Shell(), feb, "--all", "--name", "jan", "--missing", "keep")
	assert.Equal(t, []any{first.ID, 2}, []any{added.ID, added.Parts}, "a colleague adds a day without having the others")
	assert.Contains(t, sh.Run("mount", jan, "--all", "--name", "jan").Exits(misuse).Stderr, "feb.csv", "and the owner's next run does not take it away")
	assert.Contains(t, sh.Run("mount", jan, "--all", "--as", "today", "--name", "jan", "--missing", "keep").Exits(conflict).Stderr, "--as 'data'", "nor does another folder")
	assert.NotContains(t, d.Other.Shell().Run("mount", filepath.Join(jan, "jan.csv"), "--name", "jan").Exits(conflict).Stderr, "--as", "a file is no version of a folder")
}

func TestMountTakesAFolderInS3TheSecondTimeToo(t *testing.T) {
	t.Parallel()
	d := deploy(t, harness.WithFolders)
	d.Drop("acme/d=1/a.csv", "k\n1\n")
	sh, uri := d.Analyst.Shell(), "s3://"+d.DropBucket+"/"+harness.GrantedPrefix+"acme/"
	args := []string{uri, "--match", "**/*.csv", "--all"}
	assert.Contains(t, sh.Run("mount", uri).Exits(misuse).Stderr, "--mode to all")
	first := mount(sh, append(args, "--typed", "--on-bad-part", "leave_out")...)
	d.Drop("acme/d=2/a.csv", "k\n2\n")
	d.Drop("acme/README.md", "Not a part")
	again := mount(sh, uri, "--all")
	assert.Equal(t, []any{first.ID, "analyst_acme", 2, true, client.LeaveOut}, []any{again.ID, again.Name(), again.Parts, again.Typed, again.OnBadPart})
	assert.Equal(t, int64(1), mount(sh, uri, "--match", "*/*.csv", "--name", "acme").RowCount, "a choice that only parts have is not kept")
}
