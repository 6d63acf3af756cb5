package export

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
)

func TestAColumnIsExposableWhenTheExporterSeesItAndAReaderOfTheTableDoesNot(t *testing.T) {
	cfg := &config.Config{
		Personas: []config.Persona{{Name: "intern"}, {Name: "analyst", Clearance: "internal"}, {Name: "hr", Clearance: "restricted"}},
		Connections: []config.Connection{
			{Name: "apart", Reader: config.Identity{User: "low"}, PersonaReaders: map[string]config.Identity{"analyst": {User: "mid"}, "hr": {User: "top"}}},
			{Name: "pooled", Reader: config.Identity{User: "low"}},
		},
	}
	tables := []record.ManagedTable{
		{Name: "open", Columns: []record.ManagedColumn{{Name: "id"}, {Name: "city", Clearance: "public"}}},
		{Name: "staff", Columns: []record.ManagedColumn{{Name: "id"}, {Name: "team", Clearance: "internal"}, {Name: "salary", Clearance: "restricted"}}},
	}
	for _, c := range []struct {
		persona, from string
		want          []string
	}{
		{"hr", "apart", []string{"staff.team", "staff.salary"}},
		{"analyst", "apart", []string{"staff.team"}},
		{"intern", "apart", nil},
		{"hr", "pooled", nil},
	} {
		var got []string
		for _, table := range (Request{Connection: c.from, Register: &registry.Request{Connection: "pooled"}}).exposable(cfg, c.persona, tables) {
			for _, column := range table.Columns {
				got = append(got, table.Name+"."+column.Name)
			}
		}
		assert.Equal(t, c.want, got, "%s on %s", c.persona, c.from)
	}
}
