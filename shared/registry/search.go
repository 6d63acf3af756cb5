package registry

import (
	"context"
	"strings"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/record"
)

// Hit is a file that a search found.
type Hit struct {
	File files.Description
	// Table is the newest registration over the file that has no follow error, or nil.
	Table *Table
}

// Search is Find by creation.
func (r *Registry) Search(ctx context.Context, caller auth.Caller, kind record.Kind, text string, page record.Page) ([]Hit, int, error) {
	return r.Find(ctx, caller, files.Filter{Kind: kind, Search: text}, page)
}

// Find returns a page of the caller's files that a filter lets through, and their total.
func (r *Registry) Find(ctx context.Context, caller auth.Caller, filter files.Filter, page record.Page) ([]Hit, int, error) {
	filter.Search = strings.TrimSpace(filter.Search)
	listing, err := r.Files.Find(ctx, caller, filter, page)
	if err != nil {
		return nil, 0, err
	}
	ids := make([]string, len(listing.Files))
	for i, file := range listing.Files {
		ids[i] = file.ID
	}
	listed, err := r.DB.RegistrationsOver(ctx, ids...)
	newest := map[string]*Table{}
	for _, l := range listed {
		if _, followError := stateOf(l); followError == "" && newest[l.FileID] == nil {
			newest[l.FileID] = new(r.table(caller, l))
		}
	}
	hits := make([]Hit, len(listing.Files))
	for i, file := range listing.Files {
		hits[i] = Hit{File: file, Table: newest[file.ID]}
	}
	return hits, listing.Total, err
}
