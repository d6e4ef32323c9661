package figures

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func TestEveryCopyGetsItsStateAndItsPage(t *testing.T) {
	pay, list := service("groups", 50, sim.Constant(0.2)), service("groups", 50, sim.Constant(0))
	pay.Labels["handler"], list.Labels["handler"] = "pay", "list"
	p := newProm(t, slices.Concat(service("eu", 100, sim.Constant(0)).Series(), pay.Series(), list.Series(),
		service("us", 100, sim.Constant(1)).Series(), service("risky", 100, sim.Constant(0.002)).Series())...)
	running := []SLO{
		p.stored(checkout("eu")), p.stored(checkout("silent")),
		p.stored(checkout("us", func(s *slo.Spec) { s.Window = "1d" })),
		p.stored(checkout("risky", func(s *slo.Spec) { s.Labels = map[string]string{"team": "nobody's"} })),
		p.stored(checkout("groups", func(s *slo.Spec) { s.GroupBy = []string{"handler"} })),
	}
	p.run(10*time.Minute, running...)

	f := facts{withRules: true, at: p.Time(), stored: stored{}}
	var err error
	f.current, err = readCurrent(t.Context(), p, "cluster")
	p.must(err)
	for _, s := range append(running, p.stored(checkout("stopped"))) {
		f.stored[s.key()] = s.Rules
	}
	p.backend.tree = &tree{name: "tree"}
	f.tree.Document = routing.Read(routing.Config{
		Root: &routing.Route{Receiver: "pager", Routes: []routing.Route{
			{Receiver: "nobody", Matchers: []routing.Matcher{{Name: "team", Op: "!=", Value: ""}}},
			{Receiver: "nobody", Matchers: []routing.Matcher{{Name: "handler", Op: "=", Value: "list"}}},
		}},
		Receivers: []routing.Receiver{{Name: "pager", Integrations: []routing.Integration{{Type: "webhook"}}}},
	})
	rejected := &v1alpha1.ServiceLevelObjective{}
	rejected.Name, rejected.Namespace, rejected.ForProvider.Scope = "rejected", "shop", v1alpha1.ScopeCluster
	rejected.ProviderConfigReference = &xpv2.ProviderConfigReference{Name: "default"}

	assemble := func() (slos []SLO, lines []string) {
		slos = slices.SortedFunc(slices.Values(p.backend.assemble(f, []desired.Object{rejected})), worstFirst)
		for _, s := range slos {
			line := fmt.Sprint(s.Name, " ", s.Cluster, " ", s.State, " ", s.Page.Outcome)
			for _, g := range s.Groups {
				line += fmt.Sprint(" ", g.Labels["handler"], "=", g.State, ",", g.Page.Outcome)
			}
			lines = append(lines, line)
		}
		return slos, lines
	}
	slos, got := assemble()
	if diff := cmp.Diff([]string{
		"shop/checkout us Exhausted Arrives",
		"shop/checkout groups Burning Unrouted pay=Burning,Arrives list=Healthy,Unrouted",
		"shop/checkout stopped NotRunning CannotFire",
		"shop/rejected eu NotRunning CannotFire",
		"shop/checkout silent NoData CannotFire",
		"shop/checkout risky AtRisk Unrouted",
		"shop/checkout eu Healthy Arrives",
	}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}

	for filter, want := range map[Filter]int{
		{State: "nopage"}: 5, {State: "Burning"}: 1, {Cluster: "eu"}: 2, {Team: "shop"}: 6, {Label: "team"}: 1,
		{Search: "CHECK s"}: 6, {Search: "check risky"}: 1,
	} {
		if picked, err := filter.Apply(slos); err != nil || len(picked) != want {
			t.Errorf("%+v picks %d, want %d: %v", filter, len(picked), want, err)
		}
	}
	fleet := Fleet{SLOs: slos}
	if copies, err := fleet.Named("checkout", "shop"); len(copies) != 6 {
		t.Errorf("checkout has %d copies: %v", len(copies), err)
	}
	if _, err := fleet.Named("checkout", "default"); err == nil || !strings.Contains(err.Error(), "shop/checkout?") {
		t.Errorf("the name in another namespace gives %v", err)
	}

	// An alert that fires elsewhere can keep a healthy SLO's page from arriving.
	config := f.tree.Document.Config()
	config.Inhibitions = []routing.Inhibition{{
		Source: []routing.Matcher{{Name: "alertname", Op: "=", Value: "PowerCut"}},
		Target: []routing.Matcher{routing.EveryAlert}, Equal: []string{"cluster"},
	}}
	f.tree.Document = routing.Read(config)
	f.tree.Firing = []map[string]string{{"alertname": "PowerCut", "cluster": "eu"}}
	slos, got = assemble()
	if healthy, _ := (Filter{State: "Healthy"}).Apply(slos); len(healthy) > 0 ||
		got[0] != "shop/checkout us Exhausted Arrives" || got[6] != "shop/checkout eu Healthy Muted" {
		t.Errorf("%d are healthy while eu is inhibited: %q", len(healthy), got)
	}

	// What could not be read is never shown as well, nor as stopped.
	f.current, f.currentErr = current{}, errors.New("down")
	slos, got = assemble()
	if slices.ContainsFunc(slos, func(s SLO) bool { return s.State != Unknown || s.Page.Outcome == Arrives }) {
		t.Errorf("without figures, they are %q", got)
	}
}

// A rule that fails records nothing, while the other rules of its group go on.
func TestABudgetThatNoLongerFollowsTheServiceHasNoData(t *testing.T) {
	const failure = 8 * time.Minute
	failing := []string{slo.EventsSeries, slo.ErrorsSeries, slo.TotalsSeries, slo.BudgetSeries, "none"}
	var series []*sim.Series
	for _, name := range failing {
		series = append(series, service(name, 100, sim.Constant(0)).Series()...)
	}
	p := newProm(t, series...)
	var slos []SLO
	for _, name := range failing {
		slos = append(slos, p.stored(checkout(name)))
	}
	p.run(failure, slos...)
	for _, s := range slos {
		s.Rules.Stored = slices.DeleteFunc(s.Rules.Stored, func(r rules.Rule) bool { return r.Record == s.Cluster })
	}
	p.run(failure+6*time.Minute, slos...)

	now, err := readCurrent(t.Context(), p, "cluster")
	p.must(err)
	got := map[string]State{}
	for _, s := range p.backend.assemble(facts{current: now, at: p.Time()}, nil) {
		got[s.Cluster] = s.State
	}
	if diff := cmp.Diff(map[string]State{
		slo.EventsSeries: NoData, slo.ErrorsSeries: NoData, slo.TotalsSeries: NoData, slo.BudgetSeries: NoData,
		"none": Healthy,
	}, got); diff != "" {
		t.Errorf("by the rule that fails, -want +got:\n%s", diff)
	}
}
