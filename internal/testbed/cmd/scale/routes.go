package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"golang.org/x/sync/errgroup"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// routesPerCluster is half of the routes that two clusters put in one tree.
const routesPerCluster = 100

var phaseNames = []string{"Creating", "Editing", "Deleting"}

// routes measures two clusters that write to one Alertmanager without a lock.
func (b *bench) routes(ctx context.Context) error {
	floor, err := b.routeBaseline(ctx)
	if err != nil {
		return err
	}
	fleets, err := b.routeFleets(ctx, "routes")
	if err != nil {
		return err
	}
	if err := errors.Join(b.EU.StartProvider(ctx), b.US.StartProvider(ctx)); err != nil {
		return err
	}
	took, readyAt, err := routePhases(ctx, fleets)
	if err != nil {
		return err
	}
	for i, name := range phaseNames {
		fmt.Printf("%s 200 routes from two clusters takes %.1f s: "+
			"%.2f times the %.1f s of a client that does nothing\n",
			name, took[i].Seconds(), took[i].Seconds()/floor[i].Seconds(), floor[i].Seconds())
	}
	writes := slices.Concat(fleets[0].proxy.Writes(), fleets[1].proxy.Writes())
	fmt.Printf("That took %d writes, and %d routes were missing from one after they had turned Ready\n",
		len(writes), missingWhileReady(writes, readyAt))
	return nil
}

func (b *bench) routeBaseline(ctx context.Context) ([]time.Duration, error) {
	fleets, err := b.routeFleets(ctx, "routes-baseline")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	running, ctx := errgroup.WithContext(ctx)
	for _, f := range fleets {
		running.Go(func() error { return f.runBaseline(ctx, nothing(true)) })
	}
	took, _, err := routePhases(ctx, fleets)
	stop()
	return took, errors.Join(err, running.Wait())
}

// routeFleets stops both providers, and gives each cluster a config for one tenant.
func (b *bench) routeFleets(ctx context.Context, name string) (fleets []*fleet, _ error) {
	for _, c := range []*testbed.Cluster{b.EU, b.US} {
		c.Provider.Kill()
		f, err := b.newFleet(ctx, c, name, routesPerCluster, func(spec *v1alpha1.ProviderConfigSpec) {
			spec.Alertmanager = &v1alpha1.AlertmanagerConfig{URL: spec.Ruler.URL, Tenant: name}
		})
		if err != nil {
			return nil, err
		}
		fleets = append(fleets, f)
	}
	return fleets, nil
}

// installRoot also shows that the cluster's controllers are running.
func (f *fleet) installRoot(ctx context.Context) error {
	point, policy := &v1alpha1.ContactPoint{}, &v1alpha1.NotificationPolicy{}
	point.ForProvider.Integrations = []v1alpha1.Integration{{
		Type: "webhook", Settings: &extv1.JSON{Raw: []byte(`{"url": "http://127.0.0.1:9"}`)},
	}}
	policy.ForProvider.Route = &v1alpha1.Route{}
	policy.ForProvider.Route.Receiver = "all"
	objects := []desired.Object{point, policy}
	for _, o := range objects {
		if err := f.Client.Create(ctx, f.named(o, "all")); err != nil {
			return err
		}
	}
	return testbed.Eventually(ctx, func() error {
		for _, o := range objects {
			if err := f.Client.Get(ctx, client.ObjectKeyFromObject(o), o); err != nil || !isReady(watch.Modified, o) {
				return errors.Join(err, fmt.Errorf("%s is not Ready", desired.ID(o)))
			}
		}
		return nil
	})
}

func (f *fleet) named(o desired.Object, name string) desired.Object {
	o.SetNamespace(f.name)
	o.SetName(name)
	o.SetProviderConfigReference(&xpv2.ProviderConfigReference{Kind: v1alpha1.ClusterProviderConfigKind, Name: f.name})
	return o
}

func (f *fleet) route(i int) desired.Object {
	name := fmt.Sprintf("%s-%03d", f.Name, i)
	o := &v1alpha1.NotificationRoute{}
	o.ForProvider.Route = &v1alpha1.Route{}
	o.ForProvider.Route.Matchers = []v1alpha1.Matcher{v1alpha1.Matcher("team=" + name)}
	return f.named(o, name)
}

// A lifetime is when a route turned Ready, and when the deletions began.
type lifetime struct{ from, until time.Time }

// routePhases creates, edits and deletes the routes in both clusters at once, and times each phase.
func routePhases(ctx context.Context, fleets []*fleet) (took []time.Duration, ready map[string]lifetime, _ error) {
	for _, f := range fleets {
		if err := f.installRoot(ctx); err != nil {
			return nil, nil, err
		}
	}
	edit := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"forProvider": {"route": {"groupWait": "1m"}}}}`))
	phases := []struct {
		do   func(context.Context, *fleet, desired.Object) error
		done func(watch.EventType, desired.Object) bool
	}{
		{func(ctx context.Context, f *fleet, o desired.Object) error { return f.Client.Create(ctx, o) }, isReady},
		{
			func(ctx context.Context, f *fleet, o desired.Object) error { return f.Client.Patch(ctx, o, edit) },
			func(t watch.EventType, o desired.Object) bool { return o.GetGeneration() > 1 && isReady(t, o) },
		},
		{
			func(ctx context.Context, f *fleet, o desired.Object) error { return f.Client.Delete(ctx, o) },
			func(t watch.EventType, _ desired.Object) bool { return t == watch.Deleted },
		},
	}
	ready = map[string]lifetime{}
	for n, phase := range phases {
		for name, l := range ready {
			ready[name] = lifetime{l.from, time.Now()}
		}
		start, doneAt := time.Now(), make([]map[string]time.Time, len(fleets))
		g, ctx := errgroup.WithContext(ctx)
		for i, f := range fleets {
			g.Go(func() (err error) {
				_, doneAt[i], err = f.until(ctx, &v1alpha1.NotificationRouteList{}, phase.done,
					func(ctx context.Context) error {
						return f.each(ctx, func(ctx context.Context, i int) error {
							return phase.do(ctx, f, f.route(i))
						})
					})
				return err
			})
		}
		if err := g.Wait(); err != nil {
			return nil, nil, err
		}
		if took = append(took, time.Since(start)); n == 0 {
			maps.Copy(doneAt[0], doneAt[1])
			for name, at := range doneAt[0] {
				ready[name] = lifetime{from: at}
			}
		}
	}
	return took, ready, nil
}

// missingWhileReady counts the routes that a write lacked while they were Ready.
func missingWhileReady(writes []testbed.Write, ready map[string]lifetime) (n int) {
	for name, l := range ready {
		if slices.ContainsFunc(writes, func(w testbed.Write) bool {
			return w.Accepted() && w.Ended.After(l.from) && w.Began.Before(l.until) &&
				!bytes.Contains(w.Body, []byte(name))
		}) {
			n++
		}
	}
	return n
}
