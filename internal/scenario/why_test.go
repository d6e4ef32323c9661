package scenario

import (
	"errors"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/manifest"
)

// why asks what kubectl slo why does.
func (s *testCluster) why(o *v1alpha1.ServiceLevelObjective) why.Answer {
	s.t.Helper()
	cluster := s.Connect(connect.ClusterOptions{})
	defer cluster.Close()
	s.must(s.read(o))
	config, err := cluster.Config(s.t.Context(), o)
	s.must(err)
	return why.Ask(s.t.Context(), why.Question{
		SLO: o, Catalog: manifest.NewCatalog(s.objects()), Cluster: cluster, Config: config, At: time.Now(),
	}, func(string) {})
}

func TestWhyNamesARuleThatDoesNotRun(t *testing.T) {
	runTree(t, alertmanager, func(e *tree) {
		e.ruler.OnQuery(func(string, time.Time) (model.Vector, error) { return model.Vector{{Value: 1}}, nil })
		o := e.slo("checkout")
		e.eu.install(o)

		e.ruler.OnLoaded(func(memory.LoadedRules) (memory.LoadedRules, error) { return nil, nil })
		a := e.eu.why(o)
		e.must(errors.Join(equal(a.Cause, "RuleNotLoaded"), contains(a.Summary, "has not evaluated it")))

		e.ruler.OnLoaded(func(all memory.LoadedRules) (memory.LoadedRules, error) {
			first := &all[at("checkout/checkout")][0]
			first.Health, first.LastError = "err", "duplicate series"
			return all, nil
		})
		a = e.eu.why(o)
		e.must(errors.Join(equal(a.Cause, "RuleFailing"), contains(a.Summary, "duplicate series")))
	})
}
