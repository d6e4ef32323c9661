package kinds

import (
	"context"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A NotificationPolicy is the root of the tree. All policies compete for one key.
var _ = registerRouting(routingKind[*v1alpha1.NotificationPolicy]{
	uses:  []string{v1alpha1.ContactPointKind, v1alpha1.MuteTimingKind},
	key:   func(*v1alpha1.NotificationPolicy, *v1alpha1.ProviderConfigSpec) ownership.Key { return routing.RootKey },
	claim: claimRoot,
})

func claimRoot(
	_ context.Context, o *v1alpha1.NotificationPolicy, _ ownership.Key, in desired.Input,
) (routing.Claim, error) {
	r, through, err := desired.ReadRoute(o.ForProvider.Route, in)
	switch {
	case err != nil:
	case r.Receiver == "":
		err = problem.Invalid("route.receiver", "is required at the root; give receiver or receiverRef")
	case r.Continue || len(r.Matchers)+len(r.MuteTimings)+len(r.ActiveTimings) > 0:
		err = problem.Invalid("route",
			"is the root, which cannot have matchers, timings or continue; move them to a route under routes")
	}
	return claimOf(routing.WantRoot(r), through), inSpec(err)
}
