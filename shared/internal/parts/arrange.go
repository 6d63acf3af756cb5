package parts

import (
	"cmp"
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/record"
)

// A bundle is full at either of these. They bound what is written again when one of its parts changes.
const (
	bundleParts = 1000
	packBytes   = 32 << 20
	// mostSmall is how many bundles of a kind may be less than half full before they are merged.
	mostSmall = 8
)

// share is how much of a bundle a part fills.
func (m *member) share() float64 {
	if m.shape.InPlace {
		return 1.0 / bundleParts
	}
	return max(1.0/bundleParts, float64(m.Size)/packBytes)
}

// upkeep is what a part's rows need when the table's columns change.
type upkeep int

const (
	leave upkeep = iota
	carry
	reread
)

// upkeepOf compares, for the columns that a part has, those that its rows were packed for with the table's.
func upkeepOf(shape *record.Shape, packedFor, now map[columnKey]record.SetColumn) (need upkeep) {
	for _, t := range shape.Columns {
		was, is := packedFor[columnKey{t.Name, record.InFiles}], now[columnKey{t.Name, record.InFiles}]
		switch {
		case !slices.Equal(was.JSONText, is.JSONText), t.Under != nil && was.Notation != is.Notation && is.Type != report.Varchar:
			return reread
		case readsAs(was.Type, is.Type):
		case converts(was.Type, is.Type), t.Type == report.Void && is.Type != report.Varchar:
			need = carry
		default:
			return reread
		}
	}
	return need
}

// arrangement puts every member into one bundle.
type arrangement struct {
	*plan
	layoutID record.DocumentID
	unplaced map[int64]*member
	upkeeps  map[[2]record.DocumentID]upkeep
}

// arrange returns the bundles on record that the table can have as they are, and new ones for the other parts.
func (p *plan) arrange(layoutID record.DocumentID) (kept, added []record.Bundle) {
	a := arrangement{plan: p, layoutID: layoutID, unplaced: make(map[int64]*member, len(p.members)), upkeeps: map[[2]record.DocumentID]upkeep{}}
	for _, m := range p.members {
		a.unplaced[m.ID] = m
	}
	var small [2][]record.Bundle // packs, and bundles in place
	var inSmall [2][]*member
	for _, b := range slices.SortedStableFunc(slices.Values(p.bundles), func(x, y record.Bundle) int {
		return cmp.Or(falseLast(slices.Contains(p.terms.Served.Bundles, x.ID), slices.Contains(p.terms.Served.Bundles, y.ID)), len(y.Parts)-len(x.Parts))
	}) {
		if members, filled := a.claim(b); filled >= 0.5 {
			kept = append(kept, b)
		} else if members != nil {
			kind := kindOf(b.InPlace)
			small[kind], inSmall[kind] = append(small[kind], b), append(inSmall[kind], members...)
		}
	}
	var loose [2][]*member
	for _, m := range a.unplaced {
		loose[kindOf(m.shape.InPlace)] = append(loose[kindOf(m.shape.InPlace)], m)
	}
	for kind := range loose {
		if len(loose[kind]) > 0 && len(small[kind]) >= mostSmall {
			loose[kind], small[kind] = append(loose[kind], inSmall[kind]...), nil
		}
		kept, added = append(kept, small[kind]...), append(added, a.bundle(loose[kind])...)
	}
	return kept, added
}

func kindOf(inPlace bool) int {
	if inPlace {
		return 1
	}
	return 0
}

// claim takes a bundle's parts as placed, if it has just what the table wants of them.
func (a arrangement) claim(b record.Bundle) (members []*member, filled float64) {
	if !slices.EqualFunc(a.layouts[b.Layout].Constants(), a.layout.Constants(), func(x, y record.SetColumn) bool {
		return x.Source == y.Source && x.Type == y.Type && x.Notation == y.Notation
	}) {
		return nil, 0
	}
	for _, id := range b.Parts {
		m := a.unplaced[id]
		if m == nil || m.shape.InPlace != b.InPlace || (!b.InPlace && !a.standsIn(m, b)) {
			return nil, 0
		}
		members, filled = append(members, m), filled+m.share()
	}
	for _, id := range b.Parts {
		delete(a.unplaced, id)
	}
	return members, filled
}

// standsIn reports whether a pack has, or will have, a part's rows as the table needs them.
func (a arrangement) standsIn(m *member, b record.Bundle) bool {
	if b.Content == nil && m.Gone && b.CarriedFrom[slices.Index(b.Parts, m.ID)] == "" {
		return false
	}
	return a.upkeep(m, b.Layout) == leave
}

func (a arrangement) upkeep(m *member, packedFor record.DocumentID) upkeep {
	if packedFor == a.layoutID {
		return leave
	}
	key := [2]record.DocumentID{m.Shape, packedFor}
	need, known := a.upkeeps[key]
	if !known {
		need = upkeepOf(m.shape, byKey(a.layouts[packedFor]), byKey(a.layout))
		a.upkeeps[key] = need
	}
	return need
}

// bundle puts parts of one kind together in the order of their keys, so that a filter on a folder meets few bundles.
func (a arrangement) bundle(loose []*member) (bundles []record.Bundle) {
	slices.SortFunc(loose, func(x, y *member) int { return cmp.Compare(x.Key, y.Key) })
	open, filled := -1, 0.0
	for _, m := range loose {
		into := open
		if alone := m.share() >= 0.5; alone || open < 0 || filled+m.share() > 1.0001 {
			into, bundles = len(bundles), append(bundles, record.Bundle{ID: record.NewID(), InPlace: m.shape.InPlace, Layout: a.layoutID})
			if !alone {
				open, filled = into, 0
			}
		}
		if a.place(m, &bundles[into]); into == open {
			filled += m.share()
		}
	}
	return bundles
}

func (a arrangement) place(m *member, b *record.Bundle) {
	from := ""
	if m.pack != nil && (m.Gone || a.upkeep(m, m.pack.Layout) != reread) {
		from = m.pack.ID
		if m.Gone && (slices.Contains(m.pack.Respelled, m.ID) || a.becomesText(m)) {
			b.Respelled = append(b.Respelled, m.ID)
		}
	}
	b.Parts, b.CarriedFrom = append(b.Parts, m.ID), append(b.CarriedFrom, from)
}

func (a arrangement) becomesText(m *member) bool {
	was, now := byKey(a.layouts[m.pack.Layout]), byKey(a.layout)
	return m.Rows > 0 && m.shape.Format != report.Parquet && slices.ContainsFunc(m.shape.Columns, func(t report.Trait) bool {
		key := columnKey{t.Name, record.InFiles}
		return t.Type != report.Void && was[key].Type != report.Varchar && now[key].Type == report.Varchar
	})
}
