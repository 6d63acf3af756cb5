package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/refusal"
)

// uploadFlags describe a local file that is to be stored.
type uploadFlags struct{ as, summary, key string }

func addKeyFlag(cmd *cobra.Command, key *string) {
	cmd.Flags().StringVar(key, "idempotency-key", "", "a `word` that makes a repeat of this command change nothing")
}

func (f *uploadFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.as, "as", "", "store the file under this `name`; needed when it comes from a pipe")
	cmd.Flags().StringVarP(&f.summary, "message", "m", "", "`text` that says what this version changes")
}

// localFile is a file on this machine, under the name that it gets in the service.
type localFile struct {
	io.Closer
	name    string
	content *client.Content
}

// open takes a path, or "-" for standard input.
func (f *uploadFlags) open(ctx context.Context, path string) (local localFile, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return local, exitError{exitMisuse, err}
		}
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = misuse("%s is a folder; give a file", path)
	case (path == "-" || !info.Mode().IsRegular()) && f.as == "":
		err = misuse("a pipe has no name: give one with --as, such as --as vendors.csv")
	case path == "-" || !info.Mode().IsRegular():
		if file, err = spool(ctx, file); err == nil {
			info, err = file.Stat()
		}
	}
	if err != nil {
		file.Close()
		return local, err
	}
	return localFile{file, cmp.Or(f.as, filepath.Base(path)), &client.Content{Data: file, Size: info.Size(), Summary: f.summary, IdempotencyKey: f.key}}, nil
}

// spool saves a pipe in a file without a name, since an upload needs its size first and may read it twice.
func spool(ctx context.Context, pipe *os.File) (*os.File, error) {
	saved, err := os.CreateTemp("", "tablemount-")
	if err == nil {
		err = os.Remove(saved.Name())
	}
	if err == nil {
		err = copyUntilDone(ctx, saved, pipe)
	}
	return saved, err
}

// copyUntilDone gives up at an interrupt, which a blocked read of standard input would not notice.
func copyUntilDone(ctx context.Context, to io.Writer, from io.Reader) error {
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(to, from)
		copied <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-copied:
		return err
	}
}

// fileChange is what became of a file.
type fileChange string

const (
	fileCreated   fileChange = "created"
	fileWritten   fileChange = "new_version"
	fileUnchanged fileChange = "unchanged"
	// fileInPlace is a file that the service or S3 already had, so that nothing was to be sent.
	fileInPlace fileChange = "in_place"
)

// stored is a file after a local one was sent to it, or found to be there.
type stored struct {
	client.File
	Change       fileChange `json:"file_change"`
	TableChanges []string   `json:"table_changes"`
}

// store makes local the current version of target, or a new file when target is nil.
// It sends nothing when the two are alike in one of the accepted ways.
func (s *session) store(ctx context.Context, local localFile, kind client.Kind, target *client.File, accepted ...client.Likeness) (stored, error) {
	var erase func()
	local.content.Progress, erase = s.progress("Uploading")
	defer erase()
	if target == nil {
		file, err := s.Upload(ctx, kind, local.name, local.content)
		return stored{file, fileCreated, []string{}}, err
	}
	if len(accepted) > 0 && target.Kind != client.Object {
		if likeness, err := s.Compare(ctx, target.Reference, local.content); err != nil || slices.Contains(accepted, likeness) {
			return stored{*target, fileUnchanged, []string{}}, err
		}
	}
	written, err := s.Write(ctx, target.Reference, local.content)
	if hasCode(err, "idempotency_key_reused") && target.Kind == kind && target.Name == local.name {
		// The run that this one repeats may have created the file. If it did not, this is refused as well.
		file, err := s.Upload(ctx, kind, local.name, local.content)
		return stored{file, fileCreated, []string{}}, err
	}
	file := *target
	file.Version, file.Key, file.Size, file.ModifiedAt = written.Version, written.Key, local.content.Size, time.Now().UTC()
	return stored{file, fileWritten, written.TableChanges}, err
}

func hasCode(err error, code refusal.Code) bool {
	problem, ok := errors.AsType[*refusal.Problem](err)
	return ok && problem.Code == code
}

func (f stored) sentence() string {
	switch f.Change {
	case fileCreated:
		return fmt.Sprintf("Uploaded %s (%s) as %s.", f.Name, byteSize(f.Size), f.Reference)
	case fileWritten:
		return fmt.Sprintf("Wrote version %d of %s (%s).", f.Version, f.Name, byteSize(f.Size))
	case fileUnchanged:
		return fmt.Sprintf("%s is unchanged, at version %d.", f.Name, f.Version)
	}
	if f.Version == 0 {
		return fmt.Sprintf("%s is %s, and has no file yet.", f.Location, f.Reference)
	}
	return fmt.Sprintf("%s is %s, at version %d.", cmp.Or(f.Location, f.Name), f.Reference, f.Version)
}

// download saves a version at path, or with "-" prints it. A download that fails leaves what was at path.
func (s *session) download(ctx context.Context, file client.Reference, version int, path string) error {
	if path == "-" && isTerminal(s.out) {
		return misuse("a file's bytes are not printed to a terminal; give --output a path, or pipe them")
	}
	report, erase := s.progress("Downloading")
	defer erase()
	if path == "-" {
		return s.Download(ctx, s.out, file, version, report)
	}
	// A device or a pipe is written to, where a rename would replace it.
	partial, flags := filepath.Join(filepath.Dir(path), ".tablemount-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		partial, flags = path, os.O_WRONLY|os.O_TRUNC
	}
	out, err := os.OpenFile(partial, flags, 0o666)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	if err = errors.Join(s.Download(ctx, out, file, version, report), out.Close()); partial == path {
		return err
	}
	if err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	return os.Rename(partial, path)
}
