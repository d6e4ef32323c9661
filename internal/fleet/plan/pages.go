package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// A Reroute is an SLO, of any cluster, whose page would reach other receivers.
// Only receivers that notify somebody are listed.
type Reroute struct {
	SLO      string   `json:"slo"`
	Clusters []string `json:"clusters"`
	// New is set for an SLO that has no page yet.
	New  bool     `json:"new,omitempty"`
	From []string `json:"from"`
	To   []string `json:"to"`
}

type page struct {
	labels   map[string]string
	clusters []string
}

// pages finds the page of every SLO in some groups. It has only the rules to go
// by, since most SLOs' objects are in other clusters.
func pages(groups map[rules.Address]rules.Group, cfg *v1alpha1.ProviderConfigSpec) map[ownership.Key]page {
	out, label := map[ownership.Key]page{}, desired.Fleet(cfg).Label
	for a, g := range groups {
		for _, s := range rules.Read(g).Shares() {
			burns := slices.DeleteFunc(slices.Clone(s.Content.Body.Rules), func(r rules.Rule) bool {
				return r.Alert == "" || r.Alert == slo.AbsentAlert || r.Alert == slo.ExhaustedAlert
			})
			if s.Content.Body.IsPlaceholder() {
				continue
			}
			// A burn alert on its own is the ticket, if it has the ticket's severity.
			if s.Key.Kind != kinds.SLOShare || len(burns) == 0 || len(burns) == 1 &&
				burns[0].Labels["severity"] == "warning" {
				continue
			}
			loc := desired.Location{
				Address: a, Cluster: slo.Cluster{Name: s.Key.Cluster, Label: cmp.Or(s.Content.Body.FoldLabel, label)},
			}
			out[s.Key] = page{desired.AlertLabels(burns[0], loc, cfg), clusters(s.Mark)}
		}
	}
	return out
}

func receivers(doc routing.Document, labels map[string]string) ([]string, error) {
	deliveries, err := doc.Deliveries(labels)
	var out []string
	for _, d := range deliveries {
		if !d.Dropped && labels != nil {
			out = append(out, d.Receiver)
		}
	}
	return sorted(out), err
}

// A path is the way of one ruler's pages into one tree.
type path struct {
	from *tenant
	to   *tree
}

func (p *planner) reroutes(ctx context.Context, subjects []*subject) {
	followed := map[path]bool{}
	tried := map[*v1alpha1.ProviderConfigSpec]bool{}
	try := func(cfg connect.Config, routes *tree) {
		if tried[cfg.Spec] {
			return
		}
		tried[cfg.Spec] = true
		if err := p.follow(ctx, cfg, routes, followed); err != nil {
			p.Notes = append(p.Notes, "Where pages would go is not known: "+err.Error())
		}
	}
	for _, s := range subjects {
		if notified(s.config) != "" {
			try(s.config, nil)
		}
	}
	for _, routes := range p.copies.trees {
		if !routes.written.Load() {
			continue
		}
		for _, cfg := range p.otherConfigs(ctx) {
			if b := notified(cfg); b != "" && cfg.Identity(b).AnyAccount() == routes.store.Identity().AnyAccount() {
				try(cfg, routes)
			}
		}
		if !slices.ContainsFunc(slices.Collect(maps.Keys(followed)), func(w path) bool { return w.to == routes }) {
			p.Notes = append(
				p.Notes, "Which pages would change receiver in "+routes.name()+" is not known: "+
					"no provider config that plan could use has a ruler that notifies it.")
		}
	}
}

// notified gives the routing backend that a config's ruler sends to, or "".
func notified(cfg connect.Config) v1alpha1.Backend {
	if cfg.Spec == nil || cfg.Spec.Ruler.URL == "" {
		return ""
	}
	backend, _ := desired.Notified(cfg.Spec)
	return backend
}

// otherConfigs lists the cluster's configs that the user may see. With a URL
// that stands in for one config's, the others' credentials must not go there.
func (p *planner) otherConfigs(ctx context.Context) []connect.Config {
	c := p.cluster
	if c.Redirected() {
		return nil
	}
	configs, _, err := c.Configs(ctx, "")
	if err != nil {
		p.Notes = append(p.Notes, "The pages of other provider configs are not followed: "+err.Error())
	}
	return configs
}

// follow compares where the pages of a config's ruler go, before and after. The
// routes are the config's own if none are given.
func (p *planner) follow(ctx context.Context, cfg connect.Config, routes *tree, followed map[path]bool) error {
	t, err := p.copies.tenant(ctx, cfg)
	if err == nil && routes == nil {
		routes, err = p.copies.tree(ctx, cfg, notified(cfg))
	}
	if err != nil || followed[path{t, routes}] {
		return err
	}
	followed[path{t, routes}] = true
	newRoutes := routes.after()
	groups := maps.Clone(t.before)
	maps.Copy(groups, t.after)
	before, after := pages(t.before, cfg.Spec), pages(groups, cfg.Spec)
	all := maps.Clone(before)
	maps.Copy(all, after)

	for _, key := range slices.SortedFunc(maps.Keys(all), func(a, b ownership.Key) int {
		return strings.Compare(a.String(), b.String())
	}) {
		from, fromErr := receivers(routes.before, before[key].labels)
		to, toErr := receivers(newRoutes, after[key].labels)
		if err := cmp.Or(fromErr, toErr); err != nil {
			return err
		}
		r := Reroute{SLO: key.Name, Clusters: all[key].clusters, New: before[key].labels == nil, From: from, To: to}
		if r.New || !slices.Equal(from, to) {
			p.add(r, routes)
		}
	}
	return nil
}

// add lists a reroute, together with the same one in other clusters.
func (p *planner) add(r Reroute, routes *tree) {
	if i := slices.IndexFunc(p.Writes, func(w Write) bool { return w.Backend == routes.name() }); i >= 0 {
		p.Writes[i].affect(r.Clusters, routes.cluster)
	}
	for i, o := range p.Reroutes {
		if o.SLO == r.SLO && o.New == r.New && slices.Equal(o.From, r.From) && slices.Equal(o.To, r.To) {
			p.Reroutes[i].Clusters = sorted(slices.Concat(o.Clusters, r.Clusters))
			return
		}
	}
	p.Reroutes = append(p.Reroutes, r)
}
