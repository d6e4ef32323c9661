package alertmanager

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// edit gives the file's text after a change. No node that was read is modified,
// since an alias elsewhere may stand for it.
func (f *file) edit(c routing.Change) (string, error) {
	top := f.top
	if c.Root != nil {
		root, err := f.route(*c.Root)
		if err != nil {
			return "", problem.Errorf(problem.ErrRejected, "cannot write the routes as YAML: %v", err)
		}
		top = with(top, routeKey, root)
	}
	for _, r := range c.PutReceivers {
		top = put(top, receiversKey, r.Name, func(old *yaml.Node) *yaml.Node { return receiver(r, old) })
	}
	for _, t := range c.PutTimings {
		n := &yaml.Node{}
		if err := n.Encode(t); err != nil {
			return "", problem.Errorf(problem.ErrRejected,
				"cannot write %s as YAML: %v", routing.TimingName(t.Name), err)
		}
		top = put(remove(top, oldTimingsKey, t.Name), timingsKey, t.Name, func(*yaml.Node) *yaml.Node { return n })
	}
	top = remove(top, receiversKey, c.DeleteReceivers...)
	top = remove(remove(top, timingsKey, c.DeleteTimings...), oldTimingsKey, c.DeleteTimings...)
	top, err := editInhibitions(top, c)
	if err != nil {
		return "", problem.Errorf(problem.ErrRejected, "cannot write the inhibit rules as YAML: %v", err)
	}
	top = f.listTemplates(top, c)

	document := *f.document
	document.Content = []*yaml.Node{top}
	text, err := encode(&document)
	if err != nil || !decodesTo(text, top) {
		return "", problem.Errorf(problem.ErrRejected,
			"the tenant's configuration has YAML that cannot be written back unchanged, so it is left alone; "+
				"put its values of several lines in double quotes")
	}
	return text, nil
}

// put replaces the item of a name in a list, or appends it.
func put(parent *yaml.Node, key, itemName string, build func(old *yaml.Node) *yaml.Node) *yaml.Node {
	list := slices.Clone(items(parent, key))
	if i := slices.IndexFunc(list, func(n *yaml.Node) bool { return name(n) == itemName }); i >= 0 {
		list[i] = build(list[i])
	} else {
		list = append(list, build(&yaml.Node{Kind: yaml.MappingNode}))
	}
	return withItems(parent, key, list)
}

func remove(parent *yaml.Node, key string, names ...string) *yaml.Node {
	return withItems(parent, key, slices.DeleteFunc(slices.Clone(items(parent, key)), func(n *yaml.Node) bool {
		return slices.Contains(names, name(n))
	}))
}

// receiver keeps the old node's keys that are not integrations.
func receiver(r routing.Receiver, old *yaml.Node) *yaml.Node {
	n := with(old, "name", text(r.Name))
	for key := range entries(old) {
		if strings.HasSuffix(key.Value, routing.SectionSuffix) {
			n = without(n, key.Value)
		}
	}
	for _, in := range r.Integrations {
		key := in.Type + routing.SectionSuffix
		n = withItems(n, key, append(items(n, key), value(in.Merged())))
	}
	return n
}

func (f *file) route(r routing.Route) (*yaml.Node, error) {
	n, err := f.node(r)
	if err != nil {
		return nil, err
	}
	children := make([]*yaml.Node, len(r.Routes))
	for i, child := range r.Routes {
		if children[i], err = f.route(child); err != nil {
			return nil, err
		}
	}
	return withItems(n, routesKey, children), nil
}

// knownKeys are the keys of routeFields.
var knownKeys = []string{
	"receiver", "match", "match_re", "matchers", "continue", "group_by",
	"group_wait", "group_interval", "repeat_interval", "mute_time_intervals", "active_time_intervals",
}

// node gives a route's own keys, and may give stale routes under it.
func (f *file) node(r routing.Route) (*yaml.Node, error) {
	stored := f.routes[r.Stored]
	if stored == nil {
		var document yaml.Node
		stored = &yaml.Node{Kind: yaml.MappingNode}
		if yaml.Unmarshal([]byte(r.Stored), &document) == nil && len(document.Content) == 1 {
			stored = document.Content[0]
		}
	}
	if was, err := readNode(stored); err == nil && was.SameNode(r) {
		return stored, nil
	}

	fields := routeFields{
		Receiver: r.Receiver, Continue: r.Continue, MuteTimings: r.MuteTimings, ActiveTimings: r.ActiveTimings,
		GroupWait: r.GroupWait, GroupInterval: r.GroupInterval, RepeatInterval: r.RepeatInterval,
	}
	if r.GroupBy != nil {
		fields.GroupBy = &r.GroupBy
	}
	fields.Matchers = matcherLines(r.Matchers)
	n := &yaml.Node{}
	if err := n.Encode(fields); err != nil {
		return nil, err
	}
	n.Style = 0
	for key, value := range entries(stored) {
		if !slices.Contains(knownKeys, key.Value) {
			n.Content = append(n.Content, key, value)
		}
	}
	return n, nil
}
