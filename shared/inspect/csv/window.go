package csv

import (
	"bytes"
	"errors"
	"io"

	"github.com/tablemount/tablemount/shared/inspect/internal/blocks"
)

const ctrlZ = "\x1a"

// window holds the text that is not yet scanned. It grows only for a long record, or a long tail.
type window struct {
	r       io.Reader
	buffer  []byte
	pending []byte // the end of buffer's text that is not yet scanned
	largest int

	// ended is set once the text is all read. It then ends in a line break.
	ended bool
	// cutCtrlZ is set when a DOS end-of-file mark was taken off the last line.
	cutCtrlZ bool
	// unended is set when the last line had no line break of its own.
	unended bool
}

var errWindowFull = errors.New("a record fills the largest window")

// start begins a text. It keeps the buffer of an earlier pass, which may have grown large.
func (w *window) start(r io.Reader, size, recordLimit int) {
	*w = window{r: r, buffer: w.buffer, largest: max(size, recordLimit+tailBytes+len("\r\n"))}
	w.resize(size)
}

// resize leaves room for the line break that the last line may lack.
func (w *window) resize(size int) {
	if cap(w.buffer) <= size {
		w.buffer = make([]byte, size+1)
	}
	w.buffer = w.buffer[:size]
}

// advance reads more text after what is pending. Even with an error, what came before it is pending.
func (w *window) advance() error {
	if len(w.pending) == w.largest {
		return errWindowFull
	}
	if len(w.pending) > len(w.buffer)/2 && len(w.buffer) < w.largest {
		size := len(w.buffer) * 4
		if size > w.largest/2 {
			size = w.largest
		}
		w.resize(size)
	}
	kept := copy(w.buffer, w.pending)
	n, err := blocks.Fill(w.r, w.buffer[kept:])
	w.pending = w.buffer[:kept+n]
	if !errors.Is(err, io.EOF) {
		return err
	}
	w.ended, w.unended = true, len(w.pending) > 0 && !isBreak(w.pending[len(w.pending)-1])
	w.pending, w.cutCtrlZ = endLastLine(w.pending)
	return nil
}

// endLastLine ends text with a line break. Ctrl-Z on a line of its own is left for the view to filter.
func endLastLine(text []byte) (ended []byte, cutCtrlZ bool) {
	if len(text) == 0 || isBreak(text[len(text)-1]) {
		return text, false
	}
	if cut := bytes.TrimRight(text, ctrlZ); len(cut) > 0 && !isBreak(cut[len(cut)-1]) {
		text, cutCtrlZ = cut, len(cut) < len(text)
	}
	return append(text, '\n'), cutCtrlZ
}

// lines returns the whole lines that are pending.
func (w *window) lines() []byte {
	if w.ended {
		return w.pending
	}
	return wholeLines(bytes.TrimSuffix(w.pending, []byte("\r"))) // an LF may follow that CR
}

func wholeLines(text []byte) []byte {
	end := len(text)
	for end > 0 && (text[end-1] > '\r' || !isBreak(text[end-1])) {
		end--
	}
	return text[:end]
}

func isBreak(b byte) bool { return b == '\n' || b == '\r' }

// lineEnd returns the index of the first line break at or after i, in text that ends with one.
func lineEnd(text []byte, i int) int {
	for !isBreak(text[i]) {
		i++
	}
	return i
}

// afterBreak returns where the next line starts, given the break at i.
func afterBreak(text []byte, i int) int {
	if text[i] == '\r' && i+1 < len(text) && text[i+1] == '\n' {
		return i + 2
	}
	return i + 1
}

// countLineEnds counts as the engine does: LF, CRLF and a bare CR each end a line.
func countLineEnds(text []byte) int64 {
	return int64(bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n")))
}
