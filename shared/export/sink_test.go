package export

import (
	"encoding/base64"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/trino"
)

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

func TestNoFormatHoldsBackMoreThanARowGroup(t *testing.T) {
	t.Parallel()
	const rowGroupBytes = 32 << 20
	for format := range encoders {
		var written byteCounter
		out := newSink(format, &written)
		require.NoError(t, out.Start([]trino.Field{{Name: "noise", Type: trino.DataType{Base: "VARCHAR"}}}))
		random, noise := rand.NewChaCha8([32]byte{}), make([]byte, 48<<10) // which no codec shrinks much
		for given := 0; given < 3*rowGroupBytes; {
			_, _ = random.Read(noise)
			text := base64.StdEncoding.EncodeToString(noise)
			require.NoError(t, out.Row([]trino.Value{{Text: text}}))
			given += len(text)
			require.Less(t, given-int(written), rowGroupBytes+(2<<20), format)
		}
		facts, err := out.finish()
		require.NoError(t, err)
		assert.EqualValues(t, 1536, facts.Rows)
	}
}
