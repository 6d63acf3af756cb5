package csv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
)

// closer tells a table's last rows from the totals and remarks under them.
type closer struct {
	*pattern
	// ledger is nil when nothing in the file calls for sums.
	ledger *ledger
	rows   int64 // above the one being judged
	last   *row  // and the last of those, if it is at hand
	// printed is set when some row that is kept reads as a printer's mark does, as in a table of pages.
	printed bool
}

// closing is what stands under a table.
type closing struct {
	rows  []row
	total bool
	// doubt is a last row that is kept, and may not be one of the table's.
	doubt *row
}

// find takes the file's last rows.
func (c closer) find(tail []row) (found closing) {
	for i := range tail {
		if len(tail)-i <= tailLines { // `footer_rows` can make it far longer
			if closes, total := c.closes(tail[i:]); closes {
				found.rows, found.total = tail[i:], total
				break
			}
		}
		r := &tail[i]
		c.printed = c.printed || (r.count > 1 && printersMark.MatchString(r.words()))
		if found.doubt = nil; c.isDoubtful(r) {
			found.doubt = r
		}
		if c.rows, c.last = c.rows+1, r; c.ledger != nil {
			c.ledger.add(r.values(), r.line)
		}
	}
	return found
}

// closes reports whether the table ends before these rows. Any total among them must be proved, or stand beside one that is.
func (c *closer) closes(rows []row) (closes, total bool) {
	claims, gap := false, false
	for i := range rows {
		r := &rows[i]
		name, isLabelled := r.label()
		_, isCount := r.statedCount()
		switch gap = gap || r.afterGap; {
		case c.isProved(r):
			total = true
		case c.isPrinted(r):
		case isLabelled || isCount:
			// Among subtotals, the last of them is no more a closing row than the others.
			amongSubtotals := i == 0 && c.ledger != nil && c.ledger.subtotals.count > 0
			mayBeData := !isCount && !name.certain && !c.isApart(r)
			if claims = true; amongSubtotals || mayBeData {
				return false, false
			}
		case i == 0 && !c.isFootnote(r) && !c.signs(r, rows[1:]):
			return false, false
		case total && statistic.MatchString(r.cells[0].text):
		case !c.isApart(r) || (!gap && c.mayBeSparse(r)):
			return false, false
		}
	}
	return total || !claims, total
}

// isProved reports whether the row is a total by its label and its figures.
func (c *closer) isProved(r *row) bool {
	if count, stated := r.statedCount(); stated {
		oneWord := !strings.ContainsAny(r.cells[0].text, " :") && !strings.EqualFold(r.cells[0].text, "trailer")
		return count == c.rows && (!oneWord || c.isApart(r))
	}
	name, found := r.label()
	if !found {
		return false
	}
	apart := name.certain || isTyped(c.kindOf(name.column))
	if !apart && (c.namesMore(r, name) || (!name.bare && c.rows < 2)) {
		return false
	}
	return (c.ledger != nil && c.ledger.proves(r.values(), name.column)) || c.countsRows(r, name, apart)
}

// namesMore reports whether the row has other words or dates of its own, as a company would.
func (c *closer) namesMore(r *row, name label) bool {
	for i, cell := range r.cells {
		switch text := strings.ToLower(cell.text); {
		case i == name.column || cell.kind == values.Empty || (cell.kind == values.Number && i > name.column):
		case !strings.ContainsFunc(text, isSignificant) || text == "all" || strings.HasPrefix(text, "all ") || mentionsTotal([]byte(text)):
		case c.last != nil && i < len(c.last.cells) && c.last.cells[i].text == cell.text && c.isConstant(i): // such as a currency
		default:
			return true
		}
	}
	return false
}

// countsRows reports whether the row's one figure is the number of rows, in a place where it is no value.
func (c *closer) countsRows(r *row, name label, apart bool) bool {
	count := strconv.FormatInt(c.rows, 10)
	if r.count == 1 {
		return name.bare && digitsOf(name.text) == count
	}
	at := slices.IndexFunc(r.cells, func(cell sampled) bool { return cell.kind == values.Number })
	return r.count == 2 && at > name.column && digitsOf(r.cells[at].text) == count && !strings.ContainsAny(r.cells[at].text, "-(%") &&
		(apart || c.kindOf(at) != values.Number)
}

// isPrinted reports whether the row is a page number or the like, in a table whose own rows are not.
func (c *closer) isPrinted(r *row) bool {
	alike := c.printed && !r.afterGap && r.fields >= c.fewest && !c.contradicts(r)
	alike = alike || (!r.afterGap && r.fields >= c.fewest && !c.contradicts(r) && (c.sparse || !strings.Contains(r.words(), " ")))
	full := r.phrases() > 2 && r.count == c.width && !isTyped(c.kindOf(0))
	return rule.MatchString(r.words()) || (c.isApart(r) && !full && printersMark.MatchString(r.words()) && !alike)
}

// isFootnote reports whether the row is a few words after a blank line.
func (c *closer) isFootnote(r *row) bool {
	first := r.cells[0]
	if !r.afterGap || (c.last != nil && c.last.afterGap) || first.kind != values.Text || !c.isApart(r) || r.phrases() > max(c.width/2, 1) {
		return false
	}
	if first.quoted && r.count > 1 && r.count == c.width { // a sentence that holds the separator is not quoted up to it
		return false
	}
	words := len(strings.Fields(first.text))
	return words > 3 || r.isLabelled() || (isTyped(c.kindOf(0)) && (words > 1 || digitsOf(first.text) == ""))
}

// signs reports whether the row is a name after a blank line, above a printer's mark.
func (c *closer) signs(r *row, below []row) bool {
	return r.afterGap && r.fields < c.fewest && r.cells[0].kind == values.Text && len(below) > 0 && c.isPrinted(&below[0])
}

// mayBeSparse reports whether the row could be one of the table's that has only a name.
func (c *closer) mayBeSparse(r *row) bool {
	return r.fields >= c.fewest && !c.contradicts(r) && !r.isLabelled() && len(strings.Fields(r.words())) <= 3
}

// isDoubtful reports whether a reader might take a row that is kept for a closing one.
func (c *closer) isDoubtful(r *row) bool {
	name, isLabelled := r.label()
	_, isCount := r.statedCount()
	switch first := r.cells[0]; {
	case c.rows == 0:
		return false
	case isLabelled || isCount:
		return isCount || name.bare || name.certain || isTyped(c.kindOf(name.column))
	case statistic.MatchString(first.text):
		return true
	case first.text == "":
		return c.ledger != nil && c.rows > 1 && c.ledger.proves(r.values(), 0)
	case first.kind != values.Text:
		return false
	case isTyped(c.kindOf(0)) && !r.startsWith(usualMarker) && digitsOf(first.text) == "":
		return true
	default:
		return r.phrases() == 1 && c.isApart(r) && !c.sparse && strings.Contains(first.text, " ")
	}
}

// label returns the label of a row that also has a figure.
func (r *row) label() (label, bool) {
	name, found := labelOf(r.values())
	return name, found && ((name.bare && digitsOf(r.words()) != "") || slices.ContainsFunc(r.cells, func(c sampled) bool { return c.kind == values.Number }))
}

// statedCount returns the number in a row such as "(12 rows)" or "Record count: 12".
func (r *row) statedCount() (count int64, stated bool) {
	match := rowCount.FindStringSubmatch(r.words())
	if match == nil {
		return 0, false
	}
	count, err := strconv.ParseInt(digitsOf(match[1]+match[2]), 10, 64)
	return count, err == nil
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func digitsOf(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !isDigit(r) }), "")
}

func isSignificant(r rune) bool { return !isNoLetter(r) || isDigit(r) }

// withoutClosing leaves out of the evidence the last rows of a sample that may close it.
func withoutClosing(rows []row, given overrides) []row {
	const fewest = 2
	if given.footerRows != nil && *given.footerRows > 0 {
		return rows[:max(len(rows)-*given.footerRows, 1)]
	}
	all, width := len(rows), usualWidth(slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.filled == 1 }))
	for !given.basic && len(rows) > fewest {
		r := &rows[len(rows)-1]
		_, isLabelled := r.label()
		_, isCount := r.statedCount()
		isPrinted := rule.MatchString(r.words()) || ((r.phrases() <= 2 || len(rows) == all) && printersMark.MatchString(r.words()))
		if !isLabelled && !isCount && !isPrinted && (r.cells[0].kind != values.Text || r.phrases()*2 > width) {
			break
		}
		rows = rows[:len(rows)-1]
	}
	return rows
}
