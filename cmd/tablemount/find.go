package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

var allKinds = []client.Kind{client.Resource, client.Asset, client.Object}

func isReference(word string) bool { return strings.HasPrefix(word, "mcp:") }

// findFile takes a reference, or the name, label or location of exactly one of the files that the caller keeps.
func (s *session) findFile(ctx context.Context, word string) (client.File, error) {
	if isReference(word) {
		return s.File(ctx, client.Reference(word))
	}
	me, err := s.Me(ctx)
	var found []client.File
	for i := 0; err == nil && i < len(allKinds); i++ {
		var named []client.File
		named, err = s.filesNamed(ctx, allKinds[i], me, word)
		found = append(found, named...)
	}
	switch {
	case err != nil:
		return client.File{}, err
	case len(found) == 0:
		return client.File{}, notFound("file_not_found", "You have no file named %q. %s", word, s.whichFile(ctx, me, word))
	case len(found) > 1:
		return client.File{}, severalFiles(found)
	}
	return found[0], nil
}

// whichFile says where to look for a name that no file has. It only advises, so a failed look-up counts as no match.
func (s *session) whichFile(ctx context.Context, me client.Caller, word string) string {
	if tables, _ := s.tablesCalled(ctx, me, word, ""); len(tables) == 1 && tables[0].File.Yours {
		return fmt.Sprintf("That is a table; give its file, %q.", tables[0].File.Label)
	}
	return "tablemount files lists them."
}

func severalFiles(found []client.File) error {
	var references []string
	for _, file := range found {
		references = append(references, strings.TrimSpace(file.Location+" "+string(file.Reference)))
	}
	return misuse("you have %d files named %q; give one by its reference: %s", len(found), found[0].Name, strings.Join(references, ", "))
}

// findTable takes a registration's id, or a table's name with or without its schema and its persona's prefix.
func (s *session) findTable(ctx context.Context, word, connection string) (client.Table, error) {
	me, err := s.Me(ctx)
	if err != nil {
		return client.Table{}, err
	}
	found, err := s.tablesCalled(ctx, me, word, connection)
	switch {
	case err != nil:
		return client.Table{}, err
	case len(found) == 0 && record.IsID(word):
		return s.Table(ctx, word)
	case len(found) == 0:
		return client.Table{}, notFound("table_not_found", "No table that you can see is named %q. %s", word, s.whatElse(ctx, word))
	case len(found) > 1:
		return client.Table{}, misuse("%q could be %s; give --connection, or the id", word, listTables(found))
	}
	return found[0], nil
}

// whatElse says where to look for a name that no mounted table has. It only advises, so a failed look-up counts as no match.
func (s *session) whatElse(ctx context.Context, word string) string {
	if table, err := s.ManagedTable(ctx, word); err == nil {
		return fmt.Sprintf("There is a managed table %s; see tablemount managed show %s.", table.QueryTable, table.Name)
	}
	if file, err := s.findFile(ctx, word); err == nil {
		if over, _ := s.TablesOver(ctx, file.Reference); len(over) > 0 {
			return "That is a file; give its table, " + listTables(over) + "."
		}
	}
	return "tablemount tables lists them."
}

// tablesCalled is tablesNamed for a name that may lack the persona's prefix.
func (s *session) tablesCalled(ctx context.Context, me client.Caller, word, connection string) ([]client.Table, error) {
	name := strings.ToLower(word)
	found, err := s.tablesNamed(ctx, name, connection)
	if err == nil && len(found) == 0 {
		return s.tablesNamed(ctx, me.Persona+"_"+name, connection)
	}
	return found, err
}

func (s *session) tablesNamed(ctx context.Context, name, connection string) ([]client.Table, error) {
	// The service searches names without the quotes that a catalog or a schema may need.
	filter := client.TableFilter{Connection: connection, Search: name[strings.LastIndex(name, ".")+1:]}
	found, _, err := s.listTables(ctx, filter, 0)
	return slices.DeleteFunc(found, func(t client.Table) bool {
		return t.QueryTable != name && !strings.HasSuffix(t.QueryTable, "."+name)
	}), err
}

func listTables(tables []client.Table) string {
	var names []string
	for _, table := range tables {
		names = append(names, fmt.Sprintf("%s on %s (%s)", table.Name(), table.Connection, table.ID))
	}
	return strings.Join(names, " or ")
}

func notFound(code refusal.Code, format string, args ...any) error {
	return refusal.ProblemOf(refusal.New(refusal.NotFound, code, fmt.Sprintf(format, args...), ""))
}

func completeTables(ctx context.Context, s *session, typed string) (names []string, err error) {
	tables, _, err := s.listTables(ctx, client.TableFilter{Search: typed}, client.MaxPerPage)
	for _, table := range tables {
		names = append(names, table.Name())
	}
	return names, err
}

func completeFiles(ctx context.Context, s *session, typed string) (names []string, err error) {
	files, _, err := s.listFiles(ctx, allKinds, client.FileFilter{Search: typed}, client.MaxPerPage)
	for _, file := range files {
		names = append(names, file.Label)
	}
	return names, err
}
