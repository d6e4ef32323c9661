package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/store"
)

// A tree is a routing backend as it is, and a copy of it that takes the writes.
type tree struct {
	// Router is the copy, and store writes to it.
	*memory.Router
	store   *store.Tree
	cluster string

	before routing.Document
	// written is set once the copy has changed, and put has the receivers that were written.
	written atomic.Bool
	put     map[string]routing.Receiver
}

func (c *copies) tree(ctx context.Context, cfg connect.Config, b v1alpha1.Backend) (*tree, error) {
	id := cfg.Identity(b)
	if i := slices.IndexFunc(c.trees, func(t *tree) bool { return t.store.Identity() == id }); i >= 0 {
		return c.trees[i], nil
	}
	original, err := c.cluster.Tree(ctx, cfg, b)
	if err != nil {
		return nil, err
	}
	config, err := original.Whole(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", id, err)
	}
	t := &tree{
		Router:  memory.NewRouter(memory.RouterOptions{Config: config, Capabilities: privateCopy}),
		cluster: cfg.Spec.Cluster.Name, before: routing.Read(config), put: map[string]routing.Receiver{},
	}
	t.store = store.NewTree(t, config.Dialect, privateStore(id))
	c.trees = append(c.trees, t)
	return t, nil
}

// Write implements backend.Router.
func (t *tree) Write(ctx context.Context, a routing.Address, c routing.Change) error {
	if err := t.Router.Write(ctx, a, c); err != nil {
		return err
	}
	t.written.Store(true)
	for _, r := range c.PutReceivers {
		t.put[r.Name] = r
	}
	return nil
}

func (t *tree) name() string { return t.store.Identity().String() }

// after gives the configuration as it would be. The receivers that were written keep
// their secrets apart, so that a new secret is not taken for a repair.
func (t *tree) after() routing.Document {
	if !t.written.Load() {
		return t.before
	}
	config := t.Unredacted()
	for i, r := range config.Receivers {
		if put, ok := t.put[r.Name]; ok {
			config.Receivers[i] = put
		}
	}
	return routing.Read(config)
}

func (t *tree) writes() []Write {
	if !t.written.Load() {
		return nil
	}
	after := t.after()
	w := Write{Backend: t.name(), Action: Update, Before: Outline(t.before.Config()), After: Outline(after.Config())}
	if t.before.Config().Root == nil {
		w.Action = Create
	}
	describe(&w, t.before.Shares(), after.Shares(), t.cluster)
	for _, name := range slices.Sorted(maps.Keys(t.put)) {
		key := ownership.Key{Kind: routing.ReceiverKind, Name: name}
		described := func(line string) bool { return strings.Contains(line+":", " "+key.String()+":") }
		if !slices.ContainsFunc(w.Changes, described) {
			w.Changes = append(w.Changes, "~ "+key.String()+": its secrets")
			w.affect(after.Holders(key), t.cluster)
			share, _ := after.Share(key)
			concernsUsers(&w, share, after.Shares())
		}
	}
	if len(w.Changes) == 0 && w.Before == w.After {
		// The writes undid each other, as when Grafana refuses what was marked for it.
		return nil
	}
	return []Write{w}
}

// Outline gives a configuration without marks. It leaves out the settings of
// integrations, which can hold secrets in clear.
func Outline(c routing.Config) string {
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
	var inhibitions []string
	for _, in := range c.Inhibitions {
		inhibitions = append(inhibitions, strings.TrimPrefix(in.String(), "an inhibit rule "))
	}
	slices.Sort(inhibitions)
	templates := map[string]string{}
	for _, t := range c.Templates {
		if !t.Unloaded {
			templates[t.Name] = t.Text
		}
	}
	return asYAML(struct {
		Route       node                          `yaml:"route"`
		Receivers   map[string][]string           `yaml:"receivers,omitempty"`
		Timings     map[string][]routing.Interval `yaml:"timings,omitempty"`
		Inhibitions []string                      `yaml:"inhibitRules,omitempty"`
		Templates   map[string]string             `yaml:"templates,omitempty"`
	}{nodeOf(c.Root.Unmarked()), receivers, timings, inhibitions, templates})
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
		Receiver: r.Receiver, Continue: r.Continue, GroupBy: r.GroupBy, GroupWait: r.GroupWait,
		GroupInterval:  r.GroupInterval,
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
