package lake

import (
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/stretchr/testify/assert"
)

func entryOf(file *iceberg.DataFileBuilder, sequence int64) iceberg.ManifestEntry {
	return iceberg.NewManifestEntry(iceberg.EntryStatusEXISTING, new(int64(1)), &sequence, &sequence, file.Build())
}

func TestRowsAreCountedFromTheFilesThatComeAndGo(t *testing.T) {
	type entries = []iceberg.ManifestEntry
	type byPath = map[string]iceberg.ManifestEntry
	ten, three := entryOf(fileOf(t, iceberg.EntryContentData, 10), 1), entryOf(fileOf(t, iceberg.EntryContentPosDeletes, 3), 1)
	for name, c := range map[string]struct {
		change         difference
		added, removed int64
		removes        bool
	}{
		"an append":                {difference{added: entries{ten, ten}}, 20, 0, false},
		"a delete file":            {difference{added: entries{three}}, 0, 3, true},
		"a rewrite":                {difference{entries{ten}, byPath{"a": ten}}, 10, 10, true},
		"a file with its deletes":  {difference{removed: byPath{"a": ten, "b": three}}, 0, 7, true},
		"deleted rows coming back": {difference{removed: byPath{"b": three}}, 0, 0, true},
	} {
		added, removed := c.change.rows()
		assert.Equal(t, []int64{c.added, c.removed}, []int64{added, removed}, name)
		assert.Equal(t, c.removes, c.change.removes(), name)
	}
}

func TestACarriedFileMustReadAsItDid(t *testing.T) {
	file := func() *iceberg.DataFileBuilder { return fileOf(t, iceberg.EntryContentData, 10) }
	before := entryOf(file(), 1)
	assert.True(t, readAlike(before, entryOf(file().ColumnSizes(map[int]int64{1: 80}), 1)), "no query goes by a column's size")
	for name, after := range map[string]iceberg.ManifestEntry{
		"sequence": entryOf(file(), 2),
		"rows":     entryOf(fileOf(t, iceberg.EntryContentData, 9), 1),
		"content":  entryOf(fileOf(t, iceberg.EntryContentPosDeletes, 10), 1),
		"bounds":   entryOf(file().UpperBoundValues(map[int][]byte{3: []byte("a")}), 1),
		"nulls":    entryOf(file().NullValueCounts(map[int]int64{3: 10}), 1),
		"splits":   entryOf(file().SplitOffsets([]int64{50}), 1),
	} {
		assert.False(t, readAlike(before, after), name)
	}
}
