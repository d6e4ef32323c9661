package convert

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

const grafanaRouteKind = "GrafanaNotificationPolicyRoute"

// maxRoutes bounds a tree, which selectors can multiply.
const maxRoutes = 10_000

type grafanaRoute struct {
	routeFields    `yaml:",inline"`
	ObjectMatchers [][]string `yaml:"object_matchers"`
	Matchers       []struct {
		Name    string `yaml:"name"`
		Value   string `yaml:"value"`
		IsRegex bool   `yaml:"isRegex"`
		IsEqual *bool  `yaml:"isEqual"`
	} `yaml:"matchers"`
	Provenance    string `yaml:"provenance"`
	RouteSelector *struct {
		MatchLabels      map[string]string `yaml:"matchLabels"`
		MatchExpressions []yaml.Node       `yaml:"matchExpressions"`
	} `yaml:"routeSelector"`
	Routes []grafanaRoute `yaml:"routes"`
}

// A treeBuilder has the state for putting one routing tree together from objects, as
// grafana-operator does.
type treeBuilder struct {
	// namespace is the only one in which selectors find routes, unless anywhere is set.
	namespace string
	anywhere  bool
	// path has the route objects above the current route.
	path   []input.Doc
	routes int
}

// A branch is a route object, with the routes that it selects copied into it.
type branch struct {
	at     unitBuilder
	source metadata
	tree   v1alpha1.RouteTree
}

func (c *converter) grafanaPolicy(d input.Doc) {
	root := c.newUnit(d, "")
	defer root.finish()
	var in object[struct {
		grafanaCommon `yaml:",inline"`
		Route         grafanaRoute `yaml:"route"`
	}]
	if !root.decode(&in, input.Error) {
		return
	}
	u := root.in("spec")
	u.grafanaCommon(in.Spec.grafanaCommon, &in.Metadata)
	a := &treeBuilder{
		namespace: cmp.Or(in.Metadata.Namespace, u.Namespace), anywhere: in.Spec.AllowCrossNamespaceImport,
	}
	tree, branches := u.in("route").grafanaTree(a, in.Spec.Route)

	// The routes that the root selects become NotificationRoutes, but only if all of them can.
	if slices.ContainsFunc(branches, func(b branch) bool { return len(b.tree.Matchers) == 0 }) {
		u.warn("route.routeSelector", "selects a route without matchers, which cannot be a NotificationRoute, so all "+
			"that it selects is written into the policy")
		tree, branches = inline(tree, branches), nil
	}
	u.addPolicy(in.Metadata.Name, in.Metadata, v1alpha1.BackendGrafana, tree)
	for _, b := range branches {
		// The operator writes a route only as a part of its policy.
		if in.Spec.Suspend {
			b.source.pause()
		}
		b.add()
	}
}

// grafanaRoute converts a route object that no policy has selected.
func (c *converter) grafanaRoute(d input.Doc) {
	u := c.newUnit(d, "")
	defer u.finish()
	if len(c.ofKind("GrafanaNotificationPolicy")) > 0 {
		u.warn("metadata.labels", "no policy in the input selects this route, so it has no effect, and is left out")
		return
	}
	u.warn("", "becomes a branch directly under the root, since the input has no policy; "+
		"if its policy selects it further down, convert both together")
	if b, ok := u.grafanaBranch(&treeBuilder{anywhere: true}, d); ok {
		b.add()
	}
}

func (b branch) add() {
	u := b.at
	o := &v1alpha1.NotificationRoute{ObjectMeta: u.meta(v1alpha1.NotificationRouteKind, b.source.Name, b.source)}
	o.ForProvider = v1alpha1.NotificationRouteParameters{
		RoutingOptions: u.options(v1alpha1.BackendGrafana), Route: u.route(b.tree),
	}
	u.add(v1alpha1.NotificationRouteKind, o, origins{"route": ""})
}

func inline(tree v1alpha1.RouteTree, branches []branch) v1alpha1.RouteTree {
	for _, b := range branches {
		tree.Routes = append(tree.Routes, b.tree)
	}
	return tree
}

// grafanaTree converts a route. The route objects that its own selector finds are returned
// separately.
func (u unitBuilder) grafanaTree(a *treeBuilder, in grafanaRoute) (v1alpha1.RouteTree, []branch) {
	if a.routes++; a.routes == maxRoutes {
		u.fail("", "brings the tree to the limit of %d routes; select fewer", maxRoutes)
	}
	if len(in.GroupBy) == 0 {
		in.GroupBy = nil
	}
	tree := in.tree(u.grafanaMatchers(in))
	switch {
	case u.failed:
	case in.RouteSelector != nil && len(in.Routes) > 0:
		u.fail("routeSelector", "stands beside routes, which grafana-operator refuses too; remove one")
	case in.RouteSelector != nil:
		if len(in.RouteSelector.MatchExpressions) > 0 {
			u.warn("routeSelector.matchExpressions", "is ignored, as in grafana-operator")
		}
		return tree, u.in("routeSelector").selected(a)
	default:
		for i, child := range in.Routes {
			at := u.in(input.Index("routes", i))
			sub, branches := at.grafanaTree(a, child)
			if len(branches) > 0 {
				at.warn("routeSelector", "is replaced by the routes that it selects, since a NotificationRoute "+
					"stands directly under the root")
			}
			tree.Routes = append(tree.Routes, inline(sub, branches))
		}
	}
	return tree, nil
}

func (u unitBuilder) grafanaMatchers(in grafanaRoute) []routing.Matcher {
	var out []routing.Matcher
	for i, m := range in.ObjectMatchers {
		if len(m) != 3 || !slices.Contains([]string{"=", "!=", "=~", "!~"}, m[1]) {
			u.fail(input.Index("object_matchers", i),
				`is no matcher; write a label, one of = != =~ !~ in quotes, and a value`)
			continue
		}
		out = append(out, routing.Matcher{Name: m[0], Op: m[1], Value: m[2]})
	}
	for _, m := range in.Matchers {
		ops := []string{"=", "=~"}
		if m.IsEqual != nil && !*m.IsEqual {
			ops = []string{"!=", "!~"}
		}
		if m.IsRegex {
			ops = ops[1:]
		}
		out = append(out, routing.Matcher{Name: m.Name, Op: ops[0], Value: m.Value})
	}
	return out
}

func selects(selector *yaml.Node, d input.Doc) bool {
	for key, value := range input.Entries(input.Doc{Node: selector}.At("matchLabels")) {
		if n := d.At("metadata.labels." + key.Value); n == nil || n.Value != value.Value {
			return false
		}
	}
	return true
}

// selectedByRoute reports whether a route object selects the document.
func (c *converter) selectedByRoute(d input.Doc) bool {
	return d.Text("kind") == grafanaRouteKind &&
		slices.ContainsFunc(c.ofKind(grafanaRouteKind), func(other input.Doc) bool {
			return other.Text("kind") == grafanaRouteKind && selectsAnywhere(other.At("spec"), d)
		})
}

func selectsAnywhere(route *yaml.Node, d input.Doc) bool {
	if input.IsNull(route) {
		return false
	}
	own := input.Doc{Node: route}
	if selector := own.At("routeSelector"); !input.IsNull(selector) {
		return selects(selector, d)
	}
	children := own.At("routes")
	return children != nil &&
		slices.ContainsFunc(children.Content, func(c *yaml.Node) bool { return selectsAnywhere(c, d) })
}

// selected gives the objects of a selector by namespace and name, which is the
// order of NotificationRoutes of one priority.
func (u unitBuilder) selected(a *treeBuilder) []branch {
	docs := slices.DeleteFunc(slices.Clone(u.ofKind(grafanaRouteKind)), func(d input.Doc) bool {
		return d.Text("kind") != grafanaRouteKind || !a.anywhere && u.namespaceOf(d) != a.namespace ||
			!selects(u.node(""), d)
	})
	slices.SortStableFunc(docs, func(x, y input.Doc) int {
		return cmp.Compare(u.namespaceOf(x)+"/"+x.Text("metadata.name"), u.namespaceOf(y)+"/"+y.Text("metadata.name"))
	})
	if len(docs) == 0 {
		u.warn("", "selects no route in the input; if there are any, convert them together with this")
	} else if len(docs) > 1 {
		u.warn("", "selects %d routes, which grafana-operator leaves in no set order; "+
			"they are ordered by namespace and name", len(docs))
	}
	var out []branch
	for _, d := range docs {
		if slices.Contains(a.path, d) {
			u.fail("", "selects the route %q again, which is a loop; narrow the selector", d.Text("metadata.name"))
		} else if b, ok := u.grafanaBranch(a, d); ok {
			out = append(out, b)
		}
	}
	return out
}

func (u unitBuilder) grafanaBranch(a *treeBuilder, d input.Doc) (branch, bool) {
	u.used[d] = true
	var in object[grafanaRoute]
	if !u.from(d, "").decode(&in, input.Error) {
		return branch{}, false
	}
	at := u.from(d, "spec")
	if in.Spec.Receiver == "" {
		at.fail("receiver", "is missing, which grafana-operator refuses too; add it")
	}
	a.path = append(a.path, d)
	tree := inline(at.grafanaTree(a, in.Spec))
	a.path = a.path[:len(a.path)-1]
	return branch{at: at, source: in.Metadata, tree: tree}, true
}
