package soak

import (
	"math/rand/v2"
	"sync"
	"time"
)

// A Reply is what a provider gets for a request.
type Reply int

// The replies.
const (
	// Whole is the backend's own answer.
	Whole Reply = iota
	TooManyRequests
	ServerError
	LoginPage
	Lost
	// CutOff is cut anywhere, and its length shows that.
	CutOff
	// CutWithoutLength and CutWithNewLength are cut at a line's end, and still parse.
	CutWithoutLength
	CutWithNewLength
)

// A fault is what goes wrong with one request.
type fault struct {
	name string
	// read and write are the percentages of those requests that it hits.
	read, write float64
	// dropped is set if the request never reaches the backend.
	dropped bool
	// The request takes at least minDelay to reach the backend, and up to delay more.
	// The reply takes up to replyDelay.
	minDelay, delay, replyDelay time.Duration
	reply                       Reply
	// hold is optional. The request waits for it to return.
	hold func()
}

const outlivesLock = "write that outlives its lock"

var faults = []fault{
	{name: "429 with Retry-After", read: 0.3, write: 0.5, dropped: true, reply: TooManyRequests},
	{name: "5xx", read: 1, write: 1, dropped: true, reply: ServerError},
	{name: "login page", read: 1, write: 1, dropped: true, reply: LoginPage},
	{name: "5xx after the write", write: 1, reply: ServerError},
	{name: "lost reply", read: 0.5, write: 1, reply: Lost},
	{name: "late reply", read: 0.5, write: 1, replyDelay: 2 * WriteWindow},
	{name: "cut-off body", read: 1, write: 1, reply: CutOff},
	{name: "reply cut at a line, without a length", read: 0.5, reply: CutWithoutLength},
	{name: "reply cut at a line, with a new length", read: 0.5, reply: CutWithNewLength},
	{name: "slow write", write: 15, delay: WriteWindow * 7 / 10},
	{name: outlivesLock, write: 0.7, minDelay: LockTTL, delay: 2 * WriteWindow},
}

// A Gate stands between one cluster and one backend, and chooses each request's fault.
type Gate struct {
	// Cluster is the name of that cluster.
	Cluster string

	backend *backendUnderTest
	cluster *cluster

	mu   sync.Mutex
	rand *rand.Rand
	// next, if set, is the fault of the next write.
	next *fault
}

// A Request is one request at a gate. Call Send, and then give the provider Reply.
type Request struct {
	Reply Reply
	// Chance is a seeded number from 0 to 1, such as for where to cut.
	Chance float64

	gate  *Gate
	fault fault
	// document is the one that a write changes.
	document string
	writes   bool
	arrived  time.Time
}

// Read takes a request that changes nothing. If cutsParse is false, an answer that
// is cut at a line is as good as cut off.
func (g *Gate) Read(cutsParse bool) Request { return g.take(Request{}, cutsParse) }

// Write takes a request that changes one document, or AnyDocument.
func (g *Gate) Write(document string) Request {
	g.backend.writing.Add(1)
	return g.take(Request{writes: true, document: document}, false)
}

func (g *Gate) take(r Request, cutsParse bool) Request {
	g.mu.Lock()
	defer g.mu.Unlock()
	r.gate, r.arrived, r.Chance = g, time.Now(), g.rand.Float64()
	if g.next != nil && r.writes {
		r.fault, g.next = *g.next, nil
	} else if g.backend.faulty.Load() {
		r.fault = pick(g.rand.Float64()*100, r.writes)
	}
	if r.Reply = r.fault.reply; !cutsParse && (r.Reply == CutWithoutLength || r.Reply == CutWithNewLength) {
		r.Reply, r.fault.name = CutOff, "cut-off body"
	}
	if r.fault.name != "" {
		g.backend.count("requests spoilt")
		g.backend.count("requests spoilt: " + r.fault.name)
	}
	return r
}

// pick takes a number from 0 to 100. Most give the zero fault.
func pick(roll float64, writes bool) fault {
	for i := range faults {
		percent := faults[i].read
		if writes {
			percent = faults[i].write
		}
		if roll -= percent; roll < 0 {
			return faults[i]
		}
	}
	return fault{}
}

// Slow reports whether Send will wait.
func (r Request) Slow() bool {
	return r.fault.hold != nil || r.fault.delay+r.fault.replyDelay > 0
}

// Send calls serve at the moment when the backend gets the request, if it does. It
// returns when the reply is due.
func (r Request) Send(serve func()) {
	b, f := r.gate.backend, r.fault
	if r.writes {
		defer b.writing.Add(-1)
	}
	if f.hold != nil {
		f.hold()
	}
	time.Sleep(f.minDelay + time.Duration(r.Chance*float64(f.delay)))
	switch {
	case f.dropped:
	case r.writes:
		b.commit(r.gate.cluster, r.document, r.arrived, serve)
	default:
		func() {
			b.wiping.RLock()
			defer b.wiping.RUnlock()
			serve()
		}()
	}
	time.Sleep(time.Duration(r.Chance * float64(f.replyDelay)))
}
