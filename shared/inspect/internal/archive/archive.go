// Package archive reads a zip, which may be a workbook, where it lies.
package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/tablemount/tablemount/shared/inspect/internal/blocks"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Archive is a zip's directory. A fault of the file comes back as a refusal, and any other error is the source's.
type Archive struct {
	Members []Member
	stored  *blocks.Random
}

// Member is a file in a zip.
type Member struct {
	// Path has forward slashes, whatever wrote the zip.
	Path string
	// Size is unpacked. Reading fails rather than go beyond it.
	Size int64

	file    *zip.File
	archive *Archive
}

// Open reads the directory of src. The archive lasts as long as ctx.
func Open(ctx context.Context, src report.Source, limits report.Limits) (*Archive, error) {
	a := &Archive{stored: blocks.NewRandom(ctx, src)}
	directory := &rationed{ReaderAt: a.stored, limit: limits.FooterBytes}
	reader, err := zip.NewReader(directory, src.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no path is ever written to
		return nil, a.blame(err)
	}
	directory.limit = 0
	for _, file := range reader.File {
		if path := strings.ReplaceAll(file.Name, `\`, "/"); !strings.HasSuffix(path, "/") {
			a.Members = append(a.Members, Member{Path: path, Size: int64(min(file.UncompressedSize64, 1<<62)), file: file, archive: a})
		}
	}
	return a, nil
}

// Find returns the member at a path, in any case.
func (a *Archive) Find(path string) (Member, bool) {
	for _, m := range a.Members {
		if strings.EqualFold(strings.TrimPrefix(m.Path, "/"), path) {
			return m, true
		}
	}
	return Member{}, false
}

// Open unpacks the member, unless it is larger than the limit of that name.
func (m Member) Open(limit int64, limitName string) (io.ReadCloser, error) {
	const encrypted = 1
	switch {
	case m.Size > limit:
		return nil, refusal.New(refusal.BadFile, "text_too_large",
			fmt.Sprintf("Unpacked, %q is larger than %s, which is the %s limit.", m.Path, text.Size(limit), limitName),
			"Split it, or upload its rows unpacked, as CSV or Parquet.")
	case m.file.Flags&encrypted != 0:
		return nil, refusal.New(refusal.BadFile, "encrypted_file", fmt.Sprintf("In the zip, %q is protected by a password.", m.Path),
			"Unpack it, and upload the file inside.")
	}
	body, err := m.file.Open()
	if err != nil {
		return nil, m.archive.blame(err)
	}
	return &unpacked{ReadCloser: body, archive: m.archive, left: m.Size}, nil
}

type unpacked struct {
	io.ReadCloser
	archive *Archive
	left    int64
}

// Read gives the last bytes only with a sound checksum, since a caller who knows the size need not ask for more.
func (u *unpacked) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p)
	if u.left -= int64(n); u.left == 0 && err == nil {
		_, err = io.Copy(io.Discard, u.ReadCloser)
	}
	if err != nil && err != io.EOF { //nolint:errorlint // only io.EOF itself ends a stream
		return 0, u.archive.blame(err)
	}
	return n, err
}

func (a *Archive) blame(err error) error {
	switch failed := a.stored.Failed(); {
	case failed != nil:
		return failed
	case refusal.In(err) != nil:
		return err
	case errors.Is(err, zip.ErrAlgorithm):
		return refusal.New(refusal.BadFile, "unsupported_compression", "The zip is packed with another method than Deflate.",
			"Unpack it, and upload the file inside.")
	}
	return refusal.New(refusal.BadFile, "corrupt_compression",
		fmt.Sprintf("The file starts as a zip or a workbook does, but is cut off or damaged (%v).", err), "Upload the whole file again.")
}

// rationed keeps a directory of millions of members from filling the memory. A limit of 0 is none.
type rationed struct {
	io.ReaderAt
	limit, read int64
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if r.limit > 0 {
		if r.read += int64(len(p)); r.read > r.limit {
			return 0, refusal.New(refusal.BadFile, "footer_too_large",
				fmt.Sprintf("The zip's directory is larger than %s, which is the footer_bytes limit.", text.Size(r.limit)), "Pack fewer files.")
		}
	}
	return r.ReaderAt.ReadAt(p, offset)
}
