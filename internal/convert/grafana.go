package convert

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// grafanaCommon are the fields of every kind of grafana-operator.
type grafanaCommon struct {
	InstanceSelector          yaml.Node `yaml:"instanceSelector"`
	ResyncPeriod              string    `yaml:"resyncPeriod"`
	AllowCrossNamespaceImport bool      `yaml:"allowCrossNamespaceImport"`
	Suspend                   bool      `yaml:"suspend"`
	Editable                  *bool     `yaml:"editable"`
}

// grafanaCommon warns of the fields that the provider config replaces, and turns suspend into
// Crossplane's pause annotation.
func (u unitBuilder) grafanaCommon(in grafanaCommon, source *metadata) {
	if u.Config == nil {
		u.warnOnce("instanceSelector", "is left out, here and in all that follow: the provider config names the "+
			"Grafana; for any but the default, give --config")
	}
	if in.ResyncPeriod != "" {
		u.warnOnce("resyncPeriod", "is left out, here and in all that follow: the provider has one poll interval")
	}
	if in.Editable != nil {
		u.warnOnce("editable",
			"is left out, here and in all that follow: an edit made in Grafana is undone at the next poll")
	}
	if in.Suspend {
		source.pause()
	}
}

func (m *metadata) pause() {
	m.Annotations = merged(m.Annotations, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
}

// grafanaMeta keeps an object's name, with its name in Grafana as the external name.
func (u unitBuilder) grafanaMeta(kind, name string, source metadata) metav1.ObjectMeta {
	out := u.namedMeta(kind, source.Name, source)
	if name != "" && (name != out.Name || meta.GetExternalName(&out) != "") {
		meta.SetExternalName(&out, name)
	}
	return out
}

func (c *converter) grafanaMuteTiming(d input.Doc) {
	root := c.newUnit(d, "")
	defer root.finish()
	var in object[struct {
		grafanaCommon `yaml:",inline"`
		Name          string             `yaml:"name"`
		Intervals     []routing.Interval `yaml:"time_intervals"`
	}]
	if u := root.in("spec"); root.decode(&in, input.Error) {
		u.grafanaCommon(in.Spec.grafanaCommon, &in.Metadata)
		u.addMuteTiming(&v1alpha1.MuteTiming{
			ObjectMeta: u.grafanaMeta(v1alpha1.MuteTimingKind, in.Spec.Name, in.Metadata),
		}, v1alpha1.BackendGrafana, in.Spec.Intervals)
	}
}

func (c *converter) grafanaTemplate(d input.Doc) {
	root := c.newUnit(d, "")
	defer root.finish()
	var in object[struct {
		grafanaCommon `yaml:",inline"`
		Name          string `yaml:"name"`
		Template      string `yaml:"template"`
	}]
	if u := root.in("spec"); root.decode(&in, input.Error) {
		u.grafanaCommon(in.Spec.grafanaCommon, &in.Metadata)
		u.in("template").addTemplate(&v1alpha1.NotificationTemplate{
			ObjectMeta: u.grafanaMeta(v1alpha1.NotificationTemplateKind, in.Spec.Name, in.Metadata),
		}, v1alpha1.BackendGrafana, in.Spec.Template)
	}
}
