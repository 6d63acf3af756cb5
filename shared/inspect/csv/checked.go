package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	vectorutf8 "github.com/segmentio/asm/utf8"

	"github.com/tablemount/tablemount/shared/refusal"
)

// flaw is why bytes are not text.
type flaw uint8

const (
	sound flaw = iota
	nulByte
	undecodable
	mixedEncodings
	otherScript
)

// badText ends a pass. Nothing else is reported, since it was read from the wrong characters.
type badText struct {
	flaw flaw
	line int64
}

func (b *badText) Error() string { return fmt.Sprintf("line %d is not text", b.line) }

// placed gives a *badText its line, from the text that was read since the start of line.
func placed(err error, line int64, text []byte) error {
	if bad, ok := errors.AsType[*badText](err); ok {
		bad.line = line + countLineEnds(text)
	}
	return err
}

func (b *badText) refusal(c charset) *refusal.Refusal {
	r := &refusal.Refusal{
		Code: codeEncoding, Line: b.line, Lines: []int64{b.line},
		WayOut: "Export the file again as UTF-8, or name its encoding with `encoding`.",
	}
	switch {
	case b.flaw == nulByte:
		r.Code = codeNUL
		r.Cause = fmt.Sprintf("Line %d holds a NUL byte, so the file is not text, or is UTF-16 without a byte-order mark.", b.line)
	case b.flaw == mixedEncodings:
		r.Cause = fmt.Sprintf("The file is not UTF-8, yet line %d is, so converting it from windows-1252 would garble that line.", b.line)
	case b.flaw == otherScript:
		r.Cause = fmt.Sprintf("The file is not UTF-8, and by line %d it does not read as windows-1252 either.", b.line)
	case c.origin == assumed:
		r.Cause = fmt.Sprintf("The file is not UTF-8, and line %d holds a byte that windows-1252 does not define.", b.line)
	case c.origin == marked:
		r.Cause = fmt.Sprintf("Line %d is not valid %s, which the file's byte-order mark declares.", b.line, c.name)
		r.WayOut = "Export the file again as UTF-8."
	default:
		r.Cause = fmt.Sprintf("Line %d is not valid %s, which `encoding` names.", b.line, c.name)
	}
	return r
}

// checkedReader passes on valid UTF-8 without a NUL, and stops at the first byte that is not.
type checkedReader struct {
	r io.Reader
	// lossy is set when U+FFFD is a decoder's mark for bytes that it could not read.
	lossy bool

	small [64]byte
	ready []byte // checked, and not yet passed on
	part  [utf8.UTFMax]byte
	held  int // the bytes in part: the start of a character
	err   error
}

func (c *checkedReader) Read(p []byte) (int, error) {
	if len(c.ready) == 0 && c.err == nil {
		if len(p) >= len(c.small) {
			return c.fill(p), nil
		}
		c.ready = c.small[:c.fill(c.small[:])]
	}
	if len(c.ready) == 0 {
		return 0, c.err
	}
	n := copy(p, c.ready)
	c.ready = c.ready[n:]
	return n, nil
}

func (c *checkedReader) fill(p []byte) int {
	n, err := c.r.Read(p[copy(p, c.part[:c.held]):])
	text := p[:c.held+n]
	c.held, c.err = 0, err
	if !errors.Is(err, io.EOF) {
		whole := wholeCharacters(text)
		c.held, text = copy(c.part[:], text[whole:]), text[:whole]
	}
	if i := firstInvalid(text); i >= 0 {
		text, c.err = text[:i], &badText{flaw: undecodable}
	}
	if c.lossy {
		if i := bytes.Index(text, []byte(string(utf8.RuneError))); i >= 0 {
			text, c.err = text[:i], &badText{flaw: undecodable}
		}
	}
	if i := bytes.IndexByte(text, 0); i >= 0 {
		text, c.err = text[:i], &badText{flaw: nulByte}
	}
	return len(text)
}

// wholeCharacters returns the length of text without a last character that is cut short.
func wholeCharacters(text []byte) int {
	for i := len(text) - 1; i >= max(len(text)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRune(text[i:]) {
				return i
			}
			break
		}
	}
	return len(text)
}

func firstInvalid(text []byte) int {
	if vectorutf8.Valid(text) {
		return -1
	}
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 {
			return i
		}
		i += size
	}
	return -1
}
