package record

import (
	"time"

	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// ManagedState is where a managed table is in its life.
type ManagedState string

// A table is pending until it has columns. Restored behaves as active, and nobody finds one that is dropped.
const (
	Pending  ManagedState = "pending"
	Active   ManagedState = "active"
	Archived ManagedState = "archived"
	Restored ManagedState = "restored"
	Dropped  ManagedState = "dropped"
)

// WritePolicy says what external engines may commit to a managed table.
type WritePolicy string

// The policies: nothing, only added rows, or any change to the rows.
const (
	GovernedOnly WritePolicy = "governed_only"
	OpenAppend   WritePolicy = "open_append"
	OpenFull     WritePolicy = "open_full"
)

// WritePolicies are in rising order.
var WritePolicies = []WritePolicy{GovernedOnly, OpenAppend, OpenFull}

// ManagedTable is an Iceberg table that owns its rows.
type ManagedTable struct {
	ID             string
	Name           string
	Owner          string
	Maintainers    []string
	Description    string
	Classification config.Level
	State          ManagedState
	Columns        []ManagedColumn
	DroppedColumns DroppedColumns
	PrimaryKey     []string
	// ViewBody is what the view was last written with, or "" when it must be written again.
	ViewBody     string
	Subscription *Subscription
	Watch        Watch
	Vigil
	WritePolicy WritePolicy
	// StampedPolicy is what the Iceberg table's property was last set to, or "" when it must be set again.
	StampedPolicy WritePolicy
	// Unmade marks a table whose creation is under way or has failed. It only holds the name.
	Unmade bool
	// Untidy counts the writes since the table was last compacted.
	Untidy    int
	TidiedAt  time.Time
	CreatedAt time.Time
	DroppedAt *time.Time
}

// IsAbsent reports whether the table is not yet there for callers, or no longer.
func (t ManagedTable) IsAbsent() bool { return t.Unmade || t.State == Dropped }

// DroppedColumn is what is kept of a column, so that its values do not come back unmasked.
type DroppedColumn struct {
	ManagedColumn
	Position int `json:"position"`
	// Snapshot is the last that had the column, or 0 once that has expired.
	Snapshot int64 `json:"snapshot,omitempty"`
}

// DroppedColumns are a table's, in the order in which they went.
type DroppedColumns []DroppedColumn

// Now returns where a column is that had a position after so many drops, or -1 if it has gone since.
func (all DroppedColumns) Now(position, drops int) int {
	for _, dropped := range all[min(drops, len(all)):] {
		if position == dropped.Position {
			return -1
		}
		if position > dropped.Position {
			position--
		}
	}
	return position
}

// ManagedColumn is a column of a managed table. Columns are never reordered,
// so a column's position identifies it across renames, and with DroppedColumns.Now across drops.
type ManagedColumn struct {
	Name string `json:"name"`
	// Heading is how the file that brought the column spelled it, and Source the name inspection gave that.
	Heading  string          `json:"heading,omitempty"`
	Source   string          `json:"source,omitempty"`
	Type     report.Type     `json:"type"`
	Notation report.Notation `json:"notation,omitempty"`
	// Unit is the currency or percent sign that its values were written with.
	Unit string `json:"unit,omitempty"`
	// Released marks a column from before a decimal point was recorded, until a file next fills it.
	Released bool `json:"released,omitempty"`
	// Declared marks a type that somebody chose, which a value may fit more loosely than an inferred one.
	Declared bool `json:"declared,omitempty"`
	Required bool `json:"required,omitempty"`
	// Former are the names that it had before. It answers to them still.
	Former    []string     `json:"former,omitempty"`
	Clearance config.Level `json:"clearance,omitempty"`
}

// Mode is what a change does to a managed table.
type Mode string

// The modes. Callers write with the first four, and only an external engine overwrites.
const (
	Append     Mode = "append"
	Replace    Mode = "replace"
	Upsert     Mode = "upsert"
	Delete     Mode = "delete"
	Overwrite  Mode = "overwrite"
	Rollback   Mode = "rollback"
	Rename     Mode = "rename"
	DropColumn Mode = "drop_column"
)

// Change is one entry of a managed table's history. It is announced before any statement runs.
type Change struct {
	ID      string
	TableID string
	// Key makes the change happen once. Fingerprint tells a repeat from another request under the same key.
	Key         string
	Fingerprint string
	Done        bool
	Entry       ChangeEntry
	Intent      ChangeIntent
	CreatedAt   time.Time
}

// ChangeEntry is what a change did.
type ChangeEntry struct {
	Mode          Mode     `json:"mode"`
	Author        string   `json:"author"`
	File          string   `json:"file,omitempty"`
	Version       int      `json:"version,omitempty"`
	Rows          int64    `json:"rows"`
	SchemaChanges []string `json:"schema_changes,omitempty"`
	Notes         []string `json:"notes,omitempty"`
	Snapshot      int64    `json:"snapshot,omitempty"`
	// Source is nil in an entry from before it was kept.
	Source *Source `json:"source,omitempty"`
	// Where are a delete's conditions.
	Where []Condition `json:"where,omitempty"`
	// EngineToken is the id of the token with which an external engine made the change.
	EngineToken string `json:"engine_token,omitempty"`
	// ObjectKey is the key of a version that a subscription met.
	ObjectKey string `json:"object_key,omitempty"`
	// Reading is what the next load of the file starts from.
	Reading *Reading `json:"reading,omitempty"`
	// Skipped is why a subscription did not load the version. Such a change did nothing to the table.
	Skipped *Hold `json:"skipped,omitempty"`
	// Waived are the checks that the file fails, and that its writer accepted.
	Waived refusal.FailedChecks `json:"waived,omitempty"`
	// Redundant marks a version that was skipped because the table had its rows.
	Redundant bool `json:"redundant,omitempty"`
	// Columns are the table's after the change. They are set just before its first statement on the table.
	Columns []ManagedColumn `json:"columns,omitempty"`
	// Dropped is the column that the change removes. Drops counts those that had gone by its end.
	Dropped *DroppedColumn `json:"dropped,omitempty"`
	Drops   int            `json:"drops,omitempty"`
}

// Condition is one test that chose a delete's rows. Its column is a position, which a rename keeps.
type Condition struct {
	Column int      `json:"column"`
	Op     string   `json:"op"`
	Values []string `json:"values,omitempty"`
}

// ChangeIntent is what taking over a change needs to know.
type ChangeIntent struct {
	// Base is the table's last snapshot before the change that was not a compaction.
	Base int64 `json:"base,omitempty"`
	// InPlace means that columns are added and widened by ALTER TABLE before the rows are written.
	InPlace bool `json:"in_place,omitempty"`
	// Event is the attempt that announced the change, for whoever takes it over.
	Event *AuditEvent `json:"event,omitempty"`
}

// Profile is a snapshot of a managed table's statistics.
type Profile struct {
	ID       string          `json:"id"`
	TakenAt  time.Time       `json:"taken_at"`
	TakenBy  string          `json:"taken_by"`
	RowCount int64           `json:"row_count"`
	Columns  []ColumnProfile `json:"columns"`
	// Approximate is set above a million rows.
	Approximate bool `json:"approximate" doc:"Whether the distinct counts are estimates"`
	// Drops is as in a ChangeEntry, and is only stored.
	Drops int `json:"drops,omitempty" hidden:"true"`
}

// ColumnProfile is one column's statistics. A masked column has none.
type ColumnProfile struct {
	Name          string      `json:"name"`
	Type          report.Type `json:"type"`
	Masked        bool        `json:"masked"`
	NullRate      *float64    `json:"null_rate,omitempty"`
	BlankCount    *int64      `json:"blank_count,omitempty" doc:"For text: the values that are empty or only spaces, which are not NULL"`
	DistinctCount *int64      `json:"distinct_count,omitempty"`
	Min           *string     `json:"min,omitempty"`
	Max           *string     `json:"max,omitempty"`
	Mean          *float64    `json:"mean,omitempty"`
}
