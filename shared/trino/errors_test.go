package trino

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	driver "github.com/trinodb/trino-go-client/trino"

	"github.com/tablemount/tablemount/shared/refusal"
)

// engineFailure is an error as the driver wraps it. Each exception is "type: message", and is caused by the next.
func engineFailure(name, message string, exceptions ...string) error {
	e := &driver.ErrTrino{ErrorName: name, Message: message}
	at := &e.FailureInfo
	for _, exception := range exceptions {
		at.Type, at.Message, _ = strings.Cut(exception, ": ")
		at.Cause = &driver.FailureInfo{}
		at = at.Cause
	}
	return fmt.Errorf("query: %w", &driver.ErrQueryFailed{Reason: e})
}

func TestOnlyWhatTheFileCausesIsItsFault(t *testing.T) {
	const internal, wrapper = "GENERIC_INTERNAL_ERROR", "io.trino.spi.TrinoException"
	for _, c := range []struct {
		name       string
		exceptions []string
		files      bool
	}{
		{"HIVE_BAD_DATA", []string{wrapper}, true},
		{"HIVE_CURSOR_ERROR", []string{wrapper, "java.io.EOFException"}, true},
		{"INVALID_CAST_ARGUMENT", nil, true},
		{"HIVE_CURSOR_ERROR", []string{wrapper, "java.io.IOException", "java.net.SocketException: reset"}, false},
		{"HIVE_CURSOR_ERROR", []string{wrapper, "java.lang.OutOfMemoryError: Java heap space"}, false},
		{"HIVE_CANNOT_OPEN_SPLIT", []string{wrapper, "software.amazon.awssdk.services.s3.model.S3Exception: Slow down"}, false},
		{"HIVE_CANNOT_OPEN_SPLIT", []string{wrapper, "java.io.FileNotFoundException"}, false},
		{"HIVE_BAD_DATA", []string{wrapper + ": java.net.URL is no number"}, true},
		{"HIVE_METASTORE_ERROR", []string{wrapper}, false},
		{"EXCEEDED_LOCAL_MEMORY_LIMIT", nil, false},
		{internal, nil, false},
		{internal, []string{"java.lang.NullPointerException"}, false},
		{internal, []string{"java.lang.IllegalStateException: Task is already finished"}, false},
		{internal, []string{"java.lang.UnsupportedOperationException"}, false},
		{internal, []string{"java.lang.IllegalStateException: java.util.zip.ZipException.csv"}, false},
		{internal, []string{"java.io.UncheckedIOException", "java.util.zip.ZipException: invalid block type"}, true},
		{internal, []string{"io.airlift.compress.v3.MalformedInputException"}, true},
		{internal, []string{"org.apache.parquet.io.ParquetDecodingException"}, true},
		{internal, []string{"org.apache.parquet.io.ParquetDecodingException", "java.net.SocketTimeoutException"}, false},
	} {
		err := engineFailure(c.name, "the value 900", c.exceptions...)
		assert.Equal(t, c.files, unreadableData(err), "%v", c)
		if !c.files {
			assert.Equal(t, err, OrUnloadable(err), "%v", c)
		} else if refused := refusal.In(OrUnloadable(err)); assert.NotNil(t, refused, "%v", c) {
			assert.Equal(t, refusal.BadFile, refused.Kind)
			assert.NotContains(t, refused.Cause, "900", "the value may be masked")
		}
	}
}

func TestAnErrorThatIsNotTheEnginesIsLeftAsItIs(t *testing.T) {
	for _, err := range []error{nil, context.DeadlineExceeded, &driver.ErrQueryFailed{StatusCode: 502, Reason: context.Canceled}} {
		assert.False(t, unreadableData(err) || IsDenied(err) || IsNameTaken(err) || IsSchemaMissing(err), err)
		assert.Equal(t, err, callersError(orTooWide(OrUnloadable(err))))
	}
}

func TestAMissingSchemaIsToldFromOtherMissingThings(t *testing.T) {
	assert.True(t, IsSchemaMissing(engineFailure("SCHEMA_NOT_FOUND", "")))
	assert.True(t, IsSchemaMissing(engineFailure("NOT_FOUND", "Schema uploads not found")))
	assert.False(t, IsSchemaMissing(engineFailure("NOT_FOUND", "Catalog scratch not found")))
	assert.False(t, IsSchemaMissing(engineFailure("TABLE_NOT_FOUND", "Schema a")))
}

func TestAStatementBeyondTheEnginesLimitsIsRefusedForGood(t *testing.T) {
	for _, name := range []string{"QUERY_TEXT_TOO_LARGE", "COMPILER_ERROR", "QUERY_EXCEEDED_COMPILER_LIMIT"} {
		refused := refusal.In(orTooWide(engineFailure(name, "")))
		require.NotNil(t, refused, name)
		assert.Equal(t, refusal.BadFile, refused.Kind, name)
	}
	assert.Nil(t, refusal.In(orTooWide(engineFailure("QUERY_QUEUE_FULL", ""))))
}

func TestACallerHearsOnlyOfTheirOwnMistakes(t *testing.T) {
	for _, c := range []struct{ name, kind, message, code, cause string }{
		{"PERMISSION_DENIED", "USER_ERROR", "Access Denied", "query_denied", "Access Denied."},
		{"SYNTAX_ERROR", "USER_ERROR", "Did you mean a?", "query_failed", "Did you mean a?"},
		{"GENERIC_INTERNAL_ERROR", "INTERNAL_ERROR", "worker-3 is gone", "", ""},
		{"HIVE_METASTORE_ERROR", "EXTERNAL", "db.internal refused", "", ""},
	} {
		var got refusal.Refusal
		if refused := refusal.In(callersError(&driver.ErrTrino{ErrorName: c.name, ErrorType: c.kind, Message: c.message})); refused != nil {
			got = *refused
		}
		assert.Equal(t, []string{c.code, c.cause}, []string{string(got.Code), got.Cause}, c.name)
	}
}
