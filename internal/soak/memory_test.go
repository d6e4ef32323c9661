package soak_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/drivers"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/soak"
	"github.com/provider-slo/provider-slo/internal/store"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

var (
	operations = flag.Int("operations", 2000, "how many creates, edits, moves and deletes to make, over all seeds")
	firstSeed  = flag.Int("seed", 1, "the first seed, which chooses the changes and the faults")
	seeds      = flag.Int("seeds", 1, "how many seeds to run")
)

func TestFaults(t *testing.T) {
	// The live heap is a few megabytes, so the default would collect all the time.
	defer debug.SetGCPercent(debug.SetGCPercent(600))
	var tally soak.Tally
	t.Run("seed", func(t *testing.T) {
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				inMemory(t, seed, &tally, allBackends, func(run *soak.Run) {
					for n, left := 0, (*operations+*seeds-1) / *seeds; left > 0; n++ {
						r := round(n)
						r.Operations = min(r.Operations, left)
						run.Operate(r)
						left -= r.Operations
					}
				})
			})
		}
	})
	t.Log(&tally)
}

// round gives a seed's round of that number. Calm and busy rounds take turns. In a calm
// one most operations get a write of their own. In a busy one they overtake each other
// and share writes, which also costs less. SLOs cost the most, so few rounds have them.
func round(n int) soak.Round {
	if n%2 == 0 {
		return soak.Round{Operations: 400, Pace: 25 * time.Millisecond, NoSLOs: n%20 != 0}
	}
	return soak.Round{Operations: 4600, Pace: 2 * time.Millisecond, NoSLOs: true}
}

func allBackends(f *fleet) []soak.Backend {
	unguarded := []soak.Promise{soak.NothingLost, soak.NoFlips}
	return []soak.Backend{
		f.ruler("rules-locked", v1alpha1.FlavorCortex, locked),
		f.ruler("rules-unlocked", v1alpha1.FlavorCortex, nil, unguarded...),
		f.fullRuler("rules-full", locked),
		f.fullRuler("rules-full-unlocked", nil, unguarded...),
		f.ruler("rules-grafana", v1alpha1.FlavorGrafana, locked),
		f.ruler("rules-prometheus", v1alpha1.FlavorPrometheus, nil),
		f.router("tree-secret", routing.Alertmanager, drivers.Router("AlertmanagerSecret").Capabilities, nil),
		f.router("tree-alertmanager", routing.Alertmanager, alertmanager, locked),
		f.router("tree-unlocked", routing.Alertmanager, alertmanager, nil, unguarded...),
		f.router("tree-grafana", routing.Grafana, backend.Capabilities{ConditionalWrite: true}, nil),
		f.router("tree-old-grafana", routing.Grafana, backend.Capabilities{}, locked),
	}
}

func TestAWriteThatOutlivesItsLockIsRepairedByTheNextPoll(t *testing.T) {
	ruler := func(f *fleet) []soak.Backend { return []soak.Backend{f.ruler("rules", v1alpha1.FlavorCortex, locked)} }
	inMemory(t, 1, &soak.Tally{}, ruler, func(run *soak.Run) {
		if took := run.OutliveLock(); took > soak.Poll+soak.WriteWindow {
			t.Errorf("the repair took %s, with a poll every %s", took, soak.Poll)
		}
	})
}

// Each case switches off one of the provider's protections, from outside it.
func TestTheCheckerFailsWithoutAProtection(t *testing.T) {
	const name = "unprotected"
	all := []soak.Promise{soak.ForeignKept, soak.NothingLost, soak.NoFlips}
	for reason, tc := range map[string]struct {
		backend func(*fleet) soak.Backend
		want    soak.Promise
	}{
		"rules have no lock": {func(f *fleet) soak.Backend {
			return f.ruler(name, v1alpha1.FlavorCortex, nil, all...)
		}, soak.NothingLost},
		"a tree has no lock": {func(f *fleet) soak.Backend {
			return f.router(name, routing.Alertmanager, alertmanager, nil, all...)
		}, soak.NothingLost},
		"a tree has no compare-and-swap": {func(f *fleet) soak.Backend {
			return f.router(name, routing.Grafana, backend.Capabilities{}, nil, all...)
		}, soak.NothingLost},
		"the provider does not see foreign rules": {func(f *fleet) soak.Backend {
			f.editGroup = func(g rules.Group) rules.Group {
				g.Rules = slices.DeleteFunc(g.Rules, func(r rules.Rule) bool { return r.Record == "theirs" })
				return g
			}
			return f.ruler(name, v1alpha1.FlavorCortex, locked, all...)
		}, soak.ForeignKept},
		"the provider believes answers that are cut short": {func(f *fleet) soak.Backend {
			return f.router(name, routing.Alertmanager, backend.Capabilities{}, locked, all...)
		}, soak.ForeignKept},
	} {
		t.Run(reason, func(t *testing.T) {
			one := func(f *fleet) []soak.Backend { return []soak.Backend{tc.backend(f)} }
			inMemory(t, 1, &soak.Tally{}, one, func(run *soak.Run) { run.ExpectBroken(name, tc.want) })
		})
	}
}

var (
	locked       = &v1alpha1.LockConfig{Lease: &v1alpha1.LeaseLock{Namespace: "default"}}
	alertmanager = drivers.Router(string(routing.Alertmanager)).Capabilities
)

// A fleet is two clusters in memory.
type fleet struct {
	*inmemory.Fleet
	providers   map[string]*provider
	locksCutOff atomic.Bool
	// editGroup, if set, changes each group that a provider reads.
	editGroup func(rules.Group) rules.Group
}

// inMemory starts a run on a clock of its own.
func inMemory(t *testing.T, seed int, tally *soak.Tally, backends func(*fleet) []soak.Backend, test func(*soak.Run)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		// This runs last, and lets the slow requests of the stopped providers end.
		t.Cleanup(func() { time.Sleep(time.Minute) })
		timing := store.Timing{Poll: soak.Poll, WriteWindow: soak.WriteWindow}
		f := &fleet{Fleet: inmemory.New(t, inmemory.Options{Timing: timing}), providers: map[string]*provider{}}
		o := soak.Options{
			Seed: uint64(seed), Backends: backends(f), CutOffLocks: f.locksCutOff.Store,
			Dir: filepath.Join("..", "..", ".work", "soak-memory", fmt.Sprint(seed)),
		}
		for _, name := range []string{"eu", "us"} {
			p := &provider{cluster: f.Start(name), fleet: f, links: map[string]*link{}}
			p.cluster.Intercept(p.intercept)
			f.providers[name] = p
			o.Clusters = append(o.Clusters, soak.Cluster{Name: name, Client: p.cluster.Client, Provider: p})
		}
		run := soak.Start(t, o)
		defer func() {
			run.Finish(tally)
			for _, p := range f.providers {
				tally.Add("reconciles", p.cluster.Reconciles())
			}
		}()
		test(run)
	})
}

// identity gives a backend a URL of its own. No request is ever sent to it.
func identity(api, name string) backend.Identity {
	return backend.Identity{API: api, URL: "http://127.0.0.1/" + name, Tenant: name}
}

func (f *fleet) ruler(
	name string, flavor v1alpha1.Flavor, lock *v1alpha1.LockConfig, mayBreak ...soak.Promise,
) soak.Backend {
	id, can := identity("ruler", name), drivers.Ruler(string(flavor)).Capabilities
	config := v1alpha1.RulerConfig{URL: id.URL, Flavor: flavor, Tenant: name, DefaultNamespace: soak.SharedNamespace}
	if can.BuiltIntoGrafana {
		id.Tenant, config.Tenant, config.DefaultNamespace = "", "", ""
	}
	if flavor == v1alpha1.FlavorPrometheus {
		id.Objects, config.Objects = name, &v1alpha1.RuleObjects{Namespace: name}
	}
	ruler := memory.NewRuler(memory.RulerOptions{Versions: can.ConditionalWrite, Capabilities: can})
	f.SetRuler(id, ruler)
	return soak.Backend{
		Name: name, Tenant: soak.Rules(ruler), MayBreak: mayBreak,
		Configure: func(spec *v1alpha1.ProviderConfigSpec, g *soak.Gate) {
			spec.Ruler, spec.Lock = config, lock
			f.providers[g.Cluster].links[id.URL] = &link{gate: g, cutsParse: can.CutAnswersParse}
		},
	}
}

// fullRuler has a limit on a group's rules, which the providers have to find out.
func (f *fleet) fullRuler(name string, lock *v1alpha1.LockConfig, mayBreak ...soak.Promise) soak.Backend {
	b, ruler := f.ruler(name, v1alpha1.FlavorCortex, lock, mayBreak...), f.Ruler(identity("ruler", name))
	ruler.SetLimits(0, soak.RuleLimit)
	b.Tenant = soak.FullRules(ruler)
	return b
}

func (f *fleet) router(
	name string, dialect routing.Dialect, can backend.Capabilities, lock *v1alpha1.LockConfig, mayBreak ...soak.Promise,
) soak.Backend {
	id := identity(string(dialect), name)
	if dialect == routing.Grafana {
		id.Tenant = ""
	}
	router := memory.NewRouter(memory.RouterOptions{Capabilities: can, Config: routing.Config{Dialect: dialect}})
	f.SetRouter(id, router)
	return soak.Backend{
		Name: name, Tenant: soak.Tree(router, true), MayBreak: mayBreak,
		Configure: func(spec *v1alpha1.ProviderConfigSpec, g *soak.Gate) {
			if spec.Lock = lock; dialect == routing.Grafana {
				spec.Grafana = &v1alpha1.GrafanaConfig{URL: id.URL}
			} else {
				spec.Alertmanager = &v1alpha1.AlertmanagerConfig{URL: id.URL, Tenant: name}
			}
			f.providers[g.Cluster].links[id.URL] = &link{
				gate: g, cutsParse: dialect == routing.Alertmanager && !can.ConditionalWrite,
			}
		},
	}
}
