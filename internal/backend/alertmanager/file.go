package alertmanager

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A file is an alertmanager.yml. It is edited as YAML nodes: Alertmanager's own
// types would print secrets as <secret>, and lose comments and unknown keys.
type file struct {
	// document is the file's one YAML document, and top the map in it.
	document, top *yaml.Node
	config        routing.Config
	// routes has the node of each route that was read, by its Stored.
	routes map[string]*yaml.Node
	// templateDir is as in File.
	templateDir string
}

// The keys of the file that we edit.
const (
	routeKey     = "route"
	routesKey    = "routes"
	receiversKey = "receivers"
	timingsKey   = "time_intervals"
	// oldTimingsKey is deprecated, and still read.
	oldTimingsKey  = "mute_time_intervals"
	inhibitionsKey = "inhibit_rules"
	templatesKey   = "templates"
)

// errUnreadable quotes nothing, since YAML's errors quote values.
var errUnreadable = problem.Errorf(problem.ErrUnavailable,
	"the tenant's configuration is not a valid alertmanager.yml, so it is left alone; "+
		"correct it, as amtool check-config says")

func parse(source string) (*file, error) {
	f := &file{
		document: &yaml.Node{}, config: routing.Config{Dialect: routing.Alertmanager}, routes: map[string]*yaml.Node{},
	}
	// Decoding in full also refuses aliases that loop or multiply.
	var whole map[string]any
	if yaml.Unmarshal([]byte(source), f.document) != nil || f.document.Decode(&whole) != nil {
		return nil, errUnreadable
	}
	if len(whole) == 0 {
		f.top = &yaml.Node{Kind: yaml.MappingNode}
		f.document = &yaml.Node{Kind: yaml.DocumentNode}
		return f, nil
	}
	f.top = f.document.Content[0]

	root := get(f.top, routeKey)
	if root == nil {
		return nil, errUnreadable
	}
	route, err := f.readRoute(root)
	if err != nil {
		return nil, errUnreadable
	}
	f.config.Root = &route
	for _, n := range items(f.top, receiversKey) {
		f.config.Receivers = append(f.config.Receivers, readReceiver(n))
	}
	for _, n := range slices.Concat(items(f.top, oldTimingsKey), items(f.top, timingsKey)) {
		var t routing.Timing
		if n.Decode(&t) != nil {
			return nil, errUnreadable
		}
		f.config.Timings = append(f.config.Timings, t)
	}
	for i, n := range items(f.top, inhibitionsKey) {
		in, err := readInhibition(n, i)
		if err != nil {
			return nil, errUnreadable
		}
		f.config.Inhibitions = append(f.config.Inhibitions, in)
	}
	return f, nil
}

// routeFields are the keys of a route that routing.Route has, but for routes.
type routeFields struct {
	Receiver       string            `yaml:"receiver,omitempty"`
	Match          map[string]string `yaml:"match,omitempty"`
	MatchRE        map[string]string `yaml:"match_re,omitempty"`
	Matchers       []string          `yaml:"matchers,omitempty"`
	Continue       bool              `yaml:"continue,omitempty"`
	GroupBy        *[]string         `yaml:"group_by,omitempty,flow"`
	GroupWait      *model.Duration   `yaml:"group_wait,omitempty"`
	GroupInterval  *model.Duration   `yaml:"group_interval,omitempty"`
	RepeatInterval *model.Duration   `yaml:"repeat_interval,omitempty"`
	MuteTimings    []string          `yaml:"mute_time_intervals,omitempty"`
	ActiveTimings  []string          `yaml:"active_time_intervals,omitempty"`
}

func readNode(n *yaml.Node) (routing.Route, error) {
	var in routeFields
	if err := n.Decode(&in); err != nil {
		return routing.Route{}, err
	}
	r := routing.Route{
		Receiver: in.Receiver, Continue: in.Continue, MuteTimings: in.MuteTimings, ActiveTimings: in.ActiveTimings,
		GroupWait: in.GroupWait, GroupInterval: in.GroupInterval, RepeatInterval: in.RepeatInterval,
	}
	if in.GroupBy != nil {
		r.GroupBy = append([]string{}, *in.GroupBy...)
	}
	var err error
	r.Matchers, err = readMatchers(in.Match, in.MatchRE, in.Matchers)
	return r, err
}

// readMatchers joins the three forms in which a file can have matchers.
func readMatchers(equal, regexps map[string]string, lines []string) (out []routing.Matcher, _ error) {
	for _, name := range slices.Sorted(maps.Keys(equal)) {
		out = append(out, routing.Matcher{Name: name, Op: "=", Value: equal[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(regexps)) {
		out = append(out, routing.Matcher{Name: name, Op: "=~", Value: regexps[name]})
	}
	for _, line := range lines {
		matchers, err := routing.ParseMatchers(line)
		if err != nil {
			return nil, err
		}
		out = append(out, matchers...)
	}
	return out, nil
}

func (f *file) readRoute(n *yaml.Node) (routing.Route, error) {
	r, err := readNode(n)
	if err != nil {
		return r, err
	}
	if r.Stored, err = encode(without(n, routesKey)); err != nil {
		return r, err
	}
	if f.routes[r.Stored] == nil {
		f.routes[r.Stored] = n
	}
	for _, child := range items(n, routesKey) {
		c, err := f.readRoute(child)
		if err != nil {
			return r, err
		}
		r.Routes = append(r.Routes, c)
	}
	return r, nil
}

func readReceiver(n *yaml.Node) routing.Receiver {
	r := routing.Receiver{Name: name(n)}
	for key := range entries(n) {
		kind, ok := strings.CutSuffix(key.Value, routing.SectionSuffix)
		if !ok {
			continue
		}
		for _, item := range items(n, key.Value) {
			// Settings that JSON cannot hold stay unknown. They equal nothing that
			// we want, and are never written from this form.
			in := routing.Integration{Type: kind}
			var settings routing.Settings
			if item.Decode(&settings) == nil {
				if text, err := json.Marshal(settings); err == nil {
					_ = json.Unmarshal(text, &in.Settings)
				}
			}
			r.Integrations = append(r.Integrations, in)
		}
	}
	return r
}

// secrets lists the values that may be other people's secrets. Short ones are
// left out: they would blank common words.
func (f *file) secrets() []string {
	var out []string
	var walk func(n *yaml.Node)
	walk = func(n *yaml.Node) {
		if n = resolve(n); n.Kind == yaml.ScalarNode && len(n.Value) >= 8 {
			out = append(out, n.Value)
		}
		for i, child := range n.Content {
			if n.Kind != yaml.MappingNode || i%2 == 1 && n.Content[i-1].Value != "name" {
				walk(child)
			}
		}
	}
	for key, value := range entries(f.top) {
		if key.Value == "global" || key.Value == receiversKey {
			walk(value)
		}
	}
	return out
}
