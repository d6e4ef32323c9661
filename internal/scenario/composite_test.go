package scenario

import (
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/store"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

func journeyOf(names ...string) *v1alpha1.Indicator {
	c := &v1alpha1.CompositeIndicator{}
	for _, name := range names {
		c.Parts = append(c.Parts, v1alpha1.CompositePart{Name: name})
	}
	return &v1alpha1.Indicator{Composite: c}
}

func (e *env) journey(name string, parts ...string) *v1alpha1.ServiceLevelObjective {
	return e.slo(name, func(p *v1alpha1.SLOParameters) { p.Indicator = journeyOf(parts...) })
}

func TestACompositeWaitsForItsPartsAndKeepsThem(t *testing.T) {
	run(t, func(e *env) {
		search, pay, journey := e.slo("search"), e.slo("pay"), e.journey("journey", "search", "pay")
		e.eu.create(search, journey)
		e.eu.unready(journey, v1alpha1.ReasonWaiting, `parts[1].name: there is no ServiceLevelObjective "pay"`)
		e.eu.install(pay)
		e.eu.ready(journey)
		e.eu.await(pay, func() error { return equal(pay.AtProvider.Users, []string{"ServiceLevelObjective/journey"}) })

		e.eu.delete(pay)
		e.eu.unready(pay, v1alpha1.ReasonInUse, "ServiceLevelObjective/journey")
		e.eu.remove(journey)
		e.eu.gone(pay)
	})
}

func TestACircleIsInvalidAndCanBeDeleted(t *testing.T) {
	run(t, func(e *env) {
		a, b, c, own := e.journey("a", "b"), e.journey("b", "c"), e.slo("c"), e.journey("own", "own")
		e.eu.install(c, b, a)
		e.eu.create(own)
		e.eu.unready(own, v1alpha1.ReasonInvalid, "closes a circle: own uses own")
		e.eu.edit(c, func() { c.ForProvider.Indicator = journeyOf("a") })
		e.eu.unready(c, v1alpha1.ReasonInvalid, "parts[0].name: closes a circle: c uses a, which uses b, which uses c")
		e.eu.remove(a, b, c, own)
	})
}

// The rules of a calendar stay as they are when a period ends, so a folded fleet stays folded.
// Simulated time begins on a Saturday.
func TestContractsFoldAndAreNeverRewritten(t *testing.T) {
	runBare(t, inmemory.Options{Timing: store.Timing{Poll: 24 * time.Hour}}, func(e *env) {
		weekly := e.slo("weekly", func(p *v1alpha1.SLOParameters) {
			p.Calendar = &v1alpha1.Calendar{Period: "Week", TimeZone: "Europe/Berlin"}
		})
		sliced := e.slo("sliced", func(p *v1alpha1.SLOParameters) {
			p.Indicator = &v1alpha1.Indicator{
				TimeSlice: &v1alpha1.TimeSliceIndicator{Query: "max(lag)", Op: "lt", Value: 5},
			}
		})
		journey := e.journey("journey", "weekly", "sliced")
		for _, s := range e.clusters() {
			s.create(s.config())
			s.install(weekly, sliced, journey)
		}
		for _, name := range []string{"weekly", "sliced", "journey"} {
			stored := unmarked(e.stored(name + "/" + name))
			if text := strings.Join(stored, "\n"); len(stored) != 9 || strings.Contains(text, `cluster="`) {
				t.Errorf("%s is not folded:\n%s", name, text)
			}
		}
		e.quiet(func() { e.wait(49 * time.Hour) })
		e.eu.shows(weekly, xpv2.TypeUpToDate, corev1.ConditionTrue, xpv2.ReasonObserveMatched)
		e.must(equal(weekly.AtProvider.Window, "Week"))
	})
}
