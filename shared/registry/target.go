package registry

import (
	"cmp"
	"fmt"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Target says which version of its file a call is about.
type Target struct {
	Version   int `json:"version,omitempty" minimum:"0" doc:"This version of the file instead of the current one; a following table stays on it until a later one arrives"`
	IfVersion int `json:"if_version,omitempty" minimum:"0" doc:"Refuse, with 409, unless this is the file's current version"`
	// Accepted is the file's version when the work was accepted, or files.Current for whichever it is on now.
	Accepted int `json:"-"`
}

// check refuses a call that was made for another state of the file than it met.
func (t Target) check() error {
	switch {
	case t.Version < 0 || t.IfVersion < 0:
		return refusal.Invalid("Versions count from 1.")
	case t.IfVersion != 0 && t.IfVersion != t.Accepted:
		return versionChanged(t.IfVersion, t.Accepted)
	}
	return nil
}

func versionChanged(expected, found int) error {
	return refusal.New(refusal.Conflict, "version_changed", fmt.Sprintf("The file is on version %d, not %d.", found, expected),
		"Look at that version, and try again.")
}

// cameLater reports whether a version arrived after the work was accepted. A repair came with its original.
func (t Target) cameLater(v record.Version) bool {
	return cmp.Or(v.Provenance.RepairOf, v.Number) > t.Accepted
}

// floats reports whether a table may start on a later version than the accepted one, since it would follow there anyway.
func (t Target) floats(reg record.Registration) bool {
	return t.Version == files.Current && reg.Settings.Follow
}

// in returns the version of a trail on which to put a table. A repair stands for the version that it corrects.
func (t Target) in(trail files.Trail, reg record.Registration) (record.Version, error) {
	asked := cmp.Or(t.Version, t.Accepted)
	if t.Version == files.Current || reg.Settings.Repair {
		asked = trail.Corrected(asked)
	}
	at := trail.Index(asked)
	gone := at < 0 || trail.Versions[at].MissingSince != nil
	switch served := trail.Index(reg.Version); {
	case !t.floats(reg):
	case gone && at != 0 && t.IfVersion != 0:
		return record.Version{}, versionChanged(t.IfVersion, trail.File.Head)
	case gone:
		at = 0
	case served >= 0 && served < at: // it has followed meanwhile, and must not go back
		at = served
	}
	switch {
	case asked > trail.File.LastNumber:
		return record.Version{}, files.NoSuchVersion(asked)
	case at < 0:
		return record.Version{}, files.Missing(record.Version{Number: asked})
	case trail.Versions[at].MissingSince != nil:
		return record.Version{}, files.Missing(trail.Versions[at])
	}
	return trail.Versions[at], nil
}

// staysThrough returns the last version that a following table passes over, when it is put on an earlier one on purpose.
func (t Target) staysThrough(trail files.Trail, reg record.Registration, v record.Version) int {
	if t.Version == files.Current || !reg.Settings.Follow || v.Number == t.Accepted || v.Number == trail.Corrected(t.Accepted) {
		return 0
	}
	return t.Accepted
}
