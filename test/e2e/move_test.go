package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

func toVersion(n int) registry.MoveRequest {
	return registry.MoveRequest{Target: registry.Target{Version: n}}
}

// story spells a table's history, newest first.
func story(c *harness.Client, table registry.Table) (entries []string) {
	for _, v := range c.Verdicts(table) {
		entries = append(entries, fmt.Sprintf("%d %s by %s", v.Version, v.Outcome, v.Action))
	}
	return entries
}

func TestRegisteringOnAVersion(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	d.Analyst.Write(file, edition(2))
	on := func(choices registry.Choices, target registry.Target) registry.Choices {
		choices.Target = target
		return choices
	}
	d.Analyst.TryRegister(file, on(named("a"), registry.Target{IfVersion: 1})).Problem(http.StatusConflict, "version_changed")
	d.Analyst.Do(http.MethodPost, file.Path("inspect"), registry.Target{IfVersion: 1}).Problem(http.StatusConflict, "version_changed")
	d.Analyst.TryRegister(file, on(named("a"), registry.Target{Version: 3})).Problem(http.StatusNotFound, "version_not_found")
	assert.Equal(t, 1, previewOf(d.Analyst, file, on(named("a"), registry.Target{Version: 1})).Version)

	stays := d.Analyst.Register(file, on(pinned("stays"), registry.Target{Version: 1, IfVersion: 2}))
	starts := d.Analyst.Register(file, on(named("starts"), registry.Target{Version: 1}))
	d.Sweep()
	assert.Equal(t, editionRow(1), d.Contents(starts))
	d.Analyst.Write(file, edition(3))
	assert.Equal(t, editionRow(1), d.Contents(stays))
	assert.Equal(t, editionRow(3), d.Contents(starts))

	d.Analyst.Write(file, torn)
	d.Analyst.Write(file, edition(5))
	late := d.Analyst.TryRegister(file, on(repairing("late"), registry.Target{Version: 4})).Problem(http.StatusUnprocessableEntity, "line_break_in_cell")
	assert.Contains(t, late.Detail, "Only the current version is repaired")
	assert.Len(t, d.Analyst.Versions(file), 5)
}

func TestATableThatIsMovedBackStaysUntilALaterVersionArrives(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	table := d.Analyst.Register(file, repairing("a"))
	d.Analyst.Write(file, edition(2))

	back := d.Admin.Move(table, toVersion(1))
	assert.Equal(t, []any{registry.Behind, "", true, d.Analyst.Address, table.RegisteredAt},
		[]any{back.State, back.FollowError, back.Repair, back.RegisteredBy, back.RegisteredAt}, "an administrator does not take it over")
	assert.Contains(t, notesOf(back), "stays there until a version after 2 arrives")
	d.Analyst.Move(table, toVersion(1))
	d.Analyst.Edit(table, registry.EditRequest{OnSchemaChange: record.AdditiveOnly})
	assert.Zero(t, d.Sweep().TablesMoved)
	d.Analyst.Write(file, unreadable)
	assert.Equal(t, editionRow(1), d.Contents(table), "a bad version does not bring back the one that was left")

	d.Analyst.Write(file, edition(4))
	assert.Equal(t, editionRow(4), d.Contents(table))
	assert.Empty(t, d.Analyst.Table(table).Notes)
	assert.Equal(t, []string{
		"4 published by table_follow", "3 held by table_follow", "1 published by table_move", "2 published by table_follow", "1 published by table_register",
	}, story(d.Analyst, table))

	d.Analyst.TryMove(table, toVersion(3)).Is(http.StatusUnprocessableEntity)
	d.Analyst.TryMove(table, toVersion(9)).Problem(http.StatusNotFound, "version_not_found")
	d.Analyst.TryMove(table, registry.MoveRequest{Target: registry.Target{Version: 1, IfVersion: 3}}).Problem(http.StatusConflict, "version_changed")
	assert.Equal(t, registry.Follows, d.Analyst.Table(table).State)
	d.Sweep()
	d.RequireTidy()
}

func TestAcceptOverridesTheSchemaRuleOnce(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", stores)
	table := d.Analyst.Register(file, registry.Choices{OnSchemaChange: record.Frozen})
	d.Analyst.Write(file, "secret,name,id\nx,north,1\n")
	d.Analyst.Do(http.MethodPost, "tables/"+table.ID+"/move", nil).Problem(http.StatusUnprocessableEntity, "schema_change")

	history := d.Analyst.Verdicts(table)
	require.Len(t, history, 2, "the same hold is kept once")
	assert.Equal(t, []any{record.Held, int64(1)}, []any{history[0].Outcome, *history[0].RowCount})
	assert.Contains(t, history[0].Reason, "secret")
	for _, told := range []string{d.Other.Verdicts(table)[0].Reason, d.Other.Table(table).FollowError} {
		assert.Contains(t, told, "schema_change")
		assert.NotContains(t, told, "secret", "a colleague may not read the file")
	}
	d.Outsider.Do(http.MethodGet, "tables/"+table.ID+"/history", nil).Problem(http.StatusNotFound, "table_not_found")

	accepted := d.Analyst.Move(table, registry.MoveRequest{Accept: true})
	assert.Equal(t, []any{registry.Follows, record.Frozen, []string{"id", "name", "secret"}}, []any{accepted.State, accepted.OnSchemaChange, columnNames(accepted)})
	assert.Equal(t, `added "secret"`, d.Analyst.Verdicts(table)[0].ColumnChanges)
	assert.Equal(t, "accept", d.Audit(record.ActionMove)[0].Detail)
	d.Analyst.Write(file, stores)
	assert.Equal(t, 2, d.Analyst.Table(table).Version)
}

func TestMovingRestoresALostView(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	table := d.Analyst.Register(d.Analyst.Upload("a.csv", stores), pinned("a"))
	_, err := harness.QueryRows(t.Context(), d.Registrar, "DROP VIEW "+table.QueryTable)
	require.NoError(t, err)
	assert.Equal(t, storeRows, d.Contents(d.Analyst.Move(table, registry.MoveRequest{})))
}

func TestAnEditKeepsWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	file := d.Analyst.Upload("a.csv", "id|price|zip\n1|2.5|7\n")
	table := d.Analyst.Register(file, registry.Choices{
		Repair: true, OnSchemaChange: record.Frozen, ColumnTypes: map[string]string{"id": "BIGINT", "zip": "INTEGER"}, Options: report.Overrides{Delimiter: "|"},
	})
	statements := d.Trino.Record()
	stopped := d.Analyst.Edit(table, registry.EditRequest{Follow: new(false)})
	assert.Zero(t, statements("/v1/statement"), "a choice that leaves the view alone runs no statement")
	table.Follow, table.State = false, registry.Pinned
	assert.Equal(t, table, stopped)

	d.Analyst.Write(file, "id|price|zip\n2|3.5|8\n")
	edited := d.Analyst.Edit(table, registry.EditRequest{ColumnTypes: map[string]string{"price": "DOUBLE", "ZIP": ""}, Options: registry.OptionChanges{Quote: new("'")}})
	assert.Equal(t, map[string]report.Type{"id": report.Bigint, "price": report.Double}, edited.ColumnTypes)
	assert.Equal(t, report.Overrides{Delimiter: "|", Quote: "'"}, edited.Options)
	assert.Equal(t, []string{`[1,2.5,"7"]`}, d.Contents(edited), "a pinned table stays")
	assert.Contains(t, notesOf(edited), "retyped")

	d.Analyst.TryEdit(table, registry.EditRequest{Follow: new(true), ColumnTypes: map[string]string{"price": "DATE"}}).Is(http.StatusUnprocessableEntity)
	d.Analyst.TryEdit(table, registry.EditRequest{ColumnTypes: map[string]string{"price": "NUMBER"}}).Problem(http.StatusBadRequest, "invalid_request")
	d.Analyst.TryEdit(table, registry.EditRequest{Follow: new(true), IfVersion: 1}).Problem(http.StatusConflict, "version_changed")
	assert.False(t, d.Analyst.Table(table).Follow, "a refused edit keeps none of its changes")
	assert.Equal(t, []string{`[2,3.5,"8"]`}, d.Contents(d.Analyst.Edit(table, registry.EditRequest{Follow: new(true)})))
	d.Sweep()
	d.RequireTidy()
}

func TestAnEditTakesTheVersionThatItWasMeantFor(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		second string
		edit   registry.EditRequest
	}{
		"a looser rule": {"id,name,zone\n1,north gate,\n", registry.EditRequest{OnSchemaChange: record.AdditiveOnly}},
		"accept":        {"id,name,zone\n1,north gate,\n", registry.EditRequest{Accept: true}},
		"repair":        {torn, registry.EditRequest{Repair: new(true)}},
		"a header row":  {"from,to\nx,y\nid,name\n1,north gate\n", registry.EditRequest{Options: registry.OptionChanges{HeaderRow: new(3)}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := harness.New(t)
			file := d.Analyst.Upload("a.csv", stores)
			table := d.Analyst.Register(file, registry.Choices{OnSchemaChange: record.Frozen})
			d.Analyst.Write(file, c.second)
			require.Equal(t, registry.Behind, d.Analyst.Table(table).State)

			edited := d.Analyst.Edit(table, c.edit)
			assert.Equal(t, registry.Follows, edited.State, edited.FollowError)
			assert.Equal(t, []string{`["north gate"]`}, d.Rows(t, "SELECT name FROM "+table.QueryTable))
			assert.Len(t, d.Analyst.Verdicts(table), 3, "the first version is not published again under the new choices")
		})
	}
}

func TestWorkKeepsToTheVersionOnWhichItWasAccepted(t *testing.T) {
	t.Parallel()
	d := harness.New(t, everythingIsLarge)
	file := d.Analyst.Upload("a.csv", edition(1))
	moved := d.Analyst.Register(file, pinned("moved"))
	d.Analyst.Write(file, edition(2))
	runner := operations.NewRunner(d.App().Registry, func(context.Context, string) error { return nil })
	ref, caller := files.Ref{Kind: file.Kind, ID: file.ID}, d.Analyst.Caller
	var waiting []string
	queue := func(out operations.Outcome[registry.Table], err error) {
		require.NoError(t, err)
		waiting = append(waiting, out.Pending.ID)
	}
	queue(runner.Register(t.Context(), caller, ref, registry.Request{Connection: "scratch", Choices: pinned("pinned")}))
	queue(runner.MoveTable(t.Context(), caller, moved.ID, registry.MoveRequest{Target: registry.Target{IfVersion: 2}}))
	queue(runner.Register(t.Context(), caller, ref, registry.Request{Connection: "scratch", Choices: named("following")}))
	preview, err := runner.Inspect(t.Context(), caller, ref, registry.PreviewRequest{})
	require.NoError(t, err)

	d.Analyst.Write(file, edition(3))
	for i, version := range []int{2, 2, 3} {
		require.NoError(t, runner.Run(t.Context(), waiting[i]))
		assert.Equal(t, editionRow(version), d.Contents(resultOf[registry.Table](t, d.Analyst.Await(waiting[i]))))
	}
	require.NoError(t, runner.Run(t.Context(), preview.Pending.ID))
	assert.Equal(t, 2, resultOf[registry.Preview](t, d.Analyst.Await(preview.Pending.ID)).Version)
}

func TestAnEditKeepsToTheVersionOnWhichItWasAccepted(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", "id,qty\n1,1\n")
	frozen := d.Analyst.Register(file, registry.Choices{TableName: "frozen", OnSchemaChange: record.Frozen})
	following := d.Analyst.Register(file, named("following"))
	d.Analyst.Write(file, "id,qty,x\n2,2,x\n")
	everythingIsLarge(d)
	runner := operations.NewRunner(d.App().Registry, func(context.Context, string) error { return nil })
	accepting, err := runner.EditTable(t.Context(), d.Analyst.Caller, frozen.ID, registry.EditRequest{Accept: true})
	require.NoError(t, err)
	pinning, err := runner.EditTable(t.Context(), d.Analyst.Caller, following.ID, registry.EditRequest{Follow: new(false), Typed: new(true)})
	require.NoError(t, err)

	d.Analyst.Write(file, "junk\n3\n")
	require.NoError(t, runner.Run(t.Context(), accepting.Pending.ID))
	assert.Equal(t, []string{`["2","2","x"]`}, d.Contents(frozen))
	require.NoError(t, runner.Run(t.Context(), pinning.Pending.ID))
	assert.EqualValues(t, "version_changed", d.Analyst.Await(pinning.Pending.ID).Problem.Code)
	assert.True(t, d.Analyst.Table(following).Follow)
}

func TestOptionsThatDoNotFreeAHeldVersionLeaveTheServedOneAlone(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", "a,b\nx,1.250\n")
	table := d.Analyst.Register(file, registry.Choices{Typed: true, OnSchemaChange: record.Frozen})
	d.Analyst.Write(file, "a;b;c\nx;1.234;z\n")
	for _, options := range []registry.OptionChanges{{DecimalMark: new(",")}, {Delimiter: new(":")}} {
		problem := d.Analyst.TryEdit(table, registry.EditRequest{Options: options}).Problem(http.StatusUnprocessableEntity, "schema_change")
		assert.Contains(t, problem.Detail, "meant for version 1")
		assert.Equal(t, []string{`["x","1.250"]`}, d.Contents(table))
	}
	d.Analyst.Edit(table, registry.EditRequest{Follow: new(false), Options: registry.OptionChanges{DecimalMark: new(",")}})
	assert.Equal(t, []string{`["x",1250]`}, d.Rows(t, "SELECT a, CAST(b AS BIGINT) FROM "+table.QueryTable))
}

// A trigger refuses the audit event, as a crash between two transactions would lose it.
func TestNoTableChangesWithoutItsAuditEventAndVerdict(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	table := d.Analyst.Register(file, named("a"))
	store := func(sql string) { require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, sql)) }
	store(`ALTER TABLE audit_events ADD CONSTRAINT refused CHECK (action NOT LIKE 'table%') NOT VALID`)

	d.Analyst.TryRegister(file, named("b")).Is(http.StatusServiceUnavailable)
	d.Analyst.TryEdit(table, registry.EditRequest{Repair: new(true)}).Is(http.StatusServiceUnavailable)
	d.Analyst.TryEdit(table, registry.EditRequest{Typed: new(true)}).Is(http.StatusServiceUnavailable)
	assert.Equal(t, table, d.Analyst.Table(table))
	assert.Equal(t, editionRow(1), d.Contents(table))
	d.Analyst.Write(file, edition(2))
	assert.Equal(t, 1, d.Analyst.Table(table).Version)

	store(`ALTER TABLE audit_events DROP CONSTRAINT refused`)
	d.Sweep()
	assert.Equal(t, []string{"2 published by table_follow", "1 published by table_register"}, story(d.Analyst, table))
	assert.Len(t, d.Audit(record.ActionFollow), 1)
	d.Sweep()
	d.RequireTidy()
}
