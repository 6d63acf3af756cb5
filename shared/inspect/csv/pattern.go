package csv

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
)

// pattern is what the rows of a table look like. Whatever stands above, among or below them is held against it.
type pattern struct {
	width int
	kinds []values.Kind
	// fewest is the fewest cells that a row has.
	fewest int
	// sparse is set when some row has a single value, marked when some starts as a comment does, and spaced when some reads as a sentence.
	sparse, marked, spaced bool
	// varied marks the columns that have more than one value.
	varied []bool
	// figures are the columns that have a number, or nothing yet.
	figures []int
}

func patternOf(rows []row, width int, marker string) pattern {
	p := pattern{width: width, fewest: width, kinds: make([]values.Kind, min(width, sampleCells))}
	for i := range p.kinds {
		cells := column(rows, i)
		p.kinds[i] = usualKind(cells)
		if len(cells) == 0 || slices.ContainsFunc(cells, func(c sampled) bool { return c.kind == values.Number }) {
			p.figures = append(p.figures, i)
		}
		p.varied = append(p.varied, slices.ContainsFunc(cells, func(c sampled) bool { return c.text != cells[0].text }))
	}
	for _, r := range rows {
		p.fewest, p.sparse, p.spaced = min(p.fewest, r.fields), p.sparse || r.count == 1, p.spaced || r.amongSpaced || r.isProse()
		p.marked = p.marked || (r.startsWith(marker) && !r.opensComment(marker))
	}
	return p
}

func isTyped(kind values.Kind) bool { return kind != values.Empty && kind != values.Text }

func (p *pattern) kindOf(column int) values.Kind {
	if column < len(p.kinds) {
		return p.kinds[column]
	}
	return values.Empty
}

var rankHeading = regexp.MustCompile(`(?i)^(rank|position|pos|place|id|no\.?|nr\.?|#)$|[ _]id$`)

// withoutRanks takes the columns that number the rows out of those that are added up: 1 and 2 make 3 by chance.
func (p *pattern) withoutRanks(header *row) {
	p.figures = slices.DeleteFunc(p.figures, func(i int) bool { return i < len(header.cells) && rankHeading.MatchString(header.cells[i].text) })
}

func (p *pattern) isConstant(column int) bool { return column < len(p.varied) && !p.varied[column] }

// contradicts reports whether the row has too many values, or one of another kind than its column.
func (p *pattern) contradicts(r *row) bool {
	for i, c := range r.cells {
		if kind := p.kindOf(i); isTyped(kind) && c.kind != values.Empty && c.kind != kind {
			return true
		}
	}
	return r.filled > p.width
}

// isApart reports whether the row is unlike the table's, if only by its length.
func (p *pattern) isApart(r *row) bool {
	return p.contradicts(r) || (p.width > 1 && (r.count == 1 || (r.isProse() && !p.spaced) || r.fields < p.fewest))
}

// placeholders stand for a value in words. Over numbers they are a first row with gaps, and not headings.
var placeholders = strings.Split("unknown|pending|missing|absent|none|not set|not provided|other|blank|nil|tbd|tba|tbc|withheld|suppressed|redacted|error|invalid|closed|?|.|..|...|x", "|")

// isPlaceholder also knows a bound, such as <0.5.
func (c sampled) isPlaceholder() bool {
	bound := strings.TrimLeft(c.text, "<>≤≥~= ")
	return slices.Contains(placeholders, strings.ToLower(strings.Trim(c.text, "()[]"))) || (bound != c.text && new(values.Figure).Parse([]byte(bound)))
}

// repeats reports whether any text but the empty one occurs twice.
func repeats(texts []string) bool {
	seen := make(map[string]bool, len(texts))
	for _, text := range texts {
		if seen[text] && text != "" {
			return true
		}
		seen[text] = true
	}
	return false
}

func textsOf(cells []sampled) []string {
	texts := make([]string, len(cells))
	for i, c := range cells {
		texts[i] = c.text
	}
	return texts
}
