package export

import (
	"encoding/base64"
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/trino"
)

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// It is not parallel, since it weighs the whole heap.
func TestLongValuesAreNeitherKeptNorWrittenAgainAsStatistics(t *testing.T) {
	const rows, size = 55, 900_000
	text := trino.DataType{Base: "VARCHAR"}
	for name, sqlType := range map[string]trino.DataType{
		"text": text, "bytes": {Base: "VARBINARY"}, "JSON": {Base: "JSON"}, "a list": {Base: "ARRAY", Fields: []trino.Field{{Type: text}}},
	} {
		var written byteCounter
		before, most, out := liveBytes(), 0, newSink(report.Parquet, &written)
		require.NoError(t, out.Start([]trino.Field{{Name: "long", Type: sqlType}}))
		for n := range rows {
			value := trino.Value{Text: base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%0*d", size/4*3, n))}
			if sqlType.Nested() {
				value = trino.Value{Items: []trino.Value{value}}
			}
			require.NoError(t, out.Row([]trino.Value{value}))
			if n%6 == 0 {
				most = max(most, liveBytes()-before)
			}
		}
		_, err := out.finish()
		require.NoError(t, err)
		assert.Less(t, most, 16*size, "%s: the heap", name)
		assert.Less(t, int(written), rows*size/15, "%s: the file, of values that compress twentyfold", name)
	}
}
