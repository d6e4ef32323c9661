package plan

import (
	"cmp"
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/manifest"
)

// heldBack gives the reason why an object's version is not live, if another write can change that.
func heldBack(o desired.Object) xpv2.ConditionReason {
	switch reason := o.GetCondition(xpv2.TypeUpToDate).Reason; reason {
	case v1alpha1.ReasonWaiting, v1alpha1.ReasonRejected, v1alpha1.ReasonNoRoom, v1alpha1.ReasonSuperseded:
		return reason
	}
	return ""
}

// stuck gives the cluster's objects that are held back in a backend of the
// subjects. Their specs are unchanged, but the files may unblock them.
func (p *planner) stuck(ctx context.Context, subjects []*subject) (stuck []*subject) {
	planned, tenants := map[string]bool{}, map[backend.Identity]bool{}
	for _, s := range subjects {
		if planned[s.outcome.Object] = true; s.config.Spec != nil {
			tenants[s.config.IdentityOf(s.Object).AnyAccount()] = true
		}
	}
	for _, o := range p.after.objects {
		reason := heldBack(o)
		if reason == "" || planned[manifest.Name(o)] || meta.WasDeleted(o) {
			continue
		}
		// An object whose config is missing waits for that.
		if cfg, err := p.after.config(ctx, o); err == nil && tenants[cfg.IdentityOf(o).AnyAccount()] {
			s := &subject{config: cfg, stuck: reason, rejected: reason == v1alpha1.ReasonRejected}
			s.Object, _ = o.DeepCopyObject().(desired.Object)
			s.outcome.Object = manifest.Name(o)
			stuck = append(stuck, s)
		}
	}
	return stuck
}

// keepRefusals finds the objects whose content the backend refuses. A copy in memory
// knows only of limits and missing names. So if an untouched copy takes an object that
// the real backend has refused, nothing in the files will change that backend's mind.
func (p *planner) keepRefusals(ctx context.Context, subjects []*subject) {
	untouched := &copies{planner: p}
	defer untouched.close()
	for _, s := range subjects {
		if !s.rejected || s.fixed {
			continue
		}
		cfg, err := p.before.config(ctx, s.Object)
		if err != nil {
			continue
		}
		trial := *s
		trial.Object, _ = s.DeepCopyObject().(desired.Object)
		trial.config = cfg
		if out, wrote := untouched.reconcile(ctx, &trial, p.before); wrote && out.Err == nil {
			s.fix(v1alpha1.ReasonRejected,
				cmp.Or(s.GetCondition(xpv2.TypeReady).Message, "the backend refuses its content"))
		}
	}
}
