package registry

import (
	"fmt"
	"slices"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// Grants decides which connections a caller may use, and for what.
type Grants struct {
	config      *config.Config
	connections Connections
}

// Grants returns the rules for using connections.
func (r *Registry) Grants() Grants { return Grants{config: r.Config, connections: r.Connections} }

func (g Grants) reaches(caller auth.Caller, connection string) bool {
	persona, _ := g.config.Persona(caller.Persona)
	return caller.Admin || slices.Contains(persona.Connections, connection)
}

// Granted returns a connection that the caller reaches. It gives one answer for a connection that does not exist and one that the caller may not use.
func (g Grants) Granted(caller auth.Caller, name string) (*Connection, error) {
	conn, exists := g.connections[name]
	if !exists || !g.reaches(caller, name) {
		return nil, refusal.New(refusal.Forbidden, "connection_not_granted",
			fmt.Sprintf("The persona %s has no connection named %q.", caller.Persona, name), "Choose one of the table connections.")
	}
	return conn, nil
}

// writable returns a connection on which statements may change tables.
func (g Grants) writable(name string) (*Connection, error) {
	conn, exists := g.connections[name]
	switch {
	case !exists:
		return nil, refusal.New(refusal.Conflict, "connection_removed", fmt.Sprintf("The connection %s is no longer configured.", name),
			"Register the file on another connection.")
	case !conn.HoldsTables():
		return nil, refusal.New(refusal.Forbidden, "connection_read_only", fmt.Sprintf("The connection %s is read-only.", name),
			"Choose one of the table connections.")
	}
	return conn, nil
}

func (g Grants) writableFor(caller auth.Caller, name string) (*Connection, error) {
	if _, err := g.Granted(caller, name); err != nil {
		return nil, err
	}
	return g.writable(name)
}

// Reader returns the read-only identity under which the caller's own statements run on a connection.
func (g Grants) Reader(caller auth.Caller, connection string) (*trino.Client, error) {
	conn, err := g.Granted(caller, connection)
	if err != nil {
		return nil, err
	}
	return conn.readerFor(caller), nil
}

// TableConnection is a connection on which the caller can register.
type TableConnection struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Catalog     string `json:"catalog"`
	Schema      string `json:"schema"`
}

// TableConnections returns the connections that the caller reaches and that can hold a new table.
func (g Grants) TableConnections(caller auth.Caller) []TableConnection {
	offered := []TableConnection{}
	for _, c := range g.config.Connections {
		if c.HoldsTables() && g.reaches(caller, c.Name) {
			offered = append(offered, TableConnection{Name: c.Name, Description: c.Description, Catalog: c.Catalog, Schema: c.Schema})
		}
	}
	return offered
}

// QueryConnection is a connection on which the caller can query.
type QueryConnection struct {
	TableConnection
	CanRegister bool `json:"can_register" doc:"Whether a file can be registered as a table here"`
}

// QueryConnections returns every connection that the caller reaches.
func (g Grants) QueryConnections(caller auth.Caller) []QueryConnection {
	reached := []QueryConnection{}
	for _, c := range g.config.Connections {
		if g.reaches(caller, c.Name) {
			reached = append(reached, QueryConnection{
				TableConnection{Name: c.Name, Description: c.Description, Catalog: c.Catalog, Schema: c.Schema}, c.HoldsTables(),
			})
		}
	}
	return reached
}

// ListedConnections names the connections whose tables the caller sees. It is wider than
// TableConnections, because a connection that was turned read-only keeps its tables.
func (g Grants) ListedConnections(caller auth.Caller) (names []string) {
	for _, c := range g.config.Connections {
		if g.reaches(caller, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}
