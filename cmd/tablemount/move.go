package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tablemount/tablemount/shared/client"
)

// targetFlags say which version of a file a command is about.
type targetFlags struct{ version, ifVersion uint }

func (f *targetFlags) add(cmd *cobra.Command) {
	cmd.Flags().UintVar(&f.version, "version", 0, "the file's version of this `number`, instead of the current one")
	f.addCondition(cmd)
}

func (f *targetFlags) addCondition(cmd *cobra.Command) {
	cmd.Flags().UintVar(&f.ifVersion, "if-version", 0, "refuse unless the file's current version has this `number`")
}

// onTable completes a command whose one argument is a registered table.
func onTable(cmd *cobra.Command, run func(context.Context, *session, client.Table) error) *cobra.Command {
	var r remote
	var connection string
	cmd.Args, cmd.ValidArgsFunction = cobra.ExactArgs(1), r.complete(completeTables)
	cmd.RunE = r.run(func(ctx context.Context, s *session, args []string) error {
		table, err := s.findTable(ctx, args[0], connection)
		if err != nil {
			return err
		}
		return run(ctx, s, table)
	})
	r.addFlags(cmd)
	r.addConnectionFlag(cmd, &connection, "the connection's `name`, when two have such a table")
	return cmd
}

func newMoveCommand() *cobra.Command {
	var target targetFlags
	var accept bool
	cmd := onTable(&cobra.Command{
		Use:   "move TABLE",
		Short: "Put a table on a version of its file",
		Long: `Put a table on its file's current version, or on another, with every choice that it has.
A following table that is moved back stays there until a later version arrives.`,
		Example: `  tablemount move vendors
  tablemount move vendors --version 3
  tablemount move vendors --accept --if-version 5`,
	}, func(ctx context.Context, s *session, table client.Table) error {
		moved, err := s.MoveTable(ctx, table.ID, client.TableMove{Version: int(target.version), IfVersion: int(target.ifVersion), Accept: accept})
		if err != nil {
			return err
		}
		return s.result(moved, func(p *page) { p.update(&table, moved) })
	})
	target.add(cmd)
	cmd.Flags().BoolVar(&accept, "accept", false, "take the version even if the --on-schema-change rule or a check holds it back")
	return cmd
}
