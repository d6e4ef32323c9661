package soak

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/alertmanager"
	"github.com/provider-slo/provider-slo/internal/backend/prometheus"
	"github.com/provider-slo/provider-slo/internal/soak"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// inKubernetes gives the backends whose content is in eu's objects. They have no lock.
func (s *servers) inKubernetes() []soak.Backend {
	m, err := s.StartMonitoring(s.t.Context())
	s.must(err)
	// Prometheus does not select these objects, which saves it the reloads.
	const namespace = "default"
	ruler, err := prometheus.Prometheus.Open(backend.Server{
		Storage: backend.Storage{Cluster: s.EU.Config, Namespace: namespace},
	})
	s.must(err)
	secret := v1alpha1.ConfigSecret{
		Namespace: testbed.MonitoringNamespace, Name: testbed.AlertmanagerSecret, Key: "alertmanager.yaml",
		MountPath: "/etc/alertmanager/config",
	}
	router, err := alertmanager.SecretDriver.Open(backend.Server{Storage: backend.Storage{
		Cluster: s.EU.Config, Namespace: secret.Namespace, Secret: secret.Name, Key: secret.Key,
		MountPath: secret.MountPath,
	}})
	s.must(err)
	return []soak.Backend{
		{
			Name: "rules-prometheus", Tenant: soak.Rules(ruler),
			Configure: func(spec *v1alpha1.ProviderConfigSpec, g *soak.Gate) {
				spec.Ruler = v1alpha1.RulerConfig{
					URL: m.PrometheusURL, Flavor: v1alpha1.FlavorPrometheus, DefaultNamespace: soak.SharedNamespace,
					Objects: &v1alpha1.RuleObjects{Namespace: namespace, KubeconfigSecretRef: s.hub("rules", g)},
				}
			},
		},
		{
			Name: "tree-secret", Tenant: soak.Tree(router, true),
			Configure: func(spec *v1alpha1.ProviderConfigSpec, g *soak.Gate) {
				secret := secret
				secret.KubeconfigSecretRef = s.hub("tree", g)
				spec.Alertmanager = &v1alpha1.AlertmanagerConfig{URL: m.AlertmanagerURL, ConfigSecret: &secret}
			},
		},
	}
}

const kubeconfig = `{current-context: c, contexts: [{name: c, context: {cluster: c}}],
  clusters: [{name: c, cluster: {server: %q}}]}`

// hub gives the gate's cluster a kubeconfig that reaches eu's API server through the gate.
func (s *servers) hub(name string, g *soak.Gate) *v1alpha1.SecretKeyRef {
	to, err := url.Parse(s.EU.Config.Host)
	s.must(err)
	direct := httputil.NewSingleHostReverseProxy(to)
	direct.Transport, err = rest.TransportFor(s.EU.Config)
	s.must(err)
	direct.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	authenticated := httptest.NewServer(direct)
	s.t.Cleanup(authenticated.Close)

	p, err := testbed.NewProxy(authenticated.URL, nil)
	s.must(err)
	s.t.Cleanup(p.Close)
	spoil := throughGate(g)
	p.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		// A watch has no end that a fault could wait for. It is cut off with its provider.
		if r.URL.Query().Has("watch") {
			server.ServeHTTP(w, r)
		} else {
			spoil(w, r, server)
		}
	})

	ref := &v1alpha1.SecretKeyRef{SecretRef: v1alpha1.SecretRef{Namespace: "default", Name: "hub-" + name}, Key: "k"}
	for _, c := range s.Clusters() {
		if c.Name == g.Cluster {
			s.must(c.Client.Create(s.t.Context(), &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name},
				StringData: map[string]string{ref.Key: fmt.Sprintf(kubeconfig, p.URL)},
			}))
		}
	}
	return ref
}
