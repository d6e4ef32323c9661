package decide

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/observed"
)

// PageBackend gives the routing backend whose tree a decision on an object in a ruler
// needs, or "" for none.
func PageBackend(o desired.Object, wanted *desired.Wanted, cfg *v1alpha1.ProviderConfigSpec) v1alpha1.Backend {
	if !pages(o, wanted, cfg) || kinds.Of(o).Rules.Page(o, *wanted, cfg) == nil {
		return ""
	}
	backend, _ := desired.Notified(cfg)
	return backend
}

// pages reports whether the object has a Routed condition.
func pages(o desired.Object, wanted *desired.Wanted, cfg *v1alpha1.ProviderConfigSpec) bool {
	return kinds.Of(o).Rules.Page != nil && wanted != nil && len(wanted.Parts) > 0 &&
		(cfg.Grafana != nil || cfg.Alertmanager != nil)
}

// followPage says where the object's page would go. Whatever is wrong with the routing
// backend shows in this condition alone, since the rules do not depend on it.
func (d *decider) followPage() {
	if !pages(d.object, d.Wanted, d.Config) {
		return
	}
	labels := d.kind.Rules.Page(d.object, *d.Wanted, d.Config)
	status := corev1.ConditionFalse
	var f finding
	switch _, whyNot := desired.Notified(d.Config); {
	case labels == nil:
		f = finding{v1alpha1.ReasonNoPage, "alerting.page is disabled, so there is no page to route"}
	case whyNot != "":
		f = finding{v1alpha1.ReasonOtherBackend, whyNot}
	default:
		status, f = routedAsLoaded(d.Tree, labels)
		d.out.TreeFingerprint = func(t observed.Tree) string {
			_, f := routedAsLoaded(t, labels)
			return f.message
		}
	}
	d.set(f.as(v1alpha1.TypeRouted, status))
}

func routed(t observed.Tree, labels map[string]string) (corev1.ConditionStatus, finding) {
	if t.Err != nil {
		return corev1.ConditionUnknown, unreadable(t.Err)
	}
	deliveries, err := t.Document.Deliveries(labels)
	if err != nil {
		return corev1.ConditionUnknown, unreadable(err)
	}
	var reached, dropping, failing []string
	for _, d := range deliveries {
		name := strconv.Quote(d.Receiver)
		if d.Dropped {
			dropping = append(dropping, name)
			continue
		}
		if d.MissingTemplate != "" {
			failing = append(failing, fmt.Sprintf("%s, which calls the missing template %q", name, d.MissingTemplate))
			continue
		}
		if timings := slices.Concat(d.MuteTimings, d.ActiveTimings); len(timings) > 0 {
			name += fmt.Sprintf(" (subject to the timings %s)", desired.List(timings))
		}
		if !slices.Contains(reached, name) {
			reached = append(reached, name)
		}
	}
	switch {
	case len(reached) > 0:
		return corev1.ConditionTrue, found(v1alpha1.ReasonReceived,
			"the page goes to %s, if the ruler sends its alerts to this tree; kubectl slo drill tests that",
			desired.List(reached))
	case len(failing) > 0:
		return corev1.ConditionFalse, found(v1alpha1.ReasonNoReceiver,
			"the page goes to %s; create a NotificationTemplate that defines it", desired.List(failing))
	case len(dropping) > 0:
		return corev1.ConditionFalse, found(v1alpha1.ReasonNoReceiver, "the page goes to %s, which notifies nobody; "+
			"add a NotificationRoute that matches its labels", desired.List(dropping))
	default:
		return corev1.ConditionFalse, found(v1alpha1.ReasonNoReceiver,
			"the backend has no routing tree; create a NotificationPolicy")
	}
}
