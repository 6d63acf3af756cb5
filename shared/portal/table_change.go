package portal

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

type choicesPage struct {
	Table   registry.Table
	Form    tableForm
	Problem *refusal.Problem
}

func (choicesPage) template() string { return "table_choices" }

// Refused reports whether the problem is in the file, rather than in the request or the platform.
func (p choicesPage) Refused() bool { return statusOf(p.Problem) == http.StatusUnprocessableEntity }

// TypeFields returns the columns that can be given a type.
func (p choicesPage) TypeFields() []report.Column {
	columns := make([]report.Column, len(p.Table.Columns))
	for i, c := range p.Table.Columns {
		columns[i] = report.Column{Name: c.Name, Type: c.Type}
	}
	return p.Form.typeFields(columns)
}

func (v *visit) showChoices() error {
	table, err := v.registry.Table(v.ctx, v.caller, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	form := formOf(table)
	form.Set(keepsHeader, "true")
	return v.render(http.StatusOK, choicesPage{Table: table, Form: form})
}

func (v *visit) editTable() error {
	table, err := v.registry.Table(v.ctx, v.caller, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	form := filledIn(v.r.PostForm)
	req, err := form.edit(table)
	var out operations.Outcome[registry.Table]
	if err == nil {
		out, err = v.runner.EditTable(v.ctx, v.caller, table.ID, req)
	}
	if problem := v.explain(err); err != nil {
		return v.render(statusOf(problem), choicesPage{Table: table, Form: form, Problem: problem})
	}
	return v.afterTableChange(out)
}

func (v *visit) moveTable() error {
	target, err := tableForm{v.r.PostForm}.target()
	var out operations.Outcome[registry.Table]
	if err == nil {
		out, err = v.runner.MoveTable(v.ctx, v.caller, v.r.PathValue("id"), registry.MoveRequest{Target: target, Accept: v.r.PostForm.Get("accept") == "true"})
	}
	if err == nil {
		return v.afterTableChange(out)
	}
	p, unseen := v.loadTable()
	if unseen != nil {
		return unseen
	}
	p.Refusal = v.explain(err)
	return v.render(statusOf(p.Refusal), p)
}

func (v *visit) afterTableChange(out operations.Outcome[registry.Table]) error {
	if out.Pending != nil {
		return v.await(tableTask, out.Pending, files.Ref{}, tableForm{url.Values{}})
	}
	return v.tableChanged(out.Value)
}

func (v *visit) tableChanged(table registry.Table) error {
	return v.arrive(table, fmt.Sprintf("Done. The table reads version %d.", table.Version))
}

// arrive goes on to a table's page, with what the call said that the page will not.
func (v *visit) arrive(table registry.Table, headline string) error {
	stored, _ := v.registry.Table(v.ctx, v.caller, table.ID) // without it every note is shown
	details := slices.DeleteFunc(append([]string{table.Repaired}, table.Notes...), func(note string) bool {
		return note == "" || slices.Contains(stored.Notes, note)
	})
	return v.done(v.path("tables", table.ID), headline, details...)
}
