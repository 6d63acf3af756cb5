package operations

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// call is an operation's task without its input. It is stored as JSON.
type call struct {
	// Name is that of the task's kind, and so never changes.
	Name      string      `json:"name"`
	Caller    auth.Caller `json:"caller"`
	RequestID string      `json:"request_id"`
	// Accepted is the version that the task's file was on when the work was accepted.
	Accepted int `json:"accepted,omitempty"`
	// Repaired is what an earlier attempt changed in the file, which the end must still report.
	Repaired string `json:"repaired,omitempty"`
}

// stored is the JSON of an operation's task.
type stored struct {
	call
	Input    json.RawMessage `json:"input"`
	Overruns overruns        `json:"overruns,omitzero"`
}

// kind is one kind of long task. Its work must be idempotent.
type kind[In, Out any] struct {
	name string
	run  func(context.Context, *Runner, call, In) (Out, error)
	// into puts a result where surfaces look for one of its type. It may be nil.
	into func(*Product, *Out)
	// giveUp ends a task that has failed and will not be tried again, and has the last word. It may be nil.
	giveUp func(context.Context, *Runner, call, In, error) (Out, error)
}

// storedKind is a kind as the worker meets it, with JSON on either side.
type storedKind interface {
	replay(context.Context, *Runner, stored) (json.RawMessage, error)
	abandon(context.Context, *Runner, stored, error) (json.RawMessage, error)
	product(result json.RawMessage) (Product, error)
}

var kinds = map[string]storedKind{}

// define adds a kind of task. Nothing else needs to know of it.
func define[In, Out any](name string, run func(context.Context, *Runner, call, In) (Out, error), into func(*Product, *Out)) kind[In, Out] {
	k := kind[In, Out]{name: name, run: run, into: into}
	kinds[name] = k
	return k
}

// givenUpBy gives a kind its giveUp.
func (k kind[In, Out]) givenUpBy(giveUp func(context.Context, *Runner, call, In, error) (Out, error)) kind[In, Out] {
	k.giveUp = giveUp
	kinds[k.name] = k
	return k
}

// try runs a task once. A panic is a failure like any other, so the task still ends.
func (k kind[In, Out]) try(ctx context.Context, r *Runner, c call, in In) (_ Out, err error) {
	defer refusal.Recover(&err)
	return k.run(ctx, r, c, in)
}

func (k kind[In, Out]) replay(ctx context.Context, r *Runner, job stored) (json.RawMessage, error) {
	return throughJSON(job, func(in In) (Out, error) { return k.try(ctx, r, job.call, in) })
}

func (k kind[In, Out]) abandon(ctx context.Context, r *Runner, job stored, cause error) (json.RawMessage, error) {
	if k.giveUp == nil {
		return nil, cause
	}
	return throughJSON(job, func(in In) (Out, error) { return k.giveUp(ctx, r, job.call, in, cause) })
}

func throughJSON[In, Out any](job stored, work func(In) (Out, error)) (json.RawMessage, error) {
	var in In
	if err := json.Unmarshal(job.Input, &in); err != nil {
		return nil, err
	}
	result, err := work(in)
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

func (k kind[In, Out]) product(result json.RawMessage) (product Product, err error) {
	var out Out
	if err = json.Unmarshal(result, &out); err == nil && k.into != nil {
		k.into(&product, &out)
	}
	return product, err
}

func runStored(ctx context.Context, r *Runner, job stored) (json.RawMessage, error) {
	if k, known := kinds[job.Name]; known {
		return k.replay(ctx, r, job)
	}
	return nil, fmt.Errorf("this build has no task %q", job.Name)
}

// ProductOf decodes the result of an operation that succeeded.
func ProductOf(op record.Operation) (Product, error) {
	var job stored
	if err := json.Unmarshal(op.Task, &job); err != nil || kinds[job.Name] == nil {
		return Product{}, err
	}
	return kinds[job.Name].product(op.Result)
}
