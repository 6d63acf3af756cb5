package lake

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Its last update is in the year 2286, as if another committer's clock were ahead.
const committed = `{"format-version":2,"last-updated-ms":9999999999999,"current-schema-id":1,
	"schemas":[{"type":"struct","schema-id":1,"fields":[{"id":1,"name":"id","required":false,"type":"long"}]}],
	"refs":{"main":{"snapshot-id":6,"type":"branch","min-snapshots-to-keep":3}},"statistics":[{"snapshot-id":9007199254740993}]}`

func TestACommitMovesMainAndKeepsWhatItDoesNotKnow(t *testing.T) {
	next, err := successorOf("first.json", []byte(committed))
	require.NoError(t, err)
	next.advance(Snapshot{ID: 7, Sequence: 2, TimestampMs: 1})
	encoded, err := next.encode()
	require.NoError(t, err)
	var fields map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(encoded, &fields))
	for name, want := range map[string]string{
		"statistics":           `[{"snapshot-id":9007199254740993}]`,
		"refs":                 `{"main":{"snapshot-id":7,"type":"branch","min-snapshots-to-keep":3}}`,
		"current-snapshot-id":  "7",
		"last-sequence-number": "2",
		"snapshot-log":         `[{"timestamp-ms":10000000000000,"snapshot-id":7}]`,
		"metadata-log":         `[{"timestamp-ms":9999999999999,"metadata-file":"first.json"}]`,
	} {
		assert.Equal(t, want, string(fields[name]), name)
	}
}

func TestTheLogNamesOnlyTheLatestMetadataFiles(t *testing.T) {
	content, next := []byte(committed), &metadata{}
	for n := range keptMetadataFiles + 2 {
		var err error
		next, err = successorOf(fmt.Sprint(n), content)
		require.NoError(t, err)
		content, err = next.encode()
		require.NoError(t, err)
	}
	require.Len(t, next.MetadataLog, keptMetadataFiles)
	assert.Equal(t, "2", next.MetadataLog[0].MetadataFile)
}

func TestMetadataOfAnotherKindIsNotEdited(t *testing.T) {
	for old, changed := range map[string]string{`"format-version":2`: `"format-version":3`, `"current-schema-id":1`: `"current-schema-id":2`, "{": ""} {
		_, err := successorOf("first.json", []byte(strings.Replace(committed, old, changed, 1)))
		assert.ErrorContains(t, err, "first.json", old)
	}
}
