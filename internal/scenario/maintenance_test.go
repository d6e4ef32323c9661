package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/release"
	"github.com/provider-slo/provider-slo/internal/store"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

// maintenance selects every SLO.
func (e *env) maintenance(name string, start time.Time, duration string) *v1alpha1.MaintenanceWindow {
	w := &v1alpha1.MaintenanceWindow{ObjectMeta: e.meta(name)}
	w.ManagedSpec = e.managed()
	w.ForProvider.Start, w.ForProvider.Duration = metav1.NewTime(start), v1alpha1.Duration(duration)
	return w
}

func (s *testCluster) covers(w *v1alpha1.MaintenanceWindow, slos ...string) {
	s.t.Helper()
	s.await(w, func() error { return equal(w.AtProvider.SLOs, slos) })
}

// rulesOfWindow gives the text of a window's stored rules.
func (e *env) rulesOfWindow(name string) string {
	return strings.Join(unmarked(e.stored("maintenance-"+name+"/maintenance-"+name)), "\n")
}

func unixRange(from time.Time, length time.Duration) string {
	return fmt.Sprintf(`"%d-%d"`, from.Unix(), from.Add(length).Unix())
}

func TestAWindowFollowsItsSLOsAndNeverRewritesThem(t *testing.T) {
	run(t, func(e *env) {
		checkout, search := e.slo("checkout"), e.slo("search")
		checkout.Labels = map[string]string{"team": "payments"}
		start := time.Now().Add(time.Hour).Truncate(time.Minute)
		w := e.maintenance("db", start, "30m")
		w.ForProvider.Selector.MatchLabels = checkout.Labels
		for _, s := range e.clusters() {
			s.install(checkout, search)
		}
		const address = "maintenance-db/maintenance-db"
		before := e.stored("checkout/checkout")
		e.eu.install(w)
		e.eu.covers(w, "checkout")
		alone := len(e.stored(address).Rules)
		e.us.install(w)
		e.must(errors.Join(equal(len(e.stored(address).Rules), alone),
			contains(e.rulesOfWindow("db"), `cluster=~"eu|us"`)))
		e.settled()

		e.eu.edit(search, func() { search.Labels = checkout.Labels })
		e.eu.covers(w, "checkout", "search")
		e.must(errors.Join(equal(w.AtProvider.Next.Start.UTC(), start.UTC()),
			contains(e.rulesOfWindow("db"), `slo=~"shop/checkout|shop/search",cluster="eu"`)))
		e.wait(time.Until(start.Add(30*time.Minute + time.Second)))
		e.must(errors.Join(e.eu.read(w), equal(w.AtProvider.Next, nil)))

		e.eu.remove(w)
		e.must(contains(e.rulesOfWindow("db"), `slo="shop/checkout",cluster="us"`))
		e.us.remove(w)
		if e.groupsIn("maintenance-db") > 0 || !e.stored("checkout/checkout").Identical(before) {
			t.Error("the window has left rules behind, or has changed the SLO's")
		}
	})
}

func TestAWindowTakesOverWhatAnOverlappingOneHad(t *testing.T) {
	run(t, func(e *env) {
		start := time.Now().Truncate(time.Minute)
		a, b := e.maintenance("a", start, "1h"), e.maintenance("b", start.Add(30*time.Minute), "1h")
		e.eu.install(e.slo("checkout"), b, a)
		has := func(piece string) {
			t.Helper()
			e.eventually(func() error { return contains(e.rulesOfWindow("b"), piece) })
		}
		has(unixRange(start.Add(time.Hour), 30*time.Minute))
		e.eu.remove(a)
		has(unixRange(start.Add(30*time.Minute), time.Hour))
	})
}

// Rules that stay behind cannot give way. If another window took their time too, it would count twice.
func TestAWindowYieldsToRulesThatNoLongerFollowTheirObject(t *testing.T) {
	for name, leave := range map[string]func(*env, *v1alpha1.MaintenanceWindow){
		"invalid": func(e *env, w *v1alpha1.MaintenanceWindow) {
			e.eu.edit(w, func() { w.ForProvider.TimeZone = "Europe/Berlim" })
		},
		"orphaned": func(e *env, w *v1alpha1.MaintenanceWindow) { e.eu.abandon(w) },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(e *env) {
				start := time.Now().Add(2 * time.Hour).Truncate(time.Minute)
				left, later := e.maintenance("m", start, "1h"), e.maintenance("z", start, "2h")
				e.eu.install(e.slo("checkout"), left, later)
				leave(e, left)
				e.eu.install(e.maintenance("a", start.Add(-time.Hour), "90m"))
				e.polls(3)
				e.must(errors.Join(contains(e.rulesOfWindow("m"), unixRange(start, time.Hour)),
					contains(e.rulesOfWindow("z"), unixRange(start.Add(time.Hour), time.Hour)),
					contains(e.rulesOfWindow("a"), unixRange(start.Add(-time.Hour), time.Hour))))
				e.settled()
			})
		})
	}
}

func TestWindowsAndCompositesArePlannedListedAndReleased(t *testing.T) {
	run(t, func(e *env) {
		pay, journey, w := e.slo("pay"), e.journey("journey", "pay"), e.maintenance("db", time.Now(), "1h")
		e.must(equal(len(e.us.predicts("apply", pay, journey, w)), 3))
		e.us.covers(w, "journey", "pay")
		// One more SLO changes the window's rules too.
		search := e.slo("search")
		e.must(equal(len(e.us.predicts("apply", search)), 2))

		e.us.Stop()
		e.must(equal(len(e.eu.survey().List(nil, nil).Shares), 4))
		e.eu.released(release.Release{Cluster: "us"}, slices.Repeat([]string{release.Removed}, 4)...)
		e.holds(contents{})
	})
}

// Simulated time begins on a Saturday, so the rules are renewed after two days.
func TestAWindowRenewsItsRulesAndEndsWithNone(t *testing.T) {
	runBare(t, inmemory.Options{Timing: store.Timing{Poll: 24 * time.Hour}}, func(e *env) {
		const week = 7 * 24 * time.Hour
		e.eu.create(e.eu.config())
		start := time.Now().Truncate(time.Minute)
		weekly, once := e.maintenance("weekly", start, "1h"), e.maintenance("once", start.Add(2*time.Hour), "1h")
		weekly.ForProvider.RRule = "FREQ=WEEKLY"
		e.eu.install(e.slo("checkout", func(p *v1alpha1.SLOParameters) { p.Window = "1d" }), weekly, once)
		reaches := func(weeks time.Duration) {
			t.Helper()
			if text := e.rulesOfWindow("weekly"); strings.Contains(text,
				unixRange(start.Add((weeks+1)*week), time.Hour)) ||
				!strings.Contains(text, unixRange(start.Add(weeks*week), time.Hour)) {
				t.Fatalf("the rules do not end with week %d:\n%s", weeks, text)
			}
		}
		reaches(3)
		e.must(equal(e.groupsIn("maintenance-once"), 1))
		e.wait(49 * time.Hour)
		reaches(4)
		e.eu.ready(once)
		e.must(equal(e.groupsIn("maintenance-once"), 0))
	})
}

func TestAWindowSaysWhatItCannotCover(t *testing.T) {
	run(t, func(e *env) {
		w := e.maintenance("db", time.Now(), "1h")
		e.eu.create(w)
		leftOut := func(words ...string) {
			t.Helper()
			e.eu.shows(w, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonLeftOut, words...)
		}
		leftOut("picks no ServiceLevelObjective")

		g := e.ruleGroup("federated")
		g.ForProvider.SourceTenants = []string{"a", "b"}
		e.eu.install(g, e.slo("federated"))
		e.eu.unready(w, v1alpha1.ReasonInvalid, "spec.forProvider.selector: picks only ServiceLevelObjective/federated",
			"has sourceTenants", "in another group")

		exact := e.slo("exact", func(p *v1alpha1.SLOParameters) { p.Accuracy = "Exact" })
		fleet := e.slo("fleet", func(p *v1alpha1.SLOParameters) { p.Scope = v1alpha1.ScopeFleet })
		e.eu.install(e.slo("checkout"), exact, fleet)
		leftOut("picks 4 SLOs", "set accuracy: Recorded", "give the window scope: Fleet")
		e.eu.covers(w, "checkout")

		e.eu.edit(w, func() { w.ForProvider.Scope = v1alpha1.ScopeFleet })
		e.eu.covers(w, "checkout", "fleet")
		if text := e.rulesOfWindow("db"); strings.Contains(text, "cluster=") {
			t.Errorf("a window for the fleet selects a cluster:\n%s", text)
		}
	}, withFlavor(v1alpha1.FlavorMimir))
}

func TestAWindowReachesOnlyItsOwnNamespacesSLOs(t *testing.T) {
	for name, edit := range withAndWithoutTeams {
		t.Run(name, func(t *testing.T) {
			run(t, func(e *env) {
				theirs, impostor := e.slo("theirs"), e.slo("impostor")
				theirs.Namespace = "bank"
				meta.SetExternalName(impostor, "bank/theirs")
				e.eu.install(theirs, e.slo("checkout"))
				w := e.maintenance("db", time.Now(), "1h")
				e.eu.create(w, impostor)
				e.eu.shows(w, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonLeftOut, "impostor")
				e.eu.covers(w, "checkout")
				stored := unmarked(e.stored(w.AtProvider.Namespace + "/" + w.AtProvider.Group))
				if len(stored) == 0 || slices.ContainsFunc(stored, func(expr string) bool {
					return strings.Contains(expr, "bank/") || strings.Contains(expr, "namespace=")
				}) {
					t.Errorf("the rules are %q", stored)
				}
			}, edit)
		})
	}
}

func TestAWindowYieldsToAnotherClustersWindowForTheFleet(t *testing.T) {
	for name, edit := range withAndWithoutTeams {
		t.Run(name, func(t *testing.T) {
			run(t, func(e *env) {
				start := time.Now().Truncate(time.Minute)
				fleet, local := e.maintenance("z", start, "1h"), e.maintenance("a", start, "3h")
				fleet.ForProvider.Scope = v1alpha1.ScopeFleet
				e.us.install(e.slo("checkout"), e.slo("search"), local)
				var text string
				has := func(words ...string) {
					t.Helper()
					e.polls(3)
					text = strings.Join(unmarked(e.stored(local.AtProvider.Namespace+"/maintenance-a")), "")
					e.must(contains(text, words...))
				}
				whole := unixRange(start, 3*time.Hour)
				has(whole)

				// The window for the fleet does not cover search, which eu lacks.
				e.eu.install(e.slo("checkout"), fleet)
				has(whole, unixRange(start.Add(time.Hour), 2*time.Hour))
				e.eu.edit(fleet, func() { fleet.ForProvider.Duration = "2h" })
				has(whole, unixRange(start.Add(2*time.Hour), time.Hour))
				e.quiet(func() { e.polls(3) })
				e.eu.remove(fleet)
				has(whole)
				if strings.Contains(text, unixRange(start.Add(2*time.Hour), time.Hour)) {
					t.Error("the window still yields to one that has gone")
				}
			}, edit)
		})
	}
}

var withAndWithoutTeams = map[string]configEdit{
	"teams": func(c *v1alpha1.ProviderConfigSpec) {
		c.Tenancy = &v1alpha1.Tenancy{SeriesMatcher: `namespace="${namespace}"`}
	},
	"trusted": func(*v1alpha1.ProviderConfigSpec) {},
}
