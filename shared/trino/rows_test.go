package trino

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestATypeIsTakenApart(t *testing.T) {
	date := DataType{Base: "DATE"}
	for text, want := range map[string]DataType{
		"DATE":                           date,
		"DECIMAL(18, 2)":                 {Base: "DECIMAL", Precision: 18, Scale: 2},
		"TIMESTAMP(6) WITH TIME ZONE":    {Base: "TIMESTAMP WITH TIME ZONE", Precision: 6},
		"MAP(DATE, ARRAY(DATE))":         {Base: "MAP", Fields: []Field{{Type: date}, {Type: DataType{Base: "ARRAY", Fields: []Field{{Type: date}}}}}},
		`ROW(DAY DATE, "A,""B) C" DATE)`: {Base: "ROW", Fields: []Field{{"day", date}, {`a,"b) c`, date}}},
		"ROW(INTERVAL DAY TO SECOND, TIME(3) WITH TIME ZONE)": {Base: "ROW", Fields: []Field{
			{Type: DataType{Base: "INTERVAL DAY TO SECOND"}}, {Type: DataType{Base: "TIME WITH TIME ZONE", Precision: 3}},
		}},
	} {
		assert.Equal(t, want, parseDataType(text), text)
	}
}

func TestTypesThatAnExportCannotFetchExactlyAreKnownAtAnyDepth(t *testing.T) {
	for text, exact := range map[string]bool{
		"TIMESTAMP(9)": true, "DECIMAL(38, 20)": true, "MAP(DATE, ARRAY(DATE))": true,
		"TIME(10)": false, "ARRAY(ROW(T TIMESTAMP(12) WITH TIME ZONE))": false, "ROW(M MAP(ARRAY(DATE), DATE))": false,
	} {
		assert.Equal(t, exact, parseDataType(text).fault() == "", text)
	}
}

func TestAScalarIsWrittenAsTheEngineWould(t *testing.T) {
	at := time.Date(2026, 1, 31, 1, 2, 3, 120e6, time.FixedZone("", -5*3600))
	for _, c := range []struct {
		value         any
		sqlType, want string
	}{
		{int64(9007199254740993), "BIGINT", "9007199254740993"},
		{json.Number("9007199254740993"), "BIGINT", "9007199254740993"},
		{true, "BOOLEAN", "true"},
		{2.0, "DOUBLE", "2.0"},
		{1e15, "DOUBLE", "1e+15"},
		{1e-7, "DOUBLE", "1e-07"},
		{math.NaN(), "DOUBLE", "NaN"},
		{math.Inf(1), "DOUBLE", "Infinity"},
		{math.Inf(-1), "DOUBLE", "-Infinity"},
		{[]byte{0, 255}, "VARBINARY", "AP8="},
		{at, "DATE", "2026-01-31"},
		{at, "TIMESTAMP(3)", "2026-01-31 01:02:03.120"},
		{at, "TIME(0) WITH TIME ZONE", "01:02:03-05:00"},
		{at, "TIMESTAMP(2) WITH TIME ZONE", "2026-01-31 01:02:03.12 -05:00"},
		{at.UTC(), "TIMESTAMP(0) WITH TIME ZONE", "2026-01-31 06:02:03 UTC"},
	} {
		assert.Equal(t, Value{Text: c.want}, exactValue(c.value, parseDataType(c.sqlType)))
	}
}

func TestAMapIsItsSortedKeysAndValuesInTurn(t *testing.T) {
	got := exactValue(map[string]any{"b": nil, "a": []any{"", nil}}, parseDataType("MAP(VARCHAR, ARRAY(VARCHAR))"))
	assert.Equal(t, []Value{{Text: "a"}, {Items: []Value{{}, {Null: true}}}, {Text: "b"}, {Null: true}}, got.Items)
}
