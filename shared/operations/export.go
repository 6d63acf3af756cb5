package operations

import (
	"context"
	"errors"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/export"
	"github.com/tablemount/tablemount/shared/refusal"
)

var exporting = define("export", func(ctx context.Context, r *Runner, c call, job export.Job) (export.Result, error) {
	return job.Run(ctx, r.Registry, c.Caller)
}, func(p *Product, result *export.Result) { p.Export = result })

// Export saves a query's result as an asset. Nobody knows its size beforehand, so it gets as
// long as a query does, and then starts over in the worker.
func (r *Runner) Export(ctx context.Context, caller auth.Caller, req export.Request) (Outcome[export.Result], error) {
	job, err := export.Prepare(ctx, r.Registry, caller, req)
	if err != nil {
		return Outcome[export.Result]{}, err
	}
	bounded, cancel := context.WithTimeout(ctx, r.Registry.Config.Timing.QueryTimeout+handOverTime)
	defer cancel()
	out, err := exporting.start(bounded, r, caller, job, workload{})
	if _, saved := errors.AsType[*refusal.AfterSave](err); err != nil && !saved && refusal.In(err) == nil {
		r.Registry.Contents().Abandon(ctx, job.Asset) // no worker will try again
	}
	return out, err
}
