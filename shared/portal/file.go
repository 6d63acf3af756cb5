package portal

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

const (
	versionsPerPage = 10
	// unaskedPreviewBytes is the largest text file that is inspected whenever its page is opened.
	unaskedPreviewBytes = 16 << 20
)

type filePage struct {
	File        files.Description
	Versions    []files.VersionEntry
	Pager       pager
	Tables      []registry.Table
	Connections []registry.TableConnection

	Form    tableForm
	Preview *registry.Preview
	Grid    *grid
	// Problem is why the last request failed, or else why the preview says that registering would.
	Problem *refusal.Problem
	Lines   []registry.SourceLine
}

func (filePage) template() string { return "file" }

// Refused reports whether the problem is in the file, rather than in the request or the platform.
func (p filePage) Refused() bool { return statusOf(p.Problem) == http.StatusUnprocessableEntity }

// MayBeCSV reports whether the form's fields for a CSV could apply.
func (p filePage) MayBeCSV() bool {
	return p.Preview == nil || p.Preview.Format == report.CSV || len(p.Form.columnTypes()) > 0
}

// TypeFields returns the columns that can be given a type.
func (p filePage) TypeFields() []report.Column {
	if p.Preview == nil || p.Preview.Format != report.CSV {
		return p.Form.typeFields(nil)
	}
	return p.Form.typeFields(p.Preview.Columns)
}

func (v *visit) showFile() error {
	return v.renderFile(v.file(), filePage{Form: tableForm{v.r.URL.Query()}})
}

// renderFile completes a page that has its form, and perhaps the preview or problem that the form led to.
func (v *visit) renderFile(ref files.Ref, p filePage) (err error) {
	status := statusOf(p.Problem)
	if p.File, err = v.registry.Files.Describe(v.ctx, v.caller, ref); err != nil {
		return err
	}
	trail, err := v.registry.Files.Versions(v.ctx, v.caller, ref, v.page(versionsPerPage))
	if err != nil {
		return err
	}
	p.Versions, p.Pager = trail.Versions, v.pager(v.filePath(ref.Kind, ref.ID), trail.Page, trail.Total)
	if p.Tables, err = v.registry.TablesOver(v.ctx, v.caller, ref); err != nil {
		return err
	}
	p.Connections = v.registry.Grants().TableConnections(v.caller)
	// An untouched form starts from the visitor's newest table, so that the preview reads the file as that does.
	own := slices.IndexFunc(p.Tables, func(t registry.Table) bool { return t.RegisteredBy == v.caller.Address })
	if own >= 0 && !p.Form.Has("connection") {
		p.Form = formOf(p.Tables[own])
	}

	if p.Preview == nil && status < http.StatusInternalServerError && v.quickToInspect(p.File) {
		out, err := v.inspect(ref, p.Form)
		switch {
		case err != nil:
			p.Problem = cmp.Or(p.Problem, v.explain(err))
		case out.Pending == nil:
			p.Preview = &out.Value
		case p.Problem == nil:
			return v.await(previewTask, out.Pending, ref, p.Form)
		}
	}
	v.illustrate(ref, &p)
	return v.render(status, p)
}

func (v *visit) quickToInspect(file files.Description) bool {
	if strings.HasSuffix(strings.ToLower(file.Key), ".parquet") {
		return true // only its footer is read
	}
	return file.Version > 0 && file.Size <= min(unaskedPreviewBytes, v.registry.Config.Work.InlineBytes)
}

// illustrate adds the file's first rows and its offending lines. The page is of use without either.
func (v *visit) illustrate(ref files.Ref, p *filePage) {
	version, encoding := files.Current, p.Form.Get("encoding")
	if preview := p.Preview; preview != nil {
		if refused := preview.Refusal(); refused != nil && p.Problem == nil {
			p.Problem = refusal.ProblemOf(refused)
		}
		rows, err := v.registry.Previews().FirstRows(v.ctx, v.caller, ref, *preview, encoding)
		v.leftOut("first rows", err)
		if version = preview.Version; preview.Dialect != nil {
			encoding = preview.Dialect.Encoding
		}
		if len(preview.Columns) > 0 {
			p.Grid = previewGrid(preview.Columns, rows)
		}
	}
	if p.Problem != nil && p.Problem.Line > 0 {
		numbers := p.Problem.Lines
		if len(numbers) == 0 {
			numbers = []int64{p.Problem.Line}
		}
		var err error
		p.Lines, err = v.registry.Previews().OffendingLines(v.ctx, v.caller, ref, version, encoding, numbers)
		v.leftOut("offending lines", err)
	}
}

func (v *visit) leftOut(what string, err error) {
	if err != nil && refusal.In(err) == nil {
		v.log.WarnContext(v.ctx, "left out of a page", "what", what, "error", err)
	}
}
