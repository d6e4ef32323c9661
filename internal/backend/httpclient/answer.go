package httpclient

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/provider-slo/provider-slo/internal/metrics"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// An answer is what one request got.
type answer struct {
	status     int
	retryAfter string
	// parts is the body, in one or more parts.
	parts net.Buffers
	// framed is set if HTTP marked the body's end. If not, the body ended when the
	// connection closed, which is also how a cut in the middle looks.
	framed bool
}

// mayBeCut reports whether the answer could be the start of a longer one, and
// still decode. JSON cannot, since it then lacks its closing bracket.
func (a answer) mayBeCut() bool {
	start := bytes.TrimSpace(a.parts[0])
	isJSON := len(start) > 0 && (start[0] == '{' || start[0] == '[')
	return a.status == http.StatusOK && !a.framed && !isJSON
}

func (a answer) hash() string {
	sum := sha256.New()
	for _, part := range a.parts {
		sum.Write(part)
	}
	return string(sum.Sum(nil))
}

// maxDoubtfulReads bounds the requests that confirmed makes for one answer.
const maxDoubtfulReads = 4

// confirmed makes a request. It repeats a GET whose answer may have been cut,
// until an answer is known to be whole, or is the same as the one before it.
func (h *Client) confirmed(ctx context.Context, in Request) (answer, error) {
	var previous string
	for range maxDoubtfulReads {
		a, err := h.exchange(ctx, in)
		if err != nil || in.Method != http.MethodGet || !a.mayBeCut() {
			return a, err
		}
		hash := a.hash()
		if hash == previous {
			return a, nil
		}
		previous = hash
	}
	return answer{}, problem.Errorf(problem.ErrUnavailable,
		"the %s's answers have no Content-Length and differ from each other, so they may have been cut short; "+
			"this is retried, and if it lasts, make the proxy before the %[1]s use HTTP/1.1", h.name)
}

// exchange makes one request, and reads the whole body.
func (h *Client) exchange(ctx context.Context, in Request) (answer, error) {
	if quiet := h.quiet.Load(); quiet != nil && time.Now().Before(quiet.until) {
		return answer{}, quiet.err
	}
	req, err := http.NewRequestWithContext(ctx, in.Method, h.base+in.Path, bytes.NewReader(in.Body))
	if err != nil {
		return answer{}, problem.Errorf(problem.ErrUnavailable, "spec.%s.url is not a URL; correct it", h.name)
	}
	req.Header = h.header.Clone()
	maps.Copy(req.Header, in.Header)
	start := time.Now()
	resp, err := h.client.Do(req)
	metrics.RequestSeconds.WithLabelValues(h.name).Observe(time.Since(start).Seconds())
	if err != nil {
		metrics.Requests.WithLabelValues(h.name, in.Method, "none").Inc()
		return answer{}, h.unreachable(err)
	}
	metrics.Requests.WithLabelValues(h.name, in.Method, strconv.Itoa(resp.StatusCode)).Inc()
	defer resp.Body.Close() //nolint:errcheck // The body has been read, or has failed already.

	a := answer{status: resp.StatusCode, retryAfter: resp.Header.Get("Retry-After")}
	// A compressed body ends with a checksum, so it fails to read if it is cut.
	a.framed = resp.ContentLength >= 0 || slices.Contains(resp.TransferEncoding, "chunked") ||
		resp.ProtoMajor >= 2 || resp.Uncompressed
	for range MaxResponseBytes / partBytes {
		part, err := io.ReadAll(io.LimitReader(resp.Body, partBytes))
		if err != nil {
			return answer{}, h.unreachable(err)
		}
		if a.parts = append(a.parts, part); len(part) < partBytes {
			return a, nil
		}
	}
	return answer{}, problem.Errorf(problem.ErrUnavailable,
		"the %s's answer reaches the limit of %d MiB; spread the rules over more tenants", h.name, MaxResponseBytes>>20)
}
