package portal

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"time"

	"github.com/tablemount/tablemount/shared/origin"
	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	sessionCookie = "tablemount_session"
	// browserCookie ties forms and their replies to a browser, through any number of sessions.
	browserCookie = "tablemount_sign_in"
	browserLife   = 365 * 24 * time.Hour
	issuerCookie  = "tablemount_oidc"

	csrfField  = "csrf"
	csrfHeader = "X-CSRF-Token"

	maxFormBytes = 1 << 20
	// forget is the life of a cookie that the browser is to remove.
	forget = -time.Second
)

func (v *visit) cookie(name string) string {
	cookie, err := v.r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie uses Lax rather than Strict, so that a link from a chat and the return from the issuer arrive signed in.
func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: value, Path: origin.Path(v.ctx, Prefix), MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: origin.IsHTTPS(v.r), SameSite: http.SameSiteLaxMode,
	})
}

// browserSecret returns the browser's cookie, and gives it one if it has none.
func (v *visit) browserSecret() string {
	if v.browser == "" {
		v.browser = v.cookie(browserCookie)
	}
	if v.browser == "" {
		v.browser = rand.Text()
		v.setCookie(browserCookie, v.browser, browserLife)
	}
	return v.browser
}

// csrfToken has one half for the browser and one for the session. Each is derived from
// a cookie, which another site can neither read nor recover from it.
func (v *visit) csrfToken() string { return tokenHalf(v.browserSecret()) + tokenHalf(v.session.Token) }

func tokenHalf(cookie string) string {
	sum := sha256.Sum256([]byte("csrf " + cookie))
	return hex.EncodeToString(sum[:16])
}

func sameSecret(a, b string) bool {
	return a != "" && subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1
}

// resumeSession finds who the visitor is. It reads a form first, so that one sent without a session can be kept.
func (v *visit) resumeSession() (err error) {
	sent, badForm := v.readForm()
	if v.session, err = v.sessions.Resume(v.ctx, v.cookie(sessionCookie)); err != nil {
		return err
	}
	v.caller = v.session.Caller
	if v.r.Method != http.MethodGet && v.r.Method != http.MethodHead {
		if err := cmp.Or(badForm, v.requireOwnPage(sent)); err != nil {
			return err
		}
		v.outdated = !sameSecret(sent, v.csrfToken())
	}
	v.replies, err = v.sessions.Replies(v.caller, v.browserSecret())
	return err
}

// readForm returns the request's CSRF token. The script's body is a file, and stays unread.
func (v *visit) readForm() (token string, err error) {
	if v.fromScript() {
		return v.r.Header.Get(csrfHeader), nil
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormBytes)
	if v.r.ParseForm() != nil {
		err = refusal.Invalid("The form is larger than 1 MiB, or did not arrive whole. Go back, and send it again.")
	}
	return v.r.PostForm.Get(csrfField), err
}

// requireOwnPage refuses a request that came from no page of this browser's, in whichever session.
func (v *visit) requireOwnPage(token string) error {
	if http.NewCrossOriginProtection().Check(v.r) != nil || !sameSecret(token[:len(token)/2], tokenHalf(v.browserSecret())) {
		return refusal.New(refusal.Forbidden, "csrf", "That form is out of date, or came from another site, so nothing was changed.",
			"Reload the page and try again.")
	}
	return nil
}

func signedInAgain() error {
	return refusal.New(refusal.Forbidden, "csrf", "This browser has signed in again since the page was opened, so nothing was changed.",
		"Check who is signed in, and send it again. For an upload, reload the page first.")
}

// protect sets the headers under which a page can load only the portal's own files.
func (v *visit) protect() {
	header := v.w.Header()
	header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "+
		"connect-src "+v.connectSources()+"; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
}

// connectSources adds the one S3 origin that large uploads go to, where there are any.
func (v *visit) connectSources() string {
	if v.registry.Config.Limits.BodyBytes == 0 || v.session.Token == "" {
		return "'self'"
	}
	if v.uploadOrigin.Load() == nil {
		store, err := v.registry.Files.UploadOrigin(v.ctx)
		if err != nil {
			v.log.ErrorContext(v.ctx, "large uploads will fail", "error", err)
			return "'self'"
		}
		v.uploadOrigin.Store(&store)
	}
	return "'self' " + *v.uploadOrigin.Load()
}
