package routing

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/alertmanager/config"
	"github.com/prometheus/alertmanager/dispatch"
	"github.com/prometheus/alertmanager/timeinterval"
	"github.com/prometheus/common/model"
)

// A Delivery is one route that an alert ends at.
type Delivery struct {
	Receiver string
	// Path is the matchers from the root down, as in {}/{team="payments"}.
	Path string
	// Dropped is set if the receiver has no integration that the backend sends.
	Dropped bool
	// MissingTemplate is one that the receiver calls and the backend lacks, if there is any.
	MissingTemplate string
	MuteTimings     []string
	ActiveTimings   []string
}

func compile(root *Route) (*dispatch.Route, error) {
	if root == nil {
		return nil, nil
	}
	c, err := root.config()
	if err != nil {
		return nil, err
	}
	return dispatch.NewRoute(c, nil), nil
}

func (r Route) config() (*config.Route, error) {
	out := &config.Route{
		Receiver: r.Receiver, Continue: r.Continue, MuteTimeIntervals: r.MuteTimings,
		ActiveTimeIntervals: r.ActiveTimings,
	}
	out.GroupWait, out.GroupInterval, out.RepeatInterval = r.GroupWait, r.GroupInterval, r.RepeatInterval
	if out.GroupByAll = slices.Contains(r.GroupBy, "..."); r.GroupBy != nil && !out.GroupByAll {
		out.GroupBy = make([]model.LabelName, len(r.GroupBy))
		for i, name := range r.GroupBy {
			out.GroupBy[i] = model.LabelName(name)
		}
	}
	for _, m := range r.Matchers {
		compiled, err := m.compile()
		if err != nil {
			return nil, fmt.Errorf("cannot read the matcher %s: %w", m, err)
		}
		out.Matchers = append(out.Matchers, compiled)
	}
	for _, child := range r.Routes {
		c, err := child.config()
		if err != nil {
			return nil, err
		}
		out.Routes = append(out.Routes, c)
	}
	return out, nil
}

// Deliveries says where an alert with these labels goes, by Alertmanager's own
// matching. There are none where there is no tree.
func (d Document) Deliveries(labels map[string]string) ([]Delivery, error) {
	routes, err := d.match(labels)
	var out []Delivery
	for _, r := range routes {
		out = append(out, d.delivery(r))
	}
	return out, err
}

func (d Document) match(labels map[string]string) ([]*dispatch.Route, error) {
	root, err := d.compiled()
	if root == nil {
		return nil, err
	}
	set := model.LabelSet{}
	for name, value := range labels {
		set[model.LabelName(name)] = model.LabelValue(value)
	}
	return root.Match(set), nil
}

func (d Document) delivery(route *dispatch.Route) Delivery {
	o := route.RouteOpts
	sends := slices.ContainsFunc(d.config.Receivers, func(r Receiver) bool {
		return r.Name == o.Receiver && slices.ContainsFunc(r.Integrations, func(in Integration) bool {
			return !slices.Contains(d.config.SilentIntegrations, in.Type)
		})
	})
	return Delivery{
		Receiver: o.Receiver, Path: route.Key(), Dropped: !sends, MissingTemplate: cmp.Or(d.Undefined(o.Receiver)...),
		MuteTimings: o.MuteTimeIntervals, ActiveTimings: o.ActiveTimeIntervals,
	}
}

// Muted names the timings that hold a delivery back at a time: its mute timings
// that are in force, or all of its active timings if none of them is.
func (d Document) Muted(to Delivery, at time.Time) ([]string, error) {
	intervals := map[string][]timeinterval.TimeInterval{}
	for _, t := range d.config.Timings {
		if !slices.Contains(to.MuteTimings, t.Name) && !slices.Contains(to.ActiveTimings, t.Name) {
			continue
		}
		var err error
		if intervals[t.Name], err = recode[[]timeinterval.TimeInterval](t.Intervals); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", TimingName(t.Name), err)
		}
	}
	timings := timeinterval.NewIntervener(intervals)
	muted, names, err := timings.Mutes(to.MuteTimings, at)
	if muted || err != nil {
		return slices.Compact(names), err
	}
	if active, err := timings.ContainsTime(to.ActiveTimings, at); active || err != nil {
		return nil, err
	}
	return to.ActiveTimings, nil
}
