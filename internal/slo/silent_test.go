package slo_test

import (
	"testing"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// Two clusters share one copy of the rules, and only eu sends data.
func TestOneSilentCluster(t *testing.T) {
	t.Parallel()
	p := newProm(t, sim.Service{Pods: 1, Labels: inEU, Rate: sim.Constant(100), Failing: sim.Constant(0)}.Series()...)
	inUS := checkout(func(s *slo.Spec) { s.Cluster.Name = "us" })
	p.must(p.Load(join(t, join(t, rules.Group{Name: "g"}, checkout()), inUS)))
	p.run(30 * minute)
	firing := p.firing("alertname", slo.AbsentAlert)
	if len(firing) != 1 || firing[0].Labels.Get("cluster") != "us" {
		t.Errorf("got the absent alerts %v, want one for us", firing)
	}
}
