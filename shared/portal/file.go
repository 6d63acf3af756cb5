package portal

import (
	"fmt"
	"strings"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/managed"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

const versionsPerPage = 10

// fileInUse is a file with everything that depends on it.
type fileInUse struct {
	File   files.Description
	Tables []registry.Table
	// Feeds are the managed tables that load its versions.
	Feeds []managed.Table
}

func (v *visit) fileInUse(ref files.Ref) (u fileInUse, err error) {
	if u.File, err = v.registry.Files.Describe(v.ctx, v.caller, ref); err != nil {
		return u, err
	}
	if u.Tables, err = v.registry.TablesOver(v.ctx, v.caller, ref); err != nil {
		return u, err
	}
	u.Feeds, err = v.runner.Managed.FedBy(v.ctx, v.caller, ref)
	return u, err
}

var schemaConditions = map[record.SchemaRule]string{record.AdditiveOnly: " if it at most adds columns", record.Frozen: " if it has the same columns"}

// NextVersion says what another version would do to each table.
func (u fileInUse) NextVersion() (effects []string) {
	for _, t := range u.Tables {
		condition := schemaConditions[t.OnSchemaChange]
		if !t.Checks.IsZero() && condition == "" {
			condition = " if it passes the checks"
		} else if !t.Checks.IsZero() {
			condition += " and passes the checks"
		}
		if t.Follow {
			effects = append(effects, t.QueryTable+" follows the file, and moves onto it"+condition+".")
		} else {
			effects = append(effects, fmt.Sprintf("%s stays pinned to version %d.", t.QueryTable, t.Version))
		}
	}
	for _, t := range u.Feeds {
		effects = append(effects, fmt.Sprintf("The managed table %s %s it.", t.Name, loads(t.Subscription.Mode)))
	}
	return effects
}

type filePage struct {
	fileInUse
	Versions []files.VersionEntry
	Pager    pager
	Register registerCard
	Keepers  form
}

func (filePage) template() string { return "file" }

func (v *visit) showFile() (err error) {
	var p filePage
	if p.fileInUse, err = v.fileInUse(v.file()); err != nil {
		return err
	}
	trail, err := v.registry.Files.Versions(v.ctx, v.caller, v.file(), v.paging(versionsPerPage))
	if err != nil {
		return err
	}
	p.Versions, p.Pager = trail.Versions, v.pager(trail.Page, trail.Total)
	p.Keepers = v.keepersForm(keepersOf(p.File))
	if p.Register, err = v.registerCard(p.File, p.Tables); err != nil {
		return err
	}
	return v.page(p)
}

func (v *visit) deleteFile(form) error {
	u, err := v.fileInUse(v.file())
	if err == nil {
		err = v.confirm(u.deleting())
	}
	if refusal.In(err) != nil || err == nil { // the rule refuses again and audits that, or finishes a deletion that was begun
		err = v.registry.Contents().DeleteFile(v.ctx, v.caller, v.file())
	}
	if err != nil {
		return err
	}
	return v.announce(v.path("files"), u.deleted())
}

func (u fileInUse) deleting() question {
	q := question{Heading: fmt.Sprintf("Delete %s?", u.File.Label), Button: "Delete"}
	if u.File.Kind == record.Object {
		q = question{Heading: fmt.Sprintf("Remove %s?", u.File.Label), Button: "Remove"}
		q.add("%s stays in S3.", u.File.Location)
	} else {
		q.add("Every version is deleted for good, up to the current version %d.", u.File.Version)
	}
	for _, t := range u.Tables {
		q.add("The table %s on %s, registered by %s, is dropped.", t.QueryTable, t.Connection, t.RegisteredBy)
	}
	for _, t := range u.Feeds {
		q.add("The managed table %s, of %s, stops getting its versions. It keeps its rows.", t.Name, t.Owner)
	}
	return q
}

func (u fileInUse) deleted() record.Notice {
	notice := record.Notice{Headline: strings.TrimSpace("Deleted "+u.File.Label) + "."}
	if u.File.Kind == record.Object {
		notice.Headline = fmt.Sprintf("Removed %s. Nothing was deleted from S3.", u.File.Label)
	}
	for _, t := range u.Tables {
		notice.Details = append(notice.Details, fmt.Sprintf("Dropped %s.", t.QueryTable))
	}
	for _, t := range u.Feeds {
		notice.Details = append(notice.Details, fmt.Sprintf("Ended the subscription of %s.", t.Name))
	}
	return notice
}
