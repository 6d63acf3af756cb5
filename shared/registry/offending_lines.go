package registry

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/inspect/report"
)

const (
	mostOffendingLines = 5
	shownLineBytes     = 400
	// The search for a line always reads lineSearchBytes, and goes further only within lineSearchTime.
	lineSearchBytes = 16 << 20
	lineSearchTime  = 3 * time.Second
)

// SourceLine is the start of one line of a file.
type SourceLine struct {
	Number int64
	Text   string
	// Cut is set when the line goes on after Text.
	Cut bool
	// Offending is false for a line that is shown only because it is next to one that offends.
	Offending bool
}

// OffendingLines returns the first few of the lines that a refusal names, each between its neighbours.
// Lines that are too far into the file to be reached quickly are left out.
func (p Previews) OffendingLines(ctx context.Context, caller auth.Caller, ref files.Ref, version int, options report.Overrides, numbers []int64) (lines []SourceLine, err error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	deadline := time.Now().Add(lineSearchTime)
	err = p.contents.readText(ctx, caller, ref, version, options, func(decoded io.Reader) (err error) {
		lines, err = linesAround(&hurried{Reader: decoded, deadline: deadline}, numbers[:min(len(numbers), mostOffendingLines)])
		return err
	})
	if errors.Is(err, errOutOfTime) {
		err = nil
	}
	return lines, err
}

var errOutOfTime = errors.New("the line is too far into the file")

// hurried ends a search that has had both its bytes and its time.
type hurried struct {
	io.Reader
	deadline time.Time
	read     int64
}

func (h *hurried) Read(p []byte) (int, error) {
	if h.read > lineSearchBytes && time.Now().After(h.deadline) {
		return 0, errOutOfTime
	}
	n, err := h.Reader.Read(p)
	h.read += int64(n)
	return n, err
}

// linesAround counts lines as inspection does: LF, CRLF and a bare CR each end one.
func linesAround(decoded io.Reader, numbers []int64) (lines []SourceLine, err error) {
	in := bufio.NewReaderSize(decoded, 64<<10)
	var start []byte
	for n, last := int64(1), slices.Max(numbers)+1; n <= last && err == nil; n++ {
		start, err = nextLine(in, start[:0])
		near := slices.ContainsFunc(numbers, func(offending int64) bool { return offending-1 <= n && n <= offending+1 })
		if near && (err == nil || (err == io.EOF && len(start) > 0)) { //nolint:errorlint // only io.EOF itself ends a stream
			lines = append(lines, SourceLine{
				Number: n, Text: strings.ToValidUTF8(string(start[:min(len(start), shownLineBytes)]), "\uFFFD"),
				Cut: len(start) > shownLineBytes, Offending: slices.Contains(numbers, n),
			})
		}
	}
	if err == io.EOF { //nolint:errorlint // as above
		err = nil
	}
	return lines, err
}

// nextLine reads past one line, and keeps one byte more of it than is shown.
func nextLine(in *bufio.Reader, start []byte) ([]byte, error) {
	for {
		b, err := in.ReadByte()
		switch {
		case err != nil || b == '\n':
			return start, err
		case b == '\r':
			if next, _ := in.Peek(1); len(next) == 1 && next[0] == '\n' {
				_, err = in.ReadByte()
			}
			return start, err
		case len(start) <= shownLineBytes:
			start = append(start, b)
		}
	}
}
