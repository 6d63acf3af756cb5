package api

import (
	"context"
	"net/http"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/operations"
)

type startUploadInput struct {
	Repeatable
	Body files.UploadRequest
}

type completeUploadInput struct {
	Repeatable
	ID string `path:"id"`
}

func (a *API) uploadRoutes() {
	const tag = "uploads"
	route(a, endpoint{http.MethodPost, "uploads", "upload-start", "Get the addresses to send a large file straight to S3", tag, http.StatusCreated},
		func(ctx context.Context, caller auth.Caller, in *startUploadInput) (files.UploadPlan, error) {
			return a.runner.FileWrites(caller, in.Key).StartUpload(ctx, in.Body)
		})
	slowRoute(a, endpoint{http.MethodPost, "uploads/{id}/complete", "upload-complete", "Make an upload a version, and move the tables that follow", tag, http.StatusOK},
		func(ctx context.Context, caller auth.Caller, in *completeUploadInput) (operations.Outcome[operations.Uploaded], error) {
			return a.runner.FileWrites(caller, in.Key).CompleteUpload(ctx, in.ID)
		})
}
