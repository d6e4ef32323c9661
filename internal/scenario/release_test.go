package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/fleet/holders"
	"github.com/provider-slo/provider-slo/internal/release"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/store"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

// abandon makes objects go without a word to the backends, as with their cluster.
func (s *testCluster) abandon(objects ...resource.Managed) {
	s.t.Helper()
	for _, o := range objects {
		s.lose(o)
	}
}

// survey reads the backends of the cluster's configs, as kubectl slo holders does.
func (s *testCluster) survey() holders.Survey {
	s.t.Helper()
	cluster := s.Connect(connect.ClusterOptions{})
	defer cluster.Close()
	configs, _, err := cluster.Configs(s.t.Context(), "")
	s.must(err)
	survey, err := holders.Read(s.t.Context(), cluster, configs, func(string) {})
	s.must(err)
	return survey
}

// release does what kubectl slo release does.
func (s *testCluster) release(r release.Release) (release.Outcome, error) {
	s.t.Helper()
	cluster := s.Connect(connect.ClusterOptions{Locks: true})
	defer cluster.Close()
	configs, _, err := cluster.Configs(s.t.Context(), "")
	s.must(err)
	r.Namespace, r.LateWriteLimit = s.name, s.fleet.Timing().LateWriteLimit()
	r.Local = func(context.Context) (holders.Local, error) { return holders.NewLocal(s.objects()), nil }
	return r.Run(s.t.Context(), cluster, configs, func(string) {})
}

// released releases, and checks what became of each share's content.
func (s *testCluster) released(r release.Release, want ...string) release.Outcome {
	s.t.Helper()
	outcome, err := s.release(r)
	var got []string
	for _, one := range outcome.Released {
		got = append(got, one.Content)
	}
	s.must(errors.Join(err, equal(got, want)))
	return outcome
}

func TestReleaseALiveClusterIsUndone(t *testing.T) {
	// The cluster's next poll comes while release waits for late writes.
	runBare(t, inmemory.Options{Timing: store.Timing{Poll: 2 * time.Second}}, func(e *env) {
		e.eu.create(e.eu.config())
		e.us.create(e.us.config())
		e.us.install(e.ruleGroup("g", record("a", "1")))
		writes := e.writes(func() {
			e.must(equal(e.eu.released(release.Release{Cluster: "us"}, release.Rejoined).Returned, true))
		})
		// The rules were gone once only.
		e.must(equal(len(slices.DeleteFunc(writes, func(w write) bool { return w.Group.Exists() })), 1))
		e.holds(contents{"g/g": {"RuleGroup/g us"}})
	})
}

func TestAnOrphanIsReleasedAndAdopted(t *testing.T) {
	run(t, func(e *env) {
		orphan, other := e.ruleGroup("old", record("a", "1")), e.slo("old", inGroup("elsewhere"))
		e.eu.install(orphan, other)
		e.eu.abandon(other, orphan)

		_, err := e.eu.release(release.Release{Cluster: "eu", Keep: true, Object: "old"})
		e.must(contains(fmt.Sprint(err), "could be RuleGroup/old or ServiceLevelObjective/"))
		e.eu.released(release.Release{Cluster: "eu", Keep: true, Object: "rulegroup/old"}, release.Unmarked)
		e.holds(contents{"old/old": {"foreign a"}, "elsewhere/elsewhere": {"SLO/old@eu eu"}})
		e.stores("old/old", rules.Group{
			Name: "old", Rules: []rules.Rule{{Record: "a", Expr: "1"}}, Settings: e.stored("old/old").Settings,
		})

		heir := e.ruleNamespace("old", v1alpha1.FileGroup{Name: "old", Rules: orphan.ForProvider.Rules})
		heir.ForProvider.Adopt = true
		e.us.install(heir)
		e.holds(contents{"old/old": {"RuleNamespace/old us"}, "elsewhere/elsewhere": {"SLO/old@eu eu"}})
	})
}

func TestReleaseInATree(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		restored := e.handMade()
		install := func() {
			objects := []resource.Managed{
				e.branch("b", 1, `{matchers: [team=x], receiver: first}`),
				e.branch("a", 2, `{matchers: ['team=~".+"'], receiver: by-hand}`), e.contactPoint("first"),
			}
			e.us.install(objects...)
			e.us.abandon(objects...)
		}

		install()
		e.must(equal(len(e.eu.survey().List(nil, nil).Shares), 3))
		e.eu.released(release.Release{Cluster: "us"}, slices.Repeat([]string{release.Removed}, 3)...)
		restored()

		install()
		e.eu.released(release.Release{Cluster: "us", Keep: true}, slices.Repeat([]string{release.Unmarked}, 3)...)
		e.awaitConfig(func(c routing.Config) error { return equal(len(routing.Read(c).Shares()), 0) })
		e.branches("first", "by-hand", "dba", "by-hand")
		e.hook("first", "https://example.org/first")
	})
}
