package convert

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// alertmanagerReceiver adds a receiver, and returns its name.
func (u unitBuilder) alertmanagerReceiver(source metadata, global *yaml.Node) string {
	name := u.doc.Text(u.path + ".name")
	if name == "" {
		u.fail("name", "is missing; add it")
		return ""
	}
	c := u.newContact(u.namedMeta(v1alpha1.ContactPointKind, name, source), v1alpha1.BackendAlertmanager)
	for key := range input.Entries(u.node("")) {
		var entries []yaml.Node
		switch kind, ok := strings.CutSuffix(key.Value, "_configs"); {
		case key.Value == "name":
		case key.Value == "labels":
			u.warn("labels", "only describes the receiver, and is left out")
		case !ok:
			u.note(u.doc.Unknown(input.Error, u.path, key,
				strings.Fields("name email_configs pagerduty_configs slack_configs webhook_configs opsgenie_configs")))
		case u.in(key.Value).decode(&entries, input.Error):
			for i := range entries {
				at := u.in(input.Index(key.Value, i))
				if !at.withinLimits(&entries[i]) {
					continue
				}
				settings := at.withGlobals(kind, &entries[i], global)
				in := v1alpha1.Integration{Type: kind, SecretSettings: map[string]v1alpha1.LocalSecretKeyRef{}}
				at.addIntegration(c, in, quoteText(at.withoutFiles(c, &in, settings, ""),
					routing.AlertmanagerType(kind)))
			}
		}
	}
	u.addContact(c)
	return name
}

// withoutFiles turns the settings that name a file, which Mimir and Cortex
// refuse, into references to a Secret that the user creates from it.
func (u unitBuilder) withoutFiles(
	c *contactBuilder, in *v1alpha1.Integration, settings *yaml.Node, parent string,
) *yaml.Node {
	if settings.Kind != yaml.MappingNode {
		return settings
	}
	out := &yaml.Node{Kind: yaml.MappingNode}
	for key, value := range input.Entries(settings) {
		name, isFile := strings.CutSuffix(key.Value, "_file")
		if !isFile || value.Value == "" {
			out.Content = append(out.Content, key, u.withoutFiles(c, in, value, input.Join(parent, key.Value)))
			continue
		}
		ref := c.ref(in.Type, input.Join(parent, name))
		ref.Name += "-files"
		in.SecretSettings[input.Join(parent, name)] = ref
		u.warn(input.Join(parent, key.Value), "names a file, and becomes a reference to a Secret; "+
			"the ContactPoint waits until you add to the Secret %s: --from-file=%s=%s", ref.Name, ref.Key, value.Value)
	}
	return out
}
