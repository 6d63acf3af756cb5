package trino

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheSignaturesOfAnAnswerAreRetyped(t *testing.T) {
	answer := func(rawType string) string {
		scalar := `{"rawType":"` + rawType + `","arguments":[{"kind":"LONG","value":3}]}`
		return `{"id":"q","columns":[{"name":"\"rawType\":\"date\"","typeSignature":` + scalar + `},` +
			`{"typeSignature":{"rawType":"array","arguments":[{"kind":"TYPE","value":` + scalar + `}]}}],"data":[[{"rawType":"date"}]]}`
	}
	var d description
	for _, bare := range []string{`{"id":"q"}`, `{"columns":[]}`, "Bad gateway"} {
		assert.Equal(t, bare, string(d.retype([]byte(bare))))
		assert.Nil(t, d.found(), "a later answer has the columns")
	}
	assert.Equal(t, answer("varchar"), string(d.retype([]byte(answer("time with time zone")))))
	zoned := DataType{Base: "TIME WITH TIME ZONE", Precision: 3}
	require.Len(t, d.found(), 2)
	assert.Equal(t, zoned, d.found()[0].TypeSignature.DataType)
	assert.Equal(t, DataType{Base: "ARRAY", Fields: []Field{{Type: zoned}}}, d.found()[1].TypeSignature.DataType)
}
