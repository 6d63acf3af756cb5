// Package portal_test uses the portal on real Trino, Postgres and S3: in headless Chromium, and over plain HTTP.
package portal_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablemount/tablemount/shared/portal"
	"github.com/tablemount/tablemount/test/harness"
	"github.com/tablemount/tablemount/test/portal/chromium"
)

// screenshotsVariable names a directory that gets every page, light and dark, wide and narrow.
const screenshotsVariable = "TABLEMOUNT_SCREENSHOTS"

// patience only ends a test that is stuck.
const patience = 2 * time.Minute

type browser struct {
	t   *testing.T
	ctx context.Context
	d   *harness.Deployment
}

// newBrowser starts a browser with an empty profile. The test fails if a page throws, or breaks its own security policy.
func newBrowser(t *testing.T, d *harness.Deployment) *browser {
	program, err := chromium.Find()
	if chromium.MaySkip(err) {
		t.Skip("SKIPPED:", err)
	}
	require.NoError(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // it does not start as root otherwise
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	var watching sync.WaitGroup
	t.Cleanup(func() { closeTab(); stop(); watching.Wait() })
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)))

	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy") {
				t.Errorf("the console says: %s", message.Text)
			}
		}
	})
	return &browser{t: t, ctx: ctx, d: d}
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return value
}

// js returns text as a JavaScript string.
func js(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// until waits for a condition, through any number of page loads.
func (b *browser) until(condition string) {
	b.t.Helper()
	for start := time.Now(); time.Since(start) < patience; time.Sleep(50 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(b.ctx, patience)
		met, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		if cancel(); met && err == nil {
			return
		}
	}
	require.FailNow(b.t, "never became true: "+condition, b.text("body"))
}

// leave does something that loads another page, and waits until that is not one that waits itself.
func (b *browser) leave(action func()) {
	b.t.Helper()
	// A page that Back brings out of the browser's memory has its variables still.
	run(b, chromedp.Evaluate[bool](`addEventListener("pageshow", event => event.persisted && (window.leaving = false)), window.leaving = true`))
	action()
	b.until(`!window.leaving && document.readyState === "complete" && !document.getElementById("waiting")`)
}

func (b *browser) open(path string) { run(b, chromedp.Navigate(b.d.URL()+portal.Prefix+path)) }

func (b *browser) click(selector string) {
	b.t.Helper()
	run(b, chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) follow(selector string) {
	b.t.Helper()
	b.leave(func() { b.click(selector) })
}

func (b *browser) fill(selector, text string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%s).value = %s", js(selector), js(text))))
}

// pick chooses the option whose text starts so.
func (b *browser) pick(selector, text string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](fmt.Sprintf("[...document.querySelector(%s).options].find(o => o.text.startsWith(%s)).selected = true", js(selector), js(text))))
}

// evaluate returns what an expression gives, as text.
func (b *browser) evaluate(expression string) string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string](expression))
}

func (b *browser) value(selector string) string {
	b.t.Helper()
	return b.evaluate(fmt.Sprintf("document.querySelector(%s).value", js(selector)))
}

// enter types into a field, and presses Enter there.
func (b *browser) enter(selector, text string) {
	b.t.Helper()
	b.leave(func() { run(b, chromedp.SendKeys(chromedp.CSS(selector), text+kb.Enter)) })
}

// agree says yes to the page's question, and returns what was asked.
func (b *browser) agree() string {
	b.t.Helper()
	asked := b.text("#question")
	require.NotEmpty(b.t, asked, b.text("main"))
	b.follow("#confirm")
	return asked
}

// problem returns the page's message, which must be in sight.
func (b *browser) problem() string {
	b.t.Helper()
	require.NotEmpty(b.t, b.texts("#problem"), b.text("body"))
	b.until(`(box => box.top >= 0 && box.top < innerHeight)(document.getElementById("problem").getBoundingClientRect())`)
	return b.text("#problem")
}

func (b *browser) reload() {
	b.t.Helper()
	b.leave(func() { run(b, chromedp.Evaluate[bool]("location.reload(), true")) })
}

func (b *browser) back() {
	b.t.Helper()
	b.leave(func() { run(b, chromedp.Evaluate[bool]("history.back(), true")) })
}

// tab opens another tab, with the same cookies.
func (b *browser) tab() *browser {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.t.Cleanup(closeTab)
	require.NoError(b.t, chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)))
	return &browser{t: b.t, ctx: ctx, d: b.d}
}

func (b *browser) texts(selector string) []string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[[]string](fmt.Sprintf("[...document.querySelectorAll(%s)].map(e => e.innerText.trim())", js(selector))))
}

func (b *browser) text(selector string) string { return strings.Join(b.texts(selector), "\n") }

func (b *browser) signIn(c *harness.Client) {
	b.t.Helper()
	b.open("sign-in")
	b.fill("[name=key]", c.Token)
	b.follow("#sign-in")
}

// openAs returns a new browser on a page, signed in.
func openAs(t *testing.T, d *harness.Deployment, c *harness.Client, path string) *browser {
	b := newBrowser(t, d)
	b.signIn(c)
	b.open(path)
	return b
}

// choose picks a file from disk in the page's upload form.
func (b *browser) choose(name, content string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), name)
	require.NoError(b.t, os.WriteFile(path, []byte(content), 0o600))
	b.pickFile(path)
}

func (b *browser) pickFile(path string) {
	b.t.Helper()
	run(b, chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{path}))
}

// drop lets go of a file over the page's upload form.
func (b *browser) drop(name, content string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](fmt.Sprintf(`{
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File([%s], %s));
		document.querySelector(".dropzone").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
	}`, js(content), js(name))))
}

// look requires that the page fits a phone, a tablet and a desktop, and that each control has a name for a screen reader.
func (b *browser) look(name string) {
	b.t.Helper()
	for _, width := range []int64{390, 980, 1280} {
		run(b, chromedp.EmulateViewport(width, 800))
		assert.LessOrEqual(b.t, run(b, chromedp.Evaluate[int64]("document.documentElement.scrollWidth")), width, "%s scrolls sideways", name)
		if directory := os.Getenv(screenshotsVariable); directory != "" {
			b.photograph(filepath.Join(directory, fmt.Sprintf("%s-%d", name, width)))
		}
	}
	assert.Empty(b.t, run(b, chromedp.Evaluate[[]string](`[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
		.filter(e => !e.labels.length && !e.ariaLabel).map(e => e.outerHTML)`)), "controls without a label on %s", name)
}

func (b *browser) photograph(prefix string) {
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		require.NoError(b.t, err)
		require.NoError(b.t, os.WriteFile(prefix+"-"+scheme+".png", run(b, chromedp.FullScreenshot(100)), 0o600))
	}
}
