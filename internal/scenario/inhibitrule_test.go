package scenario

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/alertmanager/api/v2/models"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/release"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// inhibitRule gives one by which critical alerts mute warnings.
func (e *env) inhibitRule(name string, equal ...string) *v1alpha1.InhibitRule {
	o := &v1alpha1.InhibitRule{ObjectMeta: e.meta(name)}
	o.ManagedSpec, o.ForProvider.Equal = e.managed(), equal
	o.ForProvider.SourceMatchers = []v1alpha1.Matcher{"severity=critical"}
	o.ForProvider.TargetMatchers = []v1alpha1.Matcher{"severity=warning"}
	return o
}

// handMadeInhibition says the same as inhibitRule.
func handMadeInhibition(id string, equal ...string) routing.Inhibition {
	return routing.Inhibition{
		ID: id, Equal: equal, Source: []routing.Matcher{{Name: "severity", Op: "=", Value: "critical"}},
		Target: []routing.Matcher{{Name: "severity", Op: "=", Value: "warning"}},
	}
}

// byHand changes the backend past the providers.
func (e *tree) byHand(change func(*routing.Config)) {
	c := e.whole()
	change(&c)
	e.router.Replace(c)
}

// inhibitions waits for the backend's rules, each as its name and its equal, in any order.
func (e *tree) inhibitions(want ...string) {
	e.t.Helper()
	e.awaitConfig(func(c routing.Config) error {
		var got []string
		for _, in := range c.Inhibitions {
			got = append(got, in.Name+" "+strings.Join(in.Equal, ","))
		}
		return equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	})
}

func TestClustersShareAnInhibitRule(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		restored := e.handMade()
		o, other := e.inhibitRule("pages", "slo"), inNamespace("search", e.inhibitRule("pages", "slo"))
		e.eu.install(o, other)
		e.us.install(o)
		e.inhibitions("shop/pages slo", "search/pages slo")
		e.us.shows(o, v1alpha1.TypeConfined, corev1.ConditionFalse, v1alpha1.ReasonTooBroad, "lacks cluster, so")
		e.settled()

		e.eu.edit(o, func() { o.ForProvider.PerCluster = true })
		e.inhibitions("shop/pages cluster,slo", "search/pages slo")
		e.eu.shows(o, v1alpha1.TypeConfined, corev1.ConditionTrue, v1alpha1.ReasonConfined)
		e.settled()

		e.eu.remove(o, other)
		e.inhibitions("shop/pages slo")
		e.us.remove(o)
		restored()
	})
}

func TestAnInhibitRuleTakesOnlyWhatItAdopts(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		e.byHand(func(c *routing.Config) {
			c.Inhibitions = []routing.Inhibition{
				handMadeInhibition("a", "slo"), handMadeInhibition("b", "team"), handMadeInhibition("c", "slo"),
			}
		})
		o := e.inhibitRule("pages", "slo")
		e.eu.create(o)
		e.eu.unready(o, v1alpha1.ReasonWaiting, "an inhibit rule from", "adopt: true")
		e.inhibitions(" slo", " team", " slo")

		e.eu.edit(o, func() { o.ForProvider.Adopt = true })
		e.eu.ready(o)
		e.inhibitions("shop/pages slo", " team")
		e.settled()
		e.eu.remove(o)
		e.inhibitions(" team")
	})
}

func TestAnInhibitRuleIsRepairedAndItsCopyIsLeft(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		o := e.inhibitRule("pages", "slo")
		e.eu.install(o)
		for _, damage := range []func(*routing.Config){
			func(c *routing.Config) { c.Inhibitions[0].Equal = nil },
			func(c *routing.Config) { c.Inhibitions = nil },
			func(c *routing.Config) { c.Inhibitions[0].Name = "" },
			func(c *routing.Config) { c.Root = new(c.Root.Unmarked()) },
		} {
			e.byHand(damage)
			e.polls(2)
			e.inhibitions("shop/pages slo")
			e.must(equal(len(routing.Read(e.whole()).Shares()), 1))
		}

		e.byHand(func(c *routing.Config) {
			changed := c.Inhibitions[0]
			changed.ID, changed.Equal = "a-copy", []string{"team"}
			c.Inhibitions = append([]routing.Inhibition{changed}, c.Inhibitions...)
		})
		e.settled()
		e.eu.remove(o)
		e.inhibitions(" team")
	})
}

func TestReleasedInhibitRulesAndTemplates(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		rule, file := e.inhibitRule("pages", "slo"), e.template("a.tmpl", define("a", "1"))
		e.us.install(rule, file)
		e.us.abandon(rule, file)
		e.eu.released(release.Release{Cluster: "us"}, release.Removed, release.Removed)
		e.inhibitions()
		e.templates()

		rule, file = e.inhibitRule("pages", "slo"), e.template("a.tmpl", define("a", "1"))
		e.us.install(rule, file)
		e.us.abandon(rule, file)
		e.eu.released(release.Release{Cluster: "us", Keep: true}, release.Unmarked, release.Unmarked)
		e.inhibitions(" slo")
		e.templates(define("a", "1"))
		e.must(equal(len(routing.Read(e.whole()).Shares()), 0))
	})
}

func TestAnInhibitRuleThatWouldHaveNoEffectIsRejected(t *testing.T) {
	runTree(t, oldGrafana, func(e *tree) {
		e.byHand(func(c *routing.Config) { c.Unsupported = map[string]string{routing.InhibitionKind: "too old"} })
		o := e.inhibitRule("pages")
		e.quiet(func() {
			e.eu.create(o)
			e.eu.unready(o, v1alpha1.ReasonRejected, "too old")
		})
		e.byHand(func(c *routing.Config) { c.Unsupported = nil })
		e.polls(2)
		e.eu.ready(o)
	})
}

func TestATeamInhibitsOnlyItsOwnAlerts(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		own, foreign := e.inhibitRule("own"), e.inhibitRule("foreign", "slo")
		foreign.ForProvider.TargetMatchers = []v1alpha1.Matcher{"namespace=search"}
		e.eu.create(foreign)
		e.eu.install(own)
		e.eu.unready(foreign, v1alpha1.ReasonInvalid, "targetMatchers", "tenancy")
		for _, c := range []struct {
			source, target string
			muted          int
		}{{"shop", "shop", 1}, {"shop", "search", 0}, {"search", "shop", 0}, {"shop", "", 0}} {
			found, err := routing.Read(e.whole()).Inhibitors(
				map[string]string{"severity": "warning", "namespace": c.target},
				[]map[string]string{{"severity": "critical", "namespace": c.source}})
			e.must(errors.Join(err, equal(len(found), c.muted)))
		}
	}, withTenancy(v1alpha1.Quota{}))
}

func TestWhyNamesTheInhibitorAndAMissingTemplate(t *testing.T) {
	runTree(t, alertmanager, func(e *tree) {
		rule := e.inhibitRule("nodes", "cluster")
		rule.ForProvider.SourceMatchers, rule.ForProvider.TargetMatchers =
			[]v1alpha1.Matcher{"alertname=NodeDown"}, []v1alpha1.Matcher{"severity=critical"}
		e.eu.install(e.calling("pager", "absent.title"), e.policy("main", "{receiver: pager}"), rule)
		page := map[string]string{"slo": "checkout", "severity": "critical", "cluster": "eu"}
		e.router.OnAlerts(func(string, string) (models.GettableAlerts, error) {
			return models.GettableAlerts{
				{Alert: models.Alert{Labels: page}, Status: &models.AlertStatus{InhibitedBy: []string{"1"}}},
				{
					Alert:       models.Alert{Labels: models.LabelSet{"alertname": "NodeDown", "cluster": "eu"}},
					Fingerprint: new("1"),
				},
			}, nil
		})
		cluster := e.eu.Connect(connect.ClusterOptions{})
		defer cluster.Close()
		config, err := cluster.Config(e.t.Context(), rule)
		e.must(err)
		details := map[string]string{}
		question := why.Question{Cluster: cluster, Config: config, At: time.Now()}
		for _, l := range why.Onward(e.t.Context(), question, page) {
			details[l.Cause] = l.Detail
		}
		e.must(errors.Join(contains(details["Inhibited"], `alertname="NodeDown"`, "InhibitRule shop/nodes"),
			contains(details["NoTemplate"], `"absent.title"`)))
	})
}
