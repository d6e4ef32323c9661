package slo_test

import (
	"strings"
	"testing"

	"github.com/provider-slo/provider-slo/internal/slo"
)

func federated(s *slo.Spec) { s.ReadsOtherTenants = true }

func TestAGroupWithSourceTenantsReadsNothingThatItRecords(t *testing.T) {
	t.Parallel()
	spec := checkout(federated, groupBy("pod"), func(s *slo.Spec) {
		s.Alerting.MinErrors, s.Alerting.Exhausted = 5, &slo.Tier{}
	})
	for _, r := range generate(t, spec).Rules {
		if strings.Contains(r.Expr, "slo:") || strings.Contains(r.Expr, "ALERTS") {
			t.Errorf("%s reads a series of the group's own tenant:\n%s", r.Name(), r.Expr)
		}
	}
}

func TestAGroupWithSourceTenantsPages(t *testing.T) {
	t.Parallel()
	const start = 7 * hour
	p := newProm(t, outage(2, start, month, 1).Series()...)
	p.load(checkout(federated))
	p.skip(start - 5*minute)
	p.run(start)
	if len(p.Firing()) > 0 {
		t.Fatalf("%d alerts fire before the outage", len(p.Firing()))
	}
	p.near(slo.BudgetSeries, 1, 0.001)
	p.pageAfter(start, 2*minute)
	p.near(slo.BurnRateSeries+`{window="5m"} > bool 14.4`, 1, 0)
}

func TestAGroupWithSourceTenantsReportsMissingData(t *testing.T) {
	t.Parallel()
	p := newProm(t)
	p.load(checkout(federated))
	p.run(5 * minute)
	if got := p.firing("alertname", slo.AbsentAlert, "cluster", "eu"); len(got) != 1 {
		t.Errorf("%d alerts for missing data fire, want 1", len(got))
	}
}
