package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/refusal"
)

// requireRoom refuses a name before the upload that would be left behind. A table over another file is replaced unasked only
// if it is the caller's own, and not from a local folder, which may have only the newest days.
func (m *mountCommand) requireRoom(ctx context.Context, s *session, source mountSource, earlier *client.Table, connection string) error {
	if earlier != nil && source.has(earlier.File.Reference) {
		return nil
	}
	if earlier == nil && (source.local != nil || source.folder != "") {
		if err := s.requireTableConnection(ctx, connection); err != nil {
			return err
		}
	}
	held, err := m.holder(ctx, s, source, earlier, connection)
	if err != nil || held == nil {
		return err
	}
	wayOut := "Choose another --name. To carry that table on, ask to be a maintainer of its file."
	if held.CanUnregister {
		file, _ := s.File(ctx, held.File.Reference) // one that is gone has no team
		isTeams := earlier == nil && !source.me.Admin && onTeam(source.me, file)
		losesDays := source.folder != "" && file.Mode == client.All
		if source.has(file.Reference) || (m.replace && (m.choices.flags.Changed("replace") || (!isTeams && !losesDays))) {
			return nil
		}
		wayOut = "Choose another --name, or give --replace to put a new table in its place, without its history."
		if file.Kind == client.Resource && (source.local != nil && file.Mode != client.All || losesDays) {
			wayOut = fmt.Sprintf("Give --as %s to send this as its next version. %s", shellQuoted(file.Name), wayOut)
		}
	}
	return refusal.ProblemOf(refusal.New(refusal.Conflict, "name_taken", fmt.Sprintf("%s is registered by %s, over %q.", held.QueryTable, held.RegisteredBy, held.File.Label), wayOut))
}

// holder returns the table that has the name which the mount asks for, or nil. With --all-sheets it is one of a workbook of the same name.
func (m *mountCommand) holder(ctx context.Context, s *session, source mountSource, earlier *client.Table, connection string) (*client.Table, error) {
	name, _ := source.tableName(m.name) // the service says why there is none
	if earlier != nil || name == "" {
		return earlier, nil
	}
	found, _, err := s.listTables(ctx, client.TableFilter{Connection: connection, Search: name}, 0)
	at := slices.IndexFunc(found, func(t client.Table) bool {
		if m.allSheets {
			return !t.CanUnregister && t.Sheet != "" && t.File.Name == source.name() && strings.HasPrefix(t.Name(), name+"_")
		}
		return t.Name() == name
	})
	if err != nil || at < 0 {
		return nil, err
	}
	return &found[at], nil
}

// requireTableConnection catches a mistyped connection before an upload moves the file's other tables.
func (s *session) requireTableConnection(ctx context.Context, name string) error {
	names, err := s.connectionNames(ctx)
	if err != nil || slices.Contains(names, name) {
		return err
	}
	wayOut := "Ask an administrator for one."
	if len(names) > 0 {
		wayOut = "Give --connection " + strings.Join(names, " or ") + "."
	}
	return refusal.ProblemOf(refusal.New(refusal.Forbidden, "connection_not_granted",
		fmt.Sprintf("You have no connection named %q that holds tables.", name), wayOut))
}
