package trino

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPlanOfAnUnknownShapeIsNotTakenToReadNothing(t *testing.T) {
	names, err := inputsOf(`{"inputTableColumnInfos":[{"table":{"catalog":"lake","schemaTable":{"schema":"m","table":"staff$data"}}}]}`)
	require.NoError(t, err)
	assert.Equal(t, []Name{{"lake", "m", "staff"}}, names)

	names, err = inputsOf(`{"inputTableColumnInfos":[]}`)
	require.NoError(t, err)
	assert.Empty(t, names)

	for _, plan := range []string{"", "Fragment 0", "{}", `{"inputs":[]}`} {
		_, err := inputsOf(plan)
		assert.Error(t, err, plan)
	}
}
