package catalog

import (
	"context"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/kinds"
)

// active reports whether Crossplane has activated a kind, and indexes it if so.
// It asks the CRD, not whether the kind's controller has started: an SLO that
// missed its RuleGroup for a moment would move its rules.
func (c *Catalog) active(ctx context.Context, kind string) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.indexed[kind] {
		return true, nil
	}
	resource, _ := meta.UnsafeGuessKindToResource(v1alpha1.GroupVersion.WithKind(kind))
	var crd extv1.CustomResourceDefinition
	err := c.cache.Get(ctx, client.ObjectKey{Name: resource.GroupResource().String()}, &crd)
	if err != nil || !apihelpers.IsCRDConditionTrue(&crd, extv1.Established) {
		return false, client.IgnoreNotFound(err)
	}
	if err := c.cache.IndexField(ctx, kinds.Named(kind).New(), index, indexValues); err != nil {
		return false, fmt.Errorf("cannot index %s: %w", kind, err)
	}
	c.indexed[kind] = true
	return true, nil
}
