package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/cli/live"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A tree is a routing backend as it is, and as it would be.
type tree struct {
	*live.Tree
	cluster string
	backend v1alpha1.Backend
	// config is the first that led here.
	config        *v1alpha1.ProviderConfigSpec
	before, after routing.Document
	subjects      []*subject
	claims        []routing.Claim
}

func (p *planner) tree(ctx context.Context, cfg live.Config, b v1alpha1.Backend) (*tree, error) {
	backend, err := cfg.Tree(ctx, b)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(p.trees, func(t *tree) bool { return t.Tree == backend }); i >= 0 {
		return p.trees[i], nil
	}
	doc, err := backend.Store.ReadFresh(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", backend.Name, err)
	}
	t := &tree{Tree: backend, cluster: cfg.Spec.Cluster.Name, backend: b, config: cfg.Spec, before: doc, after: doc}
	p.trees = append(p.trees, t)
	return t, nil
}

func sameTree(b v1alpha1.Backend, x, y *v1alpha1.ProviderConfigSpec) bool {
	same := func(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }
	if b == v1alpha1.BackendGrafana {
		return x.Grafana != nil && y.Grafana != nil && same(x.Grafana.URL, y.Grafana.URL) && x.Grafana.OrgID == y.Grafana.OrgID
	}
	return x.Alertmanager != nil && y.Alertmanager != nil && same(x.Alertmanager.URL, y.Alertmanager.URL) && x.Alertmanager.Tenant == y.Alertmanager.Tenant
}

func (s state) claim(ctx context.Context, o v1alpha1.RoutingResource, cfg *v1alpha1.ProviderConfigSpec) (v1alpha1.Backend, routing.Claim, error) {
	backend, err := desired.Backend(o, cfg)
	if err != nil {
		return "", routing.Claim{}, err
	}
	links, err := desired.Resolve(ctx, s.catalog, o)
	if err != nil {
		return "", routing.Claim{}, err
	}
	c, err := desired.Claim(ctx, o, desired.Setting{Config: cfg, Backend: backend, Links: links, Secrets: s.secrets})
	c.Local = s.twins(o)
	return backend, c, err
}

func (p *planner) takeRouting(ctx context.Context, s *subject) error {
	o, _ := s.Object.(v1alpha1.RoutingResource)
	c := desired.Leaving(o, s.config.Spec.Cluster.Name)
	backend, err := desired.Backend(o, s.config.Spec)
	if !s.leaving {
		backend, c, err = p.after.claim(ctx, o, s.config.Spec)
	}
	if err != nil {
		return err
	}
	t, err := p.tree(ctx, s.config, backend)
	if err != nil {
		return err
	}
	if s.stuck == v1alpha1.ReasonRejected && !t.supplies(c) {
		s.is(v1alpha1.ReasonRejected, "the backend refuses its content")
	} else if !t.before.Apply(c).Changed || s.permitted(len(c.Past) > 0) {
		t.subjects, t.claims = append(t.subjects, s), append(t.claims, c)
	}
	return nil
}

// longestWait is the most claims that can wait for each other in a row: a route
// for a receiver, and that for a root.
const longestWait = 2

// settle applies the claims again and again, since one may wait for a later one.
func (t *tree) settle() {
	for range longestWait {
		for _, c := range t.claims {
			t.after = t.after.Apply(c, t.claims...).Document
		}
	}
	for i, c := range t.claims {
		plan := t.after.Apply(c, t.claims...)
		t.after = plan.Document
		switch s, v := t.subjects[i], plan.Verdict; {
		case s.leaving:
			s.is(Deleted, "")
		case v.State == ownership.Live:
			s.is(Ready, "")
		case v.State == ownership.Superseded:
			s.is(v1alpha1.ReasonSuperseded, "the version of "+strings.Join(v.Mark.LiveClusters(), ", ")+" stays live")
		case v.State == ownership.Conflict:
			s.is(v1alpha1.ReasonConflict, v.Explain(t.after.Config().Dialect))
		default:
			s.is(v1alpha1.ReasonWaiting, v.Explain(t.after.Config().Dialect))
		}
	}
}

func (t *tree) writes() []Write {
	change := t.after.Change()
	if change.Empty() {
		return nil
	}
	w := Write{Backend: t.Name, Action: Update, Before: outline(t.before.Config()), After: outline(t.after.Config())}
	if t.before.Config().Root == nil {
		w.Action = Create
	}
	describe(&w, t.before.Shares(), t.after.Shares(), t.cluster)
	for _, r := range change.PutReceivers {
		key := ownership.Key{Kind: routing.ReceiverKind, Name: r.Name}
		if !slices.ContainsFunc(w.Changes, func(line string) bool { return strings.Contains(line+":", " "+key.String()+":") }) {
			w.Changes = append(w.Changes, "~ "+key.String()+": its secrets")
			w.affect(t.after.Holders(key), t.cluster)
		}
	}
	return []Write{w}
}

// outline gives a configuration without marks. It leaves out the settings of
// integrations, which can hold secrets in clear.
func outline(c routing.Config) string {
	if c.Root == nil {
		return ""
	}
	receivers := map[string][]string{}
	for _, r := range c.Receivers {
		receivers[r.Name] = []string{}
		for _, in := range r.Integrations {
			receivers[r.Name] = append(receivers[r.Name], in.Type)
		}
		slices.Sort(receivers[r.Name])
	}
	timings := map[string][]routing.Interval{}
	for _, t := range c.Timings {
		timings[t.Name] = t.Intervals
	}
	return asYAML(struct {
		Route     node                          `yaml:"route"`
		Receivers map[string][]string           `yaml:"receivers,omitempty"`
		Timings   map[string][]routing.Interval `yaml:"timings,omitempty"`
	}{nodeOf(c.Root.Unmarked()), receivers, timings})
}

type node struct {
	Matchers       []string        `yaml:"matchers,omitempty,flow"`
	Receiver       string          `yaml:"receiver,omitempty"`
	Continue       bool            `yaml:"continue,omitempty"`
	GroupBy        []string        `yaml:"groupBy,omitempty,flow"`
	GroupWait      *model.Duration `yaml:"groupWait,omitempty"`
	GroupInterval  *model.Duration `yaml:"groupInterval,omitempty"`
	RepeatInterval *model.Duration `yaml:"repeatInterval,omitempty"`
	MuteTimings    []string        `yaml:"muteTimings,omitempty,flow"`
	ActiveTimings  []string        `yaml:"activeTimings,omitempty,flow"`
	Routes         []node          `yaml:"routes,omitempty"`
}

func nodeOf(r routing.Route) node {
	n := node{
		Receiver: r.Receiver, Continue: r.Continue, GroupBy: r.GroupBy, GroupWait: r.GroupWait, GroupInterval: r.GroupInterval,
		RepeatInterval: r.RepeatInterval, MuteTimings: r.MuteTimings, ActiveTimings: r.ActiveTimings,
	}
	for _, m := range r.Matchers {
		n.Matchers = append(n.Matchers, m.String())
	}
	slices.Sort(n.Matchers)
	for _, child := range r.Routes {
		n.Routes = append(n.Routes, nodeOf(child))
	}
	return n
}
