package portal

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

func TestEveryOptionHasWordsOfTheScreens(t *testing.T) {
	for _, option := range refusal.Options() {
		assert.NotEmpty(t, words("`"+string(option)+"`"), option)
	}
	assert.Equal(t, "“If the columns change” is “Stay behind”; set “Repair” to “on”.", words("`on_schema_change` is `freeze`; set `repair` to `true`."))
}

func TestAFigureIsNeverRoundedToNoneOrAll(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", 0.00001: "<0.1%", 0.0025: "0.25%", 0.5: "50%", 0.99999: ">99.9%", 1: "100%"} {
		assert.Equal(t, want, percent(share))
	}
	for n, want := range map[float64]string{0: "0.00", 0.0025: "0.0025", -0.0000004: "-4e-07", 322.625: "322.62", 2e300: "2e+300"} {
		assert.Equal(t, want, number(n))
	}
}

func TestConditionsSurviveTheirTextArea(t *testing.T) {
	var stored, saved record.Checks
	for _, text := range []string{"qty ge 0", "note ne a\nb", "note not_in \"a\nb\",c", "note ne padded ", "note ne ", `"a eq b"`} {
		stored.Require = append(stored.Require, record.ParseRequirement(text))
	}
	assert.NoError(t, setCheck(&saved, "require", watchFields(record.Watch{Checks: stored}).Get("require")))
	assert.Equal(t, stored, saved)
	assert.Equal(t, []string{"It has at least 1 row"}, spellChecks(record.Checks{MinRows: 1}))
}

func TestAFormSurvivesAnAddress(t *testing.T) {
	fields := url.Values{"sql": {"SELECT 'Zoë & co'\r\n"}, "key": {"a", "b"}}
	assert.Equal(t, fields, unpack(pack(fields)))
	assert.Empty(t, unpack("not packed"))
}
