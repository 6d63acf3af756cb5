package invocation

import (
	"context"

	"github.com/tablemount/tablemount/shared/record"
)

type listenerKey struct{}

// Hearing returns a context whose work tells listen of each step that it will not have to repeat.
func Hearing(ctx context.Context, listen func(record.Advance)) context.Context {
	return context.WithValue(ctx, listenerKey{}, listen)
}

// Advanced tells the context's listener, if there is one.
func Advanced(ctx context.Context, to record.Advance) {
	if listen, heard := ctx.Value(listenerKey{}).(func(record.Advance)); heard {
		listen(to)
	}
}
