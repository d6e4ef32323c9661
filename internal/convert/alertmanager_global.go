package convert

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/prometheus/alertmanager/config"
	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A tenant has one global section, which no object owns. So convert writes into
// each integration what it inherits from that section. The rules of inheritance
// differ for each integration, and this file takes them from Alertmanager's own
// loader: it compares an integration as it is written with the loaded one.

// A loaded is a section of the file, both as the user wrote it and as Alertmanager read it.
type loaded struct {
	node  *yaml.Node
	value reflect.Value
}

// An inheritance is one setting that an integration gets from global.
type inheritance struct {
	path  []string
	value *yaml.Node
}

// alertmanagerGlobal gives the settings of global that integrations can inherit,
// or nil if there are none or they are wrong.
func (u unitBuilder) alertmanagerGlobal() *yaml.Node {
	var known []string
	for name := range routing.SettingFields(reflect.TypeFor[config.GlobalConfig]()) {
		known = append(known, name)
	}
	global := mapping()
	for key, value := range input.Entries(u.node("global")) {
		switch {
		case !slices.Contains(known, key.Value):
			u.note(u.doc.Unknown(input.Error, input.Join(u.path, "global"), key, known))
		case key.Value != "resolve_timeout" && !input.IsNull(value):
			global.Content = append(global.Content, key, value)
		}
	}
	if len(global.Content) == 0 || !u.in("global").withinLimits(global) {
		return nil
	}
	if _, err := loadAlertmanager(global, receiverWith("", nil)); err != nil {
		u.fail("global", "is refused by Alertmanager (%s); correct it", routing.LoaderMessage(err, secretsIn(global)))
		return nil
	}
	return global
}

// withGlobals gives an integration's settings with those that it inherits.
func (u unitBuilder) withGlobals(kind string, settings, global *yaml.Node) *yaml.Node {
	if input.IsNull(settings) {
		settings = mapping()
	}
	// Validation refuses an unknown integration, and lists the known ones.
	if global == nil || settings.Kind != yaml.MappingNode || routing.AlertmanagerType(kind) == nil {
		return settings
	}
	var written config.Receiver
	whole, err := loadAlertmanager(global, receiverWith(kind, settings))
	if err == nil {
		err = unmarshalAsAlertmanager(receiverWith(kind, settings), &written)
	}
	if err != nil {
		secrets := append(secretsIn(global), secretsIn(settings)...)
		u.fail("", "is refused by Alertmanager (%s); correct it", routing.LoaderMessage(err, secrets))
		return settings
	}
	want := onlyIntegration(whole.Receivers[0], kind)
	found := inherited(nil, want, onlyIntegration(written, kind), loaded{global, reflect.ValueOf(whole.Global)})

	// The result must load to the same without global. The loader also derives
	// settings from others, such as Slack's URL from an app's token, and refuses
	// them if they are written. So each setting is left out in turn.
	for skip := -1; skip < len(found); skip++ {
		out := settings
		for i, in := range found {
			if i != skip {
				out = withNestedSetting(out, in.path, in.value)
			}
		}
		alone, err := loadAlertmanager(mapping(), receiverWith(kind, out))
		if err == nil && sameValue(onlyIntegration(alone.Receivers[0], kind), want) {
			return out
		}
	}
	u.fail("", "inherits settings from global that cannot be written into it; set them here, and remove them there")
	return settings
}

// inherited lists the settings that loading has changed to a value of global.
func inherited(path []string, after, before reflect.Value, global loaded) (out []inheritance) {
	for name := range routing.SettingFields(after.Type()) {
		value, old := fieldValue(after, name), fieldValue(before, name)
		if sameValue(value, old) {
			continue
		}
		at := append(slices.Clone(path), name)
		if source := global.find(value); source != nil {
			out = append(out, inheritance{at, source})
			continue
		}
		// An integration may inherit only a part of a section, such as the proxy in http_config.
		section := loaded{input.Doc{Node: global.node}.At(name), fieldValue(global.value, name)}
		if section.node != nil && value.Kind() == reflect.Struct {
			out = append(out, inherited(at, value, old, section)...)
		}
	}
	return out
}

// find gives the setting that the user wrote which has this value, or nil.
func (l loaded) find(value reflect.Value) *yaml.Node {
	for key, node := range input.Entries(l.node) {
		if sameValue(fieldValue(l.value, key.Value), value) {
			return node
		}
	}
	return nil
}

// fieldValue gives a struct's field by its YAML key, without pointers. The
// result is invalid if there is no such field, or it is nil.
func fieldValue(v reflect.Value, key string) reflect.Value {
	if v = reflect.Indirect(v); v.IsValid() {
		for name, field := range routing.SettingFields(v.Type()) {
			if name == key {
				return reflect.Indirect(v.FieldByIndex(field.Index))
			}
		}
	}
	return reflect.Value{}
}

func sameValue(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() {
		return a.IsValid() == b.IsValid()
	}
	return reflect.DeepEqual(a.Interface(), b.Interface())
}

func onlyIntegration(r config.Receiver, kind string) reflect.Value {
	return reflect.Indirect(fieldValue(reflect.ValueOf(r), kind+routing.SectionSuffix).Index(0))
}

const onlyReceiver = "receiver"

// receiverWith gives a receiver with one integration, or with none if settings is nil.
func receiverWith(kind string, settings *yaml.Node) *yaml.Node {
	receiver := withSetting(nil, "name", textNode(onlyReceiver))
	if settings == nil {
		return receiver
	}
	return withSetting(receiver, kind+routing.SectionSuffix, list(settings))
}

// loadAlertmanager loads a file that has only this global section and this receiver.
func loadAlertmanager(global, receiver *yaml.Node) (*config.Config, error) {
	route := withSetting(nil, "receiver", textNode(onlyReceiver))
	var out config.Config
	file := mapping(textNode("global"), global, textNode("route"), route, textNode("receivers"), list(receiver))
	return &out, unmarshalAsAlertmanager(file, &out)
}

func unmarshalAsAlertmanager[T any](n *yaml.Node, into *T) error {
	text, err := yaml.Marshal(n)
	return errors.Join(err, yamlv2.UnmarshalStrict(text, into))
}

// secretsIn lists the values that a message must not show. Any URL may be one.
func secretsIn(n *yaml.Node) (out []string) {
	var collect func(n *yaml.Node, secret bool)
	collect = func(n *yaml.Node, secret bool) {
		if n.Kind == yaml.ScalarNode && (secret || strings.Contains(n.Value, "://")) {
			out = append(out, n.Value)
		}
		for i, child := range n.Content {
			if n.Kind != yaml.MappingNode {
				collect(child, secret)
			} else if i%2 == 1 {
				key := n.Content[i-1].Value
				collect(child, secret || isSecretName(key) || strings.HasSuffix(key, "url"))
			}
		}
	}
	collect(n, false)
	return out
}
