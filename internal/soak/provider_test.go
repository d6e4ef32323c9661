package soak_test

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/soak"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

// latency is the longest that a request without a fault takes. Without any, two
// clusters' requests would hardly ever overlap.
const latency = 10 * time.Millisecond

// A provider is that of one cluster in memory, with the faults of its calls.
type provider struct {
	cluster *inmemory.Cluster
	fleet   *fleet
	// links is by the backend's URL.
	links map[string]*link
	// resumed is set during a pause, and closed at its end.
	resumed atomic.Pointer[chan struct{}]
}

func (p *provider) Kill() { p.cluster.Stop() }

func (p *provider) Start() error {
	p.cluster.Start()
	return nil
}

// Pause holds back the provider's calls to backends and locks, and their replies.
func (p *provider) Pause() error {
	p.resumed.Store(new(make(chan struct{})))
	return nil
}

func (p *provider) Resume() error {
	close(*p.resumed.Swap(nil))
	return nil
}

// awaitResume ignores deadlines, since a paused process cannot act on one.
func (p *provider) awaitResume() {
	if resumed := p.resumed.Load(); resumed != nil {
		<-*resumed
	}
}

func (p *provider) intercept(ctx context.Context, call *inmemory.Call, send func(context.Context) error) error {
	p.awaitResume()
	defer p.awaitResume()
	switch {
	case ctx.Err() != nil:
		return inmemory.ErrDown
	case call.Method != inmemory.Lock && call.Method != inmemory.Unlock:
		return p.links[call.Server.URL].pass(ctx, call, p.edited(call, send))
	case p.fleet.locksCutOff.Load():
		return inmemory.ErrDown
	}
	return send(ctx)
}

// edited applies the fleet's editGroup to a call's answer.
func (p *provider) edited(call *inmemory.Call, send func(context.Context) error) func(context.Context) error {
	if p.fleet.editGroup == nil {
		return send
	}
	return func(ctx context.Context) error {
		err := send(ctx)
		call.Group = p.fleet.editGroup(call.Group)
		for a, g := range call.Groups.Documents {
			call.Groups.Documents[a] = p.fleet.editGroup(g)
		}
		return err
	}
}

// A link is one cluster's way to one backend.
type link struct {
	gate      *soak.Gate
	cutsParse bool
	cuts      recentCuts
}

// pass gives a call the fault that the gate chooses.
func (l *link) pass(ctx context.Context, call *inmemory.Call, send func(context.Context) error) error {
	var r soak.Request
	switch call.Method {
	case inmemory.Write:
		document := soak.AnyDocument
		if call.ToRuler() {
			document = soak.DocumentOf(call.Address)
		}
		r = l.gate.Write(document)
		if r.Reply != soak.Whole && call.Change.Base.Dialect == routing.Grafana {
			call.Change = firstSteps(call.Change, r.Chance)
		}
	case inmemory.Read, inmemory.List:
		r = l.gate.Read(l.cutsParse)
	default:
		r = l.gate.Read(false)
	}

	// A request that has been sent lands even if its sender has given up, or has died.
	var err error
	time.Sleep(time.Duration(r.Chance * float64(latency)))
	serve := func() { err = send(context.WithoutCancel(ctx)) }
	if r.Slow() {
		replied := make(chan struct{})
		go func() {
			defer close(replied)
			r.Send(serve)
		}()
		// The answer to a read is then in the call, and nothing touches that after we return.
		time.Sleep(time.Nanosecond)
		select {
		case <-ctx.Done():
		case <-replied:
		}
	} else {
		r.Send(serve)
	}

	switch {
	case ctx.Err() != nil:
		return inmemory.ErrDown
	case r.Reply == soak.Whole:
		return err
	case r.Reply == soak.CutWithoutLength || r.Reply == soak.CutWithNewLength:
		return cmp.Or(err, l.cuts.cut(call, r.Chance))
	}
	// The HTTP clients give one class of error for all other faults.
	return inmemory.ErrDown
}

// firstSteps gives a part of a change, or all of it. Grafana takes one request for each
// step, and any of them can be the last.
func firstSteps(c routing.Change, chance float64) routing.Change {
	steps := len(c.PutReceivers) + len(c.PutTimings) + len(c.DeleteReceivers) + len(c.DeleteTimings)
	if c.Root != nil {
		steps++
	}
	left := 1 + int(chance*float64(steps))
	c.PutReceivers, c.PutTimings = take(c.PutReceivers, &left), take(c.PutTimings, &left)
	if c.Root != nil && len(take([]*routing.Route{c.Root}, &left)) == 0 {
		c.Root = nil
	}
	c.DeleteReceivers, c.DeleteTimings = take(c.DeleteReceivers, &left), take(c.DeleteTimings, &left)
	return c
}

// take gives as many of the first items as are left, and counts them off.
func take[T any](list []T, left *int) []T {
	n := min(len(list), *left)
	*left -= n
	return list[:n]
}
