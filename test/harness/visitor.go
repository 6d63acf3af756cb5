package harness

import (
	"bytes"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/portal"
)

// Visitor uses the portal as a browser without JavaScript does.
type Visitor struct {
	HTTP *http.Client
	// CSRF is the token on the last page that had one.
	CSRF string
	d    *Deployment
}

// Page is where a request ended, after its redirects.
type Page struct {
	Answer
	URL *url.URL
}

// NewVisitor returns a visitor without cookies.
func (d *Deployment) NewVisitor() *Visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(d.t, err)
	return &Visitor{HTTP: &http.Client{Jar: jar}, d: d}
}

// SignIn returns a visitor who signed in with the client's key.
func (c *Client) SignIn() *Visitor {
	c.d.t.Helper()
	v := c.d.NewVisitor()
	v.Get("sign-in")
	v.Post("sign-in", url.Values{"key": {c.Token}}).Is(http.StatusOK)
	return v
}

// Request prepares a request for a path under the portal's prefix.
func (v *Visitor) Request(method, path, body string) *http.Request {
	request, err := http.NewRequestWithContext(v.d.t.Context(), method, v.d.URL()+portal.Prefix+path, strings.NewReader(body))
	require.NoError(v.d.t, err)
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return request
}

var csrfField = regexp.MustCompile(`name="csrf" value="(\w+)"`)

// Send makes a request that the test built.
func (v *Visitor) Send(request *http.Request) Page {
	v.d.t.Helper()
	response, err := v.HTTP.Do(request)
	require.NoError(v.d.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(v.d.t, err)
	if match := csrfField.FindSubmatch(body); match != nil {
		v.CSRF = string(match[1])
	}
	return Page{Answer{Status: response.StatusCode, Header: response.Header, Body: body, d: v.d}, response.Request.URL}
}

// Get opens a page.
func (v *Visitor) Get(path string) Page {
	v.d.t.Helper()
	return v.Send(v.Request(http.MethodGet, path, ""))
}

// Post submits a form, with the visitor's CSRF token unless the form has its own.
func (v *Visitor) Post(path string, form url.Values) Page {
	v.d.t.Helper()
	fields := url.Values{"csrf": {v.CSRF}}
	maps.Copy(fields, form)
	return v.Send(v.Request(http.MethodPost, path, fields.Encode()))
}

// Submit sends one of a page's forms.
func (v *Visitor) Submit(path, form string, fields url.Values) Page {
	v.d.t.Helper()
	named := url.Values{"form": {form}}
	maps.Copy(named, fields)
	return v.Post(path, named)
}

// Agree says yes to a page's question. A page that has none is returned as it is.
func (v *Visitor) Agree(p Page) Page {
	v.d.t.Helper()
	if !bytes.Contains(p.Body, []byte(`id="question"`)) {
		return p
	}
	return v.Post(p.Path(), url.Values{"do": {"confirm"}})
}

// Upload sends a file as the portal's script does.
func (v *Visitor) Upload(target url.Values, content string) Page {
	v.d.t.Helper()
	request := v.Request(http.MethodPost, "uploads/direct?"+target.Encode(), content)
	request.Header.Set("X-CSRF-Token", v.CSRF)
	return v.Send(request)
}

// Path returns the page's address under the portal's prefix, with its query.
func (p Page) Path() string {
	_, path, _ := strings.Cut(p.URL.RequestURI(), portal.Prefix)
	return path
}

var tag = regexp.MustCompile(`<[^>]*>`)

// Text returns the page's words, with one space between any two.
func (p Page) Text() string {
	body := strings.ReplaceAll(string(p.Body), "</span><wbr>", "")
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(body, " "))), " ")
}

// Page returns the path of the file's page in the portal.
func (f File) Page() string { return "files/" + string(f.Kind) + "/" + f.ID }
