package trigger

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/tablemount/tablemount/shared/logging"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// LocalTimeout bounds one event or sweep outside Lambda, as Lambda's own limit would.
const LocalTimeout = 15 * time.Minute

// Webhook stands in for S3 notifications and SQS beside a local S3 server: it reshapes the
// server's events as AWS would send them, and delivers them to the same handlers, with retries.
// Its queue is in memory; what a restart loses, the sweeper catches up.
type Webhook struct {
	handlers Handlers
	ctx      context.Context
	// Each queue has its own workers, because a removal spends its grace period waiting.
	followers, cleaners chan struct{}
	pending             sync.WaitGroup
}

// NewWebhook returns a handler whose deliveries stop when ctx ends.
func NewWebhook(ctx context.Context, handlers Handlers) *Webhook {
	return &Webhook{handlers: handlers, ctx: ctx, followers: make(chan struct{}, 8), cleaners: make(chan struct{}, 64)}
}

// Wait returns when no delivery is under way.
func (w *Webhook) Wait() { w.pending.Wait() }

// localEvent is the part of an S3 server's event that matters. Its key is not URL-encoded.
type localEvent struct {
	EventName string `json:"eventName"`
	S3        struct {
		Bucket struct {
			Name string `json:"name"`
		} `json:"bucket"`
		Object struct {
			Key string `json:"key"`
		} `json:"object"`
	} `json:"s3"`
}

func (w *Webhook) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	var posted struct{ Records []localEvent }
	if err := json.NewDecoder(http.MaxBytesReader(out, r.Body, 1<<20)).Decode(&posted); err != nil {
		http.Error(out, "The body is not an S3 event.", http.StatusBadRequest)
		return
	}
	for _, event := range posted.Records {
		name := strings.TrimPrefix(event.EventName, "s3:")
		batch := Batch(Notification(name, event.S3.Bucket.Name, event.S3.Object.Key, time.Now()))
		switch {
		case !w.handlers.Registry.Files.Watches(event.S3.Bucket.Name):
		case strings.HasPrefix(name, "ObjectCreated:"):
			w.pending.Go(func() { w.deliver(batch, w.followers, w.handlers.Follow) })
		case isRemoval(name):
			w.pending.Go(func() { w.deliver(batch, w.cleaners, w.handlers.Cleanup) })
		}
	}
}

func (w *Webhook) deliver(batch events.SQSEvent, workers chan struct{}, handle func(context.Context, events.SQSEvent) (events.SQSEventResponse, error)) {
	const receives = 5
	for attempt := range receives {
		select {
		case workers <- struct{}{}:
		case <-w.ctx.Done():
			return
		}
		ctx, cancel := context.WithTimeout(logging.WithRequestID(w.ctx, batch.Records[0].MessageId), LocalTimeout)
		var response events.SQSEventResponse
		err := refusal.Catch(func() (err error) {
			response, err = handle(ctx, batch)
			return err
		})
		if err != nil {
			w.handlers.Log.ErrorContext(ctx, "event will be retried", "error", err)
		}
		cancel()
		<-workers
		if err == nil && len(response.BatchItemFailures) == 0 {
			return
		}
		select {
		case <-time.After(time.Second << attempt):
		case <-w.ctx.Done():
			return
		}
	}
}

// Notification returns the message that S3 sends to SQS for a change at a key.
func Notification(eventName, bucket, key string, at time.Time) events.SQSMessage {
	encoded := strings.ReplaceAll(url.QueryEscape(key), "%2F", "/")
	body, _ := json.Marshal(events.S3Event{Records: []events.S3EventRecord{{ // it has no value that could fail
		EventVersion: "2.1", EventSource: "aws:s3", EventTime: at.UTC(), EventName: eventName,
		S3: events.S3Entity{SchemaVersion: "1.0", Bucket: events.S3Bucket{Name: bucket, Arn: "arn:aws:s3:::" + bucket}, Object: events.S3Object{Key: encoded}},
	}}})
	return events.SQSMessage{MessageId: record.NewID(), EventSource: "aws:sqs", Body: string(body)}
}

// Batch returns the event in which Lambda delivers messages.
func Batch(messages ...events.SQSMessage) events.SQSEvent { return events.SQSEvent{Records: messages} }
