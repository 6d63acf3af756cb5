// Package install puts pinned copies of the local stack's programs in a cache.
package install

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// The pinned versions. Each names a cache folder, so changing one installs afresh.
const (
	postgresVersion  = "18.6"
	trinoVersion     = "434"
	javaVersion      = "17.0.18"
	versitygwVersion = "v1.8.0"
	goVersion        = "1.26.3"
)

// Installer fills one cache folder with what it lacks. Its methods are safe to run concurrently.
type Installer struct {
	Cache    string
	Progress io.Writer
	// MicromambaURL is the folder of the release to fetch when no conda is on PATH.
	MicromambaURL string
}

// Default returns the installer of the cache that TABLEMOUNT_CACHE names, or of the user's own.
func Default(progress io.Writer) (Installer, error) {
	cache, err := defaultCache()
	if err == nil {
		cache, err = filepath.Abs(cache)
	}
	return In(cache, progress), err
}

// In returns the installer of a cache.
func In(cache string, progress io.Writer) Installer {
	return Installer{Cache: cache, Progress: progress, MicromambaURL: cmp.Or(os.Getenv("TABLEMOUNT_MICROMAMBA_URL"), MicromambaRelease)}
}

// Root's cache lies outside its home, which PostgreSQL's unprivileged user cannot enter.
func defaultCache() (string, error) {
	if dir := os.Getenv("TABLEMOUNT_CACHE"); dir != "" {
		return dir, nil
	}
	if os.Geteuid() == 0 {
		return "/var/cache/tablemount", nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set TABLEMOUNT_CACHE to a folder", err)
	}
	return filepath.Join(dir, "tablemount"), nil
}

// Postgres installs PostgreSQL, and returns the folder of its programs.
func (in Installer) Postgres(ctx context.Context) (string, error) {
	dir, err := in.condaEnv(ctx, "postgresql-"+postgresVersion, "postgresql="+postgresVersion)
	return filepath.Join(dir, "bin"), err
}

// Versitygw installs the S3 server, and returns its path.
func (in Installer) Versitygw(ctx context.Context) (string, error) {
	dir, err := in.once(ctx, "versitygw-"+versitygwVersion, func(dir string) error { return in.buildVersitygw(ctx, dir) })
	return filepath.Join(dir, "versitygw"), err
}

// once fills the named cache folder unless an earlier run finished doing so.
// A conda environment cannot be moved, so a marker stands in for an atomic rename.
func (in Installer) once(ctx context.Context, name string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(in.Cache, name)
	marker := filepath.Join(dir, ".installed")
	if exists(marker) {
		return dir, nil
	}
	lock := flock.New(dir + ".lock")
	if exists(dir) && !exists(lock.Path()) {
		return "", fmt.Errorf("%s was not made by tablemount; move it, or set TABLEMOUNT_CACHE to another folder", dir)
	}
	err := os.MkdirAll(in.Cache, 0o755)
	var held bool
	if err == nil {
		held, err = lock.TryLock()
	}
	if err == nil && !held {
		in.say("%s: waiting for another command that is installing it", name)
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
	}
	if err != nil {
		return "", fmt.Errorf("lock the cache: %w; TABLEMOUNT_CACHE must be a folder you can write", err)
	}
	defer lock.Close()
	if exists(marker) {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := in.Showing(name, "installing", func() error { return fill(dir) }); err != nil {
		return "", fmt.Errorf("install %s: %w", name, err)
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// buildVersitygw compiles the S3 server, which conda-forge does not carry.
// Go verifies the source against its checksum database.
func (in Installer) buildVersitygw(ctx context.Context, dir string) error {
	env := append(os.Environ(), "GOBIN="+dir, "GOWORK=off", "GOFLAGS=", "GOOS=", "GOARCH=")
	compiler, err := exec.LookPath("go")
	if err != nil {
		toolchain, err := in.condaEnv(ctx, "go-"+goVersion, "go-nocgo="+goVersion)
		if err != nil {
			return err
		}
		compiler = filepath.Join(toolchain, "bin", "go")
		env = append(env, "CGO_ENABLED=0", "GOROOT=")
	}
	cmd := exec.CommandContext(ctx, compiler, "install", "github.com/versity/versitygw/cmd/versitygw@"+versitygwVersion)
	cmd.Dir, cmd.Env = in.Cache, env
	return Quietly(cmd)
}
