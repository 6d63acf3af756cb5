package auth

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"errors"

	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
)

// replyLife outlasts a session, so that signing in again returns to the page as it was.
const replyLife = 2 * SessionLife

// Replies keeps what one person's requests leave for their next pages, in one browser. A reply can hold
// a query's rows or a token, so it is sealed with a secret that only the browser's cookie has.
type Replies struct {
	db   *postgres.DB
	seal cipher.AEAD
}

// Replies returns those of a caller, in the browser that has the secret.
func (s Sessions) Replies(caller Caller, browser string) (Replies, error) {
	block, err := aes.NewCipher(hash("replies " + browser + " " + caller.Address))
	if err != nil {
		return Replies{}, err
	}
	seal, err := cipher.NewGCMWithRandomNonce(block)
	return Replies{db: s.DB, seal: seal}, err
}

// Add stores a reply, and returns its id.
func (r Replies) Add(ctx context.Context, reply []byte) (string, error) {
	id := record.NewID()
	return id, r.db.AddReply(ctx, id, r.seal.Seal(nil, nil, reply, []byte(id)), replyLife)
}

// Get returns nil for a reply that is gone, or is somebody else's.
func (r Replies) Get(ctx context.Context, id string) ([]byte, error) {
	sealed, err := r.db.Reply(ctx, id)
	if errors.Is(err, postgres.ErrNotFound) {
		return nil, nil
	}
	reply, _ := r.seal.Open(nil, nil, sealed, []byte(id))
	return reply, err
}

// Take removes a reply that Get returned, and reports whether this call was the one that did.
func (r Replies) Take(ctx context.Context, id string) (bool, error) {
	err := r.db.TakeReply(ctx, id)
	if errors.Is(err, postgres.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
