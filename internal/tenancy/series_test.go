package tenancy_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
	"github.com/provider-slo/provider-slo/internal/tenancy"
)

// In these forms, E stands for an expression, S for a selector and M for a matcher.
var forms = map[string][]string{
	"E": {
		"S", "S", "rate(S[5m])", "S offset 2m", "last_over_time(S[5m] @ end())", "absent(S)", "absent_over_time(S[5m])",
		"sum(E)", "count by (namespace) (E)", "max without (namespace) (E)", "(E) + on () group_left () sum(E)",
		"(E) or (E)", "(E) unless ignoring (namespace) (E)", "(E) and on (job) (E)", "-(E)", "(E) * scalar(sum(E))",
		"max_over_time((E)[4m:1m])", "quantile(scalar(count(E)) / 100, E)", "clamp_max(E, scalar(max(E)))",
		`label_replace(E, "copy", "$1", "namespace", "(.*)")`, "vector(scalar(count(E)))", "timestamp(E)",
		"(E) # {namespace=\"shop\"}\n", `count_values("value", E)`, "info(E)",
	},
	"S": {
		"requests", "requests{M}", "errors{M,M}", `{"requests",M}`, `{__name__=~"requests|slo:.*",M}`, `{job="api"}`,
		"slo:events:rate5m", "slo:events:rate5m{M}", `{__name__="slo:events:rate5m",M,M}`, "ALERTS{M}",
	},
	"M": {
		`job="api"`, `job!="db"`, `namespace="bank"`, `namespace=~".*"`, `namespace=~"shop|bank"`, `namespace!="shop"`,
		`namespace=""`, `"namespace"="shop"`, `slo="shop/api"`, `slo="bank/api"`, `slo=~".+"`, `slo="shopping/api"`,
		`job!="}"`, `slo=~"shop/api|bank/api"`,
	},
}

var slot = regexp.MustCompile(`\b[ESM]\b`)

func randomPromQL(r *rand.Rand, form string, depth int) string {
	return slot.ReplaceAllStringFunc(form, func(name string) string {
		if name == "E" && depth <= 0 {
			name = "S"
		}
		return randomPromQL(r, forms[name][r.IntN(len(forms[name]))], depth-1)
	})
}

// engineWith runs Prometheus on the series of some namespaces, and gives a way to query it.
func engineWith(t *testing.T, namespaces ...string) func(expr string) string {
	t.Helper()
	var series []*sim.Series
	for i, n := range namespaces {
		rate := float64(1 + 10*i)
		series = append(series,
			sim.Steady(rate, "requests", "namespace", n, "job", "api"),
			sim.Steady(2*rate, "requests", "namespace", n, "job", "db"),
			sim.Steady(3*rate, "errors", "namespace", n, "job", "api"),
			sim.Steady(rate, "target_info", "namespace", n, "job", "api", "secret", n),
			sim.Steady(rate, "ALERTS", "namespace", n, "slo", n+"/api"),
			sim.Steady(4*rate, "slo:events:rate5m", "slo", n+"/api"))
	}
	s, err := sim.New(t.TempDir(), series...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	for range 10 {
		if err := s.Step(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	return func(expr string) string {
		vector, err := s.Query(t.Context(), expr)
		if err != nil {
			return "fails"
		}
		var lines []string
		for _, sample := range vector {
			lines = append(lines, fmt.Sprintf("%s %.6g", sample.Metric, sample.F))
		}
		return fmt.Sprint(slices.Sorted(slices.Values(lines)))
	}
}

// A team reads no other's series if its result is the same whether or not they exist.
func TestATeamReadsNoOtherSeries(t *testing.T) {
	t.Parallel()
	alone, together := engineWith(t, "shop"), engineWith(t, "shop", "bank", "shopping", "")
	team, _ := tenancy.TeamOf(config(`namespace="${namespace}"`), "shop")
	series, err := team.Series("cluster")
	if err != nil {
		t.Fatal(err)
	}
	const tries = 2000
	wouldLeak, withResult := 0, 0
	for seed := range uint64(tries) {
		written := randomPromQL(rand.New(rand.NewPCG(seed, 0)), "E", 4)
		confined, err := series.Confine(written)
		if problem.IsInvalid(err) {
			continue
		}
		got := together(confined)
		if own := alone(confined); err != nil || got != own {
			t.Fatalf("%s\nbecomes %s (%v), which gives\n%s, and without the others\n%s",
				written, confined, err, got, own)
		}
		if again, _ := series.Confine(confined); again != confined {
			t.Fatalf("%s\nis confined again, to %s", confined, again)
		}
		if together(written) != got {
			wouldLeak++
		}
		if got != "[]" && got != "fails" {
			withResult++
		}
	}
	if wouldLeak < tries/10 || withResult < tries/10 {
		t.Errorf("of %d expressions only %d needed confining, and %d gave a result", tries, wouldLeak, withResult)
	}
}
