package decide

import (
	"fmt"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
)

// leftOut says that a MaintenanceWindow does not cover all that its selector asks for.
func (d *decider) leftOut() finding {
	if d.Wanted.Maintenance.LeftOut == "" {
		return finding{}
	}
	return found(v1alpha1.ReasonLeftOut, "%s.selector: %s", desired.ForProvider, d.Wanted.Maintenance.LeftOut)
}

// watchFleetWindows has a MaintenanceWindow woken when the rules of another come or go, since
// that may overlap it.
func (d *decider) watchFleetWindows() {
	kind, namespace, cluster := d.object.KindName(), d.object.GetNamespace(), d.Config.Cluster.Name
	if kind != v1alpha1.MaintenanceWindowKind {
		return
	}
	own := desired.NamespacedKey(d.object).Name
	d.watchInRuler(func(v observed.Ruler) (names string) {
		for _, h := range v.HoldingsFor(kind, namespace, cluster) {
			if h.Key.Name != own {
				names += fmt.Sprintln(h.Key, h.Address)
			}
		}
		return names
	})
}
