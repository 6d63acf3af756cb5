package xlsx

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Sheets lists the sheets, each with the start of its first rows.
func (b *Book) Sheets(ctx context.Context) ([]report.Sheet, error) {
	const rows, cells, characters = 4, 6, 40
	sheets := make([]report.Sheet, len(b.sheets))
	for i, s := range b.sheets {
		area, listed := wholeSheet, &sheets[i]
		area.sheet, *listed = s, report.Sheet{Name: s.name, Hidden: s.hidden, FirstRows: [][]string{}}
		_, err := b.Read(ctx, area, func(row Row) error {
			start := slices.IndexFunc(row.Cells, func(c Cell) bool { return len(c.Text) > 0 })
			var texts []string
			for _, cell := range row.Cells[start:min(start+cells, len(row.Cells))] {
				texts = append(texts, fmt.Sprintf("%.*s", characters, cell.Text))
			}
			if listed.FirstRows = append(listed.FirstRows, texts); len(listed.FirstRows) == rows {
				return errEnough
			}
			return nil
		})
		switch {
		case refusal.In(err) != nil && len(listed.FirstRows) == 0: // it says why if it is chosen, and is not passed over as empty
			listed.FirstRows = [][]string{{"…"}}
		case err != nil && refusal.In(err) == nil:
			return nil, err
		}
	}
	return sheets, nil
}

// Choice is what says which cells to read.
type Choice struct {
	Sheet, Range string
	// Earlier is the sheet that earlier versions were read from.
	Earlier string
}

// Choose finds the area among the book's sheets.
func (b *Book) Choose(c Choice, sheets []report.Sheet) (Area, error) {
	area, onSheet, err := b.findRange(c)
	if err != nil {
		return area, err
	}
	if onSheet != "" && c.Sheet != "" && !sameName(onSheet, c.Sheet) {
		return area, refusal.New(refusal.BadFile, "range_not_found", fmt.Sprintf("The `range` %q is on the sheet %q, and `sheet` is %q.", c.Range, onSheet, c.Sheet),
			"Leave `sheet` empty, or name that one.")
	}
	name := cmp.Or(onSheet, c.Sheet, c.Earlier)
	at := firstOf(sheets, func(s report.Sheet) bool { return s.Name == name }, func(s report.Sheet) bool { return sameName(s.Name, name) })
	if name == "" {
		at = firstOf(sheets, func(s report.Sheet) bool { return !s.Hidden && len(s.FirstRows) > 0 }, func(s report.Sheet) bool { return !s.Hidden })
	}
	switch {
	case len(sheets) == 0:
		return area, refusal.New(refusal.BadFile, "sheet_not_found", "The workbook has no sheet of cells.", "Upload one that has.")
	case at < 0:
		cause := fmt.Sprintf("The workbook has no sheet named %q.", name)
		if name == "" {
			cause = "The workbook has no visible sheet."
		} else if onSheet == "" && c.Sheet == "" {
			cause = fmt.Sprintf("The workbook has no sheet named %q, from which the table has read so far.", name)
		}
		return area, refusal.New(refusal.BadFile, "sheet_not_found", cause, fmt.Sprintf("Set `sheet` to one that it has: %s.", Names(sheets)))
	}
	area.sheet = b.sheets[at]
	return area, nil
}

func sameName(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }

func firstOf(sheets []report.Sheet, best, otherwise func(report.Sheet) bool) int {
	if at := slices.IndexFunc(sheets, best); at >= 0 {
		return at
	}
	return slices.IndexFunc(sheets, otherwise)
}

// Names lists sheets for a sentence.
func Names(sheets []report.Sheet) string {
	const most = 20
	var names []string
	for _, s := range sheets[:min(len(sheets), most)] {
		switch name := strconv.Quote(s.Name); {
		case s.Hidden:
			names = append(names, name+" (hidden)")
		case len(s.FirstRows) == 0:
			names = append(names, name+" (empty)")
		default:
			names = append(names, name)
		}
	}
	return places{count: int64(len(sheets)), first: names}.String()
}

// findRange returns the cells that a choice means, and their sheet if the range itself says which.
func (b *Book) findRange(c Choice) (area Area, onSheet string, err error) {
	if c.Range == "" {
		return wholeSheet, "", nil
	}
	if area, onSheet, ok := parseQualified(c.Range); ok {
		return area, onSheet, nil
	}
	named, err := b.namedAreas()
	if err != nil {
		return area, "", err
	}
	var known places
	var matches []namedArea
	for _, n := range named {
		if known.add(strconv.Quote(n.name)); sameName(n.name, c.Range) {
			matches = append(matches, n)
		}
	}
	if len(matches) > 0 { // each sheet may have a range of the same name
		at := max(slices.IndexFunc(matches, func(n namedArea) bool { return sameName(n.onSheet, cmp.Or(c.Sheet, c.Earlier)) }), 0)
		return matches[at].Area, matches[at].onSheet, nil
	}
	wayOut := "Set `range` to cells, from the top left to the bottom right, such as \"B3:F40\" or \"B3:F\"."
	if known.count > 0 {
		wayOut += fmt.Sprintf(" It may also be one of the workbook's names: %s.", known)
	}
	return area, "", refusal.New(refusal.BadFile, "range_not_found", fmt.Sprintf("The workbook has no table or range named %q.", c.Range), wayOut)
}

// parseQualified reads cells that may follow their sheet, as in 'Q1 sales'!$B$3:$F$40.
func parseQualified(text string) (area Area, onSheet string, ok bool) {
	at := strings.LastIndex(text, "!")
	if onSheet = text[:max(at, 0)]; len(onSheet) > 1 && onSheet[0] == '\'' {
		onSheet = strings.ReplaceAll(onSheet[1:len(onSheet)-1], "''", "'")
	}
	area, ok = parseCells(strings.TrimSpace(text[at+1:]))
	return area, onSheet, ok && !strings.Contains(onSheet, ":") // which a list of several areas has
}

type namedArea struct {
	Area
	name, onSheet string
}

func (b *Book) namedAreas() (named []namedArea, err error) {
	for _, s := range b.sheets {
		parts, err := b.related(s.part)
		if err != nil {
			return nil, err
		}
		for _, r := range slices.DeleteFunc(parts, func(r relationship) bool { return r.kind() != "table" }) {
			table := struct {
				Name    string `xml:"displayName,attr"`
				Cells   string `xml:"ref,attr"`
				Headers int    `xml:"headerRowCount,attr"`
				Totals  int64  `xml:"totalsRowCount,attr"`
			}{Headers: 1}
			if err := decode(b, r.Target, &table); err != nil {
				return nil, err
			}
			if area, ok := parseCells(table.Cells); ok {
				area.bottom, area.Table = area.bottom-max(table.Totals, 0), &Table{Name: table.Name, HasTotals: table.Totals > 0}
				if table.Headers > 0 {
					area.Table.HeaderRow = area.top
				}
				named = append(named, namedArea{area, table.Name, s.name})
			}
		}
	}
	for _, defined := range b.names {
		if area, onSheet, ok := parseQualified(defined.Cells); ok && !strings.HasPrefix(defined.Name, "_xlnm.") {
			named = append(named, namedArea{area, defined.Name, onSheet})
		}
	}
	return named, nil
}
