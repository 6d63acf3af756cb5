package csv

import (
	"io"

	"github.com/tablemount/tablemount/shared/refusal"
)

// aheadReader reads, decompresses and decodes on a goroutine of its own, a few blocks ahead of the scan.
type aheadReader struct {
	full, free chan []byte
	quit       chan struct{}
	err        error // set before full is closed

	block, unread []byte
}

func readAhead(r io.Reader, blockSize int) *aheadReader {
	const blocks = 4
	a := &aheadReader{full: make(chan []byte, blocks), free: make(chan []byte, blocks), quit: make(chan struct{})}
	for range blocks {
		a.free <- make([]byte, blockSize)
	}
	go a.produce(r)
	return a
}

func (a *aheadReader) produce(r io.Reader) {
	defer close(a.full)
	defer refusal.Recover(&a.err)
	for a.err == nil {
		select {
		case <-a.quit:
			return
		case block := <-a.free:
			var n int
			n, a.err = fill(r, block[:cap(block)])
			a.full <- block[:n]
		}
	}
}

func (a *aheadReader) Read(p []byte) (int, error) {
	for len(a.unread) == 0 {
		if a.block != nil {
			a.free <- a.block
		}
		var open bool
		if a.block, open = <-a.full; !open {
			return 0, a.err
		}
		a.unread = a.block
	}
	n := copy(p, a.unread)
	a.unread = a.unread[n:]
	return n, nil
}

// stop returns once nothing reads the source any more.
func (a *aheadReader) stop() {
	close(a.quit)
	for open := true; open; {
		_, open = <-a.full
	}
}

// fill reads until p is full. Unlike io.ReadFull, it returns the reader's own error.
func fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}
