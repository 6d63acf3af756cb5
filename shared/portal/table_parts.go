package portal

import (
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
)

func (v *visit) firstParts(table registry.Table) (parts registry.TableParts, err error) {
	few := record.Page{PerPage: 8}
	if table.Stale {
		parts, err = v.registry.Parts(v.ctx, v.caller, table.ID, registry.PartHeld, few)
	}
	if parts.Total > 0 || err != nil {
		return parts, err
	}
	return v.registry.Parts(v.ctx, v.caller, table.ID, "", few)
}

type partsPage struct {
	Table registry.Table
	Parts []registry.TablePart
	State registry.PartState
	Pager pager
}

func (partsPage) template() string { return "folder_parts" }

func (v *visit) showParts() (err error) {
	p := partsPage{State: registry.PartState(v.query("state"))}
	if p.Table, err = v.table(); err != nil {
		return err
	}
	listing, err := v.registry.Parts(v.ctx, v.caller, p.Table.ID, p.State, v.paging(listedPerPage))
	if err != nil {
		return err
	}
	p.Parts, p.Pager = listing.Parts, v.pager(listing.Page, listing.Total)
	return v.page(p)
}
