package faults_test

import (
	"net/http"
	"testing"

	"github.com/apache/iceberg-go/table"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/test/harness"
)

// TestAnEnginesCommitIsInTheHistoryExactlyIfItLanded stops a commit on either side of its swap.
func TestAnEnginesCommitIsInTheHistoryExactlyIfItLanded(t *testing.T) {
	t.Parallel()
	d := harness.NewTapped(t, harness.WithManagedTables)
	m := d.Admin.CreateManaged(managed.CreateRequest{Name: "t"}, "ids.csv", "id\n1\n")
	d.SetPolicy(m, record.OpenAppend)
	catalog := d.Admin.Connect(m)
	requireChanges := func(n int) {
		t.Helper()
		require.Len(t, d.RowsOf(m), n)
		require.Equal(t, n, harness.Get[managed.History](d.Admin, m.Path("/history")).Total)
	}
	const writingMetadata = ".metadata.json?x-id=PutObject"
	loseLock := func() { d.Stored("DELETE FROM locks RETURNING name") }

	// Its holder is paused before the swap, and the next one gives the commit up. The swap must then fail.
	s := catalog.Begin(table.OpAppend).Append(2)
	swept := make(chan struct{})
	d.Storage.Before(writingMetadata, func() { defer close(swept); loseLock(); d.Sweep() })
	require.NotEqual(t, http.StatusOK, s.Commit().Status)
	<-swept // the holder may notice its loss and answer first, and that sweep must not meet the next commit
	requireChanges(1)

	// It swaps, and cannot record that.
	d.Storage.Before(writingMetadata, loseLock)
	s.Commit().Exception(http.StatusInternalServerError, "CommitStateUnknownException")
	d.Sweep()
	requireChanges(2)
	require.Equal(t, http.StatusOK, s.Commit().Status)
	requireChanges(2)
}
