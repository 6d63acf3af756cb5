package cli_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/test/bench/vendorfile"
	"github.com/tablemount/tablemount/test/harness"
)

func vendorCSV(t *testing.T, megabytes int) string {
	var text strings.Builder
	require.NoError(t, vendorfile.CSV.Write(&text, megabytes*vendorfile.CSVRowsPerMB))
	return text.String()
}

func TestEveryWayOfSendingKeepsTheBytesAndKnowsThemAgain(t *testing.T) {
	t.Parallel()
	d := deploy(t, func(d *harness.Deployment) { d.Config.Limits.BodyBytes, d.Config.Limits.SinglePutBytes = 1000, 6<<20 })
	sh := d.Analyst.Shell()
	for _, way := range []struct {
		name, content string
		presigned     int
	}{
		{"empty.csv", "", 0},
		{"through the API.csv", stores, 0},
		{"after a 413.csv", vendorCSV(t, 1), 1},
		{"one put.csv", vendorCSV(t, 5), 1},
		{"in parts + 100%.csv", vendorCSV(t, 13), 1},
	} {
		before := len(d.Stored("SELECT id FROM uploads"))
		assert.Equal(t, "created", push(sh, sh.Write(way.name, way.content)).FileChange, way.name)
		assert.Equal(t, "unchanged", push(sh, way.name).FileChange, way.name)
		assert.Len(t, d.Stored("SELECT id FROM uploads"), before+way.presigned, way.name)

		digest := fmt.Sprintf("%x", sha256.Sum256([]byte(way.content)))
		assert.Equal(t, digest, harness.Printed[[]client.Version](sh, done, "files", "versions", way.name)[0].SHA256, way.name)
		sh.Run("files", "get", way.name, "-o", "back").Exits(done)
		assert.True(t, way.content == sh.Read("back"), way.name)
	}
	assert.Len(t, d.Stored("SELECT id FROM uploads WHERE multipart_id <> ''"), 1)
	assert.Equal(t, 2, push(sh, sh.Write("one put.csv", strings.ToUpper(vendorCSV(t, 5)))).Version)
}

func TestSamenessIsDecidedByTheBytesWhoeverWroteThem(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	sh, file := d.Analyst.Shell(), d.Analyst.Upload("a.csv", stores)
	sameSize := strings.ToUpper(stores)
	d.PutObject(d.Bucket, file.VersionKey("plain"), sameSize).Deliver()

	assert.Equal(t, "unchanged", push(sh, sh.Write("a.csv", sameSize)).FileChange, "a version without a hash")
	assert.Equal(t, 3, push(sh, sh.Write("a.csv", stores)).Version, "the same as an earlier version, but not as the current one")
	assert.Equal(t, 4, push(sh, "a.csv", "--force").Version)
	assert.Equal(t, 5, harness.Printed[pushed](sh, done, "files", "restore", "a.csv", "2").Version)

	sh.Stdin = sameSize
	assert.Equal(t, "unchanged", push(sh, "-", "--as", "a.csv").FileChange, "from a pipe")
}

func TestADownloadNeverCostsTheFileThatWasThere(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	sh := d.Analyst.Shell()
	d.Analyst.Upload("a.csv", stores)
	sh.Write("a.csv", "mine")
	sh.Run("files", "get", "a.csv").Exits(misuse)
	sh.Run("files", "get", "a.csv", "--version", "9", "-o", "a.csv").Exits(notFound)
	assert.Equal(t, "mine", sh.Read("a.csv"))
	left, err := os.ReadDir(sh.Dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
}

// onTerminal runs a command with both its outputs on a terminal, and returns what that showed.
func onTerminal(t *testing.T, sh harness.Shell, args ...string) string {
	cmd := sh.With("TERM=xterm").Command(args...)
	cmd.Stdin = nil
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 100})
	require.NoError(t, err)
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // Linux ends a terminal's output with an error
	require.NoError(t, cmd.Wait(), "%s", shown)
	return string(shown)
}

func TestOnlyATerminalGetsAProgressBar(t *testing.T) {
	t.Parallel()
	sh := deploy(t).Analyst.Shell()
	file := sh.Write("a.csv", vendorCSV(t, 5))
	assert.Regexp(t, `Uploading \[=+\] 100%.*\r\x1b\[KUploaded a.csv`, onTerminal(t, sh, "push", file))
	assert.Regexp(t, `Downloading \[=+\] 100%`, onTerminal(t, sh, "files", "get", file, "-o", "back"))

	assert.Empty(t, sh.Run("push", file, "--force").Exits(done).Stderr)
	assert.Empty(t, sh.Run("files", "get", file, "-o", "back").Exits(done).Stderr)
}

func TestACommandThatIsRepeatedWithItsKeyStoresNothingMore(t *testing.T) {
	t.Parallel()
	d := deploy(t, func(d *harness.Deployment) { d.Config.Limits.BodyBytes = 1000 })
	sh := d.Analyst.Shell()
	for name, content := range map[string]string{"direct.csv": stores, "presigned.csv": vendorCSV(t, 1)} {
		sh.Write(name, content)
		for i, change := range []string{"created", "new_version"} {
			for range 2 {
				pushed := push(sh, name, "--force", "--idempotency-key", name+change)
				assert.Equal(t, change, pushed.FileChange, name)
				assert.Equal(t, i+1, pushed.Version, name)
			}
		}
		for range 2 {
			sh.Run("files", "restore", name, "1", "--idempotency-key", name).Exits(done)
		}
		assert.Len(t, harness.Printed[[]client.Version](sh, done, "files", "versions", name), 3, name)
	}

	file := d.Analyst.Upload("half deleted.csv", stores)
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "UPDATE files SET deleted = true WHERE id = '"+file.ID+"'"))
	sh.Run("files", "delete", file.Reference).Exits(done)
	assert.NotContains(t, d.Keys(d.Bucket), file.Key)
}
