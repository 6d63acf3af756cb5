package text

import (
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	// magicBytes is enough of a file's start to recognize any codec below.
	magicBytes = 10
	// maxZstdWindow bounds the decompressor's memory. Every level up to 19 stays within it.
	maxZstdWindow = 8 << 20

	recompress = "Upload it uncompressed, or compress it with gzip or zstd."
)

// codec is a way to compress a whole file. Those without a compression are known only to be named.
type codec struct {
	name        string
	compression report.Compression
	// suffixes are the names' endings; the first is the only one that the engine knows.
	suffixes []string
	magics   []string
}

var codecs = []codec{
	{"gzip", report.Gzip, []string{".gz", ".gzip"}, []string{"\x1f\x8b"}},
	{"zstd", report.Zstd, []string{".zst", ".zstd"}, []string{"\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"}},
	{"bzip2", report.Bzip2, []string{".bz2"}, bzip2Magics()},
	{name: "xz", suffixes: []string{".xz"}, magics: []string{"\xfd7zXZ\x00"}},
	{name: "LZ4", suffixes: []string{".lz4"}, magics: []string{"\x04\x22\x4d\x18"}},
	{name: "Snappy", suffixes: []string{".snappy"}, magics: []string{"\xff\x06\x00\x00sNaPpY"}},
	{name: "LZO", suffixes: []string{".lzo", ".lzo_deflate"}, magics: []string{"\x89LZO"}},
	{name: "deflate", suffixes: []string{".deflate"}},
	{name: "Brotli", suffixes: []string{".br"}},
}

// bzip2Magics has each level with a first block, and with none.
func bzip2Magics() (magics []string) {
	for _, level := range "123456789" {
		magics = append(magics, "BZh"+string(level)+"1AY&SY", "BZh"+string(level)+"\x17rE8P\x90")
	}
	return magics
}

// forEngine reports whether the engine is trusted with the codec.
func (c *codec) forEngine() bool { return c.compression == report.Gzip || c.compression == report.Zstd }

func codecOfName(name string) *codec {
	suffix := strings.ToLower(path.Ext(name))
	for i := range codecs {
		for _, known := range codecs[i].suffixes {
			if suffix == known {
				return &codecs[i]
			}
		}
	}
	return nil
}

func codecOfBytes(head []byte) *codec {
	for i := range codecs {
		for _, magic := range codecs[i].magics {
			if strings.HasPrefix(string(head), magic) {
				return &codecs[i]
			}
		}
	}
	return nil
}

// TrimCompression returns name without the suffix of a codec, in whatever case.
func TrimCompression(name string) string {
	if codecOfName(name) == nil {
		return name
	}
	return strings.TrimSuffix(name, path.Ext(name))
}

// CompressionOf returns the compression that the engine assumes for a text file
// of this name, or why a file cannot be read under it.
func CompressionOf(name string) (report.Compression, *refusal.Refusal) {
	named, suffix := codecOfName(name), path.Ext(name)
	switch {
	case named == nil:
		return report.Uncompressed, nil
	case !named.forEngine():
		return "", refusal.New(refusal.BadFile, "unsupported_compression",
			fmt.Sprintf("The name ends in %s, and the engine does not read %s compression.", suffix, named.name), recompress)
	case suffix != named.suffixes[0]:
		return "", misnamed(
			fmt.Sprintf("The name ends in %s, and the engine decompresses %s only when the name ends in exactly %s.",
				suffix, named.name, named.suffixes[0]),
			TrimCompression(name)+named.suffixes[0])
	}
	return named.compression, nil
}

// checkMagic refuses a file whose first bytes are not what its name promises.
func checkMagic(name string, named report.Compression, head []byte) *refusal.Refusal {
	found := codecOfBytes(head)
	switch {
	case found == nil && named == report.Uncompressed:
		return nil
	case found == nil:
		return misnamed(fmt.Sprintf("The name ends in %s, but the file is not compressed with %s.", path.Ext(name), named),
			TrimCompression(name))
	case !found.forEngine():
		return unsupported(found)
	case found.compression != named:
		return misnamed(
			fmt.Sprintf("The file is compressed with %s, and the engine decompresses that only when the name ends in %s.",
				found.name, found.suffixes[0]),
			TrimCompression(name)+found.suffixes[0])
	}
	return nil
}

// Obstacle returns why the engine cannot open a text file of this name that starts with head, or nil.
func Obstacle(name string, head []byte) *refusal.Refusal {
	named, refused := CompressionOf(name)
	if refused != nil || len(head) == 0 { // The engine never opens an empty file.
		return refused
	}
	return checkMagic(name, named, head)
}

// compressionByContent is for a copy, which heeds a name only where a codec has no mark of its own.
func compressionByContent(name string, head []byte) (report.Compression, *refusal.Refusal) {
	found := codecOfBytes(head)
	if named := codecOfName(name); found == nil && named != nil && named.compression == report.Uncompressed {
		found = named
	}
	switch {
	case found == nil:
		return report.Uncompressed, nil
	case found.compression == report.Uncompressed:
		return "", unsupported(found)
	}
	return found.compression, nil
}

func unsupported(c *codec) *refusal.Refusal {
	return refusal.New(refusal.BadFile, "unsupported_compression", fmt.Sprintf("The file is compressed with %s, which the engine does not read.", c.name), recompress)
}

func misnamed(cause, betterName string) *refusal.Refusal {
	return refusal.New(refusal.BadFile, "compression_mismatch", cause, fmt.Sprintf("Upload it as %q.", betterName))
}

func decompress(r io.Reader, compression report.Compression) (decoded io.Reader, release func(), err error) {
	switch compression {
	case report.Gzip:
		decoder, err := gzip.NewReader(r)
		return decoder, func() {}, err
	case report.Bzip2:
		return bzip2.NewReader(r), func() {}, nil
	}
	// No goroutines of its own, so that nothing reads the source after Close.
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, nil, err
	}
	return decoder, decoder.Close, nil
}

func undecodable(compression report.Compression, err error) *refusal.Refusal {
	switch {
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return refusal.New(refusal.BadFile, "unsupported_compression",
			fmt.Sprintf("The file's zstd window is larger than the limit of %s.", Size(maxZstdWindow)),
			"Compress it again without --long or --ultra.")
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return refusal.New(refusal.BadFile, "corrupt_compression",
			fmt.Sprintf("The file's %s data is cut off before its end.", compression), "Upload the whole file again.")
	}
	return refusal.New(refusal.BadFile, "corrupt_compression",
		fmt.Sprintf("The file's %s data is damaged (%v).", compression, err), "Compress the original and upload it again.")
}

// Compress returns a writer that compresses into w. Closing it ends the stream and leaves w open.
func Compress(w io.Writer, compression report.Compression) (io.WriteCloser, error) {
	switch compression {
	case report.Gzip:
		return gzip.NewWriter(w), nil
	case report.Zstd:
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
	}
	return uncompressed{w}, nil
}

type uncompressed struct{ io.Writer }

func (uncompressed) Close() error { return nil }
