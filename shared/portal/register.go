package portal

import (
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/registry"
)

// submitTableForm does what the pressed button says: preview, register, or repair and register.
func (v *visit) submitTableForm() error {
	ref, form := v.file(), filledIn(v.r.PostForm)
	switch v.r.PostForm.Get("do") {
	case "preview":
		return v.preview(ref, form)
	case "repair":
		form.Set("repair", "true")
	}
	req, err := form.request()
	var out operations.Outcome[registry.Table]
	if err == nil {
		out, err = v.runner.Register(v.ctx, v.caller, ref, req)
	}
	switch {
	case err != nil:
		return v.renderFile(ref, filePage{Form: form, Problem: v.explain(err)})
	case out.Pending != nil:
		return v.await(registerTask, out.Pending, ref, form)
	}
	return v.registered(out.Value)
}

func (v *visit) registered(table registry.Table) error {
	return v.arrive(table, "Registered. The table is ready to query.")
}

func (v *visit) inspect(ref files.Ref, form tableForm) (operations.Outcome[registry.Preview], error) {
	req, err := form.request()
	if err != nil {
		return operations.Outcome[registry.Preview]{}, err
	}
	req.Target, req.Replace = registry.Target{}, nil // a preview shows the file as it is now
	return v.runner.Inspect(v.ctx, v.caller, ref, registry.PreviewRequest(req))
}

func (v *visit) preview(ref files.Ref, form tableForm) error {
	out, err := v.inspect(ref, form)
	switch {
	case err != nil:
		return v.renderFile(ref, filePage{Form: form, Problem: v.explain(err)})
	case out.Pending != nil:
		return v.await(previewTask, out.Pending, ref, form)
	}
	return v.renderFile(ref, filePage{Form: form, Preview: &out.Value})
}
