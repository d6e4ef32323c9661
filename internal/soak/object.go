package soak

import (
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/ownership"
)

// A template is an object that may exist, under one name, in each cluster.
type template struct {
	kind, name string
	// addresses is the number of addresses that it moves between.
	addresses int
	fill      filler
	// places gives what the object wants in the backend at an address.
	places func(cluster string, address int) []place
	// rules is optional. It gives the sorted ruleName of each rule that a version has in a place.
	rules func(version int) []string
	// needs is optional. It gives an object that each cluster must have, and that writes nothing.
	needs func() resource.ModernManaged
}

// A filler sets an object's address and its content, which has the version in it.
type filler func(o resource.ModernManaged, version, address int)

func fill[T resource.ModernManaged](set func(o T, version, address int)) filler {
	return func(o resource.ModernManaged, version, address int) {
		typed, _ := o.(T)
		set(typed, version, address)
	}
}

// An object is a template in one cluster, as the test wants it.
type object struct {
	template
	backend *backendUnderTest
	cluster *cluster

	// version is zero while the object should not exist.
	version, address int
	// holder is that of the newest object that had this name.
	holder holder
}

func (o *object) String() string {
	return fmt.Sprintf("%s %s/%s in %s", o.kind, o.backend.Name, o.name, o.cluster.Name)
}

func (o *object) wants() []place {
	if o.version == 0 {
		return nil
	}
	return o.places(o.cluster.Name, o.address)
}

func (o *object) blank() resource.ModernManaged {
	blank, err := o.cluster.Client.Scheme().New(v1alpha1.GroupVersion.WithKind(o.kind))
	o.backend.must(err)
	m, _ := blank.(resource.ModernManaged)
	m.SetNamespace(o.backend.Name)
	m.SetName(o.name)
	return m
}

// get returns nil if the cluster has no such object.
func (o *object) get() resource.ModernManaged {
	m := o.blank()
	err := o.cluster.Client.Get(o.backend.t.Context(), client.ObjectKeyFromObject(m), m)
	if kerrors.IsNotFound(err) {
		return nil
	}
	o.backend.must(err)
	return m
}

// modify changes the object in its cluster, if it is there.
func (o *object) modify(change func(resource.ModernManaged)) {
	for m := o.get(); m != nil; m = o.get() {
		change(m)
		if err := o.cluster.Client.Update(o.backend.t.Context(), m); !kerrors.IsConflict(err) {
			o.backend.must(client.IgnoreNotFound(err))
			return
		}
	}
}

// remembers reports whether the object's status has the place's document.
func (o *object) remembers(p place) bool {
	r, ok := o.get().(v1alpha1.RuleResource)
	return !ok || slices.ContainsFunc(r.Observed().Placements, func(in v1alpha1.Placement) bool {
		return groupOf(in.Namespace+"/"+in.Group) == p.document
	})
}

// intend changes what the test wants, and tells the checker.
func (o *object) intend(version, address int) {
	before := o.wants()
	o.version, o.address = version, address
	o.backend.note(intent{holder: o.holder, before: before, after: o.wants(), version: version})
}

func (o *object) create(version, address int) {
	o.intend(version, address)
	m := o.blank()
	m.SetProviderConfigReference(&xpv2.ProviderConfigReference{
		Kind: v1alpha1.ClusterProviderConfigKind, Name: o.backend.Name,
	})
	o.fill(m, version, address)
	o.backend.must(o.cluster.Client.Create(o.backend.t.Context(), m))
	o.holder = holder{o.cluster.Name, ownership.Hash(string(m.GetUID()))}
}

func (o *object) update(version, address int) {
	o.intend(version, address)
	o.modify(func(m resource.ModernManaged) { o.fill(m, version, address) })
}

func (o *object) delete() {
	o.intend(0, 0)
	o.backend.must(o.cluster.Client.Delete(o.backend.t.Context(), o.blank()))
}

// lose removes the object without its provider's knowledge, as the loss of a cluster does.
func (o *object) lose() {
	o.intend(0, 0)
	if o.get() == nil {
		return
	}
	o.backend.excuse(o.holder)
	o.modify(func(m resource.ModernManaged) { m.SetFinalizers(nil) })
	o.backend.must(client.IgnoreNotFound(o.cluster.Client.Delete(o.backend.t.Context(), o.blank())))
}

// nextVersion starts again at 1 before a version's year would have five digits.
func (o *object) nextVersion() int {
	versions := o.backend.versions
	versions[o.name] = versions[o.name]%(9999-firstYear) + 1
	return versions[o.name]
}

// change makes one random change, and names it. It makes none while the object
// is still being deleted.
func (o *object) change() string {
	if o.version == 0 && o.get() != nil {
		return ""
	}
	r := o.backend.rand
	version, address, roll := o.nextVersion(), r.IntN(o.addresses), r.IntN(10)
	// Half of all versions follow the namesake's, as in a rollout.
	if follow := r.IntN(2) == 0; follow {
		for _, other := range o.backend.objects {
			if other.name == o.name && other.version > o.version {
				version = other.version
			}
		}
	}
	switch {
	case o.version == 0:
		o.create(version, address)
		return "create"
	case roll < 2:
		o.delete()
		return "delete"
	case roll < 6 && address != o.address:
		o.update(o.version, address)
		return "move"
	}
	o.update(version, o.address)
	return "edit"
}
