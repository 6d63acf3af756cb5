package admission

import (
	"github.com/tablemount/tablemount/shared/inspect/report"
)

// Load is what a table that owns its rows adds to a submission.
type Load struct {
	// Typing gives the file's columns their types, in place of the reading's, or refuses them.
	Typing func(inspected report.Report) (report.Typing, error)
	// Change is the id of the change that loads it. A copy is that change's own, and is erased as a file of that id.
	Change string
}

// forLoad spares a load the copy of a file that the engine reads as it is. Somebody else's key
// is always copied, since it could be overwritten between the checks and the load.
func forLoad(rep report.Report, inOwnBucket bool) report.Report {
	if inOwnBucket && !rep.OnlyAsCopy {
		rep.Storage = report.InPlace
	}
	return rep
}
