package mimir_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func TestEachRefusedWriteNamesItsOwnFix(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status    int
		body, fix string
	}{
		{403, "namespace is protected, no modification allowed", "-ruler.protected-namespaces"},
		{400, "'g' is a federated rule group, but rules federation is disabled", "remove sourceTenants"},
		{400, "the interval 5s is below the minimum of 1m", "-ruler.min-rule-evaluation-interval"},
		{400, "invalid label name: service.name", "utf8"},
		{400, "could not parse expression", "PromQL"},
	} {
		err := serve(t, answer(c.status, c.body)).Write(t.Context(), address, group)
		if !errors.Is(err, problem.ErrRejected) || !strings.Contains(err.Error(), c.body) ||
			!strings.Contains(err.Error(), c.fix) {
			t.Errorf("%q gives %v, want a refusal with %q", c.body, err, c.fix)
		}
	}
	err := serve(t, answer(403, "namespace is protected")).Write(t.Context(), address, rules.Group{})
	if !errors.Is(err, problem.ErrRejected) {
		t.Errorf("a deletion gives %v", err)
	}
}

func TestAWriteThatComesTooSoonIsRepeated(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 {
			answer(429, `{"status":"error","error":"per-rule group rate limit exceeded"}`)(w, r)
		} else {
			w.WriteHeader(http.StatusAccepted)
		}
	})
	if err := c.Write(t.Context(), address, group); err != nil || calls.Load() != 2 {
		t.Errorf("got %v after %d requests", err, calls.Load())
	}
}

func TestAQueryFailsInTheBackendsWordsAndHoldsUpNoWrite(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status int
		body   string
	}{
		{422, `{"status":"error","errorType":"execution","error":"too many chunks"}`},
		{422, "too many chunks"},
		{429, "too many chunks"},
		{500, `{"status":"error","errorType":"internal","error":"too many chunks"}`},
	} {
		ruler := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				w.WriteHeader(http.StatusAccepted)
				return
			}
			w.Header().Set("Retry-After", "300")
			answer(c.status, c.body)(w, r)
		})
		// A second throttled request is not sent, and has the words all the same.
		for range 2 {
			_, queryErr := ruler.Query(t.Context(), "up", time.Time{})
			_, healthErr := ruler.Loaded(t.Context())
			for _, err := range []error{queryErr, healthErr} {
				if !errors.Is(err, problem.ErrUnavailable) || !strings.Contains(err.Error(), "too many chunks") ||
					strings.Contains(err.Error(), "spec.ruler") {
					t.Errorf("%d gives %v", c.status, err)
				}
			}
		}
		if err := ruler.Write(t.Context(), address, group); err != nil {
			t.Errorf("after %d, a write gives %v", c.status, err)
		}
	}
}

func TestWarningsComeWithTheLoadedRules(t *testing.T) {
	t.Parallel()
	loaded, err := serve(t, answer(200, `{"status":"success","warnings":["alerts are off for `+token+`"],
		"data":{"groups":[{"name":"g","file":"n","rules":[{"name":"a"}]}]}}`)).Loaded(t.Context())
	warning, ok := errors.AsType[*backend.WarningError](err)
	if !ok || warning.Words != "alerts are off for [redacted]" || len(loaded) != 1 {
		t.Errorf("got %v, %v", loaded, err)
	}
}

func TestMimirsPrefixMovesItsRulesToo(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	mux.Handle("POST /config/v1/rules/", answer(http.StatusAccepted, ""))
	server := httptest.NewServer(mux)
	defer server.Close()
	c, err := mimir.Mimir.Open(backend.Server{Identity: backend.Identity{URL: server.URL}, PathPrefix: "/"})
	if err == nil {
		err = c.Write(t.Context(), address, group)
	}
	if err != nil {
		t.Error(err)
	}
}
