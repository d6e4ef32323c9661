package grafana

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/alertmanager/pkg/labels"
	"github.com/prometheus/common/model"
)

// routeSettings are the fields that both APIs spell alike. Decoding into them
// reprints durations, and drops empty and unknown fields.
type routeSettings struct {
	Receiver       string          `json:"receiver,omitempty"`
	GroupBy        []string        `json:"group_by,omitempty"`
	GroupWait      *model.Duration `json:"group_wait,omitempty"`
	GroupInterval  *model.Duration `json:"group_interval,omitempty"`
	RepeatInterval *model.Duration `json:"repeat_interval,omitempty"`
}

// A route is a node of a tree, as the provisioning API has it.
type route struct {
	routeSettings
	Match               map[string]string `json:"match,omitempty"`
	MatchRE             map[string]string `json:"match_re,omitempty"`
	Matchers            []string          `json:"matchers,omitempty"`
	ObjectMatchers      [][3]string       `json:"object_matchers,omitempty"`
	MuteTimeIntervals   []string          `json:"mute_time_intervals,omitempty"`
	ActiveTimeIntervals []string          `json:"active_time_intervals,omitempty"`
	Continue            bool              `json:"continue,omitempty"`
	Routes              []route           `json:"routes,omitempty"`
}

var operators = map[string]labels.MatchType{
	"=": labels.MatchEqual, "!=": labels.MatchNotEqual, "=~": labels.MatchRegexp, "!~": labels.MatchNotRegexp,
}

func checkMatcher(m [3]string) error {
	op, known := operators[m[1]]
	if !known {
		return fmt.Errorf("unsupported match type %q in matcher", m[1])
	}
	_, err := labels.NewMatcher(op, m[0], m[2])
	return err
}

func sortMatchers(ms [][3]string) {
	slices.SortFunc(ms, func(a, b [3]string) int {
		return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[2], b[2]), cmp.Compare(operators[a[1]], operators[b[1]]))
	})
}

// parseMatchers does to the matchers of a new tree what Grafana's decoder does.
func (r *route) parseMatchers() error {
	var errs []error
	for i, m := range r.ObjectMatchers {
		r.ObjectMatchers[i][2] = strings.TrimSuffix(strings.TrimPrefix(m[2], `"`), `"`)
		errs = append(errs, checkMatcher(r.ObjectMatchers[i]))
	}
	sortMatchers(r.ObjectMatchers)
	for name, value := range r.MatchRE {
		errs = append(errs, checkMatcher([3]string{name, "=~", value}))
	}

	var parsed labels.Matchers
	for _, line := range r.Matchers {
		ms, err := labels.ParseMatchers(line)
		parsed, errs = append(parsed, ms...), append(errs, err)
	}
	slices.SortFunc(parsed, func(a, b *labels.Matcher) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value), cmp.Compare(a.Type, b.Type))
	})
	r.Matchers = nil
	for _, m := range parsed {
		r.Matchers = append(r.Matchers, m.String())
	}

	for i := range r.Routes {
		errs = append(errs, r.Routes[i].parseMatchers())
	}
	return errors.Join(errs...)
}

// allMatchers merges the four forms.
func (r route) allMatchers() [][3]string {
	var out [][3]string
	for _, name := range slices.Sorted(maps.Keys(r.Match)) {
		out = append(out, [3]string{name, "=", r.Match[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(r.MatchRE)) {
		out = append(out, [3]string{name, "=~", r.MatchRE[name]})
	}
	for _, line := range r.Matchers {
		if m, err := labels.ParseMatcher(line); err == nil {
			out = append(out, [3]string{m.Name, m.Type.String(), m.Value})
		}
	}
	return append(out, r.ObjectMatchers...)
}

// anyRoute reports whether the test is true for the route or for one below it.
func (r route) anyRoute(test func(route) bool) bool {
	return test(r) || slices.ContainsFunc(r.Routes, func(child route) bool { return child.anyRoute(test) })
}

// renamed returns a copy in which a receiver has another name.
func (r route) renamed(from, to string) route {
	if r.Receiver == from {
		r.Receiver = to
	}
	r.Routes = slices.Clone(r.Routes)
	for i, child := range r.Routes {
		r.Routes[i] = child.renamed(from, to)
	}
	return r
}

// rootRefusalReason says why Grafana would refuse a tree, or gives "".
func (c *config) rootRefusalReason(r route) string {
	switch {
	case r.Receiver == "":
		return "root route must specify a default receiver"
	case len(r.allMatchers()) > 0:
		return "root route must not have any matchers"
	case len(r.MuteTimeIntervals) > 0:
		return "root route must not have any mute time intervals"
	case len(r.ActiveTimeIntervals) > 0:
		return "root route must not have any active time intervals"
	}
	var reason string
	r.anyRoute(func(node route) bool {
		reason = c.refusalReason(node)
		return reason != ""
	})
	return reason
}

func (c *config) refusalReason(r route) string {
	for i, label := range r.GroupBy {
		if slices.Contains(r.GroupBy[:i], label) {
			return fmt.Sprintf("duplicated label %q in group_by", label)
		}
	}
	switch {
	case len(r.GroupBy) > 1 && slices.Contains(r.GroupBy, "..."):
		return "cannot have wildcard group_by (`...`) and other labels at the same time"
	case r.GroupInterval != nil && *r.GroupInterval == 0:
		return "group_interval cannot be zero"
	case r.RepeatInterval != nil && *r.RepeatInterval == 0:
		return "repeat_interval cannot be zero"
	case r.Receiver != "" && !c.hasReceiver(r.Receiver):
		return fmt.Sprintf("receiver '%s' does not exist", r.Receiver)
	}
	unknown := func(name string) bool { _, ok := c.timings[name]; return !ok }
	if i := slices.IndexFunc(r.MuteTimeIntervals, unknown); i >= 0 {
		return fmt.Sprintf("mute time interval '%s' does not exist", r.MuteTimeIntervals[i])
	}
	if i := slices.IndexFunc(r.ActiveTimeIntervals, unknown); i >= 0 {
		return fmt.Sprintf("active time interval '%s' does not exist", r.ActiveTimeIntervals[i])
	}
	return ""
}
