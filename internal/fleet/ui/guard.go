package ui

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// contentPolicy lets a page load only our own files, and run no script that is written into it.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func hostName(hostAndPort string) string {
	return strings.ToLower((&url.URL{Host: hostAndPort}).Hostname())
}

// guard refuses a request for another host, as comes from a site that has pointed its own
// name at this machine, and one without the token.
func (o Options) guard(next http.Handler) http.Handler {
	hosts := []string{"localhost", "127.0.0.1", "::1"}
	for _, h := range o.Hosts {
		hosts = append(hosts, strings.ToLower(h), hostName(h))
	}
	isToken := func(text string) bool { return subtle.ConstantTimeCompare([]byte(text), []byte(o.Token)) == 1 }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		// Browsers do not keep the cookies of two ports apart.
		name := "slo-" + ownership.Hash(r.Host)
		cookie, err := r.Cookie(name)
		switch {
		case !slices.Contains(hosts, hostName(r.Host)):
			http.Error(w, "This host name is not served. Use the URL that kubectl slo ui printed, or start it "+
				"with --allow-host.", http.StatusForbidden)
			return
		case o.Token == "", err == nil && isToken(cookie.Value), strings.HasPrefix(r.URL.Path, "/static/"):
		case isToken(r.URL.Query().Get("token")):
			http.SetCookie(w, &http.Cookie{
				Name: name, Value: o.Token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
			})
		default:
			refuse(w, http.StatusUnauthorized, "This page needs its token",
				"Open the URL that kubectl slo ui printed when it started. Each start has a new token.")
			return
		}
		next.ServeHTTP(w, r)
	})
}
