// Package harness gives each test a private slice of the running local stack.
package harness

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/localstack"
	"github.com/tablemount/tablemount/shared/config"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/trino"
)

// Catalog is the local stack's Hive catalog.
const Catalog = "scratch"

var runningStack = sync.OnceValues(func() (localstack.Env, error) { return localstack.Running(context.Background()) })

// Engine is real Trino and real S3, with schemas and a bucket that belong to one test.
type Engine struct {
	Stack         localstack.Env
	AWS           aws.Config
	Store         *objectstore.Store
	S3            *s3.Client
	Registrar     *trino.Client
	Reader        *trino.Client
	Bucket        string
	Schema        string
	BackingSchema string

	schemas func() error
}

// NewEngine fails the test when the local stack is not up, and removes what the test made.
func NewEngine(t testing.TB) *Engine {
	t.Helper()
	skipUnlessChosen(t)
	stack, err := runningStack()
	require.NoError(t, err)
	id := UniqueName()
	e := &Engine{Stack: stack, Schema: "uploads_" + id, BackingSchema: "backing_" + id}
	e.AWS = aws.Config{
		Region:      stack.Region,
		Credentials: credentials.NewStaticCredentialsProvider(stack.AccessKeyID, stack.SecretAccessKey, ""),
	}
	e.Store = objectstore.New(e.AWS, config.Storage{Endpoint: stack.S3Endpoint, PathStyle: true})
	e.S3 = s3.NewFromConfig(e.AWS, func(o *s3.Options) { o.BaseEndpoint, o.UsePathStyle = &stack.S3Endpoint, true })
	e.Registrar = openTrino(t, stack.TrinoURL, stack.TrinoRegistrar)
	e.Reader = openTrino(t, stack.TrinoURL, stack.TrinoReader)
	e.Bucket = e.NewBucket(t)
	e.schemas = sync.OnceValue(func() error {
		if err := e.Registrar.Exec(context.Background(), trino.CreateSchema(e.View(""))); err != nil {
			return err
		}
		return e.Registrar.Exec(context.Background(), trino.CreateSchema(e.Backing("")))
	})
	t.Cleanup(func() {
		for _, schema := range []string{e.Schema, e.BackingSchema} {
			drop := fmt.Sprintf("DROP SCHEMA IF EXISTS %s.%s CASCADE", Catalog, schema)
			if err := e.Registrar.Exec(context.Background(), drop); err != nil {
				t.Logf("left %s behind: %v", schema, err)
			}
		}
	})
	return e
}

func openTrino(t testing.TB, url, user string) *trino.Client {
	client, err := trino.Open(trino.Login{URL: url, User: user})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

// UniqueName returns a word that is valid in the name of a table, schema, bucket or database.
func UniqueName() string { return "t" + strings.ToLower(rand.Text()[:11]) }

// NewBucket makes a bucket that lasts as long as the test.
func (e *Engine) NewBucket(t testing.TB) string {
	t.Helper()
	bucket := "test-" + UniqueName()
	_, err := e.S3.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &bucket})
	require.NoError(t, err)
	t.Cleanup(func() {
		ctx := context.Background()
		for o, err := range e.Store.List(ctx, bucket, "", objectstore.Deep) {
			if err == nil {
				_ = e.Store.Delete(ctx, bucket, o.Key) // a leftover shows in the next line
			}
		}
		if _, err := e.S3.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: &bucket}); err != nil {
			t.Logf("left %s behind: %v", bucket, err)
		}
	})
	return bucket
}

// View returns a name in the test's public schema.
func (e *Engine) View(table string) trino.Name {
	return trino.Name{Catalog: Catalog, Schema: e.Schema, Table: table}
}

// Backing returns a name in the test's backing schema.
func (e *Engine) Backing(table string) trino.Name {
	return trino.Name{Catalog: Catalog, Schema: e.BackingSchema, Table: table}
}

// CreateSchemas makes the test's two schemas, once.
func (e *Engine) CreateSchemas(t testing.TB) {
	t.Helper()
	require.NoError(t, e.schemas())
}

// Put stores data in the test's bucket and returns its s3:// address.
func (e *Engine) Put(t testing.TB, key string, data []byte) string {
	t.Helper()
	require.NoError(t, e.Store.Put(t.Context(), e.Bucket, key, "", bytes.NewReader(data)))
	return "s3://" + e.Bucket + "/" + key
}

// Served returns the bytes that the engine reads for a file: its own, or its copy's.
func Served(t testing.TB, data []byte, rep *report.Report) []byte {
	t.Helper()
	if rep.Storage != report.Copy {
		return data
	}
	var copied bytes.Buffer
	values, err := rep.Copier.Copy(t.Context(), &copied, rep.Columns)
	require.NoError(t, err, "%q", data)
	for i, count := range values {
		rep.Columns[i].Values = count
	}
	return copied.Bytes()
}

// Publish stores data, or its copy, under name and runs the publishing statements for rep, without
// the service. It returns the view, or the verification's error.
func (e *Engine) Publish(t testing.TB, name string, data []byte, rep *report.Report) (trino.Name, error) {
	t.Helper()
	e.CreateSchemas(t)
	id := UniqueName()
	plan := trino.NewPlan(rep, e.Put(t, id+"/"+name, Served(t, data, rep)), e.Backing(id))
	require.NoError(t, e.Registrar.Exec(t.Context(), plan.CreateTable))
	if err := e.Registrar.Verify(t.Context(), plan); err != nil {
		return trino.Name{}, err
	}
	require.NoError(t, e.Registrar.Exec(t.Context(), trino.CreateView(e.View(id), plan.Select, false)))
	return e.View(id), nil
}

// Rows runs a query as the reader and returns each row as a JSON array.
func (e *Engine) Rows(t testing.TB, query string) []string {
	t.Helper()
	rows, err := QueryRows(t.Context(), e.Reader, query)
	require.NoError(t, err)
	return rows
}

// QueryRows runs a query and returns each row as a JSON array.
func QueryRows(ctx context.Context, client *trino.Client, query string) ([]string, error) {
	result, err := client.Query(ctx, query, math.MaxInt, math.MaxInt)
	if err != nil {
		return nil, err
	}
	rows := make([]string, len(result.Rows))
	for i, row := range result.Rows {
		text, err := json.Marshal(row)
		if err != nil {
			return nil, err
		}
		rows[i] = string(text)
	}
	return rows, nil
}
