package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"github.com/provider-slo/provider-slo/internal/controller/usage"
	"github.com/provider-slo/provider-slo/internal/desired"
)

// retryUsagesAfter spaces out the attempts while the API server refuses a Usage.
const retryUsagesAfter = 10 * time.Second

// keepUsages keeps the object's Usages, and records what it uses. A failure holds
// nothing up: deletions wait for their users all the same.
func (r *Reconciler) keepUsages(ctx context.Context, o desired.Object) {
	// An object with one broken reference still uses what the others lead to.
	links, _ := desired.Resolve(ctx, r.Catalog, o)
	status, targets := o.Related(), links.Uses()
	if len(targets) == 0 && len(status.Uses) == 0 {
		return
	}
	var uses []string
	for _, t := range targets {
		uses = append(uses, desired.ID(t))
	}

	switch err := (usage.Keeper{Writer: r.Client, Reader: r.Live}).Sync(ctx, o, targets); {
	case err == nil:
	case !kerrors.IsForbidden(err) && !apimeta.IsNoMatchError(err):
		r.Recorder.Event(o, event.Warning("CannotCreateUsage", err))
		r.Queue.AddAfter(requestFor(o), retryUsagesAfter)
		// The next attempt must still know of the Usages that are to go.
		uses = slices.Compact(slices.Sorted(slices.Values(append(uses, status.Uses...))))
	case !slices.Equal(status.Uses, uses) && len(usage.Guarded(o, targets)) > 0:
		r.Recorder.Event(o, event.Warning("CannotCreateUsage", errors.Join(err, errors.New(
			"kubectl delete of what this object uses will not be refused, but will wait for it; "+
				"to have it refused, let the provider manage usages.protection.crossplane.io"))))
	}
	status.Uses = uses
}
