package files

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// RequireSingle refuses a folder of parts where the bytes of one file are wanted.
func RequireSingle(file record.File) error {
	if !file.IsSet() {
		return nil
	}
	return refusal.New(refusal.Conflict, "is_folder", fmt.Sprintf("%q is a folder of parts, which has no content of its own.", file.Label()),
		"To read it, query or export a table over it. To change it, send the folder again. To go back, move its table to the earlier version.")
}

func (f *Files) mostParts() int { return cmp.Or(f.Config.Limits.Parts, config.Default().Limits.Parts) }

// TooManyParts refuses a folder beyond the limit.
func TooManyParts(limit int) *refusal.Refusal {
	return refusal.New(refusal.BadFile, "too_many_parts", fmt.Sprintf("The folder has more than %d matching files, which is the parts limit.", limit),
		"Narrow `match`, make a table of each subfolder, or merge the files.")
}

// RequireReadable refuses a version of a folder that no table may be made of.
func (f *Files) RequireReadable(file record.File, v record.Version) error {
	switch {
	case v.Gone:
		return Missing(v)
	case v.Provenance.TooMany:
		return TooManyParts(f.mostParts())
	}
	return f.requireGrant(file)
}

// PartObject returns the state of the key that a part stands for.
func PartObject(file record.File, p record.StudiedPart) objectstore.Object {
	return objectstore.Object{Bucket: file.Bucket, Key: file.Key + p.Key, ETag: p.ETag, Size: p.Size, ModifiedAt: p.ModifiedAt}
}

// Open returns an object for reading, or objectstore.ErrChanged. With hold, it reads all of it now.
func (f *Files) Open(ctx context.Context, o objectstore.Object, hold bool) (source objectstore.Source, err error) {
	if source = (objectstore.Source{Store: f.Store, Object: o}); hold {
		var content []byte
		content, source.MediaType, err = f.Store.ReadAll(ctx, o)
		source.Held = bytes.NewReader(content)
	} else {
		source.MediaType, err = f.Store.Check(ctx, o)
	}
	return source, refusal.At(refusal.StageReadFile, err)
}

// setsPrefix is where this installation keeps what it writes for folders' tables. See copiesPrefix.
func (f *Files) setsPrefix(ctx context.Context) (string, error) {
	installation, err := f.DB.InstallationID(ctx)
	return "resources/tm_sets/" + installation + "/", err
}

// SetsOf returns where a folder has a directory for each of its bundles and backing tables, named after it. Erase removes them.
func (f *Files) SetsOf(ctx context.Context, fileID string) (objectstore.Folder, error) {
	prefix, err := f.setsPrefix(ctx)
	return objectstore.Folder{Bucket: f.Config.Storage.Bucket, Prefix: prefix + fileID + "/"}, err
}

// DeleteStraySets deletes each of those directories that has no record, and returns how many objects it listed in each.
// A record is there before its objects are, so the listing comes first.
func (f *Files) DeleteStraySets(ctx context.Context) (map[string]int, error) {
	prefix, err := f.setsPrefix(ctx)
	if err != nil {
		return nil, err
	}
	listed, counts := map[string][]string{}, map[string]int{}
	for o, err := range f.Store.List(ctx, f.Config.Storage.Bucket, prefix, objectstore.Deep) {
		if err != nil {
			return nil, refusal.At(refusal.StageListFiles, err)
		}
		_, inFile, _ := strings.Cut(o.Key[len(prefix):], "/")
		name, _, _ := strings.Cut(inFile, "/")
		listed[name] = append(listed[name], o.Key)
		counts[name]++
	}
	strays, err := f.DB.UnknownSetDirectories(ctx, slices.Collect(maps.Keys(listed)))
	for _, name := range strays {
		for i := 0; err == nil && i < len(listed[name]); i++ {
			err = refusal.At(refusal.StageWriteFile, f.Store.Delete(ctx, f.Config.Storage.Bucket, listed[name][i]))
		}
	}
	return counts, err
}
