package exact_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/test/harness"
)

func jsonSetting(t *testing.T, variable string, fallback uint64) uint64 {
	if os.Getenv(variable) == "" {
		return fallback
	}
	n, err := strconv.ParseUint(os.Getenv(variable), 10, 64)
	require.NoError(t, err, variable)
	return n
}

// Every generated file has a type for each key, so each must register, as it is or
// repaired, and return exactly the values that were generated. So must its copy.
func TestJSONLinesProperty(t *testing.T) {
	t.Parallel()
	seed, files := jsonSetting(t, "TABLEMOUNT_SEED", 1), jsonSetting(t, "TABLEMOUNT_PROPERTY_FILES", 30)
	const batch = 15
	for first := uint64(0); first < files; first += batch {
		t.Run(fmt.Sprintf("seed %d from file %d", seed, first), func(t *testing.T) {
			t.Parallel()
			e := harness.NewEngine(t)
			for index := first; index < min(first+batch, files); index++ {
				requireJSONFileReadsBack(t, e, makeJSONFile(seed, index))
			}
		})
	}
}

func requireJSONFileReadsBack(t *testing.T, e *harness.Engine, file jsonFile) {
	const name = "f.jsonl"
	data := file.data
	rep, err := inspect.Inspect(t.Context(), inspect.Bytes(name, data), report.Options{})
	require.NoError(t, err)
	if refused := rep.Refusal(); refused != nil {
		require.True(t, !file.sound && refused.Repairable, "%v\n%q", refused, data)
		var repaired bytes.Buffer
		_, err := inspect.Repair(t.Context(), &repaired, inspect.Bytes(name, data), report.Options{})
		require.NoError(t, err, "%q", data)
		data = repaired.Bytes()
		rep = *acceptedAs(t, name, data)
	}
	view, err := e.Publish(t, name, data, &rep)
	require.NoError(t, err, "%q", data)
	rows := e.Rows(t, "SELECT * FROM "+view.SQL()+" ORDER BY "+jsonOrder)
	require.Len(t, rows, len(file.records), "%q", data)
	require.Equal(t, rows, e.Rows(t, "SELECT * FROM "+publishCopy(t, e, name, file.data)+" ORDER BY "+jsonOrder), "the copy of %q", file.data)
	for i, row := range rows {
		var values []any
		decoder := json.NewDecoder(strings.NewReader(row))
		decoder.UseNumber()
		require.NoError(t, decoder.Decode(&values))
		members := map[string]any{}
		for j, column := range rep.Columns {
			members[column.Name] = values[j]
		}
		require.True(t, file.records[i].matches(members), "record %d is %+v\nbut reads as %s\nunder %+v", i, file.records[i], row, rep.Columns)
	}
}
