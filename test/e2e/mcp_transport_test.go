package e2e_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/apigateway"
	"github.com/tablemount/tablemount/shared/mcp"
	"github.com/tablemount/tablemount/shared/server"
	"github.com/tablemount/tablemount/test/harness"
)

func TestAnAgentsJourneyOverHTTP(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t, patientQueries)
	agentJourney(t, d, newAgent(t, d, d.Analyst))
}

func TestAnAgentsJourneyThroughTheStdioBridge(t *testing.T) {
	t.Parallel()
	binary := harness.CLIBinary(t)
	d := harness.New(t, patientQueries)
	bridge := func(token string) *exec.Cmd {
		cmd := exec.Command(binary, "mcp")
		cmd.Env = append(os.Environ(), "TABLEMOUNT_URL="+d.URL()+"/", "TABLEMOUNT_TOKEN="+token)
		return cmd
	}
	for token, complaint := range map[string]string{"": "set TABLEMOUNT_TOKEN", "tm_guess": "Send a valid API key"} {
		output, err := bridge(token).CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), complaint)
	}

	wire := &harness.Logs{}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(),
		&sdk.LoggingTransport{Transport: &sdk.CommandTransport{Command: bridge(d.Analyst.Token)}, Writer: wire}, nil)
	require.NoError(t, err)
	a := agentOn(t, session)
	assert.Contains(t, session.InitializeResult().Instructions, "table_registrations")
	agentJourney(t, d, a)

	a.call("trino_query", toolArgs{"connection": "scratch", "sql": "SELECT 9007199254740993"})
	assert.Contains(t, wire.String(), `"rows":[[9007199254740993]]`)

	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "UPDATE api_keys SET revoked_at = now()"))
	assert.Contains(t, a.refused("no_answer", "search", nil)["message"], "Nothing was changed")
	require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, "UPDATE api_keys SET revoked_at = NULL"))
	a.call("search", nil)
}

const searchCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search"}}`

func TestTheToolsNeedCredentialsButNoSessionOrLocalHostName(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t)
	post := func(c *harness.Client) harness.Answer {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, d.URL()+mcp.Path, strings.NewReader(searchCall))
		require.NoError(t, err)
		request.Host = "tables.example.com"
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		answer, err := c.Send(request)
		require.NoError(t, err)
		return answer
	}
	post(d.Analyst.WithToken("")).Problem(http.StatusUnauthorized, "unauthenticated")
	answer := post(d.Analyst).Is(http.StatusOK)
	assert.Equal(t, "application/json", answer.Header.Get("Content-Type"))
	assert.Empty(t, answer.Header.Get("Mcp-Session-Id"))
	assert.Contains(t, string(answer.Body), `"hits":[]`)
}

func TestBehindTheGatewayAToolHandsOverBeforeTheFunctionsTimeEnds(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, patientQueries)
	proxy := apigateway.Proxy{Handler: server.Handler(d.App())}
	// The engine keeps the first attempt waiting until the function has answered.
	answered, done := context.WithCancel(t.Context())
	defer done()
	d.Trino.Set(func(string) bool { <-answered.Done(); return true })

	invocation, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	response, err := proxy.Handle(invocation, events.APIGatewayProxyRequest{
		HTTPMethod: http.MethodPost, Resource: "/{proxy+}", Path: mcp.Path, PathParameters: map[string]string{"proxy": "mcp"},
		RequestContext: events.APIGatewayProxyRequestContext{Path: "/prod" + mcp.Path},
		Headers: map[string]string{
			"Host": "gateway.example.com", "Authorization": "Bearer " + d.Analyst.Token, "Content-Type": "application/json", "Accept": "*/*",
		},
		Body: `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"trino_export",
			"arguments":{"connection":"scratch","sql":"SELECT 1 a","name":"a.csv"}}}`,
	})
	require.NoError(t, err)
	done()
	var reply struct {
		Result struct{ StructuredContent toolAnswer }
	}
	require.NoError(t, json.Unmarshal([]byte(response.Body), &reply), response.Body)
	require.Contains(t, reply.Result.StructuredContent, "operation", response.Body)
	assert.Equal(t, 1.0, newAgent(t, d.Deployment, d.Analyst).finish(reply.Result.StructuredContent)["row_count"])
	assert.Len(t, d.Keys(d.Bucket), 1)
}
