package convert

import (
	"maps"
	"slices"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// routeFields are what Alertmanager's and grafana-operator's routes share.
type routeFields struct {
	Receiver       string            `yaml:"receiver"`
	Continue       bool              `yaml:"continue"`
	MatchRE        map[string]string `yaml:"match_re"`
	GroupBy        []string          `yaml:"group_by"`
	GroupWait      v1alpha1.Duration `yaml:"group_wait"`
	GroupInterval  v1alpha1.Duration `yaml:"group_interval"`
	RepeatInterval v1alpha1.Duration `yaml:"repeat_interval"`
	MuteTimings    []string          `yaml:"mute_time_intervals"`
	ActiveTimings  []string          `yaml:"active_time_intervals"`
}

func (r routeFields) tree(matchers []routing.Matcher) v1alpha1.RouteTree {
	out := v1alpha1.RouteFields{
		Receiver: r.Receiver, Continue: r.Continue, GroupBy: r.GroupBy,
		GroupWait: r.GroupWait, GroupInterval: r.GroupInterval, RepeatInterval: r.RepeatInterval,
		MuteTimings: r.MuteTimings, ActiveTimings: r.ActiveTimings,
	}
	for _, m := range slices.Concat(matchers, matchersOf(r.MatchRE, "=~")) {
		out.Matchers = append(out.Matchers, v1alpha1.Matcher(m.String()))
	}
	return v1alpha1.RouteTree{RouteFields: out}
}

func matchersOf(values map[string]string, op string) []routing.Matcher {
	var out []routing.Matcher
	for _, name := range slices.Sorted(maps.Keys(values)) {
		out = append(out, routing.Matcher{Name: name, Op: op, Value: values[name]})
	}
	return out
}

func (u unitBuilder) route(tree v1alpha1.RouteTree) *v1alpha1.Route {
	route, err := tree.Route()
	if err != nil {
		u.fail("", "cannot be written as a route (%v); simplify it", err)
	}
	return route
}

func (u unitBuilder) options(backend v1alpha1.Backend) v1alpha1.RoutingOptions {
	return v1alpha1.RoutingOptions{Backend: backend, Adopt: u.Adopt}
}

func (u unitBuilder) addPolicy(name string, source metadata, backend v1alpha1.Backend, tree v1alpha1.RouteTree) {
	o := &v1alpha1.NotificationPolicy{ObjectMeta: u.meta(v1alpha1.NotificationPolicyKind, name, source)}
	o.ForProvider = v1alpha1.NotificationPolicyParameters{RoutingOptions: u.options(backend), Route: u.route(tree)}
	u.add(v1alpha1.NotificationPolicyKind, o, origins{"route": "route"})
}

func (u unitBuilder) addMuteTiming(o *v1alpha1.MuteTiming, backend v1alpha1.Backend, intervals []routing.Interval) {
	o.ForProvider.RoutingOptions = u.options(backend)
	from := origins{}
	for i, in := range intervals {
		out := v1alpha1.TimeInterval{
			Weekdays: in.Weekdays, DaysOfMonth: in.DaysOfMonth, Months: in.Months, Years: in.Years,
			Location: in.Location,
		}
		for _, t := range in.Times {
			out.Times = append(out.Times, v1alpha1.TimeRange{StartTime: t.Start, EndTime: t.End})
		}
		o.ForProvider.Intervals = append(o.ForProvider.Intervals, out)
		from[input.Index("intervals", i)] = input.Index("time_intervals", i)
	}
	u.add(v1alpha1.MuteTimingKind, o, from)
}
