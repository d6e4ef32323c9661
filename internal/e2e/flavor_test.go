package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/drivers"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed"
	"github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

// setupGrafanaRuler is setup with a new organisation of the stand-in as the ruler.
func setupGrafanaRuler(t *testing.T) (*env, *grafana.Org) {
	t.Helper()
	t.Parallel()
	e, org := bare(t), stack.Grafana.NewOrg()
	var err error
	id := backend.Identity{URL: stack.GrafanaURL, OrgID: org.ID}
	e.tenant.Ruler, err = drivers.Ruler("Grafana").Open(backend.Server{Identity: id})
	e.must(err)
	e.proxy.Close()
	e.proxy, err = testbed.NewProxy(stack.GrafanaURL, nil)
	e.must(err)
	e.listPath = "/api/convert/prometheus/config/v1/rules"
	for _, s := range e.clusters() {
		s.create(s.config(func(c *v1alpha1.ProviderConfigSpec) {
			c.Ruler = v1alpha1.RulerConfig{URL: e.proxy.URL, Flavor: v1alpha1.FlavorGrafana}
			c.Grafana = &v1alpha1.GrafanaConfig{URL: e.proxy.URL, OrgID: org.ID}
		}))
	}
	return e, org
}

func TestGrafanaFlavorSLOs(t *testing.T) {
	e, org := setupGrafanaRuler(t)
	for _, s := range e.clusters() {
		s.helm("install", "shop", "internal/e2e/testdata/slo")
		s.ready(e.slo("checkout"))
	}
	both := contents{"eu/checkout": {"SLO/checkout@eu eu"}, "us/checkout": {"SLO/checkout@us us"}}
	e.must(e.compare(both))
	// The stand-in runs no rule, and the status says so.
	e.eu.shows(e.slo("checkout"), v1alpha1.TypeEvaluating, corev1.ConditionFalse, v1alpha1.ReasonNotLoaded)
	e.settled()

	org.Wipe()
	e.holds(both)
	before, _ := org.Group("us", "checkout")
	writes := e.writes(func() {
		e.eu.helm("uninstall", "shop", "--wait", "--timeout="+patience.String())
		e.eu.gone(e.slo("checkout"))
	})
	e.must(equal(len(writes), 1))
	e.must(e.compare(contents{"us/checkout": {"SLO/checkout@us us"}}))
	after, _ := org.Group("us", "checkout")
	e.must(equal(after, before))
	e.us.ready(e.slo("checkout"))
}

func TestGrafanaFlavorSharedGroup(t *testing.T) {
	e, org := setupGrafanaRuler(t)
	group := func() *v1alpha1.RuleGroup {
		return e.ruleGroup("node", v1alpha1.Rule{Alert: "Down", Expr: intstr.FromString("up == 0"), For: "60s"})
	}
	e.eu.install(group())
	e.us.install(group())
	e.holds(contents{"fleet/node": {"RuleGroup/node eu,us"}})
	e.settled()

	// Another object waits for the whole group, and gets it when the last holder goes.
	other := e.slo("checkout", func(p *v1alpha1.SLOParameters) { p.Namespace, p.Group = "fleet", "node" })
	e.quiet(func() {
		e.eu.create(other)
		e.eu.unready(other, v1alpha1.ReasonWaiting, "RuleGroup "+e.name+"/node in cluster eu", "use another group")
	})
	e.eu.edit(other, func() { other.ForProvider.Group = "own" })
	e.eu.ready(other)
	next := e.slo("next", func(p *v1alpha1.SLOParameters) { p.Namespace, p.Group = "fleet", "own" })
	e.us.create(next)
	e.us.unready(next, v1alpha1.ReasonWaiting, "in cluster eu")

	e.eu.remove(group(), other)
	e.us.ready(next)
	e.holds(contents{"fleet/node": {"RuleGroup/node us"}, "fleet/own": {"SLO/next@us us"}})
	stored, _ := org.Group("fleet", "node")
	e.must(equal(stored.Restarts, 0))
	e.must(contains(stored.Rules[0].Annotations[rules.HoldersAnnotation], "=us~"))
}

func TestGrafanaFlavorSettings(t *testing.T) {
	e, org := setupGrafanaRuler(t)
	o := e.ruleGroup("node", record("a", "up"))
	o.ForProvider.QueryOffset = "1m"
	e.eu.install(o)
	e.eu.edit(o, func() { o.ForProvider.QueryOffset, o.ForProvider.Interval = "", "15s" })
	e.eu.unready(o, v1alpha1.ReasonRejected, "scheduler interval")
	e.eu.edit(o, func() { o.ForProvider.Interval = "30s" })
	e.eu.ready(o)

	// Grafana fills in the interval that is taken away, which is no drift.
	e.eu.edit(o, func() { o.ForProvider.Interval = "" })
	e.eu.ready(o)
	e.must(equal(e.stored("fleet/node").Interval.String(), "1m"))
	e.settled()

	config := e.eu.config()
	e.eu.edit(config, func() { config.Ruler.DataSourceUID = "mimir" })
	e.eventually(func() error {
		stored, _ := org.Group("fleet", "node")
		return equal(stored.DataSource, "mimir")
	})

	// The rules would stay behind in the first organisation.
	plain := e.eu.config(func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.Flavor = v1alpha1.FlavorGrafana })
	plain.Name += "-plain"
	e.eu.create(plain)
	_, err := e.eu.kubectl("", "patch", "clusterproviderconfig/"+plain.Name, "--type=merge",
		`--patch={"spec": {"grafana": {"url": "http://127.0.0.1", "orgId": 2}}}`)
	e.must(contains(fmt.Sprint(err), "grafana.orgId cannot be added"))
}
