package parquet

import (
	"cmp"
	"context"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/tablemount/tablemount/shared/inspect/report"
	"github.com/tablemount/tablemount/shared/refusal"
)

// file is a source whose values are being decoded.
type file struct {
	ctx context.Context
	src report.Source
	// failed is the source's or the destination's error, which is no fault of the file.
	failed error
}

// decoding runs work, and refuses the file for any error or panic that is its own. The library trusts its pages.
func (r *file) decoding(work func() error) error {
	err := refusal.Catch(work)
	if failed := cmp.Or(r.failed, r.ctx.Err()); err == nil || failed != nil {
		return failed
	}
	return refuse("invalid_parquet", rewrite, "The Parquet file is damaged: its values cannot be decoded (%.200v).", err)
}

func (r *file) open(f *footer) (*parquet.File, node, error) {
	const allBuffers, largestBuffer = 32 << 20, 2 << 20
	root, refused := (&tree{rest: f.schema, limits: f.limits}).build(0)
	if refused != nil {
		return nil, root, refused
	}
	opened, err := parquet.OpenFile(r, r.src.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.ReadBufferSize(int(min(int64(min(allBuffers/len(f.schema), largestBuffer)), r.src.Size()))))
	return opened, root, err
}

func (r *file) ReadAt(p []byte, offset int64) (int, error) {
	length := min(int64(len(p)), r.src.Size()-offset)
	if offset < 0 || length <= 0 {
		return 0, io.EOF
	}
	body, err := r.src.Open(r.ctx, offset, length)
	if err == nil {
		defer body.Close()
		_, err = io.ReadFull(body, p[:length])
	}
	if r.failed = cmp.Or(r.failed, err); err != nil {
		return 0, err
	}
	if int(length) < len(p) {
		return int(length), io.EOF
	}
	return len(p), nil
}
