package convert

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// globalSetting gives the integration and the setting for which a key of global
// is the default.
func globalSetting(key string) (kind, setting string) {
	kind, setting, _ = strings.Cut(key, "_")
	switch {
	case kind == "smtp":
		return "email", setting
	case key == "wechat_api_corp_id":
		return kind, "corp_id"
	case slices.Contains(strings.Fields("jira slack pagerduty opsgenie wechat victorops telegram webex rocketchat mattermost"), kind):
		return kind, setting
	default:
		return "", ""
	}
}

// withGlobals writes the defaults of global into an integration's settings. A
// tenant has one global section, which no object owns.
func withGlobals(kind string, settings, global *yaml.Node) *yaml.Node {
	own := input.Doc{Node: settings}
	has := func(name string) bool {
		name = strings.TrimSuffix(name, "_file")
		return !input.IsNull(own.At(name)) || !input.IsNull(own.At(name+"_file"))
	}
	for key, value := range input.Entries(global) {
		target, name := globalSetting(key.Value)
		if key.Value == "http_config" && kind != "email" {
			target, name = kind, key.Value
		}
		// Slack takes a webhook or an app's token, never both.
		rival := kind == "slack" && (strings.HasPrefix(name, "api_url") && has("app_token") || strings.HasPrefix(name, "app_token") && has("api_url"))
		if target == kind && !has(name) && !rival {
			settings = setting(settings, name, value)
		}
	}
	return settings
}

// alertmanagerReceiver adds a receiver, and returns its name.
func (u unit) alertmanagerReceiver(source metadata) string {
	name := u.doc.Text(u.path + ".name")
	if name == "" {
		u.fail("name", "is missing; add it")
		return ""
	}
	c := u.newContact(u.namedMeta(v1alpha1.ContactPointKind, name, source), v1alpha1.BackendAlertmanager)
	for key := range input.Entries(u.node("")) {
		var list []yaml.Node
		switch kind, ok := strings.CutSuffix(key.Value, "_configs"); {
		case key.Value == "name":
		case key.Value == "labels":
			u.warn("labels", "only describes the receiver, and is left out")
		case !ok:
			u.note(u.doc.Unknown(input.Error, u.path, key, strings.Fields("name email_configs pagerduty_configs slack_configs webhook_configs opsgenie_configs")))
		case u.in(key.Value).decode(&list, input.Error):
			for i := range list {
				at, settings := u.in(input.Index(key.Value, i)), &list[i]
				if settings.Kind == yaml.MappingNode || input.IsNull(settings) {
					settings = withGlobals(kind, settings, u.doc.At("global"))
				}
				in := v1alpha1.Integration{Type: kind, SecretSettings: map[string]v1alpha1.LocalSecretKeyRef{}}
				at.integrate(c, in, asWritten(at.withoutFiles(c, &in, settings, ""), settingType(receiverType, key.Value)))
			}
		}
	}
	u.addContact(c)
	return name
}

// withoutFiles turns the settings that name a file, which Mimir and Cortex
// refuse, into references to a Secret that the user creates from it.
func (u unit) withoutFiles(c *contact, in *v1alpha1.Integration, settings *yaml.Node, parent string) *yaml.Node {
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
		u.warn(input.Join(parent, key.Value), "names a file, and becomes a reference to a Secret; the ContactPoint waits until you add to the Secret %s: --from-file=%s=%s", ref.Name, ref.Key, value.Value)
	}
	return out
}
