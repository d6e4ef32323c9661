package convert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// One set of types reads OpenSLO's v1alpha and v1, and OSKO's openslo.com/v1.

type openMetadata struct {
	Name        string               `yaml:"name"`
	Namespace   string               `yaml:"namespace"`
	DisplayName string               `yaml:"displayName"`
	Labels      map[string]yaml.Node `yaml:"labels"`
	Annotations map[string]string    `yaml:"annotations"`

	serverFields `yaml:",inline"`
}

type openSLOSpec struct {
	Description     string          `yaml:"description"`
	Service         string          `yaml:"service"`
	Indicator       yaml.Node       `yaml:"indicator"`
	IndicatorRef    string          `yaml:"indicatorRef"`
	BudgetingMethod string          `yaml:"budgetingMethod"`
	TimeWindow      []openWindow    `yaml:"timeWindow"`
	TimeWindows     []openWindow    `yaml:"timeWindows"`
	Objectives      []openObjective `yaml:"objectives"`
	AlertPolicies   []yaml.Node     `yaml:"alertPolicies"`
}

type openWindow struct {
	Duration  string    `yaml:"duration"`
	Unit      string    `yaml:"unit"`
	Count     int       `yaml:"count"`
	IsRolling bool      `yaml:"isRolling"`
	Calendar  yaml.Node `yaml:"calendar"`
}

type openObjective struct {
	DisplayName   string    `yaml:"displayName"`
	Target        *float64  `yaml:"target"`
	TargetPercent *float64  `yaml:"targetPercent"`
	RatioMetrics  yaml.Node `yaml:"ratioMetrics"`
	// These belong to threshold metrics, time slices and composites.
	Op              yaml.Node `yaml:"op"`
	Value           yaml.Node `yaml:"value"`
	TimeSliceTarget yaml.Node `yaml:"timeSliceTarget"`
	TimeSliceWindow yaml.Node `yaml:"timeSliceWindow"`
	Indicator       yaml.Node `yaml:"indicator"`
	IndicatorRef    yaml.Node `yaml:"indicatorRef"`
	CompositeWeight yaml.Node `yaml:"compositeWeight"`
}

func (c *converter) openSLO(d input.Doc) {
	root := c.newUnit(d, "")
	defer root.finish()
	var in struct {
		APIVersion string       `yaml:"apiVersion"`
		Kind       string       `yaml:"kind"`
		Metadata   openMetadata `yaml:"metadata"`
		Spec       openSLOSpec  `yaml:"spec"`
		Status     yaml.Node    `yaml:"status"`
	}
	if version := d.Text("apiVersion"); strings.Contains(version, "/v2") {
		root.fail("apiVersion", "is %s; write the SLO in openslo/v1 or openslo/v1alpha", version)
		return
	}
	if !root.decode(&in, input.Warning) {
		return
	}
	u, spec := root.in("spec"), in.Spec
	u.use(u.named("Service", spec.Service))
	if method := cmp.Or(spec.BudgetingMethod, "Occurrences"); method != "Occurrences" {
		u.fail("budgetingMethod", "%s has no counterpart, since budgets count events here; "+
			"use Occurrences, or record a 0/1 gauge for each slice and use indicator.probe", method)
	}
	window := u.openWindow(spec)
	if len(spec.Objectives) == 0 {
		u.fail("objectives", "is missing or empty; add an objective with a target")
	}
	source, labels := root.in("metadata").openMetadata(in.Metadata, strings.HasPrefix(in.APIVersion, "openslo.com/"))
	if spec.Service != "" {
		labels = merged(map[string]string{"service": spec.Service}, labels)
	}

	for i, objective := range spec.Objectives {
		at, name := u.in(input.Index("objectives", i)), in.Metadata.Name
		if len(spec.Objectives) > 1 && name != "" {
			name = fmt.Sprintf("%s-%d", name, i)
		}
		o := u.newSLO(name, source)
		p := &o.ForProvider
		p.Window, p.Description = durationOf(window), cmp.Or(spec.Description, in.Metadata.DisplayName)
		from := origins{
			"target": input.Index("objectives", i), "window": "timeWindow", "indicator": "indicator",
			"alerting": "alertPolicies",
		}
		switch {
		case objective.TargetPercent != nil:
			p.Target = objective.TargetPercent
		case objective.Target != nil && *objective.Target <= 1:
			p.Target = new(rounded(*objective.Target*100, 12))
		default:
			at.fail("target", "must be a share of 1, such as 0.999; or give targetPercent")
		}
		switch {
		case at.has("indicator") || at.has("indicatorRef"):
			at.fail("", "composite SLOs have no counterpart; write one SLO for each indicator")
		case at.has("ratioMetrics"):
			from["indicator"] = from["target"] + ".ratioMetrics"
			at.in("ratioMetrics").openRatio(p)
		default:
			u.openIndicator(spec.IndicatorRef, p)
		}
		if u.failed {
			continue
		}
		p.Labels = maps.Clone(labels)
		maps.DeleteFunc(p.Labels, func(name, _ string) bool {
			return name == "service" && slices.Contains(p.GroupBy, name)
		})
		u.openAlerts(len(spec.AlertPolicies), p, window)
		root.in("metadata.annotations").osko(in.Metadata, o, window)
		if p.Alerting.Page.Disabled && p.Alerting.Ticket.Disabled {
			u.warnOnce("alertPolicies", "an OpenSLO SLO without alert policies has no alerts, here and in all that "+
				"follow; remove alerting from the manifest to get the usual ones")
		}
		u.addSLO(o, from)
	}
}

// openMetadata divides an SLO's labels into those for the Kubernetes object and those for its
// series.
func (u unitBuilder) openMetadata(in openMetadata, kubernetes bool) (metadata, map[string]string) {
	labels := map[string]string{}
	for name, n := range in.Labels {
		values := []string{n.Value}
		if n.Kind != yaml.ScalarNode {
			u.in("labels."+name).decode(&values, input.Error)
		}
		if labels[name] = strings.Join(values, ","); len(values) > 1 {
			u.warn("labels."+name, "has several values, and becomes %q; match on it with =~", labels[name])
		}
	}
	out := metadata{Namespace: in.Namespace, Annotations: maps.Clone(in.Annotations)}
	takePrefixed(out.Annotations, "osko.dev/")
	if !kubernetes {
		return out, labels
	}
	out.Labels = labels
	return out, takePrefixed(labels, "label.osko.dev/")
}

func (u unitBuilder) openWindow(spec openSLOSpec) time.Duration {
	field, windows := "timeWindow", spec.TimeWindow
	if len(spec.TimeWindows) > 0 {
		field, windows = "timeWindows", spec.TimeWindows
	}
	if len(windows) == 0 {
		// The default of OSKO, and of Sloth for v1alpha.
		days := 28
		if strings.HasSuffix(u.doc.Text("apiVersion"), "v1alpha") {
			days = 30
		}
		u.warn(field, "is missing, so the window is %d days", days)
		return time.Duration(days) * 24 * time.Hour
	}
	if len(windows) > 1 {
		u.failUnlessLossy(field+"[1]", "is a second window, and an SLO has one; write an SLO for each")
	}
	at, w := u.in(field+"[0]"), windows[0]
	text := w.Duration
	if w.Unit != "" {
		units := map[string]string{
			"second": "s", "minute": "m", "hour": "h", "day": "d", "week": "w", "month": "M", "quarter": "Q",
			"year": "Y",
		}
		text = fmt.Sprint(w.Count, cmp.Or(units[strings.ToLower(w.Unit)], w.Unit))
	}
	if !w.IsRolling && len(w.Calendar.Content) > 0 || strings.ContainsAny(text, "MQY") {
		at.fail("", "calendar windows have no counterpart; use a rolling window of days or weeks")
		return 0
	}
	return at.duration("duration", text)
}
