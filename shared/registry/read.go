package registry

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Download is one version's bytes: a Body for the caller to close, or a URL when they are too large to pass through the API.
type Download struct {
	URL         string
	Body        io.ReadCloser
	Name        string
	ContentType string
	Size        int64
	Version     int
}

// Content opens a version of a file, or with files.Current its head.
func (c Contents) Content(ctx context.Context, caller auth.Caller, ref files.Ref, number int) (download Download, err error) {
	err = c.readVersion(ctx, caller, ref, number, func(file record.File, v record.Version) error {
		source, err := c.files.Source(ctx, file, v)
		if err != nil {
			return err
		}
		download = Download{Name: source.Name(), ContentType: source.MediaType, Size: v.Size, Version: v.Number}
		if limit := c.files.Config.Limits.BodyBytes; limit > 0 && v.Size > limit {
			download.URL, err = c.files.Store.DownloadURL(ctx, source.Object)
			return err
		}
		download.Body, err = source.Open(ctx, 0, v.Size)
		return err
	})
	return download, err
}

// readVersion calls read with a recorded version. When S3 has changed before its event
// arrived, it catches up and calls read once more.
func (c Contents) readVersion(ctx context.Context, caller auth.Caller, ref files.Ref, number int, read func(record.File, record.Version) error) error {
	attempt := func() error {
		file, err := c.files.ResolveReadable(ctx, caller, ref)
		if err != nil {
			return err
		}
		version, err := c.files.Version(ctx, file, number)
		if err != nil {
			return err
		}
		return refusal.At(refusal.StageReadFile, read(file, version))
	}
	if err := attempt(); !errors.Is(err, objectstore.ErrChanged) {
		return err
	}
	if _, err := c.tables.Reconcile(ctx, ref.ID, Hint{}); err != nil {
		c.log.WarnContext(ctx, "catching up before a read", "file", ref.String(), "error", err)
	}
	return attempt()
}

// Version returns a version of one of the caller's files, or with files.Current its head, once S3 has confirmed it.
func (c Contents) Version(ctx context.Context, caller auth.Caller, ref files.Ref, number int) (file record.File, version record.Version, err error) {
	err = c.readVersion(ctx, caller, ref, number, func(f record.File, v record.Version) error {
		file, version = f, v
		_, err := c.files.Source(ctx, f, v)
		return err
	})
	return file, version, err
}

// acceptPatience bounds the wait for other work on a file, whose holder has itself just looked at S3.
const acceptPatience = 3 * time.Second

// Current returns the version that a call made now is about, so that the call means the same
// whenever its work runs. It is the zero version for a file that the caller cannot read, or that has none.
func (c Contents) Current(ctx context.Context, caller auth.Caller, ref files.Ref) record.Version {
	file, err := c.files.ResolveReadable(ctx, caller, ref)
	if err != nil {
		return record.Version{}
	}
	listing, cancel := context.WithTimeout(ctx, 2*acceptPatience)
	defer cancel()
	var head record.Version
	if c.tables.withFile(listing, file.ID, acceptPatience, func(ctx context.Context, lock *postgres.Lock) error {
		trail, err := c.files.Sync(ctx, lock, file.ID, nil)
		head, _ = trail.Head()
		return err
	}) == nil {
		return head
	}
	heads, _ := c.files.DB.Heads(ctx, []string{file.ID}) // the work itself meets the failure, and reports it
	return heads[file.ID]
}

// Peek returns the first bytes of a version, however large it is, and whether there are more.
func (c Contents) Peek(ctx context.Context, caller auth.Caller, ref files.Ref, number int, length int64) (start []byte, more bool, err error) {
	err = c.readVersion(ctx, caller, ref, number, func(file record.File, v record.Version) error {
		source, err := c.files.Source(ctx, file, v)
		if err != nil {
			return err
		}
		body, err := source.Open(ctx, 0, min(length, v.Size))
		if err != nil {
			return err
		}
		defer body.Close()
		more = v.Size > length
		start, err = io.ReadAll(body)
		return err
	})
	return start, more, err
}

// readText calls read with a version's text, decompressed and in UTF-8.
func (c Contents) readText(ctx context.Context, caller auth.Caller, ref files.Ref, version int, options report.Overrides, read func(io.Reader) error) error {
	return c.readVersion(ctx, caller, ref, version, func(file record.File, v record.Version) error {
		source, err := c.files.Source(ctx, file, v)
		if err != nil {
			return err
		}
		stream, err := inspect.OpenText(ctx, source, report.Options{Overrides: options, Limits: c.files.Config.Limits.Limits})
		if err != nil {
			return err
		}
		defer stream.Close()
		if v.Provenance.Transcoded {
			options.Encoding = ""
		}
		decoded, err := text.Decode(stream, options.Encoding)
		if err != nil {
			return err
		}
		return read(decoded)
	})
}
