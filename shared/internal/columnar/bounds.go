package columnar

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

// boundBytes is about the longest that a page's least and greatest values are recorded.
const boundBytes = 64

// briefBounds is a type of text or bytes whose statistics hold only the starts of long values. The writer
// would copy each page's bounds whole, six times, and keep two of the copies until the file ends.
// Its option to leave them out writes an index of empty bounds, by which engines would skip rows.
type briefBounds struct{ parquet.Type }

// Bytes returns a leaf of text or bytes as this package writes it.
func Bytes(node parquet.Node) parquet.Node { return parquet.Leaf(briefBounds{node.Type()}) }

func (t briefBounds) NewColumnBuffer(column, capacity int) parquet.ColumnBuffer {
	return briefBuffer{t.Type.NewColumnBuffer(column, capacity)}
}

func (t briefBounds) NewDictionary(column, count int, data encoding.Values) parquet.Dictionary {
	return briefDictionary{t.Type.NewDictionary(column, count, data)}
}

type briefDictionary struct{ parquet.Dictionary }

func (d briefDictionary) Type() parquet.Type { return briefBounds{d.Dictionary.Type()} }

type briefBuffer struct{ parquet.ColumnBuffer }

func (b briefBuffer) Page() parquet.Page { return briefPage{b.ColumnBuffer.Page()} }

type briefPage struct{ parquet.Page }

func (p briefPage) Bounds() (least, greatest parquet.Value, ok bool) {
	if least, greatest, ok = p.Page.Bounds(); ok {
		least, greatest = parquet.ByteArrayValue(below(least.ByteArray())), parquet.ByteArrayValue(above(greatest.ByteArray()))
	}
	return least, greatest, ok
}

// below returns a short value that sorts no later than the one given. Text stays valid UTF-8.
func below(value []byte) []byte {
	if len(value) <= boundBytes {
		return value
	}
	end := boundBytes
	for end > 0 && !utf8.RuneStart(value[end]) {
		end--
	}
	return value[:end]
}

// above returns a short value that sorts no earlier than the one given, or that one if there is none.
func above(value []byte) []byte {
	last := []byte(string(utf8.MaxRune))
	for end := boundBytes; end >= 0 && len(value) > boundBytes; end-- {
		if utf8.RuneStart(value[end]) && bytes.Compare(value[end:], last) < 0 {
			return slices.Concat(value[:end], last)
		}
	}
	return value
}
