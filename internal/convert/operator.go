package convert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// The files named operator convert prometheus-operator's AlertmanagerConfig.

const (
	operatorConfigKind = "AlertmanagerConfig"
	// operatorPriority puts a route before the policy's own, where the operator has it.
	operatorPriority = -100
)

// An operatorSpec has the fields of both v1alpha1 and v1beta1.
type operatorSpec struct {
	Route        *operatorRoute `yaml:"route"`
	Receivers    []yaml.Node    `yaml:"receivers"`
	InhibitRules []struct {
		Source []operatorMatcher `yaml:"sourceMatch"`
		Target []operatorMatcher `yaml:"targetMatch"`
		Equal  []string          `yaml:"equal"`
	} `yaml:"inhibitRules"`
	MuteTimeIntervals []operatorTiming `yaml:"muteTimeIntervals"`
	TimeIntervals     []operatorTiming `yaml:"timeIntervals"`
}

type operatorRoute struct {
	Receiver       string            `yaml:"receiver"`
	Matchers       []operatorMatcher `yaml:"matchers"`
	Continue       bool              `yaml:"continue"`
	GroupBy        []string          `yaml:"groupBy"`
	GroupWait      v1alpha1.Duration `yaml:"groupWait"`
	GroupInterval  v1alpha1.Duration `yaml:"groupInterval"`
	RepeatInterval v1alpha1.Duration `yaml:"repeatInterval"`
	MuteTimings    []string          `yaml:"muteTimeIntervals"`
	ActiveTimings  []string          `yaml:"activeTimeIntervals"`
	Routes         []operatorRoute   `yaml:"routes"`
}

type operatorMatcher struct {
	Name      string `yaml:"name"`
	Value     string `yaml:"value"`
	MatchType string `yaml:"matchType"`
	Regex     bool   `yaml:"regex"`
}

type operatorTiming struct {
	Name      string `yaml:"name"`
	Intervals []struct {
		Times []struct {
			Start string `yaml:"startTime"`
			End   string `yaml:"endTime"`
		} `yaml:"times"`
		Weekdays    []string `yaml:"weekdays"`
		DaysOfMonth []struct {
			Start int `yaml:"start"`
			End   int `yaml:"end"`
		} `yaml:"daysOfMonth"`
		Months []string `yaml:"months"`
		Years  []string `yaml:"years"`
	} `yaml:"timeIntervals"`
}

// An operatorConfig is one AlertmanagerConfig while it is converted.
type operatorConfig struct {
	metadata
	operatorRole
	// receivers and timings have the names that its routes may use.
	receivers, timings []string
}

// nameInBackend is the name that the operator gives a receiver or a time interval.
func (c *operatorConfig) nameInBackend(name string) string {
	return c.Namespace + "/" + c.Name + "/" + name
}

// alertmanagerConfigs comes after the other formats, since the objects inherit from an alertmanager.yml.
// One that is a root comes first for the same reason.
func (c *converter) alertmanagerConfigs() {
	var roots, others []input.Doc
	isConfig := func(d input.Doc) bool { return d.Text("kind") == operatorConfigKind }
	for _, d := range c.all(operatorConfigKind, isConfig) {
		if slices.ContainsFunc(c.ofKind("Alertmanager"), func(server input.Doc) bool { return c.isRoot(d, server) }) {
			roots = append(roots, d)
		} else {
			others = append(others, d)
		}
	}
	for _, d := range append(roots, others...) {
		c.used[d] = true
		c.alertmanagerConfig(d)
	}
}

func (c *converter) alertmanagerConfig(d input.Doc) {
	root := c.newUnit(d, "")
	defer root.finish()
	var in object[operatorSpec]
	if !root.decode(&in, input.Error) {
		return
	}
	if in.Metadata.Namespace = c.namespaceOf(d); in.Metadata.Namespace == "" {
		root.fail("metadata.namespace", "is missing, and decides which alerts the object gets; add it, or give -n")
		return
	}
	u, spec := root.in("spec"), in.Spec
	config := &operatorConfig{metadata: in.Metadata, operatorRole: root.operatorRole()}
	if config.unselected {
		root.warn("metadata.labels", "do not match the Alertmanager's alertmanagerConfigSelector, so the object has "+
			"no effect, and is left out")
		return
	}
	for i, rule := range spec.InhibitRules {
		at := u.in(input.Index("inhibitRules", i))
		at.addInhibitRule(inhibitionName(config.Name, i), config.metadata, routing.Inhibition{
			Source: at.operatorSide(config, "sourceMatch", rule.Source),
			Target: at.operatorSide(config, "targetMatch", rule.Target), Equal: rule.Equal,
		}, origins{"sourceMatchers": "sourceMatch", "targetMatchers": "targetMatch", "equal": "equal"})
	}
	if spec.Route == nil {
		u.warn("route", "is missing, so the operator ignores any receivers and time intervals, and they are left out")
		return
	}
	if spec.Route.Receiver == "" {
		u.fail("route.receiver", "is missing, which the operator refuses too; add it")
	}
	if config.isRoot {
		root.operatorBase(config)
	}
	for i := range spec.Receivers {
		u.in(input.Index("receivers", i)).operatorReceiver(config)
	}
	for i, t := range spec.MuteTimeIntervals {
		u.in(input.Index("muteTimeIntervals", i)).operatorTiming(config, t)
	}
	for i, t := range spec.TimeIntervals {
		u.in(input.Index("timeIntervals", i)).operatorTiming(config, t)
	}

	tree := u.in("route").operatorRoute(config, *spec.Route)
	if config.isRoot {
		u.addPolicy(config.Name, config.metadata, v1alpha1.BackendAlertmanager, tree)
		return
	}
	if config.confined {
		tree.Matchers = append(tree.Matchers, v1alpha1.Matcher(config.ownAlerts().String()))
	} else if len(tree.Matchers) == 0 {
		tree.Matchers = []v1alpha1.Matcher{v1alpha1.Matcher(routing.EveryAlert.String())}
	}
	tree.Continue = true
	o := &v1alpha1.NotificationRoute{ObjectMeta: u.meta(v1alpha1.NotificationRouteKind, config.Name, config.metadata)}
	o.ForProvider = v1alpha1.NotificationRouteParameters{
		RoutingOptions: u.options(v1alpha1.BackendAlertmanager), Priority: new(int32(operatorPriority)),
		Route: u.route(tree),
	}
	u.add(v1alpha1.NotificationRouteKind, o, origins{"route": "route"})
}

func (c *operatorConfig) ownAlerts() routing.Matcher {
	return routing.Matcher{Name: "namespace", Op: "=", Value: c.Namespace}
}

// operatorMeta names an object after its config, and gives it the operator's name in the backend.
func (u unitBuilder) operatorMeta(c *operatorConfig, kind, name string) metav1.ObjectMeta {
	if name == "" {
		u.fail("name", "is missing; add it")
	}
	// A dot, unlike a dash, is rare in either name, so that two configs do not meet.
	out := u.meta(kind, c.Name+"."+name, c.metadata)
	meta.SetExternalName(&out, c.nameInBackend(name))
	return out
}

func (u unitBuilder) operatorMatchers(field string, matchers []operatorMatcher) (out []routing.Matcher) {
	for i, m := range matchers {
		op := "="
		if m.Regex {
			op = "=~"
		}
		if op = cmp.Or(m.MatchType, op); !slices.Contains([]string{"=", "!=", "=~", "!~"}, op) {
			u.fail(input.Index(field, i)+".matchType", "is %q; use one of = != =~ !~, in quotes", op)
		}
		if m.Name == "" {
			u.fail(input.Index(field, i)+".name", "is missing; add the label's name")
		}
		out = append(out, routing.Matcher{Name: m.Name, Op: op, Value: m.Value})
	}
	return out
}

// operatorSide gives one side of an inhibit rule.
func (u unitBuilder) operatorSide(c *operatorConfig, field string, matchers []operatorMatcher) []routing.Matcher {
	if !c.confined {
		return u.operatorMatchers(field, matchers)
	}
	// The operator's matcher replaces one of the user's that has no matchType, and joins any other.
	own := c.ownAlerts()
	return append(u.operatorMatchers(field, slices.DeleteFunc(matchers, func(m operatorMatcher) bool {
		return m.Name == own.Name && (m.MatchType == "" || m.MatchType == own.Op && m.Value == own.Value)
	})), own)
}

func (u unitBuilder) operatorRoute(c *operatorConfig, in operatorRoute) v1alpha1.RouteTree {
	if u.hasTooManyErrors() {
		return v1alpha1.RouteTree{}
	}
	named := func(field string, known []string, names ...string) (out []string) {
		for _, name := range names {
			if !slices.Contains(known, name) {
				u.fail(field, "names %q, which this object does not define; %s", name, input.Suggest(name, known))
			}
			out = append(out, c.nameInBackend(name))
		}
		return out
	}
	fields := routeFields{
		Continue: in.Continue, GroupWait: in.GroupWait, GroupInterval: in.GroupInterval,
		RepeatInterval: in.RepeatInterval,
		MuteTimings:    named("muteTimeIntervals", c.timings, in.MuteTimings...),
		ActiveTimings:  named("activeTimeIntervals", c.timings, in.ActiveTimings...),
	}
	if in.Receiver != "" {
		fields.Receiver = named("receiver", c.receivers, in.Receiver)[0]
	}
	// The operator drops an empty list.
	if len(in.GroupBy) > 0 {
		fields.GroupBy = in.GroupBy
	}
	out := fields.tree(u.operatorMatchers("matchers", in.Matchers))
	for i, child := range in.Routes {
		out.Routes = append(out.Routes, u.in(input.Index("routes", i)).operatorRoute(c, child))
	}
	return out
}

func (u unitBuilder) operatorTiming(c *operatorConfig, t operatorTiming) {
	var intervals []routing.Interval
	for _, in := range t.Intervals {
		out := routing.Interval{Weekdays: in.Weekdays, Months: in.Months, Years: in.Years}
		for _, r := range in.Times {
			out.Times = append(out.Times, routing.TimeRange(r))
		}
		for _, days := range in.DaysOfMonth {
			out.DaysOfMonth = append(out.DaysOfMonth, fmt.Sprintf("%d:%d", days.Start, cmp.Or(days.End, days.Start)))
		}
		intervals = append(intervals, out)
	}
	c.timings = append(c.timings, t.Name)
	u.addMuteTiming(&v1alpha1.MuteTiming{ObjectMeta: u.operatorMeta(c, v1alpha1.MuteTimingKind, t.Name)},
		v1alpha1.BackendAlertmanager, intervals)
}
