// Package idempotency holds what an Idempotency-Key means to every kind of write.
package idempotency

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/tablemount/tablemount/shared/refusal"
)

// Fingerprint is equal for equal requests, and tells a repeat from another use of its key.
func Fingerprint[Request any](request Request) string {
	text, _ := json.Marshal(request) // requests come from JSON
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// Reused refuses a key that stands for another request. Scope ends the sentence, as in "to this table".
func Reused(scope string) error {
	return refusal.New(refusal.Conflict, "idempotency_key_reused", "This `Idempotency-Key` was used for another request "+scope+".",
		"Use a new key for each new write.")
}
