package scenario

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
)

// supportedPolicies has every list that Crossplane supports. The empty one pauses an object.
var supportedPolicies = sync.OnceValue(func() []xpv2.ManagementPolicies {
	actions := []xpv2.ManagementAction{
		xpv2.ManagementActionAll, xpv2.ManagementActionObserve, xpv2.ManagementActionCreate,
		xpv2.ManagementActionUpdate, xpv2.ManagementActionDelete, xpv2.ManagementActionLateInitialize,
	}
	var all []xpv2.ManagementPolicies
	for set := range 1 << len(actions) {
		policies := xpv2.ManagementPolicies{}
		for i, action := range actions {
			if set>>i&1 == 1 {
				policies = append(policies, action)
			}
		}
		if managed.NewManagementPoliciesResolver(true, policies).Validate() == nil {
			all = append(all, policies)
		}
	}
	return all
})

// A recipe is the random numbers from which an object is built. An edit changes one of them.
type recipe struct{ content, place, name, scope, adopt, policies, paused int }

func (c *recipe) numbers() []*int {
	return []*int{&c.content, &c.place, &c.name, &c.scope, &c.adopt, &c.policies, &c.paused}
}

func oneOf[T any](n int, choices ...T) T { return choices[n%len(choices)] }

// randomObjects are those that each cluster can have. They use few names, so that they often meet.
var randomObjects = []string{
	"ServiceLevelObjective/a", "ServiceLevelObjective/b", "ServiceLevelObjective/c", "RuleGroup/a", "RuleGroup/b",
	"RuleNamespace/a", "ContactPoint/a", "ContactPoint/b", "MuteTiming/a", "NotificationPolicy/a",
	"NotificationPolicy/b", "NotificationRoute/a", "NotificationRoute/b", "InhibitRule/a", "NotificationTemplate/a",
	"NotificationTemplate/b", "MaintenanceWindow/a", "MaintenanceWindow/b",
}

// build makes one of randomObjects.
func (e *env) build(id string, c recipe) desired.Object {
	kind, name, _ := strings.Cut(id, "/")
	adopt, namespace := c.adopt%3 == 0, oneOf(c.place/3, "", "", "a", "b")
	scope := oneOf(c.scope, v1alpha1.ScopeCluster, v1alpha1.ScopeFleet)
	list := oneOf(c.content, records(name, 1), []v1alpha1.Rule{record(name+"0", "2")}, records(name, 3),
		records("x", 1),
		records(name, 2), nil, []v1alpha1.Rule{record(name+"0", "sum(")})
	receiver := oneOf(c.place, "receiver: a", "receiverRef: {name: a}", "receiver: b", "receiver: dba")

	var o desired.Object
	switch kind {
	case "ServiceLevelObjective":
		o = e.slo(name, func(p *v1alpha1.SLOParameters) {
			p.Target, p.Group = new(oneOf(c.content, 99.9, 99)), oneOf(c.place, "a", "b", "")
			p.Namespace, p.Scope, p.Adopt = namespace, scope, adopt
			if c.content%5 == 0 {
				p.Indicator = journeyOf(oneOf(c.content/5, "a", "b"))
			}
		})
	case v1alpha1.MaintenanceWindowKind:
		w := e.maintenance(name, time.Date(2100, time.March, 7, 2, 0, 0, 0, time.UTC),
			oneOf(c.content, "1h", "2h", "0"))
		w.ForProvider.Namespace, w.ForProvider.Group, w.ForProvider.Scope = namespace, oneOf(c.place, "", "a"), scope
		o = w
	case v1alpha1.RuleGroupKind:
		g := e.ruleGroup(name, list...)
		g.ForProvider.Namespace, g.ForProvider.Scope, g.ForProvider.Adopt = namespace, scope, adopt
		g.ForProvider.Interval, o = oneOf[v1alpha1.Duration](c.content/7, "", "", "30s"), g
	case v1alpha1.RuleNamespaceKind:
		groups := []v1alpha1.FileGroup{{Name: "a", Rules: list}, {Name: "c", Rules: records("y", 2)}}
		n := e.ruleNamespace(name, oneOf(c.place, groups, groups[:1], groups[1:], nil)...)
		n.ForProvider.Scope, n.ForProvider.Adopt, o = scope, adopt, n
	case "ContactPoint":
		p := oneOf(c.place, e.contactPoint(name), e.contactPoint(name), e.calling(name, "title"))
		p.ForProvider.Integrations = slices.Repeat(p.ForProvider.Integrations, oneOf(c.content, 1, 2))
		p.ForProvider.Adopt, o = adopt, p
	case "MuteTiming":
		m := e.muteTiming(name, v1alpha1.TimeInterval{Weekdays: []string{oneOf(c.content, "monday", "friday")}})
		m.ForProvider.Adopt, o = adopt, m
	case v1alpha1.InhibitRuleKind:
		r := e.inhibitRule(name, oneOf(c.content, "slo", "team"))
		r.ForProvider.Adopt, o = adopt, r
	case v1alpha1.NotificationTemplateKind:
		t := e.template(name, define(oneOf(c.place, "title", name+".title"), oneOf(c.content, "1", "2", "{{")))
		t.ForProvider.Adopt, o = adopt, t
	case "NotificationPolicy":
		p := e.policy(name, fmt.Sprintf("{%s, groupWait: %s}", receiver, oneOf(c.content, "1s", "2s")))
		p.ForProvider.Adopt, o = adopt, p
	default:
		r := e.branch(name, oneOf[int32](c.scope, 1, 200), fmt.Sprintf("{%s, matchers: [team=%s], muteTimings: [%s]}",
			receiver, oneOf(c.content, name, name, "db"), oneOf(c.content/3, "", "", "a")))
		r.ForProvider.Adopt, o = adopt, r
	}

	external := oneOf(c.name, name, name, name, name, "a", "dba")
	if external == name {
		external = o.DefaultExternalName()
	}
	o.SetAnnotations(map[string]string{
		meta.AnnotationKeyExternalName: external, meta.AnnotationKeyReconciliationPaused: fmt.Sprint(c.paused%12 == 0),
	})
	if c.policies%5 < 2 {
		o.SetManagementPolicies(oneOf(c.policies/5, supportedPolicies()...))
	}
	return o
}

func TestRandomObjectsAreOfEveryKind(t *testing.T) {
	var want, got []string
	for _, kind := range kinds.All() {
		want = append(want, kind.Name)
	}
	for _, id := range randomObjects {
		got = append(got, (&env{t: t}).build(id, recipe{}).KindName())
	}
	if slices.Sort(want); equal(slices.Compact(slices.Sorted(slices.Values(got))), want) != nil {
		t.Errorf("the kinds are %v, and the random objects are %v", want, got)
	}
}
