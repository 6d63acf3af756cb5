package admission

import "github.com/tablemount/tablemount/shared/refusal"

// These refuse a version for the sake of its surroundings, which can change while it does not.
const (
	CodeSibling refusal.Code = "sibling_file"
	CodeNoKey   refusal.Code = "no_primary_key"
)

// Final reports whether the version itself is at fault, so that offering it to the
// same reading again is pointless. After any other refusal a table waits, and tries again.
func Final(refused *refusal.Refusal) bool {
	switch refused.Code {
	case CodeSibling, CodeNoKey:
		return false
	case "version_gone":
		return true
	}
	return refused.Kind == refusal.BadFile
}
