package operations

import (
	"context"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
)

var writing = define("write", func(ctx context.Context, r *Runner, c call, arrival record.Arrival) (registry.Written, error) {
	return r.Registry.Contents().Arrive(ctx, c.Caller, arrival)
}, func(p *Product, written *registry.Written) { p.Written = written })

// WriteVersion adds a version to a file, and moves the tables that follow it.
func (r *Runner) WriteVersion(ctx context.Context, caller auth.Caller, ref files.Ref, content files.Content) (Outcome[registry.Written], error) {
	arrival, err := r.Registry.Contents().StageVersion(ctx, caller, ref, content)
	if err != nil {
		return Outcome[registry.Written]{}, err
	}
	return writing.start(ctx, r, caller, arrival, workload{textBytes: r.weighArrival(ctx, arrival)})
}

// Restore writes an earlier version's bytes as a new version.
func (r *Runner) Restore(ctx context.Context, caller auth.Caller, ref files.Ref, number int) (Outcome[registry.Written], error) {
	arrival, err := r.Registry.Files.StageRestore(ctx, caller, ref, number)
	if err != nil {
		return Outcome[registry.Written]{}, err
	}
	return writing.start(ctx, r, caller, arrival, workload{textBytes: arrival.Size + r.weighArrival(ctx, arrival)})
}

// Uploaded is a file, with the version that an upload made.
type Uploaded struct {
	files.Description
	TableChanges []string `json:"table_changes" doc:"What the write did to each table over the file"`
}

var uploading = define("upload", func(ctx context.Context, r *Runner, c call, arrival record.Arrival) (Uploaded, error) {
	written, err := r.Registry.Contents().Arrive(ctx, c.Caller, arrival)
	if err != nil {
		return Uploaded{}, err
	}
	file, err := r.Registry.Files.Describe(ctx, c.Caller, files.Ref{Kind: arrival.Kind, ID: arrival.FileID})
	file.Version, file.Key, file.Size = written.Version, written.Key, arrival.Size
	return Uploaded{Description: file, TableChanges: written.TableChanges}, err
}, func(p *Product, u *Uploaded) {
	p.Written = &registry.Written{Version: u.Version, Bucket: u.Bucket, Key: u.Key, TableChanges: u.TableChanges}
})

// CompleteUpload makes a presigned upload a version.
func (r *Runner) CompleteUpload(ctx context.Context, caller auth.Caller, id string) (Outcome[Uploaded], error) {
	arrival, err := r.Registry.Files.FinishUpload(ctx, caller, id)
	if err != nil {
		return Outcome[Uploaded]{}, err
	}
	return uploading.start(ctx, r, caller, arrival, workload{textBytes: r.weighArrival(ctx, arrival)})
}
