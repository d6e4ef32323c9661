package routing

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/prometheus/alertmanager/config"
	"github.com/prometheus/common/model"
	yamlv2 "go.yaml.in/yaml/v2"

	"github.com/provider-slo/provider-slo/internal/problem"
)

// The checks here give a problem.InvalidError, with fields named as in a spec.

// MaxDepth is the most levels under a root or a branch.
const MaxDepth = 32

// ValidateName checks the name of a share.
func ValidateName(field, name string) error {
	if name == "" || len(name) > 253 || strings.TrimSpace(name) != name ||
		strings.ContainsFunc(name, unicode.IsControl) {
		return problem.Invalid(field,
			"gives the name %q; use 1 to 253 bytes, with no control characters or outer white space", name)
	}
	return nil
}

// Validate checks a matcher that a user wrote.
func (m Matcher) Validate(d Dialect) error {
	_, err := m.compile()
	switch {
	case err != nil:
		return problem.Invalid("", "%v; correct it", err)
	case m.Name == MarkLabel:
		return problem.Invalid("", "uses the label %s, which carries ownership marks; remove it", MarkLabel)
	case d == Grafana && m.LosesQuote():
		return problem.Invalid(
			"", `has a value that starts or ends with a double quote, which Grafana would strip; `+
				`use =~ and write the quote as ["]`)
	}
	return nil
}

// ValidateNode checks a route, but for its matchers and the routes under it.
func (r Route) ValidateNode() error {
	listed := map[string]bool{}
	for i, label := range r.GroupBy {
		switch field := fmt.Sprintf("groupBy[%d]", i); {
		case label == "..." && len(r.GroupBy) > 1:
			return problem.Invalid(field, `is "...", which groups by all labels; remove it or the others`)
		case !model.UTF8Validation.IsValidLabelName(label) || listed[label]:
			return problem.Invalid(field, "is %q, which is no label name or is listed twice; remove it", label)
		}
		listed[label] = true
	}
	positive := func(field string, d *model.Duration) error {
		if d != nil && *d == 0 {
			return problem.Invalid(field, "cannot be zero; give a duration such as 5m")
		}
		return nil
	}
	return cmp.Or(positive("groupInterval", r.GroupInterval), positive("repeatInterval", r.RepeatInterval))
}

// Validate checks a timing as Alertmanager does.
func (t Timing) Validate() error {
	for i, in := range t.Intervals {
		// One field at a time, so that the error can name it.
		for _, part := range []struct {
			field string
			only  Interval
		}{
			{"times", Interval{Times: in.Times}},
			{"weekdays", Interval{Weekdays: in.Weekdays}},
			{"daysOfMonth", Interval{DaysOfMonth: in.DaysOfMonth}},
			{"months", Interval{Months: in.Months}},
			{"years", Interval{Years: in.Years}},
			{"location", Interval{Location: in.Location}},
		} {
			if _, err := part.only.parse(); err != nil {
				return problem.Invalid(fmt.Sprintf("intervals[%d].%s", i, part.field), "%v; correct it", err)
			}
		}
	}
	return nil
}

// ForDialect checks a receiver, and gives it as the backend spells it.
func (r Receiver) ForDialect(d Dialect) (Receiver, error) {
	if d == Grafana && len(r.Integrations) == 0 {
		return r, problem.Invalid("integrations",
			"is empty, and Grafana's API cannot create a contact point without any; "+
				"to drop alerts, give the route a mute timing with one empty interval, or from Grafana 12.4 the "+
				"receiver %q", GrafanaEmpty)
	}
	r.Integrations = slices.Clone(r.Integrations)
	for i := range r.Integrations {
		in := &r.Integrations[i]
		err := in.validateSettings()
		if err == nil && d == Alertmanager {
			err = in.forAlertmanager()
		}
		if err != nil {
			return r, problem.Within(fmt.Sprintf("integrations[%d]", i), err)
		}
	}
	return r, nil
}

func (in *Integration) validateSettings() error {
	settings := in.Settings
	for _, path := range slices.Sorted(maps.Keys(in.Secrets)) {
		keys := strings.Split(path, ".")
		if slices.Contains(keys, "") {
			return problem.Invalid("secretSettings."+path,
				"is not a setting's name; put one dot between the names of nested settings")
		}
		var at any = settings
		for _, key := range keys {
			if inner, ok := at.(Settings); ok {
				at = inner[key]
			}
		}
		if at != nil {
			return problem.Invalid("secretSettings."+path, "is also set in settings or by another secret; keep one")
		}
		if err := checkValues("secretSettings."+path, string(in.Secrets[path])); err != nil {
			return err
		}
		settings = with(settings, path, "")
	}
	if path, found := findHidden("settings", in.Settings); found {
		return problem.Invalid(path, "is the placeholder that an export has for a secret; "+
			"put the real value in a Secret, and name it in secretSettings")
	}
	return checkValues("settings", in.Settings)
}

func findHidden(path string, value any) (string, bool) {
	inner, _ := value.(Settings)
	for _, key := range slices.Sorted(maps.Keys(inner)) {
		if at, found := findHidden(path+"."+key, inner[key]); found {
			return at, true
		}
	}
	return path, value == Redacted || value == "<secret>"
}

// SectionSuffix ends the key of each type's section in an Alertmanager receiver.
const SectionSuffix = "_configs"

func alertmanagerTypes() []string {
	var out []string
	for field := range reflect.TypeFor[config.Receiver]().Fields() {
		if name, _, ok := strings.Cut(field.Tag.Get("yaml"), SectionSuffix); ok {
			out = append(out, name)
		}
	}
	slices.Sort(out)
	return out
}

// yamlNoise is the part of a YAML error that is about text which no user saw.
var yamlNoise = regexp.MustCompile(`yaml: unmarshal errors:|line \d+:| in type \S+`)

// LoaderMessage gives an error of Alertmanager's loader without secrets, and
// without the lines and Go types of a file that the user never saw.
func LoaderMessage(err error, secrets []string) string {
	return Scrub(strings.Join(strings.Fields(yamlNoise.ReplaceAllString(err.Error(), "")), " "), secrets)
}

func (in *Integration) forAlertmanager() error {
	if types := alertmanagerTypes(); !slices.Contains(types, in.Type) {
		return problem.Invalid("type",
			"is %q, which Alertmanager does not have; use one of %s", in.Type, strings.Join(types, ", "))
	}
	if in.DisableResolveMessage {
		if in.Settings["send_resolved"] == true {
			return problem.Invalid("disableResolveMessage", "contradicts settings.send_resolved; remove one")
		}
		in.Settings, in.DisableResolveMessage = with(in.Settings, "send_resolved", false), false
	}
	if err := in.typeSecrets(); err != nil {
		return err
	}
	text, err := yamlv2.Marshal(Settings{"name": "receiver", in.Type + SectionSuffix: []Settings{in.Merged()}})
	if err == nil {
		err = yamlv2.UnmarshalStrict(text, &config.Receiver{})
	}
	if err != nil {
		secrets := Receiver{Integrations: []Integration{*in}}.SecretValues()
		return problem.Invalid("settings", "%s; give the settings and secretSettings of one entry in "+
			"Alertmanager's %s%s", LoaderMessage(err, secrets), in.Type, SectionSuffix)
	}
	return nil
}
