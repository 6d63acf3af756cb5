package registry

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/admission"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

func version(number int, key string) record.Version {
	return record.Version{Number: number, Bucket: "b", Key: key}
}

func repairOf(original, number int) record.Version {
	return record.Version{Number: number, Bucket: "own", Key: "repair", Provenance: record.Provenance{RepairOf: original}}
}

func missing(v record.Version) record.Version {
	v.MissingSince = new(time.Now())
	return v
}

// trailOf takes versions newest first.
func trailOf(versions ...record.Version) files.Trail {
	trail := files.Trail{Versions: versions, File: record.File{Kind: record.Object, Head: versions[0].Number}}
	for _, v := range versions {
		trail.File.LastNumber = max(trail.File.LastNumber, v.Number)
	}
	return trail
}

func on(number int, key string, follow bool, staysThrough int) record.Registration {
	return record.Registration{
		Version: number, Settings: record.Settings{Follow: follow}, Served: record.Served{URI: "s3://b/" + key, StaysThrough: staysThrough},
	}
}

func codeOf(err error) refusal.Code {
	if err == nil {
		return ""
	}
	return refusal.In(err).Code
}

var one, two, three = version(1, "a"), version(2, "b"), version(3, "c")

func TestCandidates(t *testing.T) {
	for name, c := range map[string]struct {
		trail files.Trail
		reg   record.Registration
		want  []int
		gone  bool
	}{
		"on the newest":                     {trailOf(two, one), on(2, "b", true, 0), nil, false},
		"newer ones, newest first":          {trailOf(three, two, one), on(1, "a", true, 0), []int{3, 2}, false},
		"its own is gone":                   {trailOf(three, one), on(2, "b", true, 0), []int{3, 1}, true},
		"pinned":                            {trailOf(two, one), on(1, "a", false, 0), nil, false},
		"pinned to a deleted version":       {trailOf(two), on(1, "a", false, 0), nil, true},
		"pinned to an overwritten key":      {trailOf(three, version(2, "a")), on(1, "a", false, 0), []int{2}, true},
		"moved back":                        {trailOf(two, one), on(1, "a", true, 2), nil, false},
		"moved back, and a later one":       {trailOf(three, two, one), on(1, "a", true, 2), []int{3}, false},
		"moved back from one now repaired":  {trailOf(repairOf(2, 3), two, one), on(1, "a", true, 2), nil, false},
		"moved back, and an older drop":     {trailOf(two, three, one), on(1, "a", true, 2), nil, false},
		"moved back to one that is deleted": {trailOf(two), on(1, "a", true, 2), []int{2}, true},
		"a repair of overwritten bytes":     {trailOf(version(4, "a"), repairOf(1, 2)), on(3, "a", true, 0), []int{4}, true},
	} {
		newer, gone := candidates(c.trail, c.reg)
		var numbers []int
		for _, v := range newer {
			numbers = append(numbers, v.Number)
		}
		assert.Equal(t, []any{c.want, c.gone}, []any{numbers, gone}, name)
	}
}

func TestATableAtRestTriesNothingAgain(t *testing.T) {
	newer := []record.Version{three, two}
	assert.True(t, atRest(record.Progress{Newest: 3, Refused: []int{2, 3}}, newer, false))
	assert.False(t, atRest(record.Progress{Newest: 3, Refused: []int{3}}, newer, false), "one turned up below the newest")
	assert.False(t, atRest(record.Progress{Refused: []int{2, 3}}, newer, false), "the last try did not end")
	assert.False(t, atRest(record.Progress{Newest: 3, Refused: []int{2, 3}}, newer, true), "its own version has gone since")
}

func TestTheVersionThatACallIsAbout(t *testing.T) {
	following, pinned := on(0, "", true, 0), on(0, "", false, 0)
	repairing := record.Registration{Settings: record.Settings{Repair: true}}
	for name, c := range map[string]struct {
		target      Target
		trail       files.Trail
		reg         record.Registration
		want, stays int
		code        refusal.Code
	}{
		"the accepted one, not the newest":   {Target{Accepted: 1}, trailOf(two, one), pinned, 1, 0, ""},
		"its repair":                         {Target{Accepted: 1}, trailOf(repairOf(2, 3), repairOf(1, 2), one), pinned, 3, 0, ""},
		"accepted and gone":                  {Target{Accepted: 1}, trailOf(two), pinned, 0, 0, "version_gone"},
		"following, accepted and gone":       {Target{Accepted: 1}, trailOf(two), following, 2, 0, ""},
		"following, vouched for and gone":    {Target{Accepted: 1, IfVersion: 1}, trailOf(two), following, 0, 0, "version_changed"},
		"following, and followed meanwhile":  {Target{Accepted: 1}, trailOf(three, two, one), on(2, "b", true, 0), 2, 0, ""},
		"the newest is missing":              {Target{Accepted: 2}, trailOf(missing(two), one), following, 0, 0, "version_gone"},
		"an earlier one":                     {Target{Version: 1, Accepted: 2}, trailOf(three, two, one), following, 1, 2, ""},
		"an earlier one, pinned":             {Target{Version: 1, Accepted: 2}, trailOf(two, one), pinned, 1, 0, ""},
		"the current one by number":          {Target{Version: 2, Accepted: 2}, trailOf(three, two), following, 2, 0, ""},
		"a repaired one, as it is":           {Target{Version: 1, Accepted: 2}, trailOf(repairOf(1, 2), one), pinned, 1, 0, ""},
		"a repaired one, asking for repairs": {Target{Version: 1, Accepted: 2}, trailOf(repairOf(1, 2), one), repairing, 2, 0, ""},
		"one yet to come":                    {Target{Version: 3, Accepted: 2}, trailOf(two), following, 0, 0, "version_not_found"},
	} {
		v, err := c.target.in(c.trail, c.reg)
		assert.Equal(t, []any{c.want, c.code}, []any{v.Number, codeOf(err)}, name)
		if err == nil {
			assert.Equal(t, c.stays, c.target.staysThrough(c.trail, c.reg, v), name)
		}
	}
}

func TestWhoMayHaveAName(t *testing.T) {
	owner, admin := auth.Caller{Address: "a"}, auth.Caller{Address: "root", Admin: true}
	holder := &record.Listed{Registration: record.Registration{Owner: "a", FileID: "f"}, FileOwner: "a"}
	for name, c := range map[string]struct {
		caller  auth.Caller
		held    *record.Listed
		file    string
		replace *bool
		code    refusal.Code
	}{
		"free":                      {owner, nil, "f", new(false), ""},
		"one's own":                 {owner, holder, "f", new(false), ""},
		"over another file":         {owner, holder, "g", nil, ""},
		"over another file, unsure": {owner, holder, "g", new(false), "name_taken"},
		"somebody else's":           {auth.Caller{Address: "b"}, holder, "f", new(true), "name_taken"},
		"a takeover":                {admin, holder, "f", nil, ""},
		"a takeover, unsure":        {admin, holder, "f", new(false), "name_taken"},
	} {
		err := requireName(c.caller, c.held, record.Registration{Owner: c.caller.Address, FileID: c.file, Outside: c.caller.Admin}, Choices{Replace: c.replace})
		assert.Equal(t, c.code, codeOf(err), name)
	}
}

func columns(names ...string) (all []report.Column) {
	for _, name := range names {
		all = append(all, report.Column{Name: name, Type: report.Varchar})
	}
	return all
}

func TestJudgingAnOffer(t *testing.T) {
	for name, c := range map[string]struct {
		rule      record.SchemaRule
		terms     offer
		has, want []report.Column
		code      refusal.Code
	}{
		"follow takes the file's order": {record.FollowAnyChange, offer{}, columns("b", "a"), columns("b", "a"), ""},
		"freeze keeps the table's":      {record.Frozen, offer{}, columns("b", "a"), columns("a", "b"), ""},
		"additive puts new ones last":   {record.AdditiveOnly, offer{}, columns("c", "a", "b"), columns("a", "b", "c"), ""},
		"additive misses one":           {record.AdditiveOnly, offer{}, columns("a"), columns("a"), "schema_change"},
		"freeze meets a new one":        {record.Frozen, offer{}, columns("c", "a", "b"), columns("a", "b", "c"), "schema_change"},
		"accepted":                      {record.Frozen, offer{accept: true}, columns("c", "a"), columns("a", "c"), ""},
		"registered again":              {record.Frozen, offer{accept: true, fileOrder: true}, columns("c", "a"), columns("c", "a"), ""},
	} {
		c.terms.reg = record.Registration{ID: "r", Settings: record.Settings{OnSchemaChange: c.rule}, Served: record.Served{Columns: columns("a", "b")}}
		served, err := c.terms.judge(admission.Candidate{Report: report.Report{Columns: c.has}})
		assert.Equal(t, []any{c.want, c.code}, []any{served.Columns, codeOf(err)}, name)
	}
}

func TestAnEditChangesOnlyWhatItGives(t *testing.T) {
	was := record.Settings{
		Follow: true, Typed: true, OnSchemaChange: record.Frozen, ColumnTypes: map[string]report.Type{"Zip": report.Varchar, "n": report.Bigint},
		Options: report.Overrides{Delimiter: ";", HeaderRow: 2},
	}
	for _, c := range []struct {
		edit EditRequest
		want []string
	}{
		{EditRequest{}, nil},
		{EditRequest{Typed: new(true), ColumnTypes: map[string]string{"n": "bigint", "other": ""}}, nil},
		{EditRequest{Follow: new(false), Repair: new(true)}, []string{"follow from true to false", "repair from false to true"}},
		{EditRequest{ColumnTypes: map[string]string{"zip": ""}}, []string{`column_types.Zip from "VARCHAR" to unset`}},
		{
			EditRequest{Options: OptionChanges{HeaderRow: new(0), NoHeader: new(false)}},
			[]string{"options.header_row from 2 to unset", "options.no_header from unset to false"},
		},
	} {
		now, err := c.edit.applyTo(was)
		require.NoError(t, err)
		assert.Equal(t, c.want, changedChoices(was, now))
	}
	_, err := EditRequest{OnSchemaChange: "loose"}.applyTo(was)
	assert.EqualValues(t, "invalid_request", codeOf(err))
}

func TestEveryOptionCanBeEdited(t *testing.T) {
	var changes OptionChanges
	for _, field := range reflect.ValueOf(&changes).Elem().Fields() {
		field.Set(reflect.New(field.Type().Elem()))
	}
	var all report.Overrides
	for _, field := range reflect.ValueOf(&all).Elem().Fields() {
		samples := []any{"x", 1, new(true), new(1), &[]string{"x"}}
		field.Set(reflect.ValueOf(samples[slices.IndexFunc(samples, func(s any) bool { return reflect.TypeOf(s) == field.Type() })]))
	}
	assert.Equal(t, report.Overrides{NoHeader: new(false), FooterRows: new(0), ExtraColumns: new(false)}, changes.ApplyTo(all))
}

func TestTheStateOfATable(t *testing.T) {
	for name, c := range map[string]struct {
		listed record.Listed
		want   State
		says   string
	}{
		"follows":        {record.Listed{Registration: on(2, "", true, 0), FileHead: 2}, Follows, ""},
		"pinned":         {record.Listed{Registration: on(2, "", false, 0), FileHead: 2}, Pinned, ""},
		"passed":         {record.Listed{Registration: on(1, "", false, 0), FileHead: 2}, Behind, ""},
		"held":           {record.Listed{Registration: record.Registration{FollowError: "Why."}, FileHead: 2}, Behind, "Why."},
		"lost":           {record.Listed{Registration: record.Registration{Lost: true}, FileHead: 2}, Behind, "no longer exists"},
		"pinned to none": {record.Listed{Registration: on(1, "", false, 0), FileHead: 2, VersionGone: true}, SourceDeleted, "was deleted"},
		"emptied":        {record.Listed{Registration: on(1, "", true, 0)}, SourceDeleted, "No version"},
	} {
		state, says := stateOf(c.listed)
		assert.Equal(t, []any{c.want, c.says == ""}, []any{state, says == ""}, name)
		assert.Contains(t, says, c.says, name)
	}
}

func TestAReplacementWarnsOnlyOfWhatItTakesAway(t *testing.T) {
	plain, err := Choices{}.settings()
	require.NoError(t, err)
	typed, checked := plain, plain
	typed.Typed, checked.Checks.Unique = true, []string{"id"}
	notes := func(was, now record.Settings, fileID string) string {
		held := record.Listed{Registration: record.Registration{FileID: "a", Settings: was}, FileTeam: &record.Team{Maintainers: []string{"persona:finance"}}}
		return strings.Join(replacementNotes(held, record.Registration{FileID: fileID, Settings: now}), " ")
	}
	assert.Equal(t, "This changes the table's choices: `typed` from `false` to `true`.", notes(plain, typed, "a"))
	assert.Contains(t, notes(typed, plain, "a"), "resets those that are left out")
	assert.Contains(t, notes(checked, typed, "a"), "resets those that are left out")
	assert.Contains(t, notes(plain, plain, "b"), "maintainers (persona:finance)")
}
