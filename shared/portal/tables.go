package portal

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

type tablesPage struct {
	Tables      []registry.Table
	Pager       pager
	Filter      registry.TableFilter
	Connections []string
}

func (tablesPage) template() string { return "tables" }

// Filtered reports whether the visitor narrowed the list.
func (p tablesPage) Filtered() bool { return p.Filter != registry.TableFilter{} }

func (v *visit) listTables() error {
	filter := registry.TableFilter{Connection: v.query("connection"), Kind: record.Kind(v.query("kind")), Search: v.query("q")}
	listing, err := v.registry.Tables(v.ctx, v.caller, filter, v.page(listedPerPage))
	if err != nil {
		return err
	}
	return v.render(http.StatusOK, tablesPage{
		Tables: listing.Tables, Pager: v.pager(v.path("tables"), listing.Page, listing.Total),
		Filter: filter, Connections: v.registry.Grants().ListedConnections(v.caller),
	})
}

const verdictsPerPage = 30

type tablePage struct {
	Table   registry.Table
	History []registry.TableVerdict
	Pager   pager
	// Refusal is why the table could not be moved.
	Refusal *refusal.Problem
	SQL     string
	// A statement that was run has one of these.
	Result  *grid
	Problem *refusal.Problem
}

func (tablePage) template() string { return "table" }

// HeldForColumns reports whether only the schema rule keeps the table from its file's current version.
func (p tablePage) HeldForColumns() bool {
	latest := slices.IndexFunc(p.History, func(v registry.TableVerdict) bool { return v.Version == p.Table.File.Version })
	return latest >= 0 && p.History[latest].Code == "schema_change"
}

func (v *visit) loadTable() (p tablePage, err error) {
	if p.Table, err = v.registry.Table(v.ctx, v.caller, v.r.PathValue("id")); err != nil {
		return p, err
	}
	p.SQL = p.Table.SampleSQL
	history, err := v.registry.Verdicts(v.ctx, v.caller, p.Table.ID, v.page(verdictsPerPage))
	p.History, p.Pager = history.History, v.pager(v.path("tables", p.Table.ID), history.Page, history.Total)
	return p, err
}

func (v *visit) showTable() error {
	p, err := v.loadTable()
	if err != nil {
		return err
	}
	return v.render(http.StatusOK, p)
}

func (v *visit) runQuery() error {
	p, err := v.loadTable()
	if err != nil {
		return err
	}
	p.SQL = strings.ReplaceAll(v.r.PostForm.Get("sql"), "\r\n", "\n") // a browser sends every line break as CRLF
	result, err := v.registry.Queries().Run(v.ctx, v.caller, registry.QueryRequest{Connection: p.Table.Connection, SQL: p.SQL, MaxRows: shownRows})
	if p.Problem = v.explain(err); err == nil {
		p.Result = resultGrid(result)
	}
	return v.render(statusOf(p.Problem), p)
}

// unregister returns to the file's page when it was asked for there, and otherwise to the list.
func (v *visit) unregister() error {
	to := v.path("tables")
	var over *files.Ref
	if ref, err := files.ParseRef(v.r.PostForm.Get("file")); err == nil {
		to, over = v.filePath(ref.Kind, ref.ID), &ref
	}
	if err := v.registry.Unregister(v.ctx, v.caller, over, v.r.PathValue("id")); err != nil {
		return err
	}
	return v.done(to, "Unregistered the table. Its file was not touched.")
}
