package routing

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/prometheus/alertmanager/matcher/parse"
	"github.com/prometheus/alertmanager/pkg/labels"
)

// ParseMatchers reads one or more matchers as Alertmanager does by default: in
// its classic syntax where that fits, and else in its UTF-8 syntax.
func ParseMatchers(text string) ([]Matcher, error) {
	parsed, err := labels.ParseMatchers(text)
	if err != nil {
		var utf8Err error
		if parsed, utf8Err = parse.Matchers(text); utf8Err != nil {
			return nil, err
		}
	}
	out := make([]Matcher, len(parsed))
	for i, m := range parsed {
		out[i] = Matcher{Name: m.Name, Op: m.Type.String(), Value: m.Value}
	}
	return out, nil
}

var matchTypes = map[string]labels.MatchType{
	"=": labels.MatchEqual, "!=": labels.MatchNotEqual, "=~": labels.MatchRegexp, "!~": labels.MatchNotRegexp,
}

func (m Matcher) compile() (*labels.Matcher, error) {
	t, ok := matchTypes[m.Op]
	if !ok {
		return nil, fmt.Errorf("unknown operator %q", m.Op)
	}
	return labels.NewMatcher(t, m.Name, m.Value)
}

// LosesQuote reports whether Grafana would change the matcher as it saves it.
func (m Matcher) LosesQuote() bool { return strings.Trim(m.Value, `"`) != m.Value }

// String gives the matcher in Alertmanager's syntax.
func (m Matcher) String() string {
	return (&labels.Matcher{Type: matchTypes[m.Op], Name: m.Name, Value: m.Value}).String()
}

// sortMatchers gives matchers as a set, in the order in which Grafana keeps them.
func sortMatchers(in []Matcher) []Matcher {
	return slices.Compact(slices.SortedFunc(slices.Values(in), func(a, b Matcher) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value), cmp.Compare(a.Op, b.Op))
	}))
}

// node gives the route's own meaning, in one spelling.
func (r Route) node() Route {
	r.Routes, r.Stored, r.Matchers = nil, "", sortMatchers(r.Matchers)
	r.MuteTimings, r.ActiveTimings = slices.Sorted(slices.Values(r.MuteTimings)),
		slices.Sorted(slices.Values(r.ActiveTimings))
	return r
}

// SameNode reports whether two routes say the same, leaving aside the routes
// under them and how they are spelt.
func (r Route) SameNode(o Route) bool { return reflect.DeepEqual(r.node(), o.node()) }

// Equal reports whether two routes and all those under them say the same.
func (r Route) Equal(o Route) bool {
	return r.SameNode(o) && slices.EqualFunc(r.Routes, o.Routes, Route.Equal)
}

// Walk visits the route and all those under it, parents first.
func (r Route) Walk(visit func(Route)) {
	visit(r)
	for _, child := range r.Routes {
		child.Walk(visit)
	}
}

// tidy gives the route and those under it in one spelling.
func (r Route) tidy() Route {
	out := r.node()
	for _, child := range r.Routes {
		out.Routes = append(out.Routes, child.tidy())
	}
	return out
}
