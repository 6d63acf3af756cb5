package harness

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

// hostRun is a run of only the tests that depend on how the service is hosted.
var hostRun struct {
	only bool
	// marked has the names of those tests, and reached the names of the functions that they invoked.
	marked, reached sync.Map
}

// DependsOnHost marks a test whose subject passes through the gateway, a queue or the worker, so
// that it runs on the compiled functions too. Call it before making a deployment.
func DependsOnHost(t *testing.T) { hostRun.marked.Store(topLevelName(t), true) }

func topLevelName(t testing.TB) string {
	name, _, _ := strings.Cut(t.Name(), "/")
	return name
}

func skipUnlessChosen(t testing.TB) {
	if _, marked := hostRun.marked.Load(topLevelName(t)); hostRun.only && !marked {
		t.Skip("does not depend on the host; `make test-stack` runs it")
	}
}

// RunSuite is the TestMain of a suite that takes -host-only. Without -run, it then fails if the marked tests leave a function out.
func RunSuite(m *testing.M) {
	flag.BoolVar(&hostRun.only, "host-only", false, "run only the tests that call harness.DependsOnHost")
	code := m.Run()
	whole := hostRun.only && flag.Lookup("test.run").Value.String() == ""
	for _, name := range functionNames {
		// Tests sweep through the API. test/lambda invokes the sweeper.
		if _, reached := hostRun.reached.Load(name); whole && !reached && name != "sweeper" {
			fmt.Fprintf(os.Stderr, "No test that calls harness.DependsOnHost invoked the compiled function %s. Is %s set?\n", name, TargetVariable)
			code = 1
		}
	}
	os.Exit(code)
}
