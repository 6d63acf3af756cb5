package portal

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
)

var policies = control{Choices: []choice{
	{Value: string(record.GovernedOnly), Label: "Read only"}, {Value: string(record.OpenAppend), Label: "Read and append"},
	{Value: string(record.OpenFull), Label: "Read and change"},
}}

// tokenLives are in hours.
var tokenLives = []choice{{Value: "1", Label: "An hour"}, {Value: "24", Label: "A day"}, {Value: "168", Label: "A week"}, {Value: "720", Label: "30 days"}}

// lifeOf is 0, which means the usual life, for anything but a number of hours.
func lifeOf(hours string) time.Duration {
	n, _ := strconv.ParseInt(hours, 10, 16)
	return time.Duration(n) * time.Hour
}

// enginesCard is the form that issues a token, with the live ones.
type enginesCard struct {
	form
	Life   field
	Tokens []record.EngineToken
	// Issued is the token that was just made. No later showing of the page has it.
	Issued *managed.IssuedToken
}

func (v *visit) enginesCard(table managed.Table) (*enginesCard, error) {
	if served := v.runner.Managed.RequireEngines() == nil; !served {
		return nil, nil
	}
	longest := v.registry.Config.Managed.Engines.LongestToken()
	lives := slices.DeleteFunc(slices.Clone(tokenLives), func(life choice) bool { return lifeOf(life.Value) > longest })
	if len(lives) == 0 {
		lives = []choice{{Label: longest.String()}}
	}
	f := v.form("engines", nil)
	listing, err := v.runner.Managed.Tokens(v.ctx, v.caller, table.ID, record.Page{})
	c := &enginesCard{form: f, Life: f.Select("hours", "The token lasts", lives), Tokens: listing.Tokens, Issued: resultOf[managed.IssuedToken](f)}
	if err == nil && c.Issued != nil {
		_, err = v.takeReply()
	}
	return c, err
}

func (v *visit) issueToken(f form) error {
	issued, err := v.runner.Managed.IssueToken(v.ctx, v.caller, []string{v.r.PathValue("id")}, lifeOf(f.Get("hours")))
	if err != nil {
		return err
	}
	return show(v, f, issued)
}

func (v *visit) revokeToken(f form) error {
	id := f.Get("token")
	q := question{Heading: fmt.Sprintf("Revoke the token %s?", id), Button: "Revoke"}
	q.add("Every engine that uses it is refused from its next request on, for every table that it is for.")
	if err := v.confirm(q); err != nil {
		return err
	}
	if err := v.runner.Managed.RevokeToken(v.ctx, v.caller, id); err != nil {
		return err
	}
	return v.done(v.here(), fmt.Sprintf("Revoked the token %s.", id))
}
