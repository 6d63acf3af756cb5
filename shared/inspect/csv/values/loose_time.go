package values

import (
	"bytes"
	"regexp"
	"time"
)

// Pivot is the first two-digit year that is read as 19xx, as POSIX has it.
const Pivot = 69

// Zones are the first times of a column with a zone, and without.
type Zones struct {
	With, Without Example
	// Certain is set once a zone could not be the end of a span, as that of 09:00-10:00 could.
	Certain bool
}

var span = regexp.MustCompile(` (\d\d:\d\d)-(\d\d:\d\d)$`)

func (z *Zones) add(m moment, value []byte, line int64) {
	if !m.zoned {
		z.Without.keep(value, line)
		return
	}
	if z.With.keep(value, line); !z.Certain {
		times := span.FindSubmatch(value)
		z.Certain = times == nil || bytes.Compare(times[1], times[2]) >= 0
	}
}

// ShortYears is the evidence of dates such as 31/01/26.
type ShortYears struct {
	First Example

	notLeading bool // some date cannot start with its year
	low, high  [2]int
}

func (y *ShortYears) add(m moment, value []byte, line int64) {
	ends := [2]int{m.day, m.year % 100}
	if !y.First.Found() {
		y.low, y.high = ends, ends
		y.First.keep(value, line)
	}
	for i, n := range ends {
		y.low[i], y.high[i] = min(y.low[i], n), max(y.high[i], n)
	}
	y.notLeading = y.notLeading || m.layout.IsOrdered() || m.layout.Separator == '.' || digits(value) != 2 || !exists(fullYear(m.day), m.month, ends[1])
}

// MayLead reports whether the dates are as likely to start with their year: they all
// could, and their first numbers vary less than their last.
func (y *ShortYears) MayLead() bool {
	return y.First.Found() && !y.notLeading && y.high[0]-y.low[0] < y.high[1]-y.low[1]
}

func fullYear(short int) int {
	if short < Pivot {
		return 2000 + short
	}
	return 1900 + short
}

// parseLooseMoment also reads a zone and a two-digit year, which comes last unless yearFirst is set.
func parseLooseMoment(value []byte, yearFirst bool) (m moment, ok bool) {
	local, offset := cutZone(value)
	m, ok = (&cursor{rest: local, shortYears: true, yearFirst: yearFirst}).moment()
	m.zoned, m.timeOfDay = len(local) < len(value), m.timeOfDay-offset
	return m, ok
}

// cutZone takes Z, UTC, +01, -0700 or GMT+01:00 off a time of day.
func cutZone(value []byte) (local []byte, offset time.Duration) {
	clock := bytes.IndexByte(value, ':')
	if clock < 0 {
		return value, 0
	}
	if local, ok := bytes.CutSuffix(value, []byte("Z")); ok {
		return trimSpaces(local), 0
	}
	sign := len(value) - 1
	for sign > clock && value[sign] != '+' && value[sign] != '-' {
		sign--
	}
	if minutes, ok := parseOffset(value[sign+1:]); sign > clock && ok {
		if offset = time.Duration(minutes) * time.Minute; value[sign] == '-' {
			offset = -offset
		}
		value = trimSpaces(value[:sign])
	}
	if name := value[max(len(value)-3, 0):]; string(name) == "UTC" || string(name) == "GMT" {
		value = trimSpaces(value[:len(value)-3])
	}
	return value, offset
}

func parseOffset(text []byte) (minutes int, ok bool) {
	const farthest = 14 * 60 // that the engine takes
	if len(text) < 2 {
		return 0, false
	}
	c := cursor{rest: text[:2]}
	minutes = 60 * c.number(2, 2)
	if c.rest = text[2:]; len(c.rest) > 0 {
		c.skip(':')
		past := c.number(2, 2)
		c.require(past < 60)
		minutes += past
	}
	return minutes, !c.failed && len(c.rest) == 0 && minutes <= farthest
}

func (c *cursor) year(separator byte, m *moment) int {
	c.require(c.skip(separator))
	if m.shortYear = c.shortYears && digits(c.rest) == 2; m.shortYear {
		return fullYear(c.number(2, 2))
	}
	return c.number(4, 4)
}
