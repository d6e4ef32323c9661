package soak

import (
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/provider-slo/provider-slo/internal/testbed"
)

type cluster struct {
	*testbed.Cluster
	// busy is held during an outage of its provider.
	busy   sync.Mutex
	thawed atomic.Int64
}

func (c *cluster) thawedJustBefore(t time.Time) bool {
	return t.Sub(time.Unix(0, c.thawed.Load())).Abs() < writeWindow/2
}

// An outage is a fault of a whole process or server. Changes go on while it lasts.
type outage struct {
	name  string
	stage func(r *run, c *cluster, length time.Duration)
}

var outages = []outage{
	{"kill -9", func(r *run, c *cluster, length time.Duration) {
		c.busy.Lock()
		c.Provider.Kill()
		r.after(length/4, func() { r.restart(c) })
	}},
	{"paused process", func(r *run, c *cluster, length time.Duration) {
		c.busy.Lock()
		r.must(c.Provider.Signal(syscall.SIGSTOP))
		r.after(length, func() {
			defer c.busy.Unlock()
			c.thawed.Store(time.Now().UnixNano())
			if err := c.Provider.Signal(syscall.SIGCONT); err != nil {
				r.t.Error(err)
			}
		})
	}},
	{"wiped backend", func(r *run, _ *cluster, _ time.Duration) {
		for _, w := range r.worlds {
			w.wipe()
		}
	}},
	{"lost lock server", func(r *run, _ *cluster, length time.Duration) {
		for _, c := range r.cables {
			c.setCut(true)
			r.after(length, func() { c.setCut(false) })
		}
	}},
	{"rebuilt cluster", func(r *run, c *cluster, _ time.Duration) {
		c.busy.Lock()
		c.Provider.Kill()
		// Creation times are whole seconds, and no cluster is rebuilt within one.
		time.Sleep(time.Second)
		for _, w := range r.worlds {
			for _, o := range w.objects {
				if version, place := o.version, o.place; o.cluster == c {
					if o.lose(); version != 0 {
						o.create(version, place)
					}
				}
			}
		}
		r.after(0, func() { r.restart(c) })
	}},
}

func (r *run) after(d time.Duration, end func()) {
	r.outages.Go(func() {
		time.Sleep(d)
		end()
	})
}

func (r *run) restart(c *cluster) {
	defer c.busy.Unlock()
	if err := c.StartProvider(r.t.Context()); err != nil {
		r.t.Error(err)
	}
}
