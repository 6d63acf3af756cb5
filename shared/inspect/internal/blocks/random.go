package blocks

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/tablemount/tablemount/shared/inspect/report"
)

const (
	firstWindow   = 256 << 10
	largestWindow = 4 << 20
)

// Random reads a source at any offset, for a library that asks for a little at a time.
// Each request fetches a window, which grows while the reading goes straight on.
type Random struct {
	ctx context.Context
	src report.Source

	mu     sync.Mutex
	window []byte
	start  int64
	failed error
}

// NewRandom returns a reader of src that lasts as long as ctx.
func NewRandom(ctx context.Context, src report.Source) *Random { return &Random{ctx: ctx, src: src} }

// Failed returns the source's own failure, which a library may have taken for a fault of the file.
func (r *Random) Failed() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failed != nil {
		return r.failed
	}
	return r.ctx.Err()
}

// ReadAt implements io.ReaderAt.
func (r *Random) ReadAt(p []byte, offset int64) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if at < 0 || at >= r.src.Size() {
			return n, io.EOF
		}
		if at < r.start || at >= r.start+int64(len(r.window)) {
			if err := r.fetch(at, len(p)-n); err != nil {
				r.window, r.failed = r.window[:0], fmt.Errorf("read %s: %w", r.src.Name(), err)
				return n, r.failed
			}
		}
		n += copy(p[n:], r.window[at-r.start:])
	}
	return n, nil
}

func (r *Random) fetch(at int64, wanted int) error {
	size := max(wanted, firstWindow)
	if at == r.start+int64(len(r.window)) {
		size = max(size, 2*len(r.window))
	}
	size = int(min(int64(size), largestWindow, r.src.Size()))
	if r.start = min(at, r.src.Size()-int64(size)); cap(r.window) < size {
		r.window = make([]byte, size)
	}
	r.window = r.window[:size]
	body, err := r.src.Open(r.ctx, r.start, int64(size))
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.ReadFull(body, r.window)
	return err
}
