package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	toolswatch "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// A fleet is many SLOs or routes in one namespace, with a config and a tenant of that name.
type fleet struct {
	*testbed.Cluster
	name  string
	size  int
	proxy *testbed.Proxy
	// group is empty if each SLO has its own.
	group string
}

func (b *bench) newFleet(
	ctx context.Context, c *testbed.Cluster, name string, size int, edits ...func(*v1alpha1.ProviderConfigSpec),
) (*fleet, error) {
	proxy, err := testbed.NewProxy(b.RulerURL, nil)
	if err != nil {
		return nil, err
	}
	config := &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: name}}
	config.Cluster.Name = c.Name
	config.Ruler = v1alpha1.RulerConfig{
		URL: proxy.URL, Flavor: v1alpha1.FlavorCortex, Tenant: name, Limits: v1alpha1.RulerLimits{Groups: new(0)},
	}
	for _, edit := range edits {
		edit(config.Settings())
	}
	return &fleet{Cluster: c, name: name, size: size, proxy: proxy},
		errors.Join(c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: config.ObjectMeta}),
			c.Client.Create(ctx, config))
}

func (f *fleet) slo(i int) *v1alpha1.ServiceLevelObjective {
	name := fmt.Sprint("service-", i)
	o := &v1alpha1.ServiceLevelObjective{ObjectMeta: metav1.ObjectMeta{Namespace: f.name, Name: name}}
	o.ProviderConfigReference = &xpv2.ProviderConfigReference{Kind: v1alpha1.ClusterProviderConfigKind, Name: f.name}
	o.ForProvider = v1alpha1.SLOParameters{Target: new(99.9), Group: f.group,
		Indicator: &v1alpha1.Indicator{Ratio: &v1alpha1.RatioIndicator{
			Errors: fmt.Sprintf(`http_requests_total{job=%q,code=~"5.."}`, name),
			Total:  fmt.Sprintf(`http_requests_total{job=%q}`, name),
		}}}
	return o
}

func (f *fleet) create(ctx context.Context) error {
	return f.each(ctx, func(ctx context.Context, i int) error { return f.Client.Create(ctx, f.slo(i)) })
}

// each does something for every object of the fleet, eight at a time.
func (f *fleet) each(ctx context.Context, do func(ctx context.Context, i int) error) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(8)
	for i := range f.size {
		g.Go(func() error { return do(ctx, i) })
	}
	return g.Wait()
}

// untilReady times an action, and then all SLOs' turning Ready.
func (f *fleet) untilReady(ctx context.Context, action func(context.Context) error) (time.Duration, error) {
	took, _, err := f.until(ctx, &v1alpha1.ServiceLevelObjectiveList{}, isReady, action)
	return took, err
}

func isReady(_ watch.EventType, o desired.Object) bool {
	ready := o.GetCondition(xpv2.TypeReady)
	return ready.Status == corev1.ConditionTrue && ready.ObservedGeneration == o.GetGeneration()
}

// until times an action, and then the wait until done has held for every object of a
// kind. It also gives the time at which that was first so for each.
func (f *fleet) until(
	ctx context.Context, list client.ObjectList, done func(watch.EventType, desired.Object) bool,
	action func(context.Context) error,
) (time.Duration, map[string]time.Time, error) {
	c, err := client.NewWithWatch(f.Config, client.Options{Scheme: f.Client.Scheme()})
	if err != nil {
		return 0, nil, err
	}
	if err := c.List(ctx, list, client.InNamespace(f.name), client.Limit(1)); err != nil {
		return 0, nil, err
	}
	changes, err := toolswatch.NewRetryWatcherWithContext(ctx, list.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			return c.Watch(ctx, list, &client.ListOptions{Namespace: f.name, Raw: &o})
		},
	})
	if err != nil {
		return 0, nil, err
	}
	defer changes.Stop()

	start, doneAt := time.Now(), map[string]time.Time{}
	var took time.Duration
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return action(ctx) })
	g.Go(func() error {
		defer context.AfterFunc(ctx, changes.Stop)()
		for change := range changes.ResultChan() {
			if o, ok := change.Object.(desired.Object); ok && done(change.Type, o) && doneAt[o.GetName()].IsZero() {
				doneAt[o.GetName()] = time.Now()
			}
			if took = time.Since(start); len(doneAt) == f.size {
				return nil
			}
		}
		return fmt.Errorf("only %d of %d objects got there", len(doneAt), f.size)
	})
	err = g.Wait()
	return took, doneAt, err
}

// polls waits until the provider has made the last read of n more polls.
func (f *fleet) polls(ctx context.Context, n int) error {
	want := f.proxy.Reads(queryPath) + n
	return testbed.Eventually(ctx, func() error {
		if f.proxy.Reads(queryPath) < want {
			return errors.New("the tenant is not being polled")
		}
		return nil
	})
}

const (
	listPath  = "/api/v1/rules"
	queryPath = "/prometheus/api/v1/query"
)
