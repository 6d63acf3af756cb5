package portal

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
)

// action is what a form's button does. It ends in a redirect, or returns an error, with which the form comes back.
type action struct {
	start func(*visit, form) error
	// heading and finish are for work that may outlast its request.
	heading string
	finish  func(*visit, form, json.RawMessage) error
}

// actions are those of one page, by name.
type actions map[string]action

func quick(start func(*visit, form) error) action { return action{start: start} }

// slow makes an action of work that may be handed over. End is called with its result, whichever request sees that.
func slow[T any](heading string, work func(*visit, form) (operations.Outcome[T], error), end func(*visit, form, T) error) action {
	a := awaited(heading, end)
	a.start = func(v *visit, f form) error {
		out, err := work(v, f)
		switch {
		case err != nil:
			return err
		case out.Pending != nil:
			v.reply.Operation = out.Pending.ID
			return v.back()
		}
		return end(v, f, out.Value)
	}
	return a
}

// awaited is the end of work that the upload script starts, and no form does.
func awaited[T any](heading string, end func(*visit, form, T) error) action {
	return action{heading: heading, finish: func(v *visit, f form, stored json.RawMessage) error {
		var result T
		if err := json.Unmarshal(stored, &result); err != nil {
			return err
		}
		return end(v, f, result)
	}}
}

// await sends the upload script on to a page, to wait there for one of its actions.
func (v *visit) await(page, name string, op *record.Operation) error {
	v.reply = reply{Action: name, Operation: op.ID}
	id, err := v.storeReply()
	if err != nil {
		return err
	}
	return v.redirect(page + "?" + url.Values{replyParameter: {id}}.Encode())
}

// show ends an action that changes nothing: the form comes back with the result.
func show[T any](v *visit, _ form, result T) (err error) {
	if v.reply.Result, err = json.Marshal(result); err != nil {
		return err
	}
	return v.back()
}

// errAwaited ends the showing of a page whose visitor has been sent on to wait.
var errAwaited = errors.New("the page waits for its work")

// shownUnasked returns the result that a form has, or else does the work of the action that shows it.
func shownUnasked[T any](v *visit, f form, name string, work func(*visit, form) (operations.Outcome[T], error)) (*T, error) {
	if result := resultOf[T](f); result != nil || (f.Returned && v.reply.Action == name) {
		return result, nil
	}
	out, err := work(v, f)
	switch {
	case err != nil:
		return nil, err
	case out.Pending == nil:
		return &out.Value, nil
	case v.reply.Question != nil, v.reply.Problem != nil && !f.Returned: // waiting would lose it
		return nil, nil
	}
	v.reply = reply{Form: f.Name, Fields: f.Values, Problem: f.Problem, Action: name, Operation: out.Pending.ID}
	return nil, cmp.Or(v.back(), errAwaited)
}

// fieldsSent returns the request's form without what must not be kept.
func (v *visit) fieldsSent() url.Values {
	fields := maps.Clone(v.r.PostForm)
	fields.Del(csrfField)
	fields.Del(doField)
	return fields
}

// act does what the pressed button says.
func (v *visit) act(known actions) error {
	// A button may also fill in a field, as "preview encoding=gbk" does.
	pressed, setting, _ := strings.Cut(v.r.PostForm.Get(doField), " ")
	fields := v.fieldsSent()
	if name, value, sets := strings.Cut(setting, "="); sets {
		fields.Set(name, value)
	}
	switch {
	case pressed == confirmButton || pressed == cancelButton:
		if open, err := v.answer(); !open {
			return err
		}
	case v.reply.Form == fields.Get(formField): // it keeps what it showed, which may have taken long
		v.reply = reply{Form: v.reply.Form, Fields: fields, Action: cmp.Or(pressed, v.reply.Form), Result: v.reply.Result}
	default:
		v.reply = reply{Form: fields.Get(formField), Fields: fields, Action: cmp.Or(pressed, fields.Get(formField))}
	}
	switch start := known[v.reply.Action].start; {
	case pressed == cancelButton:
		return v.back()
	case v.outdated:
		return v.conclude(signedInAgain())
	case start == nil:
		return noSuchPage()
	default:
		return v.conclude(start(v, v.sent()))
	}
}

// conclude brings the form back after an action that did not end in a redirect of its own.
func (v *visit) conclude(err error) error {
	if err == nil {
		return nil
	}
	if !errors.Is(err, errAsked) {
		v.reply.Problem = v.explain(err)
	}
	if err = v.back(); err != nil && v.reply.Problem != nil {
		return v.reply.Problem // which says what became of the action
	}
	return err
}

type waitingPage struct {
	Heading string
	Elapsed time.Duration
	// Progress is nil unless a folder is being read.
	Progress *record.Advance
}

func (waitingPage) template() string { return "waiting" }

// resume reloads itself until an action's work is over, and then ends as its request would have.
func (v *visit) resume(a action) error {
	op, err := v.runner.Get(v.ctx, v.caller, v.reply.Operation)
	switch {
	case err != nil:
		return err
	case a.finish == nil:
		return noSuchPage()
	case op.State == record.Running:
		v.w.Header().Set("Refresh", "2")
		v.reply.Problem = nil // it is for the page that follows
		return v.render(http.StatusOK, waitingPage{Heading: a.heading, Progress: op.Progress, Elapsed: max(time.Since(op.CreatedAt), 0).Round(time.Second)})
	}
	if v.reply.Operation = ""; op.State == record.Failed {
		return v.conclude(op.Problem)
	}
	return v.conclude(a.finish(v, v.sent(), op.Result))
}
