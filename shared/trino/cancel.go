package trino

import (
	"context"
	"net/http"
	"time"

	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	// cancelWait must fit several times into the margin before a Lambda function's deadline.
	cancelWait    = 250 * time.Millisecond
	cancelTimeout = 30 * time.Second
)

// promptCancel lets the request that cancels a statement finish in the background.
// The driver would wait 30 seconds for a silent coordinator, long past the caller's deadline.
type promptCancel struct{ http.RoundTripper }

func (p promptCancel) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodDelete {
		return p.RoundTripper.RoundTrip(request)
	}
	ctx, finished := context.WithTimeout(context.WithoutCancel(request.Context()), cancelTimeout)
	detached := request.Clone(ctx)
	go func() {
		defer finished()
		// If it fails, the coordinator abandons the statement once nobody polls it.
		_ = refusal.Catch(func() error {
			response, err := p.RoundTripper.RoundTrip(detached)
			if err != nil {
				return err
			}
			return response.Body.Close()
		})
	}()
	select {
	case <-ctx.Done():
	case <-time.After(cancelWait):
	}
	return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody, Header: http.Header{}, Request: request}, nil
}
