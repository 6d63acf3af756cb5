package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tablemount/tablemount/shared/client"
)

type tablesCommand struct {
	remote
	connection, kind, search, file string
	limit                          uint
	late, behind, checking, asYAML bool
}

func newTablesCommand() *cobra.Command {
	t := &tablesCommand{}
	cmd := &cobra.Command{
		Use:   "tables [TABLE]",
		Short: "List the tables on your connections, or describe one",
		Long: "List the tables on your connections, newest first, whoever registered them.\nWith a table's name or id, describe that one.\n" +
			"With --check, list those that are late or behind, managed ones too, and exit with 8 if there are any.",
		Example: `  tablemount tables
  tablemount tables vendors
  tablemount tables --behind --limit 0 --json | jq -r '.[].query_table'
  tablemount tables --yaml > tables.yaml
  tablemount tables --check || echo 'A feed needs attention'`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: t.complete(completeTables),
		RunE:              t.run(t.show),
	}
	t.addFlags(cmd)
	t.addConnectionFlag(cmd, &t.connection, "only tables on the connection of this `name`")
	addKindFlag(cmd, &t.kind)
	addLimitFlag(cmd, &t.limit)
	cmd.Flags().StringVarP(&t.search, "search", "s", "", "only names that hold this `text`")
	cmd.Flags().StringVar(&t.file, "file", "", "all the tables over this `file`, by name or reference")
	cmd.Flags().BoolVar(&t.late, "late", false, "only tables that have had no good version for their --expect-every")
	cmd.Flags().BoolVar(&t.behind, "behind", false, "only tables that may not hold what their file holds")
	cmd.Flags().BoolVar(&t.checking, "check", false, "exit with 8 if a table is late, or behind without being pinned there")
	cmd.Flags().BoolVar(&t.asYAML, "yaml", false, "write the tables over the files that you own or maintain, as apply reads them")
	for _, other := range []string{"check", "limit", "json"} {
		cmd.MarkFlagsMutuallyExclusive("yaml", other)
	}
	for _, filter := range []string{"late", "behind", "limit"} {
		cmd.MarkFlagsMutuallyExclusive("check", filter)
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("file", t.complete(completeFiles)))
	for _, filter := range []string{"connection", "kind", "search", "limit", "late", "behind"} {
		cmd.MarkFlagsMutuallyExclusive("file", filter)
	}
	return cmd
}

func (t *tablesCommand) show(ctx context.Context, s *session, args []string) error {
	if t.checking {
		return t.check(ctx, s, args)
	}
	if t.asYAML {
		return t.writeYAML(ctx, s, args)
	}
	if len(args) == 1 {
		table, err := s.findTable(ctx, args[0], t.connection)
		if err != nil {
			return err
		}
		return s.result(table, func(p *page) { p.table(table) })
	}
	tables, total, err := t.list(ctx, s)
	if err != nil {
		return err
	}
	defer s.remarkOnRest(len(tables), total)
	return s.result(tables, func(p *page) {
		if len(tables) == 0 && (t.late || t.behind) {
			p.line("No such tables.")
		} else {
			p.tables(tables)
		}
	})
}

func (t *tablesCommand) list(ctx context.Context, s *session) (tables []client.Table, total int, err error) {
	if t.file == "" {
		return s.listTables(ctx, client.TableFilter{Connection: t.connection, Kind: client.Kind(t.kind), Search: t.search, Late: t.late, Behind: t.behind}, int(t.limit))
	}
	file, err := s.findFile(ctx, t.file)
	if err == nil {
		tables, err = s.TablesOver(ctx, file.Reference)
	}
	return tables, len(tables), err
}

func (t *tablesCommand) writeYAML(ctx context.Context, s *session, args []string) error {
	me, err := s.Me(ctx)
	if err != nil {
		return err
	}
	tables := make([]client.Table, 1)
	if t.limit = 0; len(args) == 1 {
		tables[0], err = s.findTable(ctx, args[0], t.connection)
	} else {
		tables, _, err = t.list(ctx, s)
	}
	if err != nil {
		return err
	}
	files, _, err := s.listFiles(ctx, allKinds, client.FileFilter{}, 0)
	if err != nil {
		return err
	}
	slices.SortFunc(tables, func(a, b client.Table) int { return strings.Compare(a.QueryTable, b.QueryTable) })
	written := tablesFile{Tables: []client.Declaration{}}
	for _, table := range tables {
		at := slices.IndexFunc(files, func(f client.File) bool { return f.Reference == table.File.Reference })
		switch asked := len(args) == 1 || table.RegisteredBy == me.Address; {
		case at >= 0 && table.CanUnregister && (asked || onTeam(me, files[at])):
			written.Tables = append(written.Tables, declare(table, files[at]))
		case asked:
			s.remark("%s is left out: its file is gone, or not yours to keep.", table.QueryTable)
		}
	}
	return written.write(s.out)
}

func (s *session) listTables(ctx context.Context, filter client.TableFilter, limit int) ([]client.Table, int, error) {
	return client.Collect(limit, func(page client.Page) ([]client.Table, int, error) {
		listing, err := s.Tables(ctx, filter, page)
		return listing.Tables, listing.Total, err
	})
}

func (p *page) tables(tables []client.Table) {
	if len(tables) == 0 {
		p.line("No tables. tablemount mount FILE makes one.")
		return
	}
	g := grid{numeric: []int{3, 4}}
	g.add("TABLE", "CONNECTION", "STATE", "ROWS", "VERSION", "FILE", "REGISTERED BY")
	for _, t := range tables {
		g.add(t.QueryTable, t.Connection, withLateness(string(t.State), t.Punctuality), strconv.FormatInt(t.RowCount, 10), strconv.Itoa(t.Version), t.File.Label, t.RegisteredBy)
	}
	p.grid(g)
}

var stateWords = map[client.State]string{
	client.Follows: "Follows the file", client.Pinned: "Pinned", client.Behind: "Behind the file", client.SourceDeleted: "Source deleted",
}

func (p *page) table(t client.Table) {
	p.grid(tableFacts(t))
	p.columns(t)
	p.blank()
	p.lines(t.SampleSQL)
}

// update says where a table stands now, and of the rest only what is new. One that was not there before is described whole.
func (p *page) update(before *client.Table, now client.Table) {
	if before == nil || before.ID != now.ID {
		p.table(now)
		return
	}
	facts, known := tableFacts(now), tableFacts(*before).rows
	facts.rows = slices.DeleteFunc(facts.rows, func(fact []string) bool {
		switch fact[0] {
		case "Rows":
			fact[1] = rowsSince(before, now)
			return false
		case "Table", "State", "File":
			return false
		case "Note":
			if now.Stale || now.Version != before.Version { // it may say why, or be news of this version
				return false
			}
		}
		return slices.ContainsFunc(known, func(was []string) bool { return slices.Equal(was, fact) })
	})
	p.grid(facts)
	if !slices.EqualFunc(before.Columns, now.Columns, func(a, b client.Column) bool { return a.Name == b.Name && a.Type == b.Type }) {
		p.columns(now)
	}
}

// rowsSince has the earlier count too, by which a delivery that was cut short stands out.
func rowsSince(before *client.Table, now client.Table) string {
	if before == nil || before.RowCount == now.RowCount {
		return strconv.FormatInt(now.RowCount, 10)
	}
	return fmt.Sprintf("%d (was %d)", now.RowCount, before.RowCount)
}

func tableFacts(t client.Table) (facts grid) {
	fact := func(name, value string) {
		if value != "" {
			facts.add(name, value)
		}
	}
	fact("Table", t.QueryTable)
	fact("Connection", t.Connection)
	fact("State", strings.TrimSpace(stateWords[t.State]+". "+inFlags(t.FollowError)))
	fact("Due", due(t.Punctuality))
	fact("Rows", strconv.FormatInt(t.RowCount, 10))
	if t.File.Mode == client.All {
		fact("Parts", strconv.Itoa(t.Parts))
	}
	fact("File", fmt.Sprintf("%s, version %d (%s)", shownAs(t.File.Source), t.Version, t.File.Reference))
	fact("Sheet", t.Sheet)
	if t.Storage == client.Copy {
		fact("Storage", "A checked copy of that version")
	}
	fact("Choices", strings.Join(spellChoices(t.Registration()), " "))
	fact("Repaired", t.Repaired)
	fact("Registration", fmt.Sprintf("%s, by %s", t.ID, t.RegisteredBy))
	for _, note := range t.Notes {
		fact("Note", inFlags(note))
	}
	return facts
}

func (p *page) columns(t client.Table) {
	var columns grid
	columns.add("COLUMN", "TYPE")
	for _, column := range t.Columns {
		columns.add(column.Name, column.Type)
	}
	p.blank()
	p.grid(columns)
}
