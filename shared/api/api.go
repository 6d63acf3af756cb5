// Package api is the REST surface. It decodes, calls one rule and encodes; it decides nothing.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/version"
)

// Prefix is where the routes are.
const Prefix = "/api/v1/"

// API serves the routes under Prefix, to callers that are already authenticated.
type API struct {
	registry *registry.Registry
	runner   *operations.Runner
	log      *slog.Logger
	mux      *http.ServeMux
	huma     huma.API
}

// New builds the routes and their OpenAPI document.
func New(runner *operations.Runner, log *slog.Logger) *API {
	cfg := huma.DefaultConfig("tablemount", version.String())
	cfg.Info.Description = "Makes a CSV, JSON, Parquet or Excel file in S3, or a folder of them, a Trino table, and keeps it current."
	cfg.OpenAPIPath = Prefix + "openapi"
	cfg.Formats = map[string]huma.Format{"application/json": strictJSON, "json": strictJSON}
	cfg.DocsPath, cfg.SchemasPath, cfg.CreateHooks = "", "", nil // no viewer from another host, and no $schema links
	cfg.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	cfg.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}}
	cfg.Security = []map[string][]string{{"bearer": {}}}

	a := &API{registry: runner.Registry, runner: runner, log: log, mux: http.NewServeMux()}
	a.huma = humago.New(a.mux, cfg)
	for _, c := range collections {
		a.fileRoutes(c)
		a.contentRoutes(c)
		a.fileTableRoutes(c)
	}
	a.tableRoutes()
	a.managedRoutes()
	a.managedChangeRoutes()
	a.engineTokenRoutes()
	a.uploadRoutes()
	a.folderRoutes()
	a.exportRoutes()
	a.operationRoutes()
	a.adminRoutes()
	a.doctorRoutes()
	return a
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, pattern := a.mux.Handler(r); pattern == "" {
		a.noRoute(w, r)
		return
	}
	a.mux.ServeHTTP(w, r)
}

// noRoute answers with a problem document where the mux would answer in plain text.
func (a *API) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := a.mux.Handler(&http.Request{Method: method, URL: r.URL, Host: r.Host}); pattern != "" {
			allowed = append(allowed, method)
		}
	}
	problem := newProblem(http.StatusNotFound, "No route has this path. "+Prefix+"openapi.json lists them.")
	if len(allowed) > 0 {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		problem = newProblem(http.StatusMethodNotAllowed, "This path takes "+strings.Join(allowed, ", ")+".")
	}
	WriteProblem(w, problem)
}

// schemaName puts the package before the few type names that say too little alone.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if path.Base(t.PkgPath()) == "managed" && t.Name() != "" {
		return "Managed" + name
	}
	switch name {
	case "Listing", "Description", "Request", "Result", "Location":
		pkg := path.Base(t.PkgPath())
		return strings.ToUpper(pkg[:1]) + pkg[1:] + name
	}
	return name
}

type endpoint struct {
	method, path string
	id, summary  string
	tag          string
	status       int
}

// reply is a JSON answer.
type reply[T any] struct{ Body T }

// route adds an endpoint whose answer is JSON.
func route[In, Out any](a *API, e endpoint, handle func(context.Context, auth.Caller, *In) (Out, error), changes ...func(*huma.Operation)) {
	rawRoute(a, e, func(ctx context.Context, caller auth.Caller, in *In) (*reply[Out], error) {
		out, err := handle(ctx, caller, in)
		return &reply[Out]{out}, err
	}, changes...)
}

// rawRoute adds an endpoint that shapes its own answer.
func rawRoute[In, Out any](a *API, e endpoint, handle func(context.Context, auth.Caller, *In) (*Out, error), changes ...func(*huma.Operation)) {
	op := huma.Operation{
		Method: e.method, Path: Prefix + e.path, OperationID: e.id, Summary: e.summary, Tags: []string{e.tag}, DefaultStatus: e.status,
		Responses: map[string]*huma.Response{"default": {
			Description: "A problem document",
			Content:     map[string]*huma.MediaType{refusal.ProblemMediaType: {Schema: schemaOf[refusal.Problem](a)}},
		}},
	}
	for _, change := range changes {
		change(&op)
	}
	huma.Register(a.huma, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, auth.CallerIn(ctx), in)
		if err != nil {
			return nil, Explain(ctx, a.log, err)
		}
		return out, nil
	})
}

func schemaOf[T any](a *API) *huma.Schema {
	return a.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// Paging is the query of every listing. The input types are exported for huma's reflection.
type Paging struct {
	Page    int `query:"page" minimum:"1" default:"1"`
	PerPage int `query:"per_page" minimum:"1" default:"50" doc:"Capped at 200"`
}

func (p Paging) page() record.Page { return record.Page(p) }
