package slo_test

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

var number = regexp.MustCompile(`[0-9]+(\.[0-9]+)?`)

// sameWithinTwoPercent compares texts, and lets their numbers differ a little.
func sameWithinTwoPercent(a, b string) bool {
	return number.ReplaceAllString(a, "#") == number.ReplaceAllString(b, "#") &&
		slices.EqualFunc(number.FindAllString(a, -1), number.FindAllString(b, -1), func(x, y string) bool {
			u, _ := strconv.ParseFloat(x, 64)
			v, _ := strconv.ParseFloat(y, 64)
			return math.Abs(u-v) <= 0.02*max(u, v)
		})
}

func TestThePageSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	// Half of all requests fail for 20 minutes. That is a sixth of the hour's, and 23 % of the budget.
	const start = 7 * hour
	const sentences = " is burning its 30d error budget 166.7 times as fast as its 99.9% target allows. " +
		"In the last 1h, 16.67% of events failed, where 0.1% may. " +
		"76.85% of the budget is left, and at the present pace it runs out in 1h 7m 0s."
	fleet := func(s *slo.Spec) { s.Cluster.Name = "" }
	for name, c := range map[string]struct {
		edit             func(*slo.Spec)
		subject, cluster string
	}{
		"one cluster":        {func(*slo.Spec) {}, " in cluster eu", "eu"},
		"without folding":    {func(s *slo.Spec) { s.Cluster.Filter = false }, " in cluster eu", "eu"},
		"grouped by window":  {groupBy("window"), " window=left in cluster eu", "eu"},
		"Exact":              {exact, " in cluster eu", "eu"},
		"a fleet":            {fleet, "", ""},
		"a fleet by cluster": {func(s *slo.Spec) { fleet(s); s.GroupBy = []string{"cluster"} }, " cluster=eu", "eu"},
		"a labelled fleet":   {func(s *slo.Spec) { fleet(s); s.Labels = map[string]string{"cluster": "all"} }, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service := outage(1, start, month, 0.5)
			service.Labels = map[string]string{"cluster": "eu", "window": "left"}
			service.Rate, service.ScalesToZero = sim.Between(14*minute, month, 100), true
			p := newProm(t, service.Series()...)
			p.load(checkout(c.edit, func(s *slo.Spec) {
				s.Name, s.Dashboard = "shop/a&b c", "https://slo.example.org/slo/${slo}?cluster=${cluster}&x={{y}}"
			}))
			p.skip(start - 2*minute)
			p.run(start + 20*minute)
			want := map[string]string{
				"summary":          "SLO shop/a&b c" + c.subject + sentences,
				"window":           "1h",
				"error_ratio":      "16.67%",
				"budget_remaining": "76.85%",
				"dashboard_url":    "https://slo.example.org/slo/shop/a%26b%20c?cluster=" + c.cluster + "&x={{y}}",
			}
			got := p.firing("severity", "critical")[0].Annotations.Map()
			if diff := cmp.Diff(want, got, cmp.Comparer(sameWithinTwoPercent)); diff != "" {
				t.Error(diff)
			}
			if got := p.firing("severity", "warning")[0].Annotations.Get("window"); got != "1d" {
				t.Errorf("the ticket's window is %q", got)
			}
		})
	}
}
