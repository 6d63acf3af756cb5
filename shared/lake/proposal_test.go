package lake

import (
	"strings"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	accepted  refusal.Code = ""
	invalid   refusal.Code = "invalid_commit"
	forbidden refusal.Code = "update_not_allowed"
)

func codeOf(err error) refusal.Code {
	if refused := refusal.In(err); refused != nil {
		return refused.Code
	} else if err != nil {
		return refusal.Code("no refusal: " + err.Error())
	}
	return accepted
}

func TestAnEngineMayCreateOnlyDataFilesAndManifests(t *testing.T) {
	place := Place{Root: objectstore.FolderAt("s3://lake/m/orders-1/")}
	for uri, want := range map[string]bool{
		"s3://lake/m/orders-1/data/a.parquet":               true,
		"s3://lake/m/orders-1/data/day=1/a.parquet":         true,
		"s3://lake/m/orders-1/metadata/snap-1.avro":         true,
		"s3://lake/m/orders-1/metadata/00002.metadata.json": false,
		"s3://lake/m/orders-1/a.avro":                       false,
		"s3://lake/m/orders-1/data/":                        false,
		"s3://lake/m/orders-1/database/a.parquet":           false,
		"s3://lake/m/orders-1/data/../metadata/a.json":      false,
		"s3://lake/m/orders-12/data/a.parquet":              false,
		"s3://other/m/orders-1/data/a.parquet":              false,
	} {
		assert.Equal(t, want, place.Accepts(uri), uri)
	}
}

func TestAProposalMayOnlyMoveMainOntoItsLastSnapshot(t *testing.T) {
	add := func(id int64) Update { return Update{Action: "add-snapshot", Snapshot: &Snapshot{ID: id}} }
	move := func(name, kind string, id int64) Update {
		return Update{Action: "set-snapshot-ref", RefName: name, RefType: kind, SnapshotID: id}
	}
	for name, c := range map[string]struct {
		updates []Update
		want    refusal.Code
	}{
		"one snapshot":    {[]Update{add(1), move("main", "branch", 1)}, accepted},
		"two in turn":     {[]Update{add(1), move("main", "branch", 1), add(2), move("main", "branch", 2)}, accepted},
		"nothing":         {nil, forbidden},
		"staged only":     {[]Update{add(1)}, forbidden},
		"a roll back":     {[]Update{move("main", "branch", 1)}, forbidden},
		"not the last":    {[]Update{add(1), add(2), move("main", "branch", 1)}, forbidden},
		"another branch":  {[]Update{add(1), move("audit", "branch", 1)}, forbidden},
		"a tag":           {[]Update{add(1), move("main", "tag", 1)}, forbidden},
		"a schema beside": {[]Update{add(1), move("main", "branch", 1), {Action: "add-schema"}}, forbidden},
		"no snapshot":     {[]Update{{Action: "add-snapshot"}}, invalid},
	} {
		_, err := Proposal{Updates: c.updates}.snapshots()
		assert.Equal(t, c.want, codeOf(err), name)
	}
}

func TestARequirementThatNoLongerHoldsIsAConflict(t *testing.T) {
	table := &metadata{UUID: "ab", SchemaID: 2, LastColumnID: 3, LastPartitionID: 999, changing: changing{Refs: map[string]ref{"main": {SnapshotID: 7}}}}
	const head = "assert-ref-snapshot-id"
	for want, requirements := range map[refusal.Code][]Requirement{
		accepted: {
			{Type: "assert-table-uuid", UUID: "AB"}, {Type: head, Ref: "main", SnapshotID: new(int64(7))}, {Type: head, Ref: "audit"},
			{Type: "assert-current-schema-id", SchemaID: 2}, {Type: "assert-last-assigned-field-id", LastFieldID: 3},
			{Type: "assert-last-assigned-partition-id", LastPartitionID: 999}, {Type: "assert-default-spec-id"}, {Type: "assert-default-sort-order-id"},
		},
		CodeConflict: {
			{Type: "assert-create"}, {Type: "assert-table-uuid", UUID: "cd"},
			{Type: head, Ref: "main"}, {Type: head, Ref: "main", SnapshotID: new(int64(6))}, {Type: head, Ref: "audit", SnapshotID: new(int64(0))},
			{Type: "assert-current-schema-id", SchemaID: 1}, {Type: "assert-last-assigned-field-id", LastFieldID: 2},
			{Type: "assert-last-assigned-partition-id"}, {Type: "assert-default-spec-id", SpecID: 1}, {Type: "assert-default-sort-order-id", SortOrderID: 1},
		},
		invalid: {{}, {Type: "assert-nothing"}},
	} {
		for _, requirement := range requirements {
			assert.Equal(t, want, codeOf(requirement.check(table)), "%+v", requirement)
		}
	}
}

func TestASummaryIsSmallAndItsTotalsAreNumbers(t *testing.T) {
	for name, c := range map[string]struct {
		summary iceberg.Properties
		want    refusal.Code
	}{
		"usual":      {iceberg.Properties{"operation": "append", "total-records": "12"}, accepted},
		"a fraction": {iceberg.Properties{"total-records": "1.5"}, invalid},
		"huge":       {iceberg.Properties{"a": strings.Repeat("a", summaryBytes/2), "b": strings.Repeat("b", summaryBytes/2)}, invalid},
	} {
		assert.Equal(t, c.want, codeOf(requireSoundSummary(Snapshot{Summary: c.summary})), name)
	}
}
