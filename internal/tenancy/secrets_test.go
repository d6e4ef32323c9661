package tenancy

import (
	"reflect"
	"strings"
	"testing"

	"github.com/prometheus/alertmanager/config"
	yamlv2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/internal/routing"
)

const (
	platformSecret = "platform-secret"
	teamEndpoint   = "team.test"
)

// globals gives two global sections, which between them have every secret that one can.
func globals() []routing.Settings {
	all := func() routing.Settings {
		g := routing.Settings{"smtp_from": "a@platform.test", "smtp_smarthost": "platform.test:25",
			"wechat_api_corp_id": "1", "jira_api_url": "https://platform.test",
			"smtp_tls_config": routing.Settings{"cert": "certificate", "key": platformSecret},
			"http_config":     routing.Settings{"bearer_token": platformSecret}}
		for name, field := range routing.SettingFields(reflect.TypeFor[config.GlobalConfig]()) {
			if strings.HasPrefix(routing.ElementType(field.Type).Name(), "Secret") {
				g[name] = "https://platform.test/" + platformSecret
			}
		}
		return g
	}
	withURL, withToken := all(), all()
	delete(withURL, "slack_app_token")
	delete(withToken, "slack_api_url")
	delete(withToken, "http_config")
	return []routing.Settings{withURL, withToken}
}

// mentions reports whether any text in a value has the word, however it would be printed.
func mentions(v reflect.Value, word string) bool {
	switch v.Kind() {
	case reflect.String:
		return strings.Contains(v.String(), word)
	case reflect.Pointer, reflect.Interface:
		return mentions(v.Elem(), word)
	case reflect.Struct:
		for _, field := range v.Fields() {
			if mentions(field, word) {
				return true
			}
		}
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			if mentions(item, word) {
				return true
			}
		}
	default:
	}
	return false
}

// leaks loads an integration as Alertmanager does. loads is false if it refuses it.
func leaks(t *testing.T, in routing.Integration) (leak, loads bool) {
	t.Helper()
	for _, global := range globals() {
		text, err := yamlv2.Marshal(routing.Settings{
			"global": global, "route": routing.Settings{"receiver": "r"},
			"receivers": []routing.Settings{{"name": "r", in.Type + "_configs": []routing.Settings{in.Merged()}}},
		})
		if err != nil {
			t.Fatal(err)
		}
		if loaded, err := config.Load(string(text)); err == nil {
			r := reflect.ValueOf(loaded.Receivers[0])
			leak, loads = leak || mentions(r, platformSecret) && mentions(r, teamEndpoint), true
		}
	}
	return leak, loads
}

func TestNoGlobalSecretGoesToATeamsEndpoint(t *testing.T) {
	t.Parallel()
	const url = "https://" + teamEndpoint + "/"
	// Each type has the settings that it cannot do without, and then all of its own secrets.
	types := map[string][2]string{
		"discord": {"webhook_url: " + url}, "incidentio": {"url: " + url + ", alert_source_token: t"},
		"email":      {"to: a@b.test", "auth_username: u, auth_password: p"},
		"jira":       {"project: p, issue_type: t"},
		"mattermost": {"channel: c", "webhook_url: " + url}, "msteams": {"webhook_url: " + url},
		"msteamsv2": {"webhook_url: " + url}, "opsgenie": {"message: m", "api_key: k"},
		"pagerduty": {"routing_key: k"}, "pushover": {"user_key: k, token: t"},
		"rocketchat": {"channel: c", "token: t, token_id: i"}, "slack": {"channel: c", "api_url: " + url},
		"sns":       {"topic_arn: t", "sigv4: {access_key: a, secret_key: s}"},
		"telegram":  {"chat_id: 1", "bot_token: t"},
		"victorops": {"routing_key: k", "api_key: k"}, "webhook": {"url: " + url},
		"webex":  {"room_id: r, http_config: {authorization: {credentials: c}}"},
		"wechat": {"message: m", "api_secret: s"},
	}
	wouldLeak := 0
	for section := range routing.SettingFields(reflect.TypeFor[config.Receiver]()) {
		kind, ok := strings.CutSuffix(section, routing.SectionSuffix)
		if !ok {
			continue
		}
		endpoints := routing.Settings{
			"http_config": routing.Settings{"proxy_url": url}, "smarthost": teamEndpoint + ":25",
		}
		for name, field := range routing.SettingFields(routing.AlertmanagerType(kind)) {
			if strings.HasSuffix(routing.ElementType(field.Type).Name(), "URL") || name == "api_url" {
				endpoints[name] = url
			}
		}
		accepted := false
		for name, endpoint := range endpoints {
			for _, text := range []string{types[kind][0], types[kind][0] + ", " + types[kind][1]} {
				in := routing.Integration{Type: kind, Settings: routing.Settings{name: endpoint}}
				if err := yaml.Unmarshal([]byte("{"+text+"}"), &in.Settings); err != nil {
					t.Fatal(err)
				}
				if leak, _ := leaks(t, in); leak {
					wouldLeak++
				}
				if isolate(&in) != nil {
					continue
				}
				leak, loads := leaks(t, in)
				if accepted = accepted || loads; leak {
					t.Errorf("%s with %v is sent a global secret", kind, in.Settings)
				}
			}
		}
		if !accepted {
			t.Errorf("no %s with a team's endpoint was accepted; add the type above", kind)
		}
	}
	if wouldLeak < len(types) {
		t.Errorf("only %d integrations would leak without the bounds, so the test sees too little", wouldLeak)
	}
}
