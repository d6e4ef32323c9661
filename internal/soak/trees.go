package soak

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// Tree gives the Tenant of a Grafana organisation or an Alertmanager.
// inhibits is false for a Grafana that is too old for inhibit rules.
func Tree(r backend.Router, inhibits bool) Tenant { return treeTenant{r, inhibits} }

type treeTenant struct {
	backend.Router
	inhibits bool
}

const (
	treeDocument = "tree"
	theirs       = "theirs"
)

// isOurs reports whether an object gives content outside the tree that name.
func isOurs(name string) bool {
	return slices.Contains([]string{"cp", "mt", "nt", "ir"}, name[:min(len(name), 2)])
}

func (t treeTenant) read(ctx context.Context, _ string) (map[string]document, error) {
	c, err := t.Read(ctx, routing.Address{})
	return map[string]document{treeDocument: parseTree(c)}, err
}

func (t treeTenant) wipe(ctx context.Context) error {
	base, err := t.Read(ctx, routing.Address{})
	if err != nil {
		return err
	}
	change := routing.Change{
		Base: base,
		PutReceivers: []routing.Receiver{{Name: theirs, Integrations: []routing.Integration{
			{Type: "webhook", Settings: routing.Settings{"url": "http://127.0.0.1:9/theirs"}},
		}}},
		PutTimings: []routing.Timing{{Name: theirs, Intervals: []routing.Interval{{Weekdays: []string{"sunday"}}}}},
		Root: &routing.Route{Receiver: theirs, GroupBy: []string{theirs}, Routes: []routing.Route{
			{Matchers: []routing.Matcher{{Name: "team", Op: "=", Value: theirs}}, MuteTimings: []string{theirs}},
		}},
	}
	change.PutTemplates = []routing.Template{{Name: theirs, Text: `{{ define "theirs" }}theirs{{ end }}`}}
	for _, file := range base.Templates {
		if isOurs(file.Name) {
			change.DeleteTemplates = append(change.DeleteTemplates, file.Name)
		}
	}
	if t.inhibits && !slices.ContainsFunc(base.Inhibitions, func(in routing.Inhibition) bool { return in.Name == "" }) {
		team := []routing.Matcher{{Name: "team", Op: "=", Value: theirs}}
		change.PutInhibitions = []routing.Inhibition{{Source: team, Target: team}}
	}
	for _, in := range base.Inhibitions {
		if in.Name != "" {
			change.DeleteInhibitions = append(change.DeleteInhibitions, in.ID)
		}
	}
	for _, r := range base.Receivers {
		if isOurs(r.Name) {
			change.DeleteReceivers = append(change.DeleteReceivers, r.Name)
		}
	}
	for _, timing := range base.Timings {
		if isOurs(timing.Name) {
			change.DeleteTimings = append(change.DeleteTimings, timing.Name)
		}
	}
	return t.Write(ctx, routing.Address{}, change)
}

// release is no part of the checker, so it uses the provider's code, as the plugin does.
func (t treeTenant) release(ctx context.Context, _ string, h holder) error {
	var leave routing.Claim
	leave.Holder = ownership.Holder{Cluster: h.cluster, UID: h.uid}
	for {
		c, err := t.Read(ctx, routing.Address{})
		if err != nil {
			return err
		}
		doc := routing.Read(c)
		changes := doc.Sweep()
		if plan := doc.Apply(leave); plan.Changed {
			changes = []routing.Change{plan.Document.Change()}
		}
		if len(changes) == 0 {
			return nil
		}
		if err := t.Write(ctx, routing.Address{}, changes[0]); err != nil {
			return err
		}
	}
}

// templates gives objects of all routing kinds. Two policies compete for the root,
// and the others move by a change of their external name.
func (t treeTenant) templates(kubeNamespace string) []template {
	year := func(version int) string { return strconv.Itoa(firstYear + version) }
	var out []template
	for _, name := range []string{"policy0", "policy1"} {
		out = append(out, template{
			kind: v1alpha1.NotificationPolicyKind, name: name, addresses: 1,
			fill: fill(func(o *v1alpha1.NotificationPolicy, version, _ int) {
				p := &o.ForProvider
				p.Adopt, p.Route = true, &v1alpha1.Route{}
				p.Route.Receiver, p.Route.GroupBy = theirs, []string{"v" + year(version)}
			}),
			places: func(string, int) []place { return []place{{treeDocument, rootKey}} },
		})
	}
	add := func(kind, name, keyPrefix string, content filler) {
		external := func(address int) string { return name + "-" + strconv.Itoa(address) }
		out = append(out, template{
			kind: kind, name: name, addresses: 2,
			fill: func(o resource.ModernManaged, version, address int) {
				meta.SetExternalName(o, external(address))
				content(o, version, address)
			},
			places: func(_ string, address int) []place {
				return []place{{treeDocument, kind + "~" + keyPrefix + external(address)}}
			},
		})
	}
	for _, name := range []string{"route0", "route1", "route2"} {
		add(v1alpha1.NotificationRouteKind, name, kubeNamespace+"/",
			fill(func(o *v1alpha1.NotificationRoute, version, _ int) {
				route := &v1alpha1.Route{}
				route.Matchers = []v1alpha1.Matcher{v1alpha1.Matcher(`team="` + name + `"`)}
				route.GroupBy = []string{"v" + year(version)}
				o.ForProvider.Route = route
			}))
	}
	// Without adopt, content of its own that has lost its mark would keep such an object waiting.
	for _, name := range []string{"cp0", "cp1"} {
		add(v1alpha1.ContactPointKind, name, "", fill(func(o *v1alpha1.ContactPoint, version, _ int) {
			settings := &extv1.JSON{Raw: fmt.Appendf(nil, `{"url":"http://127.0.0.1:9/%s"}`, year(version))}
			p := &o.ForProvider
			p.Adopt, p.Integrations = true, []v1alpha1.Integration{{Type: "webhook", Settings: settings}}
		}))
	}
	add(v1alpha1.MuteTimingKind, "mt0", "", fill(func(o *v1alpha1.MuteTiming, version, _ int) {
		p := &o.ForProvider
		p.Adopt, p.Intervals = true, []v1alpha1.TimeInterval{{Years: []string{year(version)}}}
	}))
	add(v1alpha1.NotificationTemplateKind, "nt0", "", fill(func(o *v1alpha1.NotificationTemplate, version, at int) {
		p := &o.ForProvider
		p.Adopt, p.Template = true, fmt.Sprintf(`{{ define "at%d" }}v%s{{ end }}`, at, year(version))
	}))
	if t.inhibits {
		add(v1alpha1.InhibitRuleKind, "ir0", kubeNamespace+"/", fill(func(o *v1alpha1.InhibitRule, version, _ int) {
			p := &o.ForProvider
			p.SourceMatchers, p.TargetMatchers = []v1alpha1.Matcher{"severity=critical"}, []v1alpha1.Matcher{"team=a"}
			p.Adopt, p.Equal = true, []string{"v" + year(version)}
		}))
	}
	return out
}
