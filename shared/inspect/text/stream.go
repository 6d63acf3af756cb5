// Package text opens a text file as the engine will: decompressed by its name's suffix.
package text

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tablemount/tablemount/shared/inspect/internal/blocks"
	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// A few kilobytes of bzip2 can hold all that the limit on text allows, and take many minutes to reach it.
const (
	mostExpansion = 1000
	leastBomb     = 64 << 20
)

// Stream reads a file's decompressed bytes. A fault of the file comes back as a
// *refusal.Refusal; any other error is the source's or the context's.
type Stream struct {
	Compression report.Compression

	ctx     context.Context
	cancel  context.CancelFunc
	stored  *storedBytes
	decoded io.Reader
	release func()
	limit   int64
	read    int64
	bombAt  int64
	err     error
}

// Open starts reading src. It refuses a file whose name and bytes disagree about compression.
func Open(ctx context.Context, src report.Source, limits report.Limits) (*Stream, error) {
	return OpenFor(ctx, src, limits, false)
}

// OpenFor is Open, except that for a copy the bytes alone say how the file is compressed.
func OpenFor(ctx context.Context, src report.Source, limits report.Limits, copying bool) (*Stream, error) {
	compression, refused := CompressionOf(src.Name())
	if refused != nil && !copying {
		return nil, refused
	}
	if compression == report.Uncompressed && src.Size() > limits.TextBytes {
		return nil, tooLarge(limits.TextBytes)
	}
	ctx, cancel := context.WithCancel(ctx)
	stored, err := openStored(ctx, src)
	if err != nil {
		cancel()
		return nil, err
	}
	s := &Stream{Compression: compression, ctx: ctx, cancel: cancel, stored: stored, release: func() {}, limit: limits.TextBytes}
	if err := s.start(src, copying); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Stream) start(src report.Source, copying bool) error {
	// A read larger than this buffer goes around it, so plain text is not copied twice.
	buffered := bufio.NewReaderSize(s.stored, 32<<10)
	s.decoded = buffered
	head, err := buffered.Peek(magicBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	refused := Obstacle(src.Name(), head)
	if copying {
		s.Compression, refused = compressionByContent(src.Name(), head)
	}
	switch {
	case refused != nil:
		return refused
	case len(head) == 0:
		return nil
	case s.Compression == report.Bzip2:
		s.bombAt = max(src.Size()*mostExpansion, leastBomb)
	}
	if s.Compression == report.Uncompressed {
		return nil
	}
	decoded, release, err := decompress(buffered, s.Compression)
	if err != nil {
		return s.blame(err)
	}
	overlapped := blocks.ReadAhead(s.ctx, decoded, 3, 256<<10)
	s.decoded, s.release = overlapped, func() { overlapped.Stop(); release() }
	return nil
}

func (s *Stream) Read(p []byte) (int, error) {
	if s.err == nil {
		s.err = s.ctx.Err()
	}
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.decoded.Read(p)
	s.read += int64(n)
	switch {
	case s.read > s.limit:
		n, s.err = n-int(s.read-s.limit), tooLarge(s.limit)
	case s.bombAt > 0 && s.read > s.bombAt:
		s.err = refusal.New(refusal.BadFile, "text_too_large",
			fmt.Sprintf("The file unpacks to more than %s, and to more than %d times its size.", Size(leastBomb), mostExpansion), recompress)
	case err == io.EOF && s.stored.failed == nil:
		s.err = io.EOF
	case err != nil:
		s.err = s.blame(err)
	}
	return n, s.err
}

// blame tells a failed read of the source from bytes that do not decompress.
func (s *Stream) blame(err error) error {
	if s.stored.failed != nil {
		return s.stored.failed
	}
	if s.ctx.Err() != nil {
		return s.ctx.Err()
	}
	return undecodable(s.Compression, err)
}

// Close releases the source and the decompressor.
func (s *Stream) Close() error {
	s.cancel()
	s.release()
	return s.stored.body.Close()
}

// storedBytes reads a source whole, and remembers its failure, which a decompressor may disguise.
type storedBytes struct {
	body   io.ReadCloser
	left   int64
	failed error
}

func openStored(ctx context.Context, src report.Source) (*storedBytes, error) {
	if src.Size() == 0 {
		return &storedBytes{body: io.NopCloser(nil)}, nil // An empty range is not a valid request.
	}
	body, err := src.Open(ctx, 0, src.Size())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", src.Name(), err)
	}
	return &storedBytes{body: body, left: src.Size()}, nil
}

func (s *storedBytes) Read(p []byte) (int, error) {
	if s.failed != nil {
		return 0, s.failed
	}
	if s.left <= 0 {
		return 0, io.EOF
	}
	n, err := s.body.Read(p)
	s.left -= int64(n)
	if err == io.EOF && s.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	if err != nil && err != io.EOF {
		s.failed = fmt.Errorf("read the file: %w", err)
		return n, s.failed
	}
	return n, err
}

func tooLarge(limit int64) *refusal.Refusal {
	return refusal.New(refusal.BadFile, "text_too_large",
		fmt.Sprintf("The file holds more than %s of text, which is the text_bytes limit.", Size(limit)),
		"Split it, or write it as Parquet, which may be any size.")
}

// Size spells a limit for a person: 16 MiB, or 1000 bytes.
func Size(bytes int64) string {
	unit := "bytes"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if bytes == 0 || bytes%1024 != 0 {
			break
		}
		bytes, unit = bytes/1024, larger
	}
	return fmt.Sprintf("%d %s", bytes, unit)
}
