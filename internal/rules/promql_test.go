package rules_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func TestForClusterReadsItsOwnCluster(t *testing.T) {
	t.Parallel()
	// Each digit of a sum shows whether one cluster was read.
	const none, eu, us, lab = 1, 10, 100, 1000
	for matchers, c := range map[string]struct {
		want    float64
		warning string
	}{
		``:                  {want: eu},
		`cluster="eu"`:      {want: eu},
		`cluster!="lab"`:    {want: eu},
		`cluster!=""`:       {want: eu},
		`cluster=~".*"`:     {want: eu},
		`cluster=~"eu|us"`:  {want: eu},
		`cluster!~"l.*"`:    {want: eu},
		`cluster=""`:        {want: none},
		`cluster=~"|eu"`:    {want: none + eu},
		`cluster!="eu"`:     {warning: "reads nothing"},
		`cluster=~"u.*"`:    {warning: "reads nothing"},
		`cluster="us"`:      {want: us, warning: "another cluster's series"},
		`cluster=~"us|lab"`: {want: us + lab, warning: "another cluster's series"},
	} {
		rule, err := rules.Rule{Record: "nodes:sum", Expr: "sum(nodes{" + matchers + "}) or vector(0)"}.
			ForCluster("cluster", "eu", true)
		if err != nil {
			t.Fatal(err)
		}
		block := rules.Block{Rules: []rules.Rule{rule}, Cluster: labels.Label{Name: "cluster", Value: "eu"}}
		warnings := block.OtherClusters()
		if (len(warnings) > 0) != (c.warning != "") || !strings.Contains(strings.Join(warnings, ""), c.warning) {
			t.Errorf("{%s} warns %q, want %q", matchers, warnings, c.warning)
		}

		s, err := sim.New(t.TempDir(), sim.Steady(none, "nodes"), sim.Steady(eu, "nodes", "cluster", "eu"),
			sim.Steady(us, "nodes", "cluster", "us"), sim.Steady(lab, "nodes", "cluster", "lab"))
		if err != nil {
			t.Fatal(err)
		}
		ran := errors.Join(s.Load(rules.Group{Name: "g", Rules: []rules.Rule{rule}}), s.Step(t.Context()))
		got, err := s.Query(t.Context(), `nodes:sum{cluster="eu"} / 60`)
		if err := errors.Join(ran, err, s.Close()); err != nil {
			t.Fatal(err)
		}
		if len(got) != 1 || got[0].F != c.want {
			t.Errorf("%s gives %v, want %v", rule.Expr, got, c.want)
		}
	}
}
