package kinds

import (
	"cmp"
	"context"
	"strings"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A NotificationRoute is one branch directly under the root.
var _ = registerRouting(routingKind[*v1alpha1.NotificationRoute]{
	uses: []string{v1alpha1.ContactPointKind, v1alpha1.MuteTimingKind},
	key: func(o *v1alpha1.NotificationRoute, cfg *v1alpha1.ProviderConfigSpec) ownership.Key {
		key := desired.NamespacedKey(o)
		// The matcher contains the cluster's name, so key the route by cluster.
		if strings.Contains(cfg.RouteMatcher, "${cluster}") {
			key.Cluster = cfg.Cluster.Name
		}
		return key
	},
	claim: claimBranch,
})

func claimBranch(
	_ context.Context, o *v1alpha1.NotificationRoute, key ownership.Key, in desired.Input,
) (routing.Claim, error) {
	confinement, err := desired.RouteMatchers(in, o.Namespace)
	if err != nil {
		return routing.Claim{}, err
	}
	r, through, err := desired.ReadRoute(o.ForProvider.Route, in)
	if err == nil && len(r.Matchers) == 0 {
		err = problem.Invalid("route.matchers",
			"is required, or the route would take every alert; give a matcher such as team=payments")
	}
	r.Matchers = append(r.Matchers, confinement...)
	priority := cmp.Or(o.ForProvider.Priority, new(int32(routing.DefaultPriority)))
	return claimOf(routing.WantBranch(key.Name, key.Cluster, r, *priority), through), inSpec(err)
}
