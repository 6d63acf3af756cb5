package xlsx

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFormatSaysWhetherANumberIsADate(t *testing.T) {
	t.Parallel()
	for want, codes := range map[look][]string{
		asNumber:   {"General", "@", "0.00E+00", `#,##0.00 "days"`, `[Red]0;[Blue]\-0`, `0\ \h`, `_($* #,##0_)`, "[$USD] 0", "0 ms", "# ?/?"},
		asDate:     {"yyyy-mm-dd", "D.M.YY", "mmm", "mm", `[$-409]mmmm\ d,\ yyyy;@`, `[Red]yyyy"h"`},
		asDateTime: {"yyyy-mm-dd hh:mm:ss.000", "m/d/yy h:mm AM/PM"},
		asClock:    {"h:mm", "mm:ss.0", "h AM/PM"},
		asPadded:   {"00000", `000\-00\-0000`},
		asDuration: {"[h]:mm", "[mm]:ss"},
	} {
		for _, code := range codes {
			assert.Equal(t, want, lookOf(code), code)
		}
	}
}
