package values

import "time"

// Layout is how a column writes its dates. One column has one layout.
type Layout struct {
	Separator byte
	YearFirst bool
	// MonthName is set for 31 Jan 2026 and January 31, 2026, which say their own order.
	MonthName bool
}

// IsOrdered reports whether a date in this layout says where its day and month are.
func (l Layout) IsOrdered() bool { return l.YearFirst || l.MonthName }

// ISO is the layout of 2026-01-31.
var ISO = Layout{Separator: '-', YearFirst: true}

// Times is the evidence for reading a column as dates, with day and month in one order.
// Each Example is the first value of its kind.
type Times struct {
	Layout   Layout
	Misfit   Example // not a date or a timestamp in the column's layout
	Ordered  Example // would be another date, or none, in the other order
	Clock    Example // has a time of day
	Meridiem Example // has AM or PM
}

func (e *Evidence) mayBeTimes() bool {
	return !e.DayFirst.Misfit.Found() || !e.MonthFirst.Misfit.Found()
}

func (e *Evidence) momentOf(value []byte) (m moment, ok bool) {
	switch {
	case !e.mayBeTimes():
		return m, false
	case e.loose:
		return parseLooseMoment(value, e.YearFirst)
	}
	return parseMoment(value)
}

func (e *Evidence) addTime(m moment, ok bool, value []byte, line int64) {
	if ok {
		e.Zones.add(m, value, line)
	}
	if ok && m.shortYear {
		e.ShortYears.add(m, value, line)
	}
	e.DayFirst.add(m, ok, value, line)
	if !m.layout.IsOrdered() {
		m.day, m.month = m.month, m.day
	}
	e.MonthFirst.add(m, ok, value, line)
}

func (t *Times) add(m moment, ok bool, value []byte, line int64) {
	if t.Misfit.Found() {
		return
	}
	if ok && t.Layout == (Layout{}) {
		t.Layout = m.layout
	}
	if !ok || m.layout != t.Layout || !exists(m.year, m.month, m.day) {
		t.Misfit.keep(value, line)
		return
	}
	if !m.layout.IsOrdered() && m.day != m.month {
		t.Ordered.keep(value, line)
	}
	if m.clock {
		t.Clock.keep(value, line)
	}
	if m.meridiem {
		t.Meridiem.keep(value, line)
	}
}

// moment is a value taken apart, with the day first unless the year is.
type moment struct {
	layout           Layout
	year, month, day int
	clock, meridiem  bool
	shortYear, zoned bool
	timeOfDay        time.Duration
}

func parseMoment(value []byte) (m moment, ok bool) { return (&cursor{rest: value}).moment() }

func (c *cursor) moment() (m moment, ok bool) {
	value := c.rest
	n := digits(value)
	if n+1 >= len(value) {
		return m, false
	}
	separator := value[n]
	switch {
	case n == 0:
		m.layout = Layout{Separator: ' ', MonthName: true}
		m.month, m.day = c.monthName(), c.after(' ', 1, 2)
		c.skip(',')
		m.year = c.year(' ', &m)
	case (separator == ' ' || separator == '-') && !isDigit(value[n+1]):
		m.layout, m.day = Layout{Separator: separator, MonthName: true}, c.number(1, 2)
		c.skip(separator)
		m.month = c.monthName()
		m.year = c.year(separator, &m)
	case separator != '-' && separator != '/' && separator != '.':
		return m, false
	case n == 4:
		m.layout = Layout{Separator: separator, YearFirst: true}
		m.year, m.month, m.day = c.number(4, 4), c.after(separator, 1, 2), c.after(separator, 1, 2)
	case c.yearFirst:
		m.layout, m.shortYear = Layout{Separator: separator, YearFirst: true}, true
		m.year, m.month, m.day = fullYear(c.number(2, 2)), c.after(separator, 1, 2), c.after(separator, 1, 2)
	default:
		m.layout, m.day, m.month = Layout{Separator: separator}, c.number(1, 2), c.after(separator, 1, 2)
		m.year = c.year(separator, &m)
		c.require(!m.shortYear || separator != '.' || len(value)-len(c.rest) == len("31.01.26")) // 1.2.10 is a version
	}
	if c.skip(' ') || (m.layout.YearFirst && c.skip('T')) {
		m.clock = true
		m.timeOfDay, m.meridiem = c.clock()
	}
	return m, !c.failed && len(c.rest) == 0
}

// cursor reads the parts of a date in turn, and remembers whether one was wrong.
type cursor struct {
	rest   []byte
	failed bool
	// shortYears lets a year have two digits, and yearFirst puts such a year first.
	shortYears, yearFirst bool
}

func (c *cursor) require(holds bool) { c.failed = c.failed || !holds }

func (c *cursor) skip(b byte) bool {
	if len(c.rest) == 0 || c.rest[0] != b {
		return false
	}
	c.rest = c.rest[1:]
	return true
}

func (c *cursor) number(shortest, longest int) int {
	n := digits(c.rest)
	c.require(shortest <= n && n <= longest)
	value := 0
	for _, digit := range c.rest[:min(n, longest)] {
		value = value*10 + int(digit-'0')
	}
	c.rest = c.rest[n:]
	return value
}

func (c *cursor) after(separator byte, shortest, longest int) int {
	c.require(c.skip(separator))
	return c.number(shortest, longest)
}

var monthNames = [...]string{
	"january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december",
}

// monthName reads an English month, in full or as three letters.
func (c *cursor) monthName() int {
	for i, name := range monthNames {
		for _, n := range [...]int{len(name), 3} {
			if n <= len(c.rest) && spells(c.rest[:n], name[:n]) {
				c.rest = c.rest[n:]
				return i + 1
			}
		}
	}
	c.failed = true
	return 0
}

// clock reads a time of day that microseconds hold exactly.
func (c *cursor) clock() (timeOfDay time.Duration, meridiem bool) {
	hour, minute, second, micros := c.number(1, 2), c.after(':', 2, 2), 0, 0
	if c.skip(':') {
		if second = c.number(2, 2); c.skip('.') {
			n := digits(c.rest)
			c.require(1 <= n && n <= 9 && len(withoutTrailingZeros(c.rest[:n])) <= 6)
			micros, c.rest = int(scaled(0, c.rest[:n], 6)), c.rest[n:]
		}
	}
	c.require(hour < 24 && minute < 60 && second < 60)
	if meridiem = spells(c.rest, " am") || spells(c.rest, " pm"); meridiem {
		c.require(1 <= hour && hour <= 12)
		if hour %= 12; spells(c.rest, " pm") {
			hour += 12
		}
		c.rest = nil
	}
	return time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(micros)*time.Microsecond, meridiem
}

var daysIn = [13]int{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func exists(year, month, day int) bool {
	if year < 1 || month < 1 || month > 12 || day < 1 {
		return false
	}
	return day <= daysIn[month] || (month == 2 && day == 29 && year%4 == 0 && (year%100 != 0 || year%400 == 0))
}

func isISODate(v []byte) bool {
	if len(v) != len("2026-01-31") || v[4] != '-' || v[7] != '-' {
		return false
	}
	y1, y2, y3, y4, m1, m2, d1, d2 := v[0]-'0', v[1]-'0', v[2]-'0', v[3]-'0', v[5]-'0', v[6]-'0', v[8]-'0', v[9]-'0'
	if y1 > 9 || y2 > 9 || y3 > 9 || y4 > 9 || m1 > 9 || m2 > 9 || d1 > 9 || d2 > 9 {
		return false
	}
	return exists(int(y1)*1000+int(y2)*100+int(y3)*10+int(y4), int(m1*10+m2), int(d1*10+d2))
}
