package routing

import (
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/alertmanager/config"
	yamlv2 "go.yaml.in/yaml/v2"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// UnreadSecret takes the place of a secret's value where Secrets cannot be
// read, as in kubectl slo validate. It is valid as a URL and as a password.
const UnreadSecret = "https://secret.invalid/"

// SlackBotURL is the only api_url that Alertmanager takes beside update_message, so it
// takes the place of UnreadSecret there.
const SlackBotURL = "https://slack.com/api/chat.postMessage"

// AlertmanagerType gives the Go type into which Alertmanager reads one entry of
// an integration, such as "slack". It is nil for an unknown integration.
func AlertmanagerType(integration string) reflect.Type {
	return ElementType(SettingType(reflect.TypeFor[config.Receiver](), integration+SectionSuffix))
}

// ElementType gives the type behind any pointers and lists.
func ElementType(t reflect.Type) reflect.Type {
	for t != nil && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice) {
		t = t.Elem()
	}
	return t
}

// SettingType gives the type of the setting under a key of one of
// Alertmanager's types, or nil if it has no such setting.
func SettingType(t reflect.Type, key string) reflect.Type {
	switch t = ElementType(t); {
	case t == nil || t.Kind() == reflect.Interface:
		return t
	case t.Kind() == reflect.Map:
		return t.Elem()
	}
	for name, field := range SettingFields(t) {
		if name == key {
			return field.Type
		}
	}
	// A struct may be only a wrapper around a map, as http_headers is.
	if t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Tag.Get("yaml") == ",inline" {
		return SettingType(t.Field(0).Type, key)
	}
	return nil
}

// SettingFields yields the fields of one of Alertmanager's structs by their YAML
// keys, with those of inlined structs. It yields nothing for any other type.
func SettingFields(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		if t.Kind() != reflect.Struct {
			return
		}
		for field := range t.Fields() {
			name, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			if options != "inline" {
				if name != "" && name != "-" && !yield(name, field) {
					return
				}
				continue
			}
			for name, inner := range SettingFields(field.Type) {
				inner.Index = slices.Concat(field.Index, inner.Index)
				if !yield(name, inner) {
					return
				}
			}
		}
	}
}

// decodeInto gives Alertmanager's error for reading the text as a setting of the type.
func decodeInto(t reflect.Type, text string) error {
	return yamlv2.UnmarshalStrict([]byte(text), reflect.New(t).Interface())
}

// takesText reports whether a setting of the type is written as text, as a URL
// or a duration is. The type may well refuse the example for another reason.
func takesText(t reflect.Type) bool {
	_, wrongType := errors.AsType[*yamlv2.TypeError](decodeInto(t, `"1s"`))
	return !wrongType
}

// typeSecrets gives each secret the type that Alertmanager has for its setting.
// A Secret holds only text, and Alertmanager refuses a chat_id in quotes.
func (in *Integration) typeSecrets() error {
	in.Secrets, in.JSONSecrets = maps.Clone(in.Secrets), nil
	for _, path := range slices.Sorted(maps.Keys(in.Secrets)) {
		t := AlertmanagerType(in.Type)
		for key := range strings.SplitSeq(path, ".") {
			t = SettingType(t, key)
		}
		if t == nil {
			continue
		}
		text := string(in.Secrets[path])
		if text == UnreadSecret {
			text = exampleOf(t)
			if path == "api_url" && in.Settings["update_message"] == true {
				text = SlackBotURL
			}
		}
		if !takesText(t) {
			var ok bool
			if text, ok = asJSON(t, text); !ok {
				return problem.Invalid("secretSettings."+path,
					"must be %s, and the Secret's value is not; correct the value", describe(t))
			}
			in.JSONSecrets = append(in.JSONSecrets, path)
		}
		in.Secrets[path] = Secret(text)
	}
	return nil
}

// exampleOf gives a value that a setting of the type accepts, so that the other
// settings can be checked without the Secret.
func exampleOf(t reflect.Type) string {
	for _, text := range []string{UnreadSecret, "1s", "1", "true", "[]"} {
		if decodeInto(t, text) == nil {
			return text
		}
	}
	return "{}"
}

// asJSON gives a Secret's value as JSON of the type. For a list, a value that is
// not a JSON list is the list's only item.
func asJSON(t reflect.Type, text string) (string, bool) {
	text = strings.TrimSpace(text)
	if t.Kind() == reflect.Slice && (!strings.HasPrefix(text, "[") || !json.Valid([]byte(text))) {
		list, _ := json.Marshal([]string{text}) //nolint:errchkjson // Text always marshals.
		text = string(list)
	}
	_, wrongType := errors.AsType[*yamlv2.TypeError](decodeInto(t, text))
	// The YAML library would cut 1.5 down to 1.
	fraction := reflect.Zero(t).CanInt() && strings.ContainsAny(text, ".eE")
	return text, json.Valid([]byte(text)) && text != "null" && !wrongType && !fraction
}

func describe(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch zero := reflect.Zero(t); {
	case zero.CanInt() || zero.CanUint():
		return "a whole number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice:
		return "a JSON list of this setting's items"
	default:
		return "a JSON object of this setting's fields"
	}
}

// fromJSON decodes a value that asJSON gave, and keeps every digit of a number.
func fromJSON(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // asJSON has checked it.
	return value
}

// checkValues refuses a template that is too long to parse, and a number that
// may have lost digits when it was read from JSON.
func checkValues(path string, value any) error {
	switch value := value.(type) {
	case string:
		if strings.Contains(value, "{{") {
			return rules.ValidateTemplateSize(path, value)
		}
	case float64:
		if math.Abs(value) >= 1<<53 {
			return problem.Invalid(path, "has too many digits to be kept exactly; "+
				"put it in a Secret, and name it in secretSettings")
		}
	case []any:
		for i, item := range value {
			if err := checkValues(path+"["+strconv.Itoa(i)+"]", item); err != nil {
				return err
			}
		}
	case Settings:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if err := checkValues(path+"."+key, value[key]); err != nil {
				return err
			}
		}
	}
	return nil
}
