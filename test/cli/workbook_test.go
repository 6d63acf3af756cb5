package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/test/harness"
	"github.com/tablemount/tablemount/test/workbook"
)

func TestMountMakesATableOfEachSheetAndKeepsThemTheSecondTime(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	sh := d.Analyst.Shell()
	type result struct{ Tables []client.Table }
	hidden, shops := workbook.Of("Secret", "a\n1"), workbook.Of("Q1 shops", "code|n\n'007|1")
	hidden.Hidden = true
	file := sh.Write("budget.xlsx", workbook.With(hidden, workbook.Of("Blank", ""), shops, workbook.Of("予算", "item|cost\npens|2")))
	assert.Contains(t, sh.Run("inspect", file, "--sheet", "予算").Exits(done).Stdout, "cost")

	first := harness.Printed[result](sh, done, "mount", file, "--all-sheets").Tables
	require.Len(t, first, 2)
	assert.Equal(t, []string{"analyst_budget_q1_shops", "analyst_budget_sheet"}, []string{first[0].Name(), first[1].Name()})
	stranger := d.Other.Shell()
	stranger.Run("mount", stranger.Write(file, sh.Read(file)), "--all-sheets").Exits(conflict)
	assert.Empty(t, harness.Printed[[]client.File](stranger, done, "files"), "nothing is uploaded for names that are taken")

	sh.Write(file, workbook.With(workbook.Of("実績", "item|paid\nink|3"), workbook.Of("予算", "item|cost\nink|4"), shops))
	second := harness.Printed[result](sh, done, "mount", file, "--all-sheets").Tables
	require.Len(t, second, 3)
	assert.Equal(t, []string{"analyst_budget_sheet_2", first[1].ID, first[0].ID}, []string{second[0].Name(), second[1].ID, second[2].ID})
	assert.Equal(t, first[0].File.ID, second[0].File.ID)
	assert.Equal(t, []string{`["ink",4]`}, d.Rows(t, "SELECT * FROM "+first[1].QueryTable))

	assert.Contains(t, sh.Run("mount", file).Exits(misuse).Stderr, "--all-sheets")
	sh.Write(file, workbook.With(workbook.Of("Paid's $2", "item|paid\nink|#N/A"), workbook.Of("予算", "item|cost\nink|4\npens|2"), shops))
	renamed := sh.Run("mount", file, "--all-sheets").Exits(refused)
	assert.Contains(t, renamed.Stderr, `tablemount edit analyst_budget_sheet_2 --sheet 'Paid'\''s $2', and tablemount unmount analyst_budget_paid_s_2.`)
	assert.NotContains(t, renamed.Stderr, "is behind", "it is told once")
	assert.Regexp(t, `^SHEET .*\nPaid.*\n予算 .* 2 \(was 1\)\nQ1 shops .*\nPaid's \$2, 予算, Q1 shops: .*\n(Paid's \$2: .*\n)+$`, renamed.Stdout)

	assert.Contains(t, sh.Run("mount", sh.Write("a.csv", stores), "--all-sheets").Exits(misuse).Stderr, "workbook")
}

func TestMountOffersACopyAndKeepsThatChoice(t *testing.T) {
	t.Parallel()
	sh := deploy(t).Analyst.Shell()
	file := sh.Write("a.csv", "k,note\n1,\"a\nb\"\n")
	assert.Contains(t, sh.Run("mount", file).Stderr, "--storage")
	assert.Equal(t, client.Copy, mount(sh, file, "--storage", "copy").Storage)
	assert.Equal(t, client.Copy, mount(sh, sh.Write(file, stores)).Storage)
	assert.Equal(t, client.InPlace, mount(sh, file, "--reset").Storage)
}
