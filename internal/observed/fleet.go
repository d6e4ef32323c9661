package observed

import (
	"cmp"
	"slices"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// HoldingsFor lists the shares of one kind and Kubernetes namespace that count in a cluster: those
// that it holds, and those with scope: Fleet that only others hold. Each is listed once for each of its groups.
func (r Ruler) HoldingsFor(kind, namespace, cluster string) []rules.Holding {
	if r.HeldBy == nil {
		return nil
	}
	all := slices.DeleteFunc(r.HeldBy(namespace), func(h rules.Holding) bool {
		return h.Key.Kind != kind || h.Key.Cluster != "" && h.Holder.Cluster != cluster
	})
	here := map[ownership.Key]bool{}
	for _, h := range all {
		here[h.Key] = here[h.Key] || h.Holder.Cluster == cluster
	}
	all = slices.DeleteFunc(all, func(h rules.Holding) bool { return here[h.Key] && h.Holder.Cluster != cluster })
	order := func(a, b rules.Holding) int {
		return cmp.Or(cmp.Compare(a.Key.Name, b.Key.Name), cmp.Compare(a.Address.String(), b.Address.String()))
	}
	slices.SortFunc(all, order)
	return slices.CompactFunc(all, func(a, b rules.Holding) bool { return order(a, b) == 0 })
}
