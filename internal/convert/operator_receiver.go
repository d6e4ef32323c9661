package convert

import (
	"reflect"
	"slices"
	"strings"

	"github.com/prometheus/alertmanager/config"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// The operator's settings are Alertmanager's in camel case, so each is looked up in
// Alertmanager's own types. These are the exceptions, by the end of their paths.
var operatorNames = map[string]string{
	"webhook.urlSecret": "url", "discord.apiURL": "webhook_url",
	"pagerduty.pagerDutyImageConfigs": "images", "pagerduty.pagerDutyLinkConfigs": "links", "links.alt": "text",
	"http_config.bearerTokenSecret": "bearer_token", "tls_config.keySecret": "key",
}

func (u unitBuilder) operatorReceiver(c *operatorConfig) {
	name := u.doc.Text(u.path + ".name")
	c.receivers = append(c.receivers, name)
	point := u.newContact(u.operatorMeta(c, v1alpha1.ContactPointKind, name), v1alpha1.BackendAlertmanager)
	for key := range input.Entries(u.node("")) {
		if key.Value == "name" {
			continue
		}
		section, _ := u.settingName(reflect.TypeFor[config.Receiver](), "", key)
		kind, isList := strings.CutSuffix(section, routing.SectionSuffix)
		var entries []yaml.Node
		if !isList || !u.in(key.Value).decode(&entries, input.Error) {
			continue
		}
		for i := range entries {
			if at := u.in(input.Index(key.Value, i)); at.withinLimits(&entries[i]) {
				at.operatorIntegration(point, kind, &entries[i])
			}
		}
	}
	u.addContact(point)
}

func (u unitBuilder) operatorIntegration(point *contactBuilder, kind string, entry *yaml.Node) {
	in := v1alpha1.Integration{Type: kind, SecretSettings: map[string]v1alpha1.LocalSecretKeyRef{}}
	errors := u.errors
	settings := u.respell(&in, entry, routing.AlertmanagerType(kind), "")
	if u.errors > errors {
		return
	}
	if _, unread := in.SecretSettings["api_url"]; unread && u.doc.Text(u.path+".updateMessage") == "true" {
		settings = withSetting(settings, "api_url", textNode(routing.SlackBotURL))
	}
	u.checkCalls(settings, u.definitions)
	if u.global != nil {
		settings = u.withGlobals(kind, settings, u.global)
	} else if _, err := loadAlertmanager(mapping(), receiverWith(kind, settings)); err != nil {
		u.failUnlessLossy("", "is refused by Alertmanager (%s); correct it, or if it inherits from global, add the "+
			"Secret with alertmanager.yaml to the input", routing.LoaderMessage(err, secretsIn(settings)))
	}
	u.addIntegration(point, in, quoteText(u.withoutFiles(point, &in, settings, ""), routing.AlertmanagerType(kind)))
}

// settingName gives Alertmanager's name for a key of the operator's, and its type. parent is the
// name of the setting or the integration that has the key.
func (u unitBuilder) settingName(t reflect.Type, parent string, key *yaml.Node) (string, reflect.Type) {
	name := key.Value
	if other, ok := operatorNames[parent+"."+name]; ok {
		name = other
	}
	var known []string
	for candidate, field := range routing.SettingFields(t) {
		known = append(known, candidate)
		if strings.EqualFold(separators.Replace(candidate), separators.Replace(name)) {
			return candidate, field.Type
		}
	}
	if len(known) == 0 {
		// Alertmanager reads a struct without YAML tags by its fields' names in lower case.
		return strings.ToLower(name), nil
	}
	u.note(u.doc.Unknown(input.Error, u.path, key, known))
	return "", nil
}

// respell gives a value of the operator's as Alertmanager writes it. A reference to a Secret goes
// into the integration, and leaves a placeholder. t is Alertmanager's type for the value, or nil.
func (u unitBuilder) respell(in *v1alpha1.Integration, n *yaml.Node, t reflect.Type, path string) *yaml.Node {
	isMap := t != nil && t.Kind() == reflect.Map
	switch t = routing.ElementType(t); {
	case n.Kind == yaml.SequenceNode && isMap:
		return u.pairsAsMap()
	case n.Kind == yaml.SequenceNode:
		out := list()
		for i, item := range n.Content {
			out.Content = append(out.Content, u.from(u.doc, input.Index(u.path, i)).respell(in, item, t, path))
		}
		return out
	case n.Kind != yaml.MappingNode:
		return n
	case strings.HasSuffix(path, "proxy_connect_header"):
		u.failUnlessLossy("", "has Secrets in a list, where secretSettings cannot reach; "+
			"put the whole map in one Secret as JSON, and name that in the ContactPoint")
		return mapping()
	case isMap || t != nil && t.Kind() == reflect.Interface:
		return n
	case u.has("configMap") || u.has("secret") || u.has("key") && u.has("name"):
		return u.reference(in, path)
	case path == "threading":
		// The operator's field turns threading on by being there.
		return mapping(textNode("enabled"), &yaml.Node{Kind: yaml.ScalarNode, Value: "true"},
			textNode("thread_by_date"), textNode(strings.ToLower(u.doc.Text(u.path+".threadByDate"))))
	}
	parents := slices.Concat([]string{in.Type}, strings.FieldsFunc(path, func(r rune) bool { return r == '.' }))
	out := mapping()
	for key, value := range input.Entries(n) {
		if input.IsNull(value) {
			continue
		}
		if t == nil {
			out = withSetting(out, key.Value, value)
		} else if name, field := u.settingName(t, parents[len(parents)-1], key); name != "" {
			out = withSetting(out, name, u.in(key.Value).respell(in, value, field, input.Join(path, name)))
		}
	}
	return out
}

// pairsAsMap reads a list of keys and values.
func (u unitBuilder) pairsAsMap() *yaml.Node {
	var pairs []struct {
		Key   string `yaml:"key"`
		Value string `yaml:"value"`
	}
	u.decode(&pairs, input.Error)
	out := mapping()
	for _, p := range pairs {
		out = withSetting(out, p.Key, textNode(p.Value))
	}
	return out
}

// reference reads a selector of one key of a Secret or a ConfigMap.
func (u unitBuilder) reference(in *v1alpha1.Integration, path string) *yaml.Node {
	var ref grafanaKeyRef
	if u.has("configMap") {
		u.in("configMap").decode(&ref, input.Error)
		text, ok := u.in("configMap").storedValue("ConfigMap", ref)
		if ok {
			u.warn("configMap", "is replaced by the value that the ConfigMap has now")
		}
		return textNode(text)
	}
	if u.has("secret") {
		u = u.in("secret")
	}
	u.decode(&ref, input.Error)
	in.SecretSettings[path] = v1alpha1.LocalSecretKeyRef{Name: ref.Name, Key: ref.Key}
	return textNode(routing.UnreadSecret)
}
