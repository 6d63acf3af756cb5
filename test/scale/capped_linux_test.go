package scale_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/tablemount/tablemount/test/harness"
)

const capMiB = 256

// capped is `tablemount serve` in a process that the kernel gives no more than capMiB of data. It takes no events.
type capped struct {
	harness.Backend
	b    *testing.B
	url  string
	pid  int
	stop func()
}

func serveCapped(b *testing.B, changes ...func(*harness.Deployment)) (*harness.Deployment, *capped) {
	d := harness.Prepare(b, changes...)
	d.Config.Server.Listen, d.Config.Server.SweepEvery, d.Config.Work.InlineBytes = "127.0.0.1:0", 0, math.MaxInt64
	configuration, err := yaml.Marshal(d.Config)
	require.NoError(b, err)
	shell := harness.NewShell(b)
	serve := shell.Command("serve", "--config", shell.Write("tablemount.yaml", string(configuration)))
	cmd := exec.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -d %d && exec "$@"`, capMiB<<10), "sh"}, serve.Args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = serve.Dir, append(d.Stack.Environ(), "DATABASE_URL="+d.DatabaseURL), d.Logs
	require.NoError(b, cmd.Start())
	service := &capped{b: b, pid: cmd.Process.Pid, stop: sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})}
	d.Use(service)
	listening := regexp.MustCompile(`"address":"([^"]+)"`)
	require.Eventually(b, func() bool { return listening.MatchString(d.Logs.String()) }, time.Minute, 20*time.Millisecond)
	service.url = "http://" + listening.FindStringSubmatch(d.Logs.String())[1]
	return d, service
}

func (c *capped) URL() string { return c.url }

func (c *capped) Stop() { c.stop() }

// counter reads a number that the kernel keeps about the process.
func (c *capped) counter(file, name string) int {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", c.pid, file))
	require.NoError(c.b, err)
	n, err := strconv.Atoi(regexp.MustCompile(name + `:\s*(\d+)`).FindStringSubmatch(string(text))[1])
	require.NoError(c.b, err)
	return n
}
