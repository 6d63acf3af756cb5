package xlsx

import (
	"bytes"
	"io"
	"regexp"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/orisano/gosax"
)

// tokens walks the elements of one of the large parts.
type tokens struct {
	part   string
	events *gosax.Reader
	input  *bounded
	err    error

	// These describe the tag that next came to, until it is called again.
	name, attributes []byte
	opens            bool
}

// bounded fails a token that goes on for longer than a record may, since the tokenizer holds it whole.
type bounded struct {
	io.Reader
	limit, sinceToken int
	failed            error
}

func (b *bounded) Read(p []byte) (n int, err error) {
	if b.sinceToken > b.limit {
		b.failed = damaged("a single value in it is larger than the record_bytes limit")
		return 0, b.failed
	}
	for n == 0 && err == nil { // the tokenizer takes nothing for the end
		n, err = b.Reader.Read(p)
	}
	if b.sinceToken += n; err != io.EOF {
		b.failed = err
	}
	return n, err
}

func (b *Book) tokensOf(part string, body io.Reader) *tokens {
	t := &tokens{part: part, input: &bounded{Reader: body, limit: b.limits.RecordBytes}}
	t.events = gosax.NewReaderSize(t.input, 64<<10)
	t.events.EmitSelfClosingTag = true
	return t
}

// next goes to the next tag, and adds the text before it to *text unless that is nil. It reports false at the end, or after an error.
func (t *tokens) next(text *[]byte) bool {
	for t.err == nil {
		event, err := t.events.Event()
		t.input.sinceToken = 0
		switch kind := event.Type(); {
		case err != nil:
			t.fail()
		case kind == gosax.EventEOF:
			return false
		case kind == gosax.EventStart || kind == gosax.EventEnd:
			t.opens = kind == gosax.EventStart
			t.name, t.attributes = gosax.Name(event.Bytes)
			t.name = t.name[bytes.IndexByte(t.name, ':')+1:]
			return true
		case text != nil && kind == gosax.EventText:
			plain, err := gosax.Unescape(event.Bytes)
			if *text = append(*text, plain...); err != nil || len(*text) > t.input.limit {
				t.fail()
			}
		case text != nil && kind == gosax.EventCData:
			if *text = append(*text, bytes.TrimSuffix(bytes.TrimPrefix(event.Bytes, []byte("<![CDATA[")), []byte("]]>"))...); len(*text) > t.input.limit {
				t.fail()
			}
		}
	}
	return false
}

// within is next inside an element of that name. It reports false at that element's end.
func (t *tokens) within(element string, text *[]byte) bool {
	if !t.next(text) {
		t.fail()
		return false
	}
	return t.opens || string(t.name) != element
}

func (t *tokens) fail() {
	if t.err == nil {
		t.err = t.input.failed
	}
	if t.err == nil {
		t.err = damaged("its part %q is cut off, or is not sound XML", t.part)
	}
}

func (t *tokens) starts(element string) bool { return t.opens && string(t.name) == element }

// attribute takes the tag's next attribute, and returns a nil key after the last.
func (t *tokens) attribute() (key, value []byte) {
	found, rest, err := gosax.NextAttribute(t.attributes)
	if t.attributes = rest; err != nil || (found.Key != nil && len(found.Value) < len(`""`)) {
		t.fail()
		return nil, nil
	}
	if found.Key == nil {
		return nil, nil
	}
	return found.Key, found.Value[1 : len(found.Value)-1]
}

// text appends the text of the element that has just opened.
func (t *tokens) text(element string, to []byte) []byte {
	for t.within(element, &to) { // within gathers the text
	}
	return to
}

// richText appends the runs of a string, without the phonetic guides of Japanese.
func (t *tokens) richText(element string, to []byte) []byte {
	start := len(to)
	for t.within(element, nil) {
		switch {
		case t.starts("t"):
			to = t.text("t", to)
		case t.starts("rPh"):
			t.text("rPh", nil)
		}
	}
	return t.finishText(to, start)
}

// finishText checks and unescapes the text from start on.
func (t *tokens) finishText(text []byte, start int) []byte {
	if !utf8.Valid(text[start:]) {
		t.fail()
	}
	return append(text[:start], unescapeText(text[start:])...)
}

// escapes are how a workbook writes what XML cannot hold: _x000D_ is a CR, and two may be a surrogate pair.
var escapes = regexp.MustCompile(`(_x[[:xdigit:]]{4}_)+`)

func unescapeText(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escapes.ReplaceAllFunc(text, func(run []byte) []byte {
		var units []uint16
		for ; len(run) > 0; run = run[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(string(run[2:6]), 16, 16) // the pattern has checked it
			units = append(units, uint16(unit))
		}
		return []byte(string(utf16.Decode(units)))
	})
}
