package portal

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

// changeManaged does what one of the table page's forms asks, and shows a refusal on that page.
func (v *visit) changeManaged() error {
	id := v.r.PathValue("id")
	if err := v.doManaged(id, v.r.PostForm); err != nil {
		page := managedPage{Problem: v.explain(err), SQL: v.r.PostForm.Get("sql")}
		if v.r.PostForm.Has("reference") {
			page.Load = tableForm{v.r.PostForm}
		}
		return v.renderManaged(id, page)
	}
	return nil
}

func (v *visit) doManaged(id string, form url.Values) (err error) {
	tables, headline := v.runner.Managed, "Saved."
	switch form.Get("do") {
	case "query":
		return v.queryManaged(id, strings.ReplaceAll(form.Get("sql"), "\r\n", "\n"))
	case "write":
		req, err := writeIn(form)
		if err != nil {
			return err
		}
		out, err := v.runner.WriteManaged(v.ctx, v.caller, id, req, form.Get("key"))
		return awaitManaged(v, changeTask, id, out, err, v.changed)
	case "choose":
		return v.renderManaged(id, managedPage{Load: tableForm{form}})
	case "preview":
		return v.previewWrite(id, form)
	case "rollback":
		out, err := v.runner.RollbackManaged(v.ctx, v.caller, id, managed.RollbackRequest{ID: form.Get("change")}, form.Get("key"))
		return awaitManaged(v, changeTask, id, out, err, v.changed)
	case "profile":
		out, err := v.runner.ProfileManaged(v.ctx, v.caller, id)
		return awaitManaged(v, profileTask, id, out, err, v.profiled)
	case "connect":
		return v.connectEngine(id, form.Get("hours"))
	case "revoke":
		headline, err = "Revoked.", tables.RevokeToken(v.ctx, v.caller, form.Get("token"))
	case "archive":
		headline = "Archived. It can still be queried, and takes no writes."
		_, err = tables.Archive(v.ctx, v.caller, id)
	case "restore":
		headline = "Restored."
		_, err = tables.Restore(v.ctx, v.caller, id)
	case "rename":
		_, err = tables.RenameColumn(v.ctx, v.caller, id, form.Get("column"), form.Get("name"))
	case "edit":
		var edit managed.Edit
		if edit, err = editIn(form); err == nil {
			_, err = tables.Edit(v.ctx, v.caller, id, edit)
		}
	default:
		return noSuchPage()
	}
	if err != nil {
		return err
	}
	return v.done(v.path("managed", id), headline)
}

func awaitManaged[T any](v *visit, t task, id string, out operations.Outcome[T], err error, finish func(id string, result T) error) error {
	switch {
	case err != nil:
		return err
	case out.Pending != nil:
		return v.await(t, out.Pending, files.Ref{}, tableForm{url.Values{"table": {id}}})
	}
	return finish(id, out.Value)
}

func (v *visit) changed(id string, e managed.Entry) error {
	return v.done(v.path("managed", id), fmt.Sprintf("The %s changed %s.", e.Mode, count(e.RowsChanged, "row")), slices.Concat(e.SchemaChanges, e.Notes)...)
}

func (v *visit) previewWrite(id string, form url.Values) error {
	file, err := fileIn(form)
	if err != nil {
		return err
	}
	out, err := v.runner.PreviewManagedWrite(v.ctx, v.caller, id, file)
	if err != nil {
		return err
	}
	if form.Set("table", id); out.Pending != nil {
		return v.await(reviewTask, out.Pending, files.Ref{}, filledIn(form))
	}
	return v.previewed(id, form, out.Value)
}

func (v *visit) previewed(id string, form url.Values, p managed.Preview) error {
	return v.renderManaged(id, managedPage{Load: tableForm{form}, Preview: &p})
}

func (v *visit) profiled(id string, p record.Profile) error {
	return v.done(v.path("managed", id), fmt.Sprintf("Profiled %s.", count(p.RowCount, "row")))
}

func (v *visit) queryManaged(id, sql string) error {
	table, err := v.runner.Managed.Get(v.ctx, v.caller, id)
	if err != nil {
		return err
	}
	result, err := v.registry.Queries().Run(v.ctx, v.caller, registry.QueryRequest{Connection: table.Connection, SQL: sql, MaxRows: shownRows})
	if err != nil {
		return err
	}
	return v.renderManaged(id, managedPage{SQL: sql, Result: resultGrid(result)})
}

// fileIn returns which version of which file a form is about, and how it is to be read.
func fileIn(form url.Values) (file managed.PreviewRequest, err error) {
	file.Reference, file.Accept = form.Get("reference"), form.Has("accept")
	if given := form.Get("version"); given != "" {
		if file.Version, err = strconv.Atoi(given); err != nil {
			return file, refusal.Invalid("A version is a number, and %.20q is not.", given)
		}
	}
	file.Options, err = tableForm{form}.options()
	return file, err
}

func writeIn(form url.Values) (managed.WriteRequest, error) {
	file, err := fileIn(form)
	req := managed.WriteRequest{
		Mode: record.Mode(form.Get("mode")), Reference: file.Reference, Version: file.Version, Options: file.Options, Accept: file.Accept, Widen: form.Has("widen"),
	}
	if req.Mode == record.Delete {
		condition := managed.Condition{Column: form.Get("column"), Op: form.Get("op")}
		if !strings.HasSuffix(condition.Op, "null") {
			condition.Value, _ = json.Marshal(form.Get("value")) // a string always encodes
		}
		req.Where = []managed.Condition{condition}
	}
	return req, err
}

// editIn returns the changes that a form has fields for.
func editIn(form url.Values) (edit managed.Edit, err error) {
	edit.Classification, edit.WritePolicy = config.Level(form.Get("classification")), record.WritePolicy(form.Get("write_policy"))
	if form.Has("description") {
		edit.Description = new(form.Get("description"))
	}
	if form.Get("primary_key") != form.Get("primary_key_was") { // setting a key reads the whole table
		edit.PrimaryKey = new(strings.FieldsFunc(form.Get("primary_key"), func(r rune) bool { return r == ',' || r == ' ' }))
	}
	if form.Has("clearance") {
		edit.Columns = []managed.ColumnClearance{{Name: form.Get("column"), Clearance: config.Level(form.Get("clearance"))}}
	}
	if form.Has("subscribe") {
		edit.Subscription = &managed.SubscriptionChoice{Reference: form.Get("subscribe"), Mode: record.Mode(form.Get("mode"))}
		edit.Subscription.Options, err = subscriptionOptionsIn(tableForm{form})
	}
	return edit, err
}

// subscriptionOptionsIn clears the option of a blank field only if the form showed that file's options.
func subscriptionOptionsIn(form tableForm) (*registry.OptionChanges, error) {
	options, err := form.options()
	if form.Get("subscribe") == form.Get("subscribe_was") {
		return new(changingTo(options)), err
	}
	var given registry.OptionChanges
	spelled, _ := json.Marshal(options) // without the blank ones
	return &given, errors.Join(err, json.Unmarshal(spelled, &given))
}
