package inmemory

import (
	"context"
	"strings"
	"time"

	"github.com/prometheus/alertmanager/api/v2/models"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/drivers"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A Method is what a Call asks for.
type Method string

// These are the methods of backend.Ruler, backend.Router and lock.Locker. Listing a
// tree is a Read, and a range query is a Query.
const (
	List     Method = "List"
	Read     Method = "Read"
	Write    Method = "Write"
	Loaded   Method = "Loaded"
	Query    Method = "Query"
	Alerts   Method = "Alerts"
	Silences Method = "Silences"
	Lock     Method = "Lock"
	Unlock   Method = "Unlock"
)

// A Call is one request to a backend or a lock, and its answer.
type Call struct {
	Cluster string
	Method  Method
	// Server is zero for Lock and Unlock.
	Server backend.Server

	// Address and Group are a ruler's Write, or its Read and the answer.
	Address rules.Address
	Group   rules.Group
	// Groups is the answer to a ruler's List.
	Groups backend.Listing[rules.Address, rules.Group]

	// Change is a router's Write, and Config the answer to its Read.
	Change routing.Change
	Config routing.Config

	// LockName is set for Lock and Unlock, and Hold is the answer to Lock.
	LockName string
	Hold     lock.Hold
}

// ToRuler reports whether the call goes to a ruler.
func (c *Call) ToRuler() bool { return c.Server.API == "ruler" }

// An Interceptor stands between a cluster and its backends. send carries the call out
// as it then is, and puts the answer in it. An Interceptor may change the call before
// or after that, wait, send it later, or not send it. It must return once ctx is done.
type Interceptor func(ctx context.Context, call *Call, send func(context.Context) error) error

// ErrDown is the error of a server that cannot be reached.
var ErrDown = problem.Errorf(problem.ErrUnavailable, "cannot reach the server (connection refused)")

// Down is the Interceptor of a cluster that reaches no backend and no lock.
func Down(context.Context, *Call, func(context.Context) error) error { return ErrDown }

// Delay waits in an Interceptor. It gives ErrDown if the caller gives up first.
func Delay(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ErrDown
	case <-time.After(d):
		return nil
	}
}

// An opener implements connect.Opener for one process.
type opener struct {
	cluster *Cluster
	// process is done once the process has been stopped.
	process context.Context
}

func (o opener) call(ctx context.Context, c *Call, send func(context.Context) error) error {
	if o.process.Err() != nil {
		return ErrDown
	}
	f := o.cluster.intercept.Load()
	if c.Cluster = o.cluster.Name; f == nil || *f == nil {
		return send(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(o.process, cancel)()
	return (*f)(ctx, c, send)
}

func (o opener) Ruler(s backend.Server) (backend.Ruler, error) {
	return &ruler{o.cluster.fleet.Ruler(s.Identity), o, s}, nil
}

func (o opener) Router(s backend.Server) (backend.Router, error) {
	return &router{o.cluster.fleet.Router(s.Identity), o, s}, nil
}

func (o opener) Locker(l connect.Lock, ttl time.Duration) (lock.Locker, error) {
	if l.Etcd != nil {
		return &locker{o, strings.Join(l.Etcd.Endpoints, ",") + l.Etcd.Prefix, ttl}, nil
	}
	// The fleet has one hub, so Leases differ only by their namespace.
	return &locker{o, l.Lease.Namespace, ttl}, nil
}

type ruler struct {
	*memory.Ruler
	via    opener
	server backend.Server
}

func (r *ruler) Capabilities() backend.Capabilities {
	return drivers.Ruler(r.server.Driver).Capabilities
}

func (r *ruler) List(ctx context.Context) (backend.Listing[rules.Address, rules.Group], error) {
	c := &Call{Method: List, Server: r.server}
	err := r.via.call(ctx, c, func(ctx context.Context) (err error) {
		c.Groups, err = r.Ruler.List(ctx)
		return err
	})
	return c.Groups, err
}

func (r *ruler) Read(ctx context.Context, a rules.Address) (rules.Group, error) {
	c := &Call{Method: Read, Server: r.server, Address: a}
	err := r.via.call(ctx, c, func(ctx context.Context) (err error) {
		c.Group, err = r.Ruler.Read(ctx, c.Address)
		return err
	})
	return c.Group, err
}

func (r *ruler) Write(ctx context.Context, a rules.Address, g rules.Group) error {
	c := &Call{Method: Write, Server: r.server, Address: a, Group: g}
	return r.via.call(ctx, c, func(ctx context.Context) error { return r.Ruler.Write(ctx, c.Address, c.Group) })
}

// ask makes a call whose answer an Interceptor cannot change. Package memory has
// hooks for those.
func ask[T any](
	ctx context.Context, via opener, s backend.Server, m Method, send func(context.Context) (T, error),
) (answer T, err error) {
	err = via.call(ctx, &Call{Method: m, Server: s}, func(ctx context.Context) (err error) {
		answer, err = send(ctx)
		return err
	})
	return answer, err
}

func (r *ruler) Loaded(ctx context.Context) (memory.LoadedRules, error) {
	return ask(ctx, r.via, r.server, Loaded, r.Ruler.Loaded)
}

func (r *ruler) Query(ctx context.Context, expr string, at time.Time) (model.Vector, error) {
	return ask(ctx, r.via, r.server, Query, func(ctx context.Context) (model.Vector, error) {
		return r.Ruler.Query(ctx, expr, at)
	})
}

func (r *ruler) QueryRange(
	ctx context.Context, expr string, from, to time.Time, step time.Duration,
) (model.Matrix, error) {
	return ask(ctx, r.via, r.server, Query, func(ctx context.Context) (model.Matrix, error) {
		return r.Ruler.QueryRange(ctx, expr, from, to, step)
	})
}

type router struct {
	*memory.Router
	via    opener
	server backend.Server
}

func (r *router) List(ctx context.Context) (backend.Listing[routing.Address, routing.Config], error) {
	return backend.ListOne(ctx, r.Read, routing.Address{Dialect: routing.Dialect(r.server.API)})
}

func (r *router) Read(ctx context.Context, a routing.Address) (routing.Config, error) {
	c := &Call{Method: Read, Server: r.server}
	err := r.via.call(ctx, c, func(ctx context.Context) (err error) {
		c.Config, err = r.Router.Read(ctx, a)
		return err
	})
	return c.Config, err
}

func (r *router) Write(ctx context.Context, a routing.Address, change routing.Change) error {
	c := &Call{Method: Write, Server: r.server, Change: change}
	return r.via.call(ctx, c, func(ctx context.Context) error { return r.Router.Write(ctx, a, c.Change) })
}

func (r *router) Alerts(ctx context.Context, label, value string) (models.GettableAlerts, error) {
	return ask(ctx, r.via, r.server, Alerts, func(ctx context.Context) (models.GettableAlerts, error) {
		return r.Router.Alerts(ctx, label, value)
	})
}

func (r *router) Silences(ctx context.Context) (models.GettableSilences, error) {
	return ask(ctx, r.via, r.server, Silences, r.Router.Silences)
}
