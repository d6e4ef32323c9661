package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/decide"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// mimirRulesPerGroup is Mimir's default limit.
const mimirRulesPerGroup = 20

// unnamed stands for a cluster whose name is not known.
const unnamed = "unnamed"

// Assumptions fill in what the files do not say.
type Assumptions struct {
	// Cluster replaces the cluster's name in every config.
	Cluster string
	// ClusterLabel, if set, replaces the cluster's label likewise. If that is empty, the cluster needs no name.
	ClusterLabel *string
	// Flavor replaces the ruler's flavor, and DefaultFlavor is that of a config which is not in the files.
	Flavor, DefaultFlavor v1alpha1.Flavor
	// Partial is for files that are only checked. A reference may then lead to
	// an object in the cluster, and the cluster's name may be unknown.
	Partial bool
	// Packed saves memory. The groups then have placeholders for the rules of SLOs,
	// and the caller must use Group.Unpacked.
	Packed bool

	// problemsOnly is set if the caller does not use the groups.
	problemsOnly bool
}

// A Group is what the set puts in one group of an empty ruler, without marks.
type Group struct {
	Address rules.Address
	Group   rules.Group
	// Objects is the config's ruler.objects, if it has that.
	Objects v1alpha1.RuleObjects

	doc    rules.Document
	packed []packedBlock
}

// Rules applies the controllers' checks, and gives the groups in order.
func (b *Set) Rules(ctx context.Context, assume Assumptions) ([]*Group, input.Problems) {
	r := ruler{assume: assume, catalog: NewCatalog(Objects[desired.Object](b)), byPlace: map[place]*Group{}}
	r.byLabel = map[[2]string]Item{}
	r.totals = map[string]int{}
	// Generating rules is most of the work, so it runs on every core.
	for chunk := range slices.Chunk(b.Items, ChunkSize) {
		for i, p := range InParallel(chunk, func(it Item) preview { return r.preview(ctx, b, it) }) {
			if err := r.add(ctx, b, chunk[i], p); err != nil {
				r.problems = append(r.problems, chunk[i].Problem(input.Error, err))
			}
		}
	}
	slices.SortStableFunc(r.groups, func(x, y *Group) int {
		return cmp.Compare(x.Address.Namespace, y.Address.Namespace)
	})
	return r.groups, r.problems
}

type place struct {
	config  string
	address rules.Address
}

// A ruler is empty tenants, in memory.
type ruler struct {
	assume  Assumptions
	catalog Catalog
	groups  []*Group
	byPlace map[place]*Group
	// byLabel has the first SLO of each tenant and slo label.
	byLabel map[[2]string]Item
	// totals counts the rules, by config.
	totals   map[string]int
	problems input.Problems
}

// A preview is one object's rules, before they join their groups.
type preview struct {
	configName string
	cfg        *v1alpha1.ProviderConfigSpec
	// named is set if the cluster's name is known.
	named bool
	loc   desired.Location
	parts []desired.Part
	// packed has an SLO's rules, if its one part has placeholders for them.
	packed []byte
	// leftOut is a MaintenanceWindow's.
	leftOut string
	err     error
}

// preview changes nothing, so it can run for several objects at once.
func (r *ruler) preview(ctx context.Context, b *Set, it Item) (p preview) {
	o, ok := it.Object.(v1alpha1.RuleResource)
	if !ok {
		return p
	}
	if p.configName, p.cfg, p.err = b.config(o, r.assume.Cluster); p.err != nil {
		return p
	}
	if _, known := b.Config(p.configName); known && p.cfg.Ruler.URL == "" {
		p.err = problem.Invalid("spec.providerConfigRef", "names a config without a ruler; add spec.ruler to it")
		return p
	}
	p.cfg.Cluster.Label = cmp.Or(r.assume.ClusterLabel, p.cfg.Cluster.Label)
	p.cfg.Ruler.Flavor = cmp.Or(r.assume.Flavor, p.cfg.Ruler.Flavor, r.assume.DefaultFlavor)
	if p.named = p.cfg.Cluster.Name != "" || !desired.Fleet(p.cfg).Filter; !p.named {
		// Without a name, a matcher on the cluster's label cannot be judged.
		p.cfg.Cluster = v1alpha1.ClusterIdentity{Name: unnamed, Label: new("")}
	}
	wanted, err := kinds.Want(ctx, o, &desired.Input{Config: p.cfg, Catalog: r.catalog, Preview: true})
	p.loc, p.parts, p.leftOut, p.err = wanted.Location, wanted.Parts, wanted.Maintenance.LeftOut, err
	for _, part := range p.parts {
		switch generated := part.Want.Content.Body.Rules; {
		case part.SLO == nil:
		case r.assume.problemsOnly:
			keepOnlyNames(generated)
		// Under a limit, a block's place depends on the series that its rules read.
		case r.assume.Packed && p.err == nil && len(p.parts) == 1 && p.cfg.Ruler.Limits.RulesPerGroup == nil:
			p.packed, p.err = pack(generated)
			keepOnlyNames(generated)
		}
	}
	return p
}

func (r *ruler) add(ctx context.Context, b *Set, it Item, p preview) error {
	o, ok := it.Object.(v1alpha1.RuleResource)
	if !ok {
		return nil
	}
	if _, isMissing := errors.AsType[*problem.MissingError](p.err); isMissing {
		// The reference may be one that an earlier object has made optional since.
		p = r.preview(ctx, b, it)
	}
	if missing, ok := errors.AsType[*problem.MissingError](p.err); ok && r.assume.Partial {
		r.problems = append(r.problems, it.unresolved(missing))
		Relax(o)
		if p = r.preview(ctx, b, it); errors.As(p.err, &missing) {
			return nil
		}
	}
	configName, cfg, named, loc, parts, err := p.configName, p.cfg, p.named, p.loc, p.parts, p.err
	if err != nil {
		return err
	}
	if !named && !r.assume.Partial && loc.Cluster.Name != "" {
		return problem.Invalid(desired.ForProvider+".scope",
			"is Cluster, so the rules need the cluster's name; give --cluster, or add the %s to the files", configName)
	}
	if err := r.claimLabel(it, p); err != nil {
		return err
	}
	if p.leftOut != "" {
		r.problems = append(r.problems, it.Doc.Problem(input.Warning, desired.ForProvider+".selector",
			"among these files, it %s", p.leftOut))
	}
	for _, part := range parts {
		can, list := desired.RulerCapabilities(cfg), part.Want.Content.Body.Rules
		r.problems = append(r.problems, it.QuotaWarning(can, r.totals[configName], r.totals[configName]+len(list))...)
		r.totals[configName] += len(list)
		for _, warning := range rulerWarnings(list, can) {
			r.problems = append(r.problems, it.Doc.Problem(input.Warning, desired.ForProvider, "%s", warning))
		}
		if loc.Cluster.Name != "" && loc.Cluster.Filter && !part.Want.Content.Body.Generated {
			for _, found := range part.Want.Content.Body.OtherClusters() {
				r.problems = append(r.problems, it.Doc.Problem(input.Warning, desired.ForProvider+".scope",
					"is Cluster, but %s; if that is not meant, remove the matcher or use scope: Fleet", found))
			}
		}
		holder := desired.Holder(o, cfg.Cluster.Name)
		for _, piece := range r.layOut(p, holder, part) {
			if err := r.claim(it, place{configName, piece.Address}, holder, piece.Want, cfg); err != nil {
				return err
			}
			if g := r.byPlace[place{configName, piece.Address}]; p.packed != nil {
				g.packed = append(g.packed, packedBlock{first: len(g.Group.Rules) - len(list), data: p.packed})
			}
		}
	}
	return nil
}

// layOut spreads a block over its group's parts, if the config states a limit.
func (r *ruler) layOut(p preview, holder ownership.Holder, block desired.Part) []rules.Piece {
	site := rules.Site{
		Address: block.Address, Stored: map[rules.Address]rules.Document{},
		Limit: *cmp.Or(p.cfg.Ruler.Limits.RulesPerGroup, new(0)),
		Claim: func(rules.Address) rules.Claim { return rules.Claim{Holder: holder} },
		Open:  func(rules.Address) bool { return decide.Overflows(p.cfg) },
		Skip: func(a rules.Address) bool {
			return slices.ContainsFunc(p.parts, func(own desired.Part) bool { return own.Address == a })
		},
	}
	for n := 1; ; n++ {
		g := r.byPlace[place{p.configName, block.Address.Part(n)}]
		if g == nil {
			return site.Place(block.Want).Pieces
		}
		site.Stored[g.Address] = g.doc
	}
}

// claimLabel refuses a second SLO of one slo label in one tenant, whatever its group.
func (r *ruler) claimLabel(it Item, p preview) error {
	if p.loc.Key.Kind != rules.SLOShare || len(p.parts) == 0 {
		return nil
	}
	tenant := p.configName
	if ruler := p.cfg.Ruler; ruler.URL != "" {
		tenant = ruler.URL + " " + ruler.Tenant
	}
	label := [2]string{tenant, p.loc.Key.Name}
	first, taken := r.byLabel[label]
	if !taken {
		r.byLabel[label] = it
		return nil
	}
	return problem.Invalid("metadata.name", "has the same external name as %s, and the slo label %q has one owner "+
		"in a tenant, so one would wait for the other; rename one", Name(first.Object), p.loc.Key.Name)
}

// Relax makes an object's references optional, so that the rest of it can be checked.
func Relax(o desired.Object) {
	optional := &xpv2.Policy{Resolution: new(xpv2.ResolutionPolicyOptional)}
	for _, l := range o.Links() {
		if l.Ref != nil {
			l.Ref.Policy = optional
		}
		if l.Selector != nil {
			l.Selector.Policy = optional
		}
	}
	if s, ok := o.(*v1alpha1.ServiceLevelObjective); ok {
		for i := range s.ForProvider.Parts() {
			s.ForProvider.Parts()[i].MayBeMissing = true
		}
	}
}

func (r *ruler) claim(
	it Item, at place, holder ownership.Holder, want rules.Want, cfg *v1alpha1.ProviderConfigSpec,
) error {
	g := r.byPlace[at]
	if g == nil {
		empty := rules.Group{Name: at.address.Group}
		g = &Group{Address: at.address, Group: empty, doc: rules.Read(empty)}
		g.Objects = *cmp.Or(cfg.Ruler.Objects, &v1alpha1.RuleObjects{})
		r.byPlace[at], r.groups = g, append(r.groups, g)
	}
	claim := rules.Claim{Holder: holder, Wants: []rules.Want{want}}
	if share, taken := g.doc.Share(want.Key); taken {
		return problem.Invalid("metadata.name",
			"has the same external name as %s, in the same %s, so one would wait for the other; rename one",
			share.Mark.Holders[0].Object, at.address)
	}
	limit := cfg.Ruler.Limits.RulesPerGroup
	plan, err := g.doc.Apply(claim, rules.Limits{Rules: *cmp.Or(limit, new(0))})
	if err != nil {
		return fmt.Errorf("cannot join %s: %w", at.address, err)
	}
	for _, d := range plan.Verdicts[0].Unmet {
		r.problems = append(r.problems, it.Doc.Problem(input.Warning, desired.ForProvider,
			"shares %s with an object that comes first, so its %s; give both the same settings", at.address, d))
	}
	before := len(g.Group.Rules)
	g.doc = plan.Document
	g.Group.Settings = g.doc.Stored().Settings
	g.Group.Rules = append(g.Group.Rules, want.Content.Body.Rules...)
	if limit == nil && !decide.Overflows(cfg) {
		r.problems = append(r.problems, it.DefaultLimitWarning(at.address, before, len(g.Group.Rules))...)
	}
	return nil
}

// DefaultLimitWarning warns if the item makes a group outgrow Mimir's default limit.
// It is for a tenant whose own limit is not known, and whose config has overflow: Refuse.
func (it Item) DefaultLimitWarning(a rules.Address, before, after int) input.Problems {
	if before > mimirRulesPerGroup || after <= mimirRulesPerGroup {
		return nil
	}
	return input.Problems{it.Doc.Problem(input.Warning, "", "brings %s to %d rules, and Mimir's default limit is %d; "+
		"split the group, unless the tenant's limit is higher", a, after, mimirRulesPerGroup)}
}
