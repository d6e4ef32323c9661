package backend

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/provider-slo/provider-slo/internal/metrics"
)

const (
	// MaxResponseBytes bounds one response. 10,000 SLOs take about 60 MB.
	MaxResponseBytes = 256 << 20
	requestTimeout   = 30 * time.Second
	maxRetryAfter    = 5 * time.Minute
	maxQuoted        = 400
)

// An HTTP client talks to one tenant of one server.
type HTTP struct {
	// name is the server's section in the provider config, such as ruler.
	name    string
	base    string
	header  http.Header
	secrets []string
	client  *http.Client
	// quietUntil is when a Retry-After ends, in Unix nanoseconds.
	quietUntil atomic.Int64
}

// NewHTTP returns a client for the server that the config's spec.<name> describes.
func NewHTTP(name, baseURL, tenant string, a Access) (*HTTP, error) {
	tlsConfig, err := a.Certificates.Config()
	if err != nil {
		return nil, fmt.Errorf("spec.%s.tls: the Secret %w", name, err)
	}
	header := a.Credentials.header()
	header.Set("User-Agent", "provider-slo")
	if tenant != "" {
		header.Set("X-Scope-OrgID", tenant)
	}
	return &HTTP{
		name: name, base: strings.TrimRight(baseURL, "/"), header: header, secrets: a.Credentials.secrets(),
		client: &http.Client{
			Timeout: requestTimeout,
			Transport: &http.Transport{
				Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig, ForceAttemptHTTP2: true,
				MaxIdleConnsPerHost: 16, IdleConnTimeout: 90 * time.Second,
			},
			// A redirect could carry the credentials to another host, and turns a
			// POST into a GET that looks like success.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// Close drops the idle connections.
func (h *HTTP) Close() { h.client.CloseIdleConnections() }

// A Response is a complete answer whose meaning depends on the request.
type Response struct {
	Status int
	Body   []byte
}

// A Request has a path that is relative to the server's URL, and escaped.
type Request struct {
	Method string
	Path   string
	Header http.Header
	Body   []byte
	// Secrets are those in the Body. They are removed from a refusal that echoes them.
	Secrets []string
}

// SetHeader adds a header to every request. Call it before the first.
func (h *HTTP) SetHeader(name, value string) { h.header.Set(name, value) }

// Do sends a request whose body, if it has one, is YAML.
func (h *HTTP) Do(ctx context.Context, method, path string, yamlBody []byte) (Response, error) {
	r := Request{Method: method, Path: path, Body: yamlBody}
	if yamlBody != nil {
		r.Header = http.Header{"Content-Type": {"application/yaml"}}
	}
	return h.Send(ctx, r)
}

// Send makes a request. It returns an Error for each failure that means the
// same on every path, and the response if a complete one arrived.
func (h *HTTP) Send(ctx context.Context, in Request) (Response, error) {
	if time.Now().UnixNano() < h.quietUntil.Load() {
		return Response{}, h.throttled()
	}
	req, err := http.NewRequestWithContext(ctx, in.Method, h.base+in.Path, bytes.NewReader(in.Body))
	if err != nil {
		return Response{}, Errorf(ErrUnavailable, "spec.%s.url is not a URL; correct it", h.name)
	}
	req.Header = h.header.Clone()
	maps.Copy(req.Header, in.Header)
	start := time.Now()
	resp, err := h.client.Do(req)
	metrics.RequestSeconds.WithLabelValues(h.name).Observe(time.Since(start).Seconds())
	if err != nil {
		metrics.Requests.WithLabelValues(h.name, in.Method, "none").Inc()
		return Response{}, h.unreachable(err)
	}
	metrics.Requests.WithLabelValues(h.name, in.Method, strconv.Itoa(resp.StatusCode)).Inc()
	defer resp.Body.Close() //nolint:errcheck // The body has been read, or has failed already.
	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxResponseBytes+1))
	r := Response{Status: resp.StatusCode, Body: body}
	if r.Status >= http.StatusMultipleChoices {
		r.Body = []byte(redact(string(body), in.Secrets))
	}

	switch {
	case err != nil:
		return Response{}, h.unreachable(err)
	case len(body) > MaxResponseBytes:
		return Response{}, Errorf(ErrUnavailable, "the %s's answer is over the limit of %d MiB; spread the rules over more tenants", h.name, MaxResponseBytes>>20)
	case r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden:
		return r, Errorf(ErrUnauthorized, "the %s refuses access (%s); check the Secret in spec.%[1]s.credentials, its rights, and %[3]s", h.name, h.Quote(r), h.scope())
	case r.Status == http.StatusTooManyRequests:
		if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
			h.quietUntil.Store(time.Now().Add(min(time.Duration(seconds)*time.Second, maxRetryAfter)).UnixNano())
		}
		return r, h.throttled()
	case r.Status >= 300 && r.Status < 400:
		return r, Errorf(ErrUnavailable, "the %s answers with a redirect (%d), which is never followed; set spec.%[1]s.url to the final address", h.name, r.Status)
	case r.Status >= 500:
		return r, Errorf(ErrUnavailable, "the %s is failing (%s); this is retried until it recovers", h.name, h.Quote(r))
	}
	return r, nil
}

// scope names the field that selects among the server's tenants.
func (h *HTTP) scope() string {
	if h.name == "grafana" {
		return "spec.grafana.orgId"
	}
	return "spec." + h.name + ".tenant"
}

func (h *HTTP) throttled() error {
	return Errorf(ErrUnavailable, "the %s asks for fewer requests (429); this is retried when it allows", h.name)
}

// unreachable words a transport error without the local port, which would make
// every retry's message new.
func (h *HTTP) unreachable(err error) error {
	fix := "check that it is up, and spec." + h.name + ".url"
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || strings.Contains(err.Error(), "tls:") {
		fix = "check the certificates in spec." + h.name + ".tls"
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		err = e.Err
	}
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		err = fmt.Errorf("cannot look up %s", e.Name)
	}
	return Errorf(ErrUnavailable, "cannot reach the %s at %s (%s); %s", h.name, h.base, redact(err.Error(), h.secrets), fix)
}

// Quote gives a response's status and the start of its body, for a message.
func (h *HTTP) Quote(r Response) string {
	// Beside its message, Grafana gives a trace ID that is new each time.
	var words struct {
		Message string `json:"message"`
	}
	if json.Unmarshal(r.Body, &words) != nil || words.Message == "" {
		words.Message = string(r.Body)
	}
	text := strings.Join(strings.Fields(redact(words.Message, h.secrets)), " ")
	if len(text) > maxQuoted {
		text = text[:maxQuoted] + "..."
	}
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", r.Status, http.StatusText(r.Status), strings.ToValidUTF8(text, "")), ": ")
}

// redact removes secrets that a server has echoed: as they are, in quotes, and
// either of these within JSON.
func redact(text string, secrets []string) string {
	for _, s := range secrets {
		if s == "" {
			continue
		}
		quoted := strconv.Quote(s)
		for _, form := range []string{quoted[1 : len(quoted)-1], s} {
			encoded, _ := json.Marshal(form) // A string always encodes.
			text = strings.NewReplacer(string(encoded[1:len(encoded)-1]), "[redacted]", form, "[redacted]").Replace(text)
		}
	}
	return text
}
