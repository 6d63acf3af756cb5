package portal

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

type managedListPage struct {
	Tables   []managed.Table
	Pager    pager
	Search   string
	Archived bool
}

func (managedListPage) template() string { return "managed_list" }

func (v *visit) listManaged() error {
	p := managedListPage{Search: v.query("q"), Archived: v.query("archived") != ""}
	listing, err := v.runner.Managed.List(v.ctx, v.caller, p.Search, p.Archived, v.page(listedPerPage))
	if err != nil {
		return err
	}
	p.Tables, p.Pager = listing.Tables, v.pager(v.path("managed"), listing.Page, listing.Total)
	return v.render(http.StatusOK, p)
}

type managedPage struct {
	Table   managed.Table
	History []managed.Entry
	Pager   pager
	// Profiles are the latest few, newest first.
	Profiles []record.Profile
	// Files are the visitor's newest, to load or subscribe to.
	Files []files.Description
	Admin bool
	// Key makes a form that is sent twice write once.
	Key string
	// Load is the form that loads a file, as it was last filled in.
	Load    tableForm
	Preview *managed.Preview
	SQL     string
	Result  *grid
	Problem *refusal.Problem

	HasEngines bool
	TokenLives []tokenLife
	Tokens     []record.EngineToken
	// Issued is the token that this very request made.
	Issued *managed.IssuedToken
}

func (managedPage) template() string { return "managed" }

// IsKey reports whether a column is part of the primary key.
func (p managedPage) IsKey(column string) bool { return slices.Contains(p.Table.PrimaryKey, column) }

// Subscribed is the subscription's form, filled in as it is stored.
func (p managedPage) Subscribed() tableForm {
	sub := p.Table.Subscription
	if sub == nil {
		return tableForm{}
	}
	form := optionFields(sub.Options)
	form.Set("reference", sub.Reference)
	form.Set("mode", string(sub.Mode))
	form.Set(keepsHeader, "true")
	return tableForm{form}
}

// Current returns the id of the change that left the table as it is, if this page of the history has it.
func (p managedPage) Current() string {
	if i := slices.IndexFunc(p.History, func(e managed.Entry) bool { return e.Skipped == nil }); i >= 0 && p.Pager.First == 1 {
		return p.History[i].ID
	}
	return ""
}

// SubscriptionOptions are the subscription's as the API spells them, or "".
func (p managedPage) SubscriptionOptions() string {
	options, _ := json.Marshal(p.Table.Subscription.Options) // they came from JSON
	return strings.Trim(string(options), "{}")
}

// KeyText is the primary key as the settings form has it.
func (p managedPage) KeyText() string { return strings.Join(p.Table.PrimaryKey, ", ") }

// DistinctShare is how much of a bar a distinct count fills, from 0 to 100.
func (p managedPage) DistinctShare(distinct *int64) float64 {
	return min(100, 100*float64(*distinct)/float64(max(p.Profiles[0].RowCount, 1)))
}

// trendBar is one profile's row count, drawn in a square of 100 by 100.
type trendBar struct {
	X, Y, Width, Height float64
	Profile             record.Profile
}

// Trend draws the profiles' row counts, oldest first.
func (p managedPage) Trend() (bars []trendBar) {
	var most int64 = 1
	for _, profile := range p.Profiles {
		most = max(most, profile.RowCount)
	}
	const slot = 100.0 / shownProfiles
	for _, profile := range slices.Backward(p.Profiles) {
		height := max(2, 100*float64(profile.RowCount)/float64(most))
		bars = append(bars, trendBar{X: slot * float64(len(bars)), Y: 100 - height, Width: slot * 0.8, Height: height, Profile: profile})
	}
	return bars
}

const shownProfiles = 20

func (v *visit) showManaged() error { return v.renderManaged(v.r.PathValue("id"), managedPage{}) }

func (v *visit) renderManaged(id string, p managedPage) (err error) {
	tables := v.runner.Managed
	if p.Table, err = tables.Get(v.ctx, v.caller, id); err != nil {
		return err
	}
	history, err := tables.History(v.ctx, v.caller, id, v.page(10))
	if err != nil {
		return err
	}
	if p.Profiles, err = tables.Profiles(v.ctx, v.caller, id, record.Page{PerPage: shownProfiles}); err != nil {
		return err
	}
	listing, err := v.registry.Files.List(v.ctx, v.caller, "", "", record.Page{PerPage: record.MaxPerPage})
	if err != nil {
		return err
	}
	if err := v.addEngines(&p); err != nil {
		return err
	}
	p.History, p.Pager = history.Entries, v.pager(v.path("managed", p.Table.ID), history.Page, history.Total)
	// A feed is seldom among the newest files.
	if ref, bad := files.ParseRef(p.Load.Get("reference")); bad == nil && !slices.ContainsFunc(listing.Files, func(f files.Description) bool { return f.ID == ref.ID }) {
		if chosen, err := v.registry.Files.Describe(v.ctx, v.caller, ref); err == nil {
			listing.Files = append(listing.Files, chosen)
		}
	}
	p.Files, p.Admin, p.Key = listing.Files, v.caller.Admin, record.NewID()
	if p.SQL == "" {
		p.SQL = fmt.Sprintf("SELECT *\nFROM %s\nLIMIT 100", p.Table.QueryTable)
	}
	return v.render(statusOf(p.Problem), p)
}
