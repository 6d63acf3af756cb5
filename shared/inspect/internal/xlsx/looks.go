package xlsx

import (
	"regexp"
	"strings"
)

// look is what a cell's format makes of a number. A workbook has no other mark of a date.
type look uint8

const (
	asNumber look = iota
	asDate
	asDateTime
	asClock
	asDuration
	asPadded // a number with zeros before it, such as a postal code
)

func (b *Book) readStyles(part string) error {
	var styles struct {
		Formats []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Cells []struct {
			Format int `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}
	if err := decode(b, part, &styles); err != nil {
		return err
	}
	own := map[int]look{}
	for _, format := range styles.Formats {
		own[format.ID] = lookOf(format.Code)
	}
	for _, style := range styles.Cells {
		found, isOwn := own[style.Format]
		if !isOwn {
			found = builtInLook(style.Format)
		}
		b.looks = append(b.looks, found)
	}
	return nil
}

// builtInLook knows the formats that a workbook names only by number. Those above 22 are East Asian and Thai.
func builtInLook(id int) look {
	between := func(first, last int) bool { return first <= id && id <= last }
	switch {
	case id == 22 || id == 77:
		return asDateTime
	case id == 46 || id == 79:
		return asDuration
	case between(18, 21) || between(32, 33) || between(45, 47) || between(75, 80):
		return asClock
	case between(14, 17) || between(27, 36) || between(50, 58) || between(71, 81):
		return asDate
	}
	return asNumber
}

var (
	// literals are the parts of a format that show as they are, and its colours, conditions and locales.
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p`)
	padded   = regexp.MustCompile(`^0[0 -]+$`)
	elapsed  = regexp.MustCompile(`^\[(h+|m+|s+)\]$`)
)

func lookOf(code string) look {
	code = literals.ReplaceAllStringFunc(strings.ToLower(code), func(literal string) string {
		if elapsed.MatchString(literal) {
			return "["
		}
		return ""
	})
	code, _, _ = strings.Cut(code, ";")
	clock := strings.ContainsAny(code, "hs")
	date := strings.ContainsAny(code, "yd") || strings.Contains(code, "mmm") || (strings.Contains(code, "m") && !clock)
	switch {
	case strings.Contains(code, "["):
		return asDuration
	case padded.MatchString(strings.Trim(code, " -")):
		return asPadded
	case strings.Contains(code, "#") || (strings.Contains(code, "0") && !strings.Contains(code, ":") && !strings.Contains(code, "s.0")): // a unit that its writer did not quote
		return asNumber
	case date && clock:
		return asDateTime
	case date:
		return asDate
	case clock:
		return asClock
	}
	return asNumber
}
