// Package client calls a tablemount service over its REST API.
//
// It waits for work that outlasts a call, and sends large files straight to S3. Whatever the
// service refuses or fails at comes back as a *refusal.Problem; any other error means that no answer came.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tablemount/tablemount/shared/refusal"
)

// Client is one caller of one service. Set its fields before its first use; it is then safe for concurrent use.
type Client struct {
	// HTTP makes every request. Its redirect policy is not used.
	HTTP *http.Client
	// DirectBytes is the largest file that is sent through the API rather than straight to S3.
	DirectBytes int64
	// Waiting, if set, is called when the service answers that the work goes on in an operation.
	Waiting func(operationID string)
	// Advancing, if set, is called with each answer about that operation: how far a folder has been read, or else the zero Advance.
	Advancing func(Advance)

	api   string
	token string
}

// defaultDirectBytes still fits a Lambda's 6 MB request once it is in base64.
const defaultDirectBytes = 4 << 20

// New returns a client of the service at address, with an API key or an OIDC token. It makes no request.
func New(address, token string) (*Client, error) {
	parsed, err := url.Parse(address)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" || parsed.RawQuery != "" || parsed.Fragment != "" {
		return nil, fmt.Errorf("the service's address must look like https://host or https://host/stage, not %q", address)
	}
	token = strings.TrimSpace(token)
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the token holds a space or a character that no key or token has")
	}
	const prefix = "/api/v1"
	api := strings.TrimSuffix(strings.TrimRight(address, "/"), prefix) + prefix + "/"
	return &Client{HTTP: http.DefaultClient, DirectBytes: defaultDirectBytes, api: api, token: token}, nil
}

// CodeUnexpectedAnswer is the code of an answer that is not the service's own, such as a gateway's or S3's.
const CodeUnexpectedAnswer refusal.Code = "unexpected_answer"

func (c *Client) newRequest(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.api+path, body)
	if err == nil {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return request, err
}

// send never follows a redirect, since net/http would pass the token on to another port or a subdomain.
func (c *Client) send(request *http.Request) (*http.Response, error) {
	direct := *c.HTTP
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := direct.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		failed.URL, _, _ = strings.Cut(failed.URL, "?") // a presigned address is a credential
	}
	return response, err
}

// call sends input, unless it is nil, as JSON.
func call[Out any](ctx context.Context, c *Client, method, path string, input any) (Out, error) {
	return callOnce[Out](ctx, c, method, path, input, "")
}

// callOnce is call with an idempotency key, unless that is "".
func callOnce[Out any](ctx context.Context, c *Client, method, path string, input any, key string) (out Out, err error) {
	var body []byte
	if input != nil {
		if body, err = json.Marshal(input); err != nil {
			return out, err
		}
	}
	request, err := c.newRequest(ctx, method, path, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	if input != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	setKey(request, key)
	return answer[Out](c, request)
}

func setKey(request *http.Request, key string) {
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
}

func get[Out any](ctx context.Context, c *Client, path string) (Out, error) {
	return call[Out](ctx, c, http.MethodGet, path, nil)
}

func (c *Client) delete(ctx context.Context, path string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, path, nil)
	return err
}

// answer returns a request's result, from its operation if it starts one.
func answer[Out any](c *Client, request *http.Request) (out Out, err error) {
	response, err := c.send(request)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return out, problemIn(response)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusNoContent {
		return out, err
	}
	var started operation
	if response.StatusCode == http.StatusAccepted && json.Unmarshal(body, &started) == nil {
		if body, err = c.await(request.Context(), started); err != nil {
			return out, err
		}
	}
	if json.Unmarshal(body, &out) != nil {
		return out, unexpected(response, "with something other than tablemount's JSON. Check the service's address.")
	}
	return out, nil
}

func problemIn(response *http.Response) *refusal.Problem {
	var problem refusal.Problem
	if json.NewDecoder(io.LimitReader(response.Body, 4<<20)).Decode(&problem) == nil && problem.Code != "" && problem.Detail != "" {
		problem.Status = response.StatusCode
		return &problem
	}
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		return unexpected(response, "and gave no reason. Try again.")
	}
	return unexpected(response, "and gave no reason. Check the service's address.")
}

func unexpected(response *http.Response, rest string) *refusal.Problem {
	return &refusal.Problem{
		Title: http.StatusText(response.StatusCode), Status: response.StatusCode, Code: CodeUnexpectedAnswer,
		Detail: fmt.Sprintf("%s answered %d %s", response.Request.URL.Host, response.StatusCode, rest),
	}
}

// Page selects part of a listing. Pages count from 1, and zero leaves the choice to the service.
type Page struct {
	Page    int `json:"page"`
	PerPage int `json:"per_page"`
}

// MaxPerPage is the largest page that the service gives.
const MaxPerPage = 200

// query encodes the page with the filters that are set.
func (p Page) query(filters url.Values) string {
	values := url.Values{"page": {strconv.Itoa(cmp.Or(p.Page, 1))}}
	if p.PerPage != 0 {
		values.Set("per_page", strconv.Itoa(p.PerPage))
	}
	for name := range filters {
		if value := filters.Get(name); value != "" {
			values.Set(name, value)
		}
	}
	return "?" + values.Encode()
}

// Collect reads a listing's pages until it has limit items, or all of them when limit is 0.
// It also returns how many there are in all.
func Collect[T any](limit int, read func(Page) (items []T, total int, err error)) ([]T, int, error) {
	all, page := []T{}, Page{Page: 1, PerPage: min(cmp.Or(limit, MaxPerPage), MaxPerPage)}
	for ; ; page.Page++ {
		items, total, err := read(page)
		all = append(all, items...)
		if limit > 0 && len(all) >= limit {
			return all[:limit], total, err
		}
		if err != nil || len(items) == 0 || len(all) >= total {
			return all, total, err
		}
	}
}
