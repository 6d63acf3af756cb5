// Package portal is the surface for people: pages rendered on the server, with one
// stylesheet and one script. Like REST it calls the rules and decides nothing.
package portal

import (
	"log/slog"
	"net/http"
	"sync/atomic"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

// Prefix is where the pages are.
const Prefix = "/portal/"

// Portal serves the pages under Prefix, and signs its own visitors in.
type Portal struct {
	registry *registry.Registry
	runner   *operations.Runner
	sessions auth.Sessions
	oidc     *auth.OIDC
	log      *slog.Logger
	mux      *http.ServeMux

	uploadOrigin atomic.Pointer[string]
}

// New builds the routes. Without an issuer, oidc is nil and people sign in with an API key.
func New(runner *operations.Runner, sessions auth.Sessions, oidc *auth.OIDC, log *slog.Logger) *Portal {
	p := &Portal{registry: runner.Registry, runner: runner, sessions: sessions, oidc: oidc, log: log, mux: http.NewServeMux()}
	p.mux.HandleFunc("GET "+Prefix+"static/{name}", serveStatic)
	p.open("GET", "sign-in", (*visit).showSignIn)
	p.open("POST", "sign-in", (*visit).signInWithKey)
	p.open("GET", "sign-in/oidc", (*visit).leaveForIssuer)
	p.open("GET", "sign-in/callback", (*visit).returnFromIssuer)

	p.private("GET", "{$}", func(v *visit) error { return v.redirect(v.path("files")) })
	p.private("POST", "sign-out", (*visit).signOut)
	p.private("GET", "files", (*visit).listFiles)
	p.private("POST", "files", (*visit).addObject)
	p.private("GET", "files/{kind}/{id}", (*visit).showFile)
	p.private("GET", "files/{kind}/{id}/content", (*visit).download)
	p.private("POST", "files/{kind}/{id}", (*visit).submitTableForm)
	p.private("POST", "files/{kind}/{id}/restore", (*visit).restore)
	p.private("POST", "files/{kind}/{id}/delete", (*visit).deleteFile)
	p.private("POST", "uploads/direct", (*visit).uploadDirectly)
	p.private("POST", "uploads", (*visit).startUpload)
	p.private("POST", "uploads/{id}/complete", (*visit).completeUpload)
	p.private("GET", "operations/{task}/{id}", (*visit).showOperation)
	p.private("GET", "tables", (*visit).listTables)
	p.private("GET", "tables/{id}", (*visit).showTable)
	p.private("POST", "tables/{id}", (*visit).runQuery)
	p.private("GET", "tables/{id}/choices", (*visit).showChoices)
	p.private("POST", "tables/{id}/choices", (*visit).editTable)
	p.private("POST", "tables/{id}/move", (*visit).moveTable)
	p.private("POST", "tables/{id}/unregister", (*visit).unregister)
	p.private("GET", "managed", (*visit).listManaged)
	p.private("GET", "managed/new", (*visit).reviewManaged)
	p.private("POST", "managed/new", (*visit).createManaged)
	p.private("GET", "managed/{id}", (*visit).showManaged)
	p.private("POST", "managed/{id}", (*visit).changeManaged)
	p.private("", "", func(*visit) error { return noSuchPage() })
	return p
}

func (p *Portal) ServeHTTP(w http.ResponseWriter, r *http.Request) { p.mux.ServeHTTP(w, r) }

// Home sends a visitor of the service's root to the portal.
func Home(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, pathIn(r.Context(), "files"), http.StatusSeeOther)
}

// open adds a route that answers without a session.
func (p *Portal) open(method, path string, handle func(*visit) error) {
	p.mux.HandleFunc(method+" "+Prefix+path, func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Portal: p, w: w, r: r, ctx: r.Context()}
		if err := handle(v); err != nil {
			v.fail(err)
		}
	})
}

// private adds a route that needs a session and, to change anything, its CSRF token.
func (p *Portal) private(method, path string, handle func(*visit) error) {
	p.open(method, path, func(v *visit) (err error) {
		if v.session, err = p.sessions.Resume(v.ctx, v.cookie(sessionCookie)); err != nil {
			return err
		}
		v.caller, v.csrf = v.session.Caller, csrfToken(v.session.Token)
		if err := v.checkCSRF(); err != nil {
			return err
		}
		return handle(v)
	})
}

func noSuchPage() error {
	return refusal.New(refusal.NotFound, "route_not_found", "No page has this address.", "Check it, or start again from your files.")
}
