package inmemory

import (
	"context"
	"sync"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/controller"
	"github.com/provider-slo/provider-slo/internal/controller/catalog"
	"github.com/provider-slo/provider-slo/internal/kinds"
)

// A provider is one run of the controllers.
type provider struct {
	cluster *Cluster
	ctx     context.Context
	cancel  context.CancelFunc
	pool    *connect.Pool
	queues  []queue
	running sync.WaitGroup
}

// A queue is of the type that controller-runtime gives a controller.
type queue = priorityqueue.PriorityQueue[reconcile.Request]

// clientOnly is as much of a manager as controller.NewReconciler uses.
type clientOnly struct {
	manager.Manager
	client client.Client
}

func (m clientOnly) GetClient() client.Client { return m.client }

func (clientOnly) GetScheme() *runtime.Scheme { return scheme() }

func startProvider(c *Cluster) *provider {
	p, o := &provider{cluster: c}, c.fleet.opts
	p.ctx, p.cancel = context.WithCancel(context.Background())
	cached := &kubeClient{api: c.api, intercept: &c.interceptKube, cachedReads: true}
	live := &kubeClient{api: c.api, intercept: &c.interceptKube}
	p.pool = connect.NewPool(connect.PoolOptions{
		Client: cached, Cache: cached, Live: live, Opener: opener{c, p.ctx}, Timing: o.Timing, Log: o.Log,
	})
	shared := controller.Shared{
		Options: xpcontroller.Options{
			Logger: logging.NewLogrLogger(o.Log), PollInterval: o.Timing.Poll,
			MetricOptions: &xpcontroller.MetricOptions{MRMetrics: managed.NewNopMetricRecorder()},
		},
		Client: cached, Live: live, Recorder: recorder{c}, Pool: p.pool, Catalog: catalog.New(cached),
	}
	for _, kind := range kinds.All() {
		q := priorityqueue.New("", func(o *priorityqueue.Opts[reconcile.Request]) {
			o.RateLimiter = ratelimiter.NewController()
		})
		p.queues = append(p.queues, q)
		r := controller.NewReconciler(clientOnly{client: cached}, shared, kind)
		r.Queue = q
		for _, t := range r.Triggers() {
			c.api.watch(t.Object, func(before, after client.Object) { p.trigger(t, q, before, after) })
		}
		p.running.Go(func() { p.work(r, q) })
	}
	return p
}

// trigger queues the objects that a change wakes.
func (p *provider) trigger(t controller.Trigger, q queue, before, after client.Object) {
	var changed []client.Object
	switch {
	case before == nil:
		if t.When.Create(event.CreateEvent{Object: after}) {
			changed = []client.Object{after}
		}
	case after == nil:
		if t.When.Delete(event.DeleteEvent{Object: before}) {
			changed = []client.Object{before}
		}
	case t.When.Update(event.UpdateEvent{ObjectOld: before, ObjectNew: after}):
		changed = []client.Object{before, after}
	}
	woken := map[reconcile.Request]bool{}
	for _, o := range changed {
		for _, req := range t.Wakes(p.ctx, o) {
			if !woken[req] {
				woken[req] = true
				q.Add(req)
			}
		}
	}
}

// work reconciles the objects in a queue until it is shut down.
func (p *provider) work(r reconcile.Reconciler, q queue) {
	workers := make(chan struct{}, p.cluster.fleet.opts.Workers)
	for {
		workers <- struct{}{}
		req, shutDown := q.Get()
		if shutDown || p.ctx.Err() != nil {
			return
		}
		p.running.Go(func() {
			p.reconcile(r, q, req)
			q.Done(req)
			<-workers
		})
	}
}

// reconcile treats a result as controller-runtime does.
func (p *provider) reconcile(r reconcile.Reconciler, q queue, req reconcile.Request) {
	p.cluster.reconciles.Add(1)
	switch result, err := r.Reconcile(p.ctx, req); {
	case p.cluster.fleet.opts.NoRetries:
	case err == nil && result.RequeueAfter > 0:
		q.Forget(req)
		q.AddAfter(req, result.RequeueAfter)
	case err != nil || !result.IsZero():
		q.AddRateLimited(req)
	default:
		q.Forget(req)
	}
}

func (p *provider) stop() {
	p.cancel()
	p.cluster.api.endWatches()
	for _, q := range p.queues {
		q.ShutDown()
	}
	p.running.Wait()
	p.pool.Close()
}
