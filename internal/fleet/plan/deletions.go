package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/manifest"
)

// Crossplane puts this label on an object that a Usage guards, and this annotation on
// one whose deletion it has refused. It repeats that deletion when the last Usage goes.
const (
	InUseLabel                = "crossplane.io/in-use"
	RefusedDeletionAnnotation = "usage.crossplane.io/deletion-attempt-with-policy"
)

// A deletion is one that the files ask for, or an earlier one that has not finished.
type deletion struct {
	// object has a deletion timestamp, unless Crossplane may still refuse the deletion.
	object desired.Object
	// usedBy is an object that holds the deletion up.
	usedBy desired.Object
	// paused is set if the provider would never take its finalizer off.
	paused bool
}

func (d *deletion) finishes() bool { return d.usedBy == nil && !d.paused }

func guardedByUsage(o desired.Object) bool {
	return o.GetLabels()[InUseLabel] == "true" && !meta.WasDeleted(o)
}

func isPaused(o desired.Object) bool {
	return meta.IsPaused(o) || managed.NewManagementPoliciesResolver(true, o.GetManagementPolicies()).IsPaused()
}

func markedDeleted(o desired.Object) desired.Object {
	marked, _ := o.DeepCopyObject().(desired.Object)
	marked.SetDeletionTimestamp(cmp.Or(o.GetDeletionTimestamp(), new(metav1.Now())))
	return marked
}

// findDeletions gives the deletions by their objects' names, and the objects that would
// remain. asked has the names that the files delete.
func findDeletions(
	ctx context.Context, objects []desired.Object, asked map[string]bool,
) (deletions map[string]*deletion, remaining []desired.Object) {
	deletions, objects = map[string]*deletion{}, slices.Clone(objects)
	for i, o := range objects {
		_, refused := o.GetAnnotations()[RefusedDeletionAnnotation]
		if !asked[manifest.Name(o)] && !meta.WasDeleted(o) && (!refused || !guardedByUsage(o)) {
			remaining = append(remaining, o)
			continue
		}
		if !guardedByUsage(o) {
			objects[i] = markedDeleted(o)
		}
		d := &deletion{object: objects[i], paused: isPaused(o) && meta.FinalizerExists(o, managed.FinalizerName)}
		if deletions[manifest.Name(o)] = d; d.paused {
			remaining = append(remaining, d.object)
		}
	}
	if len(deletions) == 0 {
		return deletions, remaining
	}

	// An object that must stay also keeps what it uses, so the list grows during the loop.
	catalog := manifest.NewCatalog(objects)
	for i := 0; i < len(remaining); i++ {
		for _, used := range heldUpBy(ctx, catalog, remaining[i]) {
			if d := deletions[manifest.Name(used)]; d != nil && d.usedBy == nil {
				if d.usedBy = remaining[i]; !d.paused {
					remaining = append(remaining, d.object)
				}
			}
		}
	}
	return deletions, remaining
}

// heldUpBy lists the objects that cannot go while the user exists.
func heldUpBy(ctx context.Context, catalog manifest.Catalog, user desired.Object) (held []desired.Object) {
	// The provider updates the Usages of neither a paused object nor a deleted one.
	oldUsages := isPaused(user) || meta.WasDeleted(user)
	// A user with one broken reference still uses what the others lead to.
	links, _ := desired.Resolve(ctx, catalog, user)
	for _, o := range links.Uses() {
		providerWaits := meta.FinalizerExists(o, managed.FinalizerName) && !isPaused(o) &&
			desired.Allows(o, xpv2.ManagementActionDelete)
		if providerWaits || guardedByUsage(o) && !oldUsages {
			held = append(held, o)
		}
	}
	for _, id := range user.Related().Uses {
		kind, name, _ := strings.Cut(id, "/")
		for _, o := range catalog[desired.Query{Kind: kind, Namespace: user.GetNamespace(), Name: name}] {
			if oldUsages && guardedByUsage(o) {
				held = append(held, o)
			}
		}
	}
	return held
}

// applyTo prepares the subject of a deletion. asked is set if the files ask for it.
func (d *deletion) applyTo(s *subject, asked bool) {
	switch {
	case s.fixed:
	case d.usedBy != nil && (asked || meta.WasDeleted(d.object)):
		s.fix(v1alpha1.ReasonInUse, desired.ID(d.usedBy)+" still uses it; delete that too, or move it elsewhere")
	case d.usedBy != nil:
		// Crossplane still refuses an earlier deletion, so the object is reconciled as usual.
	case !meta.FinalizerExists(s, managed.FinalizerName):
		s.fix(Deleted, "")
	default:
		s.Object = markedDeleted(s.Object)
		// Whoever still uses it is leaving too.
		s.Related().Users = nil
	}
}
