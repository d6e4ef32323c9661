package soak

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/provider-slo/provider-slo/internal/soak"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// throughGate gives each HTTP request the fault that the gate chooses.
func throughGate(g *soak.Gate) func(http.ResponseWriter, *http.Request, http.Handler) {
	return func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		// The body is read first, so that a write lands even if its sender has died.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		// A compressed answer has no lines to cut at.
		r.Header.Set("Accept-Encoding", "identity")
		var request soak.Request
		if r.Method == http.MethodGet {
			request = g.Read(true)
		} else {
			request = g.Write(soak.AnyDocument)
		}
		answer := httptest.NewRecorder()
		request.Send(func() { backend.ServeHTTP(answer, r) })

		switch cutAt := int(request.Chance * float64(answer.Body.Len())); request.Reply {
		case soak.Whole:
			testbed.Relay(w, answer)
		case soak.TooManyRequests:
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		case soak.ServerError:
			w.WriteHeader(http.StatusBadGateway)
		case soak.LoginPage:
			_, _ = io.WriteString(w, "<!DOCTYPE html>\n<title>Sign in</title>\n")
		case soak.Lost:
			panic(http.ErrAbortHandler)
		case soak.CutOff:
			w.Header().Set("Content-Length", strconv.Itoa(answer.Body.Len()+1))
			w.WriteHeader(answer.Code)
			_, _ = w.Write(answer.Body.Next(cutAt))
		case soak.CutWithoutLength:
			testbed.RelayCut(w, answer, cutAt, testbed.Unframed)
		case soak.CutWithNewLength:
			testbed.RelayCut(w, answer, cutAt, testbed.Reframed)
		}
	}
}

// A lockProxy passes TCP connections on to a lock server, until it is cut off.
type lockProxy struct {
	net.Listener
	cut   atomic.Bool
	conns sync.Map
}

func newLockProxy(target string) (*lockProxy, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0") //nolint:noctx // Binding does not block.
	if err != nil {
		return nil, fmt.Errorf("cannot listen: %w", err)
	}
	c := &lockProxy{Listener: l}
	go func() {
		for {
			near, err := l.Accept()
			if err != nil {
				return
			}
			go c.forward(near, target)
		}
	}()
	return c, nil
}

func (c *lockProxy) forward(near net.Conn, target string) {
	c.conns.Store(near, nil)
	defer c.conns.Delete(near)
	defer near.Close()                  //nolint:errcheck // Either side may have closed it.
	far, err := net.Dial("tcp", target) //nolint:noctx // It is on loopback.
	if err != nil {
		return
	}
	defer far.Close() //nolint:errcheck // Either side may have closed it.
	if !c.cut.Load() {
		go func() {
			_, _ = io.Copy(near, far)
			_ = near.Close()
		}()
		_, _ = io.Copy(far, near)
	}
}

func (c *lockProxy) setCut(cut bool) {
	c.cut.Store(cut)
	for conn := range c.conns.Range {
		if conn, ok := conn.(net.Conn); ok && cut {
			_ = conn.Close()
		}
	}
}
