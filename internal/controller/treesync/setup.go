// Package treesync is the managed resource controller of the kinds that live in
// a routing backend. They differ only in what package desired makes of them.
package treesync

import (
	"cmp"
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/controller/reconciler"
	"github.com/provider-slo/provider-slo/internal/desired"
)

// Setup adds a controller for each kind.
func Setup(mgr manager.Manager, shared reconciler.Shared) error {
	return cmp.Or(
		setup(mgr, shared, &v1alpha1.NotificationPolicy{}),
		setup(mgr, shared, &v1alpha1.NotificationRoute{}),
		setup(mgr, shared, &v1alpha1.ContactPoint{}),
		setup(mgr, shared, &v1alpha1.MuteTiming{}),
	)
}

func setup[T v1alpha1.RoutingResource](mgr manager.Manager, shared reconciler.Shared, object T) error {
	return reconciler.Setup(mgr, shared, reconciler.Kind[T]{
		Object: object,
		Placed: func(o T) bool { return o.Observed().Placement != nil },
		Connect: func(ctx context.Context, o T, pass reconciler.Pass) (managed.TypedExternalClient[T], error) {
			backend, err := desired.Backend(o, pass.Conn.Config)
			if err != nil {
				return nil, err
			}
			store, err := pass.Conn.Tree(ctx, backend)
			return &external[T]{Pass: pass, backend: backend, store: store}, err
		},
	})
}
