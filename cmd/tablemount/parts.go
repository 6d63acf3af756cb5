package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tablemount/tablemount/shared/client"
)

func newPartsCommand() *cobra.Command {
	var limit uint
	var state string
	cmd := onTable(&cobra.Command{
		Use:   "parts TABLE",
		Short: "List the files that a folder's table serves or holds back",
		Long:  "List the files that a folder's table serves or holds back, by key. Those who may read the folder see the whole reason.",
		Example: `  tablemount parts orders
  tablemount parts orders --state held`,
	}, func(ctx context.Context, s *session, table client.Table) error {
		parts, total, err := client.Collect(int(limit), func(page client.Page) ([]client.TablePart, int, error) {
			listing, err := s.TableParts(ctx, table.ID, client.PartState(state), page)
			return listing.Parts, listing.Total, err
		})
		if err != nil {
			return err
		}
		defer s.remarkOnRest(len(parts), total)
		return s.result(parts, func(p *page) { p.parts(parts) })
	})
	addLimitFlag(cmd, &limit)
	cmd.Flags().StringVar(&state, "state", "", "only parts in this `state`: served or held")
	restrict(cmd, "state", string(client.PartServed), string(client.PartHeld))
	return cmd
}

func (p *page) parts(parts []client.TablePart) {
	if len(parts) == 0 {
		p.line("No such parts.")
		return
	}
	g := grid{numeric: []int{2}}
	g.add("PART", "STATE", "ROWS", "WRITTEN", "DETAIL")
	for _, part := range parts {
		g.add(part.Key, string(part.State), strconv.FormatInt(part.RowCount, 10), localTime(part.ModifiedAt), inFlags(part.Reason+strings.Join(part.Notes, " ")))
	}
	p.grid(g)
}
