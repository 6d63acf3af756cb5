package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/test/harness"
)

func TestABrokenFileBecomesATableThatFollowsAndIsExported(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	sh, admin := d.Analyst.Shell(), d.Admin.Shell()
	file := sh.Write("Q3 stores.csv", torn)

	refusedRun := sh.Run("mount", file).Exits(refused)
	assert.Empty(t, refusedRun.Stdout)
	assert.Regexp(t, `(?s)line 2.*--repair`, refusedRun.Stderr)

	first := mount(sh, file, "--repair", "--typed", "--name", "rebates")
	assert.Equal(t, "unchanged", first.FileChange, "the refused upload is used")
	assert.Equal(t, "analyst_rebates", first.Name())
	assert.Equal(t, 2, first.Version)

	again := sh.Run("mount", file).Exits(done)
	assert.Regexp(t, `^Table .*\nState .*\nRows +2\nFile .*\n$`, again.Stdout, "a repeat prints only what is new")
	assert.Contains(t, sh.Run("tables", "rebates").Exits(done).Stdout, first.SampleSQL)
	assert.Regexp(t, `(?s)earlier choices: --repair --typed.*is unchanged`, again.Stderr)
	assert.Equal(t, first.Table, harness.Printed[client.Table](sh, done, "tables", "rebates"), "a repair of the same bytes is no change")

	joined := "SELECT u.id, u.name, s.region FROM analyst_rebates u JOIN warehouse.public.stores s ON s.store_id = u.id ORDER BY 1"
	assert.Equal(t, "id  name        region\n 1  north gate  east\n 2  south       south\n(2 rows)\n", sh.Run("query", joined).Exits(done).Stdout)

	second := mount(sh, sh.Write(file, torn+"3,west\n"))
	assert.Equal(t, "new_version", second.FileChange)
	assert.Equal(t, first.ID, second.ID)
	assert.Equal(t, first.Registration(), second.Registration())
	assert.EqualValues(t, 3, second.RowCount)

	written := push(sh, sh.Write("next.csv", stores), "--to", file, "-m", "Back to two")
	assert.Equal(t, []string{first.QueryTable + " on scratch now reads version 5."}, written.TableChanges)
	assert.Regexp(t, `5  current .* Back to two`, sh.Run("files", "versions", file).Exits(done).Stdout)

	exported := harness.Printed[client.Exported](sh, done, "export", joined, "--output", "joined.jsonl", "--mount")
	assert.Equal(t, `{"id":1,"name":"north","region":"east"}`+"\n"+`{"id":2,"name":"south","region":"south"}`+"\n", sh.Read("joined.jsonl"))
	require.NotNil(t, exported.Table)
	assert.Regexp(t, `(?s)analyst_joined +scratch +follows +2 .*analyst_rebates +scratch +follows +2 `, sh.Run("tables").Exits(done).Stdout)

	assert.EqualValues(t, "not_registrant", harness.Printed[refusal.Problem](d.Other.Shell(), denied, "unmount", "rebates").Code)
	assert.EqualValues(t, "name_taken", harness.Printed[refusal.Problem](d.Other.Shell(), conflict,
		"mount", d.Other.Upload("joined.csv", stores).Reference).Code)
	sh.Run("unmount", first.QueryTable).Exits(done)
	sh.Run("tables", first.ID).Exits(notFound)
	assert.Equal(t, torn, sh.Run("files", "get", file, "--version", "1", "-o", "-").Exits(done).Stdout, "the file stays")

	assert.Contains(t, sh.Run("files", "delete", "joined.jsonl").Exits(misuse).Stderr, "would drop analyst_joined")
	sh.Run("files", "delete", "joined.jsonl", "--drop-tables").Exits(done)
	assert.Len(t, harness.Printed[[]client.File](sh, done, "files"), 1)

	assert.Regexp(t, `table_unregister +other@example.com .* failed: `, admin.Run("audit", "--action", "table_unregister").Exits(done).Stdout)
	assert.Equal(t, 2, harness.Printed[client.SweepSummary](admin, done, "sweep").FilesChecked)
	assert.Empty(t, d.InEngine(d.Schema))
}
