package operations

import (
	"context"
	"encoding/json"
	"runtime"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/logging"
	"github.com/tablemount/tablemount/shared/registry"
)

var assisting = define("assist_backfill", func(ctx context.Context, r *Runner, _ call, job registry.Backfill) (struct{}, error) {
	return struct{}{}, r.Registry.AssistBackfill(ctx, job)
}, nil)

// Summon starts so many operations that assist a backfill. It does not depend on them, so a failure is only logged.
func (r *Runner) Summon(ctx context.Context, job registry.Backfill, workers int) {
	if r.Registry.Config.Work.QueueURL == "" { // they share this process
		workers = min(workers, runtime.GOMAXPROCS(0)/2)
	}
	input, err := json.Marshal(job)
	for ; workers > 0 && err == nil; workers-- {
		_, err = r.handOver(ctx, stored{call: call{Name: assisting.name, RequestID: logging.RequestID(ctx)}, Input: input})
	}
	if err != nil {
		r.Registry.Log.WarnContext(ctx, "a backfill gets no more workers", "error", err)
	}
}

var changingParts = define("change_parts", func(ctx context.Context, r *Runner, c call, in onFile[files.PartChanges]) (registry.Written, error) {
	return r.Registry.Contents().ChangeParts(ctx, c.Caller, in.File, in.Request)
}, func(p *Product, written *registry.Written) { p.Written = written })

// ChangeParts puts uploads into a folder, and takes files out of it.
func (r *Runner) ChangeParts(ctx context.Context, caller auth.Caller, ref files.Ref, changes files.PartChanges) (Outcome[registry.Written], error) {
	return changingParts.start(ctx, r, caller, onFile[files.PartChanges]{ref, changes}, workload{})
}
