package main

import (
	"context"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/registry"
)

// mountSource is what mount was given, and the stored files that it may stand for.
type mountSource struct {
	me client.Caller
	// local is nil for what is already in S3, which is then the one entry of files.
	local *localFile
	// files are newest first.
	files []fileWithTables
	// folder is the name of a local folder.
	folder string
}

type fileWithTables struct {
	client.File
	tables []client.Table
}

func (source mountSource) name() string {
	switch {
	case source.local != nil:
		return source.local.name
	case source.folder != "":
		return source.folder
	}
	return source.files[0].Name
}

func (source mountSource) tableName(asked string) (string, error) {
	switch {
	case source.folder != "":
		return registry.NameForFolder(source.me.Persona, asked, source.folder)
	case source.local == nil && source.files[0].Mode == client.All:
		return registry.NameForFolder(source.me.Persona, asked, source.files[0].Label)
	}
	return registry.NameFor(source.me.Persona, asked, source.name())
}

func (source mountSource) has(file client.Reference) bool {
	return slices.ContainsFunc(source.files, func(f fileWithTables) bool { return f.Reference == file })
}

func (source mountSource) close() {
	if source.local != nil {
		source.local.Close()
	}
}

func (m *mountCommand) openSource(ctx context.Context, s *session, word string) (source mountSource, err error) {
	switch local := !inS3(word) && !isReference(word); {
	case m.folder != folderFlags{} && !inS3(word):
		return source, misuse("--match, --all, --order-by and --ready-marker are for a folder")
	case m.missing != "":
		return source, misuse("--missing is for a local folder")
	case !local && m.upload != uploadFlags{}:
		return source, misuse("--as and --message are for a local file")
	case local:
		opened, err := m.upload.open(ctx, word)
		if err != nil {
			return source, err
		}
		source.local = &opened
	}
	if source.me, err = s.Me(ctx); err != nil {
		return source, err
	}
	files := make([]client.File, 1)
	switch {
	case source.local != nil:
		source.files, err = m.namesakes(ctx, s, source)
		return source, err
	case inS3(word):
		var at client.Location
		if at, err = m.locationInS3(ctx, s, source.me, word); err == nil {
			files[0], err = s.AddObject(ctx, at)
		}
	default:
		files[0], err = s.File(ctx, client.Reference(word))
	}
	if err == nil {
		source.files, err = s.withTables(ctx, files)
	}
	return source, err
}

// namesakes returns the stored files that a local file or folder may be a version of: the caller's own, or else those that they maintain.
// An own one does not hide the team's whose table is asked for, which would then be replaced instead of continued.
func (m *mountCommand) namesakes(ctx context.Context, s *session, source mountSource) ([]fileWithTables, error) {
	named, err := s.FilesNamed(ctx, client.Resource, "", source.name())
	if err != nil {
		return nil, err
	}
	kept, err := s.withTables(ctx, keep(named, func(f client.File) bool {
		return onTeam(source.me, f) && (f.Mode == client.All) == (source.folder != "")
	}))
	own := keep(kept, func(f fileWithTables) bool { return f.Owner == source.me.Address })
	switch {
	case len(own) == 0:
		return kept, err
	case m.name == "" && slices.ContainsFunc(own, func(f fileWithTables) bool { return len(f.tables) > 0 }):
		return own, err
	}
	name, _ := source.tableName(m.name)
	asked := func(t client.Table) bool {
		return m.name == "" || t.Name() == name || t.Name() == m.name || (m.allSheets && strings.HasPrefix(t.Name(), name+"_"))
	}
	return append(own, keep(kept, func(f fileWithTables) bool {
		return f.Owner != source.me.Address && slices.ContainsFunc(f.tables, asked)
	})...), err
}

func (s *session) withTables(ctx context.Context, files []client.File) (found []fileWithTables, err error) {
	for i := 0; err == nil && i < len(files); i++ {
		found = append(found, fileWithTables{File: files[i]})
		found[i].tables, err = s.TablesOver(ctx, files[i].Reference)
	}
	return found, err
}

// earlierTable returns the caller's table that this mount is a repeat of, or nil.
func (m *mountCommand) earlierTable(ctx context.Context, s *session, source mountSource) (*client.Table, error) {
	// Should there be no such name, the service says why when it is asked to register.
	name, _ := source.tableName(m.name)
	mine := func(t client.Table) bool {
		return source.continues(t) && (m.connection == "" || t.Connection == m.connection)
	}
	var named, over []client.Table
	if name != "" {
		all, err := s.tablesNamed(ctx, name, m.connection)
		if err != nil {
			return nil, err
		}
		named = keep(all, mine)
	}
	for _, file := range source.files {
		over = append(over, keep(file.tables, mine)...)
	}
	found := keep(over, func(t client.Table) bool { return t.Name() == name || t.Name() == m.name })
	if len(found) == 0 && m.name == "" {
		found = over
		if sheet := m.choices.dialect.Sheet; sheet != "" && len(over) > 1 { // as after --all-sheets
			found = keep(over, func(t client.Table) bool { return strings.EqualFold(t.Sheet, sheet) })
		}
	}
	if len(found) == 0 {
		found = named
	}
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return &found[0], nil
	}
	if slices.ContainsFunc(found, func(t client.Table) bool { return t.Sheet != found[0].Sheet }) {
		return nil, misuse("%s has tables of several sheets; give --all-sheets for them all, or --sheet or --name for one", source.name())
	}
	return nil, misuse("this could update %s; say which with --name and --connection", listTables(found))
}

// target returns the stored file that the local one is a version of, or nil when it is a new file.
// Under a table name of its own, jan/data.csv is not taken for a version of feb/data.csv.
func (source mountSource) target(ctx context.Context, s *session, earlier *client.Table, named bool) (*client.File, error) {
	for _, file := range source.files {
		if earlier != nil && earlier.File.Reference == file.Reference {
			return &file.File, nil
		}
	}
	for _, file := range source.files {
		if !named || len(file.tables) == 0 {
			return &file.File, nil
		}
		if likeness, err := s.Compare(ctx, file.Reference, source.local.content); err != nil || likeness != client.Different {
			return &file.File, err
		}
	}
	return nil, nil
}

func keep[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !wanted(item) })
}
