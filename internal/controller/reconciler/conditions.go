package reconciler

import (
	"errors"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// Condition gives a condition without a time.
func Condition(t xpv2.ConditionType, status corev1.ConditionStatus, reason xpv2.ConditionReason, message string) xpv2.Condition {
	return xpv2.Condition{Type: t, Status: status, Reason: reason, Message: message}
}

// Set stamps conditions and sets them. One that says the same keeps its time.
func Set(o desired.Object, conditions ...xpv2.Condition) {
	for _, c := range conditions {
		c.LastTransitionTime = metav1.Now()
		o.SetConditions(c.WithObservedGeneration(o.GetGeneration()))
	}
}

// SetReady says why the object is not Ready. Nothing is known to be up to date then.
func SetReady(o desired.Object, status corev1.ConditionStatus, reason xpv2.ConditionReason, message string) {
	Set(o, Condition(xpv2.TypeReady, status, reason, message), Condition(xpv2.TypeUpToDate, status, reason, ""))
	if status == corev1.ConditionUnknown && o.GetCondition(v1alpha1.TypeEvaluating).Reason != "" {
		Set(o, Condition(v1alpha1.TypeEvaluating, status, reason, ""))
	}
}

// SetImported reports on an object that only observes. absent is the message if
// it has not been found.
func SetImported(o desired.Object, found bool, absent string) {
	if found {
		Set(o, xpv2.Available(), xpv2.ObserveMatched())
	} else {
		SetReady(o, corev1.ConditionFalse, xpv2.ReasonUnavailable, absent)
	}
}

// SetFailed makes an error the reason why the object is not Ready.
func SetFailed(o desired.Object, err error) {
	status, reason := Classify(err)
	SetReady(o, status, reason, err.Error())
}

// Classify gives the status and reason that an error means.
func Classify(err error) (corev1.ConditionStatus, xpv2.ConditionReason) {
	if _, ok := errors.AsType[*problem.InvalidError](err); ok {
		return corev1.ConditionFalse, v1alpha1.ReasonInvalid
	}
	if _, ok := errors.AsType[*problem.MissingError](err); ok {
		return corev1.ConditionFalse, v1alpha1.ReasonWaiting
	}
	switch {
	case errors.Is(err, problem.ErrRejected):
		return corev1.ConditionFalse, v1alpha1.ReasonRejected
	case errors.Is(err, problem.ErrUnauthorized):
		return corev1.ConditionUnknown, v1alpha1.ReasonUnauthorized
	default:
		return corev1.ConditionUnknown, v1alpha1.ReasonUnreachable
	}
}
