package install

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Tests that set PATH cannot run in parallel.

// program stands in for micromamba: it chatters, and notes in the prefix how it was called.
const program = "#!/bin/sh\necho Linking\n/bin/mkdir -p \"$4\"\necho \"$*\" >\"$4/called\"\n"

func digestOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// release serves a program and its digest, with no conda on PATH. An empty file is missing.
func release(t *testing.T, binary, digest string) (Installer, *httptest.Server) {
	t.Helper()
	t.Setenv("PATH", t.TempDir())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := binary
		if strings.HasSuffix(r.URL.Path, ".sha256") {
			body = digest
		}
		if body == "" || !strings.HasPrefix(r.URL.Path, "/micromamba-") {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return Installer{Cache: t.TempDir(), Progress: io.Discard, MicromambaURL: server.URL}, server
}

func TestMicromambaIsFetchedOnceAndUsed(t *testing.T) {
	for _, digest := range []string{digestOf(program), strings.ToUpper(digestOf(program)) + "  micromamba\n"} {
		in, server := release(t, program, digest)
		var progress strings.Builder
		in.Progress = &progress

		dir, err := in.condaEnv(t.Context(), "first", "postgresql=1.2")
		require.NoError(t, err)
		assert.Regexp(t, `^first: installing\nmicromamba-\S+: installing\nmicromamba-\S+: done \(\d+ s\)\nfirst: done \(\d+ s\)\n$`, progress.String())
		called, err := os.ReadFile(filepath.Join(dir, "called"))
		require.NoError(t, err)
		assert.Equal(t, "create --yes --prefix "+dir+" --override-channels --channel conda-forge postgresql=1.2\n", string(called))

		server.Close()
		_, err = in.condaEnv(t.Context(), "second", "openjdk=3")
		require.NoError(t, err)
	}
}

func TestABadDownloadIsNeverKeptAndOneLineSaysWhatToInstall(t *testing.T) {
	for name, bad := range map[string]struct {
		binary, digest, cause string
		offline               bool
	}{
		"cut short":    {binary: program[:12], digest: digestOf(program), cause: "does not match"},
		"blank digest": {binary: program, digest: "\n", cause: "does not match"},
		"no digest":    {binary: program, cause: "404"},
		"no program":   {digest: digestOf(program), cause: "404"},
		"no server":    {offline: true, cause: "connection refused"},
	} {
		t.Run(name, func(t *testing.T) {
			in, server := release(t, bad.binary, bad.digest)
			if bad.offline {
				server.Close()
			}
			_, err := in.Postgres(t.Context())
			require.ErrorContains(t, err, bad.cause)
			require.ErrorContains(t, err, "install micromamba, mamba or conda")
			assert.NotContains(t, err.Error(), "\n")
			assert.NoDirExists(t, filepath.Join(in.Cache, "micromamba-"+micromambaVersion))
		})
	}
}

func TestTheLightestCondaOnPathIsPreferred(t *testing.T) {
	in, _ := release(t, "", "")
	for _, name := range []string{"conda", "mamba", "micromamba"} {
		path := filepath.Join(os.Getenv("PATH"), name)
		require.NoError(t, os.WriteFile(path, []byte(program), 0o755))
		found, _, err := in.conda(t.Context())
		require.NoError(t, err)
		assert.Equal(t, path, found)
	}
}

func TestAnInterruptedInstallIsRedoneFromNothingAndOnlyOnce(t *testing.T) {
	t.Parallel()
	in := Installer{Cache: t.TempDir(), Progress: io.Discard}
	_, err := in.once(t.Context(), "tool", func(dir string) error {
		return errors.Join(os.MkdirAll(filepath.Join(dir, "half"), 0o755), errors.New("interrupted"))
	})
	require.ErrorContains(t, err, "interrupted")

	var fills atomic.Int32
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			_, err := in.once(t.Context(), "tool", func(dir string) error { fills.Add(1); return os.Mkdir(dir, 0o755) })
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	assert.EqualValues(t, 1, fills.Load())
	assert.NoDirExists(t, filepath.Join(in.Cache, "tool", "half"))
}

func TestAnInstallSaysThatItWaitsForAnother(t *testing.T) {
	t.Parallel()
	heard, progress := io.Pipe()
	first := Installer{Cache: t.TempDir(), Progress: io.Discard}
	var second sync.WaitGroup
	_, err := first.once(t.Context(), "tool", func(dir string) error {
		second.Go(func() {
			_, err := Installer{Cache: first.Cache, Progress: progress}.once(t.Context(), "tool", nil)
			assert.NoError(t, err)
		})
		line, err := bufio.NewReader(heard).ReadString('\n')
		assert.Contains(t, line, "tool: waiting")
		return errors.Join(err, os.Mkdir(dir, 0o755))
	})
	require.NoError(t, err)
	second.Wait()
}

func TestAFolderOfTheSameNameIsNotOverwritten(t *testing.T) {
	t.Parallel()
	in := Installer{Cache: t.TempDir(), Progress: io.Discard}
	theirs := filepath.Join(in.Cache, "tool", "src")
	require.NoError(t, os.MkdirAll(theirs, 0o755))
	for range 2 {
		_, err := in.once(t.Context(), "tool", func(string) error { return nil })
		require.ErrorContains(t, err, "not made by tablemount")
	}
	assert.DirExists(t, theirs)
}

func TestAFailedPartStopsTheOthersAndShowsTheEndOfItsOutput(t *testing.T) {
	t.Parallel()
	in := Installer{Cache: t.TempDir(), Progress: io.Discard}
	begun := filepath.Join(in.Cache, "begun")
	part := func(name, script string) func(context.Context) error {
		return func(ctx context.Context) error {
			_, err := in.once(ctx, name, func(string) error { return Quietly(exec.CommandContext(ctx, "sh", "-c", script, "sh", begun)) })
			return err
		}
	}
	// The first can only fail once the second has begun, and the second only ends when it is stopped.
	err := Together(t.Context(),
		part("broken", `until [ -e "$1" ]; do sleep 0.01; done; echo early; seq 100; echo no such package >&2; exit 3`),
		part("slow", `touch "$1"; exec sleep 3600`))
	require.ErrorContains(t, err, "install broken: sh: exit status 3")
	assert.ErrorContains(t, err, "100\nno such package")
	assert.NotContains(t, err.Error(), "early")
	assert.NoFileExists(t, filepath.Join(in.Cache, "slow", ".installed"))
}
