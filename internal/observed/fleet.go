package observed

import (
	"cmp"
	"slices"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// FleetHoldings lists the shares with scope: Fleet that a Kubernetes namespace's objects of one
// kind hold in other clusters, and not in this one. Each is listed once for each of its groups.
func (r Ruler) FleetHoldings(kind, namespace, cluster string) []rules.Holding {
	if r.HeldBy == nil {
		return nil
	}
	all := slices.DeleteFunc(r.HeldBy(namespace), func(h rules.Holding) bool {
		return h.Key.Kind != kind || h.Key.Cluster != ""
	})
	here := map[string]bool{}
	for _, h := range all {
		here[h.Key.Name] = here[h.Key.Name] || h.Holder.Cluster == cluster
	}
	all = slices.DeleteFunc(all, func(h rules.Holding) bool { return here[h.Key.Name] })
	order := func(a, b rules.Holding) int {
		return cmp.Or(cmp.Compare(a.Key.Name, b.Key.Name), cmp.Compare(a.Address.String(), b.Address.String()))
	}
	slices.SortFunc(all, order)
	return slices.CompactFunc(all, func(a, b rules.Holding) bool { return order(a, b) == 0 })
}
