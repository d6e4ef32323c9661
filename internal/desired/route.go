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

// ReadRoute turns a spec's route into the backend's, and checks every level. It
// also gives the value for the claim's Through.
func ReadRoute(spec *v1alpha1.Route, in Input) (routing.Route, map[string]ownership.Holder, error) {
	tree, err := spec.Tree()
	if err != nil {
		return routing.Route{}, nil, problem.Invalid("route", "%s; correct it",
			strings.TrimPrefix(err.Error(), "json: "))
	}
	t := treeReader{Input: in, through: map[string]ownership.Holder{}}
	r, err := t.route("route", tree, 0)
	return r, t.through, err
}

type treeReader struct {
	Input
	through map[string]ownership.Holder
}

func (t treeReader) route(path string, in v1alpha1.RouteTree, depth int) (routing.Route, error) {
	if depth > routing.MaxDepth {
		return routing.Route{}, problem.Invalid("route", "is nested more than %d levels deep; flatten it",
			routing.MaxDepth)
	}
	out, err := t.node(in.RouteFields)
	if err != nil {
		return out, problem.Within(path, err)
	}
	out.Receiver = t.follow(path+".receiver", routing.ReceiverName)
	if i := slices.Index(in.MuteTimings, ""); i >= 0 {
		return out, problem.Invalid(Indexed(path+".muteTimings", i), "is empty; name a mute timing")
	}
	if i := slices.Index(in.ActiveTimings, ""); i >= 0 {
		return out, problem.Invalid(Indexed(path+".activeTimings", i), "is empty; name a mute timing")
	}
	for i := range in.MuteTimings {
		out.MuteTimings = append(out.MuteTimings, t.follow(Indexed(path+".muteTimings", i), routing.TimingName))
	}
	for i := range in.ActiveTimings {
		out.ActiveTimings = append(out.ActiveTimings, t.follow(Indexed(path+".activeTimings", i), routing.TimingName))
	}
	for i, child := range in.Routes {
		r, err := t.route(Indexed(path+".routes", i), child, depth+1)
		if err != nil {
			return out, err
		}
		out.Routes = append(out.Routes, r)
	}
	return out, nil
}

// follow gives the name that a field leads to, and notes the object behind it.
func (t treeReader) follow(field string, needed func(string) string) string {
	to := t.Links.targets[field]
	if to.Object != nil && !OnlyObserves(to.Object) {
		t.through[needed(to.Name)] = Holder(to.Object, t.Config.Cluster.Name)
	}
	return to.Name
}

func (t treeReader) node(in v1alpha1.RouteFields) (routing.Route, error) {
	dialect := routing.Dialect(t.Backend)
	out := routing.Route{Continue: in.Continue}
	// Grafana drops an empty list.
	if len(in.GroupBy) > 0 || dialect == routing.Alertmanager {
		out.GroupBy = in.GroupBy
	}
	var first error
	if out.Matchers, first = ReadMatchers("matchers", in.Matchers, dialect); first != nil {
		return out, first
	}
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

// ReadMatchers parses and checks the matchers in a field.
func ReadMatchers(field string, texts []v1alpha1.Matcher, dialect routing.Dialect) (out []routing.Matcher, _ error) {
	for i, text := range texts {
		parsed, err := routing.ParseMatchers(string(text))
		switch {
		case err != nil:
			return nil, problem.Invalid(Indexed(field, i), `%v; write it as in severity="critical"`, err)
		case len(parsed) != 1 || ambiguous.MatchString(string(text)):
			return nil, problem.Invalid(Indexed(field, i),
				`is not one label, one operator and one value; write it as in severity="critical"`)
		}
		if err := parsed[0].Validate(dialect); err != nil {
			return nil, problem.Within(Indexed(field, i), err)
		}
		out = append(out, parsed[0])
	}
	return out, nil
}

// ambiguous finds a=="b", a= and a='b', which Alertmanager's classic syntax
// reads as values that nobody meant.
var ambiguous = regexp.MustCompile(`^[^=!~"]+(=~|!~|!=|=)\s*([=']|$)`)

// RouteMatchers gives the config's routeMatcher for one namespace.
func RouteMatchers(s Input, namespace string) ([]routing.Matcher, error) {
	const field = "the provider config's spec.routeMatcher"
	// Values go in after parsing, so that they stay text.
	const namespaceSlot, clusterSlot = "\ue000", "\ue001"
	matchers, err := routing.ParseMatchers(strings.NewReplacer("${namespace}", namespaceSlot, "${cluster}",
		clusterSlot).Replace(s.Config.RouteMatcher))
	if err != nil || len(matchers) == 0 && s.Config.RouteMatcher != "" {
		return nil, problem.Invalid(field,
			`is %q, which is not a list of matchers; write it as in namespace="${namespace}"`, s.Config.RouteMatcher)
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
