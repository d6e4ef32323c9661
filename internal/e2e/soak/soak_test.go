// Package soak runs the fault test of internal/soak on real servers. Only make soak runs it.
package soak

import (
	"context"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/alertmanager"
	"github.com/provider-slo/provider-slo/internal/backend/grafana"
	"github.com/provider-slo/provider-slo/internal/soak"
	"github.com/provider-slo/provider-slo/internal/testbed"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

var (
	operations = flag.Int("operations", 400, "how many creates, edits, moves and deletes to make")
	seed       = flag.Uint64("seed", 1, "chooses the changes and the faults")
)

// unlocked is the backend that shows the checker failing.
const unlocked = "rules-unlocked"

func TestFaults(t *testing.T) {
	s := startServers(t)
	run := soak.Start(t, soak.Options{
		Seed: *seed, Dir: s.Dir,
		Clusters: []soak.Cluster{s.cluster(s.EU), s.cluster(s.US)},
		Backends: slices.Concat(s.rulers(), s.routers(), s.inKubernetes()),
		CutOffLocks: func(cut bool) {
			for _, p := range s.lockProxies {
				p.setCut(cut)
			}
		},
	})
	// This runs before the proxies close, so that no request keeps them open.
	t.Cleanup(s.Stop)
	defer func() {
		var tally soak.Tally
		run.Finish(&tally)
		t.Log(&tally)
	}()

	const round = 400
	var rests []time.Duration
	for left := *operations; left > 0; left -= round {
		rests = append(rests, run.Operate(soak.Round{Operations: min(round, left), Pace: 60 * time.Millisecond}))
	}
	if len(rests) > 0 {
		slices.Sort(rests)
		t.Logf("coming to rest took %s at the median, and %s at most", rests[len(rests)/2], rests[len(rests)-1])
	}
	t.Logf("what a write that outlived its lock undid was repaired after %s", run.OutliveLock())
	run.ExpectBroken(unlocked, soak.NothingLost)
}

// servers is the local stack, with proxies before its lock servers.
type servers struct {
	*testbed.Stack
	t                   *testing.T
	etcdLock, leaseLock *v1alpha1.LockConfig
	lockProxies         []*lockProxy
}

func (s *servers) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func startServers(t *testing.T) *servers {
	t.Helper()
	log.SetLogger(logr.Discard())
	s := &servers{t: t}
	root, err := testbed.Root()
	s.must(err)
	s.Stack, err = testbed.Start(t.Context(), testbed.Options{
		Dir: filepath.Join(root, ".work", "soak"), NoUsageRole: true,
		Unlimited:    []string{"rules-etcd", "rules-lease", unlocked},
		ProviderArgs: []string{fmt.Sprint("--poll=", soak.Poll), fmt.Sprint("--write-window=", soak.WriteWindow)},
	})
	s.must(err)
	t.Cleanup(func() {
		s.Stop()
		s.must(s.Crashed())
	})
	s.connectLocks()
	return s
}

// connectLocks puts a proxy before etcd, and one before eu as the hub for Leases.
func (s *servers) connectLocks() {
	through := func(url string) string {
		scheme, host, _ := strings.Cut(url, "://")
		p, err := newLockProxy(host)
		s.must(err)
		s.t.Cleanup(func() { _ = p.Close() })
		s.lockProxies = append(s.lockProxies, p)
		return scheme + "://" + p.Addr().String()
	}
	s.etcdLock = &v1alpha1.LockConfig{Etcd: &v1alpha1.EtcdLock{Endpoints: []string{through(s.EtcdURL)}}}

	kubeconfig, err := os.ReadFile(s.EU.Kubeconfig)
	s.must(err)
	hub := strings.ReplaceAll(string(kubeconfig), s.EU.Config.Host, through(s.EU.Config.Host))
	ref := v1alpha1.SecretKeyRef{SecretRef: v1alpha1.SecretRef{Namespace: "default", Name: "hub"}, Key: "kubeconfig"}
	for _, c := range []*testbed.Cluster{s.EU, s.US} {
		s.must(c.Client.Create(s.t.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name},
			StringData: map[string]string{ref.Key: hub},
		}))
	}
	s.leaseLock = &v1alpha1.LockConfig{Lease: &v1alpha1.LeaseLock{Namespace: "default", KubeconfigSecretRef: &ref}}
}

// A process is the provider of one cluster.
type process struct {
	ctx     context.Context
	cluster *testbed.Cluster
}

func (p process) Kill()         { p.cluster.Provider.Kill() }
func (p process) Start() error  { return p.cluster.StartProvider(p.ctx) }
func (p process) Pause() error  { return p.cluster.Provider.Signal(syscall.SIGSTOP) }
func (p process) Resume() error { return p.cluster.Provider.Signal(syscall.SIGCONT) }

func (s *servers) cluster(c *testbed.Cluster) soak.Cluster {
	return soak.Cluster{Name: c.Name, Client: c.Client, Provider: process{s.t.Context(), c}}
}

// proxy gives the URL at which a cluster reaches a server through its gate.
func (s *servers) proxy(url string, g *soak.Gate) string {
	p, err := testbed.NewProxy(url, nil)
	s.must(err)
	s.t.Cleanup(p.Close)
	p.Intercept(throughGate(g))
	return p.URL
}

func (s *servers) rulers() []soak.Backend {
	cortex := func(name string, lock *v1alpha1.LockConfig, mayBreak ...soak.Promise) soak.Backend {
		tenant, err := s.Tenant(name)
		s.must(err)
		return soak.Backend{
			Name: name, Tenant: soak.Rules(tenant.Ruler), MayBreak: mayBreak,
			Configure: func(spec *v1alpha1.ProviderConfigSpec, g *soak.Gate) {
				spec.Lock, spec.Ruler = lock, v1alpha1.RulerConfig{
					URL: s.proxy(s.RulerURL, g), Flavor: v1alpha1.FlavorCortex, Tenant: name,
					DefaultNamespace: soak.SharedNamespace,
				}
			},
		}
	}
	org := s.Grafana.NewOrg()
	ruler, err := grafana.RulerDriver.Open(backend.Server{Identity: backend.Identity{URL: s.GrafanaURL, OrgID: org.ID}})
	s.must(err)
	return []soak.Backend{
		cortex("rules-etcd", s.etcdLock),
		cortex("rules-lease", s.leaseLock),
		cortex(unlocked, nil, soak.NothingLost, soak.NoFlips),
		{
			Name: "rules-grafana", Tenant: soak.Rules(ruler),
			Configure: func(spec *v1alpha1.ProviderConfigSpec, g *soak.Gate) {
				url := s.proxy(s.GrafanaURL, g)
				spec.Ruler = v1alpha1.RulerConfig{URL: url, Flavor: v1alpha1.FlavorGrafana}
				spec.Grafana, spec.Lock = &v1alpha1.GrafanaConfig{URL: url, OrgID: org.ID}, s.etcdLock
			},
		},
	}
}

func (s *servers) routers() []soak.Backend {
	onGrafana := func(name string, mode standin.Mode, lock *v1alpha1.LockConfig) soak.Backend {
		server := httptest.NewServer(standin.New(standin.Options{Mode: mode, Anonymous: true}))
		s.t.Cleanup(server.Close)
		router, err := grafana.RouterDriver.Open(backend.Server{Identity: backend.Identity{URL: server.URL}})
		s.must(err)
		return soak.Backend{
			Name: name, Tenant: soak.Tree(router, mode == standin.Current),
			Configure: func(spec *v1alpha1.ProviderConfigSpec, g *soak.Gate) {
				spec.Grafana, spec.Lock = &v1alpha1.GrafanaConfig{URL: s.proxy(server.URL, g)}, lock
			},
		}
	}
	const tenant = "tree-alertmanager"
	router, err := alertmanager.Driver.Open(backend.Server{Identity: backend.Identity{URL: s.RulerURL, Tenant: tenant}})
	s.must(err)
	return []soak.Backend{
		onGrafana("tree-grafana", standin.Current, nil),
		onGrafana("tree-old-grafana", standin.Old, s.leaseLock),
		{
			Name: tenant, Tenant: soak.Tree(router, true),
			Configure: func(spec *v1alpha1.ProviderConfigSpec, g *soak.Gate) {
				spec.Alertmanager = &v1alpha1.AlertmanagerConfig{URL: s.proxy(s.RulerURL, g), Tenant: tenant}
				spec.Lock = s.etcdLock
			},
		},
	}
}
