package scenario

import (
	"context"
	"errors"
	"fmt"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

func allowing(actions ...xpv2.ManagementAction) xpv2.ManagementPolicies {
	return append(xpv2.ManagementPolicies{xpv2.ManagementActionObserve}, actions...)
}

// restricted gives the group g with one expression, under some policies.
func (e *env) restricted(expr string, policies xpv2.ManagementPolicies) *v1alpha1.RuleGroup {
	g := e.ruleGroup("g", record("a", expr))
	g.ManagementPolicies = policies
	return g
}

// Whether a write is a creation depends on the backend, and not on the object's status.
func TestPlanAfterAWipe(t *testing.T) {
	for action, want := range map[xpv2.ManagementAction][]string{
		xpv2.ManagementActionCreate: {"Create g/g affects [] beside []"},
		xpv2.ManagementActionUpdate: {"g Unavailable"},
	} {
		t.Run(string(action), func(t *testing.T) {
			runTree(t, grafana, func(e *tree) {
				route := func() *v1alpha1.NotificationRoute { return e.branch("r", 1, `{matchers: [team=a]}`) }
				limited := route()
				limited.ManagementPolicies = allowing(action)
				e.eu.install(e.restricted("1", nil), route())
				e.eu.apply(e.restricted("1", allowing(action)), limited)
				e.polls(1)

				e.router.Replace(routing.Config{})
				p := e.eu.planned("apply", limited)
				e.polls(3)
				created := len(e.whole().Root.Unmarked().Routes)
				e.must(errors.Join(equal(len(p.Writes), created),
					equal(created == 1, action == xpv2.ManagementActionCreate)))

				e.ruler.Replace(nil)
				e.must(equal(e.eu.predicts("apply", e.restricted("1", allowing(action))), want))
			})
		})
	}
}

func TestPlanIsBlockedByAForbiddenWrite(t *testing.T) {
	run(t, func(e *env) {
		blocked := func(g *v1alpha1.RuleGroup, state xpv2.ConditionReason) {
			e.t.Helper()
			e.quiet(func() {
				p := e.eu.planned("apply", g)
				e.must(errors.Join(equal(p.Blocked(), 1), equal(p.Objects[0].State, string(state)),
					equal(p.Writes, nil)))
			})
		}
		blocked(e.restricted("1", allowing(xpv2.ManagementActionUpdate)), xpv2.ReasonUnavailable)
		e.eu.apply(e.restricted("1", nil))
		e.eu.ready(e.restricted("1", nil))
		blocked(e.restricted("2", allowing(xpv2.ManagementActionCreate)), xpv2.ReasonUpdateRestricted)
	})
}

func TestPlanShowsTheDeletionOfAnObjectThatNowOnlyObserves(t *testing.T) {
	run(t, func(e *env) {
		e.eu.install(e.restricted("1", nil))
		e.eu.apply(e.restricted("1", allowing(xpv2.ManagementActionDelete)))
		e.polls(1)
		e.must(equal(e.eu.predicts("delete", e.restricted("1", nil)), []string{"Delete g/g affects [] beside []"}))
	})
}

func TestPlanKnowsWhichSettingsTheRulerDrops(t *testing.T) {
	runBare(t, inmemory.Options{}, func(e *env) {
		e.ruler = memory.NewRuler(memory.RulerOptions{Drops: []string{"limit"}})
		e.fleet.SetRuler(inmemory.RulerOf(e.eu.config()), e.ruler)
		limited := func(name string) *v1alpha1.RuleGroup {
			g := e.ruleGroup(name, record("a", "1"))
			g.ForProvider.Limit = 5
			return g
		}
		e.eu.create(e.eu.config(), limited("first"))
		e.eu.unready(limited("first"), v1alpha1.ReasonInvalid, "limit", "is dropped")
		e.polls(1)
		e.must(equal(e.eu.predicts("apply", limited("second")), []string{"second Invalid"}))
	})
}

func TestPlanTellsTenantsApart(t *testing.T) {
	inGrafana := func(org int64) configEdit {
		return func(c *v1alpha1.ProviderConfigSpec) {
			withGrafana(c)
			c.Grafana.OrgID, c.Ruler = org, v1alpha1.RulerConfig{URL: c.Grafana.URL, Flavor: v1alpha1.FlavorGrafana}
		}
	}
	for name, c := range map[string]struct {
		first, second configEdit
		writes        int
	}{
		"a trailing slash": {
			func(*v1alpha1.ProviderConfigSpec) {}, func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.URL += "/" }, 1,
		},
		"two organisations": {inGrafana(2), inGrafana(3), 2},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(e *env) {
				second := e.eu.config(c.second)
				second.Name = "second"
				e.eu.create(second)
				a, b := e.slo("a", inGroup("g")), e.slo("b", inGroup("g"))
				b.ProviderConfigReference.Name = second.Name
				p := e.eu.planned("apply", a, b)
				e.must(errors.Join(equal(len(p.Writes), c.writes), equal(p.Blocked(), 0)))
				e.eu.ready(a, b)
			}, c.first)
		})
	}
}

func TestPlanWarnsOfMimirsDefaultLimit(t *testing.T) {
	run(t, func(e *env) {
		problems := func(rules int) string {
			p, err := e.eu.plan("apply", connect.ClusterOptions{}, e.ruleGroup("g", records("a", rules)...))
			e.must(errors.Join(err, equal(p.Blocked(), 0), equal(p.Problems.Failed(), false)))
			return fmt.Sprint(p.Problems)
		}
		// The hand-made rule counts too, which validate cannot know.
		e.store("g/g", rules.Rule{Record: "by:hand", Expr: "1"})
		e.must(equal(problems(19), "[]"))
		e.must(contains(problems(20), "to 21 rules, and Mimir's default limit is 20"))
		e.configure(func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.Limits.RulesPerGroup = new(50) })
		e.must(equal(problems(20), "[]"))
	}, refusing)
}

func TestPlanAndHoldersGoOnPastAnUnreadableGroup(t *testing.T) {
	run(t, func(e *env) {
		e.eu.install(e.ruleGroup("good", record("a", "1")))
		bad, unreadable := at("bad/bad"), problem.Errorf(problem.ErrUnavailable, "bad/bad cannot be decoded")
		e.intercept(func(ctx context.Context, call *inmemory.Call, send func(context.Context) error) error {
			if call.Address == bad {
				return unreadable
			}
			err := send(ctx)
			call.Groups.Unreadable = map[rules.Address]error{bad: unreadable}
			return err
		})

		survey := e.eu.survey()
		e.must(errors.Join(equal(len(survey.List(nil, nil).Shares), 1),
			contains(fmt.Sprint(survey.Unreadable), "bad/bad")))
		lines := e.eu.predicts("apply", e.ruleGroup("good", record("a", "2")))
		e.must(equal(lines, []string{"Update good/good affects [] beside []"}))

		// A plan for that group itself cannot tell, and says so.
		_, err := e.eu.plan("apply", connect.ClusterOptions{}, e.ruleGroup("bad", record("a", "1")))
		e.must(contains(fmt.Sprint(err), "cannot be decoded"))
	})
}

func TestPlanIncludesAVersionThatGainsRoom(t *testing.T) {
	run(t, func(e *env) {
		_, limit := e.roomForTwoSLOs()
		e.configure(func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.Limits.RulesPerGroup = &limit })
		o := e.slo("checkout", inGroup("g"))
		e.eu.install(o, e.slo("search", inGroup("g")))
		e.us.install(o)
		e.eu.edit(o, func() { o.ForProvider.Target = new(99.0) })
		e.eu.shows(o, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonNoRoom)
		e.must(equal(e.eu.predicts("delete", e.slo("search")), []string{"Update g/g affects [] beside [us]"}))
		e.eu.ready(o)
	}, refusing)
}

func TestPlanKnowsThatAFullTenantRefusesUpdates(t *testing.T) {
	run(t, func(e *env) {
		e.eu.install(e.ruleGroup("g", record("a", "1")))
		e.store("other/g", rules.Rule{Record: "a", Expr: "1"})
		e.ruler.SetLimits(2, 0)
		e.configure(func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.Limits.Groups = new(2) })
		g := e.ruleGroup("g", record("a", "2"))
		p := e.eu.planned("apply", g)
		e.must(errors.Join(equal(p.Writes, nil), equal(p.Objects[0].State, string(v1alpha1.ReasonRejected))))
		e.eu.unready(g, v1alpha1.ReasonRejected, "the tenant is full")
	})
}

func TestPlanIncludesADeletionThatStopsWaiting(t *testing.T) {
	run(t, func(e *env) {
		g := e.ruleGroup("g", record("a", "1"))
		e.eu.install(g, e.slo("checkout", inGroup("g")))
		e.eu.delete(g)
		e.eu.unready(g, v1alpha1.ReasonInUse)
		e.must(equal(e.eu.predicts("apply", e.slo("checkout", inGroup("other"))),
			[]string{"Delete g/g affects [] beside []", "Create other/other affects [] beside []"}))
		e.eu.gone(g)
	})
}
