package kinds

import (
	"errors"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func renderForGrafana(
	t *testing.T, o desired.Object, forProvider string, ruler v1alpha1.RulerConfig,
) ([]desired.Part, error) {
	t.Helper()
	if err := yaml.UnmarshalStrict(
		[]byte("{metadata: {name: checkout, namespace: shop}, spec: {forProvider: "+forProvider+"}}"), o); err != nil {
		t.Fatal(err)
	}
	ruler.URL, ruler.Flavor = "http://127.0.0.1", v1alpha1.FlavorGrafana
	cfg := &v1alpha1.ProviderConfigSpec{Cluster: v1alpha1.ClusterIdentity{Name: "eu"}, Ruler: ruler}
	wanted, err := Want(t.Context(), o, &desired.Input{Config: cfg, Catalog: noObjects{}})
	return wanted.Parts, err
}

func TestGrafanaFoldersAndDataSources(t *testing.T) {
	digests := map[string]bool{}
	for _, tc := range []struct {
		scope, folder string
		ruler         v1alpha1.RulerConfig
	}{
		{scope: "Cluster", folder: "eu"},
		{scope: "Fleet", folder: "fleet"},
		{scope: "Fleet", folder: "shop", ruler: v1alpha1.RulerConfig{
			DefaultNamespace: "${namespace}", DataSourceUID: "mimir",
		}},
	} {
		parts, err := renderForGrafana(t, &v1alpha1.RuleGroup{},
			"{scope: "+tc.scope+", interval: 30s, rules: [{record: a, expr: up}]}", tc.ruler)
		if err != nil {
			t.Fatal(err)
		}
		p := parts[0]
		if p.Address.Namespace != tc.folder || !p.Want.Content.Body.Alone || digests[p.Want.Digest] {
			t.Errorf("%+v gives %+v; want that folder, a group to itself, and a version of its own", tc, p)
		}
		digests[p.Want.Digest] = true
	}
}

func TestWhatGrafanaWouldDropIsInvalid(t *testing.T) {
	for want, forProvider := range map[string]string{
		"groups[0].limit: ":          "limit: 5, rules: [{record: a, expr: up}]",
		"groups[0].source_tenants: ": "source_tenants: [a], rules: [{record: a, expr: up}]",
		"label __grafana_origin":     "labels: {__grafana_origin: x}, rules: [{record: a, expr: up}]",
		rules.HoldersAnnotation: "rules: [{alert: A, expr: up, annotations: {" + rules.HoldersAnnotation +
			": x}}]",
	} {
		_, err := renderForGrafana(t, &v1alpha1.RuleNamespace{}, "{groups: [{name: g, "+forProvider+"}]}",
			v1alpha1.RulerConfig{})
		if _, invalid := errors.AsType[*problem.InvalidError](err); !invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", forProvider, err, want)
		}
	}
}
