package e2e_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/shared/trigger"
	"github.com/tablemount/tablemount/test/harness"
)

func everythingIsLarge(d *harness.Deployment) { d.Config.Work.InlineBytes = 1 }

// await polls an operation to its end.
func accepted(t *testing.T, c *harness.Client, answer harness.Answer) record.Operation {
	t.Helper()
	op := harness.Decode[record.Operation](answer, http.StatusAccepted)
	assert.True(t, strings.HasSuffix(answer.Header.Get("Location"), "/api/v1/operations/"+op.ID))
	return c.Await(op.ID)
}

func resultOf[T any](t *testing.T, op record.Operation) (result T) {
	t.Helper()
	require.Equal(t, record.Succeeded, op.State, "%+v", op.Problem)
	require.NoError(t, json.Unmarshal(op.Result, &result))
	return result
}

func TestLargeWorkAnswers202(t *testing.T) {
	t.Parallel()
	harness.DependsOnHost(t)
	d := harness.New(t, everythingIsLarge)
	file := d.Analyst.Upload("a.csv", torn)
	d.Analyst.Do(http.MethodPost, file.Path("tables"), registry.Request{Connection: "warehouse"}).Is(http.StatusForbidden)

	refused := accepted(t, d.Analyst, d.Analyst.TryRegister(file, named("a")))
	require.Equal(t, record.Failed, refused.State)
	assert.True(t, refused.Problem.Status == http.StatusUnprocessableEntity && refused.Problem.Repairable && refused.Problem.Line == 2)
	d.Other.Do(http.MethodGet, "operations/"+refused.ID, nil).Problem(http.StatusNotFound, "operation_not_found")

	assert.NotEmpty(t, resultOf[registry.Preview](t, accepted(t, d.Analyst, d.Analyst.Do(http.MethodPost, file.Path("inspect"), nil))).Problems)
	table := resultOf[registry.Table](t, accepted(t, d.Analyst, d.Analyst.TryRegister(file, repairing("a"))))
	assert.Contains(t, table.Repaired, "Saved version 2")
	written := resultOf[registry.Written](t, accepted(t, d.Analyst, d.Analyst.Do(http.MethodPut, file.Path("content"), edition(3))))
	assert.Equal(t, []string{table.QueryTable + " on scratch now reads version 3."}, written.TableChanges)
	assert.Equal(t, editionRow(3), d.Contents(table))
}

func TestAnOperationHasItsEffectOnce(t *testing.T) {
	t.Parallel()
	d := harness.New(t, everythingIsLarge)
	file := d.Analyst.Upload("a.csv", edition(1))
	d.Analyst.Write(file, edition(2))
	var sent []string
	runner := operations.NewRunner(d.App().Registry, func(_ context.Context, id string) error { sent = append(sent, id); return nil })
	outcome, err := runner.FileWrites(d.Analyst.Caller, "").Restore(t.Context(), files.Ref{Kind: file.Kind, ID: file.ID}, 1)
	require.NoError(t, err)
	id := outcome.Pending.ID
	store := func(sql string) { require.NoError(t, harness.Exec(t.Context(), d.DatabaseURL, sql)) }

	store("UPDATE operations SET sent_at = now() - interval '2 minutes'")
	require.NoError(t, runner.Revive(t.Context()))
	require.NoError(t, runner.Revive(t.Context()))
	assert.Equal(t, []string{id, id}, sent, "a lost message is sent again, once")

	text, err := os.ReadFile("../../events/operation.json")
	require.NoError(t, err)
	var batch events.SQSEvent
	require.NoError(t, json.Unmarshal([]byte(strings.ReplaceAll(string(text), "OPERATION_ID", id)), &batch))
	deliver := func() {
		response, err := trigger.Worker{Runner: runner}.Work(t.Context(), batch)
		assert.NoError(t, err)
		assert.Empty(t, response.BatchItemFailures)
	}
	var duplicates sync.WaitGroup
	for range 3 {
		duplicates.Go(deliver)
	}
	duplicates.Wait()
	store("UPDATE operations SET state = 'running', result = NULL") // as if the worker died before recording its success
	deliver()
	assert.Equal(t, 3, resultOf[registry.Written](t, d.Analyst.Await(id)).Version)
	assert.Len(t, d.Analyst.Versions(file), 3)

	store("UPDATE operations SET state = 'running', result = NULL, attempts = 4")
	deliver()
	assert.Equal(t, record.Succeeded, d.Analyst.Await(id).State, "a write that has landed is a success")

	outcome, err = runner.FileWrites(d.Analyst.Caller, "").Restore(t.Context(), files.Ref{Kind: file.Kind, ID: file.ID}, 1)
	require.NoError(t, err)
	store("UPDATE operations SET attempts = 4")
	require.NoError(t, runner.Run(t.Context(), outcome.Pending.ID))
	assert.Equal(t, record.Failed, d.Analyst.Await(outcome.Pending.ID).State, "an operation that kills its workers ends")
}

func TestWorkThatRunsOutOfTimeIsHandedOver(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	file := d.Analyst.Upload("a.csv", torn)
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	d.Trino.Before("statement CREATE TABLE", func() { <-ctx.Done() })
	outcome, err := d.App().Operations.Register(ctx, d.Analyst.Caller, files.Ref{Kind: file.Kind, ID: file.ID},
		registry.Request{Connection: "scratch", Choices: repairing("a")})
	require.NoError(t, err)
	require.NotNil(t, outcome.Pending)
	cancel()

	table := resultOf[registry.Table](t, d.Analyst.Await(outcome.Pending.ID))
	assert.Contains(t, table.Repaired, "Saved version 2")
	assert.Len(t, d.Analyst.Versions(file), 2)
	assert.Equal(t, []string{`["1","north gate"]`}, d.Contents(table))
}
