package soak

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/provider-slo/provider-slo/internal/testbed"
)

// A gate stands between one cluster and one backend.
type gate struct {
	world   *world
	cluster *cluster

	mu   sync.Mutex
	rand *rand.Rand
	// next, if set, is the fault of the next write.
	next *fault
}

// An exchange is one request, and the way to let the backend answer it.
type exchange struct {
	http.ResponseWriter
	backend func() *httptest.ResponseRecorder
	// chance is a seeded number from 0 to 1.
	chance float64
}

func (x exchange) relay() { testbed.Relay(x, x.backend()) }

// cutAtALine gives a fault that ends a reply at a line's end, where YAML still parses.
func cutAtALine(f testbed.Framing) func(exchange) {
	return func(x exchange) {
		answer := x.backend()
		testbed.RelayCut(x, answer, int(x.chance*float64(answer.Body.Len())), f)
	}
}

type fault struct {
	name string
	// read and write are the percentages of those requests that it hits.
	read, write float64
	stage       func(exchange)
}

var requestFaults = []fault{
	{"429 with Retry-After", 0.3, 0.5, func(x exchange) {
		x.Header().Set("Retry-After", "1")
		x.WriteHeader(http.StatusTooManyRequests)
	}},
	{"5xx", 1, 1, func(x exchange) { x.WriteHeader(http.StatusServiceUnavailable) }},
	{"5xx after the write", 0, 1, func(x exchange) {
		x.backend()
		x.WriteHeader(http.StatusBadGateway)
	}},
	{"lost reply", 0.5, 1, func(x exchange) {
		x.backend()
		panic(http.ErrAbortHandler)
	}},
	{"late reply", 0.5, 1, func(x exchange) {
		answer := x.backend()
		time.Sleep(time.Duration(x.chance * float64(2*writeWindow)))
		x.backend = func() *httptest.ResponseRecorder { return answer }
		x.relay()
	}},
	{"cut-off body", 1, 1, func(x exchange) {
		answer := x.backend()
		x.Header().Set("Content-Length", strconv.Itoa(answer.Body.Len()+1))
		x.WriteHeader(answer.Code)
		_, _ = x.Write(answer.Body.Next(int(x.chance * float64(answer.Body.Len()))))
	}},
	{"reply cut at a line, without a length", 0.5, 0, cutAtALine(testbed.Unframed)},
	{"reply cut at a line, with a new length", 0.5, 0, cutAtALine(testbed.Reframed)},
	{"login page", 1, 1, func(x exchange) { _, _ = io.WriteString(x, "<!DOCTYPE html>\n<title>Sign in</title>\n") }},
	{"slow write", 0, 15, func(x exchange) {
		time.Sleep(time.Duration(x.chance * float64(writeWindow) * 0.7))
		x.relay()
	}},
	{"write that outlives its lock", 0, 0.7, func(x exchange) {
		time.Sleep(lockTTL + time.Duration(x.chance*float64(2*writeWindow)))
		x.relay()
	}},
}

func (g *gate) pick(writes bool) (*fault, float64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	roll, chance := g.rand.Float64()*100, g.rand.Float64()
	if f := g.next; f != nil && writes {
		g.next = nil
		return f, chance
	}
	for i, f := range requestFaults {
		if !writes {
			f.write = f.read
		}
		if roll -= f.write; roll < 0 && g.world.stormy.Load() {
			return &requestFaults[i], chance
		}
	}
	return nil, chance
}

func (g *gate) intercept(w http.ResponseWriter, r *http.Request, backend http.Handler) {
	arrived, writes := time.Now(), r.Method != http.MethodGet
	// The body is read first, so that a write lands even if its sender has died.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	x := exchange{ResponseWriter: w, backend: func() *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		if writes {
			g.world.commit(g.cluster, arrived, func() { backend.ServeHTTP(answer, r) })
		} else {
			g.world.wiping.RLock()
			defer g.world.wiping.RUnlock()
			backend.ServeHTTP(answer, r)
		}
		return answer
	}}
	if writes {
		g.world.writing.Add(1)
		defer g.world.writing.Add(-1)
	}
	var f *fault
	if f, x.chance = g.pick(writes); f == nil {
		x.relay()
		return
	}
	g.world.tally.add(f.name)
	f.stage(x)
}

// A cable is a TCP connection to a lock server that can be cut.
type cable struct {
	net.Listener
	cut   atomic.Bool
	conns sync.Map
}

func newCable(target string) (*cable, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0") //nolint:noctx // Binding does not block.
	if err != nil {
		return nil, fmt.Errorf("cannot listen: %w", err)
	}
	c := &cable{Listener: l}
	go func() {
		for {
			near, err := l.Accept()
			if err != nil {
				return
			}
			go c.carry(near, target)
		}
	}()
	return c, nil
}

func (c *cable) carry(near net.Conn, target string) {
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

func (c *cable) setCut(cut bool) {
	c.cut.Store(cut)
	for conn := range c.conns.Range {
		if conn, ok := conn.(net.Conn); ok && cut {
			_ = conn.Close()
		}
	}
}

// A tally counts what happened, by name.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[name]++
}

func (t *tally) read() map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}
