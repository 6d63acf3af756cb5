package registry

import (
	"cmp"
	"slices"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/record"
)

// candidates returns the versions that a table could move to, newest first, and whether its own is gone.
func candidates(trail files.Trail, reg record.Registration) (newer []record.Version, servedGone bool) {
	served := trail.Index(reg.Version)
	successor, overwritten := overwriter(trail, reg)
	switch copied := reg.Served.Copy != ""; {
	case trail.File.IsSet() && reg.Settings.Follow && trail.File.Head > max(reg.Version, reg.Served.StaysThrough):
		return trail.Versions, false
	case trail.File.IsSet(), copied && !reg.Settings.Follow:
		return nil, false
	case copied && served < 0 && (overwritten || reg.Served.StaysThrough != 0): // its copy is better than any earlier file
		return slices.DeleteFunc(slices.Clone(trail.Versions), func(v record.Version) bool {
			earlierName := overwritten && trail.File.OrderBy == record.ByName && v.SourceKey < successor.SourceKey
			return earlierName || cmp.Or(v.Provenance.RepairOf, v.Number) <= max(reg.Version, reg.Served.StaysThrough)
		}), true
	case reg.Settings.Follow && served >= 0:
		passedOver := func(v record.Version) bool { return cmp.Or(v.Provenance.RepairOf, v.Number) <= reg.Served.StaysThrough }
		if passedOver(trail.Versions[0]) { // a file that turns up below the newest is not a later one
			return nil, false
		}
		return slices.DeleteFunc(trail.WithoutOutdatedRepairs(trail.Versions[:served], reg.Version), passedOver), false
	case reg.Settings.Follow:
		return trail.WithoutOutdatedRepairs(trail.Versions, reg.Version), true
	}
	// A pinned table whose key was overwritten reads the new bytes, so its columns must match them.
	if overwritten {
		newer = append(newer, successor)
	}
	return newer, served < 0
}

// overwriter returns the version that was written over a table's own. A view that has no copy reads its bytes.
func overwriter(trail files.Trail, reg record.Registration) (record.Version, bool) {
	at := slices.IndexFunc(trail.Versions, func(v record.Version) bool { return files.ObjectOf(v).URI() == reg.Served.URI })
	if at < 0 || trail.Index(reg.Version) >= 0 {
		return record.Version{}, false
	}
	return trail.Versions[at], true
}

// awaits reports whether a following table has yet to move to the current version.
func awaits(trail files.Trail, head record.Version, reg record.Registration) bool {
	newer, _ := candidates(trail, reg)
	return reg.Settings.Follow && len(newer) > 0 && newer[0].Number == head.Number
}

func wantsRepairOf(trail files.Trail, head record.Version, reg record.Registration) bool {
	return reg.Settings.Repair && reg.Progress.Newest != head.Number && awaits(trail, head, reg)
}

// atRest reports whether a table has come to rest before, among the same candidates.
func atRest(progress record.Progress, newer []record.Version, servedGone bool) bool {
	// A drop folder's file can turn up below the newest, so that alone does not show that nothing changed.
	untried := slices.ContainsFunc(newer, func(v record.Version) bool { return !slices.Contains(progress.Refused, v.Number) })
	return !untried && progress.Newest == newer[0].Number && progress.ServedGone == servedGone
}
