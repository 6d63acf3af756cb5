package compat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/files"
)

func TestReleasedManagedTablesKnowTheirColumnsAgeAndWhatTheyLoaded(t *testing.T) {
	db := upgraded(t, "testdata/00006.sql")
	read := db.read()
	var columns, loads int
	for _, table := range read.ManagedTables {
		for _, column := range table.Columns {
			columns++
			assert.True(t, column.Released, "%s.%s", table.Name, column.Name)
		}
	}
	for _, change := range read.Changes {
		if !change.Done || change.Entry.Version == 0 {
			continue
		}
		loads++
		ref, err := files.ParseRef(change.Entry.File)
		require.NoError(t, err)
		taken, err := db.LastTaken(t.Context(), change.TableID, ref.ID, change.Entry.Version, "")
		require.NoError(t, err)
		assert.Equal(t, change.Entry.Version, taken.Number)
	}
	assert.NotZero(t, columns)
	assert.NotZero(t, loads)
}
