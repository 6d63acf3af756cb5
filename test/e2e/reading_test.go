package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func previewOf(c *harness.Client, file harness.File, choices registry.Choices) registry.Preview {
	return harness.Decode[registry.Preview](c.Do(http.MethodPost, file.Path("inspect"), registry.PreviewRequest{Choices: choices}), http.StatusOK)
}

func notesOf(table registry.Table) string { return strings.Join(table.Notes, "\n") }

// Each first version settles something that the second, on its own, leaves open.
func TestEveryPathStartsFromWhatEarlierVersionsSettled(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		first, second string
		want          []string
	}{
		"decimal comma":  {"id;amount\n1;1.234,50\n", "id;amount\n1;1.234\n2;2.500\n", []string{`[1,"1234.00"]`, `[2,"2500.00"]`}},
		"decimal point":  {"id;amount\n1;0.125\n", "id;amount\n1;12.500\n", []string{`[1,"12.500"]`}},
		"date order":     {"id,day\n1,31/01/2026\n", "id,day\n1,01/02/2026\n", []string{`[1,"2026-02-01"]`}},
		"missing header": {"1,2.5\n2,3.5\n3,4.5\n", "north,south\neast,west\n", []string{`["east","west"]`, `["north","south"]`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := harness.New(t)
			file := d.Analyst.Upload("a.csv", c.first)
			typed := func(name string, follow bool) registry.Choices {
				return registry.Choices{TableName: name, Typed: true, Follow: &follow}
			}
			followed := d.Analyst.Register(file, typed("followed", true))
			moved := d.Analyst.Register(file, typed("moved", false))
			d.Analyst.Register(file, typed("again", false))
			d.Analyst.Write(file, c.second)

			preview := previewOf(d.Analyst, file, typed("again", true))
			again := d.Analyst.Register(file, typed("again", true))
			require.Len(t, preview.Columns, len(again.Columns))
			for i, column := range preview.Columns {
				assert.Equal(t, again.Columns[i], registry.TableColumn{Name: column.Name, Type: column.Type})
			}
			assert.EqualValues(t, len(c.want), preview.RowCount)
			for _, table := range []registry.Table{followed, again, d.Analyst.Move(moved, registry.MoveRequest{})} {
				assert.Equal(t, c.want, d.Contents(table), table.QueryTable)
			}
			edited := d.Analyst.Edit(followed, registry.EditRequest{Options: registry.OptionChanges{Quote: new("'")}})
			assert.Equal(t, c.want, d.Contents(edited), "after an edit")
		})
	}
}

func TestAVersionInTheOtherOrderChangesNoLaterOne(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", "id,day\n1,31/01/2026\n")
	table := d.Analyst.Register(file, registry.Choices{Typed: true})
	d.Analyst.Write(file, "id,day\n1,01/31/2026\n")
	assert.Equal(t, []string{`[1,"2026-01-31"]`}, d.Contents(table))
	d.Analyst.Write(file, "id,day\n1,pending\n")
	d.Analyst.Write(file, "id,day\n1,01/02/2026\n")
	assert.Equal(t, []string{`[1,"2026-02-01"]`}, d.Contents(d.Analyst.Register(file, registry.Choices{Typed: true, Repair: true})))

	told := d.Analyst.Edit(table, registry.EditRequest{Options: registry.OptionChanges{DateOrder: new("mdy")}})
	assert.Equal(t, []string{`[1,"2026-01-02"]`}, d.Contents(told), "the caller's word wins")
	untold := d.Analyst.Edit(table, registry.EditRequest{Options: registry.OptionChanges{DateOrder: new("")}})
	assert.Equal(t, []string{`[1,"01/02/2026"]`}, d.Contents(untold), "the order that it overruled does not come back")
}

func TestRegisteringAgainSaysWhatItChanged(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", stores)
	frozen := registry.Choices{OnSchemaChange: record.Frozen, Options: report.Overrides{Delimiter: ","}}
	table := d.Analyst.Register(file, frozen)
	assert.Empty(t, d.Analyst.Register(file, frozen).Notes)

	d.Analyst.Write(file, "id,region\n1,a\n")
	const passed = `This changes the table's columns (added "region"; removed "name"), ` + "although its `on_schema_change` was `freeze`."
	assert.Equal(t, []string{passed}, previewOf(d.Analyst, file, frozen).Notes)
	assert.Equal(t, []string{passed}, d.Analyst.Register(file, frozen).Notes)

	const dropped = "`on_schema_change` from `freeze` to `follow`, `delimiter` from \",\" to unset"
	assert.Contains(t, previewOf(d.Analyst, file, registry.Choices{}).Notes[0], dropped)
	assert.Contains(t, notesOf(d.Analyst.Register(file, registry.Choices{})), dropped)
	assert.Equal(t, `on_schema_change from "freeze" to "follow", options.delimiter from "," to unset`, d.Audit(record.ActionRegister)[0].Detail)
	assert.Empty(t, d.Analyst.Table(table).Notes, "those notes are the answer's alone")
}

func TestReplaceFalseKeepsAnotherTable(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	first, second := d.Analyst.Upload("a.csv", edition(1)), d.Analyst.Upload("b.csv", edition(2))
	careful := registry.Choices{TableName: "analyst_t", Replace: new(false)}
	table := d.Analyst.Register(first, careful)
	careful.Typed = true
	assert.Equal(t, table.ID, d.Analyst.Register(first, careful).ID, "one's own table over the same file is no other")

	assert.Contains(t, d.Analyst.TryRegister(second, careful).Problem(http.StatusConflict, "name_taken").Detail, "a.csv")
	d.Admin.TryRegister(first, careful).Problem(http.StatusConflict, "name_taken")
	assert.EqualValues(t, "name_taken", previewOf(d.Analyst, second, careful).Problems[0].Code)
	assert.Equal(t, d.Analyst.Address, d.Analyst.Table(table).RegisteredBy)

	replaced := d.Analyst.Register(second, named("t"))
	assert.Contains(t, notesOf(replaced), `over another file, "a.csv"`)
	assert.Len(t, d.Analyst.Verdicts(replaced), 1, "another file's history does not carry over")
}

func TestAnOptionThatIsTakenAwayNoLongerDecides(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", "day;amount\n01/02/2026;12.500\n")
	table := d.Analyst.Register(file, registry.Choices{Typed: true, Options: report.Overrides{DecimalMark: ",", DateOrder: "dmy"}})
	d.Analyst.Edit(table, registry.EditRequest{Options: registry.OptionChanges{DecimalMark: new("")}})
	assert.Equal(t, []string{`["2026-02-01","12.500"]`}, d.Contents(table))
	d.Analyst.Edit(table, registry.EditRequest{Options: registry.OptionChanges{DateOrder: new("")}})
	assert.Equal(t, []string{`["01/02/2026","12.500"]`}, d.Contents(table))
}

func TestAFirstRowThatDiffersFromTheSettledHeaderIsNoted(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	const headed, bare = "id,amount\n1,2.5\n2,3.5\n", "1,2.5\n2,3.5\n3,4.5\n"
	for name, versions := range map[string][2]string{"data": {bare, headed}, "the header": {headed, bare}} {
		file := d.Analyst.Upload(name+".csv", versions[0])
		table := d.Analyst.Register(file, registry.Choices{})
		d.Analyst.Write(file, versions[0]+"9,9.5\n")
		assert.NotContains(t, notesOf(d.Analyst.Table(table)), "The first row")
		d.Analyst.Write(file, versions[1])
		assert.Contains(t, notesOf(d.Analyst.Table(table)), "The first row is read as "+name)
	}
}

func TestAnEncodingGivenAfterARepairSaysHowToApplyIt(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", "a,b\nM\x9fnchen,1\n")
	table := d.Analyst.Register(file, registry.Choices{Repair: true})
	edited := d.Analyst.Edit(table, registry.EditRequest{Options: registry.OptionChanges{Encoding: new("macintosh")}})
	assert.Contains(t, notesOf(edited), "To have version 1 corrected again")
	d.Analyst.Do(http.MethodPost, file.Path("versions/1/restore"), nil).Is(http.StatusOK)
	assert.Equal(t, []string{`["München","1"]`}, d.Contents(table))
}

func TestAFollowErrorOfAnEarlierReleaseIsWholeOnlyForTheFilesReaders(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", "id,qty\n1,1\n")
	table := d.Analyst.Register(file, registry.Choices{ColumnTypes: map[string]string{"qty": "BIGINT"}})
	d.Analyst.Write(file, "id,qty\n1,secret\n")
	alterRecords(t, d, `UPDATE registrations SET progress = (progress::jsonb - 'hold')::json`)
	assert.Contains(t, d.Analyst.Table(table).FollowError, "secret")
	assert.Equal(t, "Version 2 was not taken. It was refused; those who may read the file can see why.", d.Other.Table(table).FollowError)
}
