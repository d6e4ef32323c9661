package scenario

import (
	"errors"
	"fmt"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
)

// A provider upgrade can change what a spec generates. These tests stage that from the
// other side: while the provider is stopped, they change the spec, and then make the
// status say that the spec has always been so.

// versioned gives a fleet's object whose content differs for each version.
type versioned func(e *env, version int) desired.Object

func savedSpecDigest(o desired.Object) *string {
	if r, ok := o.(v1alpha1.RuleResource); ok {
		return &r.Observed().Placements[0].SpecDigest
	}
	r, _ := o.(v1alpha1.RoutingResource)
	return &r.Observed().Placement.SpecDigest
}

// specDigest gives what a provider saves for an object, which is the same in every tenant.
func (e *env) specDigest(o desired.Object) string {
	e.t.Helper()
	s := e.cluster("elsewhere")
	defer s.Stop()
	s.create(s.config(withGrafana, func(c *v1alpha1.ProviderConfigSpec) {
		c.Ruler.Tenant, c.Grafana.OrgID = "other", 9
	}))
	s.install(o)
	return *savedSpecDigest(o)
}

func TestAProviderUpgradeIsNoEdit(t *testing.T) {
	for kind, version := range map[string]versioned{
		"SLO": func(e *env, v int) desired.Object {
			return e.slo("checkout", func(p *v1alpha1.SLOParameters) {
				p.Scope, p.Target = v1alpha1.ScopeFleet, new(90+float64(v))
			})
		},
		"ContactPoint": func(e *env, v int) desired.Object {
			o := e.contactPoint("pager")
			o.ForProvider.Integrations[0] = webhook(fmt.Sprint("https://example.org/", v))
			return o
		},
	} {
		for _, status := range []string{"with a spec digest", "from the first release", "from before an edit"} {
			t.Run(kind+" "+status, func(t *testing.T) {
				runTree(t, grafana, func(e *tree) { e.upgradeProvider(version, status) })
			})
		}
	}
}

func (e *tree) upgradeProvider(version versioned, status string) {
	at := func(v int) desired.Object { return version(e.env, v) }
	superseded := func(s *testCluster) {
		e.t.Helper()
		s.shows(at(0), xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonSuperseded)
	}
	digest := e.specDigest(at(3))
	e.eu.install(at(1))
	e.us.create(at(2))
	superseded(e.us)

	e.us.Stop()
	e.us.apply(at(3))
	o := at(3)
	e.must(e.us.read(o))
	if *savedSpecDigest(o) = digest; status != "with a spec digest" {
		*savedSpecDigest(o) = ""
	}
	if status != "from before an edit" {
		o.SetConditions(o.GetCondition(xpv2.TypeUpToDate).WithObservedGeneration(o.GetGeneration()))
	}
	e.must(e.us.Client.Status().Update(e.t.Context(), o))
	e.us.Start()
	e.polls(3)

	if status != "from before an edit" {
		e.eu.ready(at(1))
		superseded(e.us)
		e.must(errors.Join(e.us.read(o), equal(*savedSpecDigest(o), digest)))
		e.quiet(e.us.Restart)
		e.us.apply(at(4))
	}
	e.us.ready(at(0))
	superseded(e.eu)
}
