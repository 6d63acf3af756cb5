package portal

import (
	"strings"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

type filesPage struct {
	Files  []files.Description
	Pager  pager
	Search string
	Kind   record.Kind
	// Everybody is set for an administrator, whose list is not only their own files.
	Everybody bool

	// Prefixes are where the visitor may use files in place. Location is their last try, and Problem its answer.
	Prefixes []string
	Location files.Location
	Problem  *refusal.Problem
}

func (filesPage) template() string { return "files" }

func (v *visit) listFiles() error { return v.renderFiles(filesPage{}) }

func (v *visit) renderFiles(p filesPage) error {
	p.Search, p.Kind, p.Everybody = strings.TrimSpace(v.query("q")), record.Kind(v.query("kind")), v.caller.Admin
	listing, err := v.registry.Files.List(v.ctx, v.caller, p.Kind, p.Search, v.page(listedPerPage))
	if err != nil {
		return err
	}
	persona, _ := v.registry.Config.Persona(v.caller.Persona)
	p.Files, p.Pager, p.Prefixes = listing.Files, v.pager(v.path("files"), listing.Page, listing.Total), persona.Prefixes
	return v.render(statusOf(p.Problem), p)
}

func (v *visit) addObject() error {
	at := files.Location{URI: strings.TrimSpace(v.r.PostForm.Get("uri")), Match: strings.TrimSpace(v.r.PostForm.Get("match"))}
	file, err := v.registry.Contents().AddObject(v.ctx, v.caller, at)
	if err != nil {
		return v.renderFiles(filesPage{Location: at, Problem: v.explain(err)})
	}
	return v.done(v.filePath(file.Kind, file.ID), "Added "+file.Name+". It stays where it is in S3.")
}

func (v *visit) deleteFile() error {
	if err := v.registry.Contents().DeleteFile(v.ctx, v.caller, v.file()); err != nil {
		return err
	}
	if v.file().Kind == record.Object {
		return v.done(v.path("files"), "Removed the file and its tables. Nothing was deleted from S3.")
	}
	return v.done(v.path("files"), "Deleted the file and its tables.")
}
