package soak

import (
	"fmt"
	"math/rand/v2"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/ownership"
)

// A slot is an object that may exist, under one name, in each cluster.
type slot struct {
	kind, name string
	// places is the number of addresses that it moves between.
	places int
	// spec gives forProvider as YAML, with the version somewhere in the content.
	spec func(version, place int) string
	// external gives the external name, if that is how it moves.
	external func(place int) string
	// spots gives what the object then wants in the backend.
	spots func(cluster string, place int) []Spot
}

// An object is a slot in one cluster, as the test wants it.
type object struct {
	slot
	world   *world
	cluster *cluster

	// version is zero while the object should not exist.
	version, place int
	// holder is that of its latest incarnation.
	holder Holder
}

func (o *object) String() string {
	return fmt.Sprintf("%s %s/%s in %s", o.kind, o.world.name, o.name, o.cluster.Name)
}

func (o *object) wants() []Spot {
	if o.version == 0 {
		return nil
	}
	return o.spots(o.cluster.Name, o.place)
}

func (o *object) blank() resource.Managed {
	blank, err := o.cluster.Client.Scheme().New(v1alpha1.GroupVersion.WithKind(o.kind))
	o.world.must(err)
	m, _ := blank.(resource.Managed)
	m.SetNamespace(o.world.name)
	m.SetName(o.name)
	return m
}

// get returns nil if the cluster has no such object.
func (o *object) get() resource.Managed {
	m := o.blank()
	err := o.cluster.Client.Get(o.world.t.Context(), client.ObjectKeyFromObject(m), m)
	if kerrors.IsNotFound(err) {
		return nil
	}
	o.world.must(err)
	return m
}

// intend changes what the test wants, and tells the history.
func (o *object) intend(version, place int) {
	before := o.wants()
	o.version, o.place = version, place
	o.world.note(Intent{Holder: o.holder, Before: before, After: o.wants()})
}

func (o *object) create(version, place int) {
	o.intend(version, place)
	m := o.blank()
	o.world.must(yaml.UnmarshalStrict(fmt.Appendf(nil, "spec: {providerConfigRef: {kind: ClusterProviderConfig, name: %s}, forProvider: {%s}}", o.world.name, o.spec(version, place)), m))
	if o.external != nil {
		meta.SetExternalName(m, o.external(place))
	}
	o.world.must(o.cluster.Client.Create(o.world.t.Context(), m))
	o.holder = Holder{Cluster: o.cluster.Name, UID: ownership.Hash(string(m.GetUID()))}
}

func (o *object) patch(operations string) error {
	patch, err := yaml.YAMLToJSON([]byte("[" + operations + "]"))
	o.world.must(err)
	return o.cluster.Client.Patch(o.world.t.Context(), o.blank(), client.RawPatch(types.JSONPatchType, patch))
}

func (o *object) update(version, place int) {
	o.intend(version, place)
	operations := "{op: replace, path: /spec/forProvider, value: {" + o.spec(version, place) + "}}"
	if o.external != nil {
		operations += ", {op: replace, path: /metadata/annotations/crossplane.io~1external-name, value: " + o.external(place) + "}"
	}
	o.world.must(o.patch(operations))
}

func (o *object) delete() {
	o.intend(0, 0)
	o.world.must(o.cluster.Client.Delete(o.world.t.Context(), o.blank()))
}

// lose removes the object behind its provider's back, as the loss of a cluster does.
func (o *object) lose() {
	o.intend(0, 0)
	if o.get() == nil {
		return
	}
	o.world.mu.Lock()
	o.world.excused[o.holder] = true
	o.world.mu.Unlock()
	o.world.must(o.patch("{op: add, path: /metadata/finalizers, value: []}"))
	o.world.must(client.IgnoreNotFound(o.cluster.Client.Delete(o.world.t.Context(), o.blank())))
}

func (o *object) nextVersion() int {
	o.world.versions[o.name]++
	return o.world.versions[o.name]
}

// change makes one random change, and names it. It makes none while the object
// is still being deleted.
func (o *object) change(r *rand.Rand) string {
	// Half of all versions follow the namesake's, as in a rollout.
	version, place, roll, follow := o.nextVersion(), r.IntN(o.places), r.IntN(10), r.IntN(2) == 0
	for _, other := range o.world.objects {
		if follow && other.kind == o.kind && other.name == o.name && other.version > o.version {
			version = other.version
		}
	}
	switch {
	case o.version == 0 && o.get() != nil:
		return ""
	case o.version == 0:
		o.create(version, place)
		return "create"
	case roll < 2:
		o.delete()
		return "delete"
	case roll < 6 && place != o.place:
		o.update(o.version, place)
		return "move"
	}
	o.update(version, o.place)
	return "edit"
}
