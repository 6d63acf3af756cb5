package trino

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATimeIsShortenedWithoutLosingADigit(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-30":                         "2026-01-30",
		"-0044-03-15":                        "-0044-03-15",
		"10:20:30":                           "10:20:30",
		"10:20:30.000":                       "10:20:30",
		"10:20:30.000000000010":              "10:20:30.00000000001",
		"10:20:30.50+00:00":                  "10:20:30.5Z",
		"10:20:30-05:00":                     "10:20:30-05:00",
		"2026-01-31 10:20:30.100 UTC":        "2026-01-31 10:20:30.1Z",
		"2026-01-31 10:20:30 +05:30":         "2026-01-31 10:20:30+05:30",
		"2026-01-31 10:20:30 Europe/London":  "2026-01-31 10:20:30Z",
		"2026-07-31 10:20:30.5 Europe/Paris": "2026-07-31 10:20:30.5+02:00",
		"2026-07-31 10:20:30 Mars/Tharsis":   "2026-07-31 10:20:30 Mars/Tharsis",
		"+12345-01-31 10:20:30.0 Asia/Tokyo": "+12345-01-31 10:20:30 Asia/Tokyo",
		"-0044-03-15 10:20:30 -05:00":        "-0044-03-15 10:20:30-05:00",
	} {
		assert.Equal(t, want, shortTime(text))
	}
}

func TestOnlyTheSignaturesOfAnAnswerAreRetyped(t *testing.T) {
	answer := func(rawType string) string {
		return `{"id":"q","columns":[{"name":"\"rawType\":\"date\"","typeSignature":{"rawType":"` + rawType + `"}},` +
			`{"typeSignature":{"rawType":"array","arguments":[{"value":{"rawType":"` + rawType + `"}}]}}],"data":[[{"rawType":"date"}]]}`
	}
	var times textTimes
	for _, bare := range []string{`{"id":"q"}`, `{"columns":[]}`, "Bad gateway"} {
		assert.Equal(t, bare, string(times.retype([]byte(bare))))
		assert.Nil(t, times.columns.Load(), "a later answer has the columns")
	}
	assert.Equal(t, answer("varchar"), string(times.retype([]byte(answer("time with time zone")))))
	columns := []ResultColumn{{Type: "VARCHAR"}, {Type: "ARRAY(TIME(3) WITH TIME ZONE)"}}
	times.restore(columns)
	assert.Equal(t, []ResultColumn{{Type: "TIME WITH TIME ZONE"}, {Type: "ARRAY(TIME(3) WITH TIME ZONE)"}}, columns)
}
