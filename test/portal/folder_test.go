package portal_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/test/harness"
)

func TestAFolderIsMountedAndShowsItsParts(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithFolders)
	d.Drop("orders/day=2026-01-01/a.csv", "id,total\n1,2.5\n")
	d.Drop("orders/day=2026-01-02/<b>.csv", "id,total,coupon\n2,3,SALE\n")
	d.Drop("orders/day=2026-01-03/a.csv", "id,total\n3,\"4")
	b := openAs(t, d, d.Analyst, "files")
	b.fill("#add [name=uri]", "s3://"+d.DropBucket+"/"+harness.GrantedPrefix+"orders/")
	b.click("#folder summary")
	b.pick("#add [name=mode]", "All")
	b.look("add-folder")
	b.follow("#add button")
	assert.Regexp(t, `"day=2026-01-03/a.csv" is refused.*line 2.*“If a part is bad”`, b.text(".refusal"))
	b.look("folder-refused")

	b.click("[name=on_bad_part][value=leave_out]")
	b.follow("#register-table")
	assert.Contains(t, b.text("#stale"), "is left out")
	assert.Regexp(t, `(?s)coupon.*1\s+day=2026-01-02/<b>.csv`, b.text("#columns"))
	assert.Regexp(t, `(?s)day=2026-01-03/a.csv.*Held`, b.text("#parts"))
	b.look("folder-table")
	b.follow("#parts a")
	assert.Len(t, b.texts("#parts tbody tr"), 3)
	b.look("folder-parts")

	d.Drop("orders/day=2026-01-03/a.csv", "id,total\n3,4\n").Deliver()
	table := newestTable(d)
	b.open("tables/" + table.ID + "/choices")
	b.click("[name=on_bad_part][value=refuse]")
	b.follow("#save")
	assert.Equal(t, []any{"refuse", int64(3), false}, []any{string(newestTable(d).OnBadPart), table.RowCount, table.Stale})
}
