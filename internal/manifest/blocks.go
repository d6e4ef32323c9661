package manifest

import (
	"cmp"
	"context"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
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

// A Renderer gives a set's rules object by object. It is safe for concurrent use.
type Renderer struct {
	set      *Set
	cluster  string
	catalog  Catalog
	settings map[rules.Address]rules.Settings
}

// Renderer applies the controllers' checks to the rules, for the named cluster if there is one.
func (b *Set) Renderer(ctx context.Context, cluster string) (*Renderer, input.Problems) {
	groups, problems := b.Rules(ctx, Assumptions{Cluster: cluster})
	r := &Renderer{b, cluster, NewCatalog(Objects[desired.Object](b)), map[rules.Address]rules.Settings{}}
	for _, g := range groups {
		r.settings[g.Address] = g.Group.Settings
	}
	return r, problems
}

// Blocks gives the rules that the provider would write for an item at some time. The item may
// be an edited copy of one of the set's.
func (r *Renderer) Blocks(ctx context.Context, it Item, now time.Time) ([]Block, error) {
	o, ok := it.Object.(v1alpha1.RuleResource)
	if !ok {
		return nil, nil
	}
	_, cfg, err := r.set.config(o, r.cluster)
	if err != nil {
		return nil, err
	}
	cfg.Cluster.Name = cmp.Or(cfg.Cluster.Name, unnamed)
	wanted, err := kinds.Want(ctx, o, &desired.Input{Config: cfg, Catalog: r.catalog, Preview: true, Now: now})
	var out []Block
	for _, part := range wanted.Parts {
		settings, known := r.settings[part.Address]
		if !known {
			settings = part.Want.Content.Body.Settings
		}
		out = append(out, Block{it, part, wanted.Location, cfg, settings})
	}
	return out, err
}
