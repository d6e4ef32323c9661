package soak

import (
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Provider is the provider's process in one cluster.
type Provider interface {
	// Kill ends it at once, as kill -9 does.
	Kill()
	Start() error
	Pause() error
	Resume() error
}

// A Cluster is a Kubernetes cluster whose provider is running.
type Cluster struct {
	Name     string
	Client   client.Client
	Provider Provider
}

type cluster struct {
	Cluster
	// outage is full during an outage of its provider. It is no mutex, since a wait
	// for one would stop the clock of testing/synctest.
	outage    chan struct{}
	resumedAt atomic.Int64
}

func (c *cluster) resumedJustBefore(t time.Time) bool {
	return t.Sub(time.Unix(0, c.resumedAt.Load())).Abs() < WriteWindow/2
}

// An outage is a fault of a whole process or server. Changes go on while it lasts.
type outage struct {
	name  string
	begin func(r *Run, c *cluster, length time.Duration)
}

var outages = []outage{
	{"kill -9", func(r *Run, c *cluster, length time.Duration) {
		c.outage <- struct{}{}
		c.Provider.Kill()
		r.endOutage(c, length/4, c.Provider.Start)
	}},
	{"paused process", func(r *Run, c *cluster, length time.Duration) {
		c.outage <- struct{}{}
		r.must(c.Provider.Pause())
		r.endOutage(c, length, func() error {
			c.resumedAt.Store(time.Now().UnixNano())
			return c.Provider.Resume()
		})
	}},
	{"wiped backend", func(r *Run, _ *cluster, _ time.Duration) {
		for _, b := range r.backends {
			b.wipe()
		}
	}},
	{"lost lock server", func(r *Run, _ *cluster, length time.Duration) {
		r.opts.CutOffLocks(true)
		r.outages.Go(func() {
			time.Sleep(length)
			r.opts.CutOffLocks(false)
		})
	}},
	{"rebuilt cluster", func(r *Run, c *cluster, _ time.Duration) {
		c.outage <- struct{}{}
		c.Provider.Kill()
		// Creation times are whole seconds, and no cluster is rebuilt within one.
		time.Sleep(time.Second)
		for _, b := range r.backends {
			for _, o := range b.objects {
				if version, address := o.version, o.address; o.cluster == c {
					if o.lose(); version != 0 {
						o.create(version, address)
					}
				}
			}
		}
		r.endOutage(c, 0, c.Provider.Start)
	}},
}

func (r *Run) endOutage(c *cluster, after time.Duration, end func() error) {
	r.outages.Go(func() {
		time.Sleep(after)
		if err := end(); err != nil {
			r.t.Error(err)
		}
		<-c.outage
	})
}
