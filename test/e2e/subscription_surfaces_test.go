package e2e_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/test/harness"
)

// subscriber is one surface's way of doing each thing. The strings are what it shows.
type subscriber struct {
	subscribe         func()
	describe, history func() string
	preview           func() string
	load              func()
}

// Each subscribes to a feed with the delimiter ~ by upsert, and previews and loads its version 2.
var subscribers = map[string]func(t *testing.T, d *harness.Deployment, table harness.Managed, feed string) subscriber{
	"CLI": func(_ *testing.T, d *harness.Deployment, _ harness.Managed, feed string) subscriber {
		sh := d.Analyst.Shell()
		run := func(args ...string) string { return sh.Run(append([]string{"managed"}, args...)...).Exits(0).Stdout }
		return subscriber{
			subscribe: func() { run("edit", "t", "--subscribe", feed, "--mode", "upsert", "--delimiter", "~") },
			describe:  func() string { return run("show", "t") },
			history:   func() string { return run("history", "t") },
			preview:   func() string { return run("preview", feed, "--table", "t", "--version", "2") },
			load:      func() { run("write", "t", feed, "--version", "2", "--widen", "--accept") },
		}
	},
	"MCP": func(t *testing.T, d *harness.Deployment, _ harness.Managed, feed string) subscriber {
		a := newAgent(t, d, d.Analyst)
		read := func(args toolArgs) string {
			args["table"] = "t"
			return fmt.Sprint(a.call("read_managed_table", args))
		}
		return subscriber{
			subscribe: func() {
				a.call("change_managed_table", toolArgs{"action": "edit", "table": "t", "edit": toolArgs{
					"subscription": toolArgs{"reference": feed, "mode": "upsert", "options": toolArgs{"delimiter": "~"}},
				}})
			},
			describe: func() string { return read(toolArgs{"action": "describe"}) },
			history:  func() string { return read(toolArgs{"action": "history"}) },
			preview:  func() string { return read(toolArgs{"action": "preview", "reference": feed, "version": 2}) },
			load: func() {
				a.call("change_managed_table", toolArgs{"action": "write", "table": "t", "reference": feed, "version": 2, "widen": true, "accept": true})
			},
		}
	},
	"portal": func(_ *testing.T, d *harness.Deployment, table harness.Managed, feed string) subscriber {
		v, page := d.Analyst.SignIn(), "managed/"+table.ID
		submit := func(form string, fields url.Values) harness.Page {
			answer := v.Submit(page, form, fields)
			answer.Is(http.StatusOK)
			return answer
		}
		show := func() string { return v.Get(page).Text() }
		return subscriber{
			subscribe: func() {
				submit("subscription", url.Values{"reference": {feed}, "mode": {"upsert"}, "delimiter": {"~"}})
			},
			describe: func() string { return string(v.Get(page).Body) + show() },
			history:  show,
			preview:  func() string { return submit("load", url.Values{"reference": {feed}, "version": {"2"}}).Text() },
			load: func() {
				v.Agree(submit("load", url.Values{"reference": {feed}, "version": {"2"}, "widen": {"true"}, "accept": {"true"}})).Is(http.StatusOK)
			},
		}
	},
}

func TestEverySurfaceTellsWhatASubscriptionDid(t *testing.T) {
	t.Parallel()
	for name, open := range subscribers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := harness.New(t, harness.WithManagedTables)
			d.Drop("1.csv", "id,n\n1,1\n")
			feed := d.Analyst.AddObject("", "*.csv")
			table := d.Analyst.CreateManaged(managed.CreateRequest{Name: "t", Reference: feed.Reference, PrimaryKey: []string{"id"}}, "", "")
			s := open(t, d, table, feed.Reference)

			s.subscribe()
			assert.Regexp(t, `delimiter(" value)?\W+~`, s.describe())
			d.Drop("2.csv", "id~n\n2~plenty\n").Deliver()
			d.Analyst.Do(http.MethodPatch, table.Path(""), managed.Edit{PrimaryKey: &[]string{}}).Is(http.StatusOK)
			d.Drop("3.csv", "id~n\n3~3\n").Deliver()
			assert.Contains(t, s.describe(), "The subscription waits, and will go on in order. t has no primary key")
			history := s.history()
			assert.Contains(t, history, "vendor/2.csv")
			assert.Contains(t, history, "first on line 2")

			assert.Contains(t, s.preview(), "plenty")
			s.load()
			assert.Equal(t, []string{`[1,"1"]`, `[2,"plenty"]`}, d.RowsOf(table))

			require.Less(t, d.Analyst.Do(http.MethodDelete, feed.Path(), nil).Status, http.StatusMultipleChoices)
			assert.Contains(t, s.describe(), "ended after version 2, because that file was deleted")
		})
	}
}

func TestThePortalCreatesATableFromTheVersionAndReadingThatItShowed(t *testing.T) {
	t.Parallel()
	d := harness.New(t, harness.WithManagedTables)
	file, v := d.Analyst.Upload("a.csv", "ann~a\n"), d.Analyst.SignIn()
	form := url.Values{"reference": {file.Reference}, "delimiter": {"~"}, "no_header": {"true"}, "do": {"review"}}
	page := "managed/new?reference=" + file.Reference
	review := v.Submit(page, "create", form)
	assert.Contains(t, review.Text(), "column_2")
	require.Contains(t, string(review.Body), `name="version" value="1"`)

	d.Analyst.Write(file, "bob~b\n")
	form["do"], form["version"], form["name"], form["classification"] = nil, []string{"1"}, []string{"t"}, []string{"internal"}
	v.Submit(page, "create", form).Is(http.StatusOK)
	assert.Equal(t, []string{`["ann","a"]`}, d.RowsOf(harness.Get[harness.Managed](d.Analyst, "managed-tables/t")))
}
