package main

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/refusal"
)

// folderFlags say which of a folder's files a table reads.
type folderFlags struct {
	match, mode, orderBy, readyMarker string
	all                               bool
}

func (f *folderFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.match, "match", "", "follow the newest key under an s3:// folder that matches this `glob`; with --all, every file that does, and ** crosses folders")
	flags.BoolVar(&f.all, "all", false, "make one table of every file in a folder; short for --mode all")
	flags.StringVar(&f.mode, "mode", "", "`which` files of a folder the table reads: newest or all")
	flags.StringVar(&f.orderBy, "order-by", "", "`what` makes a folder's file the newest: modified or name")
	flags.StringVar(&f.readyMarker, "ready-marker", "", "with --all, count files only once one of this `name`, such as _SUCCESS, stands beside or above them")
	restrict(cmd, "mode", string(client.Newest), string(client.All))
	restrict(cmd, "order-by", "modified", "name")
	cmd.MarkFlagsMutuallyExclusive("all", "mode")
}

func (f *folderFlags) location(uri string) client.Location {
	at := client.Location{URI: uri, Match: f.match, Folder: client.Folder{Mode: client.Mode(f.mode), OrderBy: f.orderBy, ReadyMarker: f.readyMarker}}
	if f.all {
		at.Mode = client.All
	}
	return at
}

// mountFolder makes an uploaded folder have what a local one has, and registers it.
func (m *mountCommand) mountFolder(ctx context.Context, s *session, directory string) error {
	at := m.folder.location("")
	switch {
	case at.Mode != client.All:
		return misuse("%s is a folder; give a file, or --all to make one table of its files", directory)
	case at.OrderBy+at.ReadyMarker+m.upload.summary+m.upload.key != "" || m.allSheets || m.target != targetFlags{}:
		return misuse("--order-by, --ready-marker, --message, --idempotency-key, --all-sheets, --version and --if-version are not for a local folder")
	}
	parts, err := localParts(directory, cmp.Or(at.Match, "**"))
	if err != nil {
		return err
	}
	source, err := m.openFolder(ctx, s, directory)
	if err != nil {
		return err
	}
	earlier, err := m.earlierTable(ctx, s, source)
	if err != nil {
		return err
	}
	request, err := m.request(ctx, s, earlier)
	if err == nil && earlier == nil {
		err = s.requireTableConnection(ctx, request.Connection)
	}
	if err != nil {
		return err
	}
	folder, err := s.sendFolder(ctx, source, source.folderFor(earlier), parts)
	if err != nil {
		return err
	}
	s.remarkOnTables(&folder, earlier)
	table, err := m.register(ctx, s, folder, earlier, request)
	if err != nil {
		return err
	}
	return s.result(table, func(p *page) { p.table(table.Table) })
}

// localParts follows no link to a folder, and passes over what the service would ignore.
func localParts(directory, glob string) (parts []client.LocalPart, err error) {
	err = fs.WalkDir(os.DirFS(directory), ".", func(key string, entry fs.DirEntry, err error) error {
		switch hidden := key != "." && err == nil && files.Hidden(entry.Name()); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil || hidden || entry.IsDir() || !files.Matches(glob, key):
			return err
		}
		path := filepath.Join(directory, filepath.FromSlash(key))
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() {
			parts = append(parts, client.LocalPart{Key: key, Size: info.Size(), Open: func() (client.ReaderAtCloser, error) { return os.Open(path) }})
		}
		return err
	})
	switch limit := config.Default().Limits.Parts; {
	case err != nil:
		return nil, exitError{exitMisuse, err}
	case len(parts) == 0: // or a mistyped glob would empty the table
		return nil, misuse("no file in %s matches %q", directory, glob)
	case len(parts) > limit:
		return nil, refusal.ProblemOf(files.TooManyParts(limit))
	}
	return parts, nil
}

func (m *mountCommand) openFolder(ctx context.Context, s *session, directory string) (source mountSource, err error) {
	if directory, err = filepath.Abs(directory); err != nil {
		return source, err
	}
	source.folder = cmp.Or(m.upload.as, filepath.Base(directory))
	if source.me, err = s.Me(ctx); err != nil {
		return source, err
	}
	named, err := s.FilesNamed(ctx, client.Resource, source.me.Address, source.folder)
	if err == nil {
		source.files, err = s.withTables(ctx, keep(named, func(f client.File) bool { return f.Mode == client.All }))
	}
	return source, err
}

// folderFor returns the uploaded folder to change, or nil for a new one. One that other tables read is left alone, since jan/data need not be feb/data.
func (source mountSource) folderFor(earlier *client.Table) *client.File {
	at := slices.IndexFunc(source.files, func(f fileWithTables) bool { return earlier != nil && earlier.File.Reference == f.Reference })
	if at < 0 {
		at = slices.IndexFunc(source.files, func(f fileWithTables) bool { return len(f.tables) == 0 })
	}
	if at < 0 {
		return nil
	}
	return &source.files[at].File
}

func (s *session) sendFolder(ctx context.Context, source mountSource, target *client.File, parts []client.LocalPart) (folder stored, err error) {
	if folder.Change = fileWritten; target != nil {
		folder.File = *target
	} else if folder.File, err = s.AddFolder(ctx, source.folder); err != nil {
		return folder, err
	}
	progress, erase := s.progress("Uploading")
	sent, err := s.SendFolder(ctx, folder.Reference, parts, progress)
	if erase(); err != nil {
		return folder, err
	}
	switch folder.TableChanges = sent.TableChanges; folder.Version {
	case sent.Version:
		folder.Change, folder.TableChanges = fileUnchanged, []string{}
		s.remark("%s is unchanged, at version %d.", folder.Name, folder.Version)
		return folder, nil
	case 0:
		folder.Change = fileCreated
	}
	s.remark("Sent %s of %d and removed %d; %s (%s) is on version %d.", counted(sent.Sent, "file"), len(parts), sent.Removed, folder.Name, folder.Reference, sent.Version)
	return folder, nil
}
