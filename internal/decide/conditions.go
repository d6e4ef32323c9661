package decide

import (
	"errors"
	"fmt"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// A finding is a reason for a condition to be false. The zero finding is none.
type finding struct {
	reason  xpv2.ConditionReason
	message string
}

func found(reason xpv2.ConditionReason, format string, args ...any) finding {
	return finding{reason, fmt.Sprintf(format, args...)}
}

func (f finding) as(t xpv2.ConditionType, status corev1.ConditionStatus) xpv2.Condition {
	return xpv2.Condition{Type: t, Status: status, Reason: f.reason, Message: f.message}
}

// stillReady reports whether an object with this finding is Ready, and only not UpToDate.
func (f finding) stillReady() bool {
	switch f.reason {
	case "", v1alpha1.ReasonSuperseded, v1alpha1.ReasonNoRoom, v1alpha1.ReasonLeftOut, xpv2.ReasonUpdateRestricted:
		return true
	}
	return false
}

func (d *decider) set(conditions ...xpv2.Condition) {
	for _, c := range conditions {
		c.LastTransitionTime = metav1.NewTime(d.Now)
		d.out.Conditions = append(d.out.Conditions, c.WithObservedGeneration(d.object.GetGeneration()))
	}
}

// judge sets Ready and UpToDate from the findings in each of the object's documents.
// Each has the first reason that any gives, and the messages of all that give it.
func (d *decider) judge(findings ...finding) {
	var first finding
	for _, f := range findings {
		if first.reason == "" || first.stillReady() && !f.stillReady() {
			first = f
		}
	}
	const mostMessages = 10
	var messages []string
	for _, f := range findings {
		if f.reason == first.reason && len(messages) < mostMessages {
			messages = append(messages, f.message)
		}
	}
	switch first.message = strings.Join(messages, "\n"); {
	case first.reason == "":
		d.set(xpv2.Available(), xpv2.ObserveMatched())
	case first.stillReady():
		d.set(xpv2.Available(), first.as(xpv2.TypeUpToDate, corev1.ConditionFalse))
	default:
		d.notReady(corev1.ConditionFalse, first)
	}
}

// notReady says why the object is not Ready. Nothing is known to be up to date then.
func (d *decider) notReady(status corev1.ConditionStatus, f finding) {
	reasonOnly := finding{reason: f.reason}
	d.set(f.as(xpv2.TypeReady, status), reasonOnly.as(xpv2.TypeUpToDate, status))
	if status == corev1.ConditionUnknown && d.object.GetCondition(v1alpha1.TypeEvaluating).Reason != "" {
		d.set(reasonOnly.as(v1alpha1.TypeEvaluating, status))
	}
}

// fail makes an error the reason why the object is not Ready.
func (d *decider) fail(err error) {
	status, f := classify(err)
	if f.reason == v1alpha1.ReasonConfigError && !hasWritten(d.object) {
		// An install often brings the config after the objects.
		status, f.reason = corev1.ConditionFalse, v1alpha1.ReasonWaiting
	}
	d.out.Err = err
	d.notReady(status, f)
	d.forgetBudget(f.reason)
}

// judgeObserver reports on an object that only observes.
func (d *decider) judgeObserver(exists bool, otherwise string) {
	if d.out.Absent = !exists; exists {
		d.judge()
	} else {
		d.judge(finding{xpv2.ReasonUnavailable, otherwise})
	}
}

// classify gives the status and reason that an error means.
func classify(err error) (corev1.ConditionStatus, finding) {
	status, reason := corev1.ConditionUnknown, v1alpha1.ReasonKubernetesError
	switch _, inConfig := errors.AsType[*problem.ConfigError](err); {
	case inConfig:
		reason = v1alpha1.ReasonConfigError
	case problem.IsInvalid(err):
		status, reason = corev1.ConditionFalse, v1alpha1.ReasonInvalid
	case problem.IsMissing(err):
		status, reason = corev1.ConditionFalse, v1alpha1.ReasonWaiting
	case errors.Is(err, problem.ErrRejected):
		status, reason = corev1.ConditionFalse, v1alpha1.ReasonRejected
	case errors.Is(err, problem.ErrUnauthorized):
		reason = v1alpha1.ReasonUnauthorized
	case errors.Is(err, problem.ErrConflict):
		reason = v1alpha1.ReasonContended
	case errors.Is(err, problem.ErrUnavailable):
		reason = v1alpha1.ReasonUnreachable
	}
	return status, finding{reason, err.Error()}
}

// holds reports whether a share names the claim's object as a holder.
func holds[B ownership.Body[B]](share ownership.Share[B], c ownership.Claim[B]) bool {
	_, ok := share.Mark.Entry(c.Holder)
	return ok
}

// lost reports whether the object's content is missing from a share, or has been changed.
func lost[B ownership.Body[B]](share ownership.Share[B], c ownership.Claim[B]) bool {
	w := c.Wants[0]
	return !holds(share, c) || share.Mark.Live == w.Digest && !w.Content.Body.Equal(share.Content.Body)
}

// The ends of messages that rules and trees share.
const (
	forbiddenFix  = "and managementPolicies forbid the write; allow Create and Update"
	supersededFix = "bring this object to that version, or edit it to make its own live; " +
		"if the objects are equal, their providers' versions differ, and this ends with the last upgrade"
)
