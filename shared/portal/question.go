package portal

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
)

// The buttons of a question.
const (
	confirmButton = "confirm"
	cancelButton  = "cancel"
)

// question names what an action will do away with, before it does. It can be answered once.
type question struct {
	Heading string   `json:"heading"`
	Effects []string `json:"effects"`
	Button  string   `json:"button"`
	// Harmless is set when nothing is lost by a yes.
	Harmless bool `json:"harmless,omitempty"`
	// Again is set when it was answered, but what it named had changed by then.
	Again bool `json:"again,omitempty"`
	// Preview is of the file that a yes would load.
	Preview *managed.Preview `json:"preview,omitempty"`

	// Then is the action that a yes starts, if that is not the one that asked. It gets the state that
	// the question was about, for the rule to refuse any other.
	Then     string `json:"then,omitempty"`
	IfChange string `json:"if_change,omitempty"`
}

func (q *question) add(format string, args ...any) {
	q.Effects = append(q.Effects, fmt.Sprintf(format, args...))
}

// errAsked ends an action until its question is answered.
var errAsked = errors.New("the visitor is asked first")

// confirm returns nil once the visitor has said yes to this very question.
func (v *visit) confirm(q question) error {
	if a := v.answered; a != nil && a.Heading == q.Heading && slices.Equal(a.Effects, q.Effects) {
		return nil
	}
	q.Again = v.answered != nil
	v.reply.Question = &q
	return errAsked
}

// writeKey makes the same yes write once, as when it is given again after an outage. A write changes the state that the next question is about.
func (v *visit) writeKey(f form) string {
	asked := *v.answered
	asked.Again = false
	spelled, _ := json.Marshal(asked) // it came from JSON
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(spelled, "%s?%s", v.r.URL.Path, f.Encode())))
}

// answer takes up the form that the page's question was about. If that is no longer open, it says so instead.
func (v *visit) answer() (open bool, err error) {
	if v.reply.Question != nil {
		if open, err = v.takeReply(); err != nil {
			return false, err
		}
	}
	if !open {
		return false, v.announce(v.here(), record.Notice{Headline: "That question was answered already, so nothing more was done.", Warning: true})
	}
	v.answered, v.reply.Question = v.reply.Question, nil
	v.reply.Action = cmp.Or(v.answered.Then, v.reply.Action)
	return true, nil
}

// confirmed lets only the yes to a question start an action.
func confirmed(a action) action {
	start := a.start
	a.start = func(v *visit, f form) error {
		if v.answered == nil {
			return noSuchPage()
		}
		return start(v, f)
	}
	return a
}
