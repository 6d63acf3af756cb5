package managed

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/lake"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

func TestWhatAnEngineMayCommit(t *testing.T) {
	for _, c := range []struct {
		policy      record.WritePolicy
		state       record.ManagedState
		admin       bool
		add, remove refusal.Code
	}{
		{record.GovernedOnly, record.Active, true, "write_policy", "write_policy"},
		{record.OpenAppend, record.Active, true, "", "write_policy"},
		{record.OpenFull, record.Active, false, "", "admin_only"},
		{record.OpenFull, record.Restored, true, "", ""},
		{record.OpenAppend, record.Archived, true, "table_archived", "write_policy"},
	} {
		table := record.ManagedTable{WritePolicy: c.policy, State: c.state}
		assert.Equal(t, c.add, refusalCode(configuredTables().mayAdd(table)), c)
		assert.Equal(t, c.remove, refusalCode(mayRemove(auth.Caller{Admin: c.admin}, table)), c)
	}
}

func TestWhoSetsAPolicy(t *testing.T) {
	for _, c := range []struct {
		policy, after record.WritePolicy
		admin         bool
		engines       *lake.Catalog
		want          refusal.Code
	}{
		{"", record.OpenAppend, false, nil, ""},
		{record.OpenFull, record.OpenAppend, false, &lake.Catalog{}, "admin_only"},
		{"open", record.OpenAppend, true, &lake.Catalog{}, "invalid_request"},
		{record.OpenFull, record.OpenAppend, true, nil, "external_engines_off"},
		{record.GovernedOnly, record.GovernedOnly, true, nil, ""},
		{record.OpenFull, record.OpenFull, true, &lake.Catalog{}, ""},
	} {
		s := &session{Tables: &Tables{Lake: c.engines}, table: record.ManagedTable{WritePolicy: record.OpenAppend}}
		assert.Equal(t, c.want, refusalCode(s.setPolicy(auth.Caller{Admin: c.admin}, c.policy)), c)
		assert.Equal(t, c.after, s.table.WritePolicy, c)
	}
}
