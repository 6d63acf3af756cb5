package portal

import (
	"cmp"
	"strconv"

	"github.com/tablemount/tablemount/shared/api"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// fileWrites returns the writes of this request, under the key that its form or the script gave it.
func (v *visit) fileWrites() operations.FileWrites {
	return v.runner.FileWrites(v.caller, cmp.Or(v.query("idempotency_key"), v.r.PostForm.Get("idempotency_key")))
}

// uploadDirectly streams the request's body into a new file, or with a reference into a new version.
func (v *visit) uploadDirectly() error {
	if !v.fromScript() { // a form's body has been read for its token
		return refusal.Invalid("Uploading needs JavaScript. Turn it on, or use tablemount push.")
	}
	if err := v.registry.Files.CheckBody(v.r.ContentLength); err != nil {
		return err
	}
	content := files.Content{Body: api.RequestBody{Reader: v.r.Body}, Provenance: record.Provenance{Summary: v.query("change_summary")}}
	if v.query("reference") == "" {
		file, err := v.fileWrites().Create(v.ctx, record.Resource, v.query("name"), content)
		if err != nil {
			return err
		}
		return v.uploaded(operations.Uploaded{Description: file})
	}
	ref, err := files.ParseRef(v.query("reference"))
	if err != nil {
		return err
	}
	out, err := v.fileWrites().Write(v.ctx, ref, content)
	if err != nil {
		return err
	}
	return v.afterWrite(ref, out)
}

// startUpload gives the script the addresses to send a large file straight to S3.
func (v *visit) startUpload() error {
	size, err := strconv.ParseInt(v.query("size"), 10, 64)
	if err != nil {
		return refusal.Invalid("Give the size of the file in bytes.")
	}
	plan, err := v.fileWrites().StartUpload(v.ctx, files.UploadRequest{
		Name: v.query("name"), Reference: v.query("reference"), ChangeSummary: v.query("change_summary"), Size: size,
	})
	if err != nil {
		return err
	}
	return v.answerJSON(plan)
}

func (v *visit) completeUpload() error {
	out, err := v.fileWrites().CompleteUpload(v.ctx, v.r.PathValue("id"))
	switch {
	case err != nil:
		return err
	case out.Pending != nil:
		return v.await(uploadTask, out.Pending, files.Ref{}, tableForm{})
	}
	return v.uploaded(out.Value)
}

func (v *visit) uploaded(file operations.Uploaded) error {
	if file.Version == 1 {
		return v.redirect(v.filePath(file.Kind, file.ID))
	}
	return v.written(files.Ref{Kind: file.Kind, ID: file.ID}, file.Version, file.TableChanges)
}
