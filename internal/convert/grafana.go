package convert

import (
	"cmp"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/input"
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

// grafanaCommon names what the provider config decides here, and carries a
// suspension over.
func (u unit) grafanaCommon(in grafanaCommon, source *metadata) {
	u.warnOnce("instanceSelector", "is left out, here and in all that follow: the provider config names the Grafana; for any but the default, add a providerConfigRef")
	if in.ResyncPeriod != "" {
		u.warnOnce("resyncPeriod", "is left out, here and in all that follow: the provider has one poll interval")
	}
	if in.Editable != nil {
		u.warnOnce("editable", "is left out, here and in all that follow: an edit made in Grafana is undone at the next poll")
	}
	if in.Suspend {
		source.Annotations = merged(source.Annotations, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
	}
}

// grafanaMeta keeps an object's name, with its name in Grafana as the external name.
func (u unit) grafanaMeta(kind, name string, source metadata) metav1.ObjectMeta {
	out := u.namedMeta(kind, source.Name, source)
	if name != "" && (name != out.Name || meta.GetExternalName(&out) != "") {
		meta.SetExternalName(&out, name)
	}
	return out
}

func (c *converter) grafanaMuteTiming(d input.Doc) {
	root := c.unit(d, "")
	defer root.finish()
	var in object[struct {
		grafanaCommon `yaml:",inline"`
		Name          string             `yaml:"name"`
		Intervals     []routing.Interval `yaml:"time_intervals"`
	}]
	if u := root.in("spec"); root.decode(&in, input.Error) {
		u.grafanaCommon(in.Spec.grafanaCommon, &in.Metadata)
		u.addMuteTiming(&v1alpha1.MuteTiming{ObjectMeta: u.grafanaMeta(v1alpha1.MuteTimingKind, in.Spec.Name, in.Metadata)}, v1alpha1.BackendGrafana, in.Spec.Intervals)
	}
}

type grafanaKeyRef struct {
	Name     string `yaml:"name"`
	Key      string `yaml:"key"`
	Optional bool   `yaml:"optional"`
}

type grafanaReceiver struct {
	UID                   string    `yaml:"uid"`
	Type                  string    `yaml:"type"`
	DisableResolveMessage bool      `yaml:"disableResolveMessage"`
	Settings              yaml.Node `yaml:"settings"`
	ValuesFrom            []struct {
		TargetPath string `yaml:"targetPath"`
		ValueFrom  struct {
			Secret    *grafanaKeyRef `yaml:"secretKeyRef"`
			ConfigMap *grafanaKeyRef `yaml:"configMapKeyRef"`
		} `yaml:"valueFrom"`
	} `yaml:"valuesFrom"`
}

func (c *converter) grafanaContactPoint(d input.Doc) {
	root := c.unit(d, "")
	defer root.finish()
	var in object[struct {
		grafanaCommon   `yaml:",inline"`
		grafanaReceiver `yaml:",inline"`
		Name            string            `yaml:"name"`
		Receivers       []grafanaReceiver `yaml:"receivers"`
	}]
	if !root.decode(&in, input.Error) {
		return
	}
	u, spec := root.in("spec"), in.Spec
	u.grafanaCommon(spec.grafanaCommon, &in.Metadata)
	point := u.newContact(u.grafanaMeta(v1alpha1.ContactPointKind, spec.Name, in.Metadata), v1alpha1.BackendGrafana)
	for i, r := range spec.Receivers {
		u.in(input.Index("receivers", i)).grafanaReceiver(point, r)
	}
	if len(spec.Receivers) == 0 {
		u.grafanaReceiver(point, spec.grafanaReceiver)
	} else if spec.Type != "" {
		u.warn("type", "is ignored beside receivers, as in grafana-operator")
	}
	u.addContact(point)
}

func (u unit) grafanaReceiver(c *contact, in grafanaReceiver) {
	if in.Type == "" {
		u.fail("type", "is missing; add it")
	}
	if in.UID != "" {
		u.warn("uid", "is left out; Grafana gives a new integration its own, and an adopted one keeps what it has")
	}
	out := v1alpha1.Integration{Type: in.Type, DisableResolveMessage: in.DisableResolveMessage, SecretSettings: map[string]v1alpha1.LocalSecretKeyRef{}}
	settings := &in.Settings
	for i, v := range in.ValuesFrom {
		switch at, from := u.in(input.Index("valuesFrom", i)), v.ValueFrom; {
		case from.Secret != nil:
			out.SecretSettings[v.TargetPath] = v1alpha1.LocalSecretKeyRef{Name: from.Secret.Name, Key: from.Secret.Key}
		case from.ConfigMap == nil:
			at.fail("valueFrom", "set secretKeyRef or configMapKeyRef")
		default:
			d, ok := u.find("ConfigMap", func(d input.Doc) bool {
				return named(from.ConfigMap.Name)(d) && d.Text("metadata.namespace") == u.doc.Text("metadata.namespace") && d.At("data."+from.ConfigMap.Key) != nil
			})
			if !ok {
				at.fail("valueFrom.configMapKeyRef", "settings cannot be read from a ConfigMap; add %q to the input, and its value is copied", from.ConfigMap.Name)
				continue
			}
			at.warn("valueFrom.configMapKeyRef", "is replaced by the value that the ConfigMap has now")
			settings = nested(settings, strings.Split(v.TargetPath, "."), textNode(d.Text("data."+from.ConfigMap.Key)))
		}
	}
	u.in("settings").integrate(c, out, settings)
}

func nested(m *yaml.Node, path []string, value *yaml.Node) *yaml.Node {
	if len(path) > 1 {
		value = nested(cmp.Or(input.Doc{Node: m}.At(path[0]), &yaml.Node{}), path[1:], value)
	}
	return setting(m, path[0], value)
}
