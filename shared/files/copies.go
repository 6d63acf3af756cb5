package files

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// copiesPrefix is where this installation keeps its copies. As with stagingPrefix, every role may
// write there already, and an event about such a key concerns no file.
func (f *Files) copiesPrefix(ctx context.Context) (string, error) {
	installation, err := f.DB.InstallationID(ctx)
	return "resources/tm_copies/" + installation + "/", err
}

// NewCopy names an object in a directory of its own. Its owner is the id of a file or of a managed table's change, and Erase removes it.
func (f *Files) NewCopy(ctx context.Context, owner string) (objectstore.Object, error) {
	prefix, err := f.copiesPrefix(ctx)
	return f.CopyAt(prefix + owner + "/" + record.NewID() + "/rows.parquet"), err
}

// CopyAt returns the object of the copy with that key.
func (f *Files) CopyAt(key string) objectstore.Object {
	return objectstore.Object{Bucket: f.Config.Storage.Bucket, Key: key}
}

// PutCopy stores what write produces, unless write fails.
func (f *Files) PutCopy(ctx context.Context, o objectstore.Object, write func(io.Writer) error) error {
	return f.putStream(ctx, o.Key, "application/vnd.apache.parquet", write)
}

// DeleteStrayCopies deletes each copy that neither a record nor a change under way accounts for, and returns the keys that it listed.
// Both are there before the object is, so the listing comes first.
func (f *Files) DeleteStrayCopies(ctx context.Context) (listed []string, err error) {
	prefix, err := f.copiesPrefix(ctx)
	if err != nil {
		return nil, err
	}
	for o, err := range f.Store.List(ctx, f.Config.Storage.Bucket, prefix, objectstore.Deep) {
		if err != nil {
			return nil, refusal.At(refusal.StageListFiles, err)
		}
		listed = append(listed, o.Key)
	}
	strays, err := f.DB.UnknownCopies(ctx, listed)
	if err != nil || len(strays) == 0 {
		return listed, err
	}
	loading, err := f.DB.ChangesUnderWay(ctx, "")
	for i := 0; err == nil && i < len(strays); i++ {
		if !slices.ContainsFunc(loading, func(c record.Change) bool { return strings.HasPrefix(strays[i], prefix+c.ID+"/") }) {
			err = refusal.At(refusal.StageWriteFile, f.Store.Delete(ctx, f.Config.Storage.Bucket, strays[i]))
		}
	}
	return listed, err
}
