package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/cli/live"
	"github.com/provider-slo/provider-slo/internal/desired"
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
func pages(groups map[rules.Address]rules.Group, flavor v1alpha1.Flavor, label string) map[ownership.Key]page {
	out := map[ownership.Key]page{}
	for a, g := range groups {
		for _, s := range rules.Read(g).Shares() {
			burns := slices.DeleteFunc(slices.Clone(s.Content.Body.Rules), func(r rules.Rule) bool {
				return r.Alert == "" || r.Alert == slo.AbsentAlert || r.Alert == slo.ExhaustedAlert
			})
			// A burn alert on its own is the ticket, if it has the ticket's severity.
			if s.Key.Kind != "SLO" || len(burns) == 0 || len(burns) == 1 && burns[0].Labels["severity"] == "warning" {
				continue
			}
			loc := desired.Location{Address: a, Cluster: slo.Cluster{Name: s.Key.Cluster, Label: cmp.Or(s.Content.Body.FoldLabel, label)}}
			out[s.Key] = page{desired.AlertLabels(burns[0], loc, flavor), clusters(s.Mark)}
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

func (p *planner) reroutes(ctx context.Context, subjects []*subject) {
	done := map[*tenant]bool{}
	failed := map[*v1alpha1.ProviderConfigSpec]bool{}
	for _, s := range subjects {
		if s.config.Spec == nil || s.config.Spec.Ruler.URL == "" || failed[s.config.Spec] {
			continue
		}
		if err := p.follow(ctx, s.config, done); err != nil {
			failed[s.config.Spec] = true
			p.Notes = append(p.Notes, "Where pages would go is not known: "+err.Error())
		}
	}
}

// follow compares where the pages of a config's ruler go, before and after.
func (p *planner) follow(ctx context.Context, cfg live.Config, done map[*tenant]bool) error {
	backend, whyNot := desired.Notified(cfg.Spec)
	if whyNot != "" {
		return nil
	}
	t, err := p.tenant(ctx, cfg)
	if err != nil || done[t] {
		return err
	}
	done[t] = true
	routes, err := p.tree(ctx, cfg, backend)
	if err != nil {
		return err
	}
	label := "cluster"
	if own := cfg.Spec.Cluster.Label; own != nil {
		label = cmp.Or(*own, label)
	}
	groups := maps.Clone(t.before)
	maps.Copy(groups, t.after)
	before, after := pages(t.before, cfg.Spec.Ruler.Flavor, label), pages(groups, cfg.Spec.Ruler.Flavor, label)
	all := maps.Clone(before)
	maps.Copy(all, after)

	for _, key := range slices.SortedFunc(maps.Keys(all), func(a, b ownership.Key) int { return strings.Compare(a.String(), b.String()) }) {
		from, fromErr := receivers(routes.before, before[key].labels)
		to, toErr := receivers(routes.after, after[key].labels)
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
	if i := slices.IndexFunc(p.Writes, func(w Write) bool { return w.Backend == routes.Name }); i >= 0 {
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
