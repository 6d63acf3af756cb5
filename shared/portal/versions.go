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
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

func parseVersion(text string) (int, error) {
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil || number < 1 {
		return 0, refusal.Invalid("A version is a number from 1, and %.20q is not.", text)
	}
	return int(number), nil
}

// download always offers the bytes as an opaque attachment: shown inline, a user's HTML would run as ours.
func (v *visit) download() (err error) {
	version := files.Current
	if asked := v.query("version"); asked != "" {
		if version, err = parseVersion(asked); err != nil {
			return err
		}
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

func (v *visit) restore() error {
	version, err := parseVersion(v.r.PostForm.Get("version"))
	if err != nil {
		return err
	}
	out, err := v.fileWrites().Restore(v.ctx, v.file(), version)
	if err != nil {
		return err
	}
	return v.afterWrite(v.file(), out)
}

func (v *visit) afterWrite(ref files.Ref, out operations.Outcome[registry.Written]) error {
	if out.Pending != nil {
		return v.await(writeTask, out.Pending, ref, tableForm{})
	}
	return v.written(ref, out.Value.Version, out.Value.TableChanges)
}

func (v *visit) written(ref files.Ref, version int, tableChanges []string) error {
	tables, _ := v.registry.TablesOver(v.ctx, v.caller, ref) // without them the notice only lacks its colour
	return v.announce(v.filePath(ref.Kind, ref.ID), record.Notice{
		Headline: fmt.Sprintf("Saved version %d.", version), Details: tableChanges,
		Warning: slices.ContainsFunc(tables, func(t registry.Table) bool { return t.Stale }),
	})
}
