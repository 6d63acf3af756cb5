package columnar

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestShortBoundsStillEncloseTheirValue(t *testing.T) {
	for _, unit := range []string{"a", "é", "店", "😀", "\x00", "a\U0010FFFF", "\U0010FFFF", "\xff", "\x80", "\xff\x01"} {
		for n := range 2 * boundBytes {
			for _, start := range []string{"", "z"} {
				value := []byte(start + strings.Repeat(unit, n))
				least, greatest := below(value), above(value)
				require.True(t, bytes.Compare(least, value) <= 0 && bytes.Compare(value, greatest) <= 0, "%q", value)
				require.True(t, !utf8.Valid(value) || utf8.Valid(least) && utf8.Valid(greatest), "%q", value)
				require.LessOrEqual(t, len(least), boundBytes)
				if start != "" {
					require.LessOrEqual(t, len(greatest), boundBytes+utf8.UTFMax, "%q", value)
				}
			}
		}
	}
}
