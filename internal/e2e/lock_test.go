package e2e

import (
	"context"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

func TestLeaseLockInAHub(t *testing.T) {
	t.Parallel()
	e := bare(t)
	hub, err := os.ReadFile(stack.EU.Kubeconfig)
	e.must(err)
	// While a write is under way, the hub has its Leases: the tenant's, and the one for no tenant.
	e.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		var leases coordinationv1.LeaseList
		if r.Method != http.MethodGet && t.Context().Err() == nil {
			if err := e.eu.Client.List(r.Context(), &leases, client.InNamespace(e.name)); err != nil ||
				len(leases.Items) != 2 {
				t.Errorf("a write with %d Leases: %v", len(leases.Items), err)
			}
		}
		backend.ServeHTTP(w, r)
	})
	for _, s := range e.clusters() {
		lease := &v1alpha1.LeaseLock{Namespace: e.name}
		if s != e.eu {
			lease.KubeconfigSecretRef = &v1alpha1.SecretKeyRef{SecretRef: v1alpha1.SecretRef{
				Namespace: e.name, Name: "hub",
			}, Key: "kubeconfig"}
			s.create(e.secret("hub", map[string]string{"kubeconfig": string(hub)}))
		}
		s.create(s.config(func(c *v1alpha1.ProviderConfigSpec) {
			c.Lock = &v1alpha1.LockConfig{Lease: lease}
		}), e.slo("checkout"))
	}
	e.eu.ready(e.slo("checkout"))
	e.us.ready(e.slo("checkout"))
	e.must(e.compare(contents{"checkout/checkout": {"SLO/checkout@eu eu", "SLO/checkout@us us"}}))
}

func TestALostLockStopsWrites(t *testing.T) {
	t.Parallel()
	e := bare(t)
	dead, err := testbed.NewProxy(stack.EtcdURL, nil)
	e.must(err)
	dead.Intercept(testbed.Down)
	config := e.eu.config(func(c *v1alpha1.ProviderConfigSpec) {
		c.Lock = &v1alpha1.LockConfig{Etcd: &v1alpha1.EtcdLock{Endpoints: []string{dead.URL}}}
	})
	o := e.slo("checkout")
	e.eu.create(config, o)
	e.eu.shows(o, xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable,
		"cannot take the lock, so nothing is written", "spec.lock.etcd")
	e.must(equal(len(e.proxy.Writes()), 0))
	e.eu.edit(config, func() { config.Lock.Etcd.Endpoints = []string{stack.EtcdURL} })
	e.eu.ready(o)
}

// Package scenario has twenty writers take turns under a lock that behaves like this.
func TestALockHasOneHolderUntilItExpires(t *testing.T) {
	t.Parallel()
	const ttl = 5 * time.Second
	for name, open := range map[string]func(*env) (lock.Locker, error){
		"etcd": func(e *env) (lock.Locker, error) {
			return lock.NewEtcd([]string{stack.EtcdURL}, "/"+e.name, backend.Access{}, ttl)
		},
		"lease": func(e *env) (lock.Locker, error) {
			hub, err := clientcmd.BuildConfigFromFlags("", stack.EU.Kubeconfig)
			e.must(err)
			return lock.NewLease(hub, e.name, "test", ttl)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := bare(t)
			type turn struct{ from, until time.Time }
			turns := make([]turn, 5)
			var writers errgroup.Group
			for i := range turns {
				locker, err := open(e)
				e.must(err)
				defer locker.Close()
				writers.Go(func() error {
					ctx, cancel := context.WithTimeout(t.Context(), patience)
					defer cancel()
					return testbed.Eventually(ctx, func() error {
						hold, err := locker.Lock(ctx, "shared")
						// The first writer never releases the lock, as if it had been killed.
						if turns[i] = (turn{time.Now(), hold.Expires}); err == nil && i > 0 {
							time.Sleep(50 * time.Millisecond)
							turns[i].until = slices.MinFunc([]time.Time{time.Now(), hold.Expires}, time.Time.Compare)
							hold.Release()
						}
						return err
					})
				})
				if i == 0 {
					e.must(writers.Wait())
				}
			}
			e.must(writers.Wait())
			slices.SortFunc(turns, func(a, b turn) int { return a.from.Compare(b.from) })
			for i, next := range turns[1:] {
				if next.from.Before(turns[i].until) {
					t.Errorf("the lock had two holders for %s", turns[i].until.Sub(next.from))
				}
			}
		})
	}
}
