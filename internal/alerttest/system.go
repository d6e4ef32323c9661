// Package alerttest runs scenarios without a cluster, from traffic to receiver. Package traffic
// makes the raw series, package ruler runs the manifests' rules on them, and package notify
// takes the alerts through the routing tree. This package reads the test files, compares the
// result with what they expect, and explains a difference.
package alerttest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/alerttest/ruler"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// defaultCluster is the cluster's name if nothing gives one.
const defaultCluster = "test"

// A System is the rules and the routing tree that some manifests give in one cluster.
type System struct {
	renderer *manifest.Renderer
	// blocks has the rules that are the same at all times, and windows the objects of the others.
	blocks  []block
	windows []manifest.Item
	tree    routing.Document
}

// A block is one object's rules in one group.
type block struct {
	manifest.Block
	// reads has the selectors of its rules.
	reads []labels.Selector
}

func newBlock(b manifest.Block) block {
	out := block{Block: b}
	for _, r := range out.rules() {
		expr, _ := rules.PromQL.ParseExpr(r.Expr) // The controllers' checks have parsed it.
		for _, s := range rules.Selectors(expr) {
			out.reads = append(out.reads, s.LabelMatchers)
		}
	}
	return out
}

func (b block) rules() []rules.Rule { return b.Want.Content.Body.Rules }

// NewSystem applies the controllers' checks. The cluster's name may be empty.
func NewSystem(ctx context.Context, set *manifest.Set, cluster string) (*System, input.Problems) {
	if cluster == "" && len(manifest.Objects[v1alpha1.Config](set)) == 0 {
		cluster = defaultCluster
	}
	renderer, problems := set.Renderer(ctx, cluster)
	tree, found := set.Routing(ctx, cluster)
	if problems = append(problems, found...); problems.Failed() {
		return nil, problems
	}
	s := &System{renderer: renderer, tree: routing.Read(tree)}
	type rendered struct {
		blocks []block
		err    error
	}
	for i, r := range manifest.InParallel(set.Items, func(it manifest.Item) (r rendered) {
		r.blocks, r.err = s.render(ctx, defaultStart, it)
		return r
	}) {
		switch it := set.Items[i]; {
		case r.err != nil:
			problems = append(problems, it.Problem(input.Error, r.err))
		case it.Object.GetObjectKind().GroupVersionKind().Kind == v1alpha1.MaintenanceWindowKind:
			s.windows = append(s.windows, it)
		default:
			s.blocks = append(s.blocks, r.blocks...)
		}
	}
	return s, problems
}

// render gives the rules of some objects at a time.
func (s *System) render(ctx context.Context, now time.Time, items ...manifest.Item) (out []block, _ error) {
	for _, it := range items {
		blocks, err := s.renderer.Blocks(ctx, it, now)
		if err != nil {
			return nil, err
		}
		for _, b := range blocks {
			out = append(out, newBlock(b))
		}
	}
	return out, nil
}

// slos lists the blocks of the SLOs. An SLO with several has one entry.
func (s *System) slos() (out []block) {
	for _, b := range s.blocks {
		if b.SLO != nil && (len(out) == 0 || out[len(out)-1].Object != b.Object) {
			out = append(out, b)
		}
	}
	return out
}

// findSLO takes the slo label of an SLO, or the name of its object.
func (s *System) findSLO(name string) (block, error) {
	var names, same []string
	var found block
	for _, b := range s.slos() {
		if b.SLO.Name == name {
			return b, nil
		}
		if names = append(names, b.SLO.Name); b.Object.GetName() == name {
			found, same = b, append(same, b.SLO.Name)
		}
	}
	switch len(same) {
	case 0:
		return found, fmt.Errorf("is %q, which is no SLO of the manifests; %s", name, suggest(name, names))
	case 1:
		return found, nil
	}
	return found, fmt.Errorf("is %q, which several SLOs are named; use one of %s", name, desired.List(same))
}

func (s *System) receivers() (names []string) {
	for _, r := range s.tree.Config().Receivers {
		names = append(names, r.Name)
	}
	return names
}

func suggest(name string, known []string) string {
	if nearest := input.Nearest(name, known); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	if len(known) == 0 {
		return "they have none, so add the file with it to manifests"
	}
	return "use one of " + desired.List(slices.Compact(slices.Sorted(slices.Values(known))))
}

// running chooses the blocks to run on some series. An SLO runs only if it is named, or has
// something to read. Every other one would only report that its data is missing.
func running(blocks []block, series []promql.Series, named map[string]bool) []block {
	fed := make([]bool, len(blocks))
	// sources has the recording rules of the blocks that have something to read.
	var sources []rules.Rule
	hasInput := func(selector labels.Selector) bool {
		return slices.ContainsFunc(series, func(s promql.Series) bool { return selector.Matches(s.Metric) }) ||
			slices.ContainsFunc(sources, func(r rules.Rule) bool { return ruler.MayWrite(r, selector) })
	}
	for again := true; again; {
		again = false
		for i, b := range blocks {
			if !fed[i] && (b.SLO != nil && named[b.SLO.Name] || slices.ContainsFunc(b.reads, hasInput)) {
				fed[i], again = true, true
				sources = append(sources, b.rules()...)
			}
		}
	}
	var out []block
	for i, b := range blocks {
		if fed[i] || b.SLO == nil {
			out = append(out, b)
		}
	}
	return out
}

// alertValues lists the values that the rules are known to give a label of their alerts. open is
// set if a template or an expression may give it others.
func (s *System) alertValues(name string) (values []string, open bool) {
	for _, b := range s.blocks {
		if c := b.Location.Cluster; c.Label == name && c.Name != "" {
			values = append(values, c.Name)
		}
		if value, added := b.rulersLabels()[name]; added {
			values = append(values, value)
		}
		if b.SLO != nil && b.SLO.Alerting.Page.Disabled && name == "severity" {
			// A test may expect the page that is switched off, or expect it never to come.
			values = append(values, "critical")
		}
		for _, r := range b.rules() {
			value, has := r.Labels[name]
			if name == labels.AlertName {
				value, has = r.Alert, r.Alert != ""
			}
			if has {
				values = append(values, value)
			}
			open = open || strings.Contains(value, "{{") ||
				b.SLO == nil && strings.Contains(r.Expr, "label_") && strings.Contains(r.Expr, `"`+name+`"`)
		}
	}
	return values, open
}
