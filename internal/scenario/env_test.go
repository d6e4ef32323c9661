package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

// patience is how long a test waits for anything, in simulated time. It is shorter than
// an object's own poll, so a test fails if a wake-up is lost.
const patience = 8 * time.Minute

// These are Mimir's default limits, which the test's ruler starts with.
const (
	groupLimit = 70
	ruleLimit  = 20
)

// An env is one test's fleet.
type env struct {
	t *testing.T
	// name is that of its Kubernetes namespace, its tenant and its configs.
	name  string
	fleet *inmemory.Fleet
	// ruler is the test's tenant. The test's own calls to it are not recorded.
	ruler  *memory.Ruler
	eu, us *testCluster

	mu          sync.Mutex
	interceptor inmemory.Interceptor
	// sent has the writes that have reached a backend, and reads counts all its other calls.
	sent  []write
	reads int
}

// A write is one that has reached a backend, with the backend's answer.
type write struct {
	inmemory.Call
	err error
	at  time.Time
}

type configEdit = func(*v1alpha1.ProviderConfigSpec)

// run runs a test on two clusters that each have a config.
func run(t *testing.T, test func(*env), edits ...configEdit) {
	t.Helper()
	runBare(t, inmemory.Options{}, func(e *env) {
		for _, s := range e.clusters() {
			s.create(s.config(edits...))
		}
		test(e)
	})
}

// runBare runs a test on two empty clusters.
func runBare(t *testing.T, o inmemory.Options, test func(*env)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		e := &env{t: t, name: "shop", fleet: inmemory.New(t, o)}
		e.eu, e.us = e.cluster("eu"), e.cluster("us")
		e.ruler = e.fleet.Ruler(inmemory.RulerOf(e.eu.config()))
		e.ruler.SetLimits(groupLimit, ruleLimit)
		test(e)
	})
}

// cluster starts another empty cluster.
func (e *env) cluster(name string) *testCluster {
	s := &testCluster{Cluster: e.fleet.Start(name), env: e}
	s.Intercept(e.record)
	return s
}

func (e *env) clusters() []*testCluster { return []*testCluster{e.eu, e.us} }

// intercept sends the calls of all clusters through f. Nil ends that.
func (e *env) intercept(f inmemory.Interceptor) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.interceptor = f
}

// record notes the calls that the test's interceptor lets through.
func (e *env) record(ctx context.Context, call *inmemory.Call, send func(context.Context) error) error {
	recorded := func(ctx context.Context) error {
		err := send(ctx)
		e.mu.Lock()
		defer e.mu.Unlock()
		if call.Method == inmemory.Write {
			e.sent = append(e.sent, write{*call, err, time.Now()})
		} else if call.LockName == "" {
			e.reads++
		}
		return err
	}
	e.mu.Lock()
	f := e.interceptor
	e.mu.Unlock()
	if f == nil {
		return recorded(ctx)
	}
	return f(ctx, call, recorded)
}

// allWrites lists the writes so far, with those that a backend refused.
func (e *env) allWrites() []write {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.sent)
}

// allReads counts the calls to backends that were not writes.
func (e *env) allReads() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.reads
}

func (e *env) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

// wait lets simulated time pass, and the providers finish what is then due.
func (*env) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// eventually waits for a check to pass.
func (e *env) eventually(check func() error) {
	e.t.Helper()
	synctest.Wait()
	for start := time.Now(); ; e.wait(100*time.Millisecond + time.Since(start)/10) {
		err := check()
		if err == nil {
			return
		}
		if time.Since(start) > patience {
			e.t.Fatal(err)
		}
	}
}

// polls waits until every provider has polled n more times.
func (e *env) polls(n int) {
	poll := e.fleet.Timing().Poll
	e.wait(time.Duration(n) * (poll + poll/5))
}

// writes returns the writes that reach a backend during an action and the polls
// after it, with those that it refuses.
func (e *env) writes(action func()) []write {
	e.t.Helper()
	before := len(e.allWrites())
	action()
	e.polls(3)
	return e.allWrites()[before:]
}

// quiet checks that an action, and the polls after it, write nothing.
func (e *env) quiet(action func()) {
	e.t.Helper()
	if writes := e.writes(action); len(writes) > 0 {
		w := writes[0]
		e.t.Fatalf("want no write, have %d; the first is from %s to %s %s", len(writes), w.Cluster, w.Server, w.Address)
	}
}

// settled checks that nothing is being written.
func (e *env) settled() {
	e.t.Helper()
	e.quiet(func() {})
}

// meta places an object in the test's namespace.
func (e *env) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: e.name, Name: name}
}

// managed points a managed resource at the test's config.
func (e *env) managed() v1alpha1.ManagedSpec {
	return v1alpha1.ManagedSpec{ProviderConfigReference: &xpv2.ProviderConfigReference{
		Kind: v1alpha1.ClusterProviderConfigKind, Name: e.name,
	}}
}

// config gives this cluster's config for the test's tenant.
func (s *testCluster) config(edits ...configEdit) *v1alpha1.ClusterProviderConfig {
	c := &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: s.name}}
	spec := c.Settings()
	spec.Cluster.Name = s.Name
	spec.Ruler = v1alpha1.RulerConfig{URL: "http://cortex.test", Flavor: v1alpha1.FlavorCortex, Tenant: s.name}
	for _, edit := range edits {
		edit(spec)
	}
	return c
}

// withLock makes the clusters take turns.
func withLock(spec *v1alpha1.ProviderConfigSpec) {
	spec.Lock = &v1alpha1.LockConfig{Lease: &v1alpha1.LeaseLock{Namespace: "locks"}}
}

func (e *env) secret(name string, data map[string]string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: e.meta(name), StringData: data}
}

// contains checks that a text has all of the words.
func contains(text string, words ...string) error {
	for _, w := range words {
		if !strings.Contains(text, w) {
			return fmt.Errorf("want %q in %q", w, text)
		}
	}
	return nil
}

// equal checks a value, and treats empty and nil alike.
func equal[T any](got, want T) error {
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("-want +got:\n%s", diff)
	}
	return nil
}

// configure edits the config in both clusters.
func (e *env) configure(edit configEdit) {
	e.t.Helper()
	for _, s := range e.clusters() {
		config := s.config()
		s.edit(config, func() { edit(config.Settings()) })
	}
}

// latency is how long a call takes each way under slowly.
const latency = 10 * time.Millisecond

// slowly makes each call take time, so that the clusters' reads and writes overlap. next may be nil.
func slowly(next inmemory.Interceptor) inmemory.Interceptor {
	return func(ctx context.Context, call *inmemory.Call, send func(context.Context) error) error {
		err := inmemory.Delay(ctx, latency)
		if err == nil && next != nil {
			err = next(ctx, call, send)
		} else if err == nil {
			err = send(ctx)
		}
		return errors.Join(err, inmemory.Delay(ctx, latency))
	}
}
