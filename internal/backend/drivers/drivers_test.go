package drivers

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
)

func TestEachNameOfTheAPIHasItsDriver(t *testing.T) {
	for flavor, want := range map[v1alpha1.Flavor]string{
		"": "Mimir", v1alpha1.FlavorMimir: "Mimir", v1alpha1.FlavorCortex: "Cortex", v1alpha1.FlavorGrafana: "Grafana",
		v1alpha1.FlavorPrometheus: "Prometheus", v1alpha1.FlavorThanos: "Thanos",
		v1alpha1.FlavorVictoriaMetrics: "VictoriaMetrics",
	} {
		d := Ruler(string(flavor))
		r, err := d.Open(backend.Server{Storage: backend.Storage{Cluster: &rest.Config{}}})
		if err != nil || d.Name != want || !cmp.Equal(d.Capabilities, r.Capabilities()) {
			t.Errorf("the flavor %q gives %+v, %v", flavor, d, err)
		}
	}
	for _, name := range []v1alpha1.Backend{v1alpha1.BackendAlertmanager, v1alpha1.BackendGrafana} {
		d := Router(string(name))
		r, err := d.Open(backend.Server{})
		if err != nil || d.Name != string(name) || !cmp.Equal(d.Capabilities, r.Capabilities()) {
			t.Errorf("the backend %q gives %+v, %v", name, d, err)
		}
	}
}
