package config

import (
	"cmp"
	"slices"
	"time"
)

// Managed says where managed tables are. Without it there are none.
type Managed struct {
	// Connection holds their views and their staging tables. Its personas are the members.
	Connection string `yaml:"connection"`
	// Catalog is the Iceberg catalog, which readers must be denied.
	Catalog string `yaml:"catalog"`
	// Schema is the name of both the views' schema and the Iceberg namespace.
	Schema string `yaml:"schema"`
	// SnapshotRetention is how far back a table can be rolled. It defaults to a week.
	SnapshotRetention time.Duration `yaml:"snapshot_retention"`
	Engines           *Engines      `yaml:"engines"`
}

// Retention returns the snapshot retention in force.
func (m Managed) Retention() time.Duration { return cmp.Or(m.SnapshotRetention, 7*24*time.Hour) }

// Level is a classification of data, or the clearance to see it.
type Level string

// Levels are in rising order.
var Levels = []Level{"public", "internal", "confidential", "restricted"}

// Valid reports whether l is one of the Levels.
func (l Level) Valid() bool { return slices.Contains(Levels, l) }

// Clears reports whether a clearance of l sees data at level. An empty level is public.
func (l Level) Clears(level Level) bool {
	return max(slices.Index(Levels, l), 0) >= slices.Index(Levels, level)
}

// Masks reports whether a column that needs a clearance of l is hidden from anybody.
func (l Level) Masks() bool { return !Level("public").Clears(l) }

// ReaderFor returns the identity under which a persona's queries run.
func (c Connection) ReaderFor(persona string) Identity {
	if identity, ok := c.PersonaReaders[persona]; ok {
		return identity
	}
	return c.Reader
}

// ClearedUsers returns the Trino users that may see data at level. Trino knows users and not
// personas, so a user is cleared only if every persona that queries as it, on any connection, is.
func (c *Config) ClearedUsers(level Level) []string {
	var cleared, barred []string
	for _, conn := range c.Connections {
		for _, persona := range c.Personas {
			if user := conn.ReaderFor(persona.Name).User; persona.Clearance.Clears(level) {
				cleared = append(cleared, user)
			} else {
				barred = append(barred, user)
			}
		}
	}
	slices.Sort(cleared)
	return slices.DeleteFunc(slices.Compact(cleared), func(user string) bool { return slices.Contains(barred, user) })
}

// ManagedRegistrar returns the Trino user that writes managed tables.
func (c *Config) ManagedRegistrar() string {
	conn, _ := c.Connection(c.Managed.Connection)
	return conn.Registrar.User
}

func (c *Config) validateManaged(f *findings) {
	conn, _ := c.Connection(c.Managed.Connection)
	f.require(conn.BackingSchema != "" && conn.BackingSchemaPrivate, "managed.connection",
		"must be a connection with backing_schema_private, because files are staged there unmasked")
	f.require(namePattern.MatchString(c.Managed.Catalog) && c.Managed.Catalog != conn.Catalog, "managed.catalog", mustBeLowerCase+", and not the connection's own")
	f.require(namePattern.MatchString(c.Managed.Schema) && c.Managed.Schema != conn.Schema && c.Managed.Schema != conn.BackingSchema,
		"managed.schema", mustBeLowerCase+", and not one of the connection's two")
	f.require(c.Managed.SnapshotRetention >= 0, "managed.snapshot_retention", "must not be negative")
	if c.Managed.Engines != nil {
		c.validateEngines(f)
	}
}
