// Package usage keeps one Crossplane Usage for each reference, so that deleting
// an object in use is refused, and replayed once its last user has gone.
package usage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	protection "github.com/crossplane/crossplane/apis/v2/protection/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
)

// userLabel holds the UID of the object that a Usage of ours was made for.
const userLabel = "slo.m.crossplane.io/user"

// A Keeper writes Usages. It reads them from the API server, not from a cache:
// a provider that was installed without the extra role cannot watch them.
type Keeper struct {
	Writer client.Writer
	Reader client.Reader
}

// Sync makes the user's Usages those of its targets.
func (k Keeper) Sync(ctx context.Context, user desired.Object, targets []desired.Object) error {
	var existing protection.UsageList
	if err := k.Reader.List(ctx, &existing, client.InNamespace(user.GetNamespace()),
		client.MatchingLabels{userLabel: string(user.GetUID())}); err != nil {
		return fmt.Errorf("cannot list Usages: %w", err)
	}
	stale := existing.Items
	for _, t := range Guarded(user, targets) {
		u := newUsage(user, t)
		if i := slices.IndexFunc(stale, func(e protection.Usage) bool { return e.Name == u.Name }); i >= 0 {
			stale = slices.Delete(stale, i, i+1)
			continue
		}
		// A Usage cannot take back a deletion that has begun.
		if meta.WasDeleted(t) {
			continue
		}
		if err := k.Writer.Create(ctx, u); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("cannot create a Usage of %s: %w", desired.ID(t), err)
		}
	}
	for i := range stale {
		if err := k.Writer.Delete(ctx, &stale[i]); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("cannot delete Usage %s: %w", stale[i].Name, err)
		}
	}
	return nil
}

// Guarded lists the targets that get a Usage. Those of the user's own Helm
// release do not: Helm deletes in its own order, and fails on a refusal.
func Guarded(user desired.Object, targets []desired.Object) []desired.Object {
	release := func(o desired.Object) [2]string {
		a := o.GetAnnotations()
		return [2]string{a["meta.helm.sh/release-name"], a["meta.helm.sh/release-namespace"]}
	}
	return slices.DeleteFunc(slices.Clone(targets), func(t desired.Object) bool {
		return release(user)[0] != "" && release(user) == release(t)
	})
}

func newUsage(user, target desired.Object) *protection.Usage {
	apiVersion := v1alpha1.GroupVersion.String()
	prefix := strings.TrimRight(user.GetName()[:min(len(user.GetName()), 200)], ".-")
	return &protection.Usage{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: user.GetNamespace(),
			Name: prefix + "-" + strings.ToLower(target.KindName()) + "-" +
				ownership.Hash(string(user.GetUID())+string(target.GetUID())),
			Labels: map[string]string{userLabel: string(user.GetUID())},
			// The garbage collector removes the Usage once its user has gone.
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: apiVersion, Kind: user.KindName(), Name: user.GetName(), UID: user.GetUID(),
			}},
		},
		Spec: protection.UsageSpec{
			Of: protection.NamespacedResource{
				APIVersion: apiVersion, Kind: target.KindName(),
				ResourceRef: &protection.NamespacedResourceRef{Name: target.GetName()},
			},
			By: &protection.Resource{
				APIVersion: apiVersion, Kind: user.KindName(),
				ResourceRef: &protection.ResourceRef{Name: user.GetName()},
			},
			ReplayDeletion: new(true),
		},
	}
}
