package memory

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Each function here gives a copy that shares no mutable memory with its
// argument, and that is deeply equal to it.

func copySlice[T any](list []T, item func(T) T) []T {
	list = slices.Clone(list)
	for i := range list {
		list[i] = item(list[i])
	}
	return list
}

func copyMap[T any](m map[string]T, value func(T) T) map[string]T {
	m = maps.Clone(m)
	for key := range m {
		m[key] = value(m[key])
	}
	return m
}

func copyPointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

func copyGroup(g rules.Group) rules.Group {
	g.QueryOffset, g.SourceTenants = copyPointer(g.QueryOffset), slices.Clone(g.SourceTenants)
	g.Labels, g.Unknown = maps.Clone(g.Labels), copyMap(g.Unknown, copyNode)
	g.Rules = copySlice(g.Rules, func(r rules.Rule) rules.Rule {
		r.Labels, r.Annotations = maps.Clone(r.Labels), maps.Clone(r.Annotations)
		r.Unknown = copyMap(r.Unknown, copyNode)
		return r
	})
	return g
}

// copyNode does not follow aliases, which may form a loop. Rulers print none.
func copyNode(n yaml.Node) yaml.Node {
	n.Content = copySlice(n.Content, func(child *yaml.Node) *yaml.Node { return new(copyNode(*child)) })
	return n
}

func copyConfig(c routing.Config) routing.Config {
	if c.Root != nil {
		c.Root = new(copyRoute(*c.Root))
	}
	c.Receivers, c.Timings = copySlice(c.Receivers, copyReceiver), copySlice(c.Timings, copyTiming)
	c.Inhibitions, c.Templates = copySlice(c.Inhibitions, copyInhibition), slices.Clone(c.Templates)
	c.Unsupported = maps.Clone(c.Unsupported)
	return c
}

func copyInhibition(in routing.Inhibition) routing.Inhibition {
	in.Source, in.Target, in.Equal = slices.Clone(in.Source), slices.Clone(in.Target), slices.Clone(in.Equal)
	return in
}

func copyRoute(r routing.Route) routing.Route {
	r.Matchers, r.GroupBy = slices.Clone(r.Matchers), slices.Clone(r.GroupBy)
	r.GroupWait, r.GroupInterval = copyPointer(r.GroupWait), copyPointer(r.GroupInterval)
	r.RepeatInterval = copyPointer(r.RepeatInterval)
	r.MuteTimings, r.ActiveTimings = slices.Clone(r.MuteTimings), slices.Clone(r.ActiveTimings)
	r.Routes = copySlice(r.Routes, copyRoute)
	return r
}

func copyReceiver(r routing.Receiver) routing.Receiver {
	r.Integrations = copySlice(r.Integrations, func(in routing.Integration) routing.Integration {
		in.Settings = copyMap(in.Settings, copySetting)
		in.Secrets, in.JSONSecrets = maps.Clone(in.Secrets), slices.Clone(in.JSONSecrets)
		return in
	})
	return r
}

func copySetting(value any) any {
	switch v := value.(type) {
	case routing.Settings:
		return copyMap(v, copySetting)
	case []any:
		return copySlice(v, copySetting)
	}
	return value
}

func copyTiming(t routing.Timing) routing.Timing {
	t.Intervals = copySlice(t.Intervals, func(i routing.Interval) routing.Interval {
		i.Times, i.Weekdays = slices.Clone(i.Times), slices.Clone(i.Weekdays)
		i.DaysOfMonth, i.Months, i.Years = slices.Clone(i.DaysOfMonth), slices.Clone(i.Months), slices.Clone(i.Years)
		return i
	})
	return t
}
