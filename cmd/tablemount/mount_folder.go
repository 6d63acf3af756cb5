package main

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

func inS3(word string) bool { return strings.HasPrefix(word, "s3://") }

// dropFolderFlags say which of a folder's files are its versions.
type dropFolderFlags struct{ match, orderBy string }

func (f *dropFolderFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.match, "match", "", "take the keys under an s3:// folder that match this `glob` as its versions")
	cmd.Flags().StringVar(&f.orderBy, "order-by", "", "`what` makes a folder's file the newest: modified or name")
	restrict(cmd, "order-by", "modified", "name")
}

func (f *dropFolderFlags) location(uri string) client.Location {
	return client.Location{URI: uri, Match: f.match, Folder: client.Folder{OrderBy: f.orderBy}}
}

// folderFlags say which of a folder's files a table reads.
type folderFlags struct {
	dropFolderFlags
	mode, readyMarker string
	all               bool
}

func (f *folderFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.dropFolderFlags.add(cmd)
	flags.Lookup("match").Usage = "follow the newest key under an s3:// folder that matches this `glob`; with --all, every file that does, and ** crosses folders"
	flags.BoolVar(&f.all, "all", false, "make one table of every file in a folder; short for --mode all")
	flags.StringVar(&f.mode, "mode", "", "`which` files of a folder the table reads: newest or all")
	flags.StringVar(&f.readyMarker, "ready-marker", "", "with --all, count files only once one of this `name`, such as _SUCCESS, stands beside or above them")
	restrict(cmd, "mode", string(client.Newest), string(client.All))
	cmd.MarkFlagsMutuallyExclusive("all", "mode")
}

func (f *folderFlags) location(uri string) client.Location {
	at := f.dropFolderFlags.location(uri)
	if at.Mode, at.ReadyMarker = client.Mode(f.mode), f.readyMarker; f.all {
		at.Mode = client.All
	}
	return at
}

// mountFolder makes an uploaded folder have what a local one has, and registers it.
func (m *mountCommand) mountFolder(ctx context.Context, s *session, directory string) error {
	if m.folder.location("").Mode != client.All {
		return misuse("%s is a folder; give a file, or --all to make one table of its files", directory)
	}
	for _, flag := range []string{"order-by", "ready-marker", "message", "idempotency-key", "all-sheets", "version", "if-version"} {
		if m.choices.flags.Changed(flag) {
			return misuse("--%s is not for a local folder", flag)
		}
	}
	source, err := m.openFolder(ctx, s, directory)
	if err != nil {
		return err
	}
	earlier, err := m.earlierTable(ctx, s, source)
	if err != nil {
		return err
	}
	target := source.folderFor(earlier)
	local, err := m.chooseParts(ctx, s, directory, source, target, earlier)
	if err != nil {
		return err
	}
	request, err := m.request(ctx, s, earlier, true)
	if err == nil {
		err = m.requireRoom(ctx, s, source, earlier, request.Connection)
	}
	if err != nil {
		return err
	}
	folder, err := s.sendFolder(ctx, source, target, local)
	if err != nil {
		return err
	}
	return m.finish(ctx, s, folder, earlier, request)
}

// chooseParts returns the local files to send: those of --match, or else of the pattern that the stored folder was sent with.
func (m *mountCommand) chooseParts(ctx context.Context, s *session, directory string, source mountSource, target *client.File, earlier *client.Table) (local client.LocalFolder, err error) {
	var sent client.SentListing
	local.OnMissing = m.removesMissing
	if target != nil {
		if sent, err = s.SentParts(ctx, target.Reference, client.Page{PerPage: record.MaxPerPage}); err != nil {
			return local, err
		}
	}
	if local.Match = cmp.Or(m.folder.match, files.EveryKey); m.folder.match == "" && !m.reset && cmp.Or(sent.Match, files.EveryKey) != files.EveryKey {
		local.Match = sent.Match
		s.remark("Keeping the folder's earlier --match %q", local.Match)
	}
	if local.Parts, err = localParts(s, directory, local.Match); err != nil {
		return local, err
	}
	// Many directories are called data or out. A table that the command does not name is changed only if this is plainly its folder.
	if name, _ := source.tableName(m.name); earlier == nil || earlier.Name() == name {
		return local, nil
	}
	shared := slices.ContainsFunc(local.Parts, func(p client.LocalPart) bool {
		return slices.ContainsFunc(sent.Parts, func(there client.SentPart) bool { return there.Key == p.Key })
	})
	if len(source.files) > 1 || !shared {
		return local, misuse("%s may be over another folder called %s. Give --name %s to change its files, or a new --name for a table of its own",
			earlier.QueryTable, source.folder, earlier.Name())
	}
	return local, nil
}

// removesMissing never guesses: a colleague's folder may have only the days that are theirs, and a removed file cannot be had back.
func (m *mountCommand) removesMissing(keys []string) (bool, error) {
	const mostNamed = 5
	if m.missing != "" {
		return m.missing == "remove", nil
	}
	named := strings.Join(keys[:min(len(keys), mostNamed)], ", ")
	if len(keys) > mostNamed {
		named += ", …"
	}
	return false, misuse("this folder lacks %s sent before: %s. Nothing was changed. Give --missing keep to add to what the table has, or --missing remove to make it match this folder",
		counted(len(keys), "file"), named)
}

// localParts follows no link to a folder, and passes over what the service would ignore.
func localParts(s *session, directory, glob string) (parts []client.LocalPart, err error) {
	if !doublestar.ValidatePattern(glob) {
		return nil, misuse("--match %q is not a valid pattern; it takes *, **, ? and [a-z]", glob)
	}
	err = filepath.WalkDir(directory+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		key, _ := filepath.Rel(directory, path) // it is below it
		switch key = filepath.ToSlash(key); {
		case err != nil || key == ".":
			return err
		case files.Hidden(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case files.Hidden(entry.Name()) || entry.IsDir():
			return nil
		}
		switch info, err := os.Stat(path); {
		case err == nil && info.IsDir():
			s.remark("%s is a link to a folder, which is not followed.", key)
		case !files.Matches(glob, key):
		case err != nil:
			return fmt.Errorf("%w. If it is a broken link, remove it, or leave it out with --match", err)
		case info.Mode().IsRegular():
			parts = append(parts, client.LocalPart{Key: key, Size: info.Size(), Open: func() (client.ReaderAtCloser, error) { return os.Open(path) }})
			return files.CheckPartKey(key)
		}
		return nil
	})
	switch limit := config.Default().Limits.Parts; {
	case err != nil:
		return nil, exitError{exitMisuse, err}
	case len(parts) == 0 && glob == files.EveryKey:
		return nil, misuse("%s has no file whose name does not start with . or _", directory)
	case len(parts) == 0: // or a mistyped glob would empty the table
		return nil, misuse("no file in %s matches %q", directory, glob)
	case len(parts) > limit:
		return nil, refusal.ProblemOf(files.TooManyParts(limit))
	}
	return parts, nil
}

// locationInS3 completes the flags with the pattern and the marker of the folder of parts that this mount is a repeat of.
func (m *mountCommand) locationInS3(ctx context.Context, s *session, me client.Caller, uri string) (client.Location, error) {
	at := m.folder.location(uri)
	if at.Mode != client.All || m.reset {
		return at, nil
	}
	found, _, err := client.Collect(0, func(page client.Page) ([]client.File, int, error) {
		listing, err := s.Files(ctx, client.Object, uri, page)
		return listing.Files, listing.Total, err
	})
	if err != nil {
		return at, err
	}
	source := mountSource{me: me}
	source.files, err = s.withTables(ctx, keep(found, func(f client.File) bool {
		return onTeam(me, f) && f.Mode == client.All && f.Location == strings.TrimSuffix(uri, "/")+"/"+f.Match
	}))
	if err != nil || len(source.files) == 0 {
		return at, err
	}
	earlier, err := m.earlierTable(ctx, s, source)
	name, _ := source.tableName(m.name)
	switch {
	case err != nil && at.Match != "": // several tables may be over other patterns
		return at, nil
	case earlier == nil:
		return at, err
	}
	i := slices.IndexFunc(source.files, func(f fileWithTables) bool { return f.Reference == earlier.File.Reference })
	// Another pattern makes another table, unless it takes this one's name.
	if i < 0 || (at.Match != "" && at.Match != source.files[i].Match && earlier.Name() != name) {
		return at, nil
	}
	kept := at
	kept.Match, kept.ReadyMarker = cmp.Or(at.Match, source.files[i].Match), cmp.Or(at.ReadyMarker, source.files[i].ReadyMarker)
	if reading := kept.Match; kept != at {
		if kept.ReadyMarker != "" {
			reading += " with the marker " + kept.ReadyMarker
		}
		s.remark("Reading %s, as before. --reset forgets that.", reading)
	}
	return kept, nil
}

func (m *mountCommand) openFolder(ctx context.Context, s *session, directory string) (source mountSource, err error) {
	if directory, err = filepath.Abs(directory); err != nil {
		return source, err
	}
	source.folder = cmp.Or(m.upload.as, filepath.Base(directory))
	if source.me, err = s.Me(ctx); err == nil {
		source.files, err = m.namesakes(ctx, s, source)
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

func (s *session) sendFolder(ctx context.Context, source mountSource, target *client.File, local client.LocalFolder) (folder stored, err error) {
	if folder.Change = fileWritten; target != nil {
		folder.File = *target
	} else if folder.File, err = s.AddFolder(ctx, source.folder); err != nil {
		return folder, err
	}
	progress, erase := s.progress("Uploading")
	sent, err := s.SendFolder(ctx, folder.Reference, local, progress)
	if erase(); ctx.Err() != nil {
		s.remark("No table sees half of an upload. Run the same command to go on from here.")
	}
	if err != nil {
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
	s.remark("Sent %s of %d and removed %d; %s (%s) is on version %d.", counted(sent.Sent, "file"), len(local.Parts), sent.Removed, folder.Name, folder.Reference, sent.Version)
	return folder, nil
}
