package convert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// One set of types reads OpenSLO's v1alpha, v1 and v2alpha, and OSKO's openslo.com/v1.

type openMetadata struct {
	Name        string               `yaml:"name"`
	Namespace   string               `yaml:"namespace"`
	DisplayName string               `yaml:"displayName"`
	Labels      map[string]yaml.Node `yaml:"labels"`
	Annotations map[string]string    `yaml:"annotations"`

	serverFields `yaml:",inline"`
}

// openSLIFields is where an SLO or an objective has its SLI, in the spellings of v1 and of v2alpha.
type openSLIFields struct {
	Indicator    yaml.Node `yaml:"indicator"`
	IndicatorRef string    `yaml:"indicatorRef"`
	SLI          yaml.Node `yaml:"sli"`
	SLIRef       string    `yaml:"sliRef"`
}

func (s openSLIFields) isSet() bool {
	return len(s.Indicator.Content) > 0 || len(s.SLI.Content) > 0 || s.IndicatorRef != "" || s.SLIRef != ""
}

type openSLOSpec struct {
	Description     string          `yaml:"description"`
	Service         string          `yaml:"service"`
	ServiceRef      string          `yaml:"serviceRef"`
	BudgetingMethod string          `yaml:"budgetingMethod"`
	TimeWindow      []openWindow    `yaml:"timeWindow"`
	TimeWindows     []openWindow    `yaml:"timeWindows"`
	Objectives      []openObjective `yaml:"objectives"`
	AlertPolicies   []yaml.Node     `yaml:"alertPolicies"`

	openSLIFields `yaml:",inline"`
}

type openObjective struct {
	DisplayName     string            `yaml:"displayName"`
	Labels          map[string]string `yaml:"labels"`
	Target          *float64          `yaml:"target"`
	TargetPercent   *float64          `yaml:"targetPercent"`
	RatioMetrics    yaml.Node         `yaml:"ratioMetrics"`
	Op              string            `yaml:"op"`
	Value           *float64          `yaml:"value"`
	TimeSliceTarget *float64          `yaml:"timeSliceTarget"`
	TimeSliceWindow yaml.Node         `yaml:"timeSliceWindow"`
	CompositeWeight *float64          `yaml:"compositeWeight"`

	openSLIFields `yaml:",inline"`
}

// An openDocument is what all the SLOs that come from one document share.
type openDocument struct {
	// root points at the document, and unitBuilder at its spec.
	root unitBuilder
	unitBuilder
	metadata openMetadata
	spec     openSLOSpec
	source   metadata
	labels   map[string]string
	window   time.Duration
	calendar *v1alpha1.Calendar
}

func (c *converter) openSLO(doc input.Doc) {
	root := c.newUnit(doc, "")
	defer root.finish()
	var in struct {
		APIVersion string       `yaml:"apiVersion"`
		Kind       string       `yaml:"kind"`
		Metadata   openMetadata `yaml:"metadata"`
		Spec       openSLOSpec  `yaml:"spec"`
		Status     yaml.Node    `yaml:"status"`
	}
	version := doc.Text("apiVersion")
	if strings.Contains(version, "/v2") && !strings.HasSuffix(version, "/v2alpha") {
		root.fail("apiVersion", "is %s; write the SLO in openslo/v1, openslo/v1alpha or openslo.com/v2alpha", version)
		return
	}
	if !root.decode(&in, input.Warning) {
		return
	}
	d := openDocument{root: root, unitBuilder: root.in("spec"), metadata: in.Metadata, spec: in.Spec}
	service, objectives := cmp.Or(d.spec.Service, d.spec.ServiceRef), d.spec.Objectives
	d.use(d.named("Service", service))
	method := cmp.Or(d.spec.BudgetingMethod, occurrences)
	if method != occurrences && method != timeslices && method != ratioTimeslices {
		d.fail("budgetingMethod", "is %q; use Occurrences, Timeslices or RatioTimeslices", method)
	}
	d.window, d.calendar = d.openWindow(d.spec)
	if len(objectives) == 0 {
		d.fail("objectives", "is missing or empty; add an objective with a target")
	}
	d.source, d.labels = root.in("metadata").openMetadata(in.Metadata, strings.HasPrefix(version, "openslo.com/v1"))
	if service != "" {
		d.labels = merged(map[string]string{"service": service}, d.labels)
	}

	isComposite := slices.ContainsFunc(objectives, func(o openObjective) bool { return o.isSet() })
	var parts []*v1alpha1.ServiceLevelObjective
	for i, objective := range objectives {
		name := in.Metadata.Name
		if (len(objectives) > 1 || isComposite) && name != "" {
			name = fmt.Sprintf("%s-%d", name, i)
		}
		o := d.newObjective(name)
		from := d.readObjective(method, i, &o.ForProvider)
		if d.failed {
			continue
		}
		if isComposite {
			// The composite has the alerts. A part's own alert for missing data tells it that the part is missing.
			o.ForProvider.Alerting.Page.Disabled, o.ForProvider.Alerting.Ticket.Disabled = true, true
		} else {
			d.addAlerts(o)
		}
		root.in("metadata.annotations").oskoGroup(in.Metadata, o)
		d.addObjective(o, objective.Labels, from)
		parts = append(parts, o)
	}
	if isComposite && !d.failed {
		o := d.newObjective(in.Metadata.Name)
		d.openComposite(method, objectives, parts, &o.ForProvider)
		d.addAlerts(o)
		d.addObjective(o, nil, origins{"target": "objectives", "indicator": "objectives"})
	}
}

func (d openDocument) newObjective(name string) *v1alpha1.ServiceLevelObjective {
	o := d.newSLO(name, d.source)
	p := &o.ForProvider
	p.Description, p.Calendar = cmp.Or(d.spec.Description, d.metadata.DisplayName), d.calendar
	if d.calendar == nil {
		p.Window = durationOf(d.window)
	}
	return o
}

// readObjective fills in the target and the indicator, and says where they came from.
func (d openDocument) readObjective(method string, i int, p *v1alpha1.SLOParameters) origins {
	objective, field := d.spec.Objectives[i], input.Index("objectives", i)
	at := d.in(field)
	switch {
	case objective.TargetPercent != nil:
		p.Target = objective.TargetPercent
	case objective.Target != nil && *objective.Target <= 1:
		p.Target = new(rounded(*objective.Target*100, 12))
	default:
		at.fail("target", "must be a share of 1, such as 0.999; or give targetPercent")
	}
	from := origins{"target": field, "indicator": "indicator", "indicator.timeSlice.slice": field + ".timeSliceWindow"}
	var m measure
	switch {
	case at.has("ratioMetrics"):
		from["indicator"], m = field+".ratioMetrics", at.in("ratioMetrics").openRatio(method)
	case objective.isSet():
		from["indicator"], m = field, at.openIndicator(objective.openSLIFields, method, at, objective)
	default:
		m = d.openIndicator(d.spec.openSLIFields, method, at, objective)
	}
	at.budgetBy(method, m, objective, p)
	return from
}

func (d openDocument) addAlerts(o *v1alpha1.ServiceLevelObjective) {
	p := &o.ForProvider
	d.openAlerts(len(d.spec.AlertPolicies), p, d.window)
	d.root.in("metadata.annotations").oskoAlerts(d.metadata, p, d.window)
	if p.Alerting.Page.Disabled && p.Alerting.Ticket.Disabled {
		d.warnOnce("alertPolicies", "an OpenSLO SLO without alert policies has no alerts, here and in all that "+
			"follow; remove alerting from the manifest to get the usual ones")
	}
}

func (d openDocument) addObjective(o *v1alpha1.ServiceLevelObjective, labels map[string]string, from origins) {
	p := &o.ForProvider
	p.Labels = merged(d.labels, labels)
	maps.DeleteFunc(p.Labels,
		func(name, _ string) bool { return name == "service" && slices.Contains(p.GroupBy, name) })
	from["window"], from["calendar"], from["alerting"] = "timeWindow", "timeWindow", "alertPolicies"
	d.addSLO(o, from)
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
