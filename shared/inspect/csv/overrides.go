package csv

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
)

// overrides is what the caller fixed. A zero field is left to detection.
type overrides struct {
	delimiter, quote, escape byte
	charset                  *charset
	headerRow                int64
	noHeader                 *bool
	headerRows               int
	footerRows               *int
	// marker starts the comments that are looked for, if any are.
	marker      string
	markerGiven bool
	// extraColumns takes longer rows, and rowNames lets them be found to have names.
	extraColumns, rowNames bool
	basic                  bool
	nulls                  []string
	before                 report.HeaderShape
	// The report carries these two to Declare.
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
	if e := o.Escape; e != "" {
		if !punctuation.MatchString(e) || len(e) != 1 || e[0] == given.delimiter || e == cmp.Or(o.Quote, `"`) {
			return given, refusal.Invalid("The option `escape` must be one ASCII punctuation mark other than the separator and the quote, and %.20q is not. A doubled quote needs none.", e)
		}
		given.escape = e[0]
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
	return given, given.parseShape(o)
}

const (
	mostHeaderRows = 10
	mostFooterRows = 1000
	mostNullValues = 50
)

func (given *overrides) parseShape(o report.Overrides) error {
	given.headerRows, given.footerRows, given.basic = o.HeaderRows, o.FooterRows, o.Detection == report.BasicDetection
	given.extraColumns, given.rowNames = o.ExtraColumns != nil && *o.ExtraColumns, o.ExtraColumns == nil && !given.basic
	if given.markerGiven = o.Comment != "" && o.Comment != report.NoComments; given.markerGiven {
		given.marker = o.Comment
	} else if o.Comment == "" && !given.basic {
		given.marker = usualMarker
	}
	if o.NullValues != nil {
		for _, value := range *o.NullValues {
			given.nulls = append(given.nulls, strings.Trim(value, " "))
		}
	}
	switch {
	case !given.basic && o.Detection != "" && o.Detection != "full":
		return refusal.Invalid("The option `detection` is `basic` or `full`, and %.20q is neither.", o.Detection)
	case o.HeaderRows < 0 || o.HeaderRows > mostHeaderRows:
		return refusal.Invalid("The option `header_rows` is from 1 to %d, and cannot be %d.", mostHeaderRows, o.HeaderRows)
	case o.HeaderRows > 1 && given.lacksHeader():
		return refusal.Invalid("The option `header_rows` cannot be %d while `no_header` is `true`.", o.HeaderRows)
	case o.FooterRows != nil && (*o.FooterRows < 0 || *o.FooterRows > mostFooterRows):
		return refusal.Invalid("The option `footer_rows` is from 0 to %d, and cannot be %d.", mostFooterRows, *o.FooterRows)
	case given.markerGiven && (!punctuation.MatchString(o.Comment) || strings.ContainsAny(o.Comment, o.Delimiter+cmp.Or(o.Quote, `"`))):
		return refusal.Invalid("The option `comment` is `none`, or up to four ASCII punctuation marks other than the separator and the quote, and %.20q is not.", o.Comment)
	case len(given.nulls) > mostNullValues || slices.ContainsFunc(given.nulls, isNoNullValue):
		return refusal.Invalid("The option `null_values` takes up to %d values, each of up to 100 bytes and without control characters.", mostNullValues)
	}
	return nil
}

var punctuation = regexp.MustCompile(`^[[:punct:]]{1,4}$`)

func isNoNullValue(value string) bool {
	return len(value) > 100 || !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl)
}

func (given overrides) lacksHeader() bool { return given.noHeader != nil && *given.noHeader }

// inFull returns basic overrides as they would be without that.
func (given overrides) inFull() overrides {
	given.basic, given.rowNames, given.marker = false, !given.extraColumns, cmp.Or(given.marker, usualMarker)
	return given
}

// under leaves out a marker that cannot start a first cell, with that separator and quote.
func (given overrides) under(delimiter, quote byte) overrides {
	if strings.ContainsAny(given.marker, string([]byte{delimiter, quote})) {
		given.marker, given.markerGiven = "", false
	}
	return given
}

func isAlphanumeric(b byte) bool { return unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)) }
