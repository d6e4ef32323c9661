package demo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/alertmanager"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/slo"
)

const policy = `apiVersion: slo.m.crossplane.io/v1alpha1
kind: ContactPoint
metadata: {name: %s}
spec: {forProvider: {integrations: [{type: webhook, settings: {url: "%s/%[1]s"}}]}}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationPolicy
metadata: {name: %[1]s}
spec: {forProvider: {route: {receiver: %[1]s, groupBy: [alertname, slo, severity]}}}
`

// watchFor is how long the demo checks that the root's receiver stays the same. It covers several
// polls of each cluster.
const watchFor = 8 * time.Second

func (r *runner) shellAll(ctx context.Context, lines ...string) error {
	for _, line := range lines {
		if err := r.shell(ctx, "", line); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) applyPolicy(ctx context.Context, cluster, name string) error {
	return r.shell(ctx, fmt.Sprintf(policy, name, r.hooks.URL), "kubectl --context "+cluster+" apply -f -")
}

func (r *runner) installRoutes(ctx context.Context) error {
	if err := r.applyPolicy(ctx, "eu", "platform"); err != nil {
		return err
	}
	const install = "helm --kube-context %s install %s examples/team-chart -n %s --create-namespace --set team=%[2]s," +
		"webhook=%[4]s/%[2]s"
	return r.shellAll(ctx,
		fmt.Sprintf(install, "eu", "search", "search", r.hooks.URL),
		fmt.Sprintf(install, "us", "payments", "shop", r.hooks.URL),
		"kubectl --context eu -n search wait notificationroute/search --for=condition=Ready --timeout=2m",
		"kubectl --context us -n shop wait notificationroute/payments --for=condition=Ready --timeout=2m")
}

// showCondition prints the message of an object's condition.
func (r *runner) showCondition(ctx context.Context, object, condition string) error {
	return r.shell(ctx, "", fmt.Sprintf(
		`kubectl --context us %s -o 'jsonpath={.status.conditions[?(@.type=="%s")].message}{"\n"}'`, object, condition))
}

func (r *runner) checkDelivery(ctx context.Context) error {
	if err := r.shellAll(ctx,
		"helm --kube-context us install checkout examples/chart -n shop",
		"kubectl --context us -n shop wait slo/checkout --for=condition=Routed --timeout=2m"); err != nil {
		return err
	}
	if err := r.showCondition(ctx, "-n shop get slo/checkout", "Routed"); err != nil {
		return err
	}
	page := map[string]string{"alertname": slo.BurnAlert, "severity": "critical", "cluster": "us"}
	return eventually(ctx, func() error {
		if paged, all := r.hooks.Paths(page), r.hooks.Paths(nil); !slices.Equal(paged, []string{"/payments"}) ||
			len(all) > 1 {
			return fmt.Errorf(
				"want the page at /payments and nothing elsewhere; the page is at %v, and alerts are at %v", paged, all)
		}
		r.printf("   webhooks: /payments has the page; /search and /platform have nothing\n")
		return nil
	})
}

// watchRoot reads the tree until done returns true, and lists the root's receiver at each read.
func (r *runner) watchRoot(ctx context.Context, done func(routing.Route) bool) ([]string, error) {
	client, err := alertmanager.Driver.Open(backend.Server{
		Identity: backend.Identity{URL: r.stack.RulerURL, Tenant: r.tenant.Name},
	})
	if err != nil {
		return nil, err
	}
	defer client.Close()
	var seen []string
	err = eventually(ctx, func() error {
		c, err := client.Read(ctx, routing.Address{})
		if err != nil {
			return err
		}
		root := routing.Route{Receiver: "no root"}
		if c.Root != nil {
			root = *c.Root
		}
		if seen = append(seen, root.Receiver); !done(root) {
			return fmt.Errorf("the root's receiver is %s", root.Receiver)
		}
		return nil
	})
	return seen, err
}

func (r *runner) addSecondRoot(ctx context.Context) error {
	if err := r.applyPolicy(ctx, "us", "night-shift"); err != nil {
		return err
	}
	start := time.Now()
	seen, err := r.watchRoot(ctx, func(routing.Route) bool { return time.Since(start) > watchFor })
	if err != nil {
		return err
	}
	if had := slices.Compact(slices.Clone(seen)); !slices.Equal(had, []string{"platform"}) {
		return fmt.Errorf("the root's receiver was %v", had)
	}
	r.printf("   Alertmanager: the root's receiver was platform in all %d reads over %s\n", len(seen), watchFor)
	if err := r.shellAll(ctx,
		`kubectl --context us wait notificationpolicy/night-shift `+
			`--for='jsonpath={.status.conditions[?(@.type=="Ready")].reason}=Waiting' --timeout=2m`,
		"kubectl --context eu get notificationpolicy"); err != nil {
		return err
	}
	return r.showCondition(ctx, "get notificationpolicy/night-shift", "Ready")
}

func (r *runner) deleteFirstRoot(ctx context.Context) error {
	if err := r.shell(ctx, "", "kubectl --context eu delete notificationpolicy/platform --wait=false"); err != nil {
		return err
	}
	var last routing.Route
	seen, err := r.watchRoot(ctx, func(root routing.Route) bool {
		last = root.Unmarked()
		return root.Receiver != "platform"
	})
	if err != nil {
		return err
	}
	if last.Receiver != "night-shift" || len(last.Routes) != 2 {
		return fmt.Errorf("the root's receiver was %v, and it has %d routes", slices.Compact(seen), len(last.Routes))
	}
	r.printf("   Alertmanager: the root went straight to night-shift, and still has the routes to %s and %s\n",
		last.Routes[0].Receiver, last.Routes[1].Receiver)
	return r.shell(ctx, "",
		"kubectl --context us wait notificationpolicy/night-shift --for=condition=Ready --timeout=2m")
}
