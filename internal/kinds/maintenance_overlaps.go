package kinds

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// If two MaintenanceWindows took the same time out of a budget, the budget would be higher than
// the truth. This file finds the windows to which one must leave the time that they share.

// An earlierWindow keeps a time that it shares with a later one.
type earlierWindow struct {
	schedule slo.Schedule
	covers   func(*objective) bool
	// isStored is set if it is known only from its rules in the ruler.
	isStored bool
}

// windowsBefore lists the windows that come before this one. Those for the fleet come first,
// since they count in every cluster, and then the order is by name. Rules that no longer follow
// an object cannot give way, so they keep what they have.
func windowsBefore(ctx context.Context, o *maintenance, r desired.Renderer) (out []earlierWindow, _ error) {
	own, forFleet := r.Location.Key.Name, o.ForProvider.Scope == v1alpha1.ScopeFleet
	isBefore := func(name string, scope v1alpha1.Scope) bool {
		if scope != o.ForProvider.Scope {
			return scope == v1alpha1.ScopeFleet
		}
		return name < own
	}
	local, err := find[*maintenance](ctx, r.Catalog, v1alpha1.MaintenanceWindowKind, o.Namespace)
	followed := map[string]bool{own: true}
	for _, w := range local {
		s, invalid := ScheduleOf(w)
		if invalid != nil || !setsItsRules(w) {
			continue
		}
		name := desired.NamespacedKey(w).Name
		if followed[name] = true; isBefore(name, w.ForProvider.Scope) {
			out = append(out, earlierWindow{schedule: s, covers: func(o *objective) bool { return Selects(w, o) }})
		}
	}
	if err != nil || r.StoredShares == nil {
		return out, err
	}

	isLeftBehind := map[string]bool{}
	shares, err := r.StoredShares(func(h rules.Holding) bool {
		if h.Holder.Cluster != r.Config.Cluster.Name {
			return isBefore(h.Key.Name, v1alpha1.ScopeFleet)
		}
		// A window for the fleet must be the same in every cluster.
		isLeftBehind[h.Key.Name] = !followed[h.Key.Name] && (!forFleet || h.Key.Cluster == "")
		return isLeftBehind[h.Key.Name]
	})
	for _, share := range shares {
		stored := slo.ReadMaintenance(share.Content.Body.Rules)
		if isLeftBehind[share.Key.Name] {
			stored.Schedule = stored.Taken
		}
		covers := func(o *objective) bool { return stored.Covers(desired.ExternalName(o)) }
		out = append(out, earlierWindow{stored.Schedule, covers, true})
	}
	return out, err
}

// setsItsRules is false for a window whose stored rules may be those of an older spec.
func setsItsRules(w *maintenance) bool {
	_, err := metav1.LabelSelectorAsSelector(&w.ForProvider.Selector)
	ready := w.GetCondition(xpv2.TypeReady)
	isInvalid := ready.Reason == v1alpha1.ReasonInvalid && ready.ObservedGeneration == w.Generation
	return err == nil && !isInvalid && !desired.OnlyObserves(w) && !meta.IsPaused(w)
}
