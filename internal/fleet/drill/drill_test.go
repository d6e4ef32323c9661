package drill_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/alertmanager/api/v2/models"
	"github.com/prometheus/common/model"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/fleet/drill"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/store"
)

const (
	sloText = `{metadata: {name: checkout, namespace: shop}, spec: {forProvider: {target: 99.9, window: 30d,
  scope: Cluster, indicator: {ratio: {errors: 'requests{code="500"}', total: requests}}}}}`
	configText = `{spec: {cluster: {name: eu}, ruler: {url: "http://ruler", limits: {groups: 5}},
  alertmanager: {url: "http://alertmanager"}}}`
)

// A tenant fires every stored alert, and hands it to its Alertmanager at once.
type tenant struct {
	connect.Opener
	t      *testing.T
	ruler  *memory.Ruler
	router *memory.Router
	// others are alerts that the Alertmanager has besides.
	others models.GettableAlerts
}

func (e *tenant) Ruler(backend.Server) (backend.Ruler, error)   { return e.ruler, nil }
func (e *tenant) Router(backend.Server) (backend.Router, error) { return e.router, nil }

func inTenant(t *testing.T, test func(*tenant)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		e := &tenant{t: t, ruler: memory.NewRuler(memory.RulerOptions{})}
		e.router = memory.NewRouter(memory.RouterOptions{})
		e.route()
		e.ruler.OnLoaded(func(all memory.LoadedRules) (memory.LoadedRules, error) {
			for _, list := range all {
				list[0].State = "firing"
			}
			return all, nil
		})
		e.router.OnAlerts(func(label, value string) (out models.GettableAlerts, _ error) {
			for _, g := range e.groups() {
				if labels := maps.Clone(g.Rules[0].Labels); labels != nil && labels[label] == value {
					labels["alertname"] = g.Rules[0].Alert
					out = append(out, &models.GettableAlert{Alert: models.Alert{Labels: labels}})
				}
			}
			if value == "" {
				out = append(out, e.others...)
			}
			return out, nil
		})
		test(e)
		// The stores' last pauses end.
		time.Sleep(time.Minute)
	})
}

// route sets a tree whose root notifies pager, with these routes under it.
func (e *tenant) route(routes ...routing.Route) {
	e.router.Replace(routing.Config{
		Dialect: routing.Alertmanager,
		Root: &routing.Route{
			Receiver: "pager", GroupBy: []string{"slo"}, GroupWait: new(model.Duration(40 * time.Second)),
			Routes: routes,
		},
		Receivers: []routing.Receiver{
			{Name: "chat", Integrations: []routing.Integration{{Type: "webhook"}}},
			{Name: "nobody"},
			{Name: "pager", Integrations: []routing.Integration{{Type: "webhook"}}},
		},
	})
}

func (e *tenant) groups() map[rules.Address]rules.Group {
	all, _ := e.ruler.List(context.Background())
	return all.Documents
}

func (e *tenant) run(ctx context.Context, namespace string) drill.Report {
	slo, config := &v1alpha1.ServiceLevelObjective{}, &v1alpha1.ClusterProviderConfig{}
	same(e, yaml.Unmarshal([]byte(sloText), slo), nil)
	same(e, yaml.Unmarshal([]byte(configText), config), nil)
	slo.Namespace = namespace
	timing := store.Timing{Poll: time.Minute, WriteWindow: 5 * time.Second}
	c := connect.NewCluster(nil, e, connect.ClusterOptions{Timing: timing, Locks: true})
	defer c.Close()
	d, err := drill.Prepare(ctx, why.Question{
		SLO: slo, Catalog: manifest.NewCatalog(nil), Cluster: c, Config: connect.NewConfig(config, nil),
	})
	same(e, err, nil)
	report, err := d.Run(ctx, 10*time.Minute, func(string) {})
	same(e, err, nil)
	return report
}

func same[T any](e *tenant, got, want T) {
	e.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		e.t.Fatalf("-want +got:\n%s", diff)
	}
}

func to(receiver, label, value string) routing.Route {
	return routing.Route{Receiver: receiver, Matchers: []routing.Matcher{{Name: label, Op: "=", Value: value}}}
}

func TestOutcomes(t *testing.T) {
	handMade := rules.Group{Rules: []rules.Rule{{Record: "a", Expr: "1"}}}
	for name, c := range map[string]struct {
		stage        func(*tenant)
		cause, words string
		inconclusive bool
		// seconds is how long the drill takes, to within five more.
		seconds float64
	}{
		"all is well": {stage: func(*tenant) {}, words: `got through to "pager"`, seconds: 40},
		"the group has another alert": {stage: func(e *tenant) {
			e.others = models.GettableAlerts{{Alert: models.Alert{Labels: models.LabelSet{"slo": "shop/checkout"}}}}
		}, words: "group interval of 5m", seconds: 300},
		"another group has an alert": {stage: func(e *tenant) {
			e.others = models.GettableAlerts{{Alert: models.Alert{Labels: models.LabelSet{"slo": "shop/cart"}}}}
		}, words: "group wait of 40s", seconds: 40},
		"a route diverts drills": {
			stage: func(e *tenant) {
				e.route(to("chat", "drill", "true"))
			}, words: `a real page goes to "pager"`, seconds: 40,
		},
		"the receiver is empty": {
			stage: func(e *tenant) { e.route(to("nobody", "severity", "critical")) }, cause: "NoIntegration",
		},
		"the ruler has no Alertmanager": {
			stage: func(e *tenant) { e.router.OnAlerts(nil) }, cause: "NotReceived", seconds: 90,
		},
		"the ruler loads nothing": {stage: func(e *tenant) {
			e.ruler.OnLoaded(func(memory.LoadedRules) (memory.LoadedRules, error) { return nil, nil })
		}, cause: "RuleNotLoaded", seconds: 600},
		"one group slot is left": {stage: func(e *tenant) {
			e.ruler.Replace(map[rules.Address]rules.Group{
				{Group: "a"}: handMade, {Group: "b"}: handMade, {Group: "c"}: handMade, {Group: "d"}: handMade,
			})
		}, words: "last of the tenant's 5 group slots", inconclusive: true},
	} {
		t.Run(name, func(t *testing.T) {
			inTenant(t, func(e *tenant) {
				c.stage(e)
				before := e.groups()
				r := e.run(e.t.Context(), "shop")
				took := r.Steps[len(r.Steps)-1].Seconds
				if r.Cause != c.cause || r.Inconclusive != c.inconclusive ||
					!strings.Contains(fmt.Sprint(r), c.words) ||
					took < c.seconds || took > c.seconds+5 {
					e.t.Errorf("got %+v", r)
				}
				same(e, e.groups(), before)
			})
		})
	}
}

func TestALaterDrillRemovesOnlyItsOwnTeamsEndedLeftovers(t *testing.T) {
	inTenant(t, func(e *tenant) {
		// What a killed drill leaves is what an interrupted one had before it cleaned up.
		ctx, interrupt := context.WithCancel(e.t.Context())
		var running sync.WaitGroup
		running.Go(func() { same(e, e.run(ctx, "shop").Inconclusive, true) })
		time.Sleep(5 * time.Second)
		leftover := e.groups()
		interrupt()
		running.Wait()
		same(e, []int{len(leftover), len(e.groups())}, []int{1, 0})
		ends := fmt.Sprint("vector(time()) < ", time.Date(2000, 1, 1, 0, 10, 0, 0, time.UTC).Unix(), "\n")
		for _, g := range leftover {
			same(e, strings.HasPrefix(g.Rules[0].Expr, ends), true)
		}

		e.ruler.Replace(leftover)
		e.run(e.t.Context(), "shop")
		same(e, e.groups(), leftover)
		time.Sleep(10 * time.Minute)
		e.run(e.t.Context(), "search")
		same(e, e.groups(), leftover)
		e.run(e.t.Context(), "shop")
		same(e, len(e.groups()), 0)
	})
}
