package mcp

import (
	"context"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
)

type searchInput struct {
	Query string      `json:"query,omitempty" doc:"A part of the file's name, its location or its current version's key, in any case; it may end in a version, as in prices v3. Leave it out to list every file"`
	Kind  record.Kind `json:"kind,omitempty" enum:"resource,asset,object"`
	Sort  files.Order `json:"sort,omitempty" enum:"created,modified" doc:"Which time puts a file first; created unless given"`
	paging
}

type hit struct {
	file
	Table *pointer `json:"table,omitempty" doc:"The newest table over the file that has no follow error"`
}

type found struct {
	said
	Hits  []hit `json:"hits"`
	Total int   `json:"total"`
}

func (t *tools) addSearch(s *sdk.Server) {
	add(s, t, tool[searchInput]{
		name: "search", title: "Find files", readOnly: true, answers: []answer{found{}}, run: t.search,
		description: `Find your files by name or location, newest first. Use it first, to get the reference that the other tools take.
A hit on a registered file has one "table" that you can query, without its columns; fetch has the columns and every table.
It does not look inside files. For tables that other people registered, use manage_table with action=list and no reference.`,
	})
}

func (t *tools) search(ctx context.Context, caller auth.Caller, in searchInput) (answer, error) {
	hits, total, err := t.registry.Find(ctx, caller, files.Filter{Kind: in.Kind, Search: in.Query, Order: in.Sort}, in.page())
	message := say(fmt.Sprintf("Showing %d of %d matching files.", len(hits), total), morePages(in.page(), total))
	if total == 0 {
		message = say("None of your files has that in its name or location. Try a shorter part of it, or no query.")
	}
	return found{said: message, Hits: each(hits, hitOf), Total: total}, err
}

func hitOf(h registry.Hit) hit {
	view := hit{file: fileOf(h.File)}
	if h.Table != nil {
		view.Table = new(pointerTo(*h.Table))
	}
	return view
}
