package grafana_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/grafana"
	"github.com/provider-slo/provider-slo/internal/routing"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

const (
	policies      = "/api/v1/provisioning/policies"
	contactPoints = "/api/v1/provisioning/contact-points"
)

// An interceptor answers a request itself, or passes it to the server.
type interceptor func(w http.ResponseWriter, r *http.Request, server http.Handler)

// A fixture is a client of the first organisation of a stand-in, under a sub-path.
type fixture struct {
	*testing.T
	mode      standin.Mode
	url       string
	server    *standin.Server
	org       *standin.Org
	client    backend.Router
	intercept atomic.Pointer[interceptor]
}

func newFixture(t *testing.T, o standin.Options) *fixture {
	t.Helper()
	r := &fixture{T: t, mode: o.Mode, server: standin.New(o)}
	r.through(nil)
	server := httptest.NewServer(http.StripPrefix("/sub",
		http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if f := *r.intercept.Load(); f != nil {
				f(w, req, r.server)
			} else {
				r.server.ServeHTTP(w, req)
			}
		})))
	t.Cleanup(server.Close)
	r.url, r.org = server.URL+"/sub/", r.server.Org(1)
	r.client = r.connect(1, backend.Credentials{Token: r.server.Token(1, standin.Admin)})
	return r
}

func eachMode(t *testing.T, test func(*fixture)) {
	t.Helper()
	for _, mode := range standin.Modes() {
		t.Run(mode.String(), func(t *testing.T) { test(newFixture(t, standin.Options{Mode: mode})) })
	}
}

func (r *fixture) through(f interceptor) { r.intercept.Store(&f) }

func (r *fixture) connect(org int64, c backend.Credentials) backend.Router {
	r.Helper()
	client, err := grafana.RouterDriver.Open(backend.Server{
		Identity: backend.Identity{URL: r.url, OrgID: org}, Access: backend.Access{Credentials: c},
	})
	r.is(err, nil)
	r.Cleanup(client.Close)
	return client
}

// is checks an error's class, and that its text has the words.
func (r *fixture) is(err, class error, words ...string) {
	r.Helper()
	if !errors.Is(err, class) {
		r.Fatalf("got the error %v, want %v", err, class)
	}
	for _, w := range words {
		if !strings.Contains(err.Error(), w) {
			r.Errorf("want %q in %q", w, err)
		}
	}
}

func same[T any](r *fixture, want, got T) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("(-want +got):\n%s", diff)
	}
}

func (r *fixture) read() routing.Config {
	r.Helper()
	cfg, err := r.client.Read(r.Context(), routing.Address{})
	r.is(err, nil)
	return cfg
}

// try makes a change on a fresh read.
func (r *fixture) try(c routing.Change) error {
	r.Helper()
	c.Base = r.read()
	return r.client.Write(r.Context(), routing.Address{}, c)
}

func (r *fixture) write(c routing.Change) {
	r.Helper()
	r.is(r.try(c), nil)
}

// addRoute puts a route before those that are there.
func (r *fixture) addRoute() error {
	r.Helper()
	base := r.read()
	root := *base.Root
	root.Routes = append([]routing.Route{
		{Matchers: []routing.Matcher{{Name: "team", Op: "=", Value: "ours"}}},
	}, root.Routes...)
	return r.client.Write(r.Context(), routing.Address{}, routing.Change{Base: base, Root: &root})
}

// byHand makes a request as a person or another tool would, and returns the answer.
func (r *fixture) byHand(method, path, body string, provisioned bool) string {
	r.Helper()
	req := httptest.NewRequestWithContext(r.Context(), method, path, strings.NewReader(body))
	req.SetBasicAuth(standin.AdminUser, standin.AdminUser)
	if !provisioned {
		req.Header.Set("X-Disable-Provenance", "true")
	}
	w := httptest.NewRecorder()
	if r.server.ServeHTTP(w, req); w.Code >= http.StatusMultipleChoices {
		r.Errorf("%s %s: %d %s", method, path, w.Code, w.Body)
	}
	return w.Body.String()
}

// rewriting changes the text of the server's answers.
func rewriting(edit func(r *http.Request, body string) string) interceptor {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		w.WriteHeader(answer.Code)
		_, _ = io.WriteString(w, edit(r, answer.Body.String()))
	}
}

func isTree(r *http.Request) bool {
	return r.URL.Path == policies || strings.Contains(r.URL.Path, "/routingtrees/")
}

func hook(name string, password routing.Secret) routing.Receiver {
	return routing.Receiver{Name: name, Integrations: []routing.Integration{{
		Type: "webhook", Settings: routing.Settings{"url": "http://127.0.0.1:9/"},
		Secrets: map[string]routing.Secret{"password": password},
	}}}
}

func put(receivers ...routing.Receiver) routing.Change {
	return routing.Change{PutReceivers: receivers}
}
