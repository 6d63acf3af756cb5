package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

// mountedSheets is a workbook's tables, and the sheets that were refused.
type mountedSheets struct {
	Tables  []mounted      `json:"tables"`
	Refused []refusedSheet `json:"refused"`
}

type refusedSheet struct {
	Sheet   string           `json:"sheet"`
	Problem *refusal.Problem `json:"problem"`
}

// mountSheets stores a workbook once, and mounts each visible sheet that has values. One that is refused stops no other.
func (m *mountCommand) mountSheets(ctx context.Context, s *session, source mountSource) error {
	if m.choices.dialect.Sheet != "" {
		return misuse("give --sheet or --all-sheets, not both")
	}
	base, err := registry.NameFor(source.me.Persona, m.name, source.name())
	if err != nil {
		return misuse("%s", inFlags(err.Error()))
	}
	earlier := m.sheetTables(source, base)
	var sibling *client.Table // which says where the workbook and its tables are
	if len(earlier) > 0 {
		sibling, m.connection = &earlier[0], earlier[0].Connection
	}
	request, err := m.request(ctx, s, nil, false)
	if err != nil {
		return err
	}
	file, err := m.deliver(ctx, s, source, sibling, request)
	if err != nil {
		return err
	}
	for _, t := range earlier {
		file.forgetBehind(t)
	}
	s.remarkOnTables(file)
	sheets, err := s.sheetsOf(ctx, file.Reference, request)
	if err != nil {
		return err
	}
	done := mountedSheets{Tables: []mounted{}, Refused: []refusedSheet{}}
	for _, sheet := range sheets {
		one, own := *m, (*client.Table)(nil)
		one.sheet, one.name = sheet, sheetTableName(base, sheet, earlier)
		if at := slices.IndexFunc(earlier, func(t client.Table) bool { return strings.EqualFold(t.Sheet, sheet) }); at >= 0 {
			own = &earlier[at]
		}
		table, err := one.mountSheet(ctx, s, file, own)
		problem, isAnswer := errors.AsType[*refusal.Problem](err)
		switch {
		case err == nil:
			done.Tables, earlier = append(done.Tables, table), append(earlier, table.Table)
		case isAnswer && exitCodeOf(problem) != exitUnavailable:
			done.Refused = append(done.Refused, refusedSheet{sheet, problem})
			s.remark("The sheet %q is refused: %s", sheet, explain(problem))
		default:
			return err
		}
	}
	for _, t := range earlier {
		if !slices.ContainsFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, t.Sheet) }) {
			gone := refusal.New(refusal.BadFile, "sheet_not_found", fmt.Sprintf("%s reads the sheet %q, which is now gone, hidden or empty.", t.QueryTable, t.Sheet),
				done.wayOutFor(t))
			done.Refused = append(done.Refused, refusedSheet{t.Sheet, refusal.ProblemOf(gone)})
			s.remark("%s", explain(refusal.ProblemOf(gone)))
		}
	}
	if err = s.result(done, func(p *page) { p.sheets(done.Tables) }); err == nil && len(done.Refused) > 0 {
		return exitError{code: exitFailed}
	}
	return err
}

// wayOutFor a table whose sheet has gone offers the sheet that has come, which may be the same one renamed.
func (done mountedSheets) wayOutFor(t client.Table) string {
	unmount := fmt.Sprintf("If it is gone for good, run tablemount unmount %s.", t.Name())
	if come := keep(done.Tables, func(m mounted) bool { return m.before == nil }); len(come) == 1 {
		return fmt.Sprintf("If it was renamed, run tablemount edit %s --sheet %s, and tablemount unmount %s. %s", t.Name(), shellQuoted(come[0].Sheet), come[0].Name(), unmount)
	}
	return "If it was renamed, give tablemount edit its new name as `sheet`. " + unmount
}

func (m *mountCommand) mountSheet(ctx context.Context, s *session, file stored, earlier *client.Table) (mounted, error) {
	request, err := m.request(ctx, s, earlier, false)
	if err != nil {
		return mounted{}, err
	}
	if earlier == nil { // nobody chose this name, so it takes no other table's place
		request.Replace = new(false)
	}
	return m.register(ctx, s, file, earlier, request)
}

// sheetTables returns the caller's tables that an earlier run made of the workbook's sheets.
func (m *mountCommand) sheetTables(source mountSource, base string) (tables []client.Table) {
	for _, file := range source.files {
		if tables = keep(file.tables, func(t client.Table) bool {
			return source.continues(t) && t.Sheet != "" && strings.HasPrefix(t.Name(), base+"_") && cmp.Or(m.connection, t.Connection) == t.Connection
		}); len(tables) > 0 {
			break
		}
	}
	return tables
}

// sheetTableName numbers a sheet whose name has no Latin letters, or differs from another's only in its punctuation.
func sheetTableName(base, sheet string, taken []client.Table) string {
	stem := base + "_" + cmp.Or(registry.Slug(sheet), "sheet")
	name := stem
	for n := 2; slices.ContainsFunc(taken, func(t client.Table) bool { return t.Name() == name }); n++ {
		name = fmt.Sprintf("%s_%d", stem, n)
	}
	return name
}

func (s *session) sheetsOf(ctx context.Context, file client.Reference, request client.Registration) (names []string, err error) {
	preview, err := s.Inspect(ctx, file, client.Registration{Connection: request.Connection, Version: request.Version, Options: request.Options})
	switch {
	case err != nil:
		return nil, err
	case preview.Workbook == nil && len(preview.Problems) > 0:
		return nil, refusal.ProblemOf(&preview.Problems[0])
	case preview.Workbook == nil:
		return nil, misuse("--all-sheets is for a workbook, and this file is %s", preview.Format)
	}
	for _, sheet := range preview.Workbook.Sheets {
		switch {
		case len(sheet.FirstRows) == 0:
			s.remark("The sheet %q is empty, and is left out.", sheet.Name)
		case sheet.Hidden:
			s.remark("The sheet %q is hidden, and is left out. --sheet mounts it.", sheet.Name)
		default:
			names = append(names, sheet.Name)
		}
	}
	if len(names) == 0 {
		return nil, errors.New("the workbook has no visible sheet with values")
	}
	return names, nil
}

// sheets prints a line for each table, and each new note once.
func (p *page) sheets(tables []mounted) {
	if len(tables) == 0 {
		return
	}
	var g grid
	var notes []string
	about := map[string][]string{}
	g.add("SHEET", "TABLE", "STATE", "COLUMNS", "ROWS")
	for _, t := range tables {
		g.add(t.Sheet, t.QueryTable, withLateness(string(t.State), t.Punctuality), strconv.Itoa(len(t.Columns)), rowsSince(t.before, t.Table))
		for _, note := range t.Notes {
			// The one that offers the other sheets has no use here.
			if slices.Contains(refusal.OptionsIn(note), "sheet") || (t.before != nil && t.before.Version == t.Version && slices.Contains(t.before.Notes, note)) {
				continue
			}
			if about[note] = append(about[note], t.Sheet); len(about[note]) == 1 {
				notes = append(notes, note)
			}
		}
	}
	p.grid(g)
	for _, note := range notes {
		p.line("%s: %s", strings.Join(about[note], ", "), inFlags(note))
	}
}
