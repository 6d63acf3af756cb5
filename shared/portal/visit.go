package portal

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tablemount/tablemount/shared/api"
	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/origin"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// visit is one request, with who made it.
type visit struct {
	*Portal
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context

	session auth.Session
	caller  auth.Caller
	browser string
	// outdated is set when the request came from a page of an earlier session.
	outdated bool

	replies auth.Replies
	// reply is what the page shows beside its own data, or what the request will leave for it.
	reply reply
	// answered is the question that this request says yes to, or nil.
	answered *question
	// problemShown is set once a form has shown the reply's problem.
	problemShown bool
}

// pathIn returns the address of a page as the browser must write it, stage included.
func pathIn(ctx context.Context, segments ...string) string {
	escaped := make([]string, len(segments))
	for i, segment := range segments {
		escaped[i] = url.PathEscape(segment)
	}
	return origin.Path(ctx, Prefix+strings.Join(escaped, "/"))
}

func (v *visit) path(segments ...string) string { return pathIn(v.ctx, segments...) }

func (v *visit) filePath(kind record.Kind, id string) string {
	return v.path("files", string(kind), id)
}

// ownFilePath is "" for a file that somebody else used, whose page the visitor may not be able to open.
func (v *visit) ownFilePath(user, reference string) string {
	ref, err := files.ParseRef(reference)
	if err != nil || user != v.caller.Address {
		return ""
	}
	return v.filePath(ref.Kind, ref.ID)
}

// file returns the file that the route names.
func (v *visit) file() files.Ref {
	return files.Ref{Kind: record.Kind(v.r.PathValue("kind")), ID: v.r.PathValue("id")}
}

func (v *visit) query(name string) string { return v.r.URL.Query().Get(name) }

// paging returns the part of a listing that the address asks for. Anything but a number is the first.
func (v *visit) paging(perPage int) record.Page {
	number, _ := strconv.Atoi(v.query("page"))
	return record.Page{Page: number, PerPage: perPage}
}

// fromScript reports whether the portal's own script made the request, and so expects JSON.
func (v *visit) fromScript() bool { return v.r.Header.Get(csrfHeader) != "" }

func (v *visit) redirect(to string) error {
	if v.fromScript() {
		return v.answerJSON(struct {
			Location string `json:"location"`
		}{to})
	}
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

func (v *visit) answerJSON(value any) error {
	v.w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(v.w).Encode(value)
}

// done goes on to a page that says what was done.
func (v *visit) done(to, headline string, details ...string) error {
	return v.announce(to, record.Notice{Headline: headline, Details: details})
}

// announce goes on to a page that shows a notice. The change stands even if the notice cannot be kept.
func (v *visit) announce(to string, notice record.Notice) error {
	if err := v.sessions.SetNotice(v.ctx, v.session.Token, &notice); err != nil {
		v.log.WarnContext(v.ctx, "notice not kept", "error", err)
	}
	return v.redirect(to)
}

// explain returns what the visitor is told about err, or nil for none.
func (v *visit) explain(err error) *refusal.Problem {
	if problem, explained := errors.AsType[*refusal.Problem](err); explained || err == nil {
		return problem
	}
	return api.Explain(v.ctx, v.log, err)
}

func statusOf(problem *refusal.Problem) int {
	if problem == nil {
		return http.StatusOK
	}
	return problem.Status
}

type errorPage struct {
	Problem *refusal.Problem
	// Sent is set when the page stands in for a form that could not come back.
	Sent bool
}

func (errorPage) template() string { return "error" }

func (v *visit) fail(err error) {
	problem := v.explain(err)
	if v.fromScript() {
		problem.Detail = words(problem.Detail)
		api.WriteProblem(v.w, problem)
		return
	}
	if problem.Status == http.StatusUnauthorized {
		if problem = v.explain(v.leaveToSignIn()); problem == nil {
			return
		}
	}
	v.reply = reply{}
	if err := v.render(problem.Status, errorPage{Problem: problem, Sent: v.r.Method == http.MethodPost}); err != nil {
		api.WriteProblem(v.w, v.explain(err))
	}
}
