// Package controller wires up the provider's controllers.
package controller

import (
	"cmp"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/gate"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/customresourcesgate"
	protection "github.com/crossplane/crossplane/apis/v2/protection/v1beta1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/controller/catalog"
	"github.com/provider-slo/provider-slo/internal/controller/config"
	"github.com/provider-slo/provider-slo/internal/controller/connect"
	"github.com/provider-slo/provider-slo/internal/controller/reconciler"
	"github.com/provider-slo/provider-slo/internal/controller/rulegroup"
	"github.com/provider-slo/provider-slo/internal/controller/rulenamespace"
	"github.com/provider-slo/provider-slo/internal/controller/rulesync"
	"github.com/provider-slo/provider-slo/internal/controller/servicelevelobjective"
	"github.com/provider-slo/provider-slo/internal/controller/treesync"
)

// NewScheme returns a scheme with every kind that the provider touches.
func NewScheme() (*runtime.Scheme, error) {
	s := runtime.NewScheme()
	if err := cmp.Or(clientgoscheme.AddToScheme(s), extv1.AddToScheme(s), v1alpha1.AddToScheme(s), protection.AddToScheme(s)); err != nil {
		return nil, fmt.Errorf("cannot build the scheme: %w", err)
	}
	return s, nil
}

// CacheOptions keep the cache small, and free of secrets: kubectl apply copies
// a Secret's data into an annotation.
func CacheOptions() cache.Options {
	strip := cache.TransformStripManagedFields()
	return cache.Options{DefaultTransform: func(in any) (any, error) {
		if secret, ok := in.(*metav1.PartialObjectMetadata); ok {
			secret.Annotations = nil
		}
		in, err := customresourcesgate.TransformStripCRDSchema(in)
		if err != nil {
			return nil, err
		}
		return strip(in)
	}}
}

// Share sets up what the controllers of all kinds rest on.
func Share(mgr manager.Manager, o controller.Options, timing turn.Timing) (reconciler.Shared, error) {
	o.Gate = new(gate.Gate[schema.GroupVersionKind])
	//nolint:staticcheck // Crossplane lets a provider write core Events only, not events.k8s.io.
	recorder := event.NewAPIRecorder(mgr.GetEventRecorderFor("provider-slo"))
	shared := reconciler.Shared{Options: o, Recorder: recorder, Pool: connect.NewPool(mgr, timing), Catalog: catalog.New(mgr.GetCache())}
	return shared, cmp.Or(customresourcesgate.Setup(mgr, o), shared.Once(mgr, func() error { return config.Setup(mgr, o, recorder) }))
}

// Setup adds every controller to the manager.
func Setup(mgr manager.Manager, o controller.Options, timing turn.Timing) error {
	shared, err := Share(mgr, o, timing)
	if err != nil {
		return err
	}
	return cmp.Or(
		rulesync.Setup(mgr, shared, servicelevelobjective.Kind()),
		rulesync.Setup(mgr, shared, rulegroup.Kind()),
		rulesync.Setup(mgr, shared, rulenamespace.Kind()),
		treesync.Setup(mgr, shared),
	)
}
