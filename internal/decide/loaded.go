package decide

import (
	"fmt"
	"time"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/ownership"
)

// This file has the findings for servers that load their content from Kubernetes objects, where
// what is stored need not be what runs.

// noData says what to check if an SLO's rules run and find no series.
func (o observer) noData(v observed.Ruler) finding {
	if c := o.location.Cluster; v.Capabilities.LocalSeries && c.Filter && c.Name != "" {
		return found(v1alpha1.ReasonNoData, "the indicator selects no series with %s=%q; Prometheus's own series "+
			`lack its external labels, so set spec.cluster.label to "" in the provider config, unless they get `+
			"that label when they are scraped", c.Label, c.Name)
	}
	return found(v1alpha1.ReasonNoData,
		"the indicator selects no series; check its selectors, and that the series have the cluster's label")
}

// healthy is the reason for rules that run. It warns if the server forgets part of an SLO's window.
func (o observer) healthy(v observed.Ruler) finding {
	kept, window := v.Inspection.Retention, o.location.Window
	if kept == 0 || kept >= window || o.kind.HasData == nil {
		return finding{reason: v1alpha1.ReasonHealthy}
	}
	return found(v1alpha1.ReasonShortRetention, "the server keeps its series for %s and the window is %s, so the "+
		"budget is only an estimate; raise the server's retention to more than the window", days(kept), days(window))
}

// days prints 14d where Prometheus would print 2w.
func days(d time.Duration) string {
	const day = 24 * time.Hour
	if d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return model.Duration(d).String()
}

// NotLoadedFix says what to do about a routing configuration that the Alertmanager does not run.
const NotLoadedFix = "a change takes up to two minutes to arrive; if this lasts, check that " +
	"spec.alertmanager.configSecret names the Secret of the Alertmanager at spec.alertmanager.url, " +
	"and look in its log and its operator's"

// notLoaded has a finding if the server does not run the stored version of a share.
func notLoaded(t observed.Tree, key ownership.Key) (corev1.ConditionStatus, finding) {
	switch {
	case t.Loaded == nil:
	case t.Loaded.Err != nil:
		f := unreadable(t.Loaded.Err)
		return corev1.ConditionUnknown,
			found(f.reason, "it is stored, but whether it is loaded is not known: %s", f.message)
	case !t.IsLoaded(key):
		return corev1.ConditionFalse,
			found(v1alpha1.ReasonNotLoaded, "it is stored, but the Alertmanager has not loaded it; "+NotLoadedFix)
	}
	return corev1.ConditionTrue, finding{}
}

// routedAsLoaded follows a page through the tree that the server runs. An operator may have added
// routes to that which are not in the stored one.
func routedAsLoaded(t observed.Tree, labels map[string]string) (corev1.ConditionStatus, finding) {
	stored, storedFinding := routed(t, labels)
	if t.Loaded == nil || t.Err != nil {
		return stored, storedFinding
	}
	status, f := routed(observed.Tree{Read: *t.Loaded}, labels)
	if status == corev1.ConditionFalse && stored == corev1.ConditionTrue {
		f = found(v1alpha1.ReasonNotLoaded, "the Alertmanager has not loaded the page's route; "+NotLoadedFix)
	}
	return status, f
}
