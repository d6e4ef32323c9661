package testbed

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
)

// A Framing is how an answer that has been cut short reaches the client.
type Framing string

const (
	// Unframed has no Content-Length, and ends when the connection closes.
	Unframed Framing = "unframed"
	// Reframed has the Content-Length of what is left, as from a gateway that
	// buffered an unframed answer.
	Reframed Framing = "reframed"
)

// RelayCut sends the first bytes of a recorded answer, up to the last line's end
// among them. What is left of YAML then still parses.
func RelayCut(w http.ResponseWriter, answer *httptest.ResponseRecorder, length int, f Framing) {
	answer.Body.Truncate(bytes.LastIndexByte(answer.Body.Bytes()[:length], '\n') + 1)
	answer.Header().Set("Content-Length", strconv.Itoa(answer.Body.Len()))
	if f == Unframed {
		answer.Header().Del("Content-Length")
		// Go's server takes this as the order to send no framing.
		answer.Header().Set("Transfer-Encoding", "identity")
	}
	Relay(w, answer)
}

// CutBefore makes the proxy cut the next answer to a GET that has a text, just
// before the line with that text. It returns a check of whether that has happened.
func (p *Proxy) CutBefore(text string, f Framing) (happened func() bool) {
	var done atomic.Bool
	p.Intercept(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		// A compressed answer has no lines.
		r.Header.Set("Accept-Encoding", "identity")
		answer := httptest.NewRecorder()
		backend.ServeHTTP(answer, r)
		at := bytes.Index(answer.Body.Bytes(), []byte(text))
		if r.Method == http.MethodGet && at >= 0 && done.CompareAndSwap(false, true) {
			RelayCut(w, answer, at, f)
			return
		}
		Relay(w, answer)
	})
	return done.Load
}
