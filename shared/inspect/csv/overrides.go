package csv

import (
	"path"
	"strings"
	"unicode"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
)

// overrides is what the caller fixed. A zero field is left to detection.
type overrides struct {
	delimiter, quote byte
	charset          *charset
	headerRow        int64
	noHeader         *bool
	// The scan does not depend on these two, which the report carries to Declare.
	decimalMark, dateOrder string
	// tabsByName is set for a .tsv file. It is only a default, since such names are often wrong.
	tabsByName bool
}

// CheckOverrides refuses overrides that are invalid whatever the file holds.
func CheckOverrides(o report.Overrides) error {
	_, err := parseOverrides(o, "")
	return err
}

func parseOverrides(o report.Overrides, fileName string) (overrides, error) {
	suffix := strings.ToLower(path.Ext(text.TrimCompression(fileName)))
	given := overrides{headerRow: int64(o.HeaderRow), noHeader: o.NoHeader, tabsByName: suffix == ".tsv" || suffix == ".tab"}
	if o.HeaderRow < 0 {
		return given, refusal.Invalid("The option `header_row` counts lines from 1, and cannot be %d.", o.HeaderRow)
	}
	if d := o.Delimiter; d != "" {
		if d == `\t` || strings.EqualFold(d, "tab") {
			d = "\t"
		}
		if len(d) != 1 || d[0] >= unicode.MaxASCII || strings.ContainsAny(d, "\x00\r\n"+ctrlZ) || isAlphanumeric(d[0]) {
			return given, refusal.Invalid(
				"The option `delimiter` must be one ASCII character that is not a letter, a digit or a line break, and %.20q is not.", d)
		}
		given.delimiter = d[0]
	}
	if q := o.Quote; q != "" {
		if len(q) != 1 || q[0] <= ' ' || q[0] >= unicode.MaxASCII || q[0] == '\\' || isAlphanumeric(q[0]) {
			return given, refusal.Invalid("The option `quote` must be one ASCII punctuation mark other than a backslash, and %.20q is not.", q)
		}
		given.quote = q[0]
	}
	if given.delimiter != 0 && (given.delimiter == given.quote || (given.quote == 0 && given.delimiter == '"')) {
		return given, refusal.Invalid("The options `delimiter` and `quote` cannot both be %q.", string(given.delimiter))
	}
	given.decimalMark, given.dateOrder = o.DecimalMark, o.DateOrder
	if _, known := marksByOption[o.DecimalMark]; !known && o.DecimalMark != "" {
		return given, refusal.Invalid("The option `decimal_mark` must be \".\" or \",\", and %.20q is neither.", o.DecimalMark)
	}
	if _, known := ordersByOption[o.DateOrder]; !known && o.DateOrder != "" {
		return given, refusal.Invalid("The option `date_order` must be dmy, mdy or ymd, and %.20q is none of them.", o.DateOrder)
	}
	if o.Encoding != "" {
		named, ok := charsetNamed(o.Encoding)
		if !ok {
			return given, refusal.Invalid(
				"The `encoding` %.40q is not known. Use a name such as utf-8, windows-1250, shift_jis, gbk or utf-16le.", o.Encoding)
		}
		given.charset = &named
	}
	return given, nil
}

func isAlphanumeric(b byte) bool { return unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)) }
