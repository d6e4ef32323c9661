package convert

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

type pyrraSpec struct {
	Description             string         `yaml:"description"`
	Target                  *float64       `yaml:"target"`
	Window                  string         `yaml:"window"`
	Indicator               pyrraIndicator `yaml:"indicator"`
	Alerting                pyrraAlerting  `yaml:"alerting"`
	PartialResponseStrategy string         `yaml:"partial_response_strategy"`
	// PerformanceOverAccuracy asks for what accuracy: Recorded does anyway.
	PerformanceOverAccuracy bool `yaml:"performanceOverAccuracy"`
	RuleOutput              *struct {
		ShortRulesLabels         map[string]string `yaml:"shortRulesLabels"`
		LongRulesLabels          map[string]string `yaml:"longRulesLabels"`
		EnableDescriptionAsLabel bool              `yaml:"enableDescriptionAsLabel"`
	} `yaml:"ruleOutput"`
}

type pyrraMetric struct {
	Metric string `yaml:"metric"`
}

type pyrraTotal struct {
	Total    pyrraMetric `yaml:"total"`
	Grouping []string    `yaml:"grouping"`
}

type pyrraIndicator struct {
	Ratio *struct {
		pyrraTotal `yaml:",inline"`
		Errors     pyrraMetric `yaml:"errors"`
	} `yaml:"ratio"`
	Latency *struct {
		pyrraTotal `yaml:",inline"`
		Success    pyrraMetric `yaml:"success"`
	} `yaml:"latency"`
	LatencyNative *struct {
		pyrraTotal `yaml:",inline"`
		Latency    string `yaml:"latency"`
	} `yaml:"latencyNative"`
	BoolGauge *struct {
		Metric   string   `yaml:"metric"`
		Grouping []string `yaml:"grouping"`
	} `yaml:"bool_gauge"`
}

type pyrraAlerting struct {
	Disabled   bool   `yaml:"disabled"`
	Burnrates  *bool  `yaml:"burnrates"`
	Absent     *bool  `yaml:"absent"`
	Name       string `yaml:"name"`
	AbsentName string `yaml:"absentName"`
	Severities struct {
		Absent       string `yaml:"absent"`
		FastBurn     string `yaml:"fastBurn"`
		MediumBurn   string `yaml:"mediumBurn"`
		SlowBurn     string `yaml:"slowBurn"`
		LongTermBurn string `yaml:"longTermBurn"`
	} `yaml:"severities"`
}

const pyrraPrefix = "pyrra.dev/"

func (c *converter) pyrra(d input.Doc) {
	root := c.newUnit(d, "")
	defer root.finish()
	var in object[pyrraSpec]
	if !root.decode(&in, input.Error) {
		return
	}
	u, spec := root.in("spec"), in.Spec
	propagated, annotations := takePrefixed(in.Metadata.Labels, pyrraPrefix),
		takePrefixed(in.Metadata.Annotations, pyrraPrefix)
	o := u.newSLO(in.Metadata.Name, in.Metadata)
	p := &o.ForProvider
	p.Target, p.Window, p.Description = spec.Target, v1alpha1.Duration(spec.Window), spec.Description
	// Without a group, the ruler namespace would be the SLO's name, and Pyrra deletes that whole
	// namespace when its own object is deleted.
	group := "slo-" + cmp.Or(p.Group, o.Name)
	p.Group = group[:min(len(group), rules.MaxNameBytes)]
	window := u.duration("window", spec.Window)
	if spec.Target == nil {
		u.fail("target", "is missing; give a percentage such as 99.9")
	}
	total := u.in("indicator").pyrraIndicator(spec.Indicator, p)
	if u.failed {
		return
	}

	// Pyrra copies the total's equality matchers to its alerts as labels.
	p.Labels = propagated
	for _, m := range total.LabelMatchers {
		if m.Type == labels.MatchEqual && m.Name != model.MetricNameLabel && m.Value != "" {
			p.Labels[m.Name] = m.Value
		}
	}
	maps.DeleteFunc(p.Labels, func(name, _ string) bool { return slices.Contains(p.GroupBy, name) })
	p.Alerting.Annotations = annotations
	u.in("alerting").pyrraBurns(spec.Alerting, p, window)

	if spec.PartialResponseStrategy != "" {
		u.warn("partial_response_strategy", "is read by Thanos only, and is left out")
	}
	if spec.RuleOutput != nil {
		u.warn("ruleOutput", "labels Pyrra's own objects and series, which have no counterpart, and is left out")
	}
	u.addSLO(o, origins{
		"target": "target", "window": "window", "indicator": "indicator", "groupBy": "indicator",
		"alerting": "alerting", "description": "description",
	})
	u.in("alerting").pyrraAbsent(spec.Alerting, o, total)
}

// pyrraIndicator sets the indicator, and returns the selector of all events.
func (u unitBuilder) pyrraIndicator(in pyrraIndicator, p *v1alpha1.SLOParameters) (total *parser.VectorSelector) {
	set := slices.DeleteFunc([]string{"ratio", "latency", "latencyNative", "bool_gauge"}, func(f string) bool {
		return !u.has(f)
	})
	switch {
	case len(set) == 0 || in.Ratio != nil && in.Latency != nil:
		u.fail("", "set exactly one of ratio, latency, latencyNative and bool_gauge")
	case in.Ratio != nil:
		total, p.GroupBy = u.selector("ratio.total.metric", in.Ratio.Total.Metric), in.Ratio.Grouping
		u.selector("ratio.errors.metric", in.Ratio.Errors.Metric)
		p.Indicator = &v1alpha1.Indicator{
			Ratio: &v1alpha1.RatioIndicator{
				Errors: strings.TrimSpace(in.Ratio.Errors.Metric), Total: strings.TrimSpace(in.Ratio.Total.Metric),
			},
		}
	case in.Latency != nil:
		total, p.GroupBy = u.selector("latency.total.metric", in.Latency.Total.Metric), in.Latency.Grouping
		const field = "latency.success.metric"
		p.Indicator = u.goodOfTotal(field, u.selector(field, in.Latency.Success.Metric), total)
	case in.LatencyNative != nil:
		total, p.GroupBy = u.selector("latencyNative.total.metric", in.LatencyNative.Total.Metric),
			in.LatencyNative.Grouping
		threshold := u.duration("latencyNative.latency", in.LatencyNative.Latency)
		p.Indicator = &v1alpha1.Indicator{
			Latency: &v1alpha1.LatencyIndicator{
				Histogram: total.String(), Threshold: threshold.Seconds(), Native: true,
			},
		}
	default:
		total, p.GroupBy = u.selector("bool_gauge.metric", in.BoolGauge.Metric), in.BoolGauge.Grouping
		p.Indicator = &v1alpha1.Indicator{Probe: &v1alpha1.ProbeIndicator{Success: total.String()}}
	}
	if len(set) > 1 && !u.failed {
		u.warn(set[1], "is ignored beside %s, as in Pyrra", set[0])
	}
	return total
}

func (u unitBuilder) pyrraBurns(in pyrraAlerting, p *v1alpha1.SLOParameters, window time.Duration) {
	a := &p.Alerting
	if in.Disabled || in.Burnrates != nil && !*in.Burnrates {
		a.Page.Disabled, a.Ticket.Disabled = true, true
		return
	}
	// Pyrra's windows are these for 28 days, and scale with the SLO's.
	scaled := func(short, long time.Duration, factor float64, severity string) burnWithSeverity {
		scale := func(d time.Duration) time.Duration { return (window / (28 * 24 * time.Hour / d)).Round(time.Minute) }
		return burnWithSeverity{burn{scale(short), scale(long), factor}, severity}
	}
	s := in.Severities
	a.Name = in.Name
	a.Page, a.Ticket = u.tiers("", []burnWithSeverity{
		scaled(5*time.Minute, time.Hour, 14, cmp.Or(s.FastBurn, "critical")),
		scaled(30*time.Minute, 6*time.Hour, 7, cmp.Or(s.MediumBurn, "critical")),
		scaled(2*time.Hour, 24*time.Hour, 2, cmp.Or(s.SlowBurn, "warning")),
		scaled(6*time.Hour, 96*time.Hour, 1, cmp.Or(s.LongTermBurn, "warning")),
	}, *p.Target, window)
	u.warnOnce("", "Pyrra's four burn alerts become a page and a ticket, here and in all that follow. They keep "+
		"their windows and burn rates, "+
		"have no for, gain the label namespace, and lose short, long and exhaustion; "+
		"check that no route matches on those")
}

// pyrraAbsent converts the alert on missing data. An SLO's own absent alert cannot be renamed, so
// an alert with another name becomes a rule in a RuleGroup.
func (u unitBuilder) pyrraAbsent(in pyrraAlerting, o *v1alpha1.ServiceLevelObjective, total *parser.VectorSelector) {
	p := &o.ForProvider
	severity := map[string]string{"severity": cmp.Or(in.Severities.Absent, "critical")}
	native := p.Indicator.Latency != nil && p.Indicator.Latency.Native
	switch {
	case native || in.Absent != nil && !*in.Absent:
		p.Alerting.Absent.Disabled = true
	case in.AbsentName == "" || in.AbsentName == slo.AbsentAlert:
		p.Alerting.Absent.Labels = severity
	default:
		p.Alerting.Absent.Disabled = true
		g := &v1alpha1.RuleGroup{ObjectMeta: u.meta(v1alpha1.RuleGroupKind, p.Group, metadata{Namespace: o.Namespace})}
		g.ForProvider.Scope = u.Scope
		g.ForProvider.Rules = []v1alpha1.Rule{{
			Alert: in.AbsentName, Expr: intstr.FromString("absent(" + total.String() + ")"), For: "2m",
			Labels:      merged(p.Labels, severity, map[string]string{rules.SLOLabel: meta.GetExternalName(o)}),
			Annotations: p.Alerting.Annotations,
		}}
		u.add(v1alpha1.RuleGroupKind, g, origins{"rules": "absentName"})
	}
}
