package blocks

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
)

type panicking struct{}

func (panicking) Read([]byte) (int, error) { panic("a decoder's bug") }

func TestAPanicWhileReadingAheadIsTheReadersError(t *testing.T) {
	t.Parallel()
	_, err := io.ReadAll(ReadAhead(t.Context(), panicking{}, 3, 16))
	assert.ErrorContains(t, err, "a decoder's bug")
}
