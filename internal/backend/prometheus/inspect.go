package prometheus

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/kube"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Inspect implements backend.Inspector.
func (r *ruler) Inspect(ctx context.Context, loaded map[rules.Address][]backend.LoadedRule) backend.Inspection {
	// One failed request must not make a warning come and go.
	if r.retention != nil {
		if d, err := r.retention(ctx, r.server, r.prefix); err == nil {
			r.lastRetention.Store(int64(d))
		}
	}
	out := backend.Inspection{Retention: time.Duration(r.lastRetention.Load()), IfNotLoaded: map[string]string{}}
	objects, _ := r.all(ctx) // Loaded reports a failure.
	selected := map[string]bool{}
	for a := range loaded {
		selected[ObjectName(a.Namespace)] = true
	}
	common, some := commonLabels(objects, selected)
	for _, o := range objects {
		if namespace, ok := o.rulerNamespace(); ok {
			out.IfNotLoaded[namespace] = r.whyNotLoaded(o, selected[o.Metadata.Name], common, some)
		}
	}
	return out
}

// commonLabels gives the labels that all of the named objects have, and whether there are any such objects.
func commonLabels(objects []*object, named map[string]bool) (common labels.Set, some bool) {
	for _, o := range objects {
		switch {
		case !named[o.Metadata.Name]:
		case !some:
			common, some = maps.Clone(o.Metadata.Labels), true
		default:
			maps.DeleteFunc(common, func(name, value string) bool { return o.Metadata.Labels[name] != value })
		}
	}
	return common, some
}

// usualSelectors are the labels by which the usual installations select rules.
var usualSelectors = []string{"release", "prometheus", "role"}

// whyNotLoaded gives the likely cause if one of an object's groups does not run as it is stored.
// The operator does not say why it leaves an object out, so this compares it with those it takes.
func (r *ruler) whyNotLoaded(o *object, selected bool, common labels.Set, othersSelected bool) string {
	namespace := r.client.resource.Namespace
	name := "the PrometheusRule " + namespace + "/" + o.Metadata.Name
	for _, b := range o.Status.Bindings {
		for _, c := range b.Conditions {
			if c.Status == monitoringv1.ConditionFalse && c.ObservedGeneration == o.Metadata.Generation {
				return fmt.Sprintf("the operator refuses %s for %s/%s: %s", name, b.Namespace, b.Name,
					r.server.Excerpt(c.Message))
			}
		}
	}
	lacking := maps.Clone(common)
	maps.DeleteFunc(lacking, func(name, value string) bool {
		return o.Metadata.Labels[name] == value || name == kube.ManagedBy
	})
	usual := maps.Clone(lacking)
	maps.DeleteFunc(usual, func(name, _ string) bool { return !slices.Contains(usualSelectors, name) })
	if len(usual) > 0 {
		lacking = usual
	}
	fix := "spec.ruler.objects.labels"
	if !o.isOurs() {
		fix = "that object, which the provider did not create and so does not label"
	}

	const wait = "a change takes up to two minutes to arrive; if this lasts, "
	switch {
	case !selected && len(lacking) > 0:
		return fmt.Sprintf(wait+"the server's ruleSelector probably leaves out %s: those that it loads have %s, "+
			"so add what it selects by to %s", name, strings.ReplaceAll(lacking.String(), ",", ", "), fix)
	case !selected && !othersSelected:
		cause := fmt.Sprintf(wait+"check that the server's ruleNamespaceSelector covers %q, from which it reports "+
			"no rules, and that its ruleSelector matches %s; kube-prometheus-stack wants the label release, with "+
			"the name of its Helm release, in %s", namespace, name, fix)
		if r.name != "Prometheus" && !r.hasRulesURL {
			cause += "; and set spec.ruler.rulesURL to the server that runs the rules"
		}
		return cause
	}
	return fmt.Sprintf(wait+"look at the events of %s and at the server's log, since one invalid rule "+
		"holds up a whole object", name)
}
