package convert

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

type alertmanagerFile struct {
	Global            map[string]yaml.Node     `yaml:"global"`
	Route             *alertmanagerRoute       `yaml:"route"`
	Receivers         []yaml.Node              `yaml:"receivers"`
	TimeIntervals     []routing.Timing         `yaml:"time_intervals"`
	MuteTimeIntervals []routing.Timing         `yaml:"mute_time_intervals"`
	InhibitRules      []alertmanagerInhibition `yaml:"inhibit_rules"`
	Templates         []string                 `yaml:"templates"`
	Tracing           yaml.Node                `yaml:"tracing"`
	EventRecorder     yaml.Node                `yaml:"event_recorder"`
}

type alertmanagerRoute struct {
	routeFields `yaml:",inline"`
	Match       map[string]string   `yaml:"match"`
	Matchers    []string            `yaml:"matchers"`
	Labels      map[string]string   `yaml:"labels"`
	Routes      []alertmanagerRoute `yaml:"routes"`
}

// embeddedField gives the field in which a document has an alertmanager.yml as text, or "". Such a
// document is a Secret, a ConfigMap, or a request to Mimir's or Cortex's API.
func embeddedField(d input.Doc) string {
	for _, field := range []string{
		"alertmanager_config", "stringData.alertmanager.yaml", "stringData.alertmanager.yml", "data.alertmanager.yaml",
		"data.alertmanager.yml",
	} {
		if d.Text(field) != "" {
			return field
		}
	}
	return ""
}

func (c *converter) embeddedAlertmanager(d input.Doc) {
	field := embeddedField(d)
	u := c.newUnit(d, field)
	defer u.finish()
	n := d.At(field)
	file, text, linesBefore := d.File+"#"+field, []byte(n.Value), 0
	if d.Text("kind") == "Secret" && strings.HasPrefix(field, "data.") {
		var err error
		if text, err = base64.StdEncoding.DecodeString(n.Value); err != nil {
			u.fail("", "is not base64; correct it, or move it to stringData")
			return
		}
	} else if n.Style&yaml.LiteralStyle != 0 {
		// A literal block's lines are those of the file around it.
		file, linesBefore = d.File, n.Line
	}
	if c.embedded[d.File] == nil {
		c.embedded[d.File] = &input.Usage{}
	}
	docs, problems := c.embedded[d.File].Parse(file, text, linesBefore)
	if u.note(problems...); len(docs) > 0 {
		u.from(docs[0], "").alertmanagerFile(d, cmp.Or(d.Text("metadata.name"), "alertmanager"),
			metadata{Namespace: d.Text("metadata.namespace")})
	}
}

func (c *converter) alertmanager(d input.Doc) {
	u := c.newUnit(d, "")
	defer u.finish()
	u.alertmanagerFile(d, "alertmanager", metadata{})
}

// alertmanagerFile converts a whole configuration. wrapper is as for alertmanagerTemplates.
func (u unitBuilder) alertmanagerFile(wrapper input.Doc, name string, source metadata) {
	var in alertmanagerFile
	if !u.decode(&in, input.Error) {
		return
	}
	if in.Route == nil {
		u.fail("route", "is missing; add it, with a receiver")
		return
	}

	global := u.alertmanagerGlobal()
	definitions := u.alertmanagerTemplates(in.Templates, wrapper, source)
	u.global, u.definitions = global, merged(u.definitions, definitions)
	var receivers, timings []string
	for i := range in.Receivers {
		at := u.in(input.Index("receivers", i))
		receivers = append(receivers, at.alertmanagerReceiver(source, global))
		at.checkCalls(&in.Receivers[i], definitions)
	}
	for _, list := range []struct {
		field   string
		timings []routing.Timing
	}{{"time_intervals", in.TimeIntervals}, {"mute_time_intervals", in.MuteTimeIntervals}} {
		for i, t := range list.timings {
			at := u.in(input.Index(list.field, i))
			at.addMuteTiming(&v1alpha1.MuteTiming{ObjectMeta: at.namedMeta(v1alpha1.MuteTimingKind, t.Name, source)},
				v1alpha1.BackendAlertmanager, t.Intervals)
			timings = append(timings, t.Name)
		}
	}
	u.addPolicy(name, source, v1alpha1.BackendAlertmanager, u.in("route").alertmanagerRoute(*in.Route, receivers,
		timings))
	u.alertmanagerInhibitions(name, source, in.InhibitRules)
	for _, field := range []string{"tracing", "event_recorder", "global.resolve_timeout"} {
		if u.has(field) {
			u.warn(field, "sets up the server, not its routing, and is left out")
		}
	}
}

func (u unitBuilder) alertmanagerRoute(in alertmanagerRoute, receivers, timings []string) v1alpha1.RouteTree {
	if u.hasTooManyErrors() {
		return v1alpha1.RouteTree{}
	}
	matchers := append(matchersOf(in.Match, "="), u.parseMatchers("matchers", in.Matchers)...)
	if in.Receiver != "" && !slices.Contains(receivers, in.Receiver) {
		u.fail("receiver", "is %q, which is not among the receivers; %s", in.Receiver,
			input.Suggest(in.Receiver, receivers))
	}
	for _, name := range slices.Concat(in.MuteTimings, in.ActiveTimings) {
		if !slices.Contains(timings, name) {
			u.fail("", "names the time interval %q, which is not defined; %s", name, input.Suggest(name, timings))
		}
	}
	if len(in.Labels) > 0 && u.readsRouteLabels() {
		u.failUnlessLossy("labels", "route labels have no counterpart; put the text in the receiver's settings")
	} else if len(in.Labels) > 0 {
		u.warn("labels", "is left out, since no template reads route labels; webhooks no longer get routeLabels")
	}
	out := in.tree(matchers)
	for i, child := range in.Routes {
		out.Routes = append(out.Routes, u.in(input.Index("routes", i)).alertmanagerRoute(child, receivers, timings))
	}
	return out
}

func (u unitBuilder) parseMatchers(field string, lines []string) (matchers []routing.Matcher) {
	for i, text := range lines {
		parsed, err := routing.ParseMatchers(text)
		if err != nil {
			u.fail(input.Index(field, i), `is no matcher (%v); write it as in severity="critical"`, err)
		}
		matchers = append(matchers, parsed...)
	}
	return matchers
}

// readsRouteLabels reports whether a receiver or a template may use the labels of routes.
func (u unitBuilder) readsRouteLabels() bool {
	// Templates have both a function routeLabels and a field RouteLabels.
	const word = "outeLabels"
	return mentions(u.doc.At("receivers"), word) ||
		slices.ContainsFunc(slices.Collect(maps.Values(u.definitions)), func(body string) bool {
			return strings.Contains(body, word)
		})
}

func mentions(n *yaml.Node, text string) bool {
	return n != nil && (strings.Contains(n.Value, text) ||
		slices.ContainsFunc(n.Content, func(c *yaml.Node) bool { return mentions(c, text) }))
}
