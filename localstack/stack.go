// Package localstack installs and runs PostgreSQL, an S3 server, Trino and the
// service on loopback, without Docker. docs/local-stack.md is its manual.
package localstack

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/tablemount/tablemount/localstack/install"
)

// lockName is the file that commands lock. It also marks a folder as a stack's.
const lockName = "stack.lock"

// Stack is one local stack, running or not.
type Stack struct {
	// Home is the absolute path of the folder with its data, configuration and logs.
	Home string
	// Cache is the absolute path of the folder with the programs. Stacks can share one.
	Cache string
	// Variant is empty for the usual stack.
	Variant Variant
	// Progress receives lines for a person to read. Nil discards them.
	Progress io.Writer
}

// Default returns the stack that TABLEMOUNT_HOME, TABLEMOUNT_CACHE and TABLEMOUNT_STACK name, or the user's own.
func Default() (Stack, error) {
	home, err := usualHome()
	if err != nil {
		return Stack{}, err
	}
	variant := Variant(os.Getenv(VariantVariable))
	if home, err = variant.home(home); err != nil {
		return Stack{}, err
	}
	installer, err := install.Default(io.Discard)
	return Stack{Home: home, Cache: installer.Cache, Variant: variant}, err
}

func usualHome() (string, error) {
	if dir := os.Getenv("TABLEMOUNT_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := stateFolder()
	if err != nil {
		return "", fmt.Errorf("%w; set TABLEMOUNT_HOME to a folder", err)
	}
	return filepath.Abs(filepath.Join(dir, "tablemount"))
}

// Root's lies outside its home, which PostgreSQL's unprivileged user cannot enter.
func stateFolder() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/lib", nil
	}
	if dir := os.Getenv("XDG_STATE_HOME"); dir != "" {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

func (s Stack) path(elements ...string) string {
	return filepath.Join(append([]string{s.Home}, elements...)...)
}

func (s Stack) progress() io.Writer { return cmp.Or(s.Progress, io.Discard) }

func (s Stack) say(format string, args ...any) { fmt.Fprintf(s.progress(), format+"\n", args...) }

// exists reports whether `up` has ever run here.
func (s Stack) exists() bool { return s.has(lockName) }

func (s Stack) has(elements ...string) bool {
	_, err := os.Stat(s.path(elements...))
	return !os.IsNotExist(err)
}

// claimHome makes the stack's folders. It refuses a folder with other things in it,
// because starting overwrites and deletes files there.
func (s Stack) claimHome() error {
	// PostgreSQL's user must pass through Home, but has no business in the rest.
	if err := os.MkdirAll(s.Home, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(s.Home)
	if err != nil {
		return err
	}
	if len(entries) > 0 && !s.exists() {
		return fmt.Errorf("%s holds files that are not a local stack's", s.Home)
	}
	err = os.WriteFile(s.path(lockName), nil, 0o600)
	for _, name := range []string{"run", "logs", "bin", "s3"} {
		err = cmp.Or(err, os.MkdirAll(s.path(name), 0o700))
	}
	return err
}

// The ways to hold the stack's lock: alone to change the stack, or shared to look at it.
var (
	toChange = (*flock.Flock).TryLock
	toLook   = (*flock.Flock).TryRLock
)

// lock waits for any other command that is changing the stack.
func (s Stack) lock(ctx context.Context, try func(*flock.Flock) (bool, error)) (io.Closer, error) {
	lock := flock.New(s.path(lockName))
	for attempt := 0; ; attempt++ {
		held, err := try(lock)
		if err != nil {
			return nil, fmt.Errorf("lock the stack: %w", err)
		}
		if held {
			return lock, nil
		}
		if attempt == 10 {
			s.say("Waiting for another `tablemount local` command to finish")
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

// pause waits between two attempts.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(100 * time.Millisecond):
		return nil
	}
}
