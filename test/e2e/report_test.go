package e2e_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func TestAReportIsFollowedWhateverEachVersionHasAroundItsRows(t *testing.T) {
	t.Parallel()
	const top = "Account,9001\n\nsite,paid,depth\n,,m\n"
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", top+"a,$10.00,1\nb,($2.50),NA\nTotal,$7.50,1\n")
	table := d.Analyst.Register(file, registry.Choices{Typed: true, Tidy: true, OnSchemaChange: "freeze"})
	assert.Equal(t, []string{`["a","10.00",1]`, `["b","-2.50",null]`}, d.Contents(table))

	for version, want := range map[string][]string{
		top + "c,$1.00,2\n":                             {`["c","1.00",2]`},
		top + "c,-,-\n# checked\nd,$3.00,4\n\nPage 1\n": {`["c",null,null]`, `["d","3.00",4]`},
		top:                       nil,
		top + "Total,$0.00,0\n":   nil,
		"site,paid,depth m\ne,5,": {`["e","5.00",null]`},
	} {
		d.Analyst.Write(file, top+"z,$1.00,1\n")
		d.Analyst.Write(file, version)
		assert.Empty(t, d.Analyst.Table(table).FollowError, version)
		assert.ElementsMatch(t, want, d.Contents(table), version)
	}
}

func TestEditsOverruleTheShapeAndLeaveItToDetectionAgain(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	table := d.Analyst.Register(d.Analyst.Upload("a.csv", "k,n\na,10\nb,-999\nc,NA\nTotal,-989\n"), registry.Choices{Typed: true})
	assert.Contains(t, notesOf(table), "turn on `tidy` to read them as BIGINT")
	edit := func(tidy *bool, changes registry.OptionChanges) []string {
		table = d.Analyst.Edit(table, registry.EditRequest{Tidy: tidy, Options: changes})
		return d.Contents(table)
	}
	assert.Equal(t, []string{`["Total",-989]`, `["a",10]`, `["b",null]`, `["c",null]`},
		edit(new(true), registry.OptionChanges{FooterRows: new(0), NullValues: &[]string{"-999"}}))
	assert.Equal(t, []string{`["a",10]`, `["b",-999]`, `["c",null]`}, edit(nil, registry.OptionChanges{FooterRows: new(-1), NullValues: &[]string{}}))
	assert.Zero(t, table.Options)
	assert.Equal(t, []string{`["a","10"]`, `["b","-999"]`, `["c","NA"]`}, edit(new(false), registry.OptionChanges{}))
	d.Analyst.TryEdit(table, registry.EditRequest{Options: registry.OptionChanges{Comment: new("rem")}}).Is(http.StatusBadRequest)
}

func TestATableWithBasicDetectionKeepsItsReadingUntilItIsEdited(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", "k,n\na,1\n")
	table := d.Analyst.Register(file, registry.Choices{Options: report.Overrides{Detection: report.BasicDetection}})
	d.Analyst.Write(file, "k,n\na,10\nb,20\nTotal,30\n")
	assert.Len(t, d.Contents(table), 3)
	assert.Contains(t, notesOf(d.Analyst.Table(table)), "`detection` is `basic`")

	assert.EqualValues(t, 3, previewOf(d.Analyst, file, registry.Choices{}).RowCount)
	assert.Equal(t, d.Analyst.Table(table), d.Analyst.Register(file, registry.Choices{}), "a script that registers again changes nothing")
	assert.Len(t, d.Contents(d.Analyst.Register(file, registry.Choices{TableName: "fresh"})), 2)
	assert.Len(t, d.Contents(d.Analyst.Edit(table, registry.EditRequest{Options: registry.OptionChanges{Detection: new("full")}})), 2)
}

func TestARepairShowsWhatItConvertedAndCanBeMadeAgain(t *testing.T) {
	t.Parallel()
	const polish = "city,n\n\xa3\xf3d\x9f,10\nRzym,20\nRazem,30\n"
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", polish)
	offer := d.Analyst.TryRegister(file, registry.Choices{}).Problem(http.StatusUnprocessableEntity, "not_utf8")
	assert.Contains(t, offer.Detail, "£ódŸ")
	table := d.Analyst.Register(file, registry.Choices{Repair: true})
	assert.Regexp(t, "£ódŸ.*`encoding`", notesOf(table))

	d.Analyst.Edit(table, registry.EditRequest{Options: registry.OptionChanges{Encoding: new("windows-1250")}})
	d.Analyst.Write(file, polish)
	assert.Equal(t, []string{`["Rzym","20"]`, `["Łódź","10"]`}, d.Contents(table))
}

func TestEverySurfaceTakesTheOptionsOfAReport(t *testing.T) {
	t.Parallel()
	const content = "k,paid\nname,gross\na,$5\n% gone\nb,none,x\nc,1\n"
	options := report.Overrides{HeaderRows: 2, FooterRows: new(1), Comment: "%", ExtraColumns: new(true), NullValues: &[]string{"none", "a, b"}, Detection: "basic"}
	for name, register := range map[string]func(*testing.T, *harness.Deployment, harness.File){
		"REST": func(_ *testing.T, d *harness.Deployment, file harness.File) {
			d.Analyst.Register(file, registry.Choices{Typed: true, Tidy: true, Options: options})
		},
		"CLI": func(_ *testing.T, d *harness.Deployment, file harness.File) {
			d.Analyst.Shell().Run("mount", file.Reference, "--typed", "--tidy", "--header-rows", "2", "--footer-rows", "1", "--comment", "%",
				"--extra-columns", "--null-value", "none", "--null-value", "a, b", "--detection", "basic").Exits(0)
		},
		"MCP": func(t *testing.T, d *harness.Deployment, file harness.File) {
			newAgent(t, d, d.Analyst).call("manage_table", toolArgs{
				"action": "register", "reference": file.Reference, "connection": "scratch", "typed": true, "tidy": true, "options": options,
			})
		},
		"portal": func(_ *testing.T, d *harness.Deployment, file harness.File) {
			d.Analyst.SignIn().Submit(file.Page(), "register", url.Values{
				"connection": {"scratch"}, "typed": {"true"}, "tidy": {"true"}, "header_rows": {"2"}, "footer_rows": {"1"}, "comment": {"%"},
				"extra_columns": {"true"}, "null_values": {`none, "a, b"`}, "detection": {"basic"},
			}).Is(http.StatusOK)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := harness.New(t)
			register(t, d, d.Analyst.Upload("a.csv", content))
			tables := harness.Get[registry.TableListing](d.Analyst, "tables").Tables
			require.Len(t, tables, 1)
			assert.Equal(t, options, tables[0].Options)
			assert.Equal(t, "k name VARCHAR, paid gross BIGINT, column_3 VARCHAR", spelledColumns(tables[0]))
			assert.Equal(t, []string{`["a",5,null]`, `["b",null,"x"]`}, d.Contents(tables[0]))
		})
	}
}
