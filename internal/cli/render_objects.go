package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kyaml "sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/prometheus"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// renderPrometheusRules prints one object for each ruler namespace, named as the provider would name it.
func (a *app) renderPrometheusRules(ctx context.Context, r rendering) error {
	if invalid := metavalidation.ValidateLabels(r.labels, field.NewPath("--label")); len(invalid) > 0 {
		return invalid[0]
	}
	assume := r.assumptions()
	assume.DefaultFlavor = v1alpha1.FlavorPrometheus
	groups, found := r.set.Rules(ctx, assume)
	if err := a.report(append(r.problems, found...)); err != nil {
		return err
	}
	objects, err := prometheusRules(groups, r.labels)
	if err != nil {
		a.note("%v", err)
		return foundIf(true)
	}
	if a.output == formatJSON {
		list := metav1.TypeMeta{APIVersion: "v1", Kind: "List"}
		return a.printFile(monitoringv1.PrometheusRuleList{TypeMeta: list, Items: objects}, nil)
	}
	out := bufio.NewWriter(a.Out)
	for _, o := range objects {
		text, err := kyaml.Marshal(o)
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return err
		}
		_, _ = fmt.Fprintf(out, "---\n%s", text) // Flush reports a failure.
	}
	return out.Flush()
}

// prometheusRules gives the objects the Kubernetes namespace and labels of their config, if it has any.
func prometheusRules(groups []*manifest.Group, labels map[string]string) ([]monitoringv1.PrometheusRule, error) {
	type key struct{ kubernetes, ruler string }
	var order []key
	members, places := map[key][]rules.Group{}, map[key]v1alpha1.RuleObjects{}
	for _, g := range groups {
		k := key{g.Objects.Namespace, g.Address.Namespace}
		if members[k] == nil {
			order, places[k] = append(order, k), g.Objects
		}
		if slices.ContainsFunc(members[k], func(o rules.Group) bool { return o.Name == g.Group.Name }) {
			return nil, fmt.Errorf("two provider configs both give %s; render each one's objects alone", g.Address)
		}
		members[k] = append(members[k], g.Group)
	}
	out := make([]monitoringv1.PrometheusRule, len(order))
	for i, k := range order {
		o, err := prometheus.Render(k.ruler, members[k])
		if err != nil {
			return nil, err
		}
		o.Namespace, o.Labels = k.kubernetes, map[string]string{}
		maps.Copy(o.Labels, places[k].Labels)
		maps.Copy(o.Labels, labels)
		out[i] = *o
	}
	return out, nil
}
