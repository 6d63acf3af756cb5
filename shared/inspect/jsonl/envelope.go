package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// envelopes reads the records that a pointer leads to, in each of a file's top-level values.
type envelopes struct {
	tokens *jsontext.Decoder
	src    io.Reader
	limits report.Limits
	path   jsontext.Pointer

	read, lineFeeds int64
	// start is kept to suggest another path.
	start  []byte
	failed error
}

func readEnvelopes(src io.Reader, path string, limits report.Limits, take func(record) error) error {
	e := &envelopes{src: src, limits: limits, path: jsontext.Pointer(path)}
	e.tokens = jsontext.NewDecoder(e, tokenizerOptions...)
	for e.tokens.PeekKind() != 0 {
		line, lists := e.line(), 0
		for depth := -1; depth != 0; depth = e.tokens.StackDepth() {
			token, err := e.tokens.ReadToken()
			if err != nil {
				return e.blame(err)
			}
			switch kind := token.Kind(); {
			case (kind != '[' && kind != 'n') || e.tokens.StackDepth() > limits.Nesting || e.tokens.StackPointer() != e.path:
			case kind == 'n':
				lists++
			default:
				lists, err = lists+1, e.takeList(take)
			}
			if err != nil {
				return err
			}
		}
		if lists == 0 {
			return e.noList(line)
		}
	}
	if _, err := e.tokens.ReadToken(); err != io.EOF { //nolint:errorlint // only io.EOF itself ends a stream
		return e.blame(err)
	}
	return nil
}

func (e *envelopes) takeList(take func(record) error) error {
	for e.tokens.PeekKind() != ']' {
		value, err := e.tokens.ReadValue()
		if err != nil {
			return e.blame(err)
		}
		switch line := e.line() - int64(bytes.Count(value, []byte("\n"))); {
		case len(value) > e.limits.RecordBytes:
			err = recordTooLarge(line, e.limits.RecordBytes)
		case value.Kind() != '{':
			err = fault("not_an_object", line, "Set `records_path` to a list of objects.", "On line %d, the list at %q holds %q, which is not an object.", line, e.path, excerpt([]byte(value)))
		default:
			err = take(record{text: value, line: line})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Read feeds the tokenizer, which would hold a value of any size whole.
func (e *envelopes) Read(p []byte) (int, error) {
	if e.read-e.tokens.InputOffset() > int64(e.limits.RecordBytes) {
		e.failed = errRecordTooLarge
		return 0, e.failed
	}
	n, err := e.src.Read(p[:min(len(p), 32<<10)])
	e.read, e.lineFeeds = e.read+int64(n), e.lineFeeds+int64(bytes.Count(p[:n], []byte("\n")))
	if e.start = append(e.start, p[:min(n, windowBytes-len(e.start))]...); err != io.EOF {
		e.failed = err
	}
	return n, err
}

// line is where the tokenizer stands.
func (e *envelopes) line() int64 {
	return 1 + e.lineFeeds - int64(bytes.Count(e.tokens.UnreadBuffer(), []byte("\n")))
}

func (e *envelopes) blame(err error) error {
	line := e.line()
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(e.failed, errRecordTooLarge):
		return recordTooLarge(line, e.limits.RecordBytes)
	case e.failed != nil:
		return e.failed
	case !isSyntax || errors.Is(err, io.ErrUnexpectedEOF):
		return fault("invalid_json", e.lineFeeds+1, "If the file was cut off, upload it again.", "The file ends on line %d, before its JSON does.", e.lineFeeds+1)
	}
	unread := e.tokens.UnreadBuffer()
	line += int64(bytes.Count(unread[:min(max(syntax.ByteOffset-e.tokens.InputOffset(), 0), int64(len(unread)))], []byte("\n")))
	return fault("invalid_json", line, fixAtSource, "Line %d is not valid JSON: %v.", line, syntax.Err)
}

func (e *envelopes) noList(line int64) *refusal.Refusal {
	wayOut := "Set `records_path` to the keys above the list, each after a slash, or leave it empty."
	if other := findList(e.start); other != "" && other != string(e.path) {
		wayOut = fmt.Sprintf("The file has one at %q: set `records_path` to that.", other)
	}
	return fault("records_not_found", line, wayOut, "The JSON that starts on line %d has no list at %q.", line, e.path)
}

// findList returns a pointer to the longest list of objects near the top of an object, which may be cut short, or "".
func findList(start []byte) (pointer string) {
	const deepest = 4
	tokens := jsontext.NewDecoder(bytes.NewBuffer(start), tokenizerOptions...)
	for longest := int64(0); ; {
		token, err := tokens.ReadToken()
		if err != nil || tokens.StackDepth() == 0 {
			return pointer
		}
		if token.Kind() != '[' {
			continue
		}
		at, from, holdsObjects := string(tokens.StackPointer()), tokens.InputOffset(), tokens.PeekKind() == '{'
		for err == nil && tokens.PeekKind() != ']' {
			err = tokens.SkipValue()
		}
		if length := tokens.InputOffset() - from; holdsObjects && length > longest && strings.Count(at, "/") <= deepest && len(at) <= report.MaxNameBytes {
			pointer, longest = at, length
		}
	}
}
