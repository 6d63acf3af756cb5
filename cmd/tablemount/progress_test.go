package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/client"
)

func TestABackfillHasABarForEachStage(t *testing.T) {
	var out strings.Builder
	bar := &progressBar{out: &out, amount: countedParts, columns: 80}
	bar.advance(client.Advance{})
	assert.Empty(t, out.String())
	bar.advance(client.Advance{Stage: "reading", Done: 2, Total: 8})
	bar.advance(client.Advance{Stage: "writing", Done: 8, Total: 8})
	assert.Regexp(t, `Reading \[={6} {18}\]  25%  2 parts of 8 parts.*Writing \[={24}\] 100%`, out.String())
	assert.True(t, strings.HasSuffix(out.String(), eraseLine))
}
