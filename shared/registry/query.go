package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// Queries runs callers' own statements.
type Queries struct {
	config *config.Config
	grants Grants
	log    *slog.Logger
	// explain adds what only some callers may know to the refusal of a query.
	explain func(context.Context, auth.Caller, error) error
}

// Queries returns the rules for running a caller's statement.
func (r *Registry) Queries() Queries {
	return Queries{config: r.Config, grants: r.Grants(), log: r.Log, explain: r.explainFailingView}
}

// QueryRequest is a caller's own statement.
type QueryRequest struct {
	Connection string `json:"connection" example:"scratch"`
	SQL        string `json:"sql" example:"SELECT count(*) FROM scratch.uploads.analyst_vendors"`
	MaxRows    int    `json:"max_rows,omitempty" minimum:"0" doc:"Return fewer rows than the configured cap"`
}

// Run runs a statement as the connection's reader. Trino's access rules for that
// identity are what keep it read-only; the text is not examined.
func (q Queries) Run(ctx context.Context, caller auth.Caller, req QueryRequest) (trino.Result, error) {
	conn, err := q.grants.Granted(caller, req.Connection)
	if err != nil {
		return trino.Result{}, err
	}
	if strings.Trim(req.SQL, "; \t\r\n") == "" {
		return trino.Result{}, refusal.Invalid("The SQL is empty.")
	}
	maxRows, timeout := q.config.Limits.QueryRows, q.config.Timing.QueryTimeout
	if req.MaxRows > 0 {
		maxRows = min(maxRows, req.MaxRows)
	}
	tooSlow := refusal.New(refusal.BadRequest, "query_too_slow", fmt.Sprintf("The query did not finish within %s.", timeout),
		"Narrow it, or run it in a Trino client.")
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, tooSlow)
	defer cancel()

	q.log.InfoContext(ctx, "query", "actor", caller.Address, "connection", conn.Name, "sql", req.SQL)
	result, err := conn.readerFor(caller).Query(ctx, req.SQL, maxRows, q.config.Limits.QueryBytes)
	if err != nil && errors.Is(context.Cause(ctx), tooSlow) {
		err = tooSlow
	}
	return result, refusal.At(refusal.StageQuery, q.explain(ctx, caller, err))
}
