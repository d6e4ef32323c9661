package e2e

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/fleet/holders"
	"github.com/provider-slo/provider-slo/internal/release"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// abandon makes objects go without a word to the backends, as with their cluster.
func (s *testCluster) abandon(objects ...resource.Managed) {
	s.t.Helper()
	for _, o := range objects {
		s.lose(o)
	}
}

func TestReleaseADeadCluster(t *testing.T) {
	e := setup(t, func(c *v1alpha1.ProviderConfigSpec) {
		c.Lock = &v1alpha1.LockConfig{Lease: &v1alpha1.LeaseLock{Namespace: "default"}}
	})
	config := " --config=" + e.name
	e.store("g/g", rules.Rule{Record: "by_hand", Expr: "1"})
	checkout, fleet, own := e.slo("checkout", inGroup("g")), e.ruleGroup("fleet", record("a", "1")), e.ruleGroup("own", record("b", "1"))
	e.eu.install(checkout, fleet)
	before := map[string]rules.Group{"g/g": e.stored("g/g"), "fleet/fleet": e.stored("fleet/fleet")}
	e.us.install(e.slo("checkout", inGroup("g")), e.ruleGroup("fleet", record("a", "1")), own)
	e.us.abandon(checkout, fleet, own)

	listing, _ := answer[holders.Listing](e.eu, "", "holders", "--config="+e.name, "--cluster=us")
	e.must(equal(len(listing.Shares), 3))
	e.eu.says(0, "holders"+config, "SLO/"+e.name+"/checkout", "eu, us\n", "own/own")
	e.us.says(0, "holders"+config, "eu, us (orphan)")
	e.quiet(func() {
		e.eu.says(0, "release --cluster=us --dry-run"+config, "Would release 3", "stays, for others", "removed")
		e.eu.says(1, "release --cluster=eu"+config, "Left alone, since they exist in this cluster", "Nothing to release")
		e.eu.says(1, "release --cluster=u"+config, "Nothing to release")
	})

	// Without its lock, release writes nothing.
	locked := e.eu.config()
	e.quiet(func() {
		locked.Name, locked.Lock = e.name+"-locked", &v1alpha1.LockConfig{Lease: &v1alpha1.LeaseLock{Namespace: "absent"}}
		e.eu.create(locked)
		e.eu.says(2, "release --cluster=us --write-window=1s --config="+locked.Name, "cannot write")
	})

	e.eu.says(0, "release --cluster=us"+config, "Released 3.")
	e.holds(contents{"g/g": {"foreign by_hand", "SLO/checkout@eu eu"}, "fleet/fleet": {"RuleGroup/fleet eu"}})
	for address, group := range before {
		e.stores(address, group)
	}
}

func TestReleaseALiveClusterIsUndone(t *testing.T) {
	e := setup(t)
	e.us.install(e.ruleGroup("g", record("a", "1")))
	var outcome release.Outcome
	var code int
	writes := e.writes(func() {
		outcome, code = answer[release.Outcome](e.eu, "", "release", "--cluster=us", "--config="+e.name)
	})
	e.must(errors.Join(equal(code, 1), equal(outcome.Returned, true), equal(len(outcome.Released), 1)))
	e.must(equal(outcome.Released[0].Content, release.Rejoined))
	// The rules were gone once only.
	e.must(equal(len(slices.DeleteFunc(writes, func(w testbed.Write) bool { return w.Method != http.MethodDelete })), 1))
	e.holds(contents{"g/g": {"RuleGroup/g us"}})
}

func TestAnOrphanIsReleasedAndAdopted(t *testing.T) {
	e := setup(t)
	orphan, other := e.ruleGroup("old", record("a", "1")), e.slo("old", inGroup("elsewhere"))
	e.eu.install(orphan, other)
	e.eu.abandon(other, orphan)

	command := "release --cluster=eu --keep --config=" + e.name
	e.eu.says(2, command+" old", "could be RuleGroup/old or ServiceLevelObjective/")
	e.eu.says(0, command+" rulegroup/old", "kept, unmarked", "Released 1.")
	e.holds(contents{"old/old": {"foreign a"}, "elsewhere/elsewhere": {"SLO/old@eu eu"}})
	e.stores("old/old", rules.Group{Name: "old", Rules: []rules.Rule{{Record: "a", Expr: "1"}}, Settings: e.stored("old/old").Settings})

	heir := e.ruleNamespace("old", v1alpha1.FileGroup{Name: "old", Rules: orphan.ForProvider.Rules})
	heir.ForProvider.Adopt = true
	e.us.install(heir)
	e.holds(contents{"old/old": {"RuleNamespace/old us"}, "elsewhere/elsewhere": {"SLO/old@eu eu"}})
}

func TestReleaseInATree(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		restored := e.handMade()
		install := func() {
			objects := []resource.Managed{
				e.branch("b", 1, `{matchers: [team=x], receiver: first}`), e.branch("a", 2, `{matchers: ['team=~".+"'], receiver: by-hand}`), e.contactPoint("first"),
			}
			e.us.install(objects...)
			e.us.abandon(objects[:2]...)
			// A route's Usage outlives it by a moment.
			e.us.usages(0)
			e.us.abandon(objects[2])
		}
		command := "release --cluster=us --config=" + e.name

		install()
		e.eu.says(0, "holders --config="+e.name, "routing", "ContactPoint/first")
		released := func(flags, want string) {
			outcome, code := answer[release.Outcome](e.eu, "", strings.Fields(command+flags)...)
			e.must(errors.Join(equal(code, 0), equal(len(outcome.Released), 3)))
			for _, r := range outcome.Released {
				e.must(equal(r.Share+" "+r.Content, r.Share+" "+want))
			}
		}
		released("", release.Removed)
		restored()

		install()
		released(" --keep", release.Unmarked)
		e.awaitConfig(func(c routing.Config) error { return equal(len(routing.Read(c).Shares()), 0) })
		e.branches("first", "by-hand", "dba", "by-hand")
		e.hook("first", "https://example.org/first")
	})
}
