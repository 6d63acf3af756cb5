package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tablemount/tablemount/shared/client"
)

func newUnmountCommand() *cobra.Command {
	return onTable(&cobra.Command{
		Use:   "unmount TABLE",
		Short: "Drop a table and keep its file",
		Long:  "Drop a table, given by its name or its registration's id. Its file and every version stay.",
		Example: `  tablemount unmount vendors
  tablemount unmount scratch.uploads.analyst_vendors`,
	}, func(ctx context.Context, s *session, table client.Table) error {
		if err := s.Unregister(ctx, table.ID); err != nil {
			return err
		}
		return s.result(table, func(p *page) {
			p.line("Dropped %s. Its file %s stays, as %s.", table.QueryTable, table.File.Label, table.File.Reference)
		})
	})
}
