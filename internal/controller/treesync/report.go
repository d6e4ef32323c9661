package treesync

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/treestore"
	"github.com/provider-slo/provider-slo/internal/controller/reconciler"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// holds reports whether the document names the claim's object as a holder.
func holds(doc routing.Document, c routing.Claim) bool {
	share, _ := doc.Share(c.Wants[0].Key)
	_, ok := share.Mark.Entry(c.Holder)
	return ok
}

// report sets the status from a plan for the document, and watches that.
func (e *external[T]) report(o T, doc routing.Document, plan routing.Plan) {
	status, want, v := o.Observed(), e.claim.Wants[0], plan.Verdict
	status.Holders = doc.Holders(want.Key)
	// What the object holds or waits for is the next claim's Past.
	if !plan.Changed && (v.State.Held() || v.Rival != ownership.Holder{}) {
		status.Placement = &v1alpha1.RoutingPlacement{Backend: e.backend, Key: want.Key.String()}
		if v.State == ownership.Live {
			status.Placement.Digest = want.Digest
		}
	}
	ready, upToDate := judge(doc, e.claim, plan)
	if v.Rival != (ownership.Holder{}) || v.State == ownership.Occupied {
		e.Report(o, ready, upToDate)
	} else {
		// Waiting for what it needs is part of any install, and no conflict.
		reconciler.Set(o, ready, upToDate)
	}
	e.watch(o, doc)
}

// watch has the object woken when its conditions or holders would change, or it
// has something to write.
func (e *external[T]) watch(o T, doc routing.Document) {
	// The watch outlives this reconcile, so it must not keep the object or e.
	store, claim := e.store, e.claim
	claim.Past = desired.Leaving(o, "").Past
	sight := func(d routing.Document) string {
		plan, err := store.Plan(d, claim)
		ready, upToDate := judge(d, claim, plan)
		return fmt.Sprint(plan.Changed, err, ready.Reason, ready.Message, upToDate.Message, d.Holders(claim.Wants[0].Key))
	}
	store.Watch(string(o.GetUID()), treestore.Watch{Sight: sight, Seen: sight(doc), Wake: e.Wake, Deletes: desired.Allows(o, xpv2.ManagementActionDelete)})
}

// observeImport reports on an object that only observes.
func (e *external[T]) observeImport(ctx context.Context, o T) (managed.ExternalObservation, error) {
	if err := e.read(ctx, o, false); err != nil {
		return managed.ExternalObservation{}, err
	}
	key := desired.RoutingKey(o, e.Conn.Config)
	sight := func(d routing.Document) string { return fmt.Sprint(d.Has(key), d.Holders(key)) }
	e.store.Watch(string(o.GetUID()), treestore.Watch{Sight: sight, Seen: sight(e.doc), Wake: e.Wake})

	o.Observed().Holders = e.doc.Holders(key)
	reconciler.SetImported(o, e.doc.Has(key), "the backend has nothing of this name; correct the external name, or allow Create")
	return managed.ExternalObservation{ResourceExists: e.doc.Has(key), ResourceUpToDate: true}, nil
}

// judge gives Ready and UpToDate. A plan that still has a change is one that the
// object's management policies forbid.
func judge(doc routing.Document, c routing.Claim, plan routing.Plan) (ready, upToDate xpv2.Condition) {
	no := func(t xpv2.ConditionType, reason xpv2.ConditionReason, message string) xpv2.Condition {
		return reconciler.Condition(t, corev1.ConditionFalse, reason, message)
	}
	if reason, message := unready(doc, c, plan); reason != "" {
		return no(xpv2.TypeReady, reason, message), no(xpv2.TypeUpToDate, reason, "")
	}
	switch {
	case plan.Changed:
		return xpv2.Available(), no(xpv2.TypeUpToDate, xpv2.ReasonUpdateRestricted, "the backend needs a write, which managementPolicies forbid")
	case plan.Verdict.State == ownership.Superseded:
		return xpv2.Available(), no(xpv2.TypeUpToDate, v1alpha1.ReasonSuperseded, fmt.Sprintf(
			"the version of %s is live; bring this object to that version, or edit it to make its own live", desired.List(plan.Verdict.Mark.LiveClusters())))
	default:
		return xpv2.Available(), xpv2.ObserveMatched()
	}
}

func unready(doc routing.Document, c routing.Claim, plan routing.Plan) (xpv2.ConditionReason, string) {
	want, v := c.Wants[0], plan.Verdict
	share, _ := doc.Share(want.Key)
	switch {
	case v.State == ownership.Conflict:
		return v1alpha1.ReasonConflict, v.Explain(doc.Config().Dialect)
	case !v.State.Held():
		return v1alpha1.ReasonWaiting, v.Explain(doc.Config().Dialect)
	case plan.Changed && (!holds(doc, c) || share.Mark.Live == want.Digest && !want.Content.Body.Equal(share.Content.Body)):
		return xpv2.ReasonUnavailable, "it is missing or changed in the backend, and managementPolicies forbid the write; allow Create and Update"
	case !doc.Has(want.Key):
		return v1alpha1.ReasonWaiting, fmt.Sprintf(
			"the version of %s should be live, but is not in the backend; see that cluster's object, or edit this one to make its own live", desired.List(v.Mark.LiveClusters()))
	}
	return "", ""
}
