package install

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
)

const micromambaVersion = "2.3.3-0"

// MicromambaRelease is where micromamba's makers publish the pinned version.
const MicromambaRelease = "https://github.com/mamba-org/micromamba-releases/releases/download/" + micromambaVersion

// condaPlatforms maps Go's name for a platform to conda's.
var condaPlatforms = map[string]string{
	"linux/amd64":  "linux-64",
	"linux/arm64":  "linux-aarch64",
	"darwin/amd64": "osx-64",
	"darwin/arm64": "osx-arm64",
}

// Tool installs one version of a conda-forge package, and returns the path of a program in it.
func (in Installer) Tool(ctx context.Context, pkg, version, program string) (string, error) {
	dir, err := in.condaEnv(ctx, pkg+"-"+version, pkg+"="+version)
	return filepath.Join(dir, "bin", program), err
}

// condaEnv returns the named environment, creating it from conda-forge if need be.
func (in Installer) condaEnv(ctx context.Context, name string, packages ...string) (string, error) {
	return in.once(ctx, name, func(dir string) error { return in.condaCreate(ctx, dir, packages...) })
}

// condaTurn keeps two runs of conda from unpacking the same package at once. Each downloads its own side by side.
var condaTurn sync.Mutex

func (in Installer) condaCreate(ctx context.Context, dir string, packages ...string) error {
	conda, env, err := in.conda(ctx)
	if err != nil {
		return err
	}
	args := append([]string{"create", "--yes", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}, packages...)
	cmd := exec.CommandContext(ctx, conda, args...)
	cmd.Env = append(os.Environ(), env...)
	condaTurn.Lock()
	defer condaTurn.Unlock()
	return Quietly(cmd)
}

// conda returns a package manager, and the variables to run it with.
func (in Installer) conda(ctx context.Context) (path string, env []string, err error) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil, nil
		}
	}
	dir, err := in.once(ctx, "micromamba-"+micromambaVersion, func(dir string) error { return in.fetchMicromamba(ctx, dir) })
	if err != nil {
		return "", nil, fmt.Errorf("%w; install micromamba, mamba or conda, put it on PATH and try again", err)
	}
	return filepath.Join(dir, "micromamba"), []string{"MAMBA_ROOT_PREFIX=" + filepath.Join(in.Cache, "mamba")}, nil
}

// fetchMicromamba downloads the program and checks it against the digest published beside it.
func (in Installer) fetchMicromamba(ctx context.Context, dir string) error {
	platform, ok := condaPlatforms[runtime.GOOS+"/"+runtime.GOARCH]
	if !ok {
		return fmt.Errorf("no download for %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	url := strings.TrimSuffix(in.MicromambaURL, "/") + "/micromamba-" + platform
	published, err := download(ctx, url+".sha256")
	if err != nil {
		return err
	}
	program, err := download(ctx, url)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(program)
	if fields := strings.Fields(string(published)); len(fields) == 0 || !strings.EqualFold(fields[0], hex.EncodeToString(digest[:])) {
		return errors.New("the download does not match its published SHA-256")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "micromamba"), program, 0o755)
}

func download(ctx context.Context, url string) ([]byte, error) {
	const maxBytes = 128 << 20 // Several times micromamba's size; a cut download fails its digest.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxBytes))
}
