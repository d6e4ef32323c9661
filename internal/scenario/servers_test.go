package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

// These tests stage what Mimir and Grafana do and Cortex does not.

func withFlavor(f v1alpha1.Flavor) configEdit {
	return func(spec *v1alpha1.ProviderConfigSpec) { spec.Ruler.Flavor = f }
}

// recordsBudget makes every query give a budget for eu's SLO checkout.
func (e *env) recordsBudget() {
	e.ruler.OnQuery(func(string, time.Time) (model.Vector, error) {
		return model.Vector{{
			Metric: model.Metric{"slo": "shop/checkout", "cluster": "eu", "slo_reading": "budget"}, Value: 1,
		}}, nil
	})
}

// reports changes what the ruler says of each rule that it runs.
func (e *env) reports(edit func(*backend.LoadedRule)) {
	e.ruler.OnLoaded(func(all memory.LoadedRules) (memory.LoadedRules, error) {
		for _, list := range all {
			for i := range list {
				edit(&list[i])
			}
		}
		return all, nil
	})
}

func TestEvaluatingHasTheRulersOwnWords(t *testing.T) {
	run(t, func(e *env) {
		o, g := e.slo("checkout"), e.ruleGroup("g", record("a", "1"))
		e.ruler.OnQuery(func(string, time.Time) (model.Vector, error) {
			return nil, problem.Errorf(problem.ErrUnavailable, "too many chunks")
		})
		e.eu.install(o, g)
		e.eu.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable, "too many chunks")

		e.ruler.OnLoaded(func(all memory.LoadedRules) (memory.LoadedRules, error) {
			for a, list := range all {
				all[a] = slices.DeleteFunc(list, func(r backend.LoadedRule) bool { return r.Name == slo.AbsentAlert })
			}
			return all, &backend.WarningError{Words: "alerts are off"}
		})
		e.eu.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionFalse, v1alpha1.ReasonNotLoaded, "alerts are off")
		e.eu.shows(g, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)
	})
}

func TestAClusterQueriesOnlyItsOwnFigures(t *testing.T) {
	run(t, func(e *env) {
		var mu sync.Mutex
		added := map[string]bool{}
		e.ruler.OnQuery(func(query string, _ time.Time) (model.Vector, error) {
			mu.Lock()
			defer mu.Unlock()
			expr, err := rules.PromQL.ParseExpr(query)
			for _, s := range rules.Selectors(expr) {
				found := "the whole tenant"
				for _, m := range s.LabelMatchers {
					if m.Name == "cluster" || m.Name == rules.SLOLabel && m.Value != "" {
						found = m.String()
					}
				}
				added[found] = true
			}
			return nil, err
		})
		fleet := func(p *v1alpha1.SLOParameters) { p.Scope = v1alpha1.ScopeFleet }
		e.eu.install(e.slo("checkout"), e.slo("cart"), e.slo("a.b", fleet), e.slo("c", fleet))
		mu.Lock()
		clear(added)
		mu.Unlock()
		e.polls(2)
		mu.Lock()
		defer mu.Unlock()
		e.must(equal(added, map[string]bool{`cluster="eu"`: true, `slo=~"shop/a\\.b|shop/c"`: true}))
	})
}

func TestOnGrafanaDataIsJudgedWithoutAlertsSeriesOrRecordingHealth(t *testing.T) {
	run(t, func(e *env) {
		o := e.slo("checkout")
		unknownRecordings := func(r *backend.LoadedRule) {
			if strings.Contains(r.Name, ":") {
				r.Health = "unknown"
			}
		}
		e.reports(unknownRecordings)
		e.eu.install(o)
		e.polls(2)
		e.eu.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionFalse, v1alpha1.ReasonNotLoaded)
		e.recordsBudget()
		e.eu.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)

		e.reports(func(r *backend.LoadedRule) {
			if r.Name == slo.AbsentAlert {
				r.State = "firing"
			}
		})
		e.eu.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionFalse, v1alpha1.ReasonNoData)
	}, withFlavor(v1alpha1.FlavorGrafana))
}

// limitNamespace gives the ruler namespace small a limit of its own, as Mimir applies it.
func (e *env) limitNamespace(limit int) {
	e.intercept(func(ctx context.Context, call *inmemory.Call, send func(context.Context) error) error {
		if call.Method == inmemory.Write && call.Address.Namespace == "small" && call.Group.Exists() {
			if n := e.groupsIn("small"); n >= limit {
				return &backend.LimitError{Groups: true, Limit: limit, Actual: n + 1, Words: "exceeded"}
			}
		}
		return send(ctx)
	})
}

func (e *env) groupsIn(namespace string) int {
	all, _ := e.ruler.List(context.Background())
	return len(slices.DeleteFunc(rules.SortedAddresses(all.Documents), func(a rules.Address) bool {
		return a.Namespace != namespace
	}))
}

func TestANamespacesGroupLimitHoldsUpNoOtherNamespace(t *testing.T) {
	for name, limits := range map[string]v1alpha1.RulerLimits{
		"learned": {},
		"stated":  {Groups: new(groupLimit), GroupsByNamespace: map[string]int{"small": 3}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(e *env) {
				e.limitNamespace(3)
				in := func(namespace string, i int) *v1alpha1.RuleGroup {
					g := e.ruleGroup(fmt.Sprint(namespace, i), record("a", "1"))
					g.ForProvider.Namespace = namespace
					return g
				}
				first, last := in("small", 1), in("small", 3)
				e.eu.install(in("large", 1), first, in("small", 2))
				e.eu.create(last)
				e.eu.unready(last, v1alpha1.ReasonRejected, `namespace "small"`)
				e.eu.install(in("large", 2), in("large", 3), in("large", 4))
				e.must(equal(e.groupsIn("small"), 2))

				e.eu.remove(first)
				e.eu.ready(last)
			}, withFlavor(v1alpha1.FlavorMimir), func(spec *v1alpha1.ProviderConfigSpec) { spec.Ruler.Limits = limits })
		})
	}
}

func TestOnMimirALockedWriteIsCheckedAgain(t *testing.T) {
	run(t, func(e *env) {
		g, a := e.ruleGroup("g", record("a", "1")), at("g/g")
		e.eu.install(g)
		e.polls(1)
		stale := e.stored("g/g")
		e.eu.edit(g, func() { g.ForProvider.Rules[0] = record("a", "2") })
		e.wait(time.Second)
		e.must(contains(e.stored("g/g").Rules[0].Expr, "2\n"))

		// Another cluster gets the lock, and writes back what a cache gave it.
		err := e.ruler.Write(e.t.Context(), a, stale)
		e.wait(e.fleet.Timing().LateWriteLimit())
		e.must(errors.Join(err, contains(e.stored("g/g").Rules[0].Expr, "2\n")))
	}, withFlavor(v1alpha1.FlavorMimir), withLock)
}

func TestPlanWarnsOfGrafanaCloudsQuota(t *testing.T) {
	run(t, func(e *env) {
		e.ruler.SetLimits(0, 0)
		e.store("eu/theirs", slices.Repeat([]rules.Rule{{Record: "b", Expr: "1"}}, 500)...)
		p := e.eu.planned("apply", e.ruleGroup("g", record("a", "1")))
		e.must(contains(fmt.Sprint(p.Problems), "to 501 rules", "free plan allows 500"))
	}, withFlavor(v1alpha1.FlavorGrafana))
}
