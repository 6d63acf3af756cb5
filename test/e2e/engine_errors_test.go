package e2e_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	driver "github.com/trinodb/trino-go-client/trino"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/trigger"
	"github.com/tablemount/tablemount/test/harness"
)

func internalError(exception, message string) driver.ErrTrino {
	return driver.ErrTrino{
		ErrorName: "GENERIC_INTERNAL_ERROR", ErrorType: "INTERNAL_ERROR", Message: message, FailureInfo: driver.FailureInfo{Type: exception, Message: message},
	}
}

var (
	engineHiccup = internalError("java.lang.IllegalStateException", "Task is already finished")
	corruptPage  = internalError("org.apache.parquet.io.ParquetDecodingException", "could not decompress page")
)

func TestAnUnknownInternalErrorIsAnOutageAndNoFaultOfTheVersion(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t)
	file := d.Analyst.Upload("a.csv", edition(1))
	table := d.Analyst.Register(file, named("a"))

	d.Trino.FailInEngine("statement SELECT", engineHiccup)
	d.Analyst.TryRegister(file, named("b")).Is(http.StatusServiceUnavailable)
	change := d.PutObject(d.Bucket, file.VersionKey("v2"), edition(2))
	response, err := d.Functions().Follow(t.Context(), trigger.Batch(change.Message))
	require.NoError(t, err)
	assert.Len(t, response.BatchItemFailures, 1)
	assert.Equal(t, editionRow(1), d.Contents(table))

	d.Trino.FailInEngine("statement SELECT", corruptPage)
	d.Analyst.TryRegister(d.Analyst.Upload("b.csv", edition(1)), named("b")).Problem(http.StatusUnprocessableEntity, "engine_mismatch")

	d.Trino.Clear()
	d.Sweep()
	assert.Equal(t, editionRow(2), d.Contents(table))
}

func TestAnUnknownInternalErrorDoesNotRefuseALoad(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithManagedTables)
	m := d.Analyst.CreateManaged(managed.CreateRequest{Name: "a"}, "a.csv", "id\n1\n")
	d.Trino.FailInEngine("INSERT INTO", engineHiccup)
	d.Analyst.TryLoad(m, managed.WriteRequest{Mode: record.Append}, "b.csv", "id\n2\n").Is(http.StatusServiceUnavailable)
	d.Trino.Clear()
	d.Analyst.Load(m, record.Append, "id\n2\n")
	assert.Equal(t, []string{"[1]", "[2]"}, d.RowsOf(m))
}
