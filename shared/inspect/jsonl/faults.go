package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tablemount/tablemount/shared/inspect/text"
	"github.com/tablemount/tablemount/shared/refusal"
)

// The codes that other code in this package acts on.
const (
	codeTooManyColumns refusal.Code = "too_many_columns"
	codeTooDeep        refusal.Code = "nesting_too_deep"
)

const fixAtSource = "Correct it where the file is written."

func fault(code refusal.Code, line int64, wayOut, cause string, args ...any) *refusal.Refusal {
	return &refusal.Refusal{Code: code, Line: line, Cause: fmt.Sprintf(cause, args...), WayOut: wayOut}
}

// excerpt shortens a user's text for a message or a sample.
func excerpt[T string | []byte](whole T) string {
	const most = 60
	if len(whole) <= most {
		return string(whole)
	}
	return strings.ToValidUTF8(string(whole[:most]), "") + "…"
}

func brokenArray(line int64, why string) *refusal.Refusal {
	return fault("invalid_json", line, fixAtSource, "The file starts as a JSON array of records, but on line %d %s.", line, why)
}

func notAnObject(line int64, rest []byte, afterRecord bool) *refusal.Refusal {
	switch {
	case bytes.IndexByte(rest, 0) >= 0:
		return nulByte(line)
	case afterRecord:
		return fault("invalid_json", line, fixAtSource, "Line %d goes on after its object, with %q.", line, excerpt(rest))
	}
	return fault("not_an_object", line, `Write each record as one object on its own line, such as {"id": 1}.`,
		"Line %d is not a JSON object: it reads %q.", line, excerpt(rest))
}

func nulByte(line int64) *refusal.Refusal {
	return fault("nul_byte", line, "If the file is UTF-16, set `encoding` to utf-16le or utf-16be and turn on `repair`.",
		"Line %d holds a NUL byte, which JSON text never does.", line)
}

func recordTooLarge(line int64, limit int) *refusal.Refusal {
	return fault("record_too_large", line, "Write smaller records, one on each line.",
		"At line %d the file runs for more than %s without completing a record, which is the record_bytes limit.",
		line, text.Size(int64(limit)))
}

// malformed explains the tokenizer's err about rec.
func malformed(rec record, encoding string, err error) *refusal.Refusal {
	line, detail, offset := rec.line, err.Error(), 0
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		detail, offset = syntax.Err.Error(), min(int(syntax.ByteOffset), len(rec.text))
	}
	rest := rec.text[offset:]
	switch {
	case bytes.HasPrefix(rest, []byte{0}):
		return nulByte(line)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fault("invalid_json", line, "If the file was cut off, upload it again. A line break in a string is written \\n.",
			"The record on line %d ends before its object does.", line)
	case !utf8.Valid(rec.text):
		return fault("invalid_encoding", line, "Name the file's encoding with `encoding` and turn on `repair`, or save it as UTF-8.",
			"Line %d holds bytes that are not %s text.", line, encoding)
	case strings.Contains(detail, "surrogate"):
		return fault("lone_surrogate", line, "Write the whole character, or remove the escape.",
			"Line %d holds half of a surrogate pair, %s, which the engine would read as a question mark.", line, rest[:min(6, len(rest))])
	case bytes.HasPrefix(rest, []byte("NaN")), bytes.HasPrefix(rest, []byte("Infinity")):
		return fault("invalid_json", line, "Write null or a string in its place.",
			"Line %d holds NaN or Infinity, which JSON does not have.", line)
	}
	if after := bytes.TrimLeft(rest, ","+whitespace); bytes.HasPrefix(rest, []byte(",")) && bytes.IndexAny(after, "}]") == 0 {
		detail = "a comma comes before a closing bracket"
	}
	if at := line + lineBreaks(rec.text[:offset]); at != line {
		return fault("invalid_json", line, fixAtSource, "The record that starts on line %d is not valid JSON: on line %d, %s.", line, at, detail)
	}
	return fault("invalid_json", line, fixAtSource, "Line %d is not valid JSON: %s, near %q.", line, detail, excerpt(rest))
}
