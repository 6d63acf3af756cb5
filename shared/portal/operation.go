package portal

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
)

// task says what an operation is doing, and so which page follows it.
type task string

const (
	previewTask  task = "preview"
	registerTask task = "register"
	tableTask    task = "table"
	writeTask    task = "write"
	uploadTask   task = "upload"
	reviewTask   task = "review"
	createTask   task = "create"
	changeTask   task = "change"
	profileTask  task = "profile"
)

var taskHeadings = map[task]string{
	previewTask: "Checking every row", registerTask: "Registering the table", tableTask: "Changing the table",
	writeTask: "Saving the version and moving its tables", uploadTask: "Saving the version and moving its tables",
	reviewTask: "Reading every row", createTask: "Loading the table", changeTask: "Changing the table", profileTask: "Profiling the table",
}

type waitingPage struct {
	Heading string
	Elapsed time.Duration
}

func (waitingPage) template() string { return "waiting" }

// await goes on to the page that waits for work which outlasts the request. Its address keeps the file and the form.
func (v *visit) await(t task, op *record.Operation, ref files.Ref, form tableForm) error {
	query := url.Values{}
	maps.Copy(query, form.Values)
	if ref.ID != "" {
		query.Set("file", ref.String())
	}
	return v.redirect(v.path("operations", string(t), op.ID) + "?" + query.Encode())
}

// showOperation reloads itself until the work is over, and then ends as the request would have.
func (v *visit) showOperation() error {
	t := task(v.r.PathValue("task"))
	if taskHeadings[t] == "" {
		return noSuchPage()
	}
	op, err := v.runner.Get(v.ctx, v.caller, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	ref, _ := files.ParseRef(v.query("file")) // an upload has none, and no file is found under none
	form := tableForm{v.r.URL.Query()}
	switch {
	case op.State == record.Running:
		v.w.Header().Set("Refresh", "2")
		return v.render(http.StatusOK, waitingPage{Heading: taskHeadings[t], Elapsed: max(time.Since(op.CreatedAt), 0).Round(time.Second)})
	case t == reviewTask || t == createTask || t == changeTask || t == profileTask:
		return v.afterManaged(t, op, form.Values)
	case op.State == record.Failed && (t == previewTask || t == registerTask):
		return v.renderFile(ref, filePage{Form: form, Problem: op.Problem})
	case op.State == record.Failed:
		return v.render(op.Problem.Status, errorPage{op.Problem})
	case t == previewTask:
		return withResult(op, func(preview registry.Preview) error {
			return v.renderFile(ref, filePage{Form: form, Preview: &preview})
		})
	case t == registerTask:
		return withResult(op, v.registered)
	case t == tableTask:
		return withResult(op, v.tableChanged)
	case t == writeTask:
		return withResult(op, func(w registry.Written) error { return v.written(ref, w.Version, w.TableChanges) })
	}
	return withResult[operations.Uploaded](op, v.uploaded)
}

func withResult[T any](op record.Operation, finish func(T) error) error {
	var result T
	if json.Unmarshal(op.Result, &result) != nil {
		return noSuchPage() // the address names another task than the operation's
	}
	return finish(result)
}
