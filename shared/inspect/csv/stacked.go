package csv

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
)

// mostDetectedHeaderRows is how many rows a header may have on either side of its names.
const mostDetectedHeaderRows = 2

// stack finds the rows of the header whose names are rows[names]. It returns the first, and their number.
func stack(rows []row, names int, given overrides) (first, count int) {
	if given.headerRows == 1 || (given.basic && given.headerRows == 0) {
		return names, 1
	}
	first, end := names, names+1+countLowerHeaders(rows[names:])
	if end < len(rows) && underlines(&rows[end]) {
		end++
	}
	for first > max(names-mostDetectedHeaderRows, 0) && !rows[first].afterGap && groupsOver(&rows[first-1], &rows[first]) {
		first--
	}
	want := given.headerRows
	if want == 0 {
		want = max(end-first, given.before.Rows)
	}
	for end-first < want {
		wordsBelow := end < len(rows) && !rows[end].holdsData()
		headsBelow := wordsBelow && isHeader(rows[end:])
		switch above := rows[max(first-1, 0)]; {
		case first > 0 && !rows[first].afterGap && !above.holdsData() && (above.count > 1 || above.cells[0].text == "") && !headsBelow:
			first--
		case given.headerRows == 0 && !wordsBelow:
			return first, end - first
		default:
			end++
		}
	}
	first = max(first, min(end-want, names))
	return first, min(want, len(rows)-first)
}

// countLowerHeaders returns how many of the rows after the first are units, or names under their groups.
func countLowerHeaders(rows []row) int {
	start := 1 + slices.IndexFunc(rows[1:min(len(rows), mostDetectedHeaderRows+2)], func(r row) bool {
		return slices.ContainsFunc(r.cells, func(c sampled) bool { return isTyped(c.kind) && !isYear(c) && !isUnit(c.text) })
	})
	if start < 2 {
		return 0
	}
	body := near(rows[start:])
	p := patternOf(body, max(rows[0].fields, rows[1].fields), "")
	n := 0
	for n+1 < start && rows[n+1].afterGap == body[0].afterGap && continuesHeader(&rows[n], &rows[n+1], n > 0, body, &p) {
		n++
	}
	return n
}

// continuesHeader judges lower. Upper is nested when it continues a header itself.
func continuesHeader(upper, lower *row, nested bool, body []row, p *pattern) bool {
	c, mayBeHeadings := countWords(lower, body, p)
	merged := lower.cells[0].text == "" && upper.cells[0].text != "" && len(column(body, 0)) == len(body)
	switch {
	case !mayBeHeadings:
		return false
	case nested && lower.count == 1 && lower.cells[0].text != "": // the name of a data frame's index
		return isTyped(p.kindOf(0)) || upper.cells[0].text == ""
	case (upper.count < 2 && len(p.kinds) > 1 && upper.cells[0].text != "") || (upper.isLabelled() && upper.count < lower.count):
		return false // a title
	case c.units > 0 && c.units*2 >= c.words && (c.others == 0 || (c.plainUnits > 1 && c.plainUnits > c.others)):
		return lower.filled <= upper.fields
	case c.words < 2 || c.words*2 < c.numberColumns:
		return false
	case c.words == 2 && c.remarks > 0 && upper.count >= lower.count && !repeats(textsOf(upper.cells)): // a row that says why it has no numbers
		return false
	}
	return (merged && c.others == 0 && !lower.holdsYears()) || groupsOver(upper, lower) ||
		(c.words >= 3 && (nested || (isTyped(p.kindOf(0)) && c.others == 0) || echoes(upper, lower)) && describes(upper, lower, nested))
}

// describes reports whether lower could spell out the codes in upper.
func describes(upper, lower *row, nested bool) bool {
	return (nested || upper.count >= lower.count) && upper.filled <= lower.fields && !upper.holdsData() && !lower.holdsYears() && !repeats(textsOf(lower.cells))
}

// echoes reports whether some cell repeats the one above it, as no value repeats its heading.
func echoes(upper, lower *row) bool {
	for i, c := range lower.cells[:min(len(lower.cells), len(upper.cells))] {
		if c.text != "" && strings.EqualFold(c.text, upper.cells[i].text) {
			return true
		}
	}
	return false
}

// wordCount sorts the cells of a row that holds no numbers.
type wordCount struct {
	numberColumns int
	// words stand over numbers and dates. Some are units, which are plain unless only their brackets say so.
	words, units, plainUnits int
	// others stand over text, and are no units. Some are remarks, of five words or more.
	others, remarks int
}

// countWords reports false if a word over numbers is one that rows have too.
func countWords(r *row, body []row, p *pattern) (c wordCount, mayBeHeadings bool) {
	for i, cell := range r.cells {
		kind := p.kindOf(i)
		if kind == values.Number {
			c.numberColumns++
		}
		recurs := func(below sampled) bool { return below.text == cell.text }
		switch unit := isUnit(cell.text); {
		case cell.kind == values.Empty:
		case !isTyped(kind) && !unit:
			if c.others++; strings.Count(cell.text, " ") >= 4 {
				c.remarks++
			}
		case !isTyped(kind):
		case cell.isPlaceholder() || (cell.kind == values.Text && slices.ContainsFunc(column(body, i), recurs)):
			return c, false
		case unit:
			if c.words, c.units = c.words+1, c.units+1; !strings.ContainsAny(cell.text[:1], "([") {
				c.plainUnits++
			}
		case cell.kind != kind || i > 0: // years may be names, but are a first column's values
			c.words++
		}
	}
	return c, true
}

// underlines reports whether a row is the dashes that a database's client prints under the names.
func underlines(r *row) bool {
	return r.count == r.fields && strings.Trim(r.words(), "- ") == "" && strings.Contains(r.words(), "----")
}

func (r *row) holdsYears() bool { return slices.ContainsFunc(r.cells, isYear) }

// unitLike matches what is in brackets, and what has a sign that units have and words do not.
var unitLike = regexp.MustCompile(`^(\(.*\)|\[.*\])$|^[^\d]{0,8}[%‰°µμΩ²³^$€£¥][^ ]{0,8}( \w+)?$|^\w{1,6}(/[\w^-]{1,6})+$|^\D{0,4}000s?$|(?i)^deg|^yy+\W?mm|^(dd|mm|hh)\W(dd|mm)`)

var unitNames = strings.Fields(`m km cm mm um nm ft in mi m2 m3 km2 ha s sec ms us ns min h hr hrs d yr g kg mg ug t lb lbs oz l ml gal c f k
	pa hpa kpa mpa bar mbar psi atm n kn nm j kj mj cal kcal w kw mw wh kwh mwh gwh v mv kv a ma ah mah ohm hz khz mhz ghz rpm bpm db dbm
	rad mph kph kt knots cfs mol ppm ppb ppt psu ntu lux pct b kb mb gb px pcs ea qty count counts units index ratio au utc gmt
	usd eur gbp jpy chf cad aud cny inr dollars euros pounds thousands millions percent metres meters kilometres kilometers feet inches miles
	seconds minutes hours days weeks months years grams kilograms tonnes tons litres liters celsius fahrenheit kelvin volts amps watts`)

func isUnit(text string) bool {
	const longest = 30
	if text == "" || len(text) > longest || values.IsMarker([]byte(text)) || (text[0]-'0' <= 9 && !strings.HasPrefix(text, "000") && !strings.HasPrefix(text, "1/s")) {
		return false
	}
	return slices.Contains(unitNames, strings.ToLower(text)) || (unitLike.MatchString(text) && !isBracketedFigure(text))
}

func isBracketedFigure(text string) bool {
	var figure values.Figure
	return figure.Parse([]byte(text)) && figure.Read[0] != 0
}

// groupsOver reports whether upper names groups of lower's columns, as merged cells are saved.
func groupsOver(upper, lower *row) bool {
	if upper.count < 2 || upper.isLabelled() || upper.filled > lower.fields || (upper.isSentence() && !lower.isProse()) {
		return false
	}
	names := textsOf(lower.cells)
	if repeats(names) {
		return !repeats(joinHeadings([][]string{textsOf(upper.cells), names}))
	}
	groups := textsOf(upper.cells)
	if upper.holdsData() || upper.fields != lower.fields {
		return false
	}
	spans, mayBeTitle := 0, groups[0] != "" && names[0] != ""
	for i, group := range groups {
		switch {
		case group == "" || (i > 0 && group == groups[i-1]) || names[i] == "":
		case i+1 == len(groups) || (groups[i+1] != "" && groups[i+1] != group) || strings.HasSuffix(group, ":") || (mayBeTitle && strings.Count(group, " ") > 1):
			return false
		default:
			spans++
		}
	}
	return spans >= 2
}

// joinHeadings joins each column's headings with a space. A group covers the empty cells to its right, up to the next group of any row above.
func joinHeadings(rows [][]string) []string {
	last := len(rows) - 1
	if last == 0 {
		return rows[0]
	}
	width := 0
	for _, texts := range rows {
		width = max(width, len(texts))
	}
	joined, groups := make([]string, width), make([]string, len(rows))
	for i := range joined {
		own := make([]string, len(rows))
		for level, texts := range rows {
			if i < len(texts) && (level == 0 || !isNoUnit(texts[i])) {
				own[level] = strings.TrimSpace(texts[i])
			}
		}
		var parts []string
		for level, text := range own {
			named := slices.ContainsFunc(own[level+1:], func(below string) bool { return below != "" })
			switch {
			case text == "" && named:
				text = groups[level]
			case named && text != groups[level]:
				clear(groups[level:])
				groups[level] = text
			case !named:
				clear(groups[level:])
			}
			if text != "" && !slices.Contains(parts, text) {
				parts = append(parts, text)
			}
		}
		joined[i] = strings.Join(parts, " ")
	}
	return joined
}

func isNoUnit(text string) bool { return strings.Trim(text, "-– ") == "" }
