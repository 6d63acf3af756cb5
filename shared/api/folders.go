package api

import (
	"context"
	"net/http"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
)

type newFolder struct {
	Name string `json:"name" example:"orders"`
}

type changePartsInput struct {
	FileID
	Body files.PartChanges
}

// folderRoutes are for a folder that is uploaded. It is a resource, and has all of a resource's other routes.
func (a *API) folderRoutes() {
	c := collection{record.Resource, "resources"}
	route(a, endpoint{http.MethodPost, "folders", "folder-create", "Add an empty folder to upload parts into", "resources", http.StatusCreated},
		func(ctx context.Context, caller auth.Caller, in *struct{ Body newFolder }) (files.Description, error) {
			return a.registry.Files.AddFolder(ctx, caller, in.Body.Name)
		})
	route(a, c.endpoint(http.MethodGet, "/{id}/parts", "parts", "List the files that were sent to a folder, by key", http.StatusOK),
		func(ctx context.Context, caller auth.Caller, in *versionsInput) (files.SentListing, error) {
			return a.registry.Files.SentParts(ctx, caller, c.ref(in.FileID), in.page())
		})
	slowRoute(a, c.endpoint(http.MethodPost, "/{id}/parts", "change-parts", "Put uploads into a folder, and remove files from it", http.StatusOK),
		func(ctx context.Context, caller auth.Caller, in *changePartsInput) (operations.Outcome[registry.Written], error) {
			return a.runner.ChangeParts(ctx, caller, c.ref(in.FileID), in.Body)
		})
}
