package convert

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/prometheus/alertmanager/config"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// ownSettings are the least that each integration needs beside everyGlobal.
var ownSettings = map[string]string{
	"discord": "webhook_url: 'http://d'", "email": "to: a@example.org",
	"incidentio": "url: 'http://i', alert_source_token: t",
	"jira":       "project: p, issue_type: t", "mattermost": "channel: c", "msteams": "webhook_url: 'http://t'",
	"msteamsv2": "webhook_url: 'http://t'", "opsgenie": "message: m", "pagerduty": "routing_key: k",
	"pushover": "user_key: u, token: t", "rocketchat": "channel: c", "slack": "channel: c",
	"sns": "topic_arn: t", "telegram": "chat_id: 1", "victorops": "routing_key: k", "webex": "room_id: r",
	"webhook": "url: 'http://w'", "wechat": "to_user: u",
}

const everyGlobal = `
  http_config: {proxy_url: "http://proxy", no_proxy: inside, proxy_connect_header: {Key: [hush]}}
  smtp_smarthost: mail:25
  smtp_from: b@example.org
  smtp_hello: here
  smtp_require_tls: false
  smtp_auth_password: 0123
  smtp_tls_config: {insecure_skip_verify: true}
  jira_api_url: http://jira
  pagerduty_url: http://pagerduty
  opsgenie_api_url: http://opsgenie/x
  opsgenie_api_key: o
  wechat_api_secret: w
  wechat_api_corp_id: corp
  victorops_api_key: v
  telegram_api_url: http://telegram
  telegram_bot_token: b
  webex_api_url: http://webex
  rocketchat_token: r
  rocketchat_token_id: i
  mattermost_webhook_url: http://mattermost
`

func alertmanagerWith(global, kind, settings string) string {
	return "global: " + global + "\nroute: {receiver: a}\nreceivers: [{name: a, " + kind + "_configs: [{" + settings +
		"}]}]"
}

// asWrittenToTenant converts a file, and gives the file that the provider would write for its receiver.
func asWrittenToTenant(t *testing.T, text string) string {
	t.Helper()
	secret := &corev1.Secret{Data: map[string][]byte{}}
	summarise(t, text, func(s *corev1.Secret) string {
		for key, value := range s.StringData {
			secret.Data[key] = []byte(value)
		}
		return ""
	})
	files, said := summarise(t, text, func(o *v1alpha1.ContactPoint) string {
		converted := o.ForProvider.Integrations[0]
		in := routing.Integration{Type: converted.Type, Secrets: map[string]routing.Secret{}}
		if converted.Settings != nil {
			if err := json.Unmarshal(converted.Settings.Raw, &in.Settings); err != nil {
				t.Fatal(err)
			}
		}
		for path, ref := range converted.SecretSettings {
			in.Secrets[path] = routing.Secret(secret.Data[ref.Key])
		}
		r, err := routing.Receiver{Integrations: []routing.Integration{in}}.ForDialect(routing.Alertmanager)
		if err != nil {
			t.Fatal(err)
		}
		settings, _ := json.Marshal(r.Integrations[0].Merged())
		return alertmanagerWith("{}", in.Type, string(settings[1:len(settings)-1]))
	})
	if len(files) != 1 {
		t.Fatalf("%s\nis refused:\n%s", text, said)
	}
	return files[0]
}

func TestIntegrationsInheritWhatAlertmanagerGivesThem(t *testing.T) {
	for section := range routing.SettingFields(reflect.TypeFor[config.Receiver]()) {
		kind, ok := strings.CutSuffix(section, routing.SectionSuffix)
		if !ok {
			continue
		}
		variants := []string{"", ", http_config: {follow_redirects: false}", ", http_config: {proxy_url: 'http://own'}"}
		globals := []string{everyGlobal + "  slack_api_url: http://slack"}
		switch kind {
		case "email":
			variants = []string{"", ", require_tls: true, from: ''"}
		case "webex":
			variants = []string{", http_config: {authorization: {credentials: c}}"}
		case "slack":
			globals = append(globals, everyGlobal+"  slack_app_token: s",
				everyGlobal+"  slack_app_token: s\n  slack_app_url: http://s\n  slack_api_url: http://s")
		}
		for _, global := range globals {
			for _, more := range variants {
				source := alertmanagerWith(global, kind, ownSettings[kind]+more)
				want, err := config.Load(source)
				if err != nil {
					t.Fatalf("%s%s: %v", kind, more, err)
				}
				written := asWrittenToTenant(t, source)
				if got, err := config.Load(written); err != nil || !reflect.DeepEqual(got.Receivers, want.Receivers) {
					t.Errorf("%s%s loads differently as (%v):\n%s", kind, more, err, written)
				}
			}
		}
	}
}

func TestWhatAlertmanagerRefusesIsNamedWithoutSecrets(t *testing.T) {
	for want, text := range map[string]string{
		"global: is refused by Alertmanager": alertmanagerWith("{slack_api_url: '://hush-hush'}", "slack",
			""),
		"slack_configs[0]: is refused by Alertmanager": alertmanagerWith("{smtp_from: a}", "slack",
			"api_url: '://hush-hush'"),
		"no global SMTP smarthost set": alertmanagerWith("{smtp_from: a}", "email", "to: b"),
		"did you mean smtp_from?":      alertmanagerWith("{smtp_form: a}", "email", "to: b"),
		"the limit is 256 KiB": alertmanagerWith("{smtp_from: a}", "webhook",
			"url: '"+strings.Repeat("{{if 1}}", 1<<16)+"'"),
	} {
		_, problems := convert(t, text, usual)
		if said := lines(problems, ""); !strings.Contains(said, want) || strings.Contains(said, "hush") {
			t.Errorf("want %q and no secret in:\n%.500s", want, said)
		}
	}
}
