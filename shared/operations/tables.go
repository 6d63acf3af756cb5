package operations

import (
	"cmp"
	"context"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/registry"
)

// onFile is a request about a file.
type onFile[Request any] struct {
	File    files.Ref `json:"file"`
	Request Request   `json:"request"`
}

func intoTable(p *Product, table *registry.Table) { p.Table = table }

var registering = define("register", func(ctx context.Context, r *Runner, c call, in onFile[registry.Request]) (registry.Table, error) {
	in.Request.Accepted = c.Accepted
	table, err := r.Registry.Register(ctx, c.Caller, in.File, in.Request)
	table.Repaired = cmp.Or(table.Repaired, c.Repaired)
	return table, err
}, intoTable)

// Register makes a file a table.
func (r *Runner) Register(ctx context.Context, caller auth.Caller, ref files.Ref, req registry.Request) (Outcome[registry.Table], error) {
	var reads workload
	if r.Registry.Plausible(caller, req) { // any other request is refused at once
		reads = r.accept(ctx, caller, ref, files.Current, textBytes)
	}
	return registering.start(ctx, r, caller, onFile[registry.Request]{ref, req}, reads)
}

var inspecting = define("inspect", func(ctx context.Context, r *Runner, c call, in onFile[registry.PreviewRequest]) (registry.Preview, error) {
	in.Request.Accepted = c.Accepted
	return r.Registry.Previews().Inspect(ctx, c.Caller, in.File, in.Request)
}, nil)

// Inspect is a dry run of Register.
func (r *Runner) Inspect(ctx context.Context, caller auth.Caller, ref files.Ref, req registry.PreviewRequest) (Outcome[registry.Preview], error) {
	return inspecting.start(ctx, r, caller, onFile[registry.PreviewRequest]{ref, req}, r.accept(ctx, caller, ref, files.Current, textBytes))
}
