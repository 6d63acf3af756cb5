package text

import (
	"context"
	"io"

	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	aheadChunks     = 3
	aheadChunkBytes = 256 << 10
)

// ahead reads in a goroutine of its own, so that decompressing overlaps with scanning.
type ahead struct {
	ctx     context.Context
	filled  chan chunk
	emptied chan []byte
	current chunk
}

type chunk struct {
	buffer, unread []byte
	err            error // what follows unread
}

// readAhead reads src until it ends or ctx does.
func readAhead(ctx context.Context, src io.Reader) *ahead {
	a := &ahead{ctx: ctx, filled: make(chan chunk, aheadChunks), emptied: make(chan []byte, aheadChunks)}
	for range aheadChunks {
		a.emptied <- make([]byte, aheadChunkBytes)
	}
	go a.fill(src)
	return a
}

func (a *ahead) fill(src io.Reader) {
	defer close(a.filled)
	for c := (chunk{}); c.err == nil; {
		select {
		case <-a.ctx.Done():
			return
		case c.buffer = <-a.emptied:
		}
		c.readFrom(src)
		a.filled <- c // There is room for every buffer.
	}
}

func (c *chunk) readFrom(src io.Reader) {
	defer refusal.Recover(&c.err)
	for c.unread = c.buffer[:0]; len(c.unread) < len(c.buffer) && c.err == nil; {
		var n int
		n, c.err = src.Read(c.buffer[len(c.unread):])
		c.unread = c.buffer[:len(c.unread)+n]
	}
}

func (a *ahead) Read(p []byte) (int, error) {
	for len(a.current.unread) == 0 {
		if a.current.err != nil {
			return 0, a.current.err
		}
		if a.current.buffer != nil {
			a.emptied <- a.current.buffer
		}
		var open bool
		if a.current, open = <-a.filled; !open {
			a.current.err = a.ctx.Err()
		}
	}
	n := copy(p, a.current.unread)
	a.current.unread = a.current.unread[n:]
	return n, nil
}

// wait returns once src is no longer being read. The context must have ended.
func (a *ahead) wait() {
	for open := true; open; {
		_, open = <-a.filled
	}
}
