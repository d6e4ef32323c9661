package converge

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/store"
)

// watch has the stores wake the object when the outcome may have changed. The watches
// outlive the pass, so they must refer neither to it nor to the object.
func (p *Pass) watch() {
	if p.opts.Wake == nil {
		return
	}
	holder := p.holder
	if tenant, fingerprint := p.rules, p.RulerFingerprint; tenant != nil && fingerprint != nil {
		groups, slo, last := p.groups, p.sloLabel(), fingerprint(p.input.Ruler)
		tenant.Watch(holder, store.Watch{
			Changed: func() bool { return fingerprint(tenant.View(holder, groups, slo)) != last },
			Wake:    p.opts.Wake, SLO: slo, Cluster: p.clusterLabel(),
			MayUpdate: !desired.OnlyObserves(p.object) && desired.Allows(p.object, xpv2.ManagementActionUpdate),
		}, groups...)
	} else if tenant != nil {
		// Only an edit in Kubernetes can change this outcome.
		tenant.Forget(holder)
	}

	if tree, fingerprint := p.tree, p.TreeFingerprint; tree != nil && fingerprint != nil {
		last := fingerprint(p.input.Tree)
		tree.Watch(holder, store.Watch{
			Changed: func() bool { return fingerprint(tree.View(holder)) != last },
			Wake:    p.opts.Wake,
			MayDelete: p.rules == nil && !desired.OnlyObserves(p.object) &&
				desired.Allows(p.object, xpv2.ManagementActionDelete),
		}, tree.Address)
	} else if tree != nil {
		tree.Forget(holder)
	}
}

// clusterLabel gives the label of the object's series. It has no value unless they are one cluster's.
func (p *Pass) clusterLabel() labels.Label {
	if p.input.Wanted == nil {
		return labels.Label{}
	}
	cluster := p.input.Wanted.Location.Cluster
	return labels.Label{Name: cluster.Label, Value: cluster.Name}
}
