package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"

	"golang.org/x/sync/errgroup"

	"github.com/tablemount/tablemount/shared/refusal"
)

// Written is a new version, and what it did to each table over its file.
type Written struct {
	Version      int      `json:"version"`
	Bucket       string   `json:"bucket"`
	Key          string   `json:"key"`
	TableChanges []string `json:"table_changes"`
}

// Upload stores a new resource or asset.
func (c *Client) Upload(ctx context.Context, kind Kind, name string, content *Content) (File, error) {
	path, err := kind.path()
	if err != nil {
		return File{}, err
	}
	path += "?" + url.Values{"name": {name}, "change_summary": {content.Summary}}.Encode()
	return store[File](ctx, c, http.MethodPost, path, uploadRequest{Name: name, Kind: kind, ContentType: content.MediaType}, content)
}

// Write adds a version to a resource or an asset, and returns once its tables have followed.
func (c *Client) Write(ctx context.Context, file Reference, content *Content) (Written, error) {
	path, err := file.path()
	if err != nil {
		return Written{}, err
	}
	path += "/content?" + url.Values{"name": {content.Name}, "change_summary": {content.Summary}}.Encode()
	return store[Written](ctx, c, http.MethodPut, path, uploadRequest{Reference: file, Name: content.Name}, content)
}

// store sends content through the API if it will take it, and otherwise straight to S3.
func store[Out any](ctx context.Context, c *Client, method, path string, large uploadRequest, content *Content) (out Out, err error) {
	if content.Size <= c.DirectBytes {
		out, err = storeDirectly[Out](ctx, c, method, path, content)
		if problem, ok := errors.AsType[*refusal.Problem](err); !ok || problem.Status != http.StatusRequestEntityTooLarge {
			return out, err
		}
	}
	if large.SHA256, err = content.sha256(ctx); err != nil {
		return out, err
	}
	id, err := c.sendToS3(ctx, large, content, newMeter(content.Progress, content.Size))
	if err != nil {
		return out, err
	}
	// Completing is idempotent, and giving up here would waste the whole transfer.
	err = retry(ctx, func() (err error) {
		out, err = call[Out](ctx, c, http.MethodPost, "uploads/"+url.PathEscape(id)+"/complete", nil)
		return err
	})
	return out, err
}

func storeDirectly[Out any](ctx context.Context, c *Client, method, path string, content *Content) (out Out, err error) {
	request, err := c.newRequest(ctx, method, path, nil)
	if err != nil {
		return out, err
	}
	body := attach(request, content, part{Size: content.Size}, newMeter(content.Progress, content.Size))
	defer body.discard()
	request.Header.Set("Content-Type", cmp.Or(content.MediaType, "application/octet-stream"))
	setKey(request, content.IdempotencyKey)
	if content.Size > 128<<10 {
		// A server that refuses a long body unread resets the connection, which can lose its answer.
		request.Header.Set("Expect", "100-continue")
	}
	return answer[Out](c, request)
}

// attach makes one part of the content the request's body.
func attach(request *http.Request, content *Content, p part, m *meter) *meteredReader {
	body := m.watch(io.NewSectionReader(content.Data, p.Offset, p.Size))
	if p.Size > 0 { // with a body, a length of 0 would mean unknown
		request.Body, request.ContentLength = io.NopCloser(body), p.Size
	}
	return body
}

type uploadRequest struct {
	Name          string    `json:"name,omitempty"`
	Kind          Kind      `json:"kind,omitempty"`
	ContentType   string    `json:"content_type,omitempty"`
	Reference     Reference `json:"reference,omitempty"`
	ChangeSummary string    `json:"change_summary,omitempty"`
	Size          int64     `json:"size"`
	SHA256        string    `json:"sha256,omitempty"`
}

type uploadPlan struct {
	ID    string `json:"id"`
	Parts []part `json:"parts"`
}

type part struct {
	URL    string `json:"url"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
}

const parallelParts = 4

// sendToS3 starts an upload, sends all its parts and returns its id.
func (c *Client) sendToS3(ctx context.Context, request uploadRequest, content *Content, m *meter) (id string, err error) {
	request.Size, request.ChangeSummary = content.Size, content.Summary
	plan, err := callOnce[uploadPlan](ctx, c, http.MethodPost, "uploads", request, content.IdempotencyKey)
	if err != nil {
		return "", err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelParts)
	for _, p := range plan.Parts {
		group.Go(func() error { return retry(ctx, func() error { return c.sendPart(ctx, content, p, m) }) })
	}
	return plan.ID, group.Wait()
}

func (c *Client) sendPart(ctx context.Context, content *Content, p part, m *meter) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, p.URL, nil)
	if err != nil {
		return err
	}
	body := attach(request, content, p, m)
	response, err := c.send(request)
	if err == nil {
		defer response.Body.Close()
		if response.StatusCode == http.StatusOK {
			return nil
		}
		err = unexpected(response, "to an upload straight to S3. Try again, or have an administrator run tablemount doctor.")
	}
	body.discard()
	return err
}
