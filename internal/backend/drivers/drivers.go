// Package drivers lists every kind of server. A new backend is one package, and
// one entry here.
package drivers

import (
	"slices"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/alertmanager"
	"github.com/provider-slo/provider-slo/internal/backend/grafana"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/backend/prometheus"
)

// The first of each list is the default.
var (
	rulers = []backend.Driver[backend.Ruler]{
		mimir.Mimir, mimir.Cortex, grafana.RulerDriver,
		prometheus.Prometheus, prometheus.Thanos, prometheus.VictoriaMetrics,
	}
	routers = []backend.Driver[backend.Router]{alertmanager.Driver, alertmanager.SecretDriver, grafana.RouterDriver}
)

// Ruler gives the driver of a ruler's flavor. An empty or unknown flavor gives
// Mimir, which is the API's default.
func Ruler(flavor string) backend.Driver[backend.Ruler] { return find(rulers, flavor) }

// Flavors lists the flavors of ruler.
func Flavors() (names []string) {
	for _, d := range rulers {
		names = append(names, d.Name)
	}
	return names
}

// Router gives the driver of a routing backend. An empty or unknown name gives
// Alertmanager.
func Router(name string) backend.Driver[backend.Router] { return find(routers, name) }

func find[T any](list []backend.Driver[T], name string) backend.Driver[T] {
	return list[max(0, slices.IndexFunc(list, func(d backend.Driver[T]) bool { return d.Name == name }))]
}
