package servicelevelobjective

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/treestore"
	"github.com/provider-slo/provider-slo/internal/controller/reconciler"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// setRouted says where the SLO's page would go. Whatever is wrong with the
// routing backend shows in this condition alone: the rules do not depend on it.
func setRouted(ctx context.Context, pass reconciler.Pass, o *v1alpha1.ServiceLevelObjective, loc desired.Location, parts []desired.Part) {
	cfg := pass.Conn.Config
	if cfg.Grafana == nil && cfg.Alertmanager == nil {
		return
	}
	labels := desired.PageLabels(o, loc, parts, cfg.Ruler.Flavor)
	backend, whyNot := desired.Notified(cfg)
	switch {
	case labels == nil:
		reconciler.Set(o, routed(corev1.ConditionFalse, v1alpha1.ReasonNoPage, "alerting.page is disabled, so there is no page to route"))
		return
	case whyNot != "":
		reconciler.Set(o, routed(corev1.ConditionFalse, v1alpha1.ReasonOtherBackend, whyNot))
		return
	}
	store, err := pass.Conn.Tree(ctx, backend)
	if err != nil {
		reconciler.Set(o, routed(corev1.ConditionUnknown, v1alpha1.ReasonConfigError, err.Error()))
		return
	}

	watch := treestore.Watch{Wake: pass.Wake}
	if doc, err := store.Peek(ctx); err != nil {
		status, reason := reconciler.Classify(err)
		reconciler.Set(o, routed(status, reason, err.Error()))
	} else {
		c := judgePage(doc, labels)
		reconciler.Set(o, c)
		watch.Seen, watch.Sight = c.Message, func(d routing.Document) string { return judgePage(d, labels).Message }
	}
	store.Watch(string(o.GetUID()), watch)
}

func routed(status corev1.ConditionStatus, reason xpv2.ConditionReason, message string) xpv2.Condition {
	return reconciler.Condition(v1alpha1.TypeRouted, status, reason, message)
}

func judgePage(doc routing.Document, labels map[string]string) xpv2.Condition {
	deliveries, err := doc.Deliveries(labels)
	if err != nil {
		return routed(corev1.ConditionUnknown, v1alpha1.ReasonUnreachable, err.Error())
	}
	var reached, dropping []string
	for _, d := range deliveries {
		name := strconv.Quote(d.Receiver)
		if d.Dropped {
			dropping = append(dropping, name)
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
		return routed(corev1.ConditionTrue, v1alpha1.ReasonReceived, "the page goes to "+desired.List(reached))
	case len(dropping) > 0:
		return routed(corev1.ConditionFalse, v1alpha1.ReasonNoReceiver,
			fmt.Sprintf("the page goes to %s, which notifies nobody; add a NotificationRoute that matches its labels", desired.List(dropping)))
	default:
		return routed(corev1.ConditionFalse, v1alpha1.ReasonNoReceiver, "the backend has no routing tree; create a NotificationPolicy")
	}
}
