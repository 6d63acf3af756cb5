package api

import (
	"context"
	"io"
	"mime"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

const binaryMediaType = "application/octet-stream"

// Repeatable is the header of a write that is safe to repeat.
type Repeatable struct {
	Key string `header:"Idempotency-Key" doc:"Repeating a request with the same key returns the first result and changes nothing"`
}

// RawContent is a request body that is streamed rather than parsed.
type RawContent struct {
	Repeatable
	Summary string `query:"change_summary" doc:"What this version changes"`

	content files.Content
	length  int64
}

// Resolve takes the body from the request, unread.
func (in *RawContent) Resolve(ctx huma.Context) []error {
	in.content = files.Content{
		Body: RequestBody{ctx.BodyReader()}, ContentType: ctx.Header("Content-Type"), Provenance: record.Provenance{Summary: in.Summary},
	}
	in.length, _ = strconv.ParseInt(ctx.Header("Content-Length"), 10, 64) // a chunked body has none
	return nil
}

// check refuses, before anything is read, a body that cannot be the file as it is.
func (in *RawContent) check(store *files.Files) error {
	if mediaType, _, _ := mime.ParseMediaType(in.content.ContentType); mediaType == "multipart/form-data" {
		return refusal.Invalid("Send the file itself as the body, not a form; with curl, use --data-binary @FILE.")
	}
	return store.CheckBody(in.length)
}

// RequestBody makes an upload that breaks off the caller's fault rather than the platform's.
type RequestBody struct{ io.Reader }

func (b RequestBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // only io.EOF itself ends a stream
		err = refusal.New(refusal.BadRequest, "upload_incomplete", "The upload broke off, and nothing was stored.", "Send the file again.")
	}
	return n, err
}

func binaryContent() map[string]*huma.MediaType {
	return map[string]*huma.MediaType{binaryMediaType: {Schema: &huma.Schema{Type: "string", Format: "binary"}}}
}

func takesBytes(op *huma.Operation) {
	op.RequestBody = &huma.RequestBody{Description: "The file's bytes", Content: binaryContent()}
}

func givesBytes(op *huma.Operation) {
	op.Responses["200"] = &huma.Response{Description: "The file's bytes", Content: binaryContent()}
	op.Responses["307"] = &huma.Response{Description: "The file is too large for the API; fetch the Location without credentials"}
}

type createInput struct {
	Name string `query:"name" required:"true" doc:"The file's name; its extension gives the format" example:"vendors.csv"`
	RawContent
}

type writeInput struct {
	FileID
	Name string `query:"name" doc:"The name that the content had. If its extension gives another format or compression, the version keeps that" example:"vendors.csv.gz"`
	RawContent
}

type readInput struct {
	FileID
	Version int `query:"version" minimum:"1" doc:"Defaults to the current version"`
}

type restoreInput struct {
	FileID
	Repeatable
	Version int `path:"n" minimum:"1"`
}

func (a *API) contentRoutes(c collection) {
	rawRoute(a, c.endpoint(http.MethodGet, "/{id}/content", "read", "Download a version", http.StatusOK),
		func(ctx context.Context, caller auth.Caller, in *readInput) (*huma.StreamResponse, error) {
			download, err := a.registry.Contents().Content(ctx, caller, c.ref(in.FileID), in.Version)
			return &huma.StreamResponse{Body: func(out huma.Context) { a.send(out, download) }}, err
		}, givesBytes)
	slowRoute(a, c.endpoint(http.MethodPut, "/{id}/content", "write", "Write a new version, and move the tables that follow", http.StatusOK),
		func(ctx context.Context, caller auth.Caller, in *writeInput) (operations.Outcome[registry.Written], error) {
			if err := in.check(a.registry.Files); err != nil {
				return operations.Outcome[registry.Written]{}, err
			}
			in.content.Provenance.SentAs = in.Name
			return a.runner.FileWrites(caller, in.Key).Write(ctx, c.ref(in.FileID), in.content)
		}, takesBytes)
	slowRoute(a, c.endpoint(http.MethodPost, "/{id}/versions/{n}/restore", "restore", "Write an earlier version again", http.StatusOK),
		func(ctx context.Context, caller auth.Caller, in *restoreInput) (operations.Outcome[registry.Written], error) {
			return a.runner.FileWrites(caller, in.Key).Restore(ctx, c.ref(in.FileID), in.Version)
		})
	if c.kind == record.Object {
		return
	}
	route(a, c.endpoint(http.MethodPost, "", "create", "Upload a file", http.StatusCreated),
		func(ctx context.Context, caller auth.Caller, in *createInput) (files.Description, error) {
			if err := in.check(a.registry.Files); err != nil {
				return files.Description{}, err
			}
			return a.runner.FileWrites(caller, in.Key).Create(ctx, c.kind, in.Name, in.content)
		}, takesBytes)
}

// send always offers the bytes as an opaque attachment: shown inline, a user's HTML would run as ours.
func (a *API) send(out huma.Context, download registry.Download) {
	if download.URL != "" {
		out.SetHeader("Location", download.URL)
		out.SetStatus(http.StatusTemporaryRedirect)
		return
	}
	defer download.Body.Close()
	out.SetHeader("Content-Type", binaryMediaType)
	out.SetHeader("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": download.Name}))
	out.SetHeader("Content-Length", strconv.FormatInt(download.Size, 10))
	if _, err := io.Copy(out.BodyWriter(), download.Body); err != nil {
		a.log.WarnContext(out.Context(), "download broke off", "error", err)
	}
}
