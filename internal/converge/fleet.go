package converge

import (
	"context"
	"fmt"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// storedShares implements desired.Input's StoredShares.
func (p *Pass) storedShares(ctx context.Context, pick func(rules.Holding) bool) ([]rules.Share, error) {
	if !p.rules.Indexed() {
		p.rules.RefreshIndex(ctx)
	}
	var shares []rules.Share
	o, tenant := p.object, p.rules.View(p.holder, nil, "")
	for _, h := range tenant.HoldingsFor(o.KindName(), o.GetNamespace(), p.input.Config.Cluster.Name) {
		if !pick(h) {
			continue
		}
		read := p.rules.Read(ctx, h.Address, p.readAfter("", p.rules.Recently()))
		if read.Err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", h.Holder, read.Err)
		}
		if share, ok := read.Document.Share(h.Key); ok {
			shares = append(shares, share)
		}
	}
	return shares, nil
}
