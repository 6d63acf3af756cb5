package portal

import (
	"fmt"
	"strconv"

	"github.com/tablemount/tablemount/shared/api"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// fileWrites returns the writes of this request, under the key that the script gave it.
func (v *visit) fileWrites() operations.FileWrites {
	return v.runner.FileWrites(v.caller, v.query("idempotency_key"))
}

// namesake offers an upload as the next version of the file that has its name. It is empty if there is none.
type namesake struct {
	Reference string   `json:"reference,omitempty"`
	Heading   string   `json:"heading,omitempty"`
	Effects   []string `json:"effects,omitempty"`
}

func (v *visit) findNamesake() error {
	named, err := v.registry.Files.Namesakes(v.ctx, v.caller, v.query("name"))
	if err != nil {
		return err
	}
	if len(named) == 0 {
		return v.answerJSON(namesake{})
	}
	var u fileInUse // the last changed of those that anything reads, or else of all
	for i, file := range named {
		candidate, err := v.fileInUse(files.Ref{Kind: file.Kind, ID: file.ID})
		if err != nil {
			return err
		}
		if len(candidate.Tables)+len(candidate.Feeds) > 0 {
			u = candidate
			break
		} else if i == 0 {
			u = candidate
		}
	}
	holder := "You already have"
	if u.File.Owner != v.caller.Address {
		holder = "You maintain " + u.File.Owner + "’s"
	}
	return v.answerJSON(namesake{
		Reference: u.File.Reference, Effects: u.NextVersion(),
		Heading: fmt.Sprintf("%s %s, on version %d of %s. Is this its next version?", holder, u.File.Label, u.File.Version, utc(u.File.ModifiedAt)),
	})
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
		return v.uploaded(form{}, operations.Uploaded{Description: file})
	}
	ref, err := files.ParseRef(v.query("reference"))
	if err != nil {
		return err
	}
	content.Provenance.SentAs = v.query("name")
	out, err := v.fileWrites().Write(v.ctx, ref, content)
	switch {
	case err != nil:
		return err
	case out.Pending != nil:
		return v.await(v.filePath(ref.Kind, ref.ID), "upload", out.Pending)
	}
	return v.announceVersion(ref, out.Value.Version, out.Value.TableChanges)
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
		return v.await(v.path("files"), "upload", out.Pending)
	}
	return v.uploaded(form{}, out.Value)
}

func (v *visit) uploaded(_ form, file operations.Uploaded) error {
	if file.Version == 1 {
		return v.redirect(v.filePath(file.Kind, file.ID))
	}
	return v.announceVersion(files.Ref{Kind: file.Kind, ID: file.ID}, file.Version, file.TableChanges)
}
