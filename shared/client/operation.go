package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/tablemount/tablemount/shared/refusal"
)

// operation is a call that goes on after its answer.
type operation struct {
	ID       string           `json:"id"`
	State    string           `json:"state"`
	Result   json.RawMessage  `json:"result,omitempty"`
	Problem  *refusal.Problem `json:"problem,omitempty"`
	Progress *Advance         `json:"progress,omitempty"`
}

// Advance is how far one stage of a folder's backfill has come: reading, writing or verifying so many of its parts.
type Advance struct {
	Stage string `json:"stage"`
	Done  int    `json:"done"`
	Total int    `json:"total"`
}

func (op operation) advance() Advance {
	if op.Progress == nil || op.State != "running" {
		return Advance{}
	}
	return *op.Progress
}

// await polls an operation to its end, and returns what the call would have answered.
func (c *Client) await(ctx context.Context, op operation) (json.RawMessage, error) {
	if c.Waiting != nil {
		c.Waiting(op.ID)
	}
	path := "operations/" + url.PathEscape(op.ID)
	for pause := 50 * time.Millisecond; op.State == "running"; pause = min(pause*3/2, 2*time.Second) {
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
		err := retry(ctx, func() (err error) {
			op, err = get[operation](ctx, c, path)
			return err
		})
		if err != nil {
			return nil, err
		}
		if c.Advancing != nil {
			c.Advancing(op.advance())
		}
	}
	if op.Problem != nil {
		return nil, op.Problem
	}
	return op.Result, nil
}

// retry repeats an idempotent step through a short outage.
func retry(ctx context.Context, step func() error) error {
	const attempts, firstPause = 5, 200 * time.Millisecond
	err := step()
	for i := 0; i < attempts-1 && transient(err); i++ {
		if err := sleep(ctx, firstPause<<i); err != nil {
			return err
		}
		err = step()
	}
	return err
}

func transient(err error) bool {
	if problem, ok := errors.AsType[*refusal.Problem](err); ok {
		return problem.Status >= http.StatusInternalServerError || problem.Status == http.StatusTooManyRequests
	}
	return err != nil
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}
