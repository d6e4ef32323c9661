package rules

import (
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// SLOShare is the kind in the key of an SLO's share. The key's name is the slo label.
const SLOShare = "SLO"

// A Holding says that one object holds one share in one group.
type Holding struct {
	Address Address
	Key     ownership.Key
	Holder  ownership.Holder
}

// Holdings reads only the holders from a group's marks. The result shares no memory
// with the rules, so it can be kept for every group of a tenant.
func Holdings(a Address, g Group) (out []Holding) {
	// Each rule that is folded on its own repeats its holders.
	seen := map[Holding]bool{}
	for _, r := range g.Rules {
		start := strings.LastIndex(r.Expr, markPrefix)
		if start < 1 || !strings.Contains(r.Expr[start:], " hold.") {
			continue
		}
		m := readMark(strings.Clone(r.Expr[start-1:]))
		if m.head == nil {
			continue
		}
		for _, e := range m.head.mark.Holders {
			h := Holding{Address: a, Key: m.id.key, Holder: e.Holder}
			if m.id.foldLabel != "" {
				h.Key.Cluster = e.Cluster
			}
			if h.Key.Kind, _ = m.id.ruleID(); !seen[h] {
				out, seen[h] = append(out, h), true
			}
		}
	}
	return out
}
