package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"slices"

	"github.com/tablemount/tablemount/shared/refusal"
)

// Content is the bytes of a version. An *os.File, a *bytes.Reader and a *strings.Reader all serve as Data.
type Content struct {
	Data io.ReaderAt
	Size int64
	// MediaType gives the format of a new file whose name does not.
	MediaType string
	// Name is what the content was called. A new version keeps its extension, if that gives another format than the file's.
	Name string
	// Summary says what this version changes.
	Summary  string
	Progress Progress
	// IdempotencyKey makes a repeat of the write return the first result and change nothing.
	IdempotencyKey string

	digest string
}

// sha256 reads the content once, however often it is asked.
func (c *Content) sha256(ctx context.Context) (string, error) {
	if c.digest != "" {
		return c.digest, nil
	}
	const step = 64 << 20 // between two looks at ctx
	hash := sha256.New()
	for offset := int64(0); offset < c.Size; offset += step {
		size := min(step, c.Size-offset)
		if _, err := io.CopyN(hash, io.NewSectionReader(c.Data, offset, size), size); err != nil || ctx.Err() != nil {
			return "", errors.Join(err, ctx.Err())
		}
	}
	c.digest = hex.EncodeToString(hash.Sum(nil))
	return c.digest, nil
}

// Likeness is how some content relates to a file's current version.
type Likeness int

// The results of Compare.
const (
	Different Likeness = iota
	Same
	// SameBeforeRepair means that the current version is the service's correction of the content.
	SameBeforeRepair
)

// Compare tells whether a resource or an asset already holds the content. It downloads
// a version only when that has the same size and no recorded hash, as after a plain S3 write.
func (c *Client) Compare(ctx context.Context, file Reference, content *Content) (Likeness, error) {
	listing, err := c.Versions(ctx, file, Page{})
	if err != nil {
		return Different, err
	}
	likeness := Same
	at := slices.IndexFunc(listing.Versions, func(v Version) bool { return v.Current })
	for ; at >= 0; likeness = SameBeforeRepair {
		version := listing.Versions[at]
		same, err := c.holds(ctx, file, version, content)
		if err != nil {
			return Different, err
		}
		if same {
			return likeness, nil
		}
		at = slices.IndexFunc(listing.Versions, func(v Version) bool { return v.Version == version.RepairOf })
	}
	return Different, nil
}

func (c *Client) holds(ctx context.Context, file Reference, version Version, content *Content) (bool, error) {
	if version.Size != content.Size {
		return false, nil
	}
	if version.SHA256 == "" {
		hash := sha256.New()
		err := c.Download(ctx, hash, file, version.Version, nil)
		if problem, ok := errors.AsType[*refusal.Problem](err); ok && problem.Code == "version_gone" {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		version.SHA256 = hex.EncodeToString(hash.Sum(nil))
	}
	digest, err := content.sha256(ctx)
	return digest == version.SHA256, err
}
