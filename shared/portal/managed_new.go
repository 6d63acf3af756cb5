package portal

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/operations"
)

// reviewPage shows what was inferred from a file, to be corrected before the table is made.
type reviewPage struct {
	form
	File       files.Description
	Preview    *managed.Preview
	Clearances []choice
}

func (reviewPage) template() string { return "managed_new" }

func (v *visit) showReview() error {
	ref, err := files.ParseRef(v.query("reference"))
	if err == nil {
		err = v.runner.Managed.RequireMember(v.caller)
	}
	if err != nil {
		return err
	}
	p := reviewPage{Clearances: v.clearances()}
	if p.File, err = v.registry.Files.Describe(v.ctx, v.caller, ref); err != nil {
		return err
	}
	name, _, _ := strings.Cut(p.File.Label, "/")
	p.form = v.form("create", url.Values{"reference": {p.File.Reference}, "name": {strings.TrimSuffix(name, path.Ext(name))}, "classification": {"internal"}})
	if p.Preview, err = shownUnasked(v, p.form, "review", (*visit).review); errors.Is(err, errAwaited) {
		return err
	}
	p.Problem = cmp.Or(p.Problem, v.explain(err))
	return v.page(p)
}

// review infers from the current version, without the visitor's corrections, so that the form can show both.
func (v *visit) review(f form) (out operations.Outcome[managed.Preview], err error) {
	file, err := f.fileToRead()
	if err != nil {
		return out, err
	}
	file.Version = files.Current
	return v.runner.PreviewManaged(v.ctx, v.caller, file)
}

func (v *visit) createManaged(f form) (out operations.Outcome[managed.Table], err error) {
	file, err := f.fileToRead()
	if err != nil {
		return out, err
	}
	req := managed.CreateRequest{
		Name: f.Get("name"), Classification: config.Level(f.Get("classification")), Description: f.Get("description"),
		PrimaryKey: f.Values["key"], Reference: file.Reference, Version: file.Version, Options: file.Options,
	}
	for _, name := range f.Values["column"] {
		column := managed.ColumnChoice{Name: name, Type: strings.TrimSpace(f.Get(typePrefix + name)), Clearance: config.Level(f.Get(clearancePrefix + name))}
		if f.Ticked("required", name) {
			column.Nullable = new(false)
		}
		req.Columns = append(req.Columns, column)
	}
	return v.runner.CreateManaged(v.ctx, v.caller, req)
}

func (v *visit) created(_ form, table managed.Table) error {
	return v.done(v.path("managed", table.ID), fmt.Sprintf("Created and loaded %s.", table.Name), table.Notes...)
}
