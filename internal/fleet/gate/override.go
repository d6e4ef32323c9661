package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
)

// OverrideReason is the reason of the Event that an override records.
const OverrideReason = "GateOverridden"

// RecordOverride records an Event for each SLO of the result, which says who lets the release go
// ahead and why. An SLO that only other clusters have gets its Event in the given namespace.
func (r *Result) RecordOverride(ctx context.Context, kube client.Writer, namespace, reason string) error {
	user := "Somebody"
	if review := (&authenticationv1.SelfSubjectReview{}); kube.Create(ctx, review) == nil {
		user = review.Status.UserInfo.Username
	}
	var done []string
	for _, c := range r.Checks {
		if slices.Contains(done, c.SLO) {
			continue
		}
		done = append(done, c.SLO)
		about := corev1.ObjectReference{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.ServiceLevelObjectiveKind,
			Namespace: namespace, Name: c.SLO,
		}
		if o := c.subject.Object; o != nil {
			about.Namespace, about.Name, about.UID = o.Namespace, o.Name, o.UID
		}
		kind, found := r.findings(c.SLO)
		now := metav1.Now()
		if err := kube.Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: about.Namespace, GenerateName: "slo-gate-"},
			InvolvedObject: about, Type: kind, Reason: OverrideReason,
			Message: fmt.Sprintf("%s overrode the release gate: %q. %s", user, reason, found),
			Source:  corev1.EventSource{Component: "kubectl-slo"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
		}); err != nil {
			return fmt.Errorf("cannot record the override for %s, so the gate stays shut: %w", c.SLO, err)
		}
	}
	r.Override = reason
	return nil
}

// findings gives the type of an SLO's Event, and what the gate found of it.
func (r *Result) findings(slo string) (kind, text string) {
	found := slices.Clone(r.Unread)
	for _, c := range r.Checks {
		if c.SLO == slo && c.Verdict != Pass {
			found = append(found, strings.TrimPrefix(c.Cluster+": ", ": ")+c.Reason)
		}
	}
	if len(found) == 0 {
		return corev1.EventTypeNormal, "This SLO would have passed."
	}
	return corev1.EventTypeWarning, "The gate found: " + desired.List(found) + "."
}
