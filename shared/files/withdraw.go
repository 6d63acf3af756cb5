package files

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tablemount/tablemount/shared/invocation"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
)

// withdrawStep bounds each of Withdraw's steps, so that a database which hangs leaves time to tell S3.
const withdrawStep = 5 * time.Second

// Withdraw ends a write that met an error, even when ctx has ended. It returns the version if the
// write has landed all the same. Otherwise that is the zero version, and the write never will land.
// An error means that the database could not say which.
func (f *Files) Withdraw(ctx context.Context, at record.Arrival) (landed record.Version, err error) {
	asking, cancel := invocation.Afterwards(ctx, withdrawStep)
	defer cancel()
	if _, err = f.DB.HoldBack(asking, at.FileID, at.Key, record.Withdrawn); errors.Is(err, postgres.ErrNotFound) {
		if landed, err = f.DB.VersionAt(asking, at.FileID, at.Key); !errors.Is(err, postgres.ErrNotFound) {
			return landed, err
		}
		err = nil // the file has been deleted
	}
	tidying, cancel := invocation.Afterwards(ctx, withdrawStep)
	defer cancel()
	if err != nil {
		// The object may be a version that a table reads, so it is marked rather than deleted.
		return landed, errors.Join(err, f.Store.Put(tidying, f.Config.Storage.Bucket, markOf(at.Key), "", strings.NewReader("")))
	}
	_ = f.Store.Delete(tidying, f.Config.Storage.Bucket, at.Key) // or else the next Sync does
	return landed, nil
}

const markSuffix = ".withdrawn"

// markOf returns the key of the object that withdraws a write while the database is out of reach.
// It lies beside the version's directory, where nothing counts as a version.
func markOf(key string) string { return path.Dir(key) + markSuffix }

// heedMarks withdraws the announcements that are marked among a file's objects, and removes the marks.
func (f *Files) heedMarks(ctx context.Context, own []objectstore.Object, pending []record.PendingVersion) error {
	for _, o := range own {
		if !strings.HasSuffix(o.Key, markSuffix) || strings.Count(o.Key, "/") != 2 || o.Size != 0 {
			continue
		}
		// Without an announcement the mark came too late: the write had landed.
		if at := slices.IndexFunc(pending, func(p record.PendingVersion) bool { return markOf(p.Key) == o.Key }); at >= 0 {
			if _, err := f.DB.HoldBack(ctx, pending[at].FileID, pending[at].Key, record.Withdrawn); err != nil {
				return err
			}
			pending[at].State = record.Withdrawn
		}
		_ = f.Store.Delete(ctx, o.Bucket, o.Key) // the next Sync tries again
	}
	return nil
}
