package trino

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func nestedType(base string, parts ...DataType) DataType {
	t := DataType{Base: base}
	for _, part := range parts {
		t.Fields = append(t.Fields, Field{Type: part})
	}
	return t
}

func TestAMapWithNestedKeysIsKnownAtAnyDepth(t *testing.T) {
	date := DataType{Base: "DATE"}
	dates := nestedType("ARRAY", date)
	assert.False(t, nestedType("MAP", date, dates).holds(hasNestedKeys))
	assert.True(t, nestedType("ROW", date, nestedType("MAP", dates, date)).holds(hasNestedKeys))
}

func TestAScalarIsWrittenAsTheEngineWould(t *testing.T) {
	for _, c := range []struct {
		value any
		want  string
	}{
		{int64(9007199254740993), "9007199254740993"},
		{json.Number("9007199254740993"), "9007199254740993"},
		{true, "true"},
		{2.0, "2.0"},
		{1e15, "1e+15"},
		{1e-7, "1e-07"},
		{math.NaN(), "NaN"},
		{math.Inf(1), "Infinity"},
		{math.Inf(-1), "-Infinity"},
		{[]byte{0, 255}, "AP8="},
	} {
		assert.Equal(t, c.want, scalarText(c.value))
	}
}

func TestAMapIsItsSortedKeysAndValuesInTurn(t *testing.T) {
	text := DataType{Base: "VARCHAR"}
	got := exactValue(map[string]any{"b": nil, "a": []any{"", nil}}, nestedType("MAP", text, nestedType("ARRAY", text)))
	assert.Equal(t, []Value{{Text: "a"}, {Items: []Value{{}, {Null: true}}}, {Text: "b"}, {Null: true}}, got.Items)
}
