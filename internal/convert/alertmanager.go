package convert

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

type alertmanagerFile struct {
	Global            map[string]yaml.Node `yaml:"global"`
	Route             *alertmanagerRoute   `yaml:"route"`
	Receivers         []yaml.Node          `yaml:"receivers"`
	TimeIntervals     []routing.Timing     `yaml:"time_intervals"`
	MuteTimeIntervals []routing.Timing     `yaml:"mute_time_intervals"`
	InhibitRules      []yaml.Node          `yaml:"inhibit_rules"`
	Templates         []string             `yaml:"templates"`
	Tracing           yaml.Node            `yaml:"tracing"`
	EventRecorder     yaml.Node            `yaml:"event_recorder"`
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
		u.from(docs[0], "").alertmanagerFile(cmp.Or(d.Text("metadata.name"), "alertmanager"),
			metadata{Namespace: d.Text("metadata.namespace")})
	}
}

func (c *converter) alertmanager(d input.Doc) {
	u := c.newUnit(d, "")
	defer u.finish()
	u.alertmanagerFile("alertmanager", metadata{})
}

func (u unitBuilder) alertmanagerFile(name string, source metadata) {
	var in alertmanagerFile
	if !u.decode(&in, input.Error) {
		return
	}
	if in.Route == nil {
		u.fail("route", "is missing; add it, with a receiver")
		return
	}

	global := u.alertmanagerGlobal()
	var receivers, timings []string
	for i := range in.Receivers {
		receivers = append(receivers, u.in(input.Index("receivers", i)).alertmanagerReceiver(source, global))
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
	u.alertmanagerRest(in)
}

func (u unitBuilder) alertmanagerRoute(in alertmanagerRoute, receivers, timings []string) v1alpha1.RouteTree {
	if u.hasTooManyErrors() {
		return v1alpha1.RouteTree{}
	}
	matchers := matchersOf(in.Match, "=")
	for i, text := range in.Matchers {
		parsed, err := routing.ParseMatchers(text)
		if err != nil {
			u.fail(input.Index("matchers", i), `is no matcher (%v); write it as in severity="critical"`, err)
		}
		matchers = append(matchers, parsed...)
	}
	if in.Receiver != "" && !slices.Contains(receivers, in.Receiver) {
		u.fail("receiver", "is %q, which is not among the receivers; %s", in.Receiver,
			input.Suggest(in.Receiver, receivers))
	}
	for _, name := range slices.Concat(in.MuteTimings, in.ActiveTimings) {
		if !slices.Contains(timings, name) {
			u.fail("", "names the time interval %q, which is not defined; %s", name, input.Suggest(name, timings))
		}
	}
	if len(in.Labels) > 0 {
		u.failUnlessLossy("labels", "route labels have no counterpart; put the text in the receiver's settings")
	}
	out := in.tree(matchers)
	for i, child := range in.Routes {
		out.Routes = append(out.Routes, u.in(input.Index("routes", i)).alertmanagerRoute(child, receivers, timings))
	}
	return out
}

// alertmanagerRest reports the sections for which the provider has no kind. The provider does not
// change them in a tenant, so they stay if the tenant already has this file.
func (u unitBuilder) alertmanagerRest(in alertmanagerFile) {
	kept := func(field, what string) {
		if u.Adopt {
			u.warn(field, "%s have no kind, and are left out; the tenant keeps those that it has", what)
			return
		}
		u.failUnlessLossy(field,
			"%s have no kind; load this file into the tenant, where they then stay, and convert it with --adopt", what)
	}
	if len(in.InhibitRules) > 0 {
		kept("inhibit_rules", "inhibition rules")
	}
	switch {
	case len(in.Templates) == 0:
	case mentions(u.node("receivers"), `template "`):
		kept("templates", "template files")
	default:
		u.warn("templates",
			"is left out; no receiver calls a template, so only the default wording of notifications can change")
	}
	for _, field := range []string{"tracing", "event_recorder", "global.resolve_timeout"} {
		if u.has(field) {
			u.warn(field, "sets up the server, not its routing, and is left out")
		}
	}
}

func mentions(n *yaml.Node, text string) bool {
	return n != nil && (strings.Contains(n.Value, text) ||
		slices.ContainsFunc(n.Content, func(c *yaml.Node) bool { return mentions(c, text) }))
}
