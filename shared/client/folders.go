package client

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// Folder says what the matching keys of a drop folder are. Left empty, the last modified is the current version.
type Folder struct {
	Mode Mode `json:"mode,omitempty"`
	// OrderBy is "modified" or "name".
	OrderBy string `json:"order_by,omitempty"`
	// ReadyMarker, such as _SUCCESS, must stand in a part's folder or above, and be no older, for the part to count.
	ReadyMarker string `json:"ready_marker,omitempty"`
}

// Mode says which of a drop folder's matches a table reads.
type Mode string

// With All, every match is a part of one table, and ** in the glob crosses folders.
const (
	Newest Mode = "newest"
	All    Mode = "all"
)

// BadPartRule says what a part that cannot be read does to its folder's table.
type BadPartRule string

// RefuseSet holds the whole version back, and is the default. LeaveOut publishes the other parts.
const (
	RefuseSet BadPartRule = "refuse"
	LeaveOut  BadPartRule = "leave_out"
)

// ColumnArrival says how many of the served parts have a column, and which is the oldest.
type ColumnArrival struct {
	Parts     int       `json:"parts"`
	FirstPart string    `json:"first_part,omitempty"`
	FirstAt   time.Time `json:"first_at,omitzero"`
}

// PartState says whether a table has a part as it now is.
type PartState string

// The states of a part.
const (
	PartServed PartState = "served"
	PartHeld   PartState = "held"
)

// TablePart is one key of a table's folder.
type TablePart struct {
	Key   string    `json:"key"`
	State PartState `json:"state"`
	// RowCount is, for a held part, that of its last good rows, which the table still has.
	RowCount int64 `json:"row_count"`
	// Reason is whole, and Notes are there, only for those who may read the folder.
	Reason     string    `json:"reason"`
	Code       string    `json:"code,omitempty"`
	Line       int64     `json:"line,omitempty"`
	Size       int64     `json:"size"`
	ModifiedAt time.Time `json:"modified_at"`
	Notes      []string  `json:"notes,omitempty"`
}

// TableParts is a page of a table's parts, by key.
type TableParts struct {
	Parts []TablePart `json:"parts"`
	Total int         `json:"total"`
	Page
}

// TableParts lists the parts that a folder's table serves or holds back. An empty state matches both.
func (c *Client) TableParts(ctx context.Context, id string, state PartState, page Page) (TableParts, error) {
	return get[TableParts](ctx, c, "tables/"+url.PathEscape(id)+"/parts"+page.query(url.Values{"state": {string(state)}}))
}

type newFolder struct {
	Name string `json:"name"`
}

// AddFolder adds an empty resource for SendFolder to fill.
func (c *Client) AddFolder(ctx context.Context, name string) (File, error) {
	return call[File](ctx, c, http.MethodPost, "folders", newFolder{name})
}

// LocalPart is a file that a folder is to have.
type LocalPart struct {
	// Key is below the folder, with slashes.
	Key  string
	Size int64
	// Open is called up to twice.
	Open func() (ReaderAtCloser, error)
}

// ReaderAtCloser is an open file.
type ReaderAtCloser interface {
	io.ReaderAt
	io.Closer
}

func (p LocalPart) with(use func(*Content) error) error {
	data, err := p.Open()
	if err != nil {
		return err
	}
	defer data.Close()
	return use(&Content{Data: data, Size: p.Size})
}

// SentFolder is what SendFolder changed.
type SentFolder struct {
	Written
	Sent, Removed int
}

// SentPart is a file of an uploaded folder.
type SentPart struct {
	Key    string `json:"key"`
	SHA256 string `json:"sha256"`
}

// SentListing is a page of an uploaded folder's files, by key.
type SentListing struct {
	Parts []SentPart `json:"parts"`
	// Match is that of the last LocalFolder.
	Match string `json:"match,omitempty"`
	Total int    `json:"total"`
	Page
}

// SentParts lists an uploaded folder's files.
func (c *Client) SentParts(ctx context.Context, folder Reference, page Page) (SentListing, error) {
	return callFile[SentListing](ctx, c, http.MethodGet, folder, "/parts"+page.query(nil), nil)
}

// LocalFolder is what SendFolder sends.
type LocalFolder struct {
	Parts []LocalPart
	// Match is the pattern by which they were chosen, if any. The service only keeps it for the next run.
	Match string
	// OnMissing is told, before anything changes, of the keys that only the uploaded folder has. If it is nil, they are removed.
	OnMissing func(keys []string) (remove bool, err error)
}

type partUpload struct {
	SentPart
	Upload string `json:"upload"`
}

type partChanges struct {
	Put    []partUpload `json:"put,omitempty"`
	Remove []string     `json:"remove,omitempty"`
	Match  string       `json:"match,omitempty"`
	More   bool         `json:"more,omitempty"`
}

const (
	partsAtOnce   = 200
	parallelFiles = 8
)

// SendFolder makes an uploaded folder have just the local parts, and sends only those that differ. Its tables get all
// the changes at once, at the end. After an error, calling it again goes on from where it stopped. Progress may be nil.
func (c *Client) SendFolder(ctx context.Context, folder Reference, local LocalFolder, progress Progress) (sent SentFolder, err error) {
	changed, removed, err := c.differences(ctx, folder, local.Parts)
	if err == nil && len(removed) > 0 && local.OnMissing != nil {
		var remove bool
		if remove, err = local.OnMissing(removed); !remove {
			removed = nil
		}
	}
	if err != nil {
		return sent, err
	}
	sent.Sent, sent.Removed = len(changed), len(removed)
	var total int64
	for _, p := range changed {
		total += p.Size
	}
	m := newMeter(progress, total)
	change := func(changes partChanges) error {
		changes.Match = local.Match
		return retry(ctx, func() (err error) {
			sent.Written, err = callFile[Written](ctx, c, http.MethodPost, folder, "/parts", changes)
			return err
		})
	}
	for batch := range slices.Chunk(changed, partsAtOnce) {
		put, err := c.sendBatch(ctx, folder, batch, m)
		if err == nil {
			err = change(partChanges{Put: put, More: true})
		}
		if err != nil {
			return sent, err
		}
	}
	for batch := range slices.Chunk(removed, partsAtOnce) {
		if err := change(partChanges{Remove: batch, More: true}); err != nil {
			return sent, err
		}
	}
	err = change(partChanges{})
	return sent, err
}

// differences returns the parts that the folder lacks or has otherwise, and the keys that only it has.
func (c *Client) differences(ctx context.Context, folder Reference, parts []LocalPart) (changed []LocalPart, removed []string, err error) {
	listed, _, err := Collect(0, func(page Page) ([]SentPart, int, error) {
		listing, err := c.SentParts(ctx, folder, page)
		return listing.Parts, listing.Total, err
	})
	hashes := make(map[string]string, len(listed))
	for _, p := range listed {
		hashes[p.Key] = p.SHA256
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		hash, there := "", hashes[parts[i].Key]
		if delete(hashes, parts[i].Key); there != "" {
			err = parts[i].with(func(content *Content) (err error) {
				hash, err = content.sha256(ctx)
				return err
			})
		}
		if there == "" || hash != there {
			changed = append(changed, parts[i])
		}
	}
	return changed, slices.Sorted(maps.Keys(hashes)), err
}

func (c *Client) sendBatch(ctx context.Context, folder Reference, batch []LocalPart, m *meter) ([]partUpload, error) {
	put := make([]partUpload, len(batch))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFiles)
	for i, p := range batch {
		group.Go(func() error {
			return p.with(func(content *Content) (err error) {
				if put[i].Key = p.Key; ctx.Err() != nil {
					return ctx.Err()
				}
				if put[i].SHA256, err = content.sha256(ctx); err != nil {
					return err
				}
				// The gateway may throttle so many starts.
				return retry(ctx, func() (err error) {
					put[i].Upload, err = c.sendToS3(ctx, uploadRequest{Reference: folder, SHA256: put[i].SHA256}, content, m)
					return err
				})
			})
		})
	}
	return put, group.Wait()
}
