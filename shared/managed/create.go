package managed

import (
	"context"
	"errors"
	"fmt"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/trino"
)

// CreateRequest asks for a table: loaded from a file, declared and empty, or with neither pending until its first write.
type CreateRequest struct {
	Name           string           `json:"name" example:"orders"`
	Classification config.Level     `json:"classification" enum:"public,internal,confidential,restricted"`
	Description    string           `json:"description,omitempty" maxLength:"2000"`
	PrimaryKey     []string         `json:"primary_key,omitempty"`
	Reference      string           `json:"reference,omitempty" doc:"The file to infer the columns from, and to load"`
	Columns        []ColumnChoice   `json:"columns,omitempty" doc:"Corrections to the inference or, without a file, the columns"`
	Options        report.Overrides `json:"options,omitzero" doc:"How to read a CSV, where detection should not decide"`
	// Accepted is the file's version when the work was accepted, or files.Current for whichever it is on now.
	Accepted int `json:"-"`
}

// MayCreate runs the checks of Create that need neither the file's content nor the engine.
func (t *Tables) MayCreate(caller auth.Caller, req CreateRequest) (name string, err error) {
	if err := t.RequireMember(caller); err != nil {
		return "", err
	}
	if !req.Classification.Valid() {
		return "", refusal.Invalid("The classification must be one of %v.", config.Levels)
	}
	if err := t.requireWritable(); err != nil {
		return "", err
	}
	return chosenName("table", req.Name)
}

// Create makes the table with the given new id. Calling it again with that id changes nothing more.
// A table whose first load is refused is not kept.
func (t *Tables) Create(ctx context.Context, caller auth.Caller, id string, req CreateRequest) (created Table, err error) {
	table := record.ManagedTable{Owner: caller.Address, Description: req.Description, Classification: req.Classification, PrimaryKey: req.PrimaryKey}
	if table.Name, err = t.MayCreate(caller, req); err == nil {
		table.ID = id
		err = t.db().AddManagedTable(ctx, table)
	}
	if errors.Is(err, postgres.ErrTaken) {
		err = refusal.New(refusal.Conflict, "name_taken", fmt.Sprintf("There is already a managed table named %s.", table.Name),
			"Choose another name. Archived tables keep theirs.")
	}
	var from resolved
	if err == nil && req.Reference != "" {
		from = t.resolve(ctx, caller, req.Reference, req.Accepted)
	}
	event := record.AuditEvent{Action: record.ActionManagedCreate, Actor: caller.Address, File: req.Reference}
	err = t.audited(ctx, event, table, err, func(ctx context.Context, s *session) error {
		notes, err := s.populate(ctx, caller, from, req)
		if err != nil {
			ctx, cancel := registry.AfterFailure(ctx)
			defer cancel()
			return errors.Join(err, s.lock.ForgetManagedTable(ctx, id))
		}
		created = t.describe(caller, s.table)
		created.Notes = notes
		return nil
	})
	return created, err
}

func (s *session) populate(ctx context.Context, caller auth.Caller, from resolved, req CreateRequest) (notes []string, err error) {
	if req.Reference == "" && len(req.Columns) == 0 {
		return nil, nil
	}
	change := record.Change{Key: "create", Entry: record.ChangeEntry{Mode: record.Append, Author: s.table.Owner, File: req.Reference}}
	change, err = s.apply(ctx, caller, change, func(ctx context.Context, change *record.Change) (commit, error) {
		if req.Reference == "" {
			return s.prepareEmpty(req.Columns)
		}
		return s.prepareLoad(ctx, change, from, WriteRequest{Mode: record.Append, Columns: req.Columns, Options: req.Options})
	})
	return change.Entry.Notes, err
}

func (s *session) prepareEmpty(choices []ColumnChoice) (c commit, err error) {
	for _, choice := range choices {
		column := record.ManagedColumn{Heading: choice.Name, Declared: true, Required: choice.Nullable != nil && !*choice.Nullable, Clearance: choice.Clearance}
		if column.Name, err = chosenName("column", choice.Name); err != nil {
			return c, err
		}
		if column.Type, err = choice.parse(); err != nil {
			return c, err
		}
		if column.Type == "" || indexOf(c.columns, column.Name) >= 0 {
			return c, refusal.Invalid("The column %s needs a type, and a name that no other column has.", column.Name)
		}
		c.columns = append(c.columns, column)
	}
	empty := trino.NoRows.As(allOf(len(c.columns), func(i int) trino.Mapping { return carried(nil, c.columns, i) }))
	c.statement = trino.CreateIceberg(s.data(), empty)
	return c, s.admit(c.columns)
}
