package tenancy

import (
	"maps"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// Alertmanager fills in what an integration leaves out from the tenant's global section,
// secrets included. An integration that says where to send must therefore leave out
// nothing that could be a secret. The global section can change at any time, so this
// does not depend on what it has now.

// endpointSettings say where an integration sends. http_config can name a proxy.
var endpointSettings = []string{"url", "api_url", "app_url", "webhook_url", "smarthost", "http_config"}

// inheritedSecrets has, for each type of integration, the secrets that it inherits. Of
// each inner list, it must set one. A test compares this with Alertmanager's loader.
var inheritedSecrets = map[string][][]string{
	"email":      {{"auth_username"}, {"auth_password", "auth_secret"}},
	"mattermost": {{"webhook_url"}},
	"opsgenie":   {{"api_key"}},
	"rocketchat": {{"token"}, {"token_id"}},
	"slack":      {{"api_url", "app_token"}},
	// Without keys, it signs with the server's own credentials.
	"sns":       {{"sigv4.access_key"}},
	"telegram":  {{"bot_token"}},
	"victorops": {{"api_key"}},
	"wechat":    {{"api_secret"}},
}

func withoutGlobalSecrets(r routing.Receiver) (routing.Receiver, error) {
	r.Integrations = slices.Clone(r.Integrations)
	for i := range r.Integrations {
		if err := isolate(&r.Integrations[i]); err != nil {
			return r, problem.Within(desired.Indexed("integrations", i), err)
		}
	}
	return r, nil
}

func isolate(in *routing.Integration) error {
	merged := in.Merged()
	if path := fileSetting(merged, false); path != "" {
		return outOfBounds("settings."+path, "reads a file of the Alertmanager's, which a team cannot; "+
			"put the value in a Secret, and name it in secretSettings")
	}
	isSet := func(path string) bool { return hasSetting(merged, path) }
	endpoint := slices.IndexFunc(endpointSettings, isSet)
	if endpoint < 0 {
		return nil
	}
	for _, oneOf := range inheritedSecrets[in.Type] {
		if !slices.ContainsFunc(oneOf, isSet) {
			return outOfBounds("settings."+endpointSettings[endpoint], "is the team's choice, and would be sent the "+
				"tenant's global %s; give the team's own in secretSettings, or remove %s",
				strings.Join(oneOf, " or "), endpointSettings[endpoint])
		}
	}

	// A section with only a default value in it takes the place of the global one.
	section, defaults := "http_config", routing.Settings{"follow_redirects": true}
	if in.Type == "email" {
		section, defaults = "tls_config", routing.Settings{"insecure_skip_verify": false}
		// The mail server chooses which of the two it asks for.
		useForBoth(in, "auth_password", "auth_secret")
		useForBoth(in, "auth_secret", "auth_password")
	}
	if !isSet(section) {
		delete(own(&in.Secrets), section)
		in.JSONSecrets = slices.DeleteFunc(slices.Clone(in.JSONSecrets), func(p string) bool { return p == section })
		own(&in.Settings)[section] = defaults
	}
	return nil
}

// useForBoth gives an unset setting the value of another.
func useForBoth(in *routing.Integration, from, to string) {
	if hasSetting(in.Merged(), to) {
		return
	}
	if secret, ok := in.Secrets[from]; ok {
		own(&in.Secrets)[to] = secret
	} else {
		own(&in.Settings)[to] = in.Settings[from]
	}
}

// own replaces a map with a copy that may be changed, and returns that.
func own[M ~map[string]V, V any](m *M) M {
	copied := M{}
	maps.Copy(copied, *m)
	*m = copied
	return copied
}

// hasSetting reports whether a dotted path leads to a value that Alertmanager would not replace.
func hasSetting(s routing.Settings, path string) bool {
	key, rest, nested := strings.Cut(path, ".")
	if inner, _ := s[key].(routing.Settings); nested {
		return hasSetting(inner, rest)
	}
	return s[key] != nil && s[key] != ""
}

// fileSetting gives the path of a setting that names a file, if there is one.
func fileSetting(s routing.Settings, nested bool) string {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if strings.HasSuffix(key, "_file") || key == "files" {
			return key
		}
		// In other maps, such as details, the keys are the user's own words.
		holdsSettings := nested || strings.HasSuffix(key, "_config")
		if inner, ok := s[key].(routing.Settings); ok && holdsSettings {
			if path := fileSetting(inner, true); path != "" {
				return key + "." + path
			}
		}
	}
	return ""
}
