package admission

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

type notations = map[string]report.Notation

func TestTheFirstNotationThatAColumnShowsStays(t *testing.T) {
	for _, c := range []struct{ settled, found, want report.Notation }{
		{"", report.DayFirst, report.DayFirst},
		{report.DayFirst, "", report.DayFirst},
		{report.DayFirst, report.MonthFirst, report.DayFirst},
		{report.DecimalComma, report.DecimalPoint, report.DecimalComma},
		{report.AssumedPoint, report.DecimalComma, report.DecimalComma},
		{report.DecimalComma, report.DayFirst, report.DayFirst},
	} {
		was := record.Settled{Notations: notations{"dropped": report.MonthFirst, "a": c.settled}}
		now := Settle(was, report.Report{Columns: []report.Column{{Name: "a", Notation: c.found}}})
		assert.Equal(t, notations{"dropped": report.MonthFirst, "a": c.want}, now.Notations, "%+v", c)
		assert.Equal(t, c.settled, was.Notations["a"])
	}
}

func TestAReleasedTableKeepsItsReading(t *testing.T) {
	served := record.Served{Format: report.CSV, Columns: []report.Column{
		{Name: "point", Type: "DECIMAL(18,3)"}, {Name: "whole", Type: report.Bigint}, {Name: "comma", Type: report.Double, Notation: report.DecimalComma},
	}}
	assert.Equal(t, notations{"point": report.AssumedPoint, "comma": report.DecimalComma}, ReadingOf(record.Settings{}, served).Notations)
	served.Notations = notations{}
	assert.Empty(t, ReadingOf(record.Settings{}, served).Notations, "nothing is assumed for a table of this release")
}

func TestChoosingAgainUnsettlesOnlyWhatTheNewOptionsDecide(t *testing.T) {
	both := notations{"n": report.DecimalComma, "d": report.DayFirst}
	was := record.Reading{Options: report.Overrides{DecimalMark: ","}, Settled: record.Settled{NoHeader: new(true), Notations: both}}
	for _, c := range []struct {
		options report.Overrides
		want    record.Settled
	}{
		{report.Overrides{}, was.Settled},
		{report.Overrides{DecimalMark: ",", Delimiter: ";"}, was.Settled},
		{report.Overrides{DecimalMark: "."}, record.Settled{NoHeader: new(true), Notations: notations{"d": report.DayFirst}}},
		{report.Overrides{DateOrder: "mdy"}, record.Settled{NoHeader: new(true), Notations: notations{"n": report.DecimalComma}}},
		{report.Overrides{HeaderRow: 2}, record.Settled{Notations: both}},
	} {
		assert.Equal(t, c.want, Rechosen(was, record.Settings{Options: c.options}).Settled, "%+v", c.options)
	}
}

func TestWhatIsNotLeftToDetection(t *testing.T) {
	reading := record.Reading{Options: report.Overrides{Encoding: "gbk"}, Settled: record.Settled{NoHeader: new(true)}}
	assert.Equal(t, report.Overrides{Encoding: "gbk", NoHeader: new(true)}, overridesFor(reading, record.Version{}))
	reading.Options.NoHeader = new(false)
	repaired := record.Version{Provenance: record.Provenance{Transcoded: true}}
	assert.Equal(t, report.Overrides{NoHeader: new(false)}, overridesFor(reading, repaired))
}

func TestOnlyAVersionsOwnFaultIsFinal(t *testing.T) {
	for refused, final := range map[*refusal.Refusal]bool{
		{Kind: refusal.BadFile, Code: "schema_change"}:        true,
		{Kind: refusal.NotFound, Code: "version_gone"}:        true,
		{Kind: refusal.BadFile, Code: CodeSibling}:            false,
		{Kind: refusal.BadFile, Code: CodeNoKey}:              false,
		{Kind: refusal.Forbidden, Code: "prefix_not_granted"}: false,
		{Kind: refusal.Conflict, Code: "name_taken"}:          false,
	} {
		assert.Equal(t, final, Final(refused), refused.Code)
	}
}

func TestComparingColumns(t *testing.T) {
	a, b, c := report.Column{Name: "a", Type: report.Bigint}, report.Column{Name: "b", Type: report.Bigint}, report.Column{Name: "c", Type: report.Bigint}
	for _, change := range []struct {
		after    []report.Column
		says     string
		additive bool
	}{
		{[]report.Column{a, b}, "", true},
		{[]report.Column{a, b, c}, `added "c"`, true},
		{[]report.Column{a, c}, `added "c"; removed "b"`, false},
		{[]report.Column{b, a}, "reordered", false},
		{[]report.Column{a, {Name: "b", Type: report.Varchar}}, `retyped "b" from BIGINT to VARCHAR`, false},
	} {
		difference := Compare([]report.Column{a, b}, change.after)
		assert.Equal(t, change.says, difference.String())
		assert.NoError(t, difference.Breach(record.FollowAnyChange))
		assert.Equal(t, change.additive, difference.Breach(record.AdditiveOnly) == nil, change.says)
		assert.Equal(t, change.says == "", difference.Breach(record.Frozen) == nil, change.says)
	}
}
