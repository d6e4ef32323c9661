package desired

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A treeReader turns a spec's route into the backend's, and checks every level.
type treeReader struct {
	Setting
	through map[string]ownership.Holder
}

func (t treeReader) root(in *v1alpha1.Route) (routing.Route, error) {
	r, err := t.read(in)
	switch {
	case err != nil:
	case r.Receiver == "":
		err = problem.Invalid("route.receiver", "is required at the root; give receiver or receiverRef")
	case r.Continue || len(r.Matchers)+len(r.MuteTimings)+len(r.ActiveTimings) > 0:
		err = problem.Invalid("route", "is the root, which cannot have matchers, timings or continue; move them to a route under routes")
	}
	return r, err
}

func (t treeReader) branch(in *v1alpha1.Route) (routing.Route, error) {
	r, err := t.read(in)
	if err == nil && len(r.Matchers) == 0 {
		err = problem.Invalid("route.matchers", "is required, or the route would take every alert; give a matcher such as team=payments")
	}
	return r, err
}

func (t treeReader) read(in *v1alpha1.Route) (routing.Route, error) {
	tree, err := in.Tree()
	if err != nil {
		return routing.Route{}, problem.Invalid("route", "%s; correct it", strings.TrimPrefix(err.Error(), "json: "))
	}
	return t.route("route", tree, 0)
}

func (t treeReader) route(path string, in v1alpha1.RouteTree, depth int) (routing.Route, error) {
	if depth > routing.MaxDepth {
		return routing.Route{}, problem.Invalid("route", "is nested more than %d levels deep; flatten it", routing.MaxDepth)
	}
	out, err := t.node(in.RouteFields)
	if err != nil {
		return out, problem.Within(path, err)
	}
	out.Receiver = t.follow(path+".receiver", routing.ReceiverName)
	if i := slices.Index(in.MuteTimings, ""); i >= 0 {
		return out, problem.Invalid(indexed(path+".muteTimings", i), "is empty; name a mute timing")
	}
	if i := slices.Index(in.ActiveTimings, ""); i >= 0 {
		return out, problem.Invalid(indexed(path+".activeTimings", i), "is empty; name a mute timing")
	}
	for i := range in.MuteTimings {
		out.MuteTimings = append(out.MuteTimings, t.follow(indexed(path+".muteTimings", i), routing.TimingName))
	}
	for i := range in.ActiveTimings {
		out.ActiveTimings = append(out.ActiveTimings, t.follow(indexed(path+".activeTimings", i), routing.TimingName))
	}
	for i, child := range in.Routes {
		r, err := t.route(indexed(path+".routes", i), child, depth+1)
		if err != nil {
			return out, err
		}
		out.Routes = append(out.Routes, r)
	}
	return out, nil
}

// follow gives the name that a field leads to, and notes the object behind it.
func (t treeReader) follow(field string, needed func(string) string) string {
	to := t.Links.fields[field]
	if to.object != nil && !Imports(to.object) {
		t.through[needed(to.name)] = Holder(to.object, t.Config.Cluster.Name)
	}
	return to.name
}

func (t treeReader) node(in v1alpha1.RouteFields) (routing.Route, error) {
	dialect := routing.Dialect(t.Backend)
	out := routing.Route{Continue: in.Continue}
	// Grafana drops an empty list.
	if len(in.GroupBy) > 0 || dialect == routing.Alertmanager {
		out.GroupBy = in.GroupBy
	}
	for i, text := range in.Matchers {
		parsed, err := routing.ParseMatchers(string(text))
		switch {
		case err != nil:
			return out, problem.Invalid(indexed("matchers", i), `%v; write it as in severity="critical"`, err)
		case len(parsed) != 1 || ambiguous.MatchString(string(text)):
			return out, problem.Invalid(indexed("matchers", i), `is not one label, one operator and one value; write it as in severity="critical"`)
		}
		if err := parsed[0].Validate(dialect); err != nil {
			return out, problem.Within(indexed("matchers", i), err)
		}
		out.Matchers = append(out.Matchers, parsed[0])
	}

	var first error
	optional := func(field string, text v1alpha1.Duration) *model.Duration {
		d, err := duration(field, text)
		if first = cmp.Or(first, err); text == "" {
			return nil
		}
		return &d
	}
	out.GroupWait = optional("groupWait", in.GroupWait)
	out.GroupInterval = optional("groupInterval", in.GroupInterval)
	out.RepeatInterval = optional("repeatInterval", in.RepeatInterval)
	return out, cmp.Or(first, out.ValidateNode())
}

// ambiguous finds a=="b", a= and a='b', which Alertmanager's classic syntax
// reads as values that nobody meant.
var ambiguous = regexp.MustCompile(`^[^=!~"]+(=~|!~|!=|=)\s*([=']|$)`)

// routeMatchers gives the config's routeMatcher for one namespace.
func routeMatchers(s Setting, namespace string) ([]routing.Matcher, error) {
	const field = "the provider config's spec.routeMatcher"
	// Values go in after parsing, so that they stay text.
	const namespaceSlot, clusterSlot = "\ue000", "\ue001"
	matchers, err := routing.ParseMatchers(strings.NewReplacer("${namespace}", namespaceSlot, "${cluster}", clusterSlot).Replace(s.Config.RouteMatcher))
	if err != nil || len(matchers) == 0 && s.Config.RouteMatcher != "" {
		return nil, problem.Invalid(field, `is %q, which is not a list of matchers; write it as in namespace="${namespace}"`, s.Config.RouteMatcher)
	}
	for i := range matchers {
		m, cluster := &matchers[i], s.Config.Cluster.Name
		if strings.HasSuffix(m.Op, "~") {
			cluster = regexp.QuoteMeta(cluster)
		}
		m.Value = strings.NewReplacer(namespaceSlot, namespace, clusterSlot, cluster).Replace(m.Value)
		if err := m.Validate(routing.Dialect(s.Backend)); err != nil {
			return nil, problem.Within(field, err)
		}
	}
	return matchers, nil
}
