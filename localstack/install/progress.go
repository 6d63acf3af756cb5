package install

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// Together runs steps side by side. The first to fail stops the others.
func Together(ctx context.Context, steps ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, step := range steps {
		group.Go(func() error { return step(ctx) })
	}
	return group.Wait()
}

// Into makes a step of one of an Installer's methods.
func Into[T any](result *T, install func(context.Context) (T, error)) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		*result, err = install(ctx)
		return err
	}
}

// Showing says when a part's work begins and when it has succeeded. A line each minute keeps the silence between from being taken for a hang.
func (in Installer) Showing(part, doing string, work func() error) error {
	in.say("%s: %s", part, doing)
	done := make(chan error, 1)
	go func() { done <- work() }()
	for began := time.Now(); ; {
		select {
		case err := <-done:
			if err == nil {
				in.say("%s: done (%.0f s)", part, time.Since(began).Seconds())
			}
			return err
		case <-time.After(time.Minute):
			in.say("%s: still %s (%.0f min)", part, doing, time.Since(began).Minutes())
		}
	}
}

var saying sync.Mutex

func (in Installer) say(format string, args ...any) {
	saying.Lock()
	defer saying.Unlock()
	fmt.Fprintf(in.Progress, format+"\n", args...)
}

// Quietly runs a command, and shows the end of its output only in its error.
func Quietly(cmd *exec.Cmd) error {
	const shownLines = 40
	cmd.WaitDelay = time.Second // the children of a cancelled compiler hold its output open
	output, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, strings.Join(lines[max(0, len(lines)-shownLines):], "\n"))
}
