package desired

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// A SecretReader reads a Secret, or gives the API server's error.
type SecretReader func(context.Context, types.NamespacedName) (*corev1.Secret, error)

// Input is what an object's content depends on, besides the object itself.
type Input struct {
	Config  *v1alpha1.ProviderConfigSpec
	Catalog Catalog
	Links   Links
	// Backend is a routing object's.
	Backend v1alpha1.Backend
	// Secrets is nil to check an object without reading its Secrets. What it wants
	// then has placeholders, and must not be written.
	Secrets SecretReader
	// Preview is set for rules that are never written. They get no digest, which
	// saves most of the time.
	Preview bool
	// ReadGroup is optional. It gives a group as it is stored at the time Now, for rules
	// that depend on those that they replace. ok is false if the group cannot be read.
	ReadGroup func(rules.Address) (group rules.Document, ok bool)
	Now       time.Time
	// StoredShares is optional. It reads those that pick accepts, among the shares of the object's
	// kind and Kubernetes namespace that count in this cluster.
	StoredShares func(pick func(rules.Holding) bool) ([]rules.Share, error)
}

// Wanted is what an object wants in its backend. One that only observes has a
// place there, and no content.
type Wanted struct {
	// Location and Parts are for an object in a ruler.
	Location Location
	Parts    []Part
	// Key and Claim are for an object in a routing backend. The claim has only the
	// content: who claims it, and what that holder remembers, are added later.
	Key   ownership.Key
	Claim routing.Claim
	// RecheckAt is when the object will want something else by itself, or zero.
	RecheckAt   time.Time
	Maintenance Maintenance
}

// Maintenance is what a MaintenanceWindow covers.
type Maintenance struct {
	// SLOs are the objects' names.
	SLOs []string
	Next slo.Span
	// LeftOut says what is wrong with the selector, if it picks no SLO or one that cannot be covered.
	LeftOut string
}

// Allows reports whether the object's management policies include the action.
func Allows(o Object, action xpv2.ManagementAction) bool {
	policies := o.GetManagementPolicies()
	return slices.Contains(policies, xpv2.ManagementActionAll) || slices.Contains(policies, action)
}

// OnlyObserves reports whether the object may neither create nor update.
func OnlyObserves(o Object) bool {
	return len(o.GetManagementPolicies()) > 0 &&
		!Allows(o, xpv2.ManagementActionCreate) && !Allows(o, xpv2.ManagementActionUpdate)
}

// Holder gives the object's identity in ownership marks.
func Holder(o Object, cluster string) ownership.Holder {
	return ownership.Holder{
		Cluster: cluster,
		Object:  ownership.Object{Kind: o.KindName(), Namespace: o.GetNamespace(), Name: ExternalName(o)},
		UID:     HolderUID(o.GetUID()),
		Created: o.GetCreationTimestamp().Unix(),
	}
}

// HolderUID shortens an object's UID as ownership marks do.
func HolderUID(uid types.UID) string { return ownership.Hash(string(uid)) }

// Twins lists the holder UIDs of the other objects in this cluster that have the
// object's kind, Kubernetes namespace and external name.
func Twins(ctx context.Context, c Catalog, o Object) ([]string, error) {
	found, err := c.Find(ctx, Query{Kind: o.KindName(), Namespace: o.GetNamespace(), ExternalName: ExternalName(o)})
	var uids []string
	for _, twin := range found {
		if twin.GetUID() != o.GetUID() {
			uids = append(uids, HolderUID(twin.GetUID()))
		}
	}
	return uids, err
}

// SpecDigest sums up all that users have written and that the object's content is
// made from. It stays the same when only the provider's version changes.
//
// Objects keep it in their status, so the result for a given spec must never
// change. A new field must therefore be left out of the JSON while it is unset,
// and get its default in Go, not in the CRD.
func SpecDigest(o Object, in Input) string {
	var text strings.Builder
	text.Write(forProvider(o))
	for _, field := range slices.Sorted(maps.Keys(in.Links.targets)) {
		fmt.Fprintf(&text, "\n%s %q", field, in.Links.targets[field].Name)
	}
	if group := in.Links.Group.Object; group != nil {
		// An SLO takes its group's settings and labels.
		text.Write(forProvider(group))
	}
	fmt.Fprintf(&text, "\n%v %q %q %q", Fleet(in.Config).Filter, Fleet(in.Config).Label, in.Config.RouteMatcher,
		in.Config.Ruler.DataSourceUID)
	if t := in.Config.Tenancy; t != nil && !slices.Contains(t.Trusted, o.GetNamespace()) {
		// Bounds change a team's content as an edit does, so the first cluster that has them applies them.
		fmt.Fprintf(&text, "\nteam %q", t.SeriesMatcher)
	}

	text.WriteString(in.Config.Links.Dashboard)
	return ownership.Hash(text.String())
}

// SameSpec reports whether two objects have the same spec.forProvider.
func SameSpec(a, b Object) bool { return bytes.Equal(forProvider(a), forProvider(b)) }

func forProvider(o Object) json.RawMessage {
	var parts struct {
		Spec struct {
			ForProvider json.RawMessage `json:"forProvider"`
		} `json:"spec"`
	}
	// The object was decoded from JSON, so neither step can fail.
	text, _ := json.Marshal(o)
	_ = json.Unmarshal(text, &parts)
	return parts.Spec.ForProvider
}

// List joins names for a message, and cuts a long list short.
func List(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Indexed gives the path of a list's item.
func Indexed(field string, i int) string { return fmt.Sprintf("%s[%d]", field, i) }
