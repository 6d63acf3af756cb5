package registry

import (
	"log/slog"

	"github.com/tablemount/tablemount/shared/audit"
	"github.com/tablemount/tablemount/shared/files"
)

// Contents reads, writes and deletes files for callers, and has the tables over them keep up.
type Contents struct {
	files  *files.Files
	audit  audit.Trail
	log    *slog.Logger
	tables *Registry
}

// Contents returns the rules for files' bytes.
func (r *Registry) Contents() Contents {
	return Contents{files: r.Files, audit: r.Audit, log: r.Log, tables: r}
}
