package parts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/internal/phrase"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Terms are what a table asks of a version of its folder.
type Terms struct {
	// Served is empty for a new table.
	Served  record.ServedSet
	Settled record.Settled
	// Resettle lets the parts overrule what was settled.
	Resettle bool
	// Rule is the one that parts are held to. It is FollowAnyChange where the caller accepts any columns.
	Rule     record.SchemaRule
	LeaveOut bool
	// Salvage, with LeaveOut, is for a table that stays on its version and has lost some of what it reads.
	Salvage bool
	// DropsKept lets a new reading go without the last good rows that the table has of bad parts.
	DropsKept bool
	// AfterHold says that an earlier version failed its checks, and left bundles that this one may use.
	AfterHold   bool
	MostColumns int
}

// fixed returns the columns that must stay as they are.
func (t Terms) fixed() record.Layout {
	if t.Rule == record.FollowAnyChange {
		return nil
	}
	return t.Served.Layout
}

// stock is all that is on record for planning one version under one reading.
type stock struct {
	// wanted are the version's parts, by key. earlier are those that the table serves and the version lacks.
	wanted, earlier []record.StudiedPart
	// replaced are what an older version's parts were sent in place of. A bad one keeps their rows, whatever the table serves by now.
	replaced []record.StudiedPart
	bundles  []record.Bundle
	shapes   map[record.DocumentID]*record.Shape
	layouts  map[record.DocumentID]record.Layout
	// passing says that a part which is gone is only waiting out its grace period.
	passing bool
}

// member is a part on its way into the table.
type member struct {
	*record.StudiedPart
	shape  *record.Shape
	served bool
	// pack has its rows, or is nil.
	pack *record.Bundle
}

// Held is a part that is left out.
type Held struct {
	Key    string
	Reason *refusal.Refusal
}

// plan is what a table would be on a version.
type plan struct {
	*stock
	*joint
	members []*member // by key
	groups  []*group  // by their first keys
	held    []Held    // by key
	layout  record.Layout
}

const codeGone refusal.Code = "part_gone"

func (s *stock) plan(terms Terms) *plan {
	p := &plan{stock: s}
	all := s.members(terms)
	lastGood := s.lastGood(all[len(s.wanted):])
	take := func(m *member, fault *refusal.Refusal) {
		if earlier := lastGood[m.Key]; fault != nil && earlier != m {
			p.held, m = append(p.held, Held{m.Key, fault}), earlier
		} else if fault != nil {
			m = nil
		}
		if m != nil {
			p.members = append(p.members, m)
		}
	}
	for _, m := range all[:len(s.wanted)] {
		if fault := m.fault(); fault == nil || fault.Code != codeGone || !s.passing {
			take(m, fault)
		}
	}
	for {
		p.groups = s.group(p.members)
		if p.joint = join(p.groups, terms); len(p.faults) == 0 {
			break
		}
		p.members = nil
		for _, g := range p.groups {
			for _, m := range g.members {
				take(m, p.faults[g])
			}
		}
		slices.SortFunc(p.members, func(a, b *member) int { return cmp.Compare(a.Key, b.Key) })
	}
	slices.SortFunc(p.held, func(a, b Held) int { return cmp.Compare(a.Key, b.Key) })
	p.layout = p.layOut()
	return p
}

// lastGood returns, for each of the version's keys, the newest of some other parts that was sent before the version's own and still has its rows.
func (s *stock) lastGood(others []*member) map[string]*member {
	found := map[string]*member{}
	for _, m := range others {
		at, wanted := slices.BinarySearchFunc(s.wanted, m.Key, func(p record.StudiedPart, key string) int { return cmp.Compare(p.Key, key) })
		if newest := found[m.Key]; wanted && m.ID < s.wanted[at].ID && m.shape != nil && m.pack != nil && (newest == nil || m.ID > newest.ID) {
			found[m.Key] = m
		}
	}
	return found
}

// members returns one for each of the wanted parts, and then for each of the others.
func (s *stock) members(terms Terms) []*member {
	count := len(s.wanted) + len(s.earlier) + len(s.replaced)
	all, pointers, byID := make([]member, 0, count), make([]*member, 0, count), make(map[int64]*member, count)
	for _, parts := range [][]record.StudiedPart{s.wanted, s.replaced, s.earlier} {
		for i := range parts {
			all = append(all, member{StudiedPart: &parts[i], shape: s.shapes[parts[i].Shape]})
			byID[parts[i].ID], pointers = &all[len(all)-1], append(pointers, &all[len(all)-1])
		}
	}
	for i, b := range s.bundles {
		served := slices.Contains(terms.Served.Bundles, b.ID)
		for _, id := range b.Parts {
			if m := byID[id]; m != nil && !m.served {
				if m.served = served; !b.InPlace && b.Content != nil && (served || m.pack == nil || s.losses(m, b) < s.losses(m, *m.pack)) {
					m.pack = &s.bundles[i]
				}
			}
		}
	}
	return pointers
}

// losses counts the columns of a part that is gone whose own types a pack has not kept.
func (s *stock) losses(m *member, pack record.Bundle) (count int) {
	if !m.Gone || m.shape == nil {
		return 0
	}
	for i, o := range offersOf(m.shape, s.layouts[pack.Layout])[:len(m.shape.Columns)] {
		if o.Type != m.shape.Columns[i].Type {
			count++
		}
	}
	return count
}

// fault returns why a part cannot be in any table of its reading, or nil.
func (m *member) fault() *refusal.Refusal {
	switch {
	case m.Gone && m.pack == nil && m.Problem == nil:
		return badPart(codeGone, "Wait for the folder's next version. If an upload or a job stopped halfway, run it again.", "It has been overwritten or deleted in S3, and no copy of it is kept.")
	case m.Problem != nil:
		return m.Problem
	case m.shape == nil:
		return badPart("part_unread", "", "It has not been read yet.")
	}
	return nil
}

func (s *stock) group(members []*member) (groups []*group) {
	type likeness struct {
		shape, storedAs record.DocumentID
		served          bool
	}
	alike := map[likeness]*group{}
	for _, m := range members {
		like := likeness{shape: m.Shape, served: m.served}
		if m.Gone {
			like.storedAs = m.pack.Layout
		}
		if alike[like] == nil {
			alike[like] = &group{shape: m.shape, served: m.served, offers: offersOf(m.shape, s.layouts[like.storedAs])}
			groups = append(groups, alike[like])
		}
		alike[like].members = append(alike[like].members, m)
	}
	return groups
}

// offersOf returns what parts bring. Those that are gone have only what a pack of that layout has kept of them.
func offersOf(shape *record.Shape, storedAs record.Layout) (offers []offering) {
	stored := byKey(storedAs)
	for _, t := range shape.Columns {
		o := offering{columnKey: columnKey{t.Name, record.InFiles}, Trait: t, mayBeJSON: shape.Format == report.JSONLines}
		if c, gone := stored[o.columnKey]; gone && t.Type != report.Void {
			if o.Fit, o.Under = t.FitUnder(c.Notation), nil; !converts(c.Type, closed(o.Type)) || c.Type.IsNested() {
				o.Fit = report.Fit{Type: c.Type}
			}
			o.JSONText, o.mayBeJSON = c.JSONText, slices.Contains(c.JSONText, t.Name)
		}
		offers = append(offers, o)
	}
	for _, t := range shape.Folders {
		offers = append(offers, offering{columnKey: columnKey{t.Name, record.InFolder}, Trait: t})
	}
	return offers
}

func byKey(layout record.Layout) map[columnKey]record.SetColumn {
	columns := make(map[columnKey]record.SetColumn, len(layout))
	for _, c := range layout {
		columns[keyOf(c)] = c
	}
	return columns
}

// FileColumn has each row's part, by its key below the folder.
const FileColumn = "_file"

// layOut keeps the order that the table has, and adds new columns as the parts have them. A set without columns keeps the table's.
func (p *plan) layOut() (layout record.Layout) {
	var order []columnKey
	for _, c := range p.terms.Served.Layout {
		order = append(order, keyOf(c))
	}
	for _, g := range p.groups {
		for _, o := range g.offers {
			order = append(order, o.columnKey)
		}
	}
	unplaced := maps.Clone(p.columns)
	for _, key := range order {
		if c, due := unplaced[key]; due {
			layout = append(layout, record.SetColumn{Name: key.source, Source: key.source, Origin: key.origin, Type: closed(c.Type), Notation: p.notations[key], JSONText: c.jsonText})
			delete(unplaced, key)
		}
	}
	if !slices.ContainsFunc(layout, func(c record.SetColumn) bool { return c.Origin == record.InFiles }) && len(p.terms.Served.Layout) > 0 {
		return p.terms.Served.Layout
	}
	slices.SortStableFunc(layout, func(a, b record.SetColumn) int {
		return falseLast(a.Origin == record.InFiles, b.Origin == record.InFiles)
	})
	layout = append(layout, record.SetColumn{Name: FileColumn, Source: FileColumn, Origin: record.InKey, Type: report.Varchar})

	// A file's column gives way to a folder's of the same name, which is what a filter is most often meant for.
	taken := map[string]int{}
	for _, c := range layout {
		taken[c.Name]++
	}
	for i := range layout[:len(layout)-len(layout.Constants())] {
		for c := &layout[i]; taken[c.Name] > 1; taken[c.Name]++ {
			c.Name += "_in_file"
		}
	}
	return layout
}

// badParts returns the refusal that names the first of the held parts, or nil if there is none.
func (p *plan) badParts(outcome string) *refusal.Refusal {
	if len(p.held) == 0 {
		return nil
	}
	first := p.held[0]
	refused := *first.Reason
	refused.Code, refused.Repairable, refused.Count, refused.Part = "bad_part", false, int64(len(p.held)), first.Key
	refused.Cause = fmt.Sprintf("The part %q %s. %s", first.Key, outcome, first.Reason.Cause)
	if first.Reason.Code == "unsupported_format" {
		refused.WayOut = "If it is not data, give a `match` that leaves it out, such as \"**/*.csv\". " + refused.WayOut
	}
	if more := p.held[1:]; len(more) > 0 {
		keys := make([]string, len(more))
		for i, held := range more {
			keys[i] = held.Key
		}
		refused.Cause += fmt.Sprintf(" The other bad %s %s.", phrase.Plural(len(more), "part is", "parts are"), named(keys))
	}
	return &refused
}
