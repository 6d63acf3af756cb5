package portal

import (
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/operations"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/registry"
)

// download always offers the bytes as an opaque attachment: shown inline, a user's HTML would run as ours.
func (v *visit) download() error {
	version, err := form{Values: v.r.URL.Query()}.number("version", "A version")
	if err != nil {
		return err
	}
	content, err := v.registry.Contents().Content(v.ctx, v.caller, v.file(), version)
	if err != nil {
		return err
	}
	if content.URL != "" {
		return v.redirect(content.URL)
	}
	defer content.Body.Close()
	header := v.w.Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": content.Name}))
	header.Set("Content-Length", strconv.FormatInt(content.Size, 10))
	v.w.WriteHeader(http.StatusOK)
	if _, err := io.Copy(v.w, content.Body); err != nil {
		v.log.WarnContext(v.ctx, "download broke off", "error", err)
	}
	return nil
}

func (v *visit) restore(f form) (out operations.Outcome[registry.Written], err error) {
	version, err := f.number("version", "A version")
	if err != nil {
		return out, err
	}
	u, err := v.fileInUse(v.file())
	if err != nil {
		return out, err
	}
	q := question{Heading: fmt.Sprintf("Restore version %d of %s?", version, u.File.Label), Button: "Restore", Harmless: len(u.Feeds) == 0}
	q.add("It is saved again as a new version, which takes the place of version %d. That one is kept.", u.File.Version)
	q.Effects = append(q.Effects, u.NextVersion()...)
	if err := v.confirm(q); err != nil {
		return out, err
	}
	return v.runner.FileWrites(v.caller, v.writeKey(f)).Restore(v.ctx, v.file(), version)
}

func (v *visit) written(_ form, w registry.Written) error {
	return v.announceVersion(v.file(), w.Version, w.TableChanges)
}

func (v *visit) announceVersion(ref files.Ref, version int, tableChanges []string) error {
	u, _ := v.fileInUse(ref) // without it the notice says less
	notice := record.Notice{
		Headline: fmt.Sprintf("Saved version %d.", version), Details: tableChanges,
		Warning: slices.ContainsFunc(u.Tables, func(t registry.Table) bool { return t.Stale }),
	}
	for _, t := range u.Feeds {
		notice.Details = append(notice.Details, fmt.Sprintf("The managed table %s subscribes to this file. Its history says what it did with the version.", t.Name))
	}
	return v.announce(v.filePath(ref.Kind, ref.ID), notice)
}
