package httpclient_test

import (
	"compress/gzip"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
)

func connect(t *testing.T, server *httptest.Server, a backend.Access) *httpclient.Client {
	t.Helper()
	t.Cleanup(server.Close)
	c, err := httpclient.New("ruler", server.URL, "prod", a)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestCredentialsBecomeHeaders(t *testing.T) {
	t.Parallel()
	own := map[string]string{"authorization": "Custom s3cret", "X-Scope-OrgID": "other", "X-Team": "shop"}
	for want, c := range map[string]backend.Credentials{
		"[] [prod] []":                   {},
		"[Bearer s3cret] [prod] []":      {Token: "s3cret"},
		"[Basic dTpzM2NyZXQ=] [prod] []": {Username: "u", Password: "s3cret"},
		"[Custom s3cret] [prod] [shop]":  {Headers: own},
		"[Bearer t0ken] [prod] [shop]":   {Token: "t0ken", Headers: own},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/refuse" {
				w.WriteHeader(http.StatusUnauthorized)
			}
			_, _ = fmt.Fprint(w, r.Header["Authorization"], r.Header["X-Scope-Orgid"], r.Header["X-Team"])
		}))
		client := connect(t, server, backend.Access{Credentials: c})
		if r, err := client.Do(t.Context(), http.MethodGet, "/", nil); err != nil || string(r.Body) != want {
			t.Errorf("got %s, %v, want %s", r.Body, err, want)
		}
		_, err := client.Do(t.Context(), http.MethodGet, "/refuse", nil)
		for _, secret := range []string{"s3cret", "t0ken", "dTpzM2NyZXQ="} {
			if !errors.Is(err, problem.ErrUnauthorized) || strings.Contains(err.Error(), secret) {
				t.Errorf("a refusal that echoes %s gives %v", want, err)
			}
		}
	}
}

func TestCertificates(t *testing.T) {
	t.Parallel()
	certificate, key, err := cert.GenerateSelfSignedCertKey("client", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Proto)
	}))
	server.EnableHTTP2, server.TLS = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})

	c := connect(t, server, backend.Access{Certificates: backend.Certificates{CA: ca, Cert: certificate, Key: key}})
	if r, err := c.Do(t.Context(), http.MethodGet, "/", nil); err != nil || string(r.Body) != "HTTP/2.0" {
		t.Errorf("got %s, %v", r.Body, err)
	}
	_, err = connect(t, server, backend.Access{}).Do(t.Context(), http.MethodGet, "/", nil)
	if err == nil || !strings.Contains(err.Error(), "spec.ruler.tls") {
		t.Errorf("an unknown CA gives %v", err)
	}
	for words, bad := range map[string]backend.Certificates{
		"in ca.crt":           {CA: []byte("/etc/s3cret")},
		"tls.crt and tls.key": {Cert: certificate, Key: []byte("s3cret")},
		"no matching pair":    {Cert: certificate},
	} {
		_, err := httpclient.New("ruler", server.URL, "", backend.Access{Certificates: bad})
		if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestAnAnswerWithoutFramingIsConfirmed(t *testing.T) {
	t.Parallel()
	const whole, cut = "a: 1\nb: 2\n", "a: 1\n"
	unframed := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Transfer-Encoding", "identity")
			_, _ = io.WriteString(w, body)
		}
	}
	withLength := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, whole) }
	chunked := func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		withLength(w, r)
	}
	compressed := func(missing int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			var packed strings.Builder
			z := gzip.NewWriter(&packed)
			_, _ = io.WriteString(z, whole)
			_ = z.Close()
			w.Header().Set("Content-Encoding", r.Header.Get("Accept-Encoding"))
			unframed(packed.String()[:packed.Len()-missing])(w, r)
		}
	}
	type answers = []http.HandlerFunc
	for name, c := range map[string]struct {
		method string
		// answers are all that the client must ask for, and want is "" for a failure.
		answers answers
		want    string
	}{
		"a length":                  {"GET", answers{withLength}, whole},
		"chunks":                    {"GET", answers{chunked}, whole},
		"compressed":                {"GET", answers{compressed(0)}, whole},
		"compressed and cut":        {"GET", answers{compressed(4)}, ""},
		"two agree":                 {"GET", answers{unframed(whole), unframed(whole)}, whole},
		"cut, and then two agree":   {"GET", answers{unframed(cut), unframed(whole), unframed(whole)}, whole},
		"cut, and then a length":    {"GET", answers{unframed(cut), withLength}, whole},
		"empty, and then a length":  {"GET", answers{unframed(""), withLength}, whole},
		"none agree":                {"GET", answers{unframed("a"), unframed("b"), unframed("c"), unframed("d")}, ""},
		"JSON shows its own end":    {"GET", answers{unframed(`{"now": 1}`)}, `{"now": 1}`},
		"a write is never repeated": {"POST", answers{unframed(cut)}, cut},
	} {
		var calls atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			c.answers[min(int(calls.Add(1)), len(c.answers))-1](w, r)
		}))
		r, err := connect(t, server, backend.Access{}).Do(t.Context(), c.method, "/", nil)
		if string(r.Body) != c.want || errors.Is(err, problem.ErrUnavailable) != (c.want == "") ||
			int(calls.Load()) != len(c.answers) {
			t.Errorf("%s: got %q, %v after %d requests", name, r.Body, err, calls.Load())
		}
	}
}
