package portal

import (
	"slices"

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
	listing, err := v.registry.Tables(v.ctx, v.caller, filter, v.paging(listedPerPage))
	if err != nil {
		return err
	}
	return v.page(tablesPage{
		Tables: listing.Tables, Pager: v.pager(listing.Page, listing.Total), Filter: filter, Connections: v.registry.Grants().ListedConnections(v.caller),
	})
}

const verdictsPerPage = 30

type tablePage struct {
	Table   registry.Table
	History []registry.TableVerdict
	Pager   pager
	Query   queryCard
	// Parts are the first few of a folder's: those that are held, if any are.
	Parts registry.TableParts
}

func (tablePage) template() string { return "table" }

func (v *visit) table() (registry.Table, error) {
	return v.registry.Table(v.ctx, v.caller, v.r.PathValue("id"))
}

func (v *visit) showTable() error {
	table, err := v.table()
	if err != nil {
		return err
	}
	history, err := v.registry.Verdicts(v.ctx, v.caller, table.ID, v.paging(verdictsPerPage))
	if err != nil {
		return err
	}
	p := tablePage{Table: table, History: history.History, Pager: v.pager(history.Page, history.Total), Query: v.queryCard(table.Connection, table.SampleSQL)}
	if table.File.Mode == record.All {
		if p.Parts, err = v.firstParts(table); err != nil {
			return err
		}
	}
	return v.page(p)
}

// settledBy reports whether an option is a way out for a table that is behind, by its own error or that of the move just tried.
func (v *visit) settledBy(t registry.Table, option refusal.Option) bool {
	tried := v.form("move", nil)
	return slices.Contains(refusal.OptionsIn(t.FollowError), option) || (tried.Blames(option) && v.r.PathValue("id") == t.ID)
}

func (v *visit) queryTable(f form) error {
	table, err := v.table()
	if err != nil {
		return err
	}
	return v.runQuery(f, table.Connection)
}
