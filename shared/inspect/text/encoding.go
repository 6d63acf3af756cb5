package text

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/transform"

	"github.com/tablemount/tablemount/shared/refusal"
)

// UTF8 is the name of the only encoding that the engine reads.
const UTF8 = "utf-8"

// undecodableByte stands for bytes that are not text in their encoding. It is never valid
// UTF-8, so a reader cannot mistake it for a U+FFFD that the file really holds.
const undecodableByte = 0xFF

// Decoded reads text as UTF-8, without its byte-order mark. Bytes that do not decode
// come out as invalid UTF-8.
type Decoded struct {
	io.Reader
	// Encoding is what the text was decoded from.
	Encoding string
	changed  bool
}

// Converted reports whether what was read so far differs from the file's own bytes.
func (d *Decoded) Converted() bool { return d.changed }

var wideEncodings = []wide{ // UTF-32 first, since its little-endian mark starts like that of UTF-16
	{"utf-32le", "\xff\xfe\x00\x00", binary.LittleEndian},
	{"utf-32be", "\x00\x00\xfe\xff", binary.BigEndian},
	{"utf-16le", "\xff\xfe", binary.LittleEndian},
	{"utf-16be", "\xfe\xff", binary.BigEndian},
}

// Decode reads r in the encoding that its byte-order mark declares, or else in the named one,
// or else as UTF-8. An unknown name is a refusal.Invalid.
func Decode(r io.Reader, name string) (*Decoded, error) {
	name, legacy, err := lookUp(name)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	d := &Decoded{Reader: buffered, Encoding: name}
	if mark := "\ufeff"; strings.HasPrefix(string(head), mark) {
		d.Encoding = UTF8
		_, err := buffered.Discard(len(mark))
		return d, err
	}
	for _, w := range wideEncodings {
		if strings.HasPrefix(string(head), w.mark) {
			_, err := buffered.Discard(len(w.mark))
			return w.decode(buffered), err
		}
	}
	for _, w := range wideEncodings {
		if w.name == name {
			return w.decode(buffered), nil
		}
	}
	if legacy != nil {
		d.Reader = transform.NewReader(buffered, strict{legacy.NewDecoder(), &d.changed})
	}
	return d, nil
}

// lookUp returns an encoding's usual name and, unless it is a form of Unicode, its decoder.
func lookUp(name string) (string, encoding.Encoding, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	switch name {
	case "":
		return UTF8, nil, nil
	case "utf-32", "utf-32le":
		return "utf-32le", nil, nil
	case "utf-32be":
		return name, nil, nil
	}
	if found, err := htmlindex.Get(name); err == nil && found != encoding.Replacement {
		if usual, _ := htmlindex.Name(found); strings.HasPrefix(usual, "utf-") {
			return usual, nil, nil
		}
		return name, found, nil
	}
	if found, err := ianaindex.IANA.Encoding(name); err == nil && found != nil {
		return name, found, nil
	}
	return "", nil, refusal.Invalid("The `encoding` %q is not known. Use a name such as windows-1252, shift_jis or utf-16le.", name)
}

// strict marks what a legacy decoder replaced, and notices whether it changed anything.
type strict struct {
	transform.Transformer
	changed *bool
}

func (s strict) Transform(dst, src []byte, atEOF bool) (int, int, error) {
	written, read, err := s.Transformer.Transform(dst, src, atEOF)
	if !bytes.Equal(dst[:written], src[:read]) {
		*s.changed = true
	}
	for rest := dst[:written]; ; {
		at := bytes.Index(rest, []byte("\ufffd"))
		if at < 0 {
			return written, read, err
		}
		rest[at] = undecodableByte
		rest = rest[at:]
	}
}

// wide decodes UTF-16 or UTF-32. The library's decoders hide a broken pair behind U+FFFD.
type wide struct {
	name  string
	mark  string // as long as one code unit
	order binary.ByteOrder
}

func (w wide) decode(r io.Reader) *Decoded {
	return &Decoded{Reader: transform.NewReader(r, w), Encoding: w.name, changed: true}
}

func (wide) Reset() {}

func (w wide) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if len(src)-read < 4 && !atEOF {
			return written, read, transform.ErrShortSrc
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		r, size := w.first(src[read:])
		read += size
		if utf8.ValidRune(r) {
			written += utf8.EncodeRune(dst[written:], r)
		} else {
			dst[written] = undecodableByte
			written++
		}
	}
	return written, read, nil
}

// first returns the code point that starts src, which may not be a valid one, and its size.
func (w wide) first(src []byte) (rune, int) {
	switch unit := len(w.mark); {
	case len(src) < unit:
		return -1, len(src)
	case unit == 4:
		return rune(w.order.Uint32(src)), unit
	}
	r := rune(w.order.Uint16(src))
	if utf16.IsSurrogate(r) && len(src) >= 4 {
		if paired := utf16.DecodeRune(r, rune(w.order.Uint16(src[2:]))); paired != utf8.RuneError {
			return paired, 4
		}
	}
	return r, 2
}
