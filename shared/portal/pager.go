package portal

import (
	"strconv"

	"github.com/tablemount/tablemount/shared/origin"
	"github.com/tablemount/tablemount/shared/record"
)

const listedPerPage = 25

// pager says where a page lies in its listing. An address is empty where there is no such page.
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

// pager links to the neighbours of a page of the listing, keeping its filters.
func (v *visit) pager(page record.Page, total int) pager {
	link := func(number int) string {
		return origin.Path(v.ctx, v.pageWith("page", strconv.Itoa(number)))
	}
	p := pager{First: page.Offset() + 1, Last: min(page.Offset()+page.PerPage, total), Total: total}
	if page.Page > 1 {
		p.Previous = link(min(page.Page-1, (total-1)/page.PerPage+1))
	}
	if p.Last < total {
		p.Next = link(page.Page + 1)
	}
	return p
}
