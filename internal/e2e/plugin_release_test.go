package e2e

import (
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/fleet/holders"
	"github.com/provider-slo/provider-slo/internal/rules"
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
	checkout, fleet, own := e.slo("checkout", inGroup("g")), e.ruleGroup("fleet", record("a", "1")),
		e.ruleGroup("own", record("b", "1"))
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
		e.eu.says(1, "release --cluster=eu"+config, "Left alone, since they exist in this cluster",
			"Nothing to release")
		e.eu.says(1, "release --cluster=u"+config, "Nothing to release")
	})

	// Without its lock, release writes nothing.
	locked := e.eu.config()
	e.quiet(func() {
		locked.Name, locked.Lock = e.name+"-locked",
			&v1alpha1.LockConfig{Lease: &v1alpha1.LeaseLock{Namespace: "absent"}}
		e.eu.create(locked)
		e.eu.says(2, "release --cluster=us --write-window=1s --config="+locked.Name, "cannot write")
	})

	e.eu.says(0, "release --cluster=us --keep --dry-run"+config+" rulegroup/own", "Would release 1", "kept, unmarked")
	e.eu.says(0, "release --cluster=us"+config, "Released 3.")
	e.holds(contents{"g/g": {"foreign by_hand", "SLO/checkout@eu eu"}, "fleet/fleet": {"RuleGroup/fleet eu"}})
	for address, group := range before {
		e.stores(address, group)
	}
}

// lose removes an object as the loss of its cluster would: the provider gets no say.
func (s *testCluster) lose(o client.Object) {
	s.t.Helper()
	s.edit(o, func() { o.SetAnnotations(map[string]string{"crossplane.io/paused": "true"}) })
	s.delete(o)
	s.edit(o, func() { o.SetFinalizers(nil) })
	s.gone(o)
}
