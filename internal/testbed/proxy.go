package testbed

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Proxy stands before a backend. It records what passes, and stages faults.
type Proxy struct {
	URL string

	server    *httptest.Server
	backend   *httputil.ReverseProxy
	intercept atomic.Pointer[Interceptor]
	// writing gives writes an order. Cortex's file storage, unlike a bucket,
	// would mix the bytes of two that overlap.
	writing sync.Mutex
	// inFlight is held for reading by each write that is on its way to the backend.
	inFlight sync.RWMutex

	mu     sync.Mutex
	writes []Write
	reads  map[string]int
}

// An Interceptor answers a request itself, or passes it to the backend.
type Interceptor func(w http.ResponseWriter, r *http.Request, backend http.Handler)

// A Write is a request other than GET that reached the backend.
type Write struct {
	Method string
	Path   string
	Body   []byte
	Status int
	// Began and Ended enclose the moment at which it took effect.
	Began, Ended time.Time
}

// Accepted reports whether the backend carried the write out.
func (w Write) Accepted() bool { return w.Status < http.StatusMultipleChoices }

// NewProxy starts a proxy on loopback. With a TLS config, it serves HTTPS.
func NewProxy(target string, secure *tls.Config) (*Proxy, error) {
	to, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	p := &Proxy{backend: httputil.NewSingleHostReverseProxy(to), reads: map[string]int{}}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	// Staged faults make errors on purpose.
	p.backend.ErrorLog = log.New(io.Discard, "", 0)
	p.server.Config.ErrorLog = p.backend.ErrorLog
	if p.server.TLS = secure; secure != nil {
		p.server.StartTLS()
	} else {
		p.server.Start()
	}
	p.URL = p.server.URL
	return p, nil
}

// Close stops the proxy.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

// Intercept sends every request through f. Nil ends that.
func (p *Proxy) Intercept(f Interceptor) { p.intercept.Store(&f) }

// Down is the Interceptor of a backend that drops every connection.
func Down(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// Writes lists the writes so far, accepted or refused, in the order in which the
// backend got them. It waits for those that are in flight, so a write whose
// effect a test has seen is always listed.
func (p *Proxy) Writes() []Write {
	p.inFlight.Lock()
	defer p.inFlight.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.writes)
}

// Reads counts the GETs of a path that have reached the backend.
func (p *Proxy) Reads(path string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.reads[path]
}

// AllReads counts the GETs of every path.
func (p *Proxy) AllReads() (n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, reads := range p.reads {
		n += reads
	}
	return n
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	if f := p.intercept.Load(); f != nil && *f != nil {
		(*f)(w, r, http.HandlerFunc(p.forward))
		return
	}
	p.forward(w, r)
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		p.mu.Lock()
		p.reads[r.URL.Path]++
		p.mu.Unlock()
		p.backend.ServeHTTP(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	// A write that has arrived lands, even if its sender has given up.
	r = r.WithContext(context.WithoutCancel(r.Context()))
	r.Body = io.NopCloser(bytes.NewReader(body))
	Relay(w, p.write(r, body))
}

// write sends a write to the backend, and records it.
func (p *Proxy) write(r *http.Request, body []byte) *httptest.ResponseRecorder {
	p.inFlight.RLock()
	defer p.inFlight.RUnlock()
	p.writing.Lock()
	defer p.writing.Unlock()
	answer, began := httptest.NewRecorder(), time.Now()
	p.backend.ServeHTTP(answer, r)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.writes = append(p.writes, Write{
		Method: r.Method, Path: r.URL.Path, Body: body, Status: answer.Code, Began: began, Ended: time.Now(),
	})
	return answer
}

// Relay sends a recorded answer on as it is.
func Relay(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}
