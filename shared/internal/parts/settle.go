package parts

import (
	"fmt"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
)

// poll counts the parts that speak for each of two answers.
type poll[Answer comparable] struct {
	answers []Answer
	votes   map[Answer]int
	witness map[Answer]string
}

func (p *poll[Answer]) add(answer Answer, g *group) {
	if p.votes == nil {
		p.votes, p.witness = map[Answer]int{}, map[Answer]string{}
	}
	if p.votes[answer] == 0 {
		p.answers, p.witness[answer] = append(p.answers, answer), g.firstKey()
	}
	p.votes[answer] += len(g.members)
}

// winner returns the answer of most parts, or the first of those that tie.
func (p *poll[Answer]) winner() (best Answer) {
	for i, answer := range p.answers {
		if i == 0 || p.votes[answer] > p.votes[best] {
			best = answer
		}
	}
	return best
}

func (p *poll[Answer]) says(answer Answer) string {
	if witness := p.witness[answer]; witness != "" {
		return fmt.Sprintf("the part %q", witness)
	}
	return "the table's earlier parts"
}

// settleHeader faults a part that seems to differ from the rest in having a header, which would cost it a row or give it one.
func (j *joint) settleHeader(groups []*group) {
	var headless poll[bool]
	for _, g := range groups {
		if g.shape.NoHeader != nil {
			headless.add(*g.shape.NoHeader, g)
		}
	}
	if j.noHeader = j.terms.Settled.NoHeader; len(headless.answers) > 0 && (j.noHeader == nil || j.terms.Resettle) {
		j.noHeader = new(headless.winner())
	}
	for _, g := range groups {
		switch own := g.shape.NoHeader; {
		case own == nil || *own == *j.noHeader:
		case *own:
			j.faults[g] = badPart("header_differs", "Give it a header, or set `no_header` to `false` if it has one.", "It seems to have no header, unlike %s.", headless.says(false))
		default:
			j.faults[g] = badPart("header_differs", "Take the header off, or set `no_header` to `true` if its first row is data.", "It seems to have a header, unlike %s.", headless.says(true))
		}
	}
}

// settleNotations lets the parts whose values prove a column's notation decide it for those whose values do not.
// What the table has settled stays, so that no part that comes or goes can change the values of the others.
func (j *joint) settleNotations(groups []*group) {
	polls := map[columnKey]*poll[report.Notation]{}
	for _, c := range j.terms.Served.Layout {
		j.notations[keyOf(c)] = j.terms.Settled.Notations[c.Name]
	}
	for _, g := range groups {
		for _, o := range g.offers {
			if o.Notation == "" || j.faults[g] != nil {
				continue
			}
			if polls[o.columnKey] == nil {
				polls[o.columnKey] = &poll[report.Notation]{}
			}
			polls[o.columnKey].add(o.Notation, g)
		}
	}
	for key, proved := range polls {
		if settled, winner := j.notations[key], proved.winner(); settled == "" || j.terms.Resettle || rivals[settled] == "" || settled.IsDateOrder() != winner.IsDateOrder() {
			j.notations[key] = winner
		}
	}
	for _, g := range groups {
		for _, o := range g.offers {
			if proved := polls[o.columnKey]; proved != nil && j.faults[g] == nil {
				j.checkNotation(g, o, proved)
			}
		}
	}
}

var (
	rivals = map[report.Notation]report.Notation{
		report.DayFirst: report.MonthFirst, report.MonthFirst: report.DayFirst, report.DecimalPoint: report.DecimalComma, report.DecimalComma: report.DecimalPoint,
	}
	notationWords = map[report.Notation]string{
		report.DayFirst: "the day first", report.MonthFirst: "the month first", report.DecimalPoint: "a decimal point", report.DecimalComma: "a decimal comma",
	}
)

// checkNotation allows parts their own decimal marks, which go with their separators, but not their own date orders.
func (j *joint) checkNotation(g *group, o offering, proved *poll[report.Notation]) {
	settled := j.notations[o.columnKey]
	rival := rivals[settled]
	_, leans := o.Under[rival]
	switch _, alsoLeans := o.Under[settled]; {
	case settled.IsDateOrder() && o.Notation == rival:
		j.faults[g] = badPart("date_order_differs", "Correct the dates, or write them with the year first.",
			"Its dates in the %s have %s, and those of %s have %s.", o.place(), notationWords[rival], proved.says(settled), notationWords[settled])
	case !settled.IsDateOrder() && !g.served && (leans || alsoLeans) && proved.votes[rival] > 0:
		j.faults[g] = badPart("decimal_mark_differs", "Write its numbers so that they show their mark, or set `decimal_mark`.",
			"Its numbers in the %s could have either decimal mark: %s has %s, and %s %s.", o.place(), proved.says(rival), notationWords[rival], proved.says(settled), notationWords[settled])
	default:
		return
	}
	j.faults[g].Columns = []string{o.source}
}

func (k columnKey) place() string {
	if k.origin == record.InFolder {
		return fmt.Sprintf("folder %q", k.source)
	}
	return fmt.Sprintf("column %q", k.source)
}
