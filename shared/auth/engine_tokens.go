package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

const engineTokenPrefix = "tme_"

// EngineTokens issues and checks the credentials of external engines. Only a hash of each is stored.
// An Authenticator accepts none of them, so they are good for nothing but the Iceberg catalog.
type EngineTokens struct{ DB *postgres.DB }

// Engine is an external engine that holds a live token.
type Engine struct{ Token record.EngineToken }

// Caller returns the token's owner, whose rights bound the engine's.
func (e Engine) Caller() Caller {
	return Caller{Address: e.Token.Address, Persona: e.Token.Persona, Admin: e.Token.Admin, KeyID: e.Token.KeyID}
}

// Issue makes a token for the tables with those ids. The returned secret cannot be recovered later.
func (e EngineTokens) Issue(ctx context.Context, caller Caller, tables []string, life time.Duration) (secret string, token record.EngineToken, err error) {
	return e.IssueAs(ctx, NewEngineTokenID(), caller, tables, life)
}

// NewEngineTokenID returns an id for IssueAs.
func NewEngineTokenID() string { return record.NewID()[:12] }

// IssueAs is Issue for a caller who must know the token's id beforehand.
func (e EngineTokens) IssueAs(ctx context.Context, id string, caller Caller, tables []string, life time.Duration) (secret string, token record.EngineToken, err error) {
	token = record.EngineToken{ID: id, Address: caller.Address, Persona: caller.Persona, Admin: caller.Admin, KeyID: caller.KeyID, Tables: tables}
	secret = engineTokenPrefix + token.ID + "_" + rand.Text() + rand.Text()
	token, err = e.DB.AddEngineToken(ctx, token, hash(secret), life)
	return secret, token, err
}

// Authenticate returns the engine that a secret stands for.
func (e EngineTokens) Authenticate(ctx context.Context, secret string) (Engine, error) {
	token, err := e.DB.LiveEngineToken(ctx, hash(secret))
	if errors.Is(err, postgres.ErrNotFound) {
		err = refusal.New(refusal.Unauthenticated, "unauthenticated", "The request has no engine token, or one that expired or was revoked.",
			"Get one with `tablemount managed connect` or on the table's page; an API key is not accepted here.")
	}
	return Engine{token}, err
}

// Expire forgets the tokens whose time is up.
func (e EngineTokens) Expire(ctx context.Context) error { return e.DB.DeleteExpiredEngineTokens(ctx) }
