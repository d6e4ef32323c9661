package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// batches counts the writes for many claims on one group.
func (b *bench) batches(ctx context.Context) error {
	f, err := b.newFleet(ctx, b.EU, "one-group", 200)
	if err != nil {
		return err
	}
	f.group = "shared"
	if _, err := f.untilReady(ctx, f.create); err != nil {
		return err
	}
	fmt.Printf("200 SLOs applied together to one group cost %d writes\n", len(f.proxy.Writes()))

	if f, err = b.newFleet(ctx, b.EU, "clusters", 100); err != nil {
		return err
	}
	if _, err := f.untilReady(ctx, f.joinAsClusters); err != nil {
		return err
	}
	fmt.Printf("100 clusters joining one SLO under a lock cost %d writes\n", len(f.proxy.Writes()))
	return nil
}

// joinAsClusters gives each SLO a cluster name of its own. Each then has its own
// connection and takes the Lease for itself, so none are batched.
func (f *fleet) joinAsClusters(ctx context.Context) error {
	for i := range f.size {
		o := f.slo(0)
		o.Name = fmt.Sprint("cluster-", i)
		o.ForProvider.Group, o.ProviderConfigReference.Kind, o.ProviderConfigReference.Name = "shared",
			v1alpha1.ProviderConfigKind, o.Name
		meta.SetExternalName(o, "shared")
		config := &v1alpha1.ProviderConfig{ObjectMeta: metav1.ObjectMeta{Namespace: f.name, Name: o.Name}}
		config.Cluster.Name, config.Lock = o.Name, &v1alpha1.LockConfig{Lease: &v1alpha1.LeaseLock{Namespace: f.name}}
		config.Ruler = v1alpha1.RulerConfig{URL: f.proxy.URL, Flavor: v1alpha1.FlavorCortex, Tenant: f.name}
		if err := errors.Join(f.Client.Create(ctx, config), f.Client.Create(ctx, o)); err != nil {
			return err
		}
	}
	return nil
}
