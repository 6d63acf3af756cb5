package cli_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/test/harness"
)

const attention = 8

func TestACutShortDeliveryIsHeldComparedAndNoticedByAScheduler(t *testing.T) {
	t.Parallel()
	d := deploy(t, harness.NewInbox(t, "alerts").Add)
	sh := d.Analyst.Shell()
	file := sh.Write("stock.csv", harness.Stock(1, 999))
	assert.Contains(t, sh.Run("inspect", file, "--suggest-checks").Exits(done).Stdout, "--min-rows 400 --max-row-change 50% --unique id --not-null id,name,qty")
	assert.Contains(t, sh.Run("channels").Exits(done).Stdout, "alerts")
	mount(sh, file, "--max-row-change", "30%", "--unique", "id", "--require", "qty ge 0", "--expect-every", "26h", "--notify", "alerts", "--on-schema-change", "freeze")
	mount(sh, file, "--name", "then", "--follow=false")
	assert.Equal(t, "No table is late or behind.\n", sh.Run("tables", "--check").Exits(done).Stdout)

	again := sh.Run("mount", sh.Write(file, harness.Stock(1, 99, "100,renamed,2")), "--name", "stock").Exits(refused)
	assert.Contains(t, again.Stderr, `--max-row-change 30% --unique id --require "qty ge 0" --expect-every 26h --notify alerts`)
	assert.Contains(t, again.Stderr, "It has 100 rows after 999, a change of 89.99%, and --max-row-change is 30%.")
	assert.Regexp(t, `stays on version 1\..*tablemount move analyst_stock --accept`, again.Stderr)
	assert.Len(t, harness.Printed[[]client.Table](sh, attention, "tables", "--check"), 1, "a pinned table is where it should be")
	assert.Len(t, harness.Printed[[]client.Table](sh, done, "tables", "--behind"), 2)
	diff := sh.Run("diff", "stock").Exits(done).Stdout
	assert.Contains(t, diff, "From version 1 to 2, by id: 0 added, 899 removed, 1 changed, 99 unchanged.")
	assert.Contains(t, diff, `~ id="100"  name: "item 100" → "renamed"`)
	assert.EqualValues(t, 900, harness.Printed[client.Diff](sh, done, "diff", "stock", "--key", "").Removed)

	edited := harness.Printed[client.Table](sh, done, "edit", "stock", "--max-row-change", "", "--require", "", "--notify", "")
	assert.Equal(t, client.Watch{Checks: client.Checks{Unique: []string{"id"}}, ExpectEvery: "26h"}, edited.Watch)
	sh.Run("tables", "--check").Exits(done)
	d.Age(27 * time.Hour)
	assert.Contains(t, sh.Run("tables", "stock", "--check").Exits(attention).Stdout, "is late")
	assert.Contains(t, sh.Run("tables", "--late").Exits(done).Stdout, "follows, late")
}

func TestAManagedTableIsCheckedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	d := deploy(t, harness.WithManagedTables)
	sh := d.Analyst.Shell()
	sh.Run("managed", "create", "stock", sh.Write("a.csv", harness.Stock(1, 9)), "--classification", "internal", "--min-rows", "5").Exits(done)
	assert.Contains(t, sh.Run("managed", "edit", "stock", "--not-null", "name", "--expect-every", "1h").Exits(done).Stdout, "--min-rows 5 --not-null name --expect-every 1h")
	d.Age(2 * time.Hour)
	sh.Run("managed", "write", "stock", sh.Write("b.csv", harness.Stock(10, 11))).Exits(refused)
	assert.Contains(t, sh.Run("tables", "--check").Exits(attention).Stderr, "stock needs attention")
	assert.Contains(t, sh.Run("managed", "write", "stock", "b.csv", "--accept").Exits(done).Stdout, "in spite of its checks")
	assert.Empty(t, harness.Printed[[]client.ManagedTable](sh, done, "managed", "list", "--late"))
}
