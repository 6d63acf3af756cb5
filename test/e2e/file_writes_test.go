package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/export"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/logging"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
	"github.com/tablemount/tablemount/test/harness"
)

// failTable makes the database reject one kind of statement on a table, until the returned function is called.
func failTable(t *testing.T, d *harness.Deployment, statement, table string) (heal func()) {
	alterRecords(t, d, `CREATE OR REPLACE FUNCTION reject() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'injected fault'; END $$;
		CREATE TRIGGER reject BEFORE `+statement+` ON `+table+` FOR EACH ROW EXECUTE FUNCTION reject()`)
	return func() { alterRecords(t, d, "DROP TRIGGER reject ON "+table) }
}

// everyWrite returns each way to write a version. Calling one again repeats its request.
func everyWrite(t *testing.T, d *harness.Deployment, file harness.File) map[string]func(*harness.Client) harness.Answer {
	plan := beginUpload(d.Analyst, files.UploadRequest{Reference: file.Reference, Size: int64(len(edition(3)))})
	sendUpload(t, d, plan, edition(3))
	return map[string]func(*harness.Client) harness.Answer{
		"create": func(c *harness.Client) harness.Answer { return c.Do(http.MethodPost, "resources?name=b.csv", stores) },
		"write":  func(c *harness.Client) harness.Answer { return c.Do(http.MethodPut, file.Path("content"), edition(2)) },
		"restore": func(c *harness.Client) harness.Answer {
			return c.Do(http.MethodPost, file.Path("versions/1/restore"), nil)
		},
		"complete": func(c *harness.Client) harness.Answer { return endUpload(c, plan.ID) },
	}
}

// requireVersions requires, after a sweep, that many versions in all, each with one object and one audit event.
func requireVersions(t *testing.T, d *harness.Deployment, want int, about ...any) {
	t.Helper()
	d.Sweep()
	require.Len(t, d.Stored("SELECT key FROM file_versions"), want, about...)
	var objects []string
	for _, key := range d.Keys(d.Bucket) {
		if !strings.Contains(key, "tm_uploads") {
			objects = append(objects, key)
		}
	}
	require.ElementsMatch(t, d.Stored("SELECT key FROM file_versions"), objects, about...)
	require.ElementsMatch(t, d.Stored("SELECT file_id || number FROM file_versions"), d.Stored(`SELECT split_part(file, ':', 3) || (event->>'version')
		FROM audit_events WHERE action = 'file_write' AND event->>'success' = 'true' AND event->>'request_id' <> ''`), about...)
}

func TestAWriteThatAnswersFailureNeverLands(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	storing := func(request string) bool {
		return strings.HasPrefix(request, "PUT ") && !strings.Contains(request, ".withdrawn")
	}
	versions := 1
	for fault, inject := range map[string]func() (heal func()){
		"S3 cannot list": func() func() { d.Storage.Fail("list-type"); return d.Storage.Clear },
		"S3 can only put": func() func() {
			d.Storage.Set(func(request string) bool {
				return !strings.Contains(request, "list-type") && !strings.HasPrefix(request, "DELETE ")
			})
			return d.Storage.Clear
		},
		"S3 fails a put, and stores it later": func() func() {
			late := make(chan string, 1)
			d.Storage.Set(func(request string) bool {
				if storing(request) {
					late <- request
				}
				return !storing(request)
			})
			return func() {
				d.Storage.Clear()
				address, err := url.Parse(strings.TrimPrefix(<-late, "PUT "))
				require.NoError(t, err)
				d.PutObject(d.Bucket, strings.TrimPrefix(address.Path, "/"+d.Bucket+"/"), stores).Deliver()
			}
		},
		"the version is not recorded": func() func() { return failTable(t, d.Deployment, "INSERT", "file_versions") },
		"its event is not recorded":   func() func() { return failTable(t, d.Deployment, "INSERT", "audit_events") },
		"the database goes once the object is stored": func() func() {
			d.Storage.Before("list-type", func() { alterRecords(t, d.Deployment, "ALTER TABLE pending_versions RENAME TO away") })
			return func() { alterRecords(t, d.Deployment, "ALTER TABLE away RENAME TO pending_versions") }
		},
	} {
		for name, write := range everyWrite(t, d.Deployment, file) {
			if name == "create" && strings.HasPrefix(fault, "S3 fails a put") {
				continue // its file is forgotten, so nothing could make the object a version
			}
			caller := d.Analyst.WithKey(fault + name)
			heal := inject()
			write(caller).Problem(http.StatusServiceUnavailable, "platform_failure")
			heal()
			requireVersions(t, d.Deployment, versions, "%s: %s", name, fault)
			require.Less(t, write(caller).Status, http.StatusAccepted, "a failed write leaves its key free")
			versions++
			requireVersions(t, d.Deployment, versions, "%s, again: %s", name, fault)
		}
	}
}

func TestAWriteThatLandedIsASuccess(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	table := d.Analyst.Register(file, named("a"))

	t.Log("the object's event records it, and then S3 fails the writer")
	var once sync.Once
	d.Storage.Set(func(request string) (pass bool) {
		pass = true
		if address, err := url.Parse(strings.TrimPrefix(request, "PUT ")); err == nil && strings.HasPrefix(request, "PUT ") {
			once.Do(func() {
				d.PutObject(d.Bucket, strings.TrimPrefix(address.Path, "/"+d.Bucket+"/"), edition(2)).Deliver()
				pass = false
			})
		}
		return pass
	})
	assert.Equal(t, []string{table.QueryTable + " on scratch now reads version 2."}, d.Analyst.Write(file, edition(2)).TableChanges)

	t.Log("its tables cannot even be listed")
	alterRecords(t, d.Deployment, "ALTER TABLE registrations RENAME TO away")
	written := d.Analyst.Write(file, edition(3))
	alterRecords(t, d.Deployment, "ALTER TABLE away RENAME TO registrations")
	require.Len(t, written.TableChanges, 1)
	assert.Contains(t, written.TableChanges[0], "will move by themselves")
	requireVersions(t, d.Deployment, 3)
	assert.Equal(t, editionRow(3), d.Contents(table))
}

func TestWorkThatEndsInFailureLeavesNoVersion(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, everythingIsLarge)
	file := d.Analyst.Upload("a.csv", torn)
	restore := func() harness.Answer { return d.Analyst.Do(http.MethodPost, file.Path("versions/1/restore"), nil) }

	heal := failTable(t, d.Deployment, "INSERT", "operations")
	restore().Is(http.StatusServiceUnavailable)
	heal()
	heal = failTable(t, d.Deployment, "INSERT", "file_versions")
	assert.Equal(t, record.Failed, accepted(t, d.Analyst, restore()).State)
	assert.Equal(t, record.Failed, accepted(t, d.Analyst, d.Analyst.TryRegister(file, repairing("a"))).State)
	d.Analyst.Do(http.MethodPost, "exports", export.Request{Connection: "scratch", SQL: "SELECT 1 AS id", Name: "one.csv"}).Is(http.StatusServiceUnavailable)
	heal()
	requireVersions(t, d.Deployment, 1)
	assert.Len(t, d.Audit(record.ActionFileWrite), 4, "one event for each request, however often it was tried")
}

func TestAKeyMakesAWriteHappenOnce(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	writes, versions := everyWrite(t, d, file), 1
	for name, write := range writes {
		caller := d.Analyst.WithKey(name)
		answers := make([]harness.Answer, 4)
		var together sync.WaitGroup
		for i := range answers {
			together.Go(func() { answers[i] = write(caller) })
		}
		together.Wait()
		d.Analyst.Write(file, stores)
		versions += 2
		require.Less(t, answers[0].Status, http.StatusAccepted, "%s", answers[0].Body)
		for _, again := range append(answers, write(caller)) {
			assert.JSONEq(t, string(answers[0].Body), string(again.Is(answers[0].Status).Body), name)
		}

		alterRecords(t, d, "UPDATE write_receipts SET answer = NULL") // as if the process died before it answered
		assert.JSONEq(t, string(answers[0].Body), string(write(caller).Body), name)
		for other, write := range writes {
			if other != name {
				write(caller).Problem(http.StatusConflict, "idempotency_key_reused")
			}
		}
		requireVersions(t, d, versions, name)
	}

	caller := d.Analyst.WithKey("write")
	caller.Do(http.MethodPut, file.Path("content"), edition(4)).Problem(http.StatusConflict, "idempotency_key_reused")
	caller.Do(http.MethodPut, file.Path("content?change_summary=other"), edition(2)).Problem(http.StatusConflict, "idempotency_key_reused")
	writes["write"](d.Other.WithKey("write")).Problem(http.StatusNotFound, "file_not_found")
	writes["write"](d.Admin.WithKey("write")).Is(http.StatusOK)
	requireVersions(t, d, versions+1, "each caller has keys of their own")

	alterRecords(t, d, "UPDATE write_receipts SET created_at = now() - interval '8 days'")
	d.Sweep()
	assert.Empty(t, d.Stored("SELECT id FROM write_receipts"))
}

func TestARepeatTakesOverFromAWriteThatWasCutOffHalfway(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	versions := 1
	for name, write := range everyWrite(t, d.Deployment, file) {
		// The first request stalls before its object is stored and loses its lease, which to others is a crash. Then it wakes.
		caller := d.Analyst.WithKey(name)
		var repeat harness.Answer
		d.Storage.Before("PUT ", func() {
			alterRecords(t, d.Deployment, "DELETE FROM locks")
			repeat = write(caller)
		})
		assert.GreaterOrEqual(t, write(caller).Status, http.StatusBadRequest, name)
		require.Less(t, repeat.Status, http.StatusAccepted, "%s", repeat.Body)
		assert.JSONEq(t, string(repeat.Body), string(write(caller).Body), name)
		versions++
		requireVersions(t, d.Deployment, versions, name)
	}
}

func TestARepeatOfAWriteThatAnswered202GetsItsOperation(t *testing.T) {
	t.Parallel()
	d := harness.New(t, everythingIsLarge)
	file := d.Analyst.Upload("a.csv", edition(1))
	runner := operations.NewRunner(d.App().Registry, func(context.Context, string) error { return nil })
	first, err := runner.FileWrites(d.Analyst.Caller, "k").Restore(logging.WithRequestID(t.Context(), "first"), files.Ref{Kind: file.Kind, ID: file.ID}, 1)
	require.NoError(t, err)
	repeat := func() harness.Answer {
		return d.Analyst.WithKey("k").Do(http.MethodPost, file.Path("versions/1/restore"), nil)
	}

	assert.Equal(t, first.Pending.ID, harness.Decode[record.Operation](repeat(), http.StatusAccepted).ID)
	require.NoError(t, runner.Run(t.Context(), first.Pending.ID))
	assert.Equal(t, resultOf[registry.Written](t, d.Analyst.Await(first.Pending.ID)), harness.Decode[registry.Written](repeat(), http.StatusOK))
	requireVersions(t, d, 2)
}

func TestAKeyResumesTheUploadThatItStarted(t *testing.T) {
	t.Parallel()
	d := harness.New(t, func(d *harness.Deployment) { d.Config.Limits.SinglePutBytes = 100 })
	for i, content := range []string{stores, strings.Repeat("x", 101)} {
		caller, request := d.Analyst.WithKey(fmt.Sprint(i)), files.UploadRequest{Name: "a.csv", Size: int64(len(content))}
		first, again := beginUpload(caller, request), beginUpload(caller, request)
		require.Equal(t, first.ID, again.ID)
		sendUpload(t, d, again, content)
		answer := endUpload(caller, first.ID).Is(http.StatusOK)

		alterRecords(t, d, "UPDATE uploads SET created_at = now() - interval '2 days'")
		d.Sweep()
		done := beginUpload(caller, request)
		assert.Empty(t, done.Parts)
		assert.JSONEq(t, string(answer.Body), string(endUpload(d.Analyst, done.ID).Body))
		caller.Do(http.MethodPost, "uploads", files.UploadRequest{Name: "b.csv", Size: 1}).Problem(http.StatusConflict, "idempotency_key_reused")
		requireVersions(t, d, i+1)
	}
}

func TestAnAgentsKeyMakesAWriteHappenOnce(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	agent, reference := newAgent(t, d, d.Analyst), d.Analyst.Upload("a.csv", stores).Reference
	for i, args := range []toolArgs{
		{"action": "create", "name": "b.csv", "content": stores},
		{"action": "replace_content", "reference": reference, "content": edition(2)},
		{"action": "revert", "reference": reference, "version": 1},
	} {
		args["idempotency_key"] = fmt.Sprint(i)
		first, err := json.Marshal(agent.call("manage_resource", args))
		require.NoError(t, err)
		again, err := json.Marshal(agent.call("manage_resource", args))
		require.NoError(t, err)
		assert.JSONEq(t, string(first), string(again))
	}
	assert.Len(t, d.Stored("SELECT key FROM file_versions"), 4)
}

func TestAPortalFormThatIsSentTwiceWritesOnce(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file, visitor := d.Analyst.Upload("a.csv", edition(1)), d.Analyst.SignIn()
	for range 2 {
		visitor.Upload(url.Values{"name": {"b.csv"}, "idempotency_key": {"new"}}, stores)
		visitor.Upload(url.Values{"reference": {file.Reference}, "idempotency_key": {"next"}}, edition(2))
	}
	asked := visitor.Submit(file.Page(), "restore", url.Values{"version": {"1"}})
	assert.Contains(t, visitor.Agree(asked).Text(), "Saved version 3.")
	assert.Contains(t, visitor.Agree(asked).Text(), "That question was answered already")
	requireVersions(t, d, 4)
}

func TestAMarkThatCameAfterItsWriteHadLandedIsRemoved(t *testing.T) {
	t.Parallel()
	d := harness.New(t)
	file := d.Analyst.Upload("a.withdrawn", stores)
	d.PutObject(d.Bucket, path.Dir(file.Key)+".withdrawn", "")
	requireVersions(t, d, 1)
}
