package scenario

import (
	"slices"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// version is a Fleet group whose one expression is its version.
func (e *env) version(v string) *v1alpha1.RuleGroup { return e.ruleGroup("g", record("version", v)) }

func (s *testCluster) upgrade(v string) {
	s.t.Helper()
	g := s.version(v)
	s.edit(g, func() { g.ForProvider.Rules = s.version(v).ForProvider.Rules })
	s.ready(g)
}

func (s *testCluster) superseded(by string) {
	s.t.Helper()
	g := s.version("")
	s.shows(g, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonSuperseded, "the version of "+by+" is live")
	s.shows(g, xpv2.TypeReady, corev1.ConditionTrue, xpv2.ReasonAvailable)
}

// lose removes an object as the loss of its cluster would: the provider gets no say.
func (s *testCluster) lose(o client.Object) {
	s.t.Helper()
	s.edit(o, func() { o.SetAnnotations(map[string]string{"crossplane.io/paused": "true"}) })
	s.delete(o)
	s.edit(o, func() { o.SetFinalizers(nil) })
	s.gone(o)
}

// history checks every change of content that the ruler has seen, in order.
func (e *env) history(want ...string) {
	e.t.Helper()
	e.settled()
	var got []string
	for _, w := range e.allWrites() {
		got = append(got, append(unmarked(w.Group), "deleted")[0])
	}
	e.must(equal(slices.Compact(got), want))
}

func TestRolloutAndRollback(t *testing.T) {
	run(t, func(e *env) {
		e.eu.install(e.version("1"))
		e.us.install(e.version("1"))

		e.eu.upgrade("2")
		e.us.superseded("eu")
		e.us.upgrade("2")
		e.history("1", "2")

		e.us.upgrade("1")
		e.eu.superseded("us")
		e.eu.upgrade("1")
		e.history("1", "2", "1")

		e.eu.upgrade("3")
		e.us.superseded("eu")
		e.eu.remove(e.version("3"))
		e.us.ready(e.version("1"))
		e.history("1", "2", "1", "3", "1")
	})
}

func TestNewAndRebuiltClusters(t *testing.T) {
	run(t, func(e *env) {
		e.eu.install(e.version("2"))
		e.us.create(e.version("1"))
		e.us.superseded("eu")

		for range 3 {
			e.us.lose(e.version("1"))
			e.us.create(e.version("1"))
			e.us.superseded("eu")
			e.must(e.compare(contents{"g/g": {"RuleGroup/g eu,us"}}))
		}
		e.history("2")

		e.us.upgrade("2")
		for range 3 {
			e.eu.lose(e.version("2"))
			e.eu.install(e.version("2"))
		}
		e.eu.remove(e.version("2"))
		e.us.remove(e.version("2"))
		e.must(e.compare(nil))
	})
}
