package install

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// conda-forge has no Trino after 434, so the recent one comes from Maven Central.
const (
	recentTrinoVersion = "476"
	recentTrinoSHA256  = "cfd5accde17e8ebd251eeeb78aed1f490e77bb3a164d95a0f454bf8a7c1cbd3f"
	recentJavaVersion  = "24.0.2"
	mavenVersion       = "3.9.9"
)

// Trino says where a Trino server is.
type Trino struct {
	Java string
	// Home holds Trino's lib and plugin folders.
	Home string
}

// Trino installs the Trino that conda-forge carries.
func (in Installer) Trino(ctx context.Context) (Trino, error) {
	dir, err := in.condaEnv(ctx, "trino-"+trinoVersion+"-java-"+javaVersion, "trino-server="+trinoVersion, "openjdk="+javaVersion)
	return Trino{Java: filepath.Join(javaHome(dir), "bin", "java"), Home: filepath.Join(dir, "opt", "trino-server")}, err
}

// RecentTrino installs Trino 476 and the Java that it needs.
func (in Installer) RecentTrino(ctx context.Context) (Trino, error) {
	java, err := in.condaEnv(ctx, "java-"+recentJavaVersion, "openjdk="+recentJavaVersion)
	if err != nil {
		return Trino{}, err
	}
	home, err := in.once(ctx, "trino-"+recentTrinoVersion, func(dir string) error { return in.fetchTrino(ctx, dir) })
	return Trino{Java: filepath.Join(javaHome(java), "bin", "java"), Home: home}, err
}

func javaHome(condaEnv string) string { return filepath.Join(condaEnv, "lib", "jvm") }

// maven prefers the user's own, which knows their mirrors, proxies and certificates.
func (in Installer) maven(ctx context.Context) (path string, env []string, err error) {
	if path, err := exec.LookPath("mvn"); err == nil {
		return path, nil, nil
	}
	dir, err := in.condaEnv(ctx, "maven-"+mavenVersion, "maven="+mavenVersion, "openjdk="+recentJavaVersion)
	return filepath.Join(dir, "bin", "mvn"), []string{"JAVA_HOME=" + javaHome(dir)}, err
}

// fetch puts one of Maven Central's artifacts, given as group:artifact:version:packaging, in a repository, and returns its path.
func (in Installer) fetch(ctx context.Context, repository, artifact string) (string, error) {
	mvn, env, err := in.maven(ctx)
	if err == nil {
		err = os.MkdirAll(repository, 0o755)
	}
	if err != nil {
		return "", err
	}
	maven := exec.CommandContext(ctx, mvn, "--batch-mode", "--quiet", "dependency:get", "-Dmaven.repo.local="+repository, "-Dtransitive=false", "-Dartifact="+artifact)
	maven.Dir, maven.Env = repository, append(os.Environ(), env...)
	parts := strings.Split(artifact, ":")
	group, name, version := strings.ReplaceAll(parts[0], ".", "/"), parts[1], parts[2]
	return filepath.Join(repository, group, name, version, name+"-"+version+"."+parts[3]), Quietly(maven)
}

// Jars installs jars from Maven Central, each given as group:artifact:version, and returns their folder.
func (in Installer) Jars(ctx context.Context, name string, artifacts ...string) (string, error) {
	pins := sha256.Sum256([]byte(strings.Join(artifacts, " ")))
	return in.once(ctx, fmt.Sprintf("%s-jars-%x", name, pins[:4]), func(dir string) error {
		repository := filepath.Join(dir, "download")
		defer os.RemoveAll(repository)
		for _, artifact := range artifacts {
			jar, err := in.fetch(ctx, repository, artifact+":jar")
			if err == nil {
				err = os.Rename(jar, filepath.Join(dir, filepath.Base(jar)))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (in Installer) fetchTrino(ctx context.Context, dir string) error {
	repository := filepath.Join(dir, "download")
	defer os.RemoveAll(repository)
	archive, err := in.fetch(ctx, repository, "io.trino:trino-server:"+recentTrinoVersion+":tar.gz")
	if err != nil {
		return err
	}
	if err := checkDigest(archive, recentTrinoSHA256); err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(archive), err)
	}
	// The plugins share their jars by hard links, so none can be unpacked alone.
	return Quietly(exec.CommandContext(ctx, "tar", "-xzf", archive, "-C", dir, "--strip-components=1", "--no-same-owner"))
}

func checkDigest(path, want string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return err
	}
	if hex.EncodeToString(digest.Sum(nil)) != want {
		return errors.New("the download does not match its pinned SHA-256")
	}
	return nil
}
