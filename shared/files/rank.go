package files

import (
	"cmp"

	"github.com/tablemount/tablemount/shared/record"
)

// Rank compares two versions of a file, the older first. A drop folder's go by modified time
// and by key, so that their order does not depend on when each was first seen.
func Rank(file record.File, a, b record.Version) int {
	if file.IsDropFolder() {
		return cmp.Or(byName(file, a, b), byAge(a, b), cmp.Compare(a.Number, b.Number))
	}
	return cmp.Compare(a.Number, b.Number)
}

// byName decides only in a folder that is ordered so.
func byName(file record.File, a, b record.Version) int {
	if file.OrderBy != record.ByName {
		return 0
	}
	return cmp.Compare(a.SourceKey, b.SourceKey)
}

func byAge(a, b record.Version) int {
	return cmp.Or(a.SourceTime.Compare(b.SourceTime), cmp.Compare(a.SourceKey, b.SourceKey))
}
