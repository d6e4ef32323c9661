package desired

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// calledTemplates finds the local objects that define the templates which a ContactPoint calls,
// directly or through others. The result is by the names of those definitions.
func calledTemplates(ctx context.Context, c Catalog, o Object) (map[string]Object, error) {
	point, ok := o.(*v1alpha1.ContactPoint)
	if !ok {
		return nil, nil
	}
	var calls []string
	for _, in := range point.ForProvider.Integrations {
		var settings routing.Settings
		if in.Settings != nil && json.Unmarshal(in.Settings.Raw, &settings) == nil {
			calls = append(calls, routing.TemplateCalls(settings)...)
		}
	}
	found, err := c.Find(ctx, Query{Kind: v1alpha1.NotificationTemplateKind, Namespace: o.GetNamespace()})
	if err != nil {
		return nil, fmt.Errorf("cannot look for a %s: %w", v1alpha1.NotificationTemplateKind, err)
	}
	found = slices.DeleteFunc(found, func(t Object) bool { return !mayRefer(o, t) })
	slices.SortFunc(found, oldestFirst)
	bodies, definers := map[string]string{}, map[string][]Object{}
	for _, candidate := range found {
		t, _ := candidate.(*v1alpha1.NotificationTemplate)
		for name, body := range (routing.Template{Name: ExternalName(t), Text: t.ForProvider.Template}).Definitions() {
			if definers[name] = append(definers[name], t); len(definers[name]) == 1 {
				bodies[name] = body
			}
		}
	}
	out := map[string]Object{}
	for _, name := range routing.Reached(calls, bodies) {
		if all := staying(definers[name]); len(all) > 0 {
			out[name] = all[0]
		}
	}
	return out, nil
}

// TemplatesCalled gives the value for the Through of a ContactPoint's claim.
func TemplatesCalled(in Input) map[string]ownership.Holder {
	through := map[string]ownership.Holder{}
	for name, o := range in.Links.templates {
		if !routing.IsBuiltIn(name) && !OnlyObserves(o) {
			through[routing.DefinitionName(name)] = Holder(o, in.Config.Cluster.Name)
		}
	}
	return through
}
