//go:build upgrade

package upgrade_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/localstack"
)

// stack is a local stack of its own, which one program starts and the other takes over.
type stack struct {
	localstack.Env
	released, current string
	// folder is where commands run.
	folder string
}

func startReleased(t *testing.T) *stack {
	s := &stack{released: program(t, "RELEASED_BINARY"), current: program(t, "CURRENT_BINARY"), folder: t.TempDir()}
	for _, setting := range os.Environ() { // which could name another service
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "TABLEMOUNT_") && name != "TABLEMOUNT_CACHE" {
			t.Setenv(name, "")
		}
	}
	home, err := os.MkdirTemp("/tmp", "tablemount-upgrade") // PostgreSQL's user could not enter the test's own folder
	require.NoError(t, err)
	require.NoError(t, os.Chmod(home, 0o755))
	t.Setenv("TABLEMOUNT_HOME", home)
	t.Cleanup(func() {
		require.NoError(t, exec.Command(s.current, "local", "down").Run())
		if t.Failed() {
			t.Log("The stack's logs and data are in", home)
		} else {
			assert.NoError(t, os.RemoveAll(home))
		}
	})
	s.up(t, s.released)
	return s
}

func program(t *testing.T, variable string) string {
	require.FileExists(t, os.Getenv(variable), "make test-upgrade sets %s", variable)
	return os.Getenv(variable)
}

func (s *stack) up(t *testing.T, program string) {
	output, err := exec.Command(program, "local", "up").CombinedOutput()
	require.NoError(t, err, "%s", output)
	s.Env, err = localstack.Running(t.Context())
	require.NoError(t, err)
}

// try runs a program, and returns its standard output and its exit code.
func (s *stack) try(t require.TestingT, program string, args ...string) (stdout, stderr string, code int) {
	var out, remarks bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.folder, &out, &remarks
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(t, err)
	}
	return out.String(), remarks.String(), cmd.ProcessState.ExitCode()
}

// exits runs the released CLI, and returns its standard output.
func (s *stack) exits(t require.TestingT, want int, args ...string) string {
	stdout, stderr, code := s.try(t, s.released, args...)
	require.Equal(t, want, code, "%q\n%s%s", args, stdout, stderr)
	return stdout
}

func (s *stack) run(t require.TestingT, args ...string) string { return s.exits(t, 0, args...) }

func decode[T any](t require.TestingT, text string) (value T) {
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

// file writes a local file, and returns its name.
func (s *stack) file(t *testing.T, name, content string) string {
	require.NoError(t, os.WriteFile(filepath.Join(s.folder, name), []byte(content), 0o600))
	return name
}

// deliver writes to the drop bucket as a sender would, and returns the object's address.
func (s *stack) deliver(t *testing.T, key, content string) string {
	_, err := s.S3Client().PutObject(t.Context(), &s3.PutObjectInput{Bucket: &s.DropBucket, Key: &key, Body: strings.NewReader(content)})
	require.NoError(t, err)
	return "s3://" + s.DropBucket + "/" + key
}

// awaitRows waits until a table has those rows, given as CSV without a header and with spaces between the lines.
func (s *stack) awaitRows(t *testing.T, table, want string) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		lines := strings.Split(strings.TrimSpace(s.run(t, "query", "--csv", "SELECT * FROM "+table+" ORDER BY 1")), "\n")
		assert.Equal(t, want, strings.ReplaceAll(strings.Join(lines[1:], " "), "\r", ""))
	}, time.Minute, 300*time.Millisecond, table)
}
