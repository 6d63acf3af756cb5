package portal

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// reviewPage shows what was inferred from a file, to be corrected before the table is made.
type reviewPage struct {
	File    files.Description
	Form    url.Values
	Preview *managed.Preview
	Problem *refusal.Problem
}

func (reviewPage) template() string { return "managed_new" }

// Name is the name that the visitor gave, or one from the file's.
func (p reviewPage) Name() string {
	if p.Form.Has("name") {
		return p.Form.Get("name")
	}
	return strings.TrimSuffix(p.File.Name, path.Ext(p.File.Name))
}

// Dialect is what the form says about how the file is read.
func (p reviewPage) Dialect() tableForm { return tableForm{p.Form} }

// Ticked reports whether a column's box was ticked in a group.
func (p reviewPage) Ticked(group, column string) bool { return slices.Contains(p.Form[group], column) }

func (v *visit) reviewManaged() error { return v.review(v.r.URL.Query(), nil) }

// review infers afresh, so that the form can show both the inference and the visitor's corrections.
func (v *visit) review(form url.Values, problem *refusal.Problem) error {
	file, err := fileIn(form)
	if err != nil {
		return v.renderReview(reviewPage{Form: form, Problem: v.explain(err)})
	}
	out, err := v.runner.PreviewManaged(v.ctx, v.caller, file)
	switch {
	case err != nil:
		return v.renderReview(reviewPage{Form: form, Problem: v.explain(err)})
	case out.Pending != nil && problem != nil: // it would be lost on the way through the waiting page
		return v.renderReview(reviewPage{Form: form, Problem: problem})
	case out.Pending != nil:
		return v.await(reviewTask, out.Pending, files.Ref{}, tableForm{form})
	}
	return v.renderReview(reviewPage{Form: form, Preview: &out.Value, Problem: problem})
}

func (v *visit) renderReview(p reviewPage) error {
	ref, err := files.ParseRef(p.Form.Get("reference"))
	if err == nil {
		p.File, err = v.registry.Files.Describe(v.ctx, v.caller, ref)
	}
	if err != nil {
		return err
	}
	return v.render(statusOf(p.Problem), p)
}

func (v *visit) createManaged() error {
	form := v.r.PostForm
	form.Del("csrf") // the form may go into an address
	file, err := fileIn(form)
	if err != nil || form.Get("do") == "review" {
		return v.review(form, nil)
	}
	req := managed.CreateRequest{
		Name: form.Get("name"), Classification: config.Level(form.Get("classification")), Description: form.Get("description"),
		PrimaryKey: form["key"], Reference: file.Reference, Version: file.Version, Options: file.Options,
	}
	for _, name := range form["column"] {
		choice := managed.ColumnChoice{Name: name, Type: form.Get("type." + name), Clearance: config.Level(form.Get("clearance." + name))}
		if slices.Contains(form["required"], name) {
			choice.Nullable = new(false)
		}
		req.Columns = append(req.Columns, choice)
	}
	out, err := v.runner.CreateManaged(v.ctx, v.caller, req)
	switch {
	case err != nil:
		return v.review(form, v.explain(err))
	case out.Pending != nil:
		return v.await(createTask, out.Pending, files.Ref{}, tableForm{url.Values{"reference": {req.Reference}}})
	}
	return v.created(out.Value)
}

func (v *visit) created(table managed.Table) error {
	return v.done(v.path("managed", table.ID), fmt.Sprintf("Created and loaded %s.", table.Name), table.Notes...)
}

// afterManaged ends an operation on a managed table as its request would have.
func (v *visit) afterManaged(t task, op record.Operation, form url.Values) error {
	switch id := form.Get("table"); {
	case op.State == record.Failed && id == "":
		return v.renderReview(reviewPage{Form: form, Problem: op.Problem})
	case op.State == record.Failed:
		return v.renderManaged(id, managedPage{Problem: op.Problem})
	case t == reviewTask && id != "":
		return withResult(op, func(p managed.Preview) error { return v.previewed(id, form, p) })
	case t == reviewTask:
		return withResult(op, func(p managed.Preview) error { return v.renderReview(reviewPage{Form: form, Preview: &p}) })
	case t == createTask:
		return withResult(op, v.created)
	case t == profileTask:
		return withResult(op, func(p record.Profile) error { return v.profiled(id, p) })
	default:
		return withResult(op, func(e managed.Entry) error { return v.changed(id, e) })
	}
}
