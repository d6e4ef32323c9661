package store

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

// observed tells of each read.
type observed struct {
	Backend
	reads chan struct{}
}

func (b observed) Read(ctx context.Context, _ routing.Address) (routing.Config, error) {
	select {
	case b.reads <- struct{}{}:
	default:
	}
	return b.Backend.Read(ctx, routing.Address{})
}

// The renamed object has all that it wants, so it would never write again.
func TestAPollClearsWhatARenameLeftBehind(t *testing.T) {
	o := newOrg(t, standin.Current)
	o.ensure(o.open(nil), contact("old"))
	renamed := claim("old", contact("new").Wants...)
	failing := o.open(nil).tamper(func(c routing.Change, pass func() error) error {
		if len(c.DeleteReceivers) > 0 {
			return problem.ErrUnavailable
		}
		return pass()
	})
	_, _ = failing.Ensure(t.Context(), renamed)
	failing.Close()
	o.has("new", "old")

	var writes atomic.Int32
	s, reads := o.open(nil), make(chan struct{})
	s.opts.Poll, s.backend = time.Millisecond, observed{s.backend, reads}
	s.tamper(func(_ routing.Change, pass func() error) error {
		writes.Add(1)
		return pass()
	})
	polls := func(deletes bool) {
		s.Watch("object", Watch{Deletes: deletes, Wake: func() {}})
		for range 20 {
			<-reads
		}
	}
	if polls(false); writes.Load() > 0 {
		t.Fatal("a store writes for an object that may not delete")
	}
	polls(true)
	o.has("new")
}
