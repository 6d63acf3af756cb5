// Package files holds the rules for files and their version trail. It knows nothing
// of tables: the registry calls it, and moves them.
package files

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Files is every file that the service knows.
type Files struct {
	DB     *postgres.DB
	Store  *objectstore.Store
	Config *config.Config
}

// Ref names a file.
type Ref struct {
	Kind record.Kind `json:"kind"`
	ID   string      `json:"id"`
}

func (r Ref) String() string { return record.Reference(r.Kind, r.ID) }

// RefOf returns the name of a stored file.
func RefOf(file record.File) Ref { return Ref{Kind: file.Kind, ID: file.ID} }

// ParseRef reads a reference such as mcp:resource:<id>.
func ParseRef(reference string) (Ref, error) {
	for _, kind := range []record.Kind{record.Resource, record.Asset, record.Object} {
		if id, ok := strings.CutPrefix(reference, record.Reference(kind, "")); ok && id != "" {
			return Ref{Kind: kind, ID: id}, nil
		}
	}
	return Ref{}, refusal.Invalid("%q is not a file reference, which looks like mcp:resource:<id>, mcp:asset:<id> or mcp:object:<id>.", reference)
}

// NotFound is the one answer for a file that never existed, was deleted or is somebody
// else's, so that a caller cannot learn which files exist.
func NotFound() error {
	return refusal.New(refusal.NotFound, "file_not_found", "You have no file with that id.", "Look for it in the list of your files.")
}

// Resolve returns a file that the caller has authority over.
func (f *Files) Resolve(ctx context.Context, caller auth.Caller, ref Ref) (record.File, error) {
	file, err := f.ResolveDeletable(ctx, caller, ref)
	if file.Deleted {
		return record.File{}, NotFound()
	}
	return file, err
}

// ResolveDeletable is Resolve that also finds a file whose deletion is unfinished.
func (f *Files) ResolveDeletable(ctx context.Context, caller auth.Caller, ref Ref) (record.File, error) {
	file, err := f.DB.File(ctx, ref.ID)
	if err != nil && !errors.Is(err, postgres.ErrNotFound) {
		return record.File{}, err
	}
	if err != nil || file.Kind != ref.Kind || (file.Head == 0 && !file.MayBeEmpty()) || !caller.Keeps(file.Keepers()) {
		return record.File{}, NotFound()
	}
	return file, nil
}

// Description is a file as callers see it. Its bucket and key are those of the current version.
type Description struct {
	ID        string      `json:"id"`
	Reference string      `json:"reference"`
	Kind      record.Kind `json:"kind" enum:"resource,asset,object"`
	Name      string      `json:"name"`
	Label     string      `json:"label" doc:"What people call it: the name, and for a drop folder the folder's before it"`
	Location  string      `json:"location,omitempty" doc:"The uri with the match"`
	Owner     string      `json:"owner"`
	// Maintainers is a pointer so that descriptions can be compared.
	Maintainers *[]string `json:"maintainers,omitempty" doc:"Addresses, or persona:NAME; left out if there is none"`
	Version     int       `json:"version" doc:"The current version; 0 for an empty drop folder"`
	Bucket      string    `json:"bucket"`
	Key         string    `json:"key"`
	Size        int64     `json:"size"`
	URI         string    `json:"uri,omitempty" doc:"Where an object or a drop folder is"`
	Match       string    `json:"match,omitempty" doc:"A drop folder's glob"`
	record.Folder
	Parts      int       `json:"parts,omitempty" doc:"How many the current version of a folder with mode all has"`
	CreatedAt  time.Time `json:"created_at"`
	ModifiedAt time.Time `json:"modified_at"`
}

func describe(file record.File, head record.Version) Description {
	d := Description{
		ID: file.ID, Reference: file.Reference(), Kind: file.Kind, Name: file.Name, Label: file.Label(), Location: file.Location(),
		Owner: file.Owner, Match: file.Match, Folder: file.Folder, Parts: head.Provenance.Parts,
		Bucket: file.Bucket, Key: file.Key, CreatedAt: file.CreatedAt, ModifiedAt: file.CreatedAt,
	}
	if file.Kind == record.Object {
		d.URI = "s3://" + file.Bucket + "/" + file.Key
	}
	if maintainers := file.Keepers().Maintainers; len(maintainers) > 0 {
		d.Maintainers = &maintainers
	}
	if head.Number > 0 {
		d.Version, d.Bucket, d.Key, d.Size, d.ModifiedAt = head.Number, head.Bucket, head.Key, head.Size, head.ModifiedAt
	}
	return d
}

// Describe returns one file.
func (f *Files) Describe(ctx context.Context, caller auth.Caller, ref Ref) (Description, error) {
	file, err := f.Resolve(ctx, caller, ref)
	if err != nil {
		return Description{}, err
	}
	heads, err := f.DB.Heads(ctx, []string{file.ID})
	return describe(file, heads[file.ID]), err
}

// DescribeArrived returns a file as it was when an arrival had just become its version.
func (f *Files) DescribeArrived(ctx context.Context, at record.Arrival) (Description, error) {
	file, err := f.DB.File(ctx, at.FileID)
	var version record.Version
	if err == nil {
		version, err = f.DB.VersionAt(ctx, at.FileID, at.Key)
	}
	if errors.Is(err, postgres.ErrNotFound) {
		err = NotFound()
	}
	return describe(file, version), err
}

// Listing is a page of files, newest first.
type Listing struct {
	Files []Description `json:"files"`
	Total int           `json:"total"`
	record.Page
}

// Order is how a listing of files is sorted, the latest first.
type Order string

// The orders. Files are by creation unless the caller asks.
const (
	ByCreation Order = "created"
	ByChange   Order = "modified"
)

// Filter narrows and orders a listing. An empty field matches all.
type Filter struct {
	Kind record.Kind
	// Search is as in postgres.FileFilter.
	Search string
	Order  Order
}

// List is Find by creation.
func (f *Files) List(ctx context.Context, caller auth.Caller, kind record.Kind, search string, page record.Page) (Listing, error) {
	return f.Find(ctx, caller, Filter{Kind: kind, Search: search}, page)
}

// Find returns the files that the caller keeps, or everybody's to an administrator.
func (f *Files) Find(ctx context.Context, caller auth.Caller, wanted Filter, page record.Page) (Listing, error) {
	listing := Listing{Files: []Description{}, Page: page.Bounded()}
	filter := postgres.FileFilter{Kind: wanted.Kind, Search: wanted.Search, ByChange: wanted.Order == ByChange}
	if !caller.Admin {
		if filter.Owner = caller.Address; filter.Owner == "" {
			return listing, nil
		}
		if filter.Handles = [2]string(caller.Handles()); caller.PersonaAdmin {
			filter.Persona = caller.Persona
		}
	}
	files, total, err := f.DB.Files(ctx, filter, listing.Page)
	if err != nil {
		return listing, err
	}
	listing.Files, err = f.describeAll(ctx, files)
	listing.Total = total
	return listing, err
}

// Namesakes returns the uploads of that name that the caller owns or maintains, of which a new one may be meant as a version.
func (f *Files) Namesakes(ctx context.Context, caller auth.Caller, name string) ([]Description, error) {
	files, err := f.DB.UploadsNamed(ctx, caller.Address, caller.Handles(), name)
	if err != nil {
		return nil, err
	}
	return f.describeAll(ctx, files)
}

func (f *Files) describeAll(ctx context.Context, files []record.File) ([]Description, error) {
	ids, described := make([]string, len(files)), make([]Description, len(files))
	for i, file := range files {
		ids[i] = file.ID
	}
	heads, err := f.DB.Heads(ctx, ids)
	for i, file := range files {
		described[i] = describe(file, heads[file.ID])
	}
	return described, err
}
