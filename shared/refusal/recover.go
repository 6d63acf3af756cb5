package refusal

import (
	"fmt"
	"runtime/debug"
)

// Recover turns a panic into a failure, when deferred. It is for a goroutine that
// works for one request, out of reach of the server's own recovery.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = At(StageInternal, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
	}
}

// Catch runs work under Recover, for a goroutine that has more to do with the error.
func Catch(work func() error) (err error) {
	defer Recover(&err)
	return work()
}
