package grafana_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

var faults = map[string]http.HandlerFunc{
	"a login page":  answer(http.StatusOK, "<html>Sign in</html>"),
	"an empty body": answer(http.StatusOK, ""),
	"other JSON":    answer(http.StatusOK, `{"ok":true}`),
	"half of JSON":  answer(http.StatusOK, `[{"name":"a"`),
	"a proxy's 404": answer(http.StatusNotFound, "no route"),
	"a bad gateway": answer(http.StatusBadGateway, ""),
	"a cut body": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "[]")
	},
	"a redirect": func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/sub"+r.URL.Path, http.StatusTemporaryRedirect)
	},
}

func TestNoFailedReadLooksEmpty(t *testing.T) {
	eachMode(t, func(r *fixture) {
		for name, fault := range faults {
			// Each request of a read fails in turn.
			for n, hit := int64(1), true; hit; n++ {
				r.through(nil)
				r.read()
				var count atomic.Int64
				r.through(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
					if count.Add(1) == n {
						server = fault
					}
					server.ServeHTTP(w, req)
				})
				_, err := r.client.Read(r.Context(), routing.Address{})
				if hit = count.Load() >= n; hit {
					r.is(fmt.Errorf("%s at request %d: %w", name, n, err), problem.ErrUnavailable)
				}
			}
		}
	})
}

func TestNoFailedWriteLooksDone(t *testing.T) {
	eachMode(t, func(r *fixture) {
		r.write(routing.Change{
			PutReceivers: []routing.Receiver{hook("a", "x")}, PutTimings: []routing.Timing{{Name: "m"}},
		})
		for name, fault := range faults {
			r.through(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
				if req.Method != http.MethodGet {
					server = fault
				}
				server.ServeHTTP(w, req)
			})
			for i, c := range []routing.Change{
				put(hook("a", "y")), put(hook("b", "y")), {PutTimings: []routing.Timing{{Name: "m"}}},
				{PutTimings: []routing.Timing{{Name: "n"}}},
				{Root: &routing.Route{Receiver: "a"}}, {DeleteReceivers: []string{"a"}}, {DeleteTimings: []string{"m"}},
			} {
				r.is(fmt.Errorf("%s at change %d: %w", name, i, r.try(c)), problem.ErrUnavailable)
			}
		}
	})
}

func TestOrganisationWithoutSettings(t *testing.T) {
	eachMode(t, func(r *fixture) {
		r.through(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
			if isTree(req) {
				server = answer(http.StatusNotFound, `{"message":"could not find an Alertmanager configuration"}`)
			}
			server.ServeHTTP(w, req)
		})
		_, err := r.client.Read(r.Context(), routing.Address{})
		r.is(err, problem.ErrUnavailable, "no notification settings")
	})
}

func TestAccess(t *testing.T) {
	eachMode(t, func(r *fixture) {
		r.client = r.connect(5, backend.Credentials{Username: standin.AdminUser, Password: standin.AdminUser})
		r.write(put(hook("a", "x")))
		r.is(r.addRoute(), nil)
		same(r, []int{0, 2}, []int{r.org.Writes(), r.server.Org(5).Writes()})

		r.client = r.connect(0, backend.Credentials{Token: r.server.Token(5, standin.Viewer)})
		same(r, 1, len(r.read().Root.Routes))
		r.is(r.addRoute(), problem.ErrUnauthorized, "spec.grafana.credentials")

		// Grafana would serve the token's own organisation without a word.
		_, err := r.connect(5, backend.Credentials{
			Token: r.server.Token(1, standin.Admin),
		}).Read(r.Context(), routing.Address{})
		r.is(err, problem.ErrUnauthorized, "organisation 1", "spec.grafana.orgId is 5")
		_, err = r.connect(1, backend.Credentials{Token: "wrong"}).Read(r.Context(), routing.Address{})
		r.is(err, problem.ErrUnauthorized)
	})
}

func TestRefusalsHideSecretsAndStayTheSame(t *testing.T) {
	secret := `https://hooks.example.org/?a=1&key="hunter2"` + strings.Repeat("-", 500)
	for status, class := range map[int]error{
		http.StatusBadRequest: problem.ErrRejected, http.StatusForbidden: problem.ErrUnauthorized,
		http.StatusInternalServerError: problem.ErrConflict, http.StatusBadGateway: problem.ErrUnavailable,
	} {
		r := newFixture(t, standin.Options{})
		var trace atomic.Int64
		r.through(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
			if req.Method == http.MethodPost {
				body, _ := json.Marshal(map[string]string{
					"message": fmt.Sprintf("invalid URL %q, %s from %s", secret, secret,
						req.Header.Get("Authorization")), "traceID": fmt.Sprint(trace.Add(1)),
				})
				server = answer(status, string(body))
			}
			server.ServeHTTP(w, req)
		})
		err := r.try(put(hook("a", routing.Secret(secret))))
		r.is(err, class, `invalid URL "[redacted]", [redacted] from Bearer [redacted])`)
		same(r, err.Error(), r.try(put(hook("a", routing.Secret(secret)))).Error())
	}
}
