package convert

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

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

type grafanaContactSpec struct {
	grafanaCommon   `yaml:",inline"`
	grafanaReceiver `yaml:",inline"`
	Name            string            `yaml:"name"`
	Receivers       []grafanaReceiver `yaml:"receivers"`
}

func nameInGrafana(d input.Doc) string { return cmp.Or(d.Text("spec.name"), d.Text("metadata.name")) }

// grafanaContactPoint converts all objects of one name into one ContactPoint. Grafana has one
// contact point for them, so a second ContactPoint would stay in the state Waiting.
func (c *converter) grafanaContactPoint(d input.Doc) {
	if c.used[d] {
		return
	}
	parts := c.all(d.Text("kind"), func(other input.Doc) bool {
		return other == d || nameInGrafana(d) != "" && nameInGrafana(other) == nameInGrafana(d)
	})
	c.use(parts)
	root := c.newUnit(d, "")
	defer root.finish()

	var point *contactBuilder
	for i, part := range parts {
		var in object[grafanaContactSpec]
		if !root.from(part, "").decode(&in, input.Error) {
			return
		}
		u, spec := root.from(part, "spec"), in.Spec
		u.grafanaCommon(spec.grafanaCommon, &in.Metadata)
		if i == 0 {
			point = u.newContact(u.grafanaMeta(v1alpha1.ContactPointKind, spec.Name, in.Metadata),
				v1alpha1.BackendGrafana)
		} else {
			u.checkSameContactPoint(point, parts[:i], spec.Suspend)
		}
		for j, r := range spec.Receivers {
			u.in(input.Index("receivers", j)).grafanaReceiver(point, r)
		}
		if len(spec.Receivers) == 0 {
			u.grafanaReceiver(point, spec.grafanaReceiver)
		} else if spec.Type != "" {
			u.warn("type", "is ignored beside receivers, as in grafana-operator")
		}
	}
	root.in("spec").addContact(point)
}

// checkSameContactPoint checks that another object of the same name can be merged into a contact
// point.
func (u unitBuilder) checkSameContactPoint(c *contactBuilder, earlier []input.Doc, suspended bool) {
	first := earlier[0]
	switch {
	case slices.ContainsFunc(earlier, func(d input.Doc) bool {
		return u.namespaceOf(d) == u.namespaceOf(u.doc) && d.Text("metadata.name") == u.doc.Text("metadata.name")
	}):
		u.from(u.doc, "metadata").fail("name", "repeats an earlier GrafanaContactPoint; remove one")
	case !reflect.DeepEqual(instances(first), instances(u.doc)):
		u.failUnlessLossy("instanceSelector", "differs from that of the contact point of the same name at %s:%d, and "+
			"both would become one; convert each Grafana's objects apart", first.File, first.Node.Line)
	case suspended != meta.IsPaused(c.point):
		u.failUnlessLossy("suspend", "differs from that of the contact point of the same name at %s:%d, and both "+
			"become one; suspend both or neither", first.File, first.Node.Line)
	default:
		u.warn("name", "is also that of the contact point at %s:%d, so its integrations join the ContactPoint %s",
			first.File, first.Node.Line, c.point.Name)
	}
}

type labelSelector struct {
	MatchLabels      map[string]string `yaml:"matchLabels"`
	MatchExpressions []struct {
		Key      string   `yaml:"key"`
		Operator string   `yaml:"operator"`
		Values   []string `yaml:"values"`
	} `yaml:"matchExpressions"`
}

func instances(d input.Doc) (s labelSelector) {
	// The selector is left out, so only a difference in it matters.
	d.Decode("spec.instanceSelector", &s, input.Warning)
	return s
}

func (u unitBuilder) grafanaReceiver(c *contactBuilder, in grafanaReceiver) {
	if in.Type == "" {
		u.fail("type", "is missing; add it")
	}
	if in.UID != "" {
		u.warn("uid", "is left out; Grafana gives a new integration its own, and an adopted one keeps what it has")
	}
	out := v1alpha1.Integration{
		Type: in.Type, DisableResolveMessage: in.DisableResolveMessage,
		SecretSettings: map[string]v1alpha1.LocalSecretKeyRef{},
	}
	settings := &in.Settings
	for i, v := range in.ValuesFrom {
		switch at, from := u.in(input.Index("valuesFrom", i)), v.ValueFrom; {
		case from.Secret != nil && u.namespaceOf(u.doc) != u.namespaceOf(c.from):
			at.fail("valueFrom.secretKeyRef", "is out of reach of the ContactPoint that it joins, in namespace %q; "+
				"move this object and its Secret there", c.point.Namespace)
		case from.Secret != nil:
			out.SecretSettings[v.TargetPath] = v1alpha1.LocalSecretKeyRef{Name: from.Secret.Name, Key: from.Secret.Key}
		case from.ConfigMap == nil:
			at.fail("valueFrom", "set secretKeyRef or configMapKeyRef")
		default:
			d, ok := at.useOne("valueFrom.configMapKeyRef", u.named("ConfigMap", from.ConfigMap.Name))
			if !ok || d.At("data."+from.ConfigMap.Key) == nil {
				at.fail("valueFrom.configMapKeyRef",
					"settings cannot be read from a ConfigMap; add %q to the input, and its value is copied",
					from.ConfigMap.Name)
				continue
			}
			at.warn("valueFrom.configMapKeyRef", "is replaced by the value that the ConfigMap has now")
			settings = withNestedSetting(settings, strings.Split(v.TargetPath, "."),
				textNode(d.Text("data."+from.ConfigMap.Key)))
		}
	}
	if at := u.in("settings"); at.withinLimits(settings) {
		at.addIntegration(c, out, settings)
	}
}
