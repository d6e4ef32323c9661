package figures

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"
	kerrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// A Reader reads the backends of some provider configs. It is safe for concurrent use,
// and keeps what it has read for a few seconds, or for a minute if that is costly.
type Reader struct {
	backends []*Backend
	trees    []*tree
	objects  *recent[[]desired.Object]
}

// A Backend is one tenant of a ruler.
type Backend struct {
	Name string
	// Configs are those that name it.
	Configs []connect.Config

	querier backend.Querier
	can     backend.Capabilities
	// label tells its clusters apart.
	label string
	// tree is the one that it notifies. If that is nil, whyNoTree says why.
	tree      *tree
	whyNoTree string

	current *recent[current]
	stored  *recent[stored]
	past    pastBudgets
}

// current is what a backend's series say now.
type current struct {
	readings, alerts model.Vector
	// unmeasured has the result of unmeasuredQuery.
	unmeasured model.Vector
}

// Open makes no request to a backend. ctx bounds all later ones. A user who may not list
// the objects of every namespace gets those of the given one.
func Open(ctx context.Context, c *connect.Cluster, configs []connect.Config, namespace string) *Reader {
	r := &Reader{objects: slowly(func() ([]desired.Object, error) {
		objects, err := c.Objects(ctx, "")
		if kerrors.IsForbidden(err) {
			objects, err = c.Objects(ctx, namespace)
		}
		if kerrors.IsForbidden(err) {
			return nil, nil
		}
		return objects, err
	})}
	trees, backends := map[backend.Identity]*tree{}, map[backend.Identity]*Backend{}
	for _, cfg := range configs {
		for _, kind := range cfg.Backends() {
			if id := cfg.Identity(kind); trees[id] == nil {
				trees[id] = openTree(ctx, c, cfg, kind)
				r.trees = append(r.trees, trees[id])
			}
		}
		id := cfg.Identity("")
		if id.URL == "" {
			continue
		}
		if backends[id] == nil {
			backends[id] = openBackend(ctx, c, cfg)
			r.backends = append(r.backends, backends[id])
		}
		b := backends[id]
		if b.Configs = append(b.Configs, cfg); b.tree == nil {
			var kind v1alpha1.Backend
			if kind, b.whyNoTree = desired.Notified(cfg.Spec); b.whyNoTree == "" {
				b.tree = trees[cfg.Identity(kind)]
			}
		}
	}
	return r
}

func quickly[T any](read func() (T, error)) *recent[T] {
	return &recent[T]{read: read, fresh: 5 * time.Second, usable: time.Minute}
}

func slowly[T any](read func() (T, error)) *recent[T] {
	return &recent[T]{read: read, fresh: time.Minute, usable: 10 * time.Minute, slow: true}
}

func openBackend(ctx context.Context, c *connect.Cluster, cfg connect.Config) *Backend {
	b := &Backend{
		Name: cfg.Identity("").String(), label: desired.Fleet(cfg.Spec).Label, can: desired.RulerCapabilities(cfg.Spec),
	}
	tenant, err := c.Rules(ctx, cfg)
	if err != nil {
		b.current = quickly(func() (current, error) { return current{}, err })
		b.stored = quickly(func() (stored, error) { return nil, err })
		return b
	}
	b.querier = tenant.Backend
	b.current = quickly(func() (current, error) { return readCurrent(ctx, tenant.Backend, b.label) })
	b.stored = slowly(func() (stored, error) { return readStored(ctx, tenant.Backend) })
	return b
}

// firingAlerts selects the alerts of SLOs that fire, with further matchers.
func firingAlerts(matchers string) string {
	return fmt.Sprintf(`ALERTS{alertstate="firing",%s!="true",%s}`, why.DrillLabel, matchers)
}

// unmeasuredQuery lists the copies that have a budget, and lack the rates that it comes from. If the
// rule of a rate fails, the budget is still recorded, and no longer follows the service.
func unmeasuredQuery(clusterLabel string) string {
	rate := func(series string) string { return "last_over_time(" + series + `{slo!=""}[5m])` }
	return fmt.Sprintf(`group by %[1]s (%[2]s{slo!=""}) unless on %[1]s (%[3]s and on %[1]s (%[4]s or %[3]s == 0))`,
		"("+rules.SLOLabel+", "+slo.LabelName(clusterLabel)+")", slo.BudgetSeries, rate(slo.EventsSeries),
		rate(slo.ErrorsSeries))
}

// readCurrent makes three queries, however many SLOs there are.
func readCurrent(ctx context.Context, q backend.Querier, clusterLabel string) (c current, err error) {
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() (err error) {
		c.unmeasured, err = q.Query(ctx, unmeasuredQuery(clusterLabel), time.Time{})
		return err
	})
	g.Go(func() (err error) { c.readings, err = q.Query(ctx, slo.ReadingsQuery(), time.Time{}); return err })
	g.Go(func() (err error) { c.alerts, err = q.Query(ctx, firingAlerts(`slo!=""`), time.Time{}); return err })
	err = g.Wait()
	return c, err
}

// Options say how much to read.
type Options struct {
	// Rules also reads the stored rules and the routing. That gives each SLO's window and
	// where its page goes, and finds other clusters' SLOs whose rules do not run. It
	// takes a few seconds for 1,000 SLOs.
	Rules bool
}

// Fleet reads all backends at once. When ctx ends, it gives what has come until then.
func (r *Reader) Fleet(ctx context.Context, o Options) Fleet {
	facts := make([]facts, len(r.backends))
	var objects []desired.Object
	var objectsErr error
	var wg sync.WaitGroup
	wg.Go(func() { objects, _, objectsErr = r.objects.get(ctx) })
	for i, b := range r.backends {
		f := &facts[i]
		wg.Go(func() { f.current, f.at, f.currentErr = b.current.get(ctx) })
		// Without the series ALERTS, only the ruler knows what fires.
		if o.Rules || b.can.NoAlertsSeries {
			wg.Go(func() { f.stored, _, f.storedErr = b.stored.get(ctx) })
		}
		if f.withRules = o.Rules; o.Rules && b.tree != nil {
			wg.Go(func() { f.tree, _, f.treeErr = b.tree.get(ctx) })
		}
	}
	wg.Wait()

	fleet := Fleet{At: time.Now(), SLOs: []SLO{}}
	fleet.Failures = failed(fleet.Failures, ThisCluster, objectsErr)
	for i, b := range r.backends {
		f := facts[i]
		fleet.SLOs = append(fleet.SLOs, b.assemble(f, objects)...)
		fleet.Failures = failed(fleet.Failures, b.Name, f.currentErr, f.storedErr)
		if b.tree != nil {
			known := len(fleet.Failures)
			if fleet.Failures = failed(fleet.Failures, b.tree.name, f.treeErr); len(fleet.Failures) > known {
				fleet.Failures[known].Routing = true
			}
		}
		if f.currentErr == nil && f.at.Before(fleet.At) {
			fleet.At = f.at
		}
	}
	fleet.At = fleet.At.UTC().Truncate(time.Second)
	slices.SortFunc(fleet.SLOs, worstFirst)
	return fleet
}

// failed adds a backend's first error to the list, unless the backend is there already.
func failed(list []Failure, backend string, errs ...error) []Failure {
	for _, err := range errs {
		if err != nil && !slices.ContainsFunc(list, func(f Failure) bool { return f.Backend == backend }) {
			list = append(list, Failure{Backend: backend, Message: err.Error(), Pending: errors.Is(err, errPending)})
		}
	}
	return list
}

// Trees reads every routing backend.
func (r *Reader) Trees(ctx context.Context) (trees []Tree, failures []Failure) {
	for _, t := range r.trees {
		t.renew()
	}
	for _, t := range r.trees {
		read, _, err := t.get(ctx)
		if failures = failed(failures, t.name, err); err == nil {
			trees = append(trees, read)
		}
	}
	return trees, failures
}

// Objects lists this cluster's managed resources.
func (r *Reader) Objects(ctx context.Context) ([]desired.Object, error) {
	objects, _, err := r.objects.get(ctx)
	return objects, err
}
