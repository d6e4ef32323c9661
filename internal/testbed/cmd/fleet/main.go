// Command fleet measures kubectl slo list, ui, report and backtest on the local stack. It is
// behind make bench-fleet.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/testbed"
	"github.com/provider-slo/provider-slo/internal/testbed/shop"
)

const day = 24 * time.Hour

// tenants are those whose rules Cortex does not evaluate. Their series are pushed instead.
var tenants = []string{"recorded", "raw", "hundred", "thousand"}

func main() {
	parts := flag.String("parts", strings.Join(tenants, ","), "what to measure")
	flag.Parse()
	log.SetLogger(logr.Discard())
	if err := run(strings.Split(*parts, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(parts []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	root, err := testbed.Root()
	if err != nil {
		return err
	}
	s, err := testbed.Start(ctx, testbed.Options{
		Dir: filepath.Join(root, ".work", "fleet"), ProviderArgs: []string{"--poll=1h"}, Unlimited: tenants,
		CortexArgs: []string{"-ruler.poll-interval=1h", "-ruler.disabled-tenants=" + strings.Join(tenants, ",")},
	})
	if err != nil {
		return err
	}
	defer s.Stop()
	steps := map[string]func(*fleet, context.Context) error{
		"recorded": (*fleet).recorded, "raw": (*fleet).raw, "hundred": (*fleet).hundred, "thousand": (*fleet).thousand,
	}
	for _, name := range parts {
		if steps[name] == nil {
			return fmt.Errorf("cannot measure %q; see -help", name)
		}
		f, err := newFleet(ctx, s, name)
		if err == nil {
			err = steps[name](f, ctx)
		}
		if err != nil {
			return fmt.Errorf("cannot measure %s: %w", name, err)
		}
	}
	return nil
}

// A fleet is many SLOs in the cluster eu, with a namespace, a config and a tenant of one name.
type fleet struct {
	*testbed.Stack
	name   string
	tenant *testbed.Tenant
	proxy  *testbed.Proxy
	size   int
}

func newFleet(ctx context.Context, s *testbed.Stack, name string) (f *fleet, err error) {
	f = &fleet{Stack: s, name: name}
	if f.tenant, err = s.Tenant(name); err != nil {
		return nil, err
	}
	if f.proxy, err = testbed.NewProxy(s.RulerURL, nil); err != nil {
		return nil, err
	}
	config := &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: name}}
	config.Cluster.Name = s.EU.Name
	config.Ruler = v1alpha1.RulerConfig{
		URL: f.proxy.URL, Flavor: v1alpha1.FlavorCortex, Tenant: name, Limits: v1alpha1.RulerLimits{Groups: new(0)},
	}
	if err := s.EU.Client.Create(ctx, &corev1.Namespace{ObjectMeta: config.ObjectMeta}); err != nil {
		return nil, err
	}
	return f, s.EU.Client.Create(ctx, config)
}

func service(i int) shop.Service {
	return shop.Service{
		Name: fmt.Sprint("service-", i), Cluster: "eu", Target: 99.9, Rate: 100, Burn: 0.3,
		Incidents: []shop.Incident{{Ago: time.Duration(1+i%28) * day, Length: 20 * time.Minute, Failing: 0.4}},
	}
}

// create makes so many SLOs, and waits until the provider has stored them.
func (f *fleet) create(ctx context.Context, size int) error {
	err := each(ctx, size, func(ctx context.Context, s shop.Service) error {
		o := &v1alpha1.ServiceLevelObjective{ObjectMeta: metav1.ObjectMeta{Namespace: f.name, Name: s.Name}}
		o.ProviderConfigReference = &xpv2.ProviderConfigReference{
			Kind: v1alpha1.ClusterProviderConfigKind, Name: f.name,
		}
		o.ForProvider = v1alpha1.SLOParameters{Target: &s.Target, Indicator: &v1alpha1.Indicator{
			Ratio: &v1alpha1.RatioIndicator{
				Errors: fmt.Sprintf(`http_requests_total{job=%q,code=~"5.."}`, s.Name),
				Total:  fmt.Sprintf(`http_requests_total{job=%q}`, s.Name),
			},
		}}
		return f.EU.Client.Create(ctx, o)
	})
	if f.size = size; err != nil {
		return err
	}
	return testbed.Eventually(ctx, func() error {
		stored := slices.DeleteFunc(f.proxy.Writes(), func(w testbed.Write) bool { return !w.Accepted() })
		if n := len(stored); n < size {
			return fmt.Errorf("%d of %d SLOs are stored", n, size)
		}
		// The provider writes their status after that.
		time.Sleep(10 * time.Second)
		return nil
	})
}

func each(ctx context.Context, size int, do func(context.Context, shop.Service) error) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(4)
	for i := range size {
		g.Go(func() error { return do(ctx, service(i)) })
	}
	return g.Wait()
}
