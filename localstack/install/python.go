package install

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const pythonVersion = "3.13.9"

// Python installs packages from PyPI into a Python of their own, and returns that Python. The requirements pin every one.
func (in Installer) Python(ctx context.Context, name string, requirements []byte) (string, error) {
	pins := sha256.Sum256(requirements)
	dir, err := in.once(ctx, fmt.Sprintf("%s-%x", name, pins[:4]), func(dir string) error {
		if err := in.condaCreate(ctx, dir, "python="+pythonVersion, "pip"); err != nil {
			return err
		}
		list := filepath.Join(dir, "requirements.txt")
		if err := os.WriteFile(list, requirements, 0o644); err != nil {
			return err
		}
		// -I keeps the user's own packages from counting as installed.
		pip := exec.CommandContext(ctx, filepath.Join(dir, "bin", "python"), "-I", "-m", "pip", "install", "--quiet",
			"--no-deps", "--no-compile", "--disable-pip-version-check", "--root-user-action=ignore", "--requirement", list)
		return Quietly(pip)
	})
	return filepath.Join(dir, "bin", "python"), err
}
