package registry

import (
	"context"
	"encoding/json"
	"time"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/trino"
)

// Granted has moved.
//
// Deprecated: use Grants.Granted.
func (r *Registry) Granted(caller auth.Caller, name string) (*Connection, error) {
	return r.Grants().Granted(caller, name)
}

// Reader has moved.
//
// Deprecated: use Grants.Reader.
func (r *Registry) Reader(caller auth.Caller, connection string) (*trino.Client, error) {
	return r.Grants().Reader(caller, connection)
}

// TableConnections has moved.
//
// Deprecated: use Grants.TableConnections.
func (r *Registry) TableConnections(caller auth.Caller) []TableConnection {
	return r.Grants().TableConnections(caller)
}

// QueryConnections has moved.
//
// Deprecated: use Grants.QueryConnections.
func (r *Registry) QueryConnections(caller auth.Caller) []QueryConnection {
	return r.Grants().QueryConnections(caller)
}

// ListedConnections has moved.
//
// Deprecated: use Grants.ListedConnections.
func (r *Registry) ListedConnections(caller auth.Caller) []string {
	return r.Grants().ListedConnections(caller)
}

// Query has moved.
//
// Deprecated: use Queries.Run.
func (r *Registry) Query(ctx context.Context, caller auth.Caller, req QueryRequest) (trino.Result, error) {
	return r.Queries().Run(ctx, caller, req)
}

// Content has moved.
//
// Deprecated: use Contents.Content.
func (r *Registry) Content(ctx context.Context, caller auth.Caller, ref files.Ref, number int) (Download, error) {
	return r.Contents().Content(ctx, caller, ref, number)
}

// Head has moved.
//
// Deprecated: use Contents.Version.
func (r *Registry) Head(ctx context.Context, caller auth.Caller, ref files.Ref) (record.File, record.Version, error) {
	return r.Contents().Version(ctx, caller, ref, files.Current)
}

// Peek has moved.
//
// Deprecated: use Contents.Peek.
func (r *Registry) Peek(ctx context.Context, caller auth.Caller, ref files.Ref, number int, length int64) ([]byte, bool, error) {
	return r.Contents().Peek(ctx, caller, ref, number, length)
}

// CreateFile has moved.
//
// Deprecated: use operations.FileWrites.Create.
func (r *Registry) CreateFile(ctx context.Context, caller auth.Caller, kind record.Kind, name string, content files.Content) (files.Description, error) {
	at, err := r.Contents().ReserveFile(ctx, caller, kind, name, content)
	if err == nil {
		at, err = r.stage(ctx, caller, at, content)
	}
	if err == nil {
		_, err = r.Arrive(ctx, caller, at)
	}
	if err != nil {
		return files.Description{}, err
	}
	return r.Files.DescribeArrived(ctx, at)
}

func (r *Registry) stage(ctx context.Context, caller auth.Caller, at record.Arrival, content files.Content) (record.Arrival, error) {
	at, err := r.Contents().Stage(ctx, caller, at, content)
	if err != nil {
		_, err = r.Contents().GiveUp(ctx, caller, at, err)
	}
	return at, err
}

// AddObject has moved.
//
// Deprecated: use Contents.AddObject.
func (r *Registry) AddObject(ctx context.Context, caller auth.Caller, at files.Location) (files.Description, error) {
	return r.Contents().AddObject(ctx, caller, at)
}

// StageVersion has moved.
//
// Deprecated: use Contents.ReserveVersion and Contents.Stage.
func (r *Registry) StageVersion(ctx context.Context, caller auth.Caller, ref files.Ref, content files.Content) (record.Arrival, error) {
	at, err := r.Contents().ReserveVersion(ctx, caller, ref, content)
	if err != nil {
		return at, err
	}
	return r.stage(ctx, caller, at, content)
}

// Arrive has moved.
//
// Deprecated: use Contents.Arrive and Contents.GiveUp.
func (r *Registry) Arrive(ctx context.Context, caller auth.Caller, arrival record.Arrival) (Written, error) {
	written, err := r.Contents().Arrive(ctx, arrival)
	if err != nil {
		return r.Contents().GiveUp(ctx, caller, arrival, err)
	}
	return written, nil
}

// DeleteFile has moved.
//
// Deprecated: use Contents.DeleteFile.
func (r *Registry) DeleteFile(ctx context.Context, caller auth.Caller, ref files.Ref) error {
	return r.Contents().DeleteFile(ctx, caller, ref)
}

// Abandon has moved.
//
// Deprecated: use Contents.Abandon.
func (r *Registry) Abandon(ctx context.Context, reserved record.Arrival) {
	r.Contents().Abandon(ctx, reserved)
}

// Inspect has moved.
//
// Deprecated: use Previews.Inspect.
func (r *Registry) Inspect(ctx context.Context, caller auth.Caller, ref files.Ref, req PreviewRequest) (Preview, error) {
	return r.Previews().Inspect(ctx, caller, ref, req)
}

// FirstRows returns a previewed file's first cells as text.
//
// Deprecated: use Previews.Show.
func (r *Registry) FirstRows(_ context.Context, _ auth.Caller, _ files.Ref, preview Preview, _ string) ([][]string, error) {
	rows := firstRows(preview.Report)
	var texts [][]string
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, value := range row {
			if json.Unmarshal(value, &cells[i]) != nil {
				cells[i] = string(value)
			}
		}
		texts = append(texts, cells)
	}
	return texts, nil
}

// OffendingLines has moved.
//
// Deprecated: use Previews.OffendingLines.
func (r *Registry) OffendingLines(ctx context.Context, caller auth.Caller, ref files.Ref, version int, encoding string, numbers []int64) ([]SourceLine, error) {
	return r.Previews().OffendingLines(ctx, caller, ref, version, report.Overrides{Encoding: encoding}, numbers)
}

// HistoryEntry is one step in a registration's life.
//
// Deprecated: use TableVerdict.
type HistoryEntry struct {
	At time.Time
	// Followed is set for a move onto a new version, and clear for a call by Actor.
	Followed bool
	Actor    string
	Version  int
	Success  bool
	Repaired string
	// ColumnChanges is how a move changed the columns, or "".
	ColumnChanges string
}

// History returns the latest steps of a registration, newest first.
//
// Deprecated: use Verdicts.
func (r *Registry) History(ctx context.Context, caller auth.Caller, id string) (entries []HistoryEntry, err error) {
	history, err := r.Verdicts(ctx, caller, id, record.Page{PerPage: 30})
	for _, v := range history.History {
		entries = append(entries, HistoryEntry{
			At: v.At, Followed: v.Action == record.ActionFollow, Actor: v.Actor, Version: v.Version, Success: v.Outcome == record.Published,
			Repaired: v.Repaired, ColumnChanges: v.ColumnChanges,
		})
	}
	return entries, err
}
