package portal

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/url"

	"github.com/tablemount/tablemount/shared/origin"
	"github.com/tablemount/tablemount/shared/refusal"
)

// The parts of a page's address that fill one of its forms in.
const (
	replyParameter  = "reply"
	filledParameter = "filled"
)

// reply is what a form's request leaves for the page that it came from. That page's address
// names it, so the page can be reloaded or returned to without the request being sent again.
type reply struct {
	Form   string     `json:"form"`
	Fields url.Values `json:"fields"`
	Action string     `json:"action"`

	Problem  *refusal.Problem `json:"problem,omitempty"`
	Question *question        `json:"question,omitempty"`
	Result   json.RawMessage  `json:"result,omitempty"`
	// Operation is the action's work, while that goes on.
	Operation string `json:"operation,omitempty"`
}

// readReply finds what the address has for the page's forms. One that is gone, or somebody else's, leaves them as they start.
func (v *visit) readReply() error {
	if fields := unpack(v.query(filledParameter)); fields.Has(formField) {
		v.reply = reply{Form: fields.Get(formField), Fields: fields}
	}
	if v.query(replyParameter) == "" {
		return nil
	}
	stored, err := v.replies.Get(v.ctx, v.query(replyParameter))
	if stored == nil {
		return err
	}
	return json.Unmarshal(stored, &v.reply)
}

// takeReply reports whether this request is the only one that ever gets the reply.
func (v *visit) takeReply() (bool, error) { return v.replies.Take(v.ctx, v.query(replyParameter)) }

// pageWith returns the page's address without what belongs to one form, and with one parameter set unless it is "". It has no stage.
func (v *visit) pageWith(parameter, value string) string {
	query := v.r.URL.Query()
	query.Del(replyParameter)
	query.Del(filledParameter)
	if value != "" {
		query.Set(parameter, value)
	}
	return (&url.URL{Path: v.r.URL.Path, RawQuery: query.Encode()}).RequestURI()
}

// here is the page as it starts.
func (v *visit) here() string { return origin.Path(v.ctx, v.pageWith(replyParameter, "")) }

// formAction is where the page's forms are sent: to itself, with the reply that it shows.
func (v *visit) formAction() string {
	return origin.Path(v.ctx, v.pageWith(replyParameter, v.query(replyParameter)))
}

func (v *visit) storeReply() (id string, err error) {
	whole, err := json.Marshal(v.reply)
	if err != nil {
		return "", err
	}
	return v.replies.Add(v.ctx, whole)
}

// back returns to the page with the reply, scrolled to its message or else to its form.
func (v *visit) back() error {
	id, err := v.storeReply()
	if err != nil {
		return err
	}
	to := origin.Path(v.ctx, v.pageWith(replyParameter, id))
	switch {
	case v.reply.Question != nil, v.reply.Operation != "": // with a fragment, a browser neither focuses nor reloads
	case v.reply.Problem != nil:
		to += "#problem"
	default:
		to += "#" + url.PathEscape(v.reply.Form)
	}
	return v.redirect(to)
}

// pack spells a form's fields for an address, where there is nobody signed in to store them for.
func pack(fields url.Values) string {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestCompression) // the level is valid, and a buffer takes any write
	_, _ = io.WriteString(w, fields.Encode())
	_ = w.Close()
	return base64.RawURLEncoding.EncodeToString(packed.Bytes())
}

// unpack returns as much as it can read, since the form is only shown.
func unpack(text string) url.Values {
	if text == "" {
		return nil
	}
	packed, _ := base64.RawURLEncoding.DecodeString(text)
	encoded, _ := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), maxFormBytes))
	fields, _ := url.ParseQuery(string(encoded))
	return fields
}
