package csv

import (
	"math"
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/csv/values"
)

// ledger adds up the columns, so that a row which claims to be their total can be checked.
type ledger struct {
	// added are the columns that may hold figures.
	added []int
	width int
	// The rows without a label are in recent until a subtotal proves to be theirs, and then in earlier.
	// Those with a label that nothing proved, such as a company named Total, are in claimed.
	earlier, recent, claimed sums

	subtotals, labelled tally
}

// sums has a sum for each column.
type sums struct {
	rows    int64
	columns []sum
}

// sum is kept in both of a Figure's readings.
type sum struct {
	count            int64
	total, low, high [2]float64
	scale            [2]int
}

func newLedger(p *pattern) *ledger {
	fresh := func() sums { return sums{columns: make([]sum, len(p.kinds))} }
	return &ledger{added: p.figures, width: len(p.kinds), earlier: fresh(), recent: fresh(), claimed: fresh()}
}

func (l *ledger) add(cells [][]byte, line int64) {
	into := &l.recent
	name, found := labelOf(cells)
	if !found && l.earlier.rows+l.recent.rows+l.claimed.rows == 0 && len(cells[0]) == 0 {
		found = true // a total above its rows may have no label
	}
	if found {
		proved := l.recent.rows > 0 && l.recent.agreement(cells, name.column).holds()
		if proved || name.partial {
			l.subtotals.add(line)
			l.earlier, l.recent = l.earlier.plus(l.recent), sums{columns: make([]sum, l.width)}
			return
		}
		l.labelled.add(line)
		into = &l.claimed
	} else {
		name.column = -1
	}
	into.rows++
	var f values.Figure
	for _, i := range l.added {
		if name.column < i && i < len(cells) && len(cells[i]) > 0 && f.Parse(cells[i]) {
			into.columns[i].add(1, &f.Read, &f.Read, &f.Read, &f.Scale)
		}
	}
}

func (s *sum) add(count int64, total, low, high *[2]float64, scale *[2]int) {
	if s.count == 0 {
		s.low, s.high = *low, *high
	}
	s.count += count
	for i := range s.total {
		s.total[i] += total[i]
		s.scale[i] = max(s.scale[i], scale[i])
		if low[i] < s.low[i] {
			s.low[i] = low[i]
		}
		if high[i] > s.high[i] {
			s.high[i] = high[i]
		}
	}
}

func (s sums) plus(other sums) sums {
	both := sums{rows: s.rows + other.rows, columns: slices.Clone(s.columns)}
	for i, o := range other.columns {
		if o.count > 0 {
			both.columns[i].add(o.count, &o.total, &o.low, &o.high, &o.scale)
		}
	}
	return both
}

// equals allows for the rounding of figures that have decimals, up to a thousandth of the total.
func (s *sum) equals(f values.Figure) bool {
	for i, figure := range f.Read {
		slack := 1e-13 * float64(s.count) * max(-s.low[i], s.high[i])
		if scale := min(s.scale[i], f.Scale[i]); max(s.scale[i], f.Scale[i]) > 0 {
			units := min(float64(s.count+1)/2, 2*math.Sqrt(float64(s.count))) // errors of rounding mostly cancel out
			slack += min(units/math.Pow10(scale), 1.001e-3*math.Abs(figure))
		}
		if math.Abs(s.total[i]-figure) <= slack {
			return true
		}
	}
	return false
}

// mayAverage reports whether the figure could be a mean or a rate of the values.
func (s *sum) mayAverage(f values.Figure) bool {
	for i, figure := range f.Read {
		if (f.Scale[i] > 0 || f.Percent) && s.low[i] <= figure && figure <= s.high[i] {
			return true
		}
	}
	return false
}

// agreement is how a row's figures stand to the sums of their columns.
type agreement struct {
	figures, equal int
	// telling are equal by more than a single digit, which chance often gives.
	telling int
	// wrong are neither a sum, nor an average, nor the number of rows.
	wrong int
}

func (a agreement) holds() bool {
	return a.figures > 0 && (a.equal == a.figures || a.telling > a.wrong)
}

// agreement looks at the cells after the label.
func (s sums) agreement(cells [][]byte, label int) (a agreement) {
	for i := label + 1; i < min(len(cells), len(s.columns)); i++ {
		var f values.Figure
		if !f.Parse(cells[i]) {
			continue
		}
		switch column := &s.columns[i]; {
		case column.equals(f):
			if a.equal++; math.Abs(f.Read[0]) >= 10 || math.Abs(f.Read[1]) >= 10 || f.Scale != [2]int{} {
				a.telling++
			}
		case !column.mayAverage(f) && f.Read[0] != float64(s.rows):
			a.wrong++
		}
		a.figures++
	}
	return a
}

// proves reports whether a row's figures are the totals, with or without the rows that have a label themselves.
func (l *ledger) proves(cells [][]byte, label int) bool {
	plain := l.earlier.plus(l.recent)
	return plain.agreement(cells, label).holds() || (l.claimed.rows > 0 && plain.plus(l.claimed).agreement(cells, label).holds())
}

// innerTotals returns the rows inside the data that sum others. Totals that come before their rows are only known at the end.
func (l *ledger) innerTotals() tally {
	if l.subtotals.count > 0 {
		return l.subtotals
	}
	for i, plain := range l.recent.columns {
		if claimed := l.claimed.columns[i]; plain.count > claimed.count && claimed.count > 0 && claimed.total != [2]float64{} &&
			plain.equals(values.Figure{Read: claimed.total, Scale: claimed.scale}) {
			return l.labelled
		}
	}
	return tally{}
}

func (l *ledger) clone() *ledger {
	c := *l
	c.recent.columns, c.claimed.columns = slices.Clone(l.recent.columns), slices.Clone(l.claimed.columns)
	c.subtotals.lines, c.labelled.lines = slices.Clone(l.subtotals.lines), slices.Clone(l.labelled.lines)
	return &c
}
