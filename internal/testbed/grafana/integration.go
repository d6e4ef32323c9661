package grafana

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An Integration is one entry of the contact point API. A contact point is all
// the integrations of one name.
type Integration struct {
	UID                   string   `json:"uid"`
	Name                  string   `json:"name"`
	Type                  string   `json:"type"`
	Settings              Settings `json:"settings"`
	DisableResolveMessage bool     `json:"disableResolveMessage"`
	Provenance            string   `json:"provenance,omitempty"`
}

// Settings differ by type, and may nest.
type Settings map[string]json.RawMessage

// Text gives the string at a dotted path, or "".
func (s Settings) Text(path string) string {
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		return s.child(key).Text(rest)
	}
	var text string
	_ = json.Unmarshal(s[key], &text) // Anything else is no string.
	return text
}

func (s Settings) child(key string) Settings {
	var child Settings
	_ = json.Unmarshal(s[key], &child) // Anything else has no fields.
	return child
}

// with returns a copy in which the string at a path that exists is replaced.
func (s Settings) with(path, text string) Settings {
	out := maps.Clone(s)
	if key, rest, nested := strings.Cut(path, "."); nested {
		out[key] = asJSON(0, s.child(key).with(rest, text)).body
	} else {
		out[key] = asJSON(0, text).body
	}
	return out
}

const redacted = "[REDACTED]"

type schema struct {
	// anyOf lists the settings of which at least one must be given.
	anyOf   []string
	secrets []string
}

var schemas = map[string]schema{
	"dingding":   {anyOf: []string{"url"}, secrets: []string{"url"}},
	"discord":    {anyOf: []string{"url"}, secrets: []string{"url"}},
	"email":      {anyOf: []string{"addresses"}},
	"googlechat": {anyOf: []string{"url"}, secrets: []string{"url"}},
	"jira":       {anyOf: []string{"api_url"}, secrets: []string{"user", "password", "api_token"}},
	"kafka":      {anyOf: []string{"kafkaRestProxy"}, secrets: []string{"password"}},
	"line":       {anyOf: []string{"token"}, secrets: []string{"token"}},
	"mqtt": {anyOf: []string{"brokerUrl"}, secrets: []string{
		"password", "tlsConfig.caCertificate", "tlsConfig.clientCertificate", "tlsConfig.clientKey",
	}},
	"oncall":                  {anyOf: []string{"url"}, secrets: []string{"password", "authorization_credentials"}},
	"opsgenie":                {anyOf: []string{"apiKey"}, secrets: []string{"apiKey"}},
	"pagerduty":               {anyOf: []string{"integrationKey"}, secrets: []string{"integrationKey"}},
	"prometheus-alertmanager": {anyOf: []string{"url"}, secrets: []string{"basicAuthPassword"}},
	"pushover":                {anyOf: []string{"userKey"}, secrets: []string{"userKey", "apiToken"}},
	"sensugo":                 {anyOf: []string{"url"}, secrets: []string{"apikey"}},
	"slack":                   {anyOf: []string{"url", "token"}, secrets: []string{"url", "token"}},
	"sns": {
		anyOf:   []string{"topic_arn", "target_arn", "phone_number"},
		secrets: []string{"sigv4.access_key", "sigv4.secret_key"},
	},
	"teams":     {anyOf: []string{"url"}},
	"telegram":  {anyOf: []string{"bottoken"}, secrets: []string{"bottoken"}},
	"threema":   {anyOf: []string{"api_secret"}, secrets: []string{"api_secret"}},
	"victorops": {anyOf: []string{"url"}, secrets: []string{"url"}},
	"webex":     {anyOf: []string{"bot_token", "api_url"}, secrets: []string{"bot_token"}},
	"webhook": {anyOf: []string{"url"}, secrets: []string{
		"password", "authorization_credentials", "hmacConfig.secret", "tlsConfig.caCertificate",
		"tlsConfig.clientCertificate", "tlsConfig.clientKey",
	}},
	"wecom": {anyOf: []string{"url", "secret"}, secrets: []string{"url", "secret"}},
}

func (i Integration) schema() (schema, bool) {
	s, ok := schemas[strings.ToLower(i.Type)]
	return s, ok
}

// refusalReason says why Grafana would refuse the integration, or gives "".
func (i Integration) refusalReason() string {
	s, known := i.schema()
	switch {
	case i.Name == "":
		return "name is required"
	case len(i.UID) > 40:
		return "UID is longer than 40 symbols"
	case !known:
		return fmt.Sprintf("notifier %s is not supported", i.Type)
	case !slices.ContainsFunc(s.anyOf, func(path string) bool { return i.Settings.Text(path) != "" }):
		return fmt.Sprintf("failed to validate integration %q of type %q: required field '%s' is not specified", i.Name,
			i.Type, s.anyOf[0])
	}
	return ""
}

// redact hides the secrets.
func (i Integration) redact() Integration {
	s, _ := i.schema()
	for _, path := range s.secrets {
		if i.Settings.Text(path) != "" {
			i.Settings = i.Settings.with(path, redacted)
		}
	}
	return i
}

// withStoredSecrets restores each stored secret that the request has as [REDACTED].
func (i Integration) withStoredSecrets(stored Integration) Integration {
	s, _ := i.schema()
	for _, path := range s.secrets {
		if i.Settings.Text(path) == redacted {
			i.Settings = i.Settings.with(path, stored.Settings.Text(path))
		}
	}
	return i
}
