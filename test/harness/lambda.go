package harness

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/test/lambdahost"
)

// Stage is the part of the path that API Gateway keeps from the service.
const Stage = "prod"

// functionNames are the folders in functions/.
var functionNames = []string{"api", "follower", "cleanup", "sweeper", "worker"}

var bootstraps = sync.OnceValues(func() (paths map[string]string, err error) {
	paths = map[string]string{}
	for _, name := range functionNames {
		if paths[name], err = lambdahost.Build(context.Background(), "functions/"+name); err != nil {
			return nil, err
		}
	}
	return paths, nil
})

// Lambda is the service as its compiled functions, each frozen between invocations.
type Lambda struct {
	// Named holds each function under its folder's name.
	Named   map[string]*lambdahost.Function
	gateway *httptest.Server
}

// UseLambda runs the deployment on the compiled functions, whatever the suite's target is.
// Each change edits every function's settings first.
func (d *Deployment) UseLambda(changes ...func(*lambdahost.Spec)) *Lambda {
	d.t.Helper()
	l := startOnLambda(d.t, d, changes...)
	d.Use(l)
	return l
}

func startOnLambda(t testing.TB, d *Deployment, changes ...func(*lambdahost.Spec)) *Lambda {
	queue := httptest.NewUnstartedServer(nil)
	t.Cleanup(queue.Close)
	endpoint := "http://" + queue.Listener.Addr().String()
	cfg := *d.Config
	cfg.Database.URL = config.Secret{Env: "DATABASE_URL"}
	l := startFunctions(t, d, cfg, func(spec *lambdahost.Spec) {
		spec.Env = append(spec.Env, "DATABASE_URL="+d.DatabaseURL, "AWS_ENDPOINT_URL="+endpoint,
			"TABLEMOUNT_WORK_QUEUE_URL="+endpoint+"/"+lambdahost.AccountID+"/work")
		for _, change := range changes {
			change(spec)
		}
	})
	queue.Config.Handler = lambdahost.Queue{Function: l.Named["worker"]}
	queue.Start()
	return l
}

func startFunctions(t testing.TB, d *Deployment, cfg config.Config, complete func(*lambdahost.Spec)) *Lambda {
	paths, err := bootstraps()
	require.NoError(t, err)
	env := append(configure(t, cfg), "AWS_REGION="+d.Stack.Region, "AWS_ENDPOINT_URL_S3="+d.Stack.S3Endpoint,
		"AWS_ACCESS_KEY_ID="+d.Stack.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+d.Stack.SecretAccessKey)
	l := &Lambda{Named: map[string]*lambdahost.Function{}}
	for name, path := range paths {
		spec := lambdahost.Spec{Name: name, Path: path, Env: slices.Clone(env), Timeout: 15 * time.Minute, Freeze: true, Logs: d.Logs}
		if name == "api" {
			spec.Timeout = lambdahost.GatewayTimeout
		}
		complete(&spec)
		l.Named[name] = lambdahost.New(spec)
	}
	l.gateway = httptest.NewServer(lambdahost.Gateway{Function: l.Named["api"], Stage: Stage})
	return l
}

var secretVariable = regexp.MustCompile(`(?m)^\s*env: (\w+)$`)

// configure writes a configuration file, and returns the variables that name it and hold its secrets.
func configure(t testing.TB, cfg config.Config) []string {
	text, err := yaml.Marshal(cfg)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "tablemount.yaml")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	env := []string{config.PathVariable + "=" + path}
	for _, match := range secretVariable.FindAllStringSubmatch(string(text), -1) {
		env = append(env, match[1]+"="+os.Getenv(match[1]))
	}
	return env
}

// URL returns the gateway's address, with its stage.
func (l *Lambda) URL() string { return l.gateway.URL + "/" + Stage }

// Follow invokes the follower.
func (l *Lambda) Follow(ctx context.Context, batch events.SQSEvent) (events.SQSEventResponse, error) {
	return lambdahost.InvokeSQS(ctx, l.Named["follower"], batch)
}

// Cleanup invokes the cleanup function.
func (l *Lambda) Cleanup(ctx context.Context, batch events.SQSEvent) (events.SQSEventResponse, error) {
	return lambdahost.InvokeSQS(ctx, l.Named["cleanup"], batch)
}

// Stop kills every function.
func (l *Lambda) Stop() {
	for name, function := range l.Named {
		if function.Stop(); function.ColdStarts() > 0 {
			hostRun.reached.Store(name, true)
		}
	}
	l.gateway.Close()
}
