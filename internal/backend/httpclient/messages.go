package httpclient

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/provider-slo/provider-slo/internal/problem"
)

const maxQuoted = 400

// tenantField names the field that selects among the server's tenants.
func (h *Client) tenantField() string {
	if h.name == "grafana" {
		return "spec.grafana.orgId"
	}
	return "spec." + h.name + ".tenant"
}

func (h *Client) throttled(r Response) error {
	return problem.Errorf(problem.ErrUnavailable,
		"the %s asks for fewer requests (%s); this is retried when it allows", h.name, h.Quote(r))
}

// unreachable describes a transport error without the local port, which would make
// every retry's message new.
func (h *Client) unreachable(err error) error {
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
	return problem.Errorf(problem.ErrUnavailable, "cannot reach the %s at %s (%s); %s", h.name, h.base,
		redact(err.Error(), h.secrets), fix)
}

// Quote gives a response's status and the start of its body, for a message.
func (h *Client) Quote(r Response) string {
	// Beside its message, Grafana gives a trace ID that is new each time.
	var words struct {
		Message string `json:"message"`
		// Error is the Prometheus API's.
		Error string `json:"error"`
	}
	_ = json.Unmarshal(r.Body, &words) // Any other body is quoted as it is.
	text := h.Excerpt(cmp.Or(words.Message, words.Error, string(r.Body)))
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", r.Status, http.StatusText(r.Status), text), ": ")
}

// Excerpt gives the start of a server's text, on one line and without secrets.
func (h *Client) Excerpt(text string) string {
	text = strings.Join(strings.Fields(redact(text, h.secrets)), " ")
	if len(text) > maxQuoted {
		text = text[:maxQuoted] + "..."
	}
	return strings.ToValidUTF8(text, "")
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
			inJSON := string(encoded[1 : len(encoded)-1])
			text = strings.NewReplacer(inJSON, "[redacted]", form, "[redacted]").Replace(text)
		}
	}
	return text
}
