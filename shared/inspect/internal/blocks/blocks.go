// Package blocks reads a stream a whole buffer at a time.
package blocks

import (
	"context"
	"io"

	"github.com/tablemount/tablemount/shared/refusal"
)

// Fill reads until p is full. Unlike io.ReadFull, it returns the reader's own error.
func Fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}

// Ahead reads on a goroutine of its own, so that decompressing and decoding overlap with scanning.
type Ahead struct {
	full, free chan []byte
	cancel     context.CancelFunc
	err        error // set before full is closed

	block, unread []byte
}

// ReadAhead reads up to count blocks ahead of its caller, until src or ctx ends or it is stopped.
func ReadAhead(ctx context.Context, src io.Reader, count, blockBytes int) *Ahead {
	ctx, cancel := context.WithCancel(ctx)
	a := &Ahead{full: make(chan []byte, count), free: make(chan []byte, count), cancel: cancel}
	for range count {
		a.free <- make([]byte, blockBytes)
	}
	go a.produce(ctx, src)
	return a
}

func (a *Ahead) produce(ctx context.Context, src io.Reader) {
	defer close(a.full)
	defer refusal.Recover(&a.err)
	for a.err == nil {
		select {
		case <-ctx.Done():
			a.err = ctx.Err()
		case block := <-a.free:
			var n int
			n, a.err = Fill(src, block[:cap(block)])
			a.full <- block[:n] // There is room for every block.
		}
	}
}

func (a *Ahead) Read(p []byte) (int, error) {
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

// Stop returns once nothing reads the source any more.
func (a *Ahead) Stop() {
	a.cancel()
	for open := true; open; {
		_, open = <-a.full
	}
}
