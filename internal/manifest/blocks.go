package manifest

import (
	"context"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A Block is the rules that one object has in one group.
type Block struct {
	Item
	desired.Part
	Location desired.Location
	// Config is empty, but for the cluster's name, if the files lack the object's.
	Config *v1alpha1.ProviderConfigSpec
	// Settings are those of the whole group, whichever object they come from.
	Settings rules.Settings
}

// Blocks applies the controllers' checks, and gives the rules object by object.
func (b *Set) Blocks(ctx context.Context, cluster string) ([]Block, input.Problems) {
	groups, problems := b.Rules(ctx, Assumptions{Cluster: cluster})
	if problems.Failed() {
		return nil, problems
	}
	settings := map[rules.Address]rules.Settings{}
	for _, g := range groups {
		settings[g.Address] = g.Group.Settings
	}
	var out []Block
	r := ruler{assume: Assumptions{Cluster: cluster}, catalog: NewCatalog(Objects[desired.Object](b))}
	for i, p := range InParallel(b.Items, func(it Item) preview { return r.preview(ctx, b, it) }) {
		for _, part := range p.parts {
			out = append(out, Block{b.Items[i], part, p.loc, p.cfg, settings[part.Address]})
		}
	}
	return out, problems
}

// WithIndicator gives the block that an SLO would have with another indicator.
func (b *Set) WithIndicator(ctx context.Context, block Block, in v1alpha1.Indicator) (Block, error) {
	o, _ := block.Object.DeepCopyObject().(*v1alpha1.ServiceLevelObjective)
	o.ForProvider.Indicator, block.Object = &in, o
	r := ruler{
		assume: Assumptions{Cluster: block.Config.Cluster.Name}, catalog: NewCatalog(Objects[desired.Object](b)),
	}
	p := r.preview(ctx, b, block.Item)
	if p.err == nil {
		block.Part = p.parts[0]
	}
	return block, p.err
}
