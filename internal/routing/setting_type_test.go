package routing

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSecretsTakeTheTypeOfTheirSetting(t *testing.T) {
	const hook, header = `{"url": "https://example.org"}`, "http_config.http_headers.X.secrets"
	for _, tc := range []struct{ kind, settings, path, value, want string }{
		{"telegram", `{}`, "chat_id", "-1009007199254740993", `"chat_id":-1009007199254740993`},
		{"telegram", `{"chat_id": 1}`, "bot_token", "123", `"bot_token":"123"`},
		{"webhook", hook, "max_alerts", " 5 ", `"max_alerts":5`},
		{"webhook", hook, "send_resolved", "false", `"send_resolved":false`},
		{"webhook", hook, "timeout", "10s", `"timeout":"10s"`},
		{"webhook", hook, header, "[one", `"secrets":["[one"]`},
		{"webhook", hook, header, `["a", "b"]`, `"secrets":["a","b"]`},
		{"webhook", hook, "http_config.basic_auth", `{"username": "a"}`, `"basic_auth":{"username":"a"}`},
		{"email", `{"to": "a@example.org"}`, "require_tls", "true", `"require_tls":true`},
		{"email", `{"to": "a@example.org"}`, "smarthost", "mail:25", `"smarthost":"mail:25"`},
		{"pagerduty", `{"routing_key": "k"}`, "details.code", "007", `"code":"007"`},
	} {
		check := func(value string) (Receiver, error) {
			in := integration(t, tc.kind, tc.settings, map[string]Secret{tc.path: Secret(value)})
			return Receiver{Integrations: []Integration{in}}.ForDialect(Alertmanager)
		}
		r, err := check(tc.value)
		written, _ := json.Marshal(r.Integrations[0].Merged())
		if err != nil || !strings.Contains(string(written), tc.want) {
			t.Errorf("%s: want %s, have %s: %v", tc.path, tc.want, written, err)
		}
		stored := Receiver{Integrations: []Integration{integration(t, tc.kind, string(written), nil)}}
		if !r.Equal(stored) {
			t.Errorf("%s: what was written counts as drift", tc.path)
		}
		if _, err := check(UnreadSecret); err != nil {
			t.Errorf("%s is refused where Secrets cannot be read: %v", tc.path, err)
		}
	}
}

func TestValuesThatCannotBeKeptAreRefused(t *testing.T) {
	nested := strings.Repeat("{{if 1}}", 1<<16)
	for want, in := range map[string]Integration{
		"secretSettings.chat_id: must be a whole number": {
			Type: "telegram", Secrets: map[string]Secret{"chat_id": "1.5"},
		},
		"secretSettings.send_resolved: must be true or false": {
			Type: "webhook", Secrets: map[string]Secret{"send_resolved": "null"},
		},
		"settings.chat_id: has too many digits": integration(t, "telegram", `{"chat_id": 9007199254740993}`, nil),
		"settings.fields[0].title: is 524288 bytes long, and the limit is 256 KiB": integration(
			t, "slack", `{"fields": [{"title": "`+nested+`"}]}`, nil),
		"secretSettings.url: is 524288 bytes long": {
			Type: "webhook", Secrets: map[string]Secret{"url": Secret(nested)},
		},
	} {
		_, err := Receiver{Integrations: []Integration{in}}.ForDialect(Alertmanager)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, have %.200v", want, err)
		}
	}
}
