package backend

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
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

// Do makes a request. It returns an Error for each failure that means the same
// on every path, and otherwise the response.
func (h *HTTP) Do(ctx context.Context, method, path string, yamlBody []byte) (Response, error) {
	if time.Now().UnixNano() < h.quietUntil.Load() {
		return Response{}, h.throttled()
	}
	req, err := http.NewRequestWithContext(ctx, method, h.base+path, bytes.NewReader(yamlBody))
	if err != nil {
		return Response{}, Errorf(ErrUnavailable, "spec.%s.url is not a URL; correct it", h.name)
	}
	req.Header = h.header.Clone()
	if yamlBody != nil {
		req.Header.Set("Content-Type", "application/yaml")
	}
	resp, err := h.client.Do(req)
	if err != nil {
		return Response{}, h.unreachable(err)
	}
	defer resp.Body.Close() //nolint:errcheck // The body has been read, or has failed already.
	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxResponseBytes+1))
	r := Response{Status: resp.StatusCode, Body: body}

	switch {
	case err != nil:
		return Response{}, h.unreachable(err)
	case len(body) > MaxResponseBytes:
		return Response{}, Errorf(ErrUnavailable, "the %s's answer is over the limit of %d MiB; spread the rules over more tenants", h.name, MaxResponseBytes>>20)
	case r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden:
		return Response{}, Errorf(ErrUnauthorized, "the %s refuses access (%s); check the Secret in spec.%[1]s.credentials, its rights, and spec.%[1]s.tenant", h.name, h.Quote(r))
	case r.Status == http.StatusTooManyRequests:
		if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
			h.quietUntil.Store(time.Now().Add(min(time.Duration(seconds)*time.Second, maxRetryAfter)).UnixNano())
		}
		return Response{}, h.throttled()
	case r.Status >= 300 && r.Status < 400:
		return Response{}, Errorf(ErrUnavailable, "the %s answers with a redirect (%d), which is never followed; set spec.%[1]s.url to the final address", h.name, r.Status)
	case r.Status >= 500:
		return Response{}, Errorf(ErrUnavailable, "the %s is failing (%s); this is retried until it recovers", h.name, h.Quote(r))
	}
	return r, nil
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
	return Errorf(ErrUnavailable, "cannot reach the %s at %s (%s); %s", h.name, h.base, h.redact(err.Error()), fix)
}

// Quote gives a response's status and the start of its body, for a message.
func (h *HTTP) Quote(r Response) string {
	text := strings.Join(strings.Fields(h.redact(string(r.Body))), " ")
	if len(text) > maxQuoted {
		text = text[:maxQuoted] + "..."
	}
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", r.Status, http.StatusText(r.Status), strings.ToValidUTF8(text, "")), ": ")
}

// redact removes credentials that a server has echoed.
func (h *HTTP) redact(text string) string {
	for _, s := range h.secrets {
		if s != "" {
			text = strings.ReplaceAll(text, s, "[redacted]")
		}
	}
	return text
}
