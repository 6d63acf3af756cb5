package xlsx

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// shownDigits is the precision of Excel. A stored number has two more, of binary noise.
const shownDigits = 15

// shown returns a stored number as Excel would show it.
func shown(stored []byte) (number float64, ok bool) {
	number, err := strconv.ParseFloat(string(stored), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, false
	}
	if len(stored) > shownDigits {
		var digits [32]byte
		if rounded, err := strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], number, 'e', shownDigits-1, 64)), 64); err == nil {
			number = rounded
		}
	}
	return number, true
}

// isPlainest reports whether a number is stored as appendNumber would write it, as most are.
func isPlainest(stored []byte) bool {
	points := 0
	for _, b := range stored {
		if b == '.' {
			points++
		} else if b-'0' > 9 {
			return false
		}
	}
	last := stored[len(stored)-1]
	return len(stored) <= shownDigits && stored[0] > '0' && (points == 0 || (points == 1 && last > '0'))
}

func appendNumber(text []byte, number float64) []byte {
	switch size := math.Abs(number); {
	case size == 0:
		return append(text, '0')
	case size < 1e-9 || size >= 1e18:
		return strconv.AppendFloat(text, number, 'E', -1, 64)
	}
	return strconv.AppendFloat(text, number, 'f', -1, 64)
}

const (
	millisPerDay = 24 * 60 * 60 * 1000
	// leapDay is 29 February 1900, which Excel counts although it never was.
	leapDay = 60
	lastDay = 2958465 // 31 December 9999
	// daysTo1904 is how much later the second epoch starts.
	daysTo1904 = 1462

	clockLayout    = "15:04:05.999"
	dateTimeLayout = "2006-01-02 " + clockLayout
)

var epoch = time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)

// appendTime writes a number of days as its format has it, to the millisecond. One that is no date stays a number.
func (b *Book) appendTime(text []byte, serial float64, format look) ([]byte, Kind) {
	if math.Abs(serial) > lastDay+1 {
		return appendNumber(text, serial), Number
	}
	millis := int64(math.Round(serial * millisPerDay))
	days, clock := millis/millisPerDay, time.Duration(millis%millisPerDay)*time.Millisecond
	switch {
	case format == asDuration || (format == asClock && millis < 0):
		if millis < 0 {
			text, millis, clock = append(text, '-'), -millis, -clock
		}
		return epoch.Add(clock).AppendFormat(fmt.Appendf(text, "%02d", millis/(millisPerDay/24)), ":04:05.999"), Clock
	case millis >= 0 && days == 0 && (format == asClock || !b.from1904):
		return epoch.Add(clock).AppendFormat(text, clockLayout), Clock
	case b.from1904:
		days += daysTo1904
	case days == leapDay && format == asDate && clock == 0:
		return append(text, "1900-02-29"...), Date
	case days == leapDay:
		return epoch.Add(clock).AppendFormat(append(text, "1900-02-29 "...), clockLayout), Date
	case 0 < days && days < leapDay:
		days++
	}
	moment := epoch.AddDate(0, 0, int(days)).Add(clock)
	switch {
	case moment.Year() < 1 || moment.Year() > 9999:
		return appendNumber(text, serial), Number
	case format == asDate && clock == 0:
		return moment.AppendFormat(text, time.DateOnly), Date
	}
	return moment.AppendFormat(text, dateTimeLayout), Date
}

// appendISO writes a date that the strict format stores as text.
func appendISO(text, stored []byte, format look) ([]byte, Kind) {
	for _, layout := range [...]string{"2006-01-02T15:04:05", time.RFC3339, time.DateOnly} {
		moment, err := time.Parse(layout, string(stored))
		switch moment = moment.UTC().Round(time.Millisecond); {
		case err != nil:
		case (format == asDate || layout == time.DateOnly) && moment.Equal(moment.Truncate(24*time.Hour)):
			return moment.AppendFormat(text, time.DateOnly), Date
		default:
			return moment.AppendFormat(text, dateTimeLayout), Date
		}
	}
	return append(text, stored...), Clock
}
