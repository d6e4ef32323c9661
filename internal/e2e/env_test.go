package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// patience is how long a test waits for anything. It only ever delays a failure.
const patience = 2 * time.Minute

// An env is one test's part of the stack.
type env struct {
	t *testing.T
	// name is that of its Kubernetes namespace, its tenant and its configs.
	name string
	// tenant reaches Cortex directly, and the providers reach it through proxy.
	tenant *testbed.Tenant
	proxy  *testbed.Proxy
	// listPath is what the tenant's watcher reads once in each poll.
	listPath string
	// interval is that of the test's slowest group, which adds to each wait.
	interval time.Duration
	eu, us   *testCluster
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func nameOf(test string) string {
	name := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(test, "Test")), "-")
	return name[:min(len(name), 40)] + "-" + ownership.Hash(test)[:4]
}

// setup gives a parallel test a namespace and a config in both clusters.
func setup(t *testing.T, edits ...func(*v1alpha1.ProviderConfigSpec)) *env {
	t.Helper()
	t.Parallel()
	e := bare(t)
	for _, s := range e.clusters() {
		s.allowUsages()
		s.create(s.config(edits...))
	}
	return e
}

// bare gives namespaces only: no config, and no right to create Usages. It
// leaves t.Parallel to the test, since one that stops a provider must run alone.
func bare(t *testing.T) *env {
	t.Helper()
	e := &env{t: t, name: nameOf(t.Name()), listPath: "/api/v1/rules"}
	var err error
	e.tenant, err = stack.Tenant(e.name)
	e.must(err)
	e.proxy, err = testbed.NewProxy(stack.RulerURL, nil)
	e.must(err)
	e.eu, e.us = &testCluster{Cluster: stack.EU, env: e}, &testCluster{Cluster: stack.US, env: e}
	for _, s := range e.clusters() {
		s.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.name}})
	}
	t.Cleanup(e.clear)
	return e
}

// clear deletes the test's managed resources, so that they stop costing the others
// CPU. Deleting the namespaces would cost more. The proxy stays up for the finalizers.
func (e *env) clear() {
	e.proxy.Intercept(nil)
	for _, s := range e.clusters() {
		for _, kind := range kinds.All() {
			list := kind.NewList()
			e.must(s.Client.List(context.Background(), list, client.InNamespace(e.name)))
			for _, o := range list.GetItems() {
				// Crossplane replays a deletion that a Usage refuses.
				_ = s.Client.Delete(context.Background(), o)
			}
		}
	}
}

func (e *env) clusters() []*testCluster { return []*testCluster{e.eu, e.us} }

func (e *env) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

// eventually waits for a check to pass.
func (e *env) eventually(check func() error) {
	e.t.Helper()
	ctx, cancel := context.WithTimeout(e.t.Context(), patience+e.interval)
	defer cancel()
	e.must(testbed.Eventually(ctx, check))
}

// meta places an object in the test's namespace.
func (e *env) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: e.name, Name: name}
}

// managed points a managed resource at the test's config.
func (e *env) managed() v1alpha1.ManagedSpec {
	return v1alpha1.ManagedSpec{
		ProviderConfigReference: &xpv2.ProviderConfigReference{Kind: v1alpha1.ClusterProviderConfigKind, Name: e.name},
	}
}

// config gives this cluster's config for the test's tenant.
func (s *testCluster) config(edits ...func(*v1alpha1.ProviderConfigSpec)) *v1alpha1.ClusterProviderConfig {
	c := &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: s.name}}
	spec := c.Settings()
	spec.Cluster.Name = s.Name
	spec.Ruler = v1alpha1.RulerConfig{URL: s.proxy.URL, Flavor: v1alpha1.FlavorCortex, Tenant: s.name}
	for _, edit := range edits {
		edit(spec)
	}
	return c
}

func (s *testCluster) allowUsages() {
	s.t.Helper()
	s.create(&rbacv1.RoleBinding{
		ObjectMeta: s.meta("usages"),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "provider-slo-usages"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: testbed.ProviderUser}},
	})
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
