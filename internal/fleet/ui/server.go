// Package ui serves the web page of kubectl slo ui. It only reads, and takes every figure
// from package figures.
//
// A page comes at once, with what the backends have answered by then. The browser then
// fetches its slower parts, such as a month of history, from under /part.
package ui

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"html"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/fleet/figures"
)

//go:embed static templates
var files embed.FS

// Every command links this package, and few of them need the templates.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html"))
})

const (
	// patience is how long a page waits for a backend. It then says so, and loads again.
	patience = 600 * time.Millisecond
	// longPatience is how long the start and a report wait for a backend.
	longPatience = 10 * time.Second
	// reopenEvery is how often the provider configs and their Secrets are read again.
	reopenEvery = 5 * time.Minute
)

// Options configure the page.
type Options struct {
	// Open reads the provider configs, and also gives the function that closes the reader.
	Open func(context.Context) (*figures.Reader, func(), error)
	// Dial gives a connection of its own to each inquiry of package why.
	Dial func() (*connect.Cluster, error)
	// Token is what a browser must show once. If it is empty, none is asked for.
	Token string
	// Hosts are the names that requests may be for, besides localhost.
	Hosts []string
}

type server struct {
	Options
	reader atomic.Pointer[figures.Reader]
	// stale is why the provider configs could not be read again.
	stale atomic.Pointer[error]
}

// New reads the provider configs, and gives the handler. It serves until ctx ends.
func New(ctx context.Context, o Options) (http.Handler, error) {
	s := &server{Options: o}
	closeReader, err := s.open(ctx, 3*time.Second)
	if err != nil {
		return nil, err
	}
	go s.keepOpen(ctx, closeReader)

	mux := http.NewServeMux()
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.HandleFunc("GET /{$}", s.fleetPage)
	mux.HandleFunc("GET /part/trends", s.trends)
	mux.HandleFunc("GET /slo/{name...}", s.sloPage)
	mux.HandleFunc("GET /part/history/{name...}", s.historyPart)
	mux.HandleFunc("GET /part/path/{name...}", s.pathPart)
	mux.HandleFunc("GET /routing", s.routingPage)
	mux.HandleFunc("GET /reports", s.reportsPage)
	mux.HandleFunc("GET /part/report", s.reportPart)
	mux.HandleFunc("GET /reports/{format}", s.download)
	mux.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "There is no such page", "Check the address, or start from the fleet.")
	})
	compress, err := gzhttp.NewWrapper(gzhttp.ContentTypes([]string{"text/css", "text/javascript", "application/json"}))
	if err != nil {
		return nil, err
	}
	return o.guard(compress(mux)), nil
}

// open lets a new reader read everything once before it serves, so that no page has to wait.
func (s *server) open(ctx context.Context, wait time.Duration) (closeReader func(), err error) {
	reader, closeReader, err := s.Open(ctx)
	if s.stale.Store(&err); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	reader.Fleet(ctx, figures.Options{Rules: true})
	s.reader.Store(reader)
	return closeReader, nil
}

func (s *server) keepOpen(ctx context.Context, closeReader func()) {
	for tick := time.Tick(reopenEvery); ; {
		select {
		case <-ctx.Done():
			closeReader()
			return
		case <-tick:
		}
		if closeNext, err := s.open(ctx, longPatience); err == nil {
			// A request may still be using the old one.
			time.AfterFunc(reopenEvery, closeReader)
			closeReader = closeNext
		}
	}
}

// fleet gives what the backends have answered within a time.
func (s *server) fleet(ctx context.Context, wait time.Duration) figures.Fleet {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	fleet := s.reader.Load().Fleet(ctx, figures.Options{Rules: true})
	if err := *s.stale.Load(); err != nil {
		fleet.Failures = append(fleet.Failures, figures.Failure{Backend: "the provider configs", Message: err.Error()})
	}
	return fleet
}

// A frame is what every page has.
type frame struct {
	Title string
	// Section is the entry of the menu that is marked.
	Section  string
	At       time.Time
	Failures []figures.Failure
	// Problem says what is wrong with the page's own address.
	Problem string

	url *url.URL
}

func newFrame(r *http.Request, section, title string, fleet figures.Fleet) frame {
	return frame{Title: title, Section: section, At: fleet.At, Failures: fleet.Failures, url: r.URL}
}

// Pending reports whether a backend has yet to answer.
func (f frame) Pending() bool {
	return slices.ContainsFunc(f.Failures, func(f figures.Failure) bool { return f.Pending })
}

// Param gives a value of the page's query.
func (f frame) Param(name string) string { return f.url.Query().Get(name) }

// With gives the page's address with some pairs of names and values changed. An empty value removes one.
func (f frame) With(pairs ...string) string { return f.On(f.url.EscapedPath(), pairs...) }

// On is With for another path.
func (f frame) On(path string, pairs ...string) string {
	query := f.url.Query()
	query.Del("token")
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	return address(path, query)
}

func address(path string, query url.Values) string {
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

const htmlType = "text/html; charset=utf-8"

func render[T any](w http.ResponseWriter, status int, name string, view T) {
	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, name, view); err != nil {
		http.Error(w, "cannot draw the page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", htmlType)
	if status != http.StatusOK {
		w.WriteHeader(status)
	}
	_, _ = page.WriteTo(w) // The browser has gone.
}

// A refusal is a page that only says why there is no other.
type refusal struct {
	frame
	Advice string
}

func refuse(w http.ResponseWriter, status int, title, advice string) {
	render(w, status, "refusal.html", refusal{frame{Title: title}, advice})
}

// progressTo tells the browser how far a part is, in comments ahead of it.
func progressTo(w http.ResponseWriter) func(string) {
	w.Header().Set("Content-Type", htmlType)
	var mu sync.Mutex
	var last string
	return func(text string) {
		mu.Lock()
		defer mu.Unlock()
		if text != last {
			last = text
			_, _ = fmt.Fprintf(w, "<!--progress %s-->", html.EscapeString(text))
			_ = http.NewResponseController(w).Flush() // The browser has gone.
		}
	}
}
