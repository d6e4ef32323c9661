package e2e

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/drivers"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// This file has what the tests on Prometheus, vmalert and a plain Alertmanager share. Each keeps
// its PrometheusRules in its own Kubernetes namespace.

// startMonitoring starts those servers for the first test that needs them.
var startMonitoring = sync.OnceValues(func() (*testbed.Monitoring, error) {
	return stack.StartMonitoring(context.Background())
})

// selected are the labels that make the servers load an object.
var selected = map[string]string{"release": testbed.MonitoringRelease}

// A monitored is an env with those servers.
type monitored struct {
	*env
	*testbed.Monitoring
}

// setupMonitored gives a parallel test its namespaces and rights, and no config.
func setupMonitored(t *testing.T) *monitored {
	t.Helper()
	t.Parallel()
	return newMonitored(t)
}

func newMonitored(t *testing.T) *monitored {
	t.Helper()
	m, err := startMonitoring()
	e := &monitored{env: bare(t), Monitoring: m}
	e.must(err)
	for _, s := range e.clusters() {
		s.allowUsages()
		s.allowPrometheusRules()
	}
	t.Cleanup(func() {
		// What is left would cost the other tests CPU.
		for _, s := range e.clusters() {
			_ = s.Client.DeleteAllOf(context.Background(), &monitoringv1.PrometheusRule{}, client.InNamespace(e.name))
		}
	})
	return e
}

func (s *testCluster) allowPrometheusRules() {
	s.t.Helper()
	s.create(&rbacv1.RoleBinding{
		ObjectMeta: s.meta("prometheusrules"),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "provider-slo-prometheusrules"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: testbed.ProviderUser}},
	})
}

// onPrometheus is for eu, whose series have no cluster label until they leave its Prometheus.
func (e *monitored) onPrometheus(c *v1alpha1.ProviderConfigSpec) {
	c.Cluster.Label = new("")
	c.Ruler = v1alpha1.RulerConfig{
		Flavor: v1alpha1.FlavorPrometheus, URL: e.PrometheusURL,
		Objects: &v1alpha1.RuleObjects{Namespace: e.name, Labels: selected},
	}
}

// onVictoriaMetrics is for us.
func (e *monitored) onVictoriaMetrics(c *v1alpha1.ProviderConfigSpec) {
	c.Ruler = v1alpha1.RulerConfig{
		Flavor: v1alpha1.FlavorVictoriaMetrics, URL: e.VictoriaMetricsURL, RulesURL: e.VMAlertURL,
		Objects: &v1alpha1.RuleObjects{Namespace: e.name, Labels: selected},
	}
}

// hub gives us a kubeconfig for eu.
func (e *monitored) hub() *v1alpha1.SecretKeyRef {
	e.t.Helper()
	kubeconfig, err := os.ReadFile(e.eu.Kubeconfig)
	e.must(err)
	e.us.create(&corev1.Secret{ObjectMeta: e.meta("hub"), Data: map[string][]byte{"kubeconfig": kubeconfig}})
	return &v1alpha1.SecretKeyRef{SecretRef: v1alpha1.SecretRef{Namespace: e.name, Name: "hub"}, Key: "kubeconfig"}
}

// open gives the ruler of a cluster's PrometheusRules, without a provider.
func (e *monitored) open(s *testCluster, configure func(*v1alpha1.ProviderConfigSpec)) backend.Ruler {
	e.t.Helper()
	c := s.config(configure).Ruler
	r, err := drivers.Ruler(string(c.Flavor)).Open(backend.Server{
		Identity: backend.Identity{URL: c.URL}, RulesURL: c.RulesURL,
		Storage: backend.Storage{Namespace: e.name, Labels: c.Objects.Labels, Cluster: s.Config},
	})
	e.must(err)
	return r
}

// prometheusRule stands for the object of a name.
func (e *env) prometheusRule(name string) *monitoringv1.PrometheusRule {
	return &monitoringv1.PrometheusRule{ObjectMeta: metav1.ObjectMeta{Namespace: e.name, Name: name}}
}

// refuses checks that the API server does not take a config.
func (s *testCluster) refuses(c client.Object, words ...string) {
	s.t.Helper()
	err := s.Client.Create(s.t.Context(), c, client.DryRunAll)
	if err == nil {
		err = errors.New("the config is accepted")
	}
	s.must(contains(err.Error(), words...))
}
