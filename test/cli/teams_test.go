package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/test/harness"
)

func TestAColleagueRunsTheOwnersCommandsAndKeepsTheSameTable(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	owner, colleague := d.Analyst.Shell(), d.Other.Shell()
	first := mount(owner, owner.Write("stores.csv", stores), "--typed")
	assert.Contains(t, colleague.Run("mount", colleague.Write("stores.csv", stores)).Exits(conflict).Stderr, "ask to be a maintainer")
	assert.Empty(t, harness.Printed[[]client.File](colleague, done, "files"), "nothing is uploaded for a name that is taken")
	namesake := push(colleague, "stores.csv")

	assert.Contains(t, owner.Run("files", "edit", "stores", "--maintainers", d.Other.Address).Exits(notFound).Stderr, `give its file, "stores.csv"`)
	assert.Contains(t, owner.Run("files", "edit", "stores.csv", "--maintainers", d.Other.Address).Exits(done).Stdout, "maintained by "+d.Other.Address)
	next := mount(colleague, colleague.Write("stores.csv", stores+"3,east\n"))
	assert.Equal(t, []any{first.ID, 2, true, d.Analyst.Address}, []any{next.ID, next.Version, next.Typed, next.RegisteredBy})
	assert.Contains(t, colleague.Run("mount", colleague.Write("monday.csv", stores), "--name", "stores").Exits(conflict).Stderr, `--as 'stores.csv'`)
	assert.Contains(t, colleague.Run("mount", string(namesake.Reference), "--name", "stores").Exits(conflict).Stderr, "--replace")
	for _, sh := range []harness.Shell{owner, colleague} {
		sh.Run("mount", sh.Write("tuesday.csv", stores), "--name", "stores", "--replace=false").Exits(conflict)
		assert.Empty(t, harness.Printed[[]client.File](sh, done, "files", "--search", "tuesday"))
	}
	colleague.Run("files", "delete", string(namesake.Reference)).Exits(done)
	assert.Equal(t, 3, push(colleague, colleague.Write("stores.csv", stores)).Version)
	assert.False(t, harness.Printed[client.Table](colleague, done, "edit", "stores", "--reset").Typed)
	assert.Equal(t, d.Other.Address, mount(colleague, "monday.csv", "--name", "stores", "--replace").RegisteredBy)

	named := mount(owner, owner.Write("rebates.csv", stores+"3"), "--name", "q3")
	push(colleague, colleague.Write("rebates.csv", stores+"4"))
	owner.Run("files", "edit", "rebates.csv", "--maintainers", d.Other.Address).Exits(done)
	assert.Regexp(t, `(?s)`+named.QueryTable+`.*cut short`, colleague.Run("mount", "rebates.csv").Exits(done).Stdout, "the same note is news of another version")
}

func TestAManagedTableIsFedFromS3ExportedAsItWasAndDropped(t *testing.T) {
	t.Parallel()
	d := deploy(t, harness.WithManagedTables)
	sh := d.Analyst.Shell()
	d.Drop("one.csv", stores)
	d.Drop("feed/1.csv", "id,name\n3,east\n")
	sh.Run("managed", "preview", dropURI(d, "one.csv")).Exits(done)
	sh.Run("managed", "create", "stores", dropURI(d, "one.csv"), "--classification", "internal").Exits(done)
	sh.Run("managed", "write", "stores", dropURI(d, "feed/"), "--match", "*.csv").Exits(done)
	table := harness.Printed[client.ManagedTable](sh, done, "managed", "edit", "stores", "--subscribe", dropURI(d, "feed/"), "--match", "*.csv")
	d.Drop("feed/2.csv", "id,name\n4,west\n").Deliver()
	assert.Len(t, d.Rows(t, "SELECT * FROM "+table.QueryTable), 4)

	assert.Contains(t, sh.Run("managed", "history", "stores").Exits(done).Stdout, "FOR VERSION AS OF gives today's rows")
	history := harness.Printed[[]client.ManagedChange](sh, done, "managed", "history", "stores")
	sh.Run("export", "--managed-table", "stores", "--as-of", history[2].ID, "-o", "then.csv").Exits(done)
	assert.Equal(t, stores, sh.Read("then.csv"))
	assert.Contains(t, sh.Run("export", "SELECT 1 n", "-c", "scratch", "--to", "then.csv").Exits(done).Stdout, "version 2 of then.csv")

	assert.Len(t, harness.Printed[client.ManagedTable](d.Admin.Shell(), done, "managed", "drop-column", "stores", "name").Columns, 1)
	sh.Run("managed", "drop", "stores").Exits(done)
	sh.Run("managed", "show", "stores").Exits(notFound)
}
