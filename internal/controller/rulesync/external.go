package rulesync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
	"github.com/provider-slo/provider-slo/internal/controller/reconciler"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// An external is one reconcile of one object. Observe works out what is to be
// done, and Create, Update or Delete does it.
type external[T v1alpha1.RuleResource, D any] struct {
	reconciler.Pass
	kind   Kind[T, D]
	tenant *rulestore.Tenant

	loc desired.Location
	// wanted are the groups that the object should be in, and old are those
	// that it should leave.
	wanted []*place
	old    []*place
}

// A place is one group, and the object's standing in it.
type place struct {
	addr  rules.Address
	claim rules.Claim
	doc   rules.Document
	// pending is set while the group needs a write; until then verdict and err
	// are not final.
	pending bool
	verdict rules.Verdict
	err     error
}

// holds reports whether the group, as read, names the object as a holder.
func (p *place) holds() bool {
	share, _ := p.doc.Share(p.claim.Wants[0].Key)
	_, ok := share.Mark.Entry(p.claim.Holder)
	return ok
}

func pending(places []*place) bool {
	return slices.ContainsFunc(places, func(p *place) bool { return p.pending })
}

// Observe never writes to the ruler.
func (e *external[T, D]) Observe(ctx context.Context, o T) (managed.ExternalObservation, error) {
	obs, err := e.observe(ctx, o)
	if err == nil {
		return obs, nil
	}
	reconciler.SetFailed(o, err)
	// Figures that are no longer kept current would mislead.
	var none D
	*e.kind.Details(o) = none
	if status, _ := reconciler.Classify(err); status == corev1.ConditionFalse {
		// Only an edit in Kubernetes can mend this, not a change in the ruler.
		e.tenant.Unwatch(string(o.GetUID()))
	}
	return obs, err
}

func (e *external[T, D]) observe(ctx context.Context, o T) (managed.ExternalObservation, error) {
	if meta.WasDeleted(o) {
		err := e.observeOld(ctx, o)
		return managed.ExternalObservation{ResourceExists: len(o.Observed().Placements) > 0}, err
	}
	if e.LinkErr != nil {
		return managed.ExternalObservation{}, e.LinkErr
	}
	var err error
	if e.loc, err = desired.Locate(ctx, e.Catalog, o, e.Links, e.Conn.Config); err != nil {
		return managed.ExternalObservation{}, err
	}
	if desired.Imports(o) {
		found, err := e.observeImport(ctx, o)
		return managed.ExternalObservation{ResourceExists: found, ResourceUpToDate: true}, err
	}
	if err := e.observeWanted(ctx, o); err != nil {
		return managed.ExternalObservation{}, err
	}
	if err := e.observeOld(ctx, o); err != nil {
		return managed.ExternalObservation{}, err
	}

	absent := pending(e.wanted) && len(e.old) == 0 && !slices.ContainsFunc(e.wanted, (*place).holds)
	obs, writes := e.Observation(o, absent, !pending(e.wanted) && len(e.leavable(o)) == 0)
	if !writes {
		e.report(o)
	}
	return obs, nil
}

func (e *external[T, D]) observeWanted(ctx context.Context, o T) error {
	parts, err := desired.Render(o, e.Links, e.loc, e.Conn.Config.Ruler.Flavor)
	if err != nil {
		return err
	}
	if e.kind.Rendered != nil {
		e.kind.Rendered(ctx, e.Pass, o, e.loc, parts)
	}
	local, err := e.Twins(ctx, o)
	if err != nil {
		return err
	}

	for _, part := range parts {
		p := &place{addr: part.Address, claim: desired.RuleClaim(o, e.Conn.Config.Cluster.Name, part.Address)}
		p.claim.Wants, p.claim.Local = []rules.Want{part.Want}, local
		if p.doc, err = e.read(ctx, o, p.addr); err != nil {
			return err
		}
		// A claim that does not fit is tried again on a fresh read.
		plan, err := e.tenant.Plan(p.addr, p.doc, p.claim)
		if p.pending = err != nil || plan.Changed; !p.pending {
			p.verdict = plan.Verdicts[0]
		}
		e.wanted = append(e.wanted, p)
	}
	return nil
}

// read uses the watcher's copy, unless a user has asked for a reconcile.
func (e *external[T, D]) read(ctx context.Context, o T, a rules.Address) (rules.Document, error) {
	if reconciler.Asked(o) {
		return e.tenant.ReadFresh(ctx, a)
	}
	doc, err := e.tenant.Read(ctx, a)
	if err != nil {
		// The watcher wakes the object as soon as the group can be read again.
		e.watchForRecovery(o, a)
	}
	return doc, err
}

// Create implements managed.TypedExternalClient.
func (e *external[T, D]) Create(ctx context.Context, o T) (managed.ExternalCreation, error) {
	return managed.ExternalCreation{}, e.write(ctx, o)
}

// Update implements managed.TypedExternalClient.
func (e *external[T, D]) Update(ctx context.Context, o T) (managed.ExternalUpdate, error) {
	return managed.ExternalUpdate{}, e.write(ctx, o)
}

// Delete implements managed.TypedExternalClient.
func (e *external[T, D]) Delete(ctx context.Context, o T) (managed.ExternalDelete, error) {
	return managed.ExternalDelete{}, e.leave(ctx, o)
}

// Disconnect leaves the connection open: it is shared.
func (*external[T, D]) Disconnect(context.Context) error { return nil }

// write joins the wanted groups, and then leaves the old ones.
func (e *external[T, D]) write(ctx context.Context, o T) error {
	if addPlacements(o, e.wanted) {
		if err := e.Kube.Status().Update(ctx, o); err != nil {
			return fmt.Errorf("cannot save where the rules go: %w", err)
		}
	}

	var refused []error
	for _, p := range e.wanted {
		if !p.pending {
			continue
		}
		result, err := e.tenant.Ensure(ctx, p.addr, p.claim)
		if errors.Is(err, problem.ErrUnavailable) || errors.Is(err, problem.ErrUnauthorized) {
			e.remember(o)
			reconciler.SetFailed(o, err)
			return err
		}
		// One refused group does not keep the others out.
		if p.pending, p.err = false, err; err != nil {
			refused = append(refused, err)
			continue
		}
		p.doc, p.verdict = result.Document, result.Verdicts[0]
	}

	leaveErr := e.leave(ctx, o)
	e.report(o)
	return cmp.Or(cmp.Or(refused...), leaveErr)
}
