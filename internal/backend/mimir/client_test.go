package mimir_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// These servers give the answers that Mimir documents, and the faults that a
// real Cortex cannot be made to show. The end-to-end tests use Cortex itself.

const token = "s3cret-token"

var (
	address = rules.Address{Namespace: "a/b c", Group: "x+y?"}
	group   = rules.Group{Name: address.Group, Rules: []rules.Rule{{Record: "a", Expr: "1"}}}
)

const groupYAML = "{name: 'x+y?', rules: [{record: a, expr: '1'}]}"

func serve(t *testing.T, h http.HandlerFunc) *mimir.Client {
	t.Helper()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	c, err := mimir.New(mimir.Options{URL: server.URL + "/", Tenant: "prod", Access: backend.Access{Credentials: backend.Credentials{Token: token}}})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, body)
	}
}

func TestMimirRequests(t *testing.T) {
	t.Parallel()
	requests := make(chan string, 4)
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests <- fmt.Sprint(r.Method, " ", r.RequestURI, " ", r.Header.Get("X-Scope-Orgid"), " ", r.Header.Get("Authorization"))
		switch {
		case r.Method != http.MethodGet:
			w.WriteHeader(http.StatusAccepted)
		case strings.HasSuffix(r.URL.Path, "/rules"):
			_, _ = fmt.Fprint(w, "{}")
		default:
			_, _ = fmt.Fprint(w, groupYAML)
		}
	})
	got, getErr := c.Get(t.Context(), address)
	all, listErr := c.List(t.Context())
	if err := errors.Join(getErr, listErr, c.Set(t.Context(), address.Namespace, group), c.Delete(t.Context(), address)); err != nil {
		t.Fatal(err)
	}
	if !got.Identical(group) || len(all) != 0 {
		t.Errorf("got %v and %v", got, all)
	}
	for _, want := range []string{"GET %s/a%%2Fb%%20c/x+y%%3F", "GET %s", "POST %s/a%%2Fb%%20c", "DELETE %s/a%%2Fb%%20c/x+y%%3F"} {
		if diff := cmp.Diff(fmt.Sprintf(want, "/prometheus/config/v1/rules")+" prod Bearer "+token, <-requests); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOnlyTheRulersOwnWordsMeanAbsent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    error
	}{
		"absent":          {answer(404, "group does not exist\n"), problem.ErrAbsent},
		"a wrong path":    {answer(404, "404 page not found"), problem.ErrUnavailable},
		"failing storage": {answer(400, "failed to get rule group"), problem.ErrUnavailable},
		"torn":            {answer(200, "name: \"\"\nrules: []\n"), problem.ErrUnavailable},
		"empty":           {answer(200, ""), problem.ErrUnavailable},
		"a login page":    {answer(200, "<html>Sign in</html>"), problem.ErrUnavailable},
		"an echoed token": {answer(401, "bad token "+token), problem.ErrUnauthorized},
		"a failing proxy": {answer(502, token), problem.ErrUnavailable},
		"a cut-off body": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1000")
			_, _ = fmt.Fprint(w, groupYAML)
		}, problem.ErrUnavailable},
	} {
		client := serve(t, c.handler)
		if _, err := client.Get(t.Context(), address); !errors.Is(err, c.want) || strings.Contains(err.Error(), token) {
			t.Errorf("%s: Get gives %v, want %v", name, err, c.want)
		}
		if _, err := client.List(t.Context()); (err == nil) != errors.Is(c.want, problem.ErrAbsent) {
			t.Errorf("%s: List gives %v", name, err)
		}
	}
}

func TestATornReadIsRepeated(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) > 1 {
			_, _ = fmt.Fprint(w, groupYAML)
		}
	})
	if got, err := c.Get(t.Context(), address); err != nil || !got.Identical(group) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestWriteErrors(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    error
		limit   int
	}{
		"a full group":          {answer(400, "per-user rules per rule group limit (limit: 20 actual: 21) exceeded"), problem.ErrRejected, 20},
		"a full tenant":         {answer(400, "per-user rule groups limit (limit: 70 actual: 71) exceeded"), problem.ErrRejected, 70},
		"no reason":             {answer(400, ""), problem.ErrRejected, 0},
		"a protected namespace": {answer(403, "namespace is protected, no modification allowed"), problem.ErrUnauthorized, 0},
		"a login page":          {answer(200, "<html>Sign in</html>"), problem.ErrUnavailable, 0},
	} {
		err := serve(t, c.handler).Set(t.Context(), "n", group)
		limit, limited := errors.AsType[*mimir.LimitError](err)
		if !errors.Is(err, c.want) || limited != (c.limit > 0) || limited && limit.Limit != c.limit {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	c := serve(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
	if err := c.Set(t.Context(), "n", group); !errors.Is(err, problem.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

// Answers are read in parts, whose ends fall anywhere.
func TestALargeListingIsWhole(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	want := map[rules.Address]rules.Group{}
	for i := range 20 {
		name, expr := fmt.Sprint("g", i), strings.Repeat("x", 20_000*(i+1))
		want[rules.Address{Namespace: name, Group: name}] = rules.Group{Name: name, Rules: []rules.Rule{{Record: "a", Expr: expr}}}
		fmt.Fprintf(&text, "%s:\n- name: %[1]s\n  rules:\n  - {record: a, expr: %s}\n", name, expr)
	}
	if got, err := serve(t, answer(200, text.String())).List(t.Context()); err != nil || !cmp.Equal(want, got) {
		t.Errorf("got %d groups that differ, %v", len(got), err)
	}
}

func TestAnEndlessAnswerIsRefused(t *testing.T) {
	t.Parallel()
	comment := []byte(strings.Repeat("#", 1<<20))
	c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		// What fits in the limit is a valid listing, and must not be taken for the whole.
		_, err := fmt.Fprint(w, "{}\n")
		for err == nil {
			_, err = w.Write(comment)
		}
	})
	if _, err := c.List(t.Context()); !errors.Is(err, problem.ErrUnavailable) || !strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.Header().Set("Retry-After", "300")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	for range 3 {
		if _, err := c.Get(t.Context(), address); !errors.Is(err, problem.ErrUnavailable) || calls.Load() != 1 {
			t.Errorf("got %v after %d requests", err, calls.Load())
		}
	}
}
