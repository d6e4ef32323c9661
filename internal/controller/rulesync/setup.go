// Package rulesync is the managed resource controller that every kind in a
// ruler shares. A kind adds only its own part of the status.
package rulesync

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
	"github.com/provider-slo/provider-slo/internal/controller/reconciler"
	"github.com/provider-slo/provider-slo/internal/desired"
)

// A Kind is what sets one kind apart. D is its own part of status.atProvider.
type Kind[T v1alpha1.RuleResource, D any] struct {
	Object  T
	Details func(T) *D
	// Measure gives the details as they should be, from those now shown. It
	// must not modify its arguments.
	Measure func(loc desired.Location, v rulestore.View, shown D) D
	// Present reports whether an Observe-only object's subject is in the ruler.
	Present func(loc desired.Location, v rulestore.View) bool
	// HasData is set for a kind whose rules record figures. known is false
	// while they cannot be read.
	HasData func(loc desired.Location, v rulestore.View) (has, known bool)
	// Rendered is optional. It sets the conditions that follow from the rules.
	Rendered func(context.Context, reconciler.Pass, T, desired.Location, []desired.Part)
}

// Setup adds the controller for a kind.
func Setup[T v1alpha1.RuleResource, D any](mgr manager.Manager, shared reconciler.Shared, kind Kind[T, D]) error {
	return reconciler.Setup(mgr, shared, reconciler.Kind[T]{
		Object: kind.Object,
		Placed: func(o T) bool { return len(o.Observed().Placements) > 0 },
		Connect: func(ctx context.Context, _ T, pass reconciler.Pass) (managed.TypedExternalClient[T], error) {
			tenant, err := pass.Conn.Ruler(ctx)
			return &external[T, D]{Pass: pass, kind: kind, tenant: tenant}, err
		},
	})
}
