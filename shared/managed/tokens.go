package managed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/origin"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// CatalogPath is where the Iceberg REST catalog is served.
const CatalogPath = "/iceberg"

const (
	usualTokenLife  = 12 * time.Hour
	mostTokenTables = 100
)

// IssuedToken is a new token, with the only copy of its secret.
type IssuedToken struct {
	record.EngineToken
	Token      string    `json:"token"`
	CatalogURI string    `json:"catalog_uri"`
	Snippets   []Snippet `json:"snippets" doc:"How to connect each engine"`
}

// IssueToken lets an external engine use the tables with those ids or names, with the caller's rights. A life of 0 is the usual one.
func (t *Tables) IssueToken(ctx context.Context, caller auth.Caller, wanted []string, life time.Duration) (issued IssuedToken, err error) {
	attempt := t.trail().Begin(record.AuditEvent{Action: record.ActionEngineToken, Actor: caller.Address, Detail: "issue"})
	defer func() { attempt.End(ctx, err) }()
	if err := cmp.Or(t.RequireMember(caller), t.RequireEngines()); err != nil {
		return issued, err
	}
	longest := t.config().Managed.Engines.LongestToken()
	if life = cmp.Or(life, min(usualTokenLife, longest)); life < time.Second || life > longest {
		return issued, refusal.Invalid("The ttl must be from 1s to %s, which is the max_token_ttl limit.", longest)
	}
	if len(wanted) == 0 || len(wanted) > mostTokenTables {
		return issued, refusal.Invalid("A token is for 1 to %d tables.", mostTokenTables)
	}
	var ids, names []string
	for _, id := range wanted {
		table, err := t.find(ctx, caller, id)
		if err == nil {
			err = t.requireUnmasked(caller, table)
		}
		if err != nil {
			return issued, err
		}
		if !slices.Contains(ids, table.ID) {
			ids, names = append(ids, table.ID), append(names, table.Name)
		}
	}
	id := auth.NewEngineTokenID()
	attempt.Detail = fmt.Sprintf("issue %s for %s, for %s", id, strings.Join(names, ", "), life)
	err = attempt.Commit(ctx, func(event record.AuditEvent) (err error) {
		issued.Token, issued.EngineToken, err = auth.EngineTokens{DB: t.db().Recording(event)}.IssueAs(ctx, id, caller, ids, life)
		return err
	})
	if err != nil {
		return IssuedToken{}, err
	}
	issued.CatalogURI = origin.URL(ctx, CatalogPath)
	issued.Snippets = t.snippets(issued, names[0])
	return issued, nil
}

// TokenListing is a page of live tokens, newest first.
type TokenListing struct {
	Tokens []record.EngineToken `json:"engine_tokens"`
	Total  int                  `json:"total"`
	record.Page
}

// Tokens lists the caller's tokens, or to an administrator everybody's. A table's id or name narrows them.
func (t *Tables) Tokens(ctx context.Context, caller auth.Caller, table string, page record.Page) (listing TokenListing, err error) {
	filter := postgres.EngineTokenFilter{Owner: tokensOf(caller)}
	if table != "" {
		found, err := t.find(ctx, caller, table)
		if err != nil {
			return listing, err
		}
		filter.TableID = found.ID
	}
	listing.Page = page.Bounded()
	listing.Tokens, listing.Total, err = t.db().LiveEngineTokens(ctx, filter, listing.Page)
	return listing, err
}

// RevokeToken ends a token from its next request on.
func (t *Tables) RevokeToken(ctx context.Context, caller auth.Caller, id string) error {
	attempt := t.trail().Begin(record.AuditEvent{Action: record.ActionEngineToken, Actor: caller.Address, Detail: fmt.Sprintf("revoke %.16q", id)})
	err := attempt.Commit(ctx, func(event record.AuditEvent) error {
		return t.db().Recording(event).DeleteEngineToken(ctx, id, tokensOf(caller))
	})
	if errors.Is(err, postgres.ErrNotFound) {
		err = refusal.New(refusal.NotFound, "engine_token_not_found", "You have no engine token with that id.", "List your tokens.")
	}
	attempt.End(ctx, err)
	return err
}

// tokensOf returns whose tokens a caller controls: "" is everybody's.
func tokensOf(caller auth.Caller) string {
	if caller.Admin {
		return ""
	}
	return caller.Address
}
