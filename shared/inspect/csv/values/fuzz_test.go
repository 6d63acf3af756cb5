package values

import (
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// FuzzEvidence checks that recognizing a familiar value changes nothing, and holds
// what is accepted against the standard library's parsers.
func FuzzEvidence(f *testing.F) {
	for _, seed := range []string{
		"1|0|17|128|-129|40000|9223372036854775808", "1.50|2.25|0.5|-0.125|007|+1|-0", "1,234|5000|1,5", "1.234,5|12", "1,234.5|1e5|1E400",
		"true|FALSE|t| no ", "2026-01-31|2024-02-29|2026-02-29", "31/01/2026|1/2/2026 3:04:05.60 pm", "2026-01-31T10:00:00.1234567",
		"0.1|0.10000000000000001|9007199254740993|.5", "1 Jan 2026|March 31, 2026 1:00 PM", "1\u00a0234,5|1 000",
		"NA|NA| NA|1|-|2", "yes|no|yes|true",
		"$1.50|($2.25)|3-|$ 1,000.5|€2", "1|NA|5%|\\N|0", `="007"|=""|x|=1`, "2026-01-31T10:00Z|2026-01-31|2026-01-31 1:00 PM GMT+01", "31/01/26|1/2/69",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, column string) {
		var quick, thorough Evidence
		for i, cell := range strings.Split(column, "|") {
			quick.Add([]byte(cell), int64(i+1))
			forgetShapes(&thorough)
			thorough.Add([]byte(cell), int64(i+1))
			TidiedKindOf([]byte(cell))
			checkAgainstLibrary(t, strings.Trim(cell, " "), &quick)
		}
		require.Equal(t, withoutMoot(thorough), withoutMoot(quick))
	})
}

// forgetShapes has the next value studied, unless the column is text.
func forgetShapes(e *Evidence) {
	if !e.IsText() {
		e.usual = unsettled
	}
	if e.Tidied != nil {
		forgetShapes(&e.Tidied.Evidence)
	}
}

func checkAgainstLibrary(t *testing.T, value string, e *Evidence) {
	if value == "" {
		return
	}
	if n := &e.Point; !Earliest(n.Misfit, n.Exponent, n.Grouped).Found() {
		number, ok := new(big.Rat).SetString(value)
		require.True(t, ok, value)
		if !Earliest(n.Fraction, n.BeyondBits(64)).Found() {
			require.True(t, number.Num().IsInt64(), value)
		}
	}
	if d := &e.DayFirst; !Earliest(d.Misfit, d.Clock).Found() && !d.Layout.MonthName {
		layout := map[bool]string{true: "2006-1-2", false: "2-1-2006"}[d.Layout.YearFirst]
		_, err := time.Parse(layout, strings.ReplaceAll(value, string(d.Layout.Separator), "-"))
		require.NoError(t, err)
	}
}

// withoutMoot drops the facts about a reading that a misfit has ruled out.
func withoutMoot(e Evidence) Evidence {
	if e.usual = unsettled; e.Tidied != nil {
		e.Tidied.Evidence = withoutMoot(e.Tidied.Evidence)
	}
	for _, n := range []*Numbers{&e.Point, &e.Comma} {
		if n.Misfit.Found() {
			*n = Numbers{Misfit: n.Misfit}
		}
	}
	return e
}
