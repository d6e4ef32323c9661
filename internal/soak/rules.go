package soak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// SharedNamespace must be the default namespace of a ruler whose groups can be shared.
const SharedNamespace = "shared"

// Rules gives the Tenant of a ruler.
func Rules(r backend.Ruler) Tenant { return ruleTenant{Ruler: r} }

type ruleTenant struct {
	backend.Ruler
	// full is set for a FullRules tenant.
	full bool
}

// DocumentOf gives the name by which the test knows a group.
func DocumentOf(a rules.Address) string { return a.Namespace + "/" + a.Group }

func addressOf(document string) rules.Address {
	namespace, group, _ := strings.Cut(document, "/")
	return rules.Address{Namespace: namespace, Group: group}
}

func (t ruleTenant) sharesGroups() bool { return !t.Capabilities().OneSharePerGroup }

func (t ruleTenant) read(ctx context.Context, name string) (map[string]document, error) {
	if name != AnyDocument {
		g, err := t.Read(ctx, addressOf(name))
		return map[string]document{name: parseGroup(g)}, err
	}
	all, err := t.List(ctx)
	out := map[string]document{}
	for a, g := range all.Documents {
		out[DocumentOf(a)] = parseGroup(g)
	}
	for _, unreadable := range all.Unreadable {
		err = errors.Join(err, unreadable)
	}
	return out, err
}

func (t ruleTenant) wipe(ctx context.Context) error {
	all, err := t.List(ctx)
	for a, g := range all.Documents {
		err = errors.Join(err, t.Write(ctx, a, rules.Group{Name: a.Group, Version: g.Version}))
	}
	foreign := []string{"eu/theirs"}
	if t.sharesGroups() {
		foreign = []string{"shared/g0", "shared/r1", "shared/theirs"}
	}
	for _, name := range foreign {
		a := addressOf(name)
		err = errors.Join(err, t.Write(ctx, a, rules.Group{Name: a.Group, Rules: []rules.Rule{
			{Record: "theirs", Expr: "vector(1) # by hand", Labels: map[string]string{"team": "other"}},
			{Alert: "Theirs", Expr: "vector(0) > 1"},
		}}))
	}
	return err
}

// release is no part of the checker, so it uses the provider's code, as the plugin does.
func (t ruleTenant) release(ctx context.Context, name string, h holder) error {
	g, err := t.Read(ctx, addressOf(name))
	if err != nil {
		return err
	}
	leave := rules.Claim{Holder: ownership.Holder{Cluster: h.cluster, UID: h.uid}}
	plan, err := rules.Read(g).Apply(leave, rules.Limits{})
	if err != nil {
		return err
	}
	return t.Write(ctx, addressOf(name), plan.Document.Group())
}

// templates gives objects of all four kinds. They meet in a few groups of one
// namespace, or each has groups of its own where the ruler needs that.
func (t ruleTenant) templates(kubeNamespace string) []template {
	placeOf := func(namespace, group, kind, name string, scope v1alpha1.Scope, cluster string) []place {
		key, byDefault := kind+"~"+kubeNamespace+"/"+name, "fleet"
		if scope == v1alpha1.ScopeCluster {
			key, byDefault = key+"~"+cluster, cluster
		}
		if t.sharesGroups() {
			byDefault = SharedNamespace
		}
		return []place{{cmp.Or(namespace, byDefault) + "/" + group, key}}
	}
	rulesOf := func(name string, version int) []v1alpha1.Rule {
		if t.full {
			return manyRules(name, version)
		}
		v := strconv.Itoa(version)
		return []v1alpha1.Rule{
			{Alert: name, Expr: intstr.FromString("up == " + v), Labels: map[string]string{"version": v}},
		}
	}
	const perCluster, perFleet = v1alpha1.ScopeCluster, v1alpha1.ScopeFleet

	var out []template
	for i, scope := range []v1alpha1.Scope{perCluster, perCluster, perCluster, perFleet} {
		name := fmt.Sprint("slo", i)
		group := func(address int) string {
			if t.sharesGroups() {
				return fmt.Sprint("g", address)
			}
			return fmt.Sprint(name, "-", address)
		}
		out = append(out, template{
			kind: v1alpha1.ServiceLevelObjectiveKind, name: name, addresses: 3,
			fill: fill(func(o *v1alpha1.ServiceLevelObjective, version, address int) {
				p := &o.ForProvider
				p.Scope, p.Group, p.Target = scope, group(address), new(99.9)
				p.Labels = map[string]string{"version": strconv.Itoa(version)}
				p.Indicator = &v1alpha1.Indicator{Probe: &v1alpha1.ProbeIndicator{Success: "up"}}
			}),
			places: func(cluster string, address int) []place {
				return placeOf("", group(address), "SLO", name, scope, cluster)
			},
		})
	}
	windowsGroup := func(address int) string {
		if t.sharesGroups() {
			return fmt.Sprint("g", address)
		}
		return fmt.Sprint("window-", address)
	}
	out = append(out, template{
		kind: v1alpha1.MaintenanceWindowKind, name: "window", addresses: 2,
		needs: func() resource.ModernManaged { return pausedSLO(kubeNamespace) },
		fill: fill(func(o *v1alpha1.MaintenanceWindow, version, address int) {
			p := &o.ForProvider
			p.Scope, p.Group, p.Reason = perCluster, windowsGroup(address), strconv.Itoa(version)
			p.Selector.MatchLabels = pausedSLO(kubeNamespace).Labels
			// So far ahead, its rules do not change with time.
			p.Start, p.Duration = metav1.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC), "1h"
		}),
		places: func(cluster string, address int) []place {
			return placeOf("", windowsGroup(address), v1alpha1.MaintenanceWindowKind, "window", perCluster, cluster)
		},
	})
	for i, scope := range []v1alpha1.Scope{perFleet, perFleet, perCluster} {
		name, namespaces := fmt.Sprint("r", i), []string{"", "other"}
		if !t.sharesGroups() {
			scope = perFleet
		}
		out = append(out, template{
			kind: v1alpha1.RuleGroupKind, name: name, addresses: len(namespaces),
			rules: func(version int) []string { return namesOf(rulesOf("Group", version)) },
			fill: fill(func(o *v1alpha1.RuleGroup, version, address int) {
				p := &o.ForProvider
				p.Scope, p.Namespace, p.Rules = scope, namespaces[address], rulesOf("Group", version)
			}),
			places: func(cluster string, address int) []place {
				return placeOf(namespaces[address], name, "RuleGroup", name, scope, cluster)
			},
		})
	}
	groups := [][]string{{"g0", "r0"}, {"g1", "r0"}, {"g2"}}
	return append(out, template{
		kind: v1alpha1.RuleNamespaceKind, name: SharedNamespace, addresses: len(groups),
		rules: func(version int) []string { return namesOf(rulesOf("Namespace", version)) },
		fill: fill(func(o *v1alpha1.RuleNamespace, version, address int) {
			p := &o.ForProvider
			p.Scope, p.Groups = perFleet, nil
			for _, g := range groups[address] {
				p.Groups = append(p.Groups, v1alpha1.FileGroup{Name: g, Rules: rulesOf("Namespace", version)})
			}
		}),
		places: func(_ string, address int) (places []place) {
			for _, g := range groups[address] {
				places = append(places, placeOf(SharedNamespace, g, "RuleNamespace", SharedNamespace, perFleet, "")...)
			}
			return places
		},
	})
}

// pausedSLO gives a MaintenanceWindow something to cover, while the other SLOs come and go.
func pausedSLO(namespace string) *v1alpha1.ServiceLevelObjective {
	o := &v1alpha1.ServiceLevelObjective{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: "covered", Labels: map[string]string{"covered": "true"},
		Annotations: map[string]string{meta.AnnotationKeyReconciliationPaused: "true"},
	}}
	o.ForProvider.Target = new(99.9)
	o.ForProvider.Indicator = &v1alpha1.Indicator{Probe: &v1alpha1.ProbeIndicator{Success: "up"}}
	return o
}
