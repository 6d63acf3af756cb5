package registry

import (
	"context"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// Previews shows what registering a file would do, and changes nothing.
type Previews struct {
	contents Contents
	tables   *Registry
}

// Previews returns the rules for dry runs.
func (r *Registry) Previews() Previews { return Previews{contents: r.Contents(), tables: r} }

// PreviewRequest is a registration that is only to be tried.
type PreviewRequest struct {
	Connection string `json:"connection,omitempty" doc:"Defaults to the first of the caller's table connections"`
	Choices
}

// Preview is what registering would find and do.
type Preview struct {
	report.Report
	Version    int      `json:"version"`
	QueryTable string   `json:"query_table,omitempty"`
	Statements []string `json:"statements" doc:"What would run; empty when the file is refused as it is"`
}

// Inspect is a dry run of Register: the file's faults are in the report, and nothing changes.
func (p Previews) Inspect(ctx context.Context, caller auth.Caller, ref files.Ref, req PreviewRequest) (preview Preview, err error) {
	r := p.tables
	if offered := r.Grants().TableConnections(caller); req.Connection == "" && len(offered) > 0 {
		req.Connection = offered[0].Name
	}
	err = p.contents.readVersion(ctx, caller, ref, req.Accepted, func(file record.File, v record.Version) error {
		settings, err := req.settings()
		if err != nil {
			return err
		}
		p := r.newPass(nil, file.ID)
		p.trail.File = file
		preview = Preview{Version: v.Number, Statements: []string{}}
		if preview.Report, err = p.read(ctx, record.Registration{Settings: settings}, v); err != nil || req.Connection == "" {
			return err
		}
		return p.rehearse(ctx, caller, req, v, &preview)
	})
	return preview, err
}

// rehearse adds what depends on the connection to a preview.
func (p *pass) rehearse(ctx context.Context, caller auth.Caller, req PreviewRequest, v record.Version, preview *Preview) error {
	conn, err := p.Grants().writableFor(caller, req.Connection)
	if err != nil {
		return err
	}
	key, err := p.keyFor(ctx, caller, conn, req.TableName, p.trail.File)
	if err == nil {
		preview.QueryTable = viewOf(key).String()
		err = p.requireAlone(ctx, conn, v)
	}
	if refused := refusal.In(err); refused != nil {
		preview.Problems, err = append(preview.Problems, *refused), nil
	}
	if err != nil || len(preview.Problems) > 0 {
		return err
	}
	held, err := p.DB.RegistrationAt(ctx, key)
	if err != nil {
		return err
	}
	plan := trino.NewPlan(&preview.Report, files.ObjectOf(v).URI(), trino.Name{Catalog: conn.Catalog, Schema: conn.BackingSchema, Table: "tm_new"})
	preview.Statements = []string{plan.CreateTable, plan.Verify, trino.CreateView(viewOf(key), plan.Select, held != nil)}
	return nil
}
