package e2e_test

import (
	"fmt"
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

func TestAWriteMovesTheTablesThatFollowAndSaysSo(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	plain, held := d.Analyst.Register(file, named("plain")), d.Analyst.Register(file, pinned("held"))
	typed := d.Admin.Register(file, registry.Choices{TableName: "typed", Typed: true})

	d.Analyst.Write(file, edition(2))
	assert.Equal(t, 1, strings.Count(d.Logs.String(), `"msg":"inspect","file":"`+file.Reference+`","version":2`), "one inspection serves all")
	assert.Equal(t, []string{
		plain.QueryTable + ` on scratch now reads version 3. Its columns changed: added "city"; removed "name".`,
		held.QueryTable + " on scratch is pinned to version 1 and is now behind this file; it stays there until it is moved.",
		typed.QueryTable + ` on scratch now reads version 3. Its columns changed: added "city"; removed "name"; retyped "id" from BIGINT to DECIMAL(38,1).`,
	}, d.Analyst.Write(file, "id,city\n1.5,Lyon\n").TableChanges)
	assert.Equal(t, []string{`["1.5","Lyon"]`}, d.Contents(plain))
	assert.Equal(t, editionRow(1), d.Contents(held))
	held = d.Analyst.Table(held)
	assert.True(t, held.Stale && held.State == registry.Behind && held.FollowError == "")

	for _, event := range d.Audit(record.ActionFollow)[:2] {
		assert.Equal(t, map[string]string{plain.ID: d.Analyst.Address, typed.ID: d.Admin.Address}[event.RegistrationID], event.Actor)
		assert.Equal(t, []string{"name", "city"}, []string{event.ColumnsBefore[1].Name, event.ColumnsAfter[1].Name})
		assert.Len(t, event.Statements, 3)
	}

	written := d.Analyst.Write(file, "id,city\n2,Nice\n")
	assert.Equal(t, typed.QueryTable+" on scratch now reads version 4.", written.TableChanges[2], "a type stays while the values fit")
}

func TestAFailedFollowNeverFailsTheWrite(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	table := d.Analyst.Register(file, named("a"))
	behind := func(written registry.Written, reason string) {
		t.Helper()
		now := d.Analyst.Table(table)
		assert.True(t, now.Stale && now.State == registry.Behind && now.Version == 1)
		assert.Contains(t, now.FollowError, reason)
		assert.NotContains(t, now.FollowError, "127.0.0.1")
		assert.Equal(t, []string{table.QueryTable + " on scratch is behind this file, on version 1. " + now.FollowError}, written.TableChanges)
		assert.Equal(t, editionRow(1), d.Contents(table))
		assert.False(t, d.Audit(record.ActionFollow)[0].Success)
	}
	behind(d.Analyst.Write(file, unreadable), "ine 3")
	behind(d.Analyst.Write(file, torn), "repair")

	reads := d.Storage.Record()
	assert.Zero(t, d.Sweep().TablesRefused)
	assert.Zero(t, reads("x-id=GetObject"), "a refused version is not read again")

	d.Trino.Fail("SECURITY DEFINER")
	behind(d.Analyst.Write(file, edition(4)), "while publishing the table")
	d.Trino.Clear()
	assert.Equal(t, 1, d.Sweep().TablesMoved)
	now := d.Analyst.Table(table)
	assert.True(t, !now.Stale && now.State == registry.Follows && now.FollowError == "")
	assert.Equal(t, editionRow(4), d.Contents(table))
	d.RequireTidy()
}

func TestWhatATableRemembersAcrossVersions(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	for name, tc := range map[string]struct {
		file     string
		choices  registry.Choices
		versions []string
		rows     []string
		columns  []string
	}{
		"separator afresh":     {"a.csv", registry.Choices{}, []string{edition(1), "id;name\n2;b\n"}, []string{`["2","b"]`}, []string{"id", "name"}},
		"separator fixed":      {"a.csv", registry.Choices{Options: report.Overrides{Delimiter: ","}}, []string{edition(1), "id;name\n2;b\n"}, []string{`["2;b"]`}, []string{"id;name"}},
		"header remembered":    {"a.csv", registry.Choices{}, []string{edition(1), "1,2.5\n2,3.5\n3,4.5\n"}, []string{`["2","3.5"]`, `["3","4.5"]`}, []string{"1", "2.5"}},
		"no header remembered": {"a.csv", registry.Choices{}, []string{"1,2.5\n2,3.5\n3,4.5\n", "a,b\nc,d\n"}, []string{`["a","b"]`, `["c","d"]`}, []string{"column_1", "column_2"}},
		"empty csv":            {"a.csv", registry.Choices{Typed: true}, []string{edition(1), ""}, nil, []string{"id", "name"}},
		"empty json":           {"a.jsonl", registry.Choices{}, []string{`{"a":{"b":1}}`, "\n"}, nil, []string{"a"}},
		"json types":           {"a.jsonl", registry.Choices{}, []string{`{"a":"x"}`, "", `{"a":1}`}, []string{`["1"]`}, []string{"a"}},
	} {
		tc.choices.TableName = name
		file := d.Analyst.Upload(tc.file, tc.versions[0])
		table := d.Analyst.Register(file, tc.choices)
		for _, content := range tc.versions[1:] {
			assert.Contains(t, d.Analyst.Write(file, content).TableChanges[0], "now reads", name)
		}
		assert.Equal(t, tc.rows, d.Contents(table), name)
		assert.Equal(t, tc.columns, columnNames(d.Analyst.Table(table)), name)
	}
}

func TestSchemaRulesHoldVersionsBack(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", "id,name\n1,a\n")
	var tables []registry.Table
	for _, rule := range []record.SchemaRule{record.AdditiveOnly, record.Frozen} {
		tables = append(tables, d.Analyst.Register(file, registry.Choices{TableName: string(rule), Typed: true, OnSchemaChange: rule}))
	}
	for _, step := range []struct {
		content  string
		rows     [2]string
		heldBack [2]string
	}{
		{"name,id\nb,2\n", [2]string{`[2,"b"]`, `[2,"b"]`}, [2]string{}},
		{"city,id,name\nLyon,3,c\n", [2]string{`[3,"c","Lyon"]`, `[2,"b"]`}, [2]string{"", `added "city"`}},
		{"id,city\n4,Nice\n", [2]string{`[3,"c","Lyon"]`, `[2,"b"]`}, [2]string{`removed "name"`, `added "city"; removed "name"`}},
		{"id,name,city\nx,e,Pau\n", [2]string{`[3,"c","Lyon"]`, `[2,"b"]`}, [2]string{`retyped "id" from BIGINT to VARCHAR`, "retyped"}},
	} {
		changes := d.Analyst.Write(file, step.content).TableChanges
		for i, table := range tables {
			assert.Equal(t, []string{step.rows[i]}, d.Contents(table), step.content)
			assert.Equal(t, step.heldBack[i] != "", d.Analyst.Table(table).Stale, step.content)
			assert.Contains(t, changes[i], step.heldBack[i])
		}
	}
}

func TestAFollowRepairsOnceUnderTheOldestRegistrantWhoAsked(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	indifferent := d.Analyst.Register(file, named("indifferent"))
	d.Analyst.Register(file, registry.Choices{TableName: "pinned", Repair: true, Follow: new(false)})
	oldest, younger := d.Admin.Register(file, repairing("oldest")), d.Analyst.Register(file, repairing("younger"))

	requireRepaired := func(written registry.Written) {
		t.Helper()
		trail := d.Analyst.Versions(file)
		require.Equal(t, written.Version+1, trail[0].Version)
		assert.Equal(t, written.Version, trail[0].RepairOf)
		assert.Equal(t, d.Admin.Address, trail[0].Author)
		assert.Equal(t, fmt.Sprintf("%s on scratch now reads version %d. %s", oldest.QueryTable, trail[0].Version, trail[0].ChangeSummary), written.TableChanges[2])
		assert.Equal(t, 1, strings.Count(strings.Join(written.TableChanges, ""), "Saved version"))
		assert.Equal(t, []string{`["1","north gate"]`}, d.Contents(indifferent))
		assert.Equal(t, trail[0].ChangeSummary, d.Analyst.Table(oldest).Repaired)
		assert.Empty(t, d.Analyst.Table(younger).Repaired)

		d.Created(d.Bucket, trail[0].Key).Deliver()
		d.Sweep()
		assert.Len(t, d.Analyst.Versions(file), len(trail), "a repair's own event changes nothing")
	}
	requireRepaired(d.Analyst.Write(file, torn))
	requireRepaired(harness.Decode[registry.Written](d.Analyst.Do(http.MethodPost, file.Path("versions/2/restore"), nil), http.StatusOK))

	assert.Contains(t, d.Analyst.Write(file, unreadable+"5,\"a\nb\"\n").TableChanges[2], "behind")
	assert.Len(t, d.Analyst.Versions(file), 6, "what a repair cannot mend is not rewritten")
}

func TestRegisteringWithRepairMovesTheOtherTables(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	earlier := d.Analyst.Register(file, named("earlier"))
	d.Analyst.Write(file, "id,name\n1,\x93\x8c\x8b\x9e\n")
	table := d.Analyst.Register(file, registry.Choices{Repair: true, Options: report.Overrides{Encoding: "shift_jis"}})
	assert.Contains(t, table.Repaired, "shift_jis")
	assert.Equal(t, []string{`["1","東京"]`}, d.Contents(earlier))

	d.Analyst.Do(http.MethodPost, file.Path("versions/3/restore"), nil).Is(http.StatusOK)
	assert.Equal(t, []string{`["1","東京"]`}, d.Contents(table), "corrected text is not converted twice")
}

func TestARepairNeverBuriesANewerVersion(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	table := d.Analyst.Register(file, repairing("a"))
	defective := d.PutObject(d.Bucket, file.VersionKey("0-defective"), torn)
	d.Storage.Before("PUT ", func() { d.PutObject(d.Bucket, file.VersionKey("0-newer"), edition(2)) })
	defective.Deliver()

	assert.Equal(t, editionRow(2), d.Contents(table))
	trail := d.Analyst.Versions(file)
	require.Len(t, trail, 4)
	assert.Equal(t, file.VersionKey("0-newer"), trail[0].Key)
	assert.Equal(t, 2, trail[1].RepairOf)
}
