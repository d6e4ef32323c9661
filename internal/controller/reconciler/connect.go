package reconciler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/controller/usage"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// Connect does all that needs only Kubernetes, so that references and the
// guards on deletion work while the config or the backend does not.
func (s *syncer[T]) Connect(ctx context.Context, o T) (managed.TypedExternalClient[T], error) {
	status := o.Related()
	var err error
	if status.Users, err = s.Catalog.Users(ctx, o); err != nil {
		SetFailed(o, err)
		return nil, err
	}
	pass := s.newPass(o)

	if meta.WasDeleted(o) {
		// A Usage can be bypassed, so the provider has a guard of its own.
		if len(status.Users) > 0 {
			err := fmt.Errorf("still used by %s; delete them or move them elsewhere, and this deletion finishes by itself", desired.List(status.Users))
			SetReady(o, corev1.ConditionFalse, v1alpha1.ReasonInUse, err.Error())
			return nil, err
		}
		if !s.kind.Placed(o) {
			// It never wrote anything, so it goes even without a config.
			return &managed.TypedExternalClientFns[T]{
				ObserveFn: func(context.Context, T) (managed.ExternalObservation, error) {
					return managed.ExternalObservation{}, nil
				},
				DisconnectFn: func(context.Context) error { return nil },
			}, nil
		}
	} else {
		pass.Links, pass.LinkErr = desired.Resolve(ctx, s.Catalog, o)
		s.guard(ctx, o, pass)
	}

	var external managed.TypedExternalClient[T]
	if pass.Conn, err = s.Pool.Connect(ctx, o); err == nil {
		external, err = s.kind.Connect(ctx, o, pass)
	}
	_, invalid := errors.AsType[*problem.InvalidError](err)
	switch {
	case err == nil:
		return external, nil
	case invalid:
		SetFailed(o, err)
	case s.kind.Placed(o):
		SetReady(o, corev1.ConditionUnknown, v1alpha1.ReasonConfigError, err.Error())
	default:
		SetReady(o, corev1.ConditionFalse, v1alpha1.ReasonWaiting, err.Error())
	}
	return nil, err
}

// retryUsagesAfter spaces out the attempts while the API server refuses a Usage.
const retryUsagesAfter = 10 * time.Second

// guard keeps the object's Usages, and records what it uses. A failure holds
// nothing up: deletions wait for their users all the same.
func (s *syncer[T]) guard(ctx context.Context, o T, pass Pass) {
	status, targets := o.Related(), pass.Links.Uses()
	if len(targets) == 0 && len(status.Uses) == 0 {
		return
	}
	var uses []string
	for _, t := range targets {
		uses = append(uses, desired.ID(t))
	}

	switch err := s.usages.Sync(ctx, o, targets); {
	case err == nil:
	case !kerrors.IsForbidden(err) && !apimeta.IsNoMatchError(err):
		s.Recorder.Event(o, event.Warning("CannotCreateUsage", err))
		pass.wakeAfter(retryUsagesAfter)
		// The next attempt must still know of the Usages that are to go.
		uses = slices.Compact(slices.Sorted(slices.Values(append(uses, status.Uses...))))
	case !slices.Equal(status.Uses, uses) && len(usage.Guarded(o, targets)) > 0:
		s.Recorder.Event(o, event.Warning("CannotCreateUsage", errors.Join(err, errors.New(
			"kubectl delete of what this object uses will not be refused, but will wait for it; to have it refused, let the provider manage usages.protection.crossplane.io"))))
	}
	status.Uses = uses
}
